#include "certifier/rules.hpp"

namespace certifier {

void RuleWriter::write_rules(const std::vector<checker::Rewrite>& rewrites) {
    for (const checker::Rewrite& rewrite : rewrites) {
        checker::Sides sides(rewrite, checker::Game::sprouts);
        mark_labels(sides.left);
        mark_labels(sides.right);
        if (misere_ && rewrite.heap > 1) throw Unproved{};
        const Node heap = forest_.heap(rewrite.heap);
        Line left(sides.left);
        Line right(sides.right);
        right.put(heap);
        if (reach_tree(left, sides.left) != reach_tree(right, sides.right)) throw Unproved{};
        std::string text = words("rule", records_, text_of(sides.left), text_of(sides.right), heap, left.text, "and");
        if (!right.text.empty()) add_word(text, right.text);
        output_.line(text);
        const auto has_no_port = [](const Land& land) { return !is_marked_label(land.regions.back()); };
        const size_t apart = std::ranges::count_if(sides.right.all(), has_no_port);
        rules_.emplace(rewrite, Rule{records_++, heap, apart});
    }
    rewriter_ = checker::Rewriter(checker::Game::sprouts, rewrites);
}

Rewriting RuleWriter::describe(const checker::Replacement& replacement, Lands& lands) const {
    Rewriting rewriting{rules_.at(replacement.rewrite), replacement.place, lands.all().size(), {}};
    add_map(rewriting.map, replacement.fragment, replacement.host, replacement.map);
    return rewriting;
}

void RuleWriter::shrink(Line& line, Lands& result, const std::function<bool(const Land&)>& is_small) {
    for (int place = checker::count(line.parts) - 1; place >= 0; --place) {
        const int stored = line.parts[place].stored;
        if (stored == checker::kNone || !is_small(result.all()[stored])) continue;
        Land& land = result.all()[stored];
        matcher_.paint(land);
        int known = lands_.find(land, matcher_);
        if (known == checker::kNone) known = play_out(land);
        add_words(line.text, "rewrite", place, smalls_[known].number);
        matcher_.same(lands_.land(known), land);
        add_map(line.text, lands_.land(known), land, matcher_);
        line.parts.erase(line.parts.begin() + place);
        line.put(smalls_[known].tree);
    }
}

Node RuleWriter::reach_tree(Line& line, Lands& result) {
    shrink(line, result, [](const Land&) { return true; });
    while (line.bag.size() > 1) line.trade(line.bag[0], line.bag[1], forest_.sum(line.bag[0], line.bag[1]), 0);
    return line.bag.empty() ? 0 : line.bag[0];
}

// Writes the land's `small` record, and returns its number in `lands_`.
int RuleWriter::play_out(const Land& land) {
    MoveLines lines;
    std::vector<Option> options;
    Lands result;
    Land listed = land;  // The checker can list no moves on the surface of a label, and none are played there.
    for (checker::Region& region : listed.regions) region.surface = is_marked_label(region) ? 0 : region.surface;
    checker::Mover::any_number(listed, checker::Game::sprouts, [&](Move move) {
        if (is_marked_label(checker::Mover::region_of(land, move)) || !mover_.play(land, move, result)) return false;
        output_.step();
        std::vector<Rewriting> rewritings;
        rewriter_.on_replace = [&](const checker::Replacement& each) { rewritings.push_back(describe(each, result)); };
        rewriter_.apply(result);
        const Curve curve = curve_of(land, move);
        Line line;
        line.parts.push_back({&land});
        line.draw(land, curve, rewritings, result);
        options.push_back({reach_tree(line, result), curve.uses});
        lines.add({0, curve.numbers}, std::move(line.text));
        return false;
    });
    const Node tree = forest_.make(std::move(options));
    output_.line(words("small", records_, text_of({&land}), tree));
    lines.write(output_);
    smalls_.push_back({records_++, tree});
    return lands_.add(land);
}

}  // namespace certifier
