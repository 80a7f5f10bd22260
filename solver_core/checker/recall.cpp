#include "checker/recall.hpp"

#include <algorithm>

namespace checker {

std::optional<Recall::Result> Recall::result_of(const Sum& left) {
    if (left.size() > Result::kMostParts) return std::nullopt;
    Result result{static_cast<uint8_t>(left.heap), static_cast<uint8_t>(left.lands.size())};
    for (const Sum::Part& part : left.lands) {
        if (part.number == kNone) return std::nullopt;
        result.numbers[result.parts++] = part.number;
    }
    for (const Tree tree : left.trees) result.numbers[result.parts++] = tree;
    return result;
}

// Tests the results that are remembered, and then those of the moves that have not been played yet.
template <class ResultTest>
bool Recall::any_result(int land, ResultTest test) {
    constexpr size_t kMemoryBytes = 160;
    const auto [place, is_new] = memories_.try_emplace(land);
    Memory& memory = place->second;
    if (is_new) bytes_ += kMemoryBytes;
    if (std::ranges::any_of(memory.results, test)) return true;
    if (memory.is_whole) return false;

    facts_.lands().get(land, land_);
    lefts_.clear();
    size_t turn = 0;
    memory.is_whole = !Mover::any_number(land_, facts_.game(), [&](Move move) {
        if (turn++ < memory.left_out.size()) return false;
        left_.clear();
        const bool is_move = facts_.play_land(land_, move, left_);
        const std::optional<Result> result = is_move ? result_of(left_) : std::nullopt;
        memory.left_out.push_back(is_move && !result && lefts_.is_new(left_));
        if (!result || std::ranges::count(memory.results, *result) > 0) return false;
        bytes_ -= memory.results.capacity() * sizeof(Result);
        memory.results.push_back(*result);
        bytes_ += memory.results.capacity() * sizeof(Result);
        return test(*result);
    });
    return !memory.is_whole;
}

// Sets `after` to `sum` with `result` in the place of one land.
void Recall::put(const Result& result, const Sum& sum, size_t part, Sum& after) {
    after.copy_without(sum, part);
    after.heap ^= result.heap;
    for (int i = 0; i < result.lands; ++i) after.lands.push_back({nullptr, static_cast<int>(result.numbers[i])});
    for (int i = result.lands; i < result.parts; ++i) after.trees.push_back(result.numbers[i]);
    facts_.gather_trees(after);
}

bool Recall::any_known_move_in(const Sum& sum, size_t part, Sum& after, const Test& test) {
    if (part >= sum.lands.size()) return facts_.any_move_in(sum, part, after, [&](Move /*move*/) { return test(); });
    return any_result(sum.lands[part].number, [&](const Result& result) {
        put(result, sum, part, after);
        return test();
    });
}

bool Recall::any_move_in(const Sum& sum, size_t part, Sum& after, const Test& test) {
    if (part >= sum.lands.size()) return any_known_move_in(sum, part, after, test);
    const int number = sum.lands[part].number;
    any_result(number, [](const Result& /*result*/) { return false; });
    const Memory& memory = memories_.at(number);  // It is whole, so `test` cannot change it.
    for (const Result& result : memory.results) {
        put(result, sum, part, after);
        if (test()) return true;
    }
    const Land land = facts_.lands().land(number);
    size_t turn = 0;
    return Mover::any_number(land, facts_.game(), [&](Move move) {
        if (!memory.left_out[turn++]) return false;
        after.copy_without(sum, part);
        facts_.play_land(land, move, after);
        facts_.gather_trees(after);
        return test();
    });
}

}  // namespace checker
