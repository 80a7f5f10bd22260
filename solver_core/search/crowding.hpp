// The factor on an option's cost that keeps threads and workers apart, like a virtual loss. It only orders the search.
//
// Under a couple that is probably lost, every option will be needed, so work on any of them is no gamble. Threads
// spread out there first. Under any other couple one reply will do, so the threads stay together in the best option
// while it has work for them all, and only then try a second.
//
// Workers cannot see each other's threads. So each option's hash gives it a place on a ring, and each worker has a seat
// on that ring. Where all options are needed, a worker takes those at its own seat first, and then goes on round the
// ring. An option has the same place wherever it is met, so it keeps going to the worker whose table has the facts
// below it.
#pragma once

#include <algorithm>

#include "guess/numbers.hpp"
#include "table/entry.hpp"

namespace sprouts {

// A worker's place among those that search the same couples.
struct Seat {
    uint32_t place = 0;
    uint32_t seats = 1;
};

class Crowding {
public:
    explicit Crowding(const SearchParameters& parameters) : parameters_(parameters) {}

    // How surely all of a couple's options will be needed, from 0 to 1, given the odds that the couple is lost.
    static float need_of(float odds) { return std::clamp(2 * odds - 0.5F, 0.0F, 1.0F); }

    // `entry` is null for an option that has none.
    [[nodiscard]] float factor(const Entry* entry, uint64_t hash, float need, Seat seat) const {
        const auto busy = static_cast<float>(entry != nullptr ? entry->busy.load(std::memory_order_relaxed) : 0);
        const float each =
            parameters_.crowding / (1 + work_of(entry) / parameters_.roomy_work) + parameters_.needed_crowding * need;
        return (1 + busy * each) * remoteness(hash, need, seat);
    }

private:
    static float work_of(const Entry* entry) { return entry != nullptr ? static_cast<float>(entry->work.get()) : 0; }

    [[nodiscard]] float remoteness(uint64_t hash, float need, Seat seat) const {
        if (seat.seats == 1) return 1;
        const auto start = static_cast<uint32_t>((uint64_t{seat.place} << 32) / seat.seats);
        const auto round_the_ring = static_cast<float>(static_cast<uint32_t>(mix64(hash)) - start) * 0x1p-32F;
        const float seats_away = std::max(1.0F, round_the_ring * static_cast<float>(seat.seats));
        return rough_exp2(std::min(parameters_.remoteness * need * rough_log2(seats_away), kMostRemoteBits));
    }

    // Keeps costs finite.
    static constexpr float kMostRemoteBits = 48;

    const SearchParameters& parameters_;
};

}  // namespace sprouts
