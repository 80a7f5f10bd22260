// How often each reply has won a couple, wherever it was played.
//
// A reply is known by the shapes of the regions that it removes and makes, in which isolated spots count modulo six. So
// one reply is the same after different answers, and with six more spots. A search that repeats its replies reaches
// the same positions by many paths, and so needs fewer facts. This only orders the search, so threads share it loosely.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/pages.hpp"

namespace sprouts {

class ReplyHistory {
public:
    static constexpr unsigned kMostWins = 3;

    // A reply is the shape of the child less that of its parent.
    [[nodiscard]] unsigned wins(uint32_t reply) const {
        const unsigned content = slot(reply).load(std::memory_order_relaxed);
        return (content & ~kMostWins) == tag(reply) ? content & kMostWins : 0;
    }

    void add_win(uint32_t reply) {
        const auto content = static_cast<uint16_t>(tag(reply) | std::min(wins(reply) + 1, kMostWins));
        slot(reply).store(content, std::memory_order_relaxed);
    }

private:
    // A slot has a tag in its high bits, and the count in its low two.
    using Slot = std::atomic<uint16_t>;
    static constexpr int kSlotBits = 19;

    static unsigned tag(uint32_t reply) { return reply & 0xffffU & ~kMostWins; }
    [[nodiscard]] Slot& slot(uint32_t reply) const {
        return reinterpret_cast<Slot*>(slots_.data())[reply * 0x9e3779b1U >> (32 - kSlotBits)];
    }

    Pages slots_{sizeof(Slot) << kSlotBits};
};

}  // namespace sprouts
