#include "certifier/certify.hpp"

#include <algorithm>
#include <new>
#include <optional>
#include <set>
#include <utility>

#include "certifier/rules.hpp"

namespace certifier {
namespace {

using checker::Statement;
using checker::Sum;
using checker::Tree;

class Certifier {
public:
    explicit Certifier(const Job& job)
        : job_(job),
          output_(job.write, [this] { poll(); }),
          forest_(job.rules.misere, output_),
          rules_(job.rules.misere, forest_, output_),
          index_(job.rules, job.rewrites),
          fact_numbers_(job.facts.size()) {
        index_.on_step([this] { output_.step(); });
        index_.on_replace([this](const auto& each) { rewritings_.push_back(rules_.describe(each, played_->storage)); });
        index_.on_add([this](Tree a, Tree b) { additions_.emplace_back(a, b); });
    }

    void run() {
        output_.line(words("sprouts-certificate", version(), job_.rules.misere ? "misere" : "normal"));
        rules_.write_rules(job_.rewrites);
        for (const auto& [measure, fact] : read_facts()) {
            write_fact(fact);
            ++done_;
        }
        for (size_t i = 0; i < job_.claims.size(); ++i) write_claim(job_.claims[i]);
        output_.line(words("end", job_.claims.size()));
        output_.flush();
    }

private:
    // Version 2 only adds surfaces, so a proof in the plane is written for the checkers of version 1.
    int version() {
        const auto states_surface = [](const std::string& text) { return text.find('@') != text.npos; };
        for (const checker::Statements* statements : {&job_.claims, &job_.facts}) {
            for (size_t i = 0; i < statements->size(); ++i) {
                output_.step();
                const Statement statement = (*statements)[i];
                if (states_surface(statement.position) || std::ranges::any_of(statement.trees, states_surface))
                    return 2;
            }
        }
        return 1;
    }

    void poll() {
        if (job_.facts.bytes() + index_.bytes() + forest_.bytes() + rules_.bytes() > job_.memory)
            throw std::bad_alloc();
        job_.report(done_);
    }

    void read(const Statement& statement) {
        output_.step();
        forget_steps();
        index_.read(statement, own_);
    }

    void forget_steps() {
        rewritings_.clear();
        additions_.clear();
    }

    // Their numbers, in order of measure.
    std::vector<std::pair<checker::Measure, size_t>> read_facts() {
        std::vector<std::pair<checker::Measure, size_t>> order;
        for (size_t i = 0; i < job_.facts.size(); ++i) {
            const Statement fact = job_.facts[i];
            read(fact);
            if (index_.is_subject(own_)) index_.add(own_, fact.value, static_cast<int>(i));
            order.emplace_back(index_.measure(own_), i);
        }
        std::ranges::sort(order);
        return order;
    }

    void write_fact(size_t fact) {
        const Statement statement = job_.facts[fact];
        read(statement);
        if (index_.value(own_) != statement.value) throw Unproved{};
        if (!index_.is_subject(own_)) return;  // No other fact cites it.
        const unsigned value = statement.value ^ std::exchange(own_.heap, 0);
        Line start;
        std::vector<const Land*> lands;
        for (const Sum::Part& part : own_.lands) {
            start.parts.push_back({part.land});
            lands.push_back(part.land);
        }
        for (const Tree tree : own_.trees) {
            start.put(node_of(tree));
            add_word(start.text, node_of(tree));
        }
        add_labels(start, own_);
        const std::string heading = std::exchange(start.text, "");
        MoveLines lines = answer_moves(statement, value, start);
        output_.line(words("fact", facts_written_, value, text_of(lands), heading));
        lines.write(output_);
        fact_numbers_[fact] = facts_written_++;
    }

    MoveLines answer_moves(const Statement& statement, unsigned value, const Line& start) {
        MoveLines lines;
        std::set<unsigned> reached;
        size_t turn = 0;
        watch(option_);
        index_.any_move(own_, option_, false, [&](Move move) {
            Line line = start;
            const MoveLines::Order order = add_move(line, own_, move, option_);
            if (const std::optional<unsigned> found = index_.value(option_)) {
                reached.insert(*found);
                add_value(line, option_);
            } else {
                add_reply(line, option_, value, statement, turn);
            }
            lines.add(order, std::move(line.text));
            ++turn;
            watch(option_);
            return false;
        });
        unsigned least = 0;
        while (reached.contains(least)) ++least;
        if (least != value) throw Unproved{};
        return lines;
    }

    void write_claim(const Statement& claim) {
        read(claim);
        Line line(own_.storage);
        follow_trees(line, own_);
        const std::optional<unsigned> value = index_.value(own_);
        if (value ? (*value == claim.value) == claim.denied : !claim.denied) throw Unproved{};
        if (value) {
            add_value(line, own_);
        } else {
            add_reply(line, own_, claim.value, claim, 0);
        }
        std::string what = claim.value == 0 ? "loss" : std::to_string(claim.value);
        if (claim.denied) what = "win";
        output_.line(words("claim", text_of(own_.storage), what, line.text));
    }

