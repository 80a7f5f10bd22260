#include "checker/judge.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace checker {

Cause Judge::fact(const Statement& statement) {
    if (statement.denied) return "a fact must give a value";
    index_.read(statement, own_);
    if (!index_.is_subject(own_)) return claim(statement);
    if (index_.value(own_) != statement.value) return "an earlier line gives this position another value";
    // In misère play, a sum beside a heap of 1 has value v when the sum alone has v xor 1. That is what is checked.
    const unsigned heap = std::exchange(own_.heap, 0);
    if (statement.hints.empty() && !by_its_moves(statement, heap, true)) return std::nullopt;
    return by_its_moves(statement, heap, false);
}

Cause Judge::claim(const Statement& statement) {
    if (Cause cause = statement.move.empty() ? std::nullopt : winning_move(statement)) return cause;
    index_.read(statement, own_);
    const std::optional<unsigned> value = index_.value(own_);
    if (value && (*value == statement.value) == statement.denied) {
        return "the facts give it the value " + std::to_string(*value);
    }
    if (value) return std::nullopt;
    if (!statement.denied) return "no fact gives its value";
    begin();
    if (!has_reply(own_, statement.value, statement.hints, 0)) return "no fact shows a winning move";
    return std::nullopt;
}

Cause Judge::winning_move(const Statement& claim) {
    index_.read_rewritten(claim.move, reply_);
    if (index_.value(reply_) != 0U) return "no fact shows that its move to " + claim.move + " wins";
    // With no rewrites and no trees, equal positions have the same lands.
    FactIndex plain({index_.game()}, {});
    plain.on_step(index_.trees().on_step);
    plain.read_rewritten(claim.move, reply_);
    plain.add(reply_, 0, 0);
    plain.read(claim, own_);
    const auto leaves_it = [&](Move /*move*/) {
        return std::ranges::is_permutation(option_.lands, reply_.lands, {}, &Sum::Part::number, &Sum::Part::number);
    };
    if (!plain.any_move(own_, option_, false, leaves_it)) return "it has no move to " + claim.move;
    return std::nullopt;
}

// The statement is about `own_` beside `heap`.
Cause Judge::by_its_moves(const Statement& statement, unsigned heap, bool recalling) {
    const unsigned k = statement.value ^ heap;
    std::set<unsigned> reached;
    size_t turn = 0;
    begin();
    const bool failed = any_option(recalling, [&] {
        const size_t this_turn = turn;
        ++turn;
        require_lower(option_, own_);
        const std::optional<unsigned> value = index_.value(option_);
        if (!value) return !has_reply(option_, k, statement.hints, this_turn);
        reached.insert(*value);
        return *value == k;
    });
    if (failed && recalling) return "it must be checked as it is spelled";
    if (failed) {
        const bool known = index_.value(option_).has_value();
        option_.heap ^= heap;
        if (known) return "by the other facts, its move to " + index_.spell(option_) + " has the same value";
        return "no fact answers its move to " + index_.spell(option_);
    }
    for (unsigned lower = 0; lower < k; ++lower) {
        if (!reached.contains(lower)) return "no fact shows a move to the value " + std::to_string(lower ^ heap);
    }
    return std::nullopt;
}

// Puts in `option_` what each move of `own_` leaves, until `test` holds.
bool Judge::any_option(bool recalling, const Recall::Test& test) {
    if (!recalling) return index_.any_move(own_, option_, false, [&](Move /*move*/) { return test(); });
    for (size_t part = 0; part < own_.size(); ++part) {
        if (recall_.any_move_in(own_, part, option_, test)) return true;
    }
    return false;
}

// Whether the facts give the value k to what some move of `sum` leaves. The hint for this turn is tried first.
bool Judge::has_reply(const Sum& sum, unsigned k, const std::vector<Move>& hints, size_t turn) {
    // A statement fails at its first move with no reply, so a sum that has been met before has one.
    if (!met_.is_new(sum)) return true;
    const bool hint_holds = turn < hints.size() && index_.play(sum, hints[turn], reply_) && index_.value(reply_) == k;
    if (!hint_holds && !finds_reply(sum, k)) return false;
    require_lower(reply_, sum);
    return true;
}

// Puts in `reply_` what a move of `sum` leaves that has the value k. The quick ways come first, and may miss it.
bool Judge::finds_reply(const Sum& sum, unsigned k) {
    const auto reaches_k = [&](auto... /*move*/) { return index_.value(reply_) == k; };
    for (size_t left = sum.size(); left > 0; --left) {
        const size_t part = left - 1;
        if (!sum.is_promising(part)) continue;
        if (part < sum.lands.size() && sum.lands[part].number == kNone) {
            if (finds_reply_in_new_land(sum, part, k)) return true;
        } else if (recall_.any_known_move_in(sum, part, reply_, reaches_k)) {
            return true;
        }
    }
    const bool is_spelled = std::ranges::all_of(sum.lands, [](Sum::Part part) { return part.land != nullptr; });
    return is_spelled && index_.any_move(sum, reply_, true, reaches_k);
}

// For a land that no fact has: the reply that was last found in it, and then its likeliest moves.
bool Judge::finds_reply_in_new_land(const Sum& sum, size_t part, unsigned k) {
    Move& last = recall_.last_reply(*sum.lands[part].land);
    const auto reaches_k = [&](Move move) {
        last = move / sum.size();
        return index_.play(sum, move, reply_) && index_.value(reply_) == k;
    };
    if (last != 0 && reaches_k(last * sum.size() + part)) return true;
    order_.begin(sum, begun_, k ^ sum.heap);
    order_.add_land(sum, part, index_.game());
    return order_.any(reaches_k);
}

void Judge::require_lower(const Sum& after, const Sum& before) const {
    if (index_.measure(after) >= index_.measure(before)) throw Refusal("a move does not lower the measure");
}

void Judge::begin() {
    met_.clear();
    ++begun_;
    if (recall_.bytes() > kMostRecalledBytes || index_.bytes() + 2 * recall_.bytes() > memory_) recall_.forget();
}

}  // namespace checker
