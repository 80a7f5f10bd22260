// The facts of a proof, and the value that they give to any position. judge.cpp is what tests them.
//
// The value of a position is the k for which it is lost beside a nim heap of k. In normal play that is its nimber: a
// fact is about one land, and the values of lands add by xor. In misère play a fact is about a whole sum, of large
// lands and of the trees that stand for small ones. A move that is followed by rewrites may leave a heap beside them.
#pragma once

#include <compare>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checker/position/index.hpp"
#include "checker/position/moves.hpp"
#include "checker/rewrites/rewriter.hpp"
#include "checker/statements.hpp"
#include "checker/trees.hpp"

namespace checker {

// The two sizes are for misère play. Any choice is sound, but facts are found only under the one they were made with.
struct Rules {
    Game game = Game::sprouts;
    bool misere = false;
    int tree_size = 0;  // a land becomes a tree if its lives, plus two for each handle or crosscap, are at most this
    int sum_depth = 0;  // the two shallowest trees are added while their depths total at most this
};

// What falls with every move. See judge.hpp.
struct Measure {
    int lands = 0;  // the total `measure_of` the lands that are not trees
    int trees = 0;  // the total depth of the trees

    auto operator<=>(const Measure&) const = default;
};

struct Sum {
    struct Part {
        const Land* land;  // null if a Recall has put it there by its number
        int number;        // kNone if no fact has this land
    };

    std::vector<Part> lands;
    Numbers trees;
    unsigned heap = 0;  // the nim heap beside them, which in misère play is at most 1
    Lands storage;      // the other lands belong to the sum that this one was played from

    void clear() {
        lands.clear();
        trees.clear();
        heap = 0;
    }
    // Takes all of `sum` but one part, if that is a land.
    void copy_without(const Sum& sum, size_t part) {
        lands.clear();
        for (size_t other = 0; other < sum.lands.size(); ++other) {
            if (other != part) lands.push_back(sum.lands[other]);
        }
        trees = sum.trees;
        heap = sum.heap;
    }
    [[nodiscard]] size_t size() const { return lands.size() + trees.size(); }
    // Whether all the other lands have facts, without which no move in this part can lead to a known value.
    [[nodiscard]] bool is_promising(size_t part) const {
        for (size_t other = 0; other < lands.size(); ++other) {
            if (other != part && lands[other].number == kNone) return false;
        }
        return true;
    }
};

// Copies of an index, one for each thread, share its facts, so none may be added after copying. Each has its own trees.
class FactIndex {
public:
    // Takes the rewrites on trust, too. They apply to what moves leave, and not to what is read.
    FactIndex(Rules rules, const std::vector<Rewrite>& rewrites) : FactIndex(rules, Rewriter(rules.game, rewrites)) {}
    FactIndex(Rules rules, const Rewriter& rewriter)
        : rules_(rules), mover_(rules.game), rewriter_(rewriter), trees_(rules.game, rewriter) {}

    void read(const Statement& statement, Sum& sum);
    // Reads a position as if a move had just left it.
    void read_rewritten(const std::string& position, Sum& sum);
    [[nodiscard]] Statement write(const Sum& sum) const;
    // One position with the sum's value, if its heap is at most 1.
    [[nodiscard]] std::string spell(const Sum& sum) const;

    [[nodiscard]] Measure measure(const Sum& sum) const;
    // Whether a fact can be about this sum. If not, its value follows from other facts or from its one tree.
    [[nodiscard]] bool is_subject(const Sum& sum) const {
        return rules_.misere ? !sum.lands.empty() || sum.trees.size() > 1 : sum.lands.size() == 1;
    }
    // Records that a subject has a value, as fact number `fact`, unless an earlier fact is about it.
    void add(Sum& sum, unsigned value, int fact);
    // Looks again for lands that had no fact.
    void refresh(Sum& sum);
    // The value that the facts give a sum, if they do. `cited` then has the numbers of those that were used.
    std::optional<unsigned> value(const Sum& sum);
    [[nodiscard]] const std::vector<int>& cited() const { return cited_; }

    // A move in a sum is `move in a part * parts + part`. False if no move has this number.
    bool play(const Sum& sum, Move move, Sum& result);
    // Its two halves: to add to `result` what a move leaves of one land, and then to put the trees in their form.
    bool play_land(const Land& land, Move move, Sum& result);
    void gather_trees(Sum& sum);

    // Plays the moves into `result` until `test` holds for one.
    template <class Test>
    bool any_move(const Sum& sum, Sum& result, bool only_promising, Test test) {
        for (size_t left = sum.size(); left > 0; --left) {
            const size_t part = left - 1;
            if (only_promising && !sum.is_promising(part)) continue;
            if (any_move_in(sum, part, result, test)) return true;
        }
        return false;
    }

    template <class Test>
    bool any_move_in(const Sum& sum, size_t part, Sum& result, Test test) {
        const auto try_move = [&](Move inner) {
            const Move move = inner * sum.size() + part;
            return play(sum, move, result) && test(move);
        };
        if (part < sum.lands.size()) return Mover::any_number(*sum.lands[part].land, rules_.game, try_move);
        const size_t options = trees_.options(sum.trees[part - sum.lands.size()]).size();
        for (Move option = 0; option < options; ++option) {
            if (try_move(option)) return true;
        }
        return false;
    }

    // `call` is made for each move that is played, and as trees grow. It may throw to end the work.
    void on_step(std::function<void()> call) { trees_.on_step = std::move(call); }
    // For a caller that records the steps: each rewrite after a move, and each pair of a sum's trees that is added.
    void on_replace(std::function<void(const Replacement&)> call) { rewriter_.on_replace = std::move(call); }
    void on_add(std::function<void(Tree, Tree)> call) { on_add_ = std::move(call); }
    // The lands that some fact has.
    [[nodiscard]] const Index& lands() const { return facts_->lands; }
    [[nodiscard]] const Trees& trees() const { return trees_; }
    [[nodiscard]] Game game() const { return rules_.game; }
    [[nodiscard]] size_t bytes() const;

private:
    struct Entry {
        unsigned value;
        int fact;
    };

    struct Facts {
        Index lands;
        std::vector<int> measures;  // of the lands
        Rows keys;                  // of the sums, in misère play
        HashTable key_table;
        std::deque<Entry> entries;  // by the number of the land, or in misère play of the key
    };

    [[nodiscard]] bool is_small(const Land& land) const;
    void take_stored_lands(Sum& sum);
    uint64_t make_key(const Sum& sum);
    [[nodiscard]] int find_key(uint64_t hash) const;

    Rules rules_;
    Mover mover_;
    Rewriter rewriter_;
    Matcher matcher_;
    Trees trees_;
    std::shared_ptr<Facts> facts_ = std::make_shared<Facts>();
    Numbers key_;
    std::vector<int> cited_;
    std::function<void(Tree, Tree)> on_add_;
};

}  // namespace checker
