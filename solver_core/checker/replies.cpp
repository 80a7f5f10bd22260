#include "checker/replies.hpp"

#include <algorithm>

namespace checker {

// Of a move of `land_`.
std::optional<Replies::Result> Replies::result_of(FactIndex& facts, Move move) {
    left_.clear();
    if (!facts.play_land(land_, move, left_) || left_.size() > Result::kMostParts) return std::nullopt;
    Result result{static_cast<uint8_t>(left_.heap), static_cast<uint8_t>(left_.lands.size())};
    for (const Sum::Part& part : left_.lands) {
        if (part.number == kNone) return std::nullopt;
        result.numbers[result.parts++] = part.number;
    }
    for (const Tree tree : left_.trees) result.numbers[result.parts++] = tree;
    return result;
}

// Tests the results that are remembered, and then those of the moves that have not been played yet.
template <class Test>
bool Replies::any_result(FactIndex& facts, int land, Test test) {
    constexpr size_t kMemoryBytes = 96;
    const auto [place, is_new] = memories_.try_emplace(land);
    Memory& memory = place->second;
    if (is_new) bytes_ += kMemoryBytes;
    if (std::ranges::any_of(memory.results, test)) return true;
    if (memory.played == Memory::kAll) return false;

    facts.lands().get(land, land_);
    size_t turn = 0;
    const bool holds = Mover::any_number(land_, facts.game(), [&](Move move) {
        if (++turn <= memory.played) return false;
        memory.played = turn;
        const std::optional<Result> result = result_of(facts, move);
        if (!result || std::ranges::count(memory.results, *result) > 0) return false;
        memory.results.push_back(*result);
        bytes_ += 2 * sizeof(Result);
        return test(*result);
    });
    if (!holds) memory.played = Memory::kAll;
    return holds;
}

bool Replies::find(FactIndex& facts, const Sum& sum, unsigned k, int fact, Sum& reply) {
    const auto reaches_k = [&](Move /*move*/) { return facts.value(reply) == k; };
    for (size_t left = sum.size(); left > 0; --left) {
        const size_t part = left - 1;
        const auto result_reaches_k = [&](const Result& result) {
            reply.lands = sum.lands;
            reply.lands.erase(reply.lands.begin() + static_cast<int>(part));
            reply.trees = sum.trees;
            reply.heap = sum.heap ^ result.heap;
            for (int i = 0; i < result.lands; ++i)
                reply.lands.push_back({nullptr, static_cast<int>(result.numbers[i])});
            for (int i = result.lands; i < result.parts; ++i) reply.trees.push_back(result.numbers[i]);
            facts.gather_trees(reply);
            return facts.value(reply) == k;
        };
        if (!sum.is_promising(part)) continue;
        if (part >= sum.lands.size()) {
            if (facts.any_move_in(sum, part, reply, reaches_k)) return true;
        } else if (sum.lands[part].number != kNone) {
            if (any_result(facts, sum.lands[part].number, result_reaches_k)) return true;
        } else {
            order_.begin(sum, fact, k ^ sum.heap);
            order_.add_land(sum, part, facts.game());
            if (order_.any([&](Move move) { return facts.play(sum, move, reply) && reaches_k(move); })) return true;
        }
    }
    return false;
}

}  // namespace checker
