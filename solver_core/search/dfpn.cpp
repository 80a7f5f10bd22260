#include "search/dfpn.hpp"

#include <algorithm>
#include <cassert>
#include <thread>
#include <utility>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "guess/parameters.hpp"

namespace sprouts {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
// Keeps a threshold clear of the number that it bounds, whatever the rounding.
constexpr float kMargin = 1.02F;
// Heaps that share a slot overwrite each other's proof numbers, which can send the search round in circles. After this
// many steps with no new node and no new fact, the search ignores its thresholds until it finds one or the other.
constexpr uint64_t kPatience = 256;
// Threads add their expansions to the shared count this many at a time, to avoid contention.
constexpr uint64_t kCountedTogether = 16;

// An expansion pauses after it has grown this many misère trees. Otherwise, at the end of a short lease, the other
// threads would wait for one that is growing thousands.
constexpr uint64_t kSideExpansionsPerStep = 32;

}  // namespace

Searcher::Searcher(std::shared_ptr<Play> play, Table& table, ProofSteps& proof_steps, const Guesser& guesser,
                   const SearchParameters& parameters, size_t most_bytes, uint64_t seed)
    : play_(std::move(play)),
      guesser_(guesser),
      parameters_(parameters),
      crowding_(parameters),
      expander_(table, guesser, parameters, most_bytes),
      keeper_(table, proof_steps, *play_, changes_),
      seed_(seed) {
    for (size_t wins = 0; wins < history_factors_.size(); ++wins) {
        history_factors_[wins] = rough_exp2(-parameters.history * rough_log2(static_cast<float>(1 + wins)));
    }
}

Guess Searcher::guess(const Node& node) {
    Features features;
    play_->adopt(node);
    play_->add_features(node.body(), features);
    return expander_.guess(node.body(), features);
}

void Searcher::begin(SharedSearch& shared, const Couple& root) {
    shared_ = &shared;
    play_->stop = &shared.stop;
    changes_.wanted = shared.tells;
    root_ = root;
}

bool Searcher::step() {
    has_expanded_ = false;
    if (depth_ > 0 && frames_[depth_ - 1]->stage == Frame::Stage::expanded) publish(*frames_[depth_ - 1]);
    while (true) {
        if (depth_ == 0 && (shared_->over.load(kRelaxed) || is_settled(wins_of(root_.entry), root_.heap))) {
            shared_->over.store(true, kRelaxed);
            return finish_proofs();
        }
        if (!shared_->over.load(kRelaxed) && keeper_.take_step()) return true;
        if (depth_ == 0) {
            useful_depth_ = SIZE_MAX;
            enter(root_, {kUnlimited, kUnlimited});
        }
        Frame& frame = *frames_[depth_ - 1];
        if (frame.stage == Frame::Stage::listed) {
            go_on(frame);
        } else if (frame.stage == Frame::Stage::paused && shared_->over.load(kRelaxed)) {
            leave();
        } else if (find_children(frame)) {
            list_options(frame);
        } else {
            expand(frame);
            has_expanded_ = true;
            return true;
        }
    }
}

// Helps to keep the proofs that are waiting, once the search is over. Returns false when none is left. With several
// workers, leases are short, so the next lease finishes the proofs instead, unless the root is settled.
bool Searcher::finish_proofs() {
    if (shared_->failed.load(kRelaxed) || (shared_->tells && !is_settled(wins_of(root_.entry), root_.heap)))
        return false;
    if (keeper_.take_step()) return true;
    if (shared_->proof_steps.are_finished()) return false;
    std::this_thread::yield();
    return true;
}

const Searcher::Couple* Searcher::expanded() const { return has_expanded_ ? &frames_[depth_ - 1]->couple : nullptr; }

void Searcher::end() {
    while (depth_ > 0) leave();
    play_->most_side_expansions = UINT64_MAX;
    shared_->spent += std::exchange(uncounted_, 0);
    changes_.tell(news);
}

void Searcher::keep_proof(Entry& entry, bool finish) {
    try {
        keeper_.keep(entry);
        while (finish && keeper_.take_step()) {
        }
    } catch (...) {
        changes_.tell(news);
        throw;
    }
    changes_.tell(news);
}

// The thread will stay at or below the couple until it is settled, or one of its numbers reaches its limit.
void Searcher::enter(const Couple& couple, ProofNumbers limits) {
    check_heap(couple.heap);
    if (depth_ == frames_.size()) frames_.push_back(std::make_unique<Frame>());
    Frame& frame = *frames_[depth_];
    frame.couple = couple;
    frame.limits = limits;
    frame.stage = Frame::Stage::entered;
    frame.expansions_before = tally_.expansions;
    if (shared_->trace != nullptr) {
        Trace& visits = *shared_->trace;
        frame.visit = static_cast<uint32_t>(visits.size());
        const uint32_t parent = depth_ > 0 ? frames_[depth_ - 1]->visit : Visit::kTop;
        visits.push_back({couple.entry, parent, 0, static_cast<uint8_t>(couple.heap)});
    }
    if (depth_ > 0) frames_[depth_ - 1]->entered_hash = couple.hash;
    ++depth_;
    ++entered_;
    if (!shared_->alone) couple.entry->busy.fetch_add(1, kRelaxed);
}

