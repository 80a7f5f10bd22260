// One node's entry in the transposition table.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>

#include "base/hash.hpp"
#include "base/masks.hpp"
#include "guess/parameters.hpp"

namespace sprouts {

// A count of expansions in 32 bits. It is exact to 2^31, and above that goes in steps of 2^16, as far as 2^47.
class WorkCount {
public:
    [[nodiscard]] uint64_t get() const { return widen(packed_.load(std::memory_order_relaxed)); }

    // Above 2^31 the sum is rounded at random, so that the count is right on average.
    void add(uint64_t more) {
        uint32_t old = packed_.load(std::memory_order_relaxed);
        const auto sum = [&] {
            const uint64_t total = widen(old) + more;
            if (total <= kExact) return static_cast<uint32_t>(total);
            const uint64_t steps = (total - kExact + mix64(total) % kStep) / kStep;
            return static_cast<uint32_t>(std::min<uint64_t>(kExact + steps, UINT32_MAX));
        };
        while (more > 0 && !packed_.compare_exchange_weak(old, sum(), std::memory_order_relaxed)) {
        }
    }

    void raise_to(uint64_t least) { add(least - std::min(least, get())); }

private:
    static constexpr uint64_t kExact = uint64_t{1} << 31;
    static constexpr uint64_t kStep = uint64_t{1} << 16;

    static uint64_t widen(uint32_t packed) { return packed <= kExact ? packed : kExact + (packed - kExact) * kStep; }

    std::atomic<uint32_t> packed_;
};

struct Entry {
    std::atomic<uint32_t> wins;
    WorkCount work;                                    // the expansions spent at and below the node
    std::array<std::atomic<uint32_t>, 4> evaluations;  // packed; for heap k at index k % 4
    std::atomic<uint16_t> busy;                        // the threads that are now searching it
    std::atomic<uint16_t> reply;                       // 1 + the index of its last winning child, or 0
    std::atomic<uint16_t> marks;                       // which facts are kept: see proof_keeper.hpp
    uint16_t key_size;                                 // the key follows

    static constexpr uint16_t kValueKept = 1U << 15;
    static constexpr uint16_t kBorrowed = 1U << 14;  // its value came from the store, or from another worker
    // The mark of a kept win. Wins beside heaps of 14 or more are rare, and have no mark.
    static constexpr uint16_t win_kept(unsigned heap) { return static_cast<uint16_t>(heap < 14 ? 1U << heap : 0U); }

    // Whether a kept proof uses the node's value. `win_in_proof` is also true if one uses just its win beside this
    // heap.
    [[nodiscard]] bool value_in_proof() const { return (marks.load(std::memory_order_relaxed) & kValueKept) != 0; }
    [[nodiscard]] bool win_in_proof(unsigned heap) const {
        return (marks.load(std::memory_order_relaxed) & (kValueKept | win_kept(heap))) != 0;
    }
    void note_reply(size_t place) {
        reply.store(place < UINT16_MAX ? static_cast<uint16_t>(place + 1) : 0, std::memory_order_relaxed);
    }

    // The couple's packed Evaluation, or zero if the couple has not been searched.
    [[nodiscard]] uint32_t evaluation(unsigned heap) const {
        if (!is_within_reach(wins.load(std::memory_order_relaxed), heap)) return 0;
        return evaluations[heap % 4].load(std::memory_order_relaxed);
    }
    void set_evaluation(unsigned heap, uint32_t packed) {
        if (is_within_reach(wins.load(std::memory_order_relaxed), heap))
            evaluations[heap % 4].store(packed, std::memory_order_relaxed);
    }

    // Whether the node's options have been listed and evaluated, beside any heap.
    [[nodiscard]] bool was_surveyed() const {
        const auto is_set = [](const auto& evaluation) { return evaluation.load(std::memory_order_relaxed) != 0; };
        return std::ranges::any_of(evaluations, is_set);
    }

    [[nodiscard]] std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
    // About how many expansions it would take to recompute this entry. Eviction goes by this.
    [[nodiscard]] uint32_t worth() const {
        const uint64_t spent = work.get();
        const bool valued = has_value(wins.load(std::memory_order_relaxed));
        return static_cast<uint32_t>(std::clamp<uint64_t>(valued ? spent : spent / kWinDiscount, valued, UINT32_MAX));
    }
};
static_assert(sizeof(Entry) == 32);

// Nothing is known of a node that has no entry.
inline uint32_t wins_of(const Entry* entry) {
    return entry != nullptr ? entry->wins.load(std::memory_order_relaxed) : 0;
}

}  // namespace sprouts
