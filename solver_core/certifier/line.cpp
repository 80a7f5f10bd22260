#include "certifier/line.hpp"

#include <stdexcept>

namespace certifier {

Line::Line(Lands& lands) : parts(1) {
    replace(0, 0, lands.all().size(), 0);
    point_into(lands);
}

void Line::draw(const Land& land, const Curve& curve, const std::vector<Rewriting>& rewritings, Lands& result) {
    const auto lands_before = [&](size_t i) {
        return i < rewritings.size() ? rewritings[i].lands : result.all().size();
    };
    for (Part& part : parts) part.stored = checker::kNone;
    const size_t place = std::ranges::find(parts, &land, &Part::land) - parts.begin();
    add_words(text, "draw", place);
    for (size_t i = 0; i < curve.written; ++i) add_word(text, curve.numbers[i]);
    replace(place, 0, lands_before(0), 0);
    for (size_t i = 0; i < rewritings.size(); ++i) {
        const Rewriting& each = rewritings[i];
        const auto stored = static_cast<int>(each.place);
        const size_t host = std::ranges::find(parts, stored, &Part::stored) - parts.begin();
        add_words(text, "rewrite", host, each.rule.number, each.map);
        replace(host, stored, lands_before(i + 1), each.rule.apart);
        put(each.rule.heap);
    }
    point_into(result);
}

void Line::pick(Node tree, Node option) {
    for (Part& part : parts) part.stored = checker::kNone;
    add_words(text, "pick", tree, option);
    take(tree);
    put(option);
}

void Line::trade(Node a, Node b, Node c, Node d) {
    add_words(text, "trade", a, b, c, d);
    take(a);
    take(b);
    put(c);
    put(d);
}

void Line::put(Node tree) {
    if (tree != 0) bag.push_back(tree);
}

void Line::take(Node tree) {
    if (tree == 0) return;
    const auto found = std::ranges::find(bag, tree);
    if (found == bag.end()) throw std::logic_error("the certificate's trees differ from the checker's");
    bag.erase(found);
}

// A part gives way to the lands that come of it, so that the move has left `lands` in all. The certificate puts them in
// its place. So does the checker, but for the last `apart` of them, which it puts at the end.
void Line::replace(size_t place, int stored, size_t lands, size_t apart) {
    parts.erase(parts.begin() + static_cast<int>(place));
    const auto others = std::ranges::count_if(parts, [](Part part) { return part.stored != checker::kNone; });
    const auto pieces = static_cast<int>(lands - others);
    const int in_place = pieces - static_cast<int>(apart);
    for (Part& part : parts) part.stored += part.stored > stored ? in_place - 1 : 0;
    for (int i = 0; i < pieces; ++i) {
        const int own = i < in_place ? stored + i : static_cast<int>(others) + i;
        parts.insert(parts.begin() + static_cast<int>(place) + i, {nullptr, own, false});
    }
}

void Line::point_into(Lands& result) {
    for (Part& part : parts) {
        if (part.stored != checker::kNone) part.land = &result.all()[part.stored];
    }
    std::erase_if(parts, [](Part part) { return is_bare_label(*part.land); });
}

}  // namespace certifier