bool Searcher::find_children(Frame& frame) {
    if (!frame.couple.entry->was_surveyed()) return false;
    frame.children = shared_->cache.find(frame.couple.entry->key(), frame.couple.hash);
    if (!frame.children) return false;
    for (const Part& part : frame.children->parts) shared_->table.prefetch_slot(part.hash);
    for (const Part& part : frame.children->parts) shared_->table.prefetch_entry(part.hash);
    return true;
}

// Leaves the frame with no children if one of them is already known to win the couple.
void Searcher::expand(Frame& frame) {
    if (shared_->tells) play_->most_side_expansions = play_->side_expansions + kSideExpansionsPerStep;
    try {
        frame.children = expander_.expand(*play_, frame.couple.entry->key(), frame.couple.heap);
        frame.stage = Frame::Stage::expanded;
    } catch (const GrowthPaused&) {
        frame.stage = Frame::Stage::paused;
    }
    play_->most_side_expansions = UINT64_MAX;
    const uint64_t count = 1 + std::exchange(play_->side_expansions, 0);
    tally_.expansions += count;
    if (shared_->trace != nullptr) (*shared_->trace)[frame.visit].expansions += static_cast<uint32_t>(count);
    uncounted_ += count;
    if (!shared_->alone && uncounted_ < kCountedTogether && uncounted_ * kCountedTogether < shared_->budget) return;
    const uint64_t spent = shared_->spent += std::exchange(uncounted_, 0);
    if (spent >= shared_->budget) shared_->over.store(true, kRelaxed);
}

void Searcher::publish(Frame& frame) {
    const Couple& couple = frame.couple;
    if (frame.children) {
        shared_->cache.insert(couple.hash, frame.children);
        list_options(frame);
        return;
    }
    shared_->history.add_win(expander_.last_shape() - couple.guess.shape);
    couple.entry->note_reply(expander_.last_place());
    note(*couple.entry, expander_.wins());
    settle(Outcome::win);
}

void Searcher::list_options(Frame& frame) {
    note(*frame.couple.entry, frame.children->wins);
    frame.entries.assign(frame.children->parts.size(), nullptr);
    frame.open.resize(frame.children->edges.size());
    for (size_t place = 0; const Edge edge : frame.children->edges) frame.open[place++].edge = edge;
    frame.surveyed_at = 0;
    frame.stage = Frame::Stage::listed;
    if ((frame.children->wins & win_at(frame.couple.heap)) != 0) settle(Outcome::win);
}

// Looks at the couple's options again, and then enters the best, or leaves the couple.
void Searcher::go_on(Frame& frame) {
    const Couple& couple = frame.couple;
    Entry& entry = *couple.entry;
    if (is_settled(wins_of(&entry), couple.heap)) return leave();
    const Survey seen = survey(frame);
    if (seen.outcome != Outcome::open) return settle(seen.outcome);
    Score score = guesser_.revised_score(couple.guess, couple.heap, wins_of(&entry), seen.odds);
    const Scouting scouted = scouting(frame, score);
    if (scouted.is_refuted) score = std::max(score, clamped_score(score_of(parameters_.refuted_odds)));
    assert(seen.numbers.win > 0 && seen.numbers.loss >= 0 && seen.odds >= 0 && seen.odds <= 1);
    const ProofNumbers numbers = seen.numbers;
    entry.set_evaluation(couple.heap, Evaluation{numbers, score}.packed());
    const bool past_limits = numbers.win >= frame.limits.win || numbers.loss >= frame.limits.loss;
    if ((past_limits && steps_ - last_progress_ < kPatience) || must_return()) return leave();
    if (scouted.budget == 0 || !send_scout(scouted, couple.heap)) descend(frame, seen);
}

// Takes the last couple off the path, and adds this visit's work to its entry.
void Searcher::leave() {
    Frame& frame = *frames_[--depth_];
    Entry& entry = *frame.couple.entry;
    if (!shared_->alone) entry.busy.fetch_sub(1, kRelaxed);
    // After a move in the heap, the parent frame has the same node, and will add this work itself.
    const bool nested = depth_ > 0 && frames_[depth_ - 1]->couple.entry == &entry;
    const uint64_t work = nested ? 0 : tally_.expansions - frame.expansions_before;
    if (examples.room > 0 && work > 0)
        examples.add(*play_, entry, frame.couple.hash, frame.couple.heap, frame.couple.guess.analogy, work);
    entry.work.add(work);
    if (changes_.wanted) note_change(frame.couple, work);
    frame.children.reset();
    if (depth_ <= scout_depth_) scout_depth_ = SIZE_MAX;
    if (depth_ <= useful_depth_) useful_depth_ = SIZE_MAX;
}