    // The next steps are those of a move that leaves this sum.
    void watch(Sum& result) {
        forget_steps();
        played_ = &result;
    }

    void add_reply(Line& line, const Sum& sum, unsigned value, const Statement& statement, size_t turn) {
        const auto try_reply = [&](Move move) {
            if (index_.value(reply_) != value) {
                watch(reply_);
                return false;
            }
            add_move(line, sum, move, reply_);
            add_value(line, reply_);
            return true;
        };
        watch(reply_);
        const std::vector<Move>& hints = statement.hints;
        if (turn < hints.size() && index_.play(sum, hints[turn], reply_) && try_reply(hints[turn])) return;
        if (!index_.any_move(sum, reply_, true, try_reply)) throw Unproved{};
    }

    // Writes the move that has just been played, and all that the checker did after it.
    MoveLines::Order add_move(Line& line, const Sum& sum, Move move, Sum& result) {
        const size_t part = move % sum.size();
        const Move inner = move / sum.size();
        MoveLines::Order order{part, {}};
        if (part < sum.lands.size()) {
            const Curve curve = curve_of(*sum.lands[part].land, inner);
            line.draw(*sum.lands[part].land, curve, rewritings_, result.storage);
            order.second = curve.numbers;
        } else {
            const Tree tree = sum.trees[part - sum.lands.size()];
            order.second[0] = node_of(index_.trees().options(tree)[inner]);
            line.pick(node_of(tree), order.second[0]);
        }
        follow_trees(line, result);
        return order;
    }

    // Leaves the line with the lands and trees of `sum`, and with its heap as more trees.
    void follow_trees(Line& line, Sum& sum) {
        rules_.shrink(line, sum.storage, [&](const Land& land) {
            return std::ranges::find(sum.lands, &land, &Sum::Part::land) == sum.lands.end();
        });
        for (const auto& [a, b] : additions_) {
            expose(line, {a, b});
            line.trade(node_of(a), node_of(b), forest_.sum(node_of(a), node_of(b)), 0);
        }
        expose(line, sum.trees);
    }

    // The bag has each of these trees, or that tree plus *1, which is then split.
    void expose(Line& line, const Numbers& trees) {
        Numbers seen;
        for (const Tree tree : trees) {
            const Node node = node_of(tree);
            seen.push_back(node);
            if (std::ranges::count(line.bag, node) >= std::ranges::count(seen, node)) continue;
            line.trade(forest_.sum(node, 1), 0, node, 1);
        }
    }

    // `index_.value` has just given the sum's value.
    void add_value(Line& line, const Sum& sum) {
        add_labels(line, sum);
        add_word(line.text, "by");
        for (const int fact : index_.cited()) {
            const std::optional<size_t> number = fact_numbers_[fact];
            if (!number) throw Unproved{};
            add_word(line.text, *number);
        }
    }

    void add_labels(Line& line, const Sum& sum) {
        for (const Sum::Part& part : sum.lands) {
            const auto own = std::ranges::find(line.parts, part.land, &Line::Part::land);
            if (std::exchange(own->labelled, true)) continue;
            const Land pattern = index_.lands().land(part.number);
            const auto [label, is_new] = labels_.try_emplace(part.number, labels_.size());
            if (is_new) output_.line(words("land", label->second, text_of({&pattern})));
            add_words(line.text, "label", own - line.parts.begin(), label->second);
            matcher_.same(pattern, *part.land);
            add_map(line.text, pattern, *part.land, matcher_);
        }
    }

    Node node_of(Tree tree) { return forest_.copy(tree, index_.trees()); }

    const Job& job_;
    Output output_;
    Forest forest_;
    RuleWriter rules_;
    checker::FactIndex index_;
    checker::Matcher matcher_;
    std::vector<std::optional<size_t>> fact_numbers_;  // in the certificate, by the number in the proof
    std::unordered_map<int, size_t> labels_;           // by the land's number in `index_`
    size_t facts_written_ = 0;
    size_t done_ = 0;
    Sum own_;
    Sum option_;
    Sum reply_;
    Sum* played_ = nullptr;  // what the move that is being played leaves; the next two are its steps
    std::vector<Rewriting> rewritings_;
    std::vector<std::pair<Tree, Tree>> additions_;
};

}  // namespace

bool certify(const Job& job) {
    try {
        Certifier(job).run();
    } catch (const Unproved&) {
        return false;
    } catch (const checker::Refusal&) {
        return false;
    }
    return true;
}

}  // namespace certifier
