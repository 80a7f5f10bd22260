// Scouting: before a reply takes much work, the search tries the same reply with fewer isolated spots.
//
// With ten or more spots in a region, six more seldom change an outcome, but they make its proof several times dearer.
// So a share of a costly couple's work goes to its analogues, the smallest first. If an analogue is a win, the couple's
// odds of being lost drop at once. Win or loss, the analogue's search gives the learner exact labels for positions like
// those under the couple, and its facts are inputs to the network's guesses at those positions.
#include <algorithm>

#include "game/position/key.hpp"
#include "search/dfpn.hpp"

namespace sprouts {
namespace {

constexpr int kLeastSpots = 10;
// A couple with lower odds of being lost is not scouted.
constexpr float kLeastScoutedOdds = 0.3F;
// A scout starts only once this fraction of its share of the work is unspent, so that its visits are few.
constexpr float kLeastBudgetShare = 0.25F;

}  // namespace

// Looks at the analogues from the largest down. The first that is settled decides `is_refuted`, and the last open one
// before it is searched next.
Searcher::Scouting Searcher::scouting(const Frame& frame, Score score) const {
    const Couple& couple = frame.couple;
    const auto work = static_cast<float>(work_under(frame));
    Scouting found;
    if (work < parameters_.scout_work || kOdds[score] < kLeastScoutedOdds) return found;
    std::string key(couple.entry->key());
    const size_t place = most_zeros_at(key);
    const int spots = place == 0 ? 0 : static_cast<uint8_t>(key[place]);
    for (int fewer = spots - kPeriod; fewer >= kLeastSpots; fewer -= kPeriod) {
        key[place] = static_cast<char>(fewer);
        const Entry* entry = shared_->table.find(key, hash_bytes(key));
        if (is_settled(wins_of(entry), couple.heap)) {
            found.is_refuted = (wins_of(entry) & win_at(couple.heap)) != 0;
            break;
        }
        const float due = parameters_.scout_share * work;
        const float left = due - static_cast<float>(entry != nullptr ? entry->work.get() : 0);
        found.key = key;
        found.budget = left > kLeastBudgetShare * due ? static_cast<uint64_t>(left) : 0;
    }
    return found;
}

// False if this thread is scouting already, or another thread is at the analogue, or the table has no room for it.
bool Searcher::send_scout(const Scouting& scouting, unsigned heap) {
    if (scout_depth_ < depth_) return false;
    const uint64_t hash = hash_bytes(scouting.key);
    Entry* entry = shared_->table.insert(scouting.key, hash);
    if (entry == nullptr || entry->busy.load(std::memory_order_relaxed) > 0) return false;
    Features features;
    play_->add_features(scouting.key, features);
    scout_depth_ = depth_;
    scout_until_ = tally_.expansions + scouting.budget;
    enter({entry, hash, heap, expander_.guess(scouting.key, features)}, {kUnlimited, kUnlimited});
    return true;
}

}  // namespace sprouts