void Searcher::settle(Outcome outcome) {
    const Couple& couple = frames_[depth_ - 1]->couple;
    Entry& entry = *couple.entry;
    // Threads that see the root settled must stay to help with its proof.
    if (depth_ == 1) shared_->proof_steps.hold();
    note(entry, outcome == Outcome::win ? win_at(couple.heap) : loss_at(couple.heap));
    leave();
    last_progress_ = steps_;
    if (outcome == Outcome::loss) shared_->cache.erase(couple.hash);
    const uint32_t work = entry.worth();
    if (work >= shared_->min_work) pack({play_->name(entry.key()), wins_of(&entry), work}, facts);
    if (static_cast<float>(entry.work.get()) >= parameters_.proof_work) keeper_.keep(entry);
    if (depth_ == 0) shared_->proof_steps.finish();
}

// Records a change for the news. Other workers are sent every value, and also the options of costly couples, since they
// may search those couples too.
void Searcher::note_change(const Couple& couple, uint64_t work) {
    const Entry& entry = *couple.entry;
    const auto told_work = static_cast<uint64_t>(parameters_.told_work);
    if (depth_ > 0 && !has_value(wins_of(&entry)) && work_under(*frames_[depth_ - 1]) < told_work) return;
    Changes::Change& change = changes_.of(entry);
    // An entry's early work may never have been sent, so a cheap entry sends its whole count.
    change.more_work = entry.work.get() < told_work + work ? entry.work.get() : change.more_work + work;
    change.heaps |= static_cast<uint8_t>(1U << couple.heap % 4);
}

// Enters the best option, until another would look better or the couple's own limits would be passed.
void Searcher::descend(Frame& frame, const Survey& survey) {
    const Option& best = survey.best;
    // Works out how far each of the option's proof numbers may rise. If crowding sent the thread here, the option's
    // loss number already exceeds the couple's win number, so the limit is scaled up by their ratio.
    const float win_room = frame.limits.loss - survey.numbers.loss;
    const float own_limit = frame.limits.win * std::max(1.0F, best.numbers.loss / survey.numbers.win);
    const float rival_limit = survey.second_cost * parameters_.overshoot / best.doubt / survey.best_crowding;
    const float loss_room = std::min(own_limit, rival_limit) - best.numbers.loss;
    const auto raised = [](float number, float room) { return std::max(number + room, number * kMargin); };
    ProofNumbers inner{raised(best.target.win, win_room), raised(best.target.loss, loss_room)};
    // A part that is searched for its value counts only by its loss number, and in both of the option's numbers.
    if (best.for_value) inner = {kUnlimited, raised(best.target.loss, std::min(win_room, loss_room))};
    if (best.part == kSelf) {
        enter({frame.couple.entry, frame.couple.hash, best.heap, frame.couple.guess}, inner);
        return;
    }
    const Part& part = frame.children->parts[best.part];
    Entry*& entry = frame.entries[best.part];
    if (entry == nullptr) {
        entry = shared_->table.insert(frame.children->key(part), part.hash);
        last_progress_ = steps_;
    }
    if (entry == nullptr) {
        shared_->over.store(true, kRelaxed);
    } else {
        enter({entry, part.hash, best.heap, part.guess}, inner);
    }
}

// Whether the search is over, another thread has settled a couple on this path, or a scout has spent its budget.
bool Searcher::must_return() {
    if (++steps_ % 16 == 0) {
        if (shared_->stop.load(kRelaxed) || std::chrono::steady_clock::now() >= shared_->deadline) {
            shared_->over.store(true, kRelaxed);
        }
        for (size_t depth = 0; !shared_->alone && depth < std::min(depth_, useful_depth_); ++depth) {
            const Couple& above = frames_[depth]->couple;
            if (is_settled(wins_of(above.entry), above.heap)) useful_depth_ = depth;
        }
    }
    const bool is_recalled = depth_ > scout_depth_ && tally_.expansions >= scout_until_;
    return depth_ > useful_depth_ || is_recalled || shared_->over.load(kRelaxed);
}

void Searcher::note(Entry& entry, uint32_t wins) {
    assert(is_valid(wins));
    if ((wins & ~wins_of(&entry)) == 0) return;
    if ((shared_->table.add_wins(entry, wins) | wins) == kContradiction) throw Contradiction{play_->name(entry.key())};
}

}  // namespace sprouts
