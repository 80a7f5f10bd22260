#include "solver/outline.hpp"

#include <algorithm>
#include <queue>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/hash.hpp"

namespace sprouts {
namespace {

// An option is in the outline if it has had this much work, and at least 1 / kParentShares of its parent's work.
constexpr uint64_t kLeastWork = 8;
constexpr uint64_t kParentShares = 512;
// Growing a misère tree costs about this many moves for each of its expansions.
constexpr uint64_t kMovesPerExpansion = 20;

struct OpenCouple {
    const Entry* entry;
    unsigned heap;

    auto operator<=>(const OpenCouple&) const = default;

    [[nodiscard]] bool is_searched() const {
        return entry != nullptr && !is_settled(entry->wins, heap) && entry->evaluation(heap) != 0;
    }
};

// Counts the options of one couple, and finds the couples that the search has entered under them.
class OptionTally final : public ChildSink {
public:
    OptionTally(const Table& table, unsigned heap, size_t& moves_left)
        : table_(table), heap_(heap), moves_left_(moves_left) {
        wants_features = false;
    }

    void add_part(std::string_view key, const Features& /*features*/) override {
        const uint64_t hash = hash_bytes(key);
        child_hash_ += hash;
        parts_.push_back(table_.find(key, hash));
    }

    bool end_child(unsigned offset) override {
        if (seen_.insert(child_hash_ + offset).second) add_option(parts_, heap_ ^ offset);
        parts_.clear();
        child_hash_ = 0;
        if (moves_left_ > 0) --moves_left_;
        return moves_left_ > 0;
    }

    void add_option(std::vector<const Entry*> parts, unsigned heap) {
        std::erase_if(parts, [&](const Entry* part) { return fold_into(heap, wins_of(part)); });
        ++options;
        if (parts.size() > 1) {  // The search is after the parts' values, which are nearly always small.
            for (const Entry* part : parts) {
                for (unsigned value = 0; value < 4; ++value) entered.push_back({part, value});
            }
        } else if (parts.empty() || heap > kMaxHeap || is_settled(wins_of(parts.front()), heap)) {
            ++settled;
        } else {
            entered.push_back({parts.front(), heap});
        }
    }

    uint32_t options = 0;
    uint32_t settled = 0;
    std::vector<OpenCouple> entered;

private:
    const Table& table_;
    unsigned heap_;
    size_t& moves_left_;
    std::vector<const Entry*> parts_;
    uint64_t child_hash_ = 0;
    std::unordered_set<uint64_t> seen_;
};

}  // namespace

std::vector<OutlineRow> walk_outline(Play& play, const Table& table, const Node& root, unsigned heap, size_t moves) {
    std::vector<OutlineRow> rows;
    std::vector<OpenCouple> couples;  // one for each row
    std::set<OpenCouple> met;
    std::priority_queue<std::pair<uint64_t, size_t>> costliest;
    const auto meet = [&](OpenCouple couple, size_t parent, uint64_t least_work) {
        if (!couple.is_searched() || couple.entry->work.get() < least_work || !met.insert(couple).second) return;
        costliest.emplace(couple.entry->work.get(), rows.size());
        const Entry& entry = *couple.entry;
        rows.push_back({play.name(entry.key()), {std::string(entry.key()), couple.heap, entry.work.get()}, parent});
        couples.push_back(couple);
    };
    play.adopt(root);
    meet({table.find(root.body(), hash_bytes(root.body())), heap}, 0, 0);
    while (!costliest.empty()) {
        const auto [work, row] = costliest.top();
        costliest.pop();
        const OpenCouple couple = couples[row];
        const uint64_t side_expansions = play.side_expansions;
        OptionTally tally(table, couple.heap, moves);
        if (!play.expand(couple.entry->key(), tally)) break;
        moves -= std::min<uint64_t>(moves, (play.side_expansions - side_expansions) * kMovesPerExpansion);
        for (unsigned lower = 0; lower < couple.heap; ++lower) tally.add_option({couple.entry}, lower);
        rows[row].options = tally.options;
        rows[row].settled = tally.settled;
        for (const OpenCouple option : tally.entered) meet(option, row, std::max(kLeastWork, work / kParentShares));
    }
    return rows;
}

}  // namespace sprouts
