// How the search weighs the options of a couple against each other. dfpn.cpp acts on it.
#include <algorithm>

#include "search/dfpn.hpp"

namespace sprouts {
namespace {

// The history of a reply is not worth looking up if its odds are below this.
constexpr float kLeastReplyOdds = 0.05F;

}  // namespace

Searcher::View Searcher::view_of(const Entry* entry, const Guess& guess, unsigned heap, uint32_t wins) const {
    const uint32_t packed = entry != nullptr ? entry->evaluation(heap) : 0;
    const auto [numbers, score] = packed != 0 ? Evaluation::unpacked(packed) : guesser_.evaluate(guess, heap, wins);
    if (packed == 0) return {numbers, kOdds[score], 1};
    const float work = static_cast<float>(entry->work.get()) / parameters_.fatigue_work;
    const float fatigue = work > 1 ? rough_exp2(parameters_.fatigue * rough_log2(work)) : 1;
    return {numbers, kOdds[score], guesser_.doubt(score) * fatigue};
}

// Looks at every option that is still open, and forgets those that have turned out to be wins.
Searcher::Survey Searcher::survey(Frame& frame) {
    const Couple& couple = frame.couple;
    Survey seen;
    if (!shared_->alone)
        seen.need = Crowding::need_of(view_of(couple.entry, couple.guess, couple.heap, wins_of(couple.entry)).odds);
    tally_.options_surveyed += frame.open.size();
    // Most options are shown to be wins in one visit. If the thread has entered only one couple since the last survey,
    // the other options are unchanged.
    const bool one_changed = shared_->alone && frame.surveyed_at != 0 && entered_ == frame.surveyed_at + 1;
    frame.surveyed_at = entered_;
    for (size_t place = frame.open.size(); place-- > 0;) {
        OpenEdge& open = frame.open[place];
        const Edge edge = open.edge;
        if (!one_changed || edge.part_count > 1 || open.hash == frame.entered_hash) {
            const Outcome outcome = assess(frame, edge, open.option);
            if (outcome == Outcome::loss) {
                shared_->history.add_win(edge.shape - couple.guess.shape);
                couple.entry->note_reply(edge.place);
                return {Outcome::win};
            }
            if (outcome == Outcome::win) {
                open = frame.open.back();
                frame.open.pop_back();
                continue;
            }
            open.hash = frame.children->parts[open.option.part].hash;
        }
        Option option = open.option;
        if (option.odds > kLeastReplyOdds) {
            option.doubt *= history_factors_[shared_->history.wins(edge.shape - couple.guess.shape)];
        }
        if (!shared_->steering.is_empty()) {
            option.doubt *= shared_->steering.factor(frame.children->parts_of(edge).back().hash,
                                                     option.for_value ? Steering::kAnyHeap : option.heap);
        }
        consider(seen, option, open.hash);
    }

    const uint32_t wins = wins_of(couple.entry);
    for (unsigned heap = 0; heap < couple.heap && is_within_reach(wins, heap); ++heap) {
        if ((wins & win_at(heap)) != 0) continue;
        if (has_value(wins)) return {Outcome::win};
        const View own = view_of(couple.entry, couple.guess, heap, wins);
        consider(seen, {own.numbers, own.numbers, kSelf, heap, nullptr, own.odds, own.doubt, false}, heap);
    }
    if (seen.options == 0) seen.outcome = Outcome::loss;
    return seen;
}

// The outcome of a child beside the heap, for the player who then moves.
Searcher::Outcome Searcher::assess(Frame& frame, Edge edge, Option& option) {
    const Children& children = *frame.children;
    unsigned heap = frame.couple.heap ^ edge.offset;
    unknown_.clear();
    for (uint32_t index = edge.first_part + edge.part_count; index-- > edge.first_part;) {
        const Part& part = children.parts[index];
        Entry*& entry = frame.entries[index];
        if (entry == nullptr) entry = shared_->table.find(children.key(part), part.hash);
        const uint32_t wins = wins_of(entry);
        if (!fold_into(heap, wins)) unknown_.push_back({index, wins});
    }
    if (unknown_.empty()) return heap == 0 ? Outcome::loss : Outcome::win;
    if (unknown_.size() > 1) {
        assess_sum(frame, heap, option);
    } else {
        const auto [index, wins] = unknown_.front();
        if ((wins & win_at(heap)) != 0) return Outcome::win;
        const View own = view_of(frame.entries[index], children.parts[index].guess, heap, wins);
        option = {own.numbers, own.numbers, index, heap, nullptr, own.odds, own.doubt, false};
        // The table has no proof numbers for so high a heap, so the part is solved for its value.
        if (!is_within_reach(wins, heap)) {
            const Guess& guess = children.parts[index].guess;
            option.heap = guess.likeliest(wins);
            option.target = view_of(frame.entries[index], guess, option.heap, wins).numbers;
            option.numbers = {option.target.loss, own.numbers.loss + option.target.loss};
            option.for_value = true;
        }
    }
    option.entry = frame.entries[option.part];
    return Outcome::open;
}

// Of several unknown parts, all but the one whose value looks dearest are solved for their values, the smallest first.
void Searcher::assess_sum(const Frame& frame, unsigned heap, Option& option) {
    const auto guess_of = [&](Unknown part) -> const Guess& { return frame.children->parts[part.index].guess; };
    const auto view_at = [&](Unknown part, unsigned value) {
        return view_of(frame.entries[part.index], guess_of(part), value, part.wins);
    };
    const auto cost_of_value = [&](Unknown part) {
        const unsigned value = guess_of(part).likeliest(part.wins);
        const View view = view_at(part, value);
        return view.numbers.loss * view.doubt * rough_exp2(static_cast<float>(value));
    };
    const Unknown dearest = std::ranges::max(unknown_, {}, cost_of_value);
    float doubt = 1;
    float values = 0;
    for (const Unknown part : unknown_) {
        if (part.index == dearest.index) continue;
        option.part = part.index;
        option.heap = guess_of(part).likeliest(part.wins);
        option.target = view_at(part, option.heap).numbers;
        heap ^= option.heap;
        doubt *=
            parameters_.part_cost + guesser_.doubt(guess_of(part).scores[std::min(option.heap, kGuessedValues - 1)]);
        values += parameters_.value_cost * option.target.loss;
    }
    const bool won = (dearest.wins & win_at(heap)) != 0;
    const View own = won ? View{{0, 16 * guess_of(dearest).base.loss}, 0, 1} : view_at(dearest, heap);
    option.numbers = {own.numbers.win + values, own.numbers.loss * doubt + values};
    option.odds = own.odds;
    option.doubt = own.doubt;
    option.for_value = true;
}

// Adds an open option to the survey.
[[gnu::always_inline]] inline void Searcher::consider(Survey& survey, const Option& option, uint64_t hash) const {
    // The seed breaks near-ties.
    const auto jitter = static_cast<float>((hash * seed_) >> 56) * (1.0F / 8192);
    const float own_cost = option.numbers.loss * option.doubt * (1 + jitter);
    const float crowding = shared_->alone ? 1 : crowding_.factor(option.entry, hash, survey.need, shared_->seat);
    const float cost = own_cost * crowding;
    survey.odds *= 1 - option.odds;
    survey.numbers.loss += option.numbers.win;
    survey.second_cost = std::min(survey.second_cost, std::max(cost, survey.best_cost));
    // All threads read the couple's proof numbers, so those must not depend on crowding.
    if (survey.options == 0 || own_cost < survey.least_cost) {
        survey.least_cost = own_cost;
        survey.numbers.win = option.numbers.loss;
    }
    if (survey.options++ == 0 || cost < survey.best_cost) {
        survey.best_cost = cost;
        survey.best = option;
        survey.best_crowding = crowding;
    }
}

}  // namespace sprouts
