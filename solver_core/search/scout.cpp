// Scouting: before a reply takes much work, the search tries the same reply with fewer isolated spots.
//
// With ten or more spots in a region, six more seldom change an outcome, but they make its proof several times dearer.
// So a share of a costly couple's work goes to its analogues, the smallest first. One that is a win makes the couple
// look doubtful at once. Either way its search gives the learner exact labels for positions like those under the
// couple, and the network is told of its facts when it guesses at those.
#include <algorithm>

#include "game/position/key.hpp"
#include "search/dfpn.hpp"

namespace sprouts {
namespace {

constexpr int kLeastSpots = 10;
// A couple with lower odds of being lost is not scouted.
constexpr float kLeastScoutedOdds = 0.3F;
// A scout sets out once it has this share of its due to spend, so that its visits are few.
constexpr float kLeastBudgetShare = 0.25F;

}  // namespace

// The largest analogue that is settled has the last word.
Searcher::Scouting Searcher::scouting(const Frame& frame, Score score) const {
    const Couple& couple = frame.couple;
    const auto work = static_cast<float>(work_under(frame));
    Scouting found;
    if (work < options_.scout_work || kOdds[score] < kLeastScoutedOdds) return found;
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
        const float due = options_.scout_share * work;
        const float left = due - static_cast<float>(entry != nullptr ? entry->work.get() : 0);
        found.key = key;
        found.budget = left > kLeastBudgetShare * due ? static_cast<uint64_t>(left) : 0;
    }
    return found;
}

// False if this thread is scouting already, or another is at the analogue, or the table has no room for it.
bool Searcher::send_scout(const Scouting& scouting, unsigned heap) {
    if (scout_depth_ < depth_) return false;
    const uint64_t hash = hash_bytes(scouting.key);
    Entry* entry = shared_->table.insert(scouting.key, hash);
    if (entry == nullptr || entry->busy.load(std::memory_order_relaxed) > 0) return false;
    Features features;
    play_->look(scouting.key, features);
    scout_depth_ = depth_;
    scout_until_ = tally_.expansions + scouting.budget;
    enter({entry, hash, heap, expander_.guess(scouting.key, features)}, {kUnlimited, kUnlimited});
    return true;
}

}  // namespace sprouts
