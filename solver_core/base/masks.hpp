// What is proved about a node's value, as a mask of 32 bits.
//
// The value of a node is the k for which it is lost beside a nim heap of k. Bit k of the mask `wins` says that k is not
// its value, so masks merge by OR. Bit 31 stands for all values from 31 up, and is set only when the value is known.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/errors.hpp"

namespace sprouts {

constexpr unsigned kMaxHeap = 30;
constexpr uint32_t kContradiction = 0xffffffffU;

constexpr uint32_t win_at(unsigned heap) { return 1U << heap; }
constexpr uint32_t loss_at(unsigned heap) { return ~win_at(heap); }
constexpr bool has_value(uint32_t wins) { return (wins >> 31) != 0; }
// The least heap not yet ruled out: the value, if that is known.
constexpr unsigned least_open(uint32_t wins) { return static_cast<unsigned>(std::countr_one(wins)); }
constexpr bool is_settled(uint32_t wins, unsigned heap) { return (wins & (win_at(heap) | win_at(31))) != 0; }
// The table has proof numbers for four heaps of a node, from the least that is not ruled out. So the search leaves a
// higher heap until the lower ones are settled. If two heaps shared their numbers, the unlikely one would hide the
// likely one, and the search would go after values of four and more, whose proofs take most of the game tree.
constexpr bool is_within_reach(uint32_t wins, unsigned heap) { return heap < least_open(wins) + 4; }

// Whether a search could have given this mask: it leaves either exactly one value, or several that include "31 and up".
constexpr bool is_valid(uint32_t wins) {
    return has_value(wins) ? std::popcount(wins) == 31 : std::popcount(wins) < 31;
}

inline unsigned check_heap(unsigned heap) {
    if (heap > kMaxHeap) throw LimitError("a value is over the limit of " + std::to_string(kMaxHeap));
    return heap;
}

// The mask of a game whose value differs by a xor with `offset`.
inline uint32_t shifted(uint32_t wins, unsigned offset) {
    if (has_value(wins)) return loss_at(check_heap(least_open(wins) ^ offset));
    uint32_t result = 0;
    for (unsigned heap = 0; heap <= kMaxHeap; ++heap) {
        if ((wins & win_at(heap)) != 0 && (heap ^ offset) <= kMaxHeap) result |= win_at(heap ^ offset);
    }
    return result;
}

// A part of a sum whose value is known plays as a nim heap, so this adds it to `heap`, the one beside the sum.
// Returns false, and changes nothing, if the value is not known.
template <class Heap>
constexpr bool fold_into(Heap& heap, uint32_t wins) {
    if (has_value(wins)) heap ^= static_cast<Heap>(least_open(wins));
    return has_value(wins);
}

// Whether a sum beside a heap is a win. While that is undecided, `needed` says what to solve next: for each part of
// unknown value, its index in the sum and the heap to try beside it.
struct Folded {
    std::optional<bool> won;
    std::vector<std::pair<size_t, unsigned>> needed;
};

// If only one part has an unknown value, it is enough to solve it beside the heap that the others make. If several do,
// their values are needed, so each is tried beside the least heap that is not yet ruled out.
inline Folded fold_sum(std::span<const uint32_t> parts, unsigned heap) {
    Folded sum;
    for (size_t place = 0; place < parts.size(); ++place) {
        if (!fold_into(heap, parts[place])) sum.needed.emplace_back(place, check_heap(least_open(parts[place])));
    }
    if (sum.needed.empty()) return {heap != 0, {}};
    if (sum.needed.size() > 1) return sum;
    auto& [place, needed] = sum.needed.front();
    needed = check_heap(heap);
    return (parts[place] & win_at(heap)) != 0 ? Folded{true, {}} : sum;
}

}  // namespace sprouts
