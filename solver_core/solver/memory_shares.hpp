// How a solver's memory is shared out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "base/errors.hpp"

namespace sprouts {

constexpr size_t kMinMemory = size_t{8} << 20;  // MIN_MEMORY in records.py, which a test holds to this

// All fields but `threads` are in bytes. The memory left over is for outgoing facts and for the allocator's waste.
struct MemoryShares {
    // A thread's move generators, caches and path. The first few threads count as part of the program.
    static constexpr size_t kThreadBytes = size_t{5} << 20;
    static constexpr size_t kFreeThreads = 4;
    // The children of one node may take 1 / kRoomShares of a thread's memory, within these bounds.
    static constexpr size_t kRoomShares = 64;
    static constexpr size_t kLeastRoom = size_t{4} << 20;
    static constexpr size_t kMostRoom = size_t{1} << 30;
    // A thread clears its cache of region types when that outgrows its share. The first kLeastRegions bytes are part of
    // kThreadBytes.
    static constexpr size_t kLeastRegions = size_t{2} << 20;
    static constexpr size_t kAmpleRegions = size_t{128} << 20;
    static constexpr size_t kMostExamples = size_t{32} << 20;

    // There are fewer threads than were wanted if those would take over half of the memory.
    MemoryShares(size_t memory, size_t wanted_threads, bool misere)
        : whole(memory), threads(std::clamp<size_t>(wanted_threads, 1, kFreeThreads + memory / 2 / kThreadBytes)) {
        if (memory < kMinMemory)
            throw LimitError("a search needs at least " + std::to_string(kMinMemory >> 20) + " MiB");
        memory -= (threads - std::min(threads, kFreeThreads)) * kThreadBytes;
        const auto part = [&](double fraction) { return static_cast<size_t>(static_cast<double>(memory) * fraction); };
        if (misere) {
            // Small searches need most of the trees that large ones do.
            forest = std::min(part(0.25), (size_t{16} << 20) + part(0.0375));
            filter = part(0.015);
            kept_moves = part(0.085) / threads;
            memory -= forest + filter + kept_moves * threads;
        }
        // Making the types of regions again costs more time than a smaller table does, until that is very small.
        const size_t spare = memory - std::min(memory, 2 * kMinMemory);
        const size_t more_regions = std::min(spare / 4, threads * kAmpleRegions + spare / 32);
        regions = kLeastRegions + more_regions / threads;
        memory -= more_regions;
        // The search comes back mostly to recent nodes.
        children = std::min(part(0.33), (size_t{64} << 20) + part(0.05));
        table = part(0.88) - children;
        examples = std::min(part(1.0 / 64), kMostExamples) / threads;
        room = std::clamp(memory / kRoomShares / threads, kLeastRoom, kMostRoom);
    }

    // The address space that a solver takes only as the search goes on.
    [[nodiscard]] size_t taken_later() const {
        constexpr size_t kStackBytes = size_t{8} << 20;
        return children + whole / 8 + threads * (kThreadBytes + kStackBytes + 2 * regions);
    }

    size_t whole;
    size_t threads;
    size_t forest = 0;
    size_t filter = 0;
    size_t kept_moves = 0;  // of each thread
    size_t regions = 0;     // of each thread
    size_t examples = 0;    // of each thread, until they are drained
    size_t children = 0;
    size_t table = 0;
    size_t room = 0;  // for the children of one node
};

}  // namespace sprouts
