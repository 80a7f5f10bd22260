// The history heuristic: counts how often each reply has won a couple, wherever it was played.
//
// A reply is known by the shapes of the regions that it removes and makes, in which isolated spots count modulo six. So
// one reply is the same after different answers, and with six more spots. A search that repeats its replies reaches
// the same positions by many paths, and so needs fewer facts. This only orders the search, so threads share it loosely.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/facts.hpp"
#include "base/hash.hpp"
#include "base/pages.hpp"

namespace sprouts {

class ReplyHistory {
public:
    static constexpr unsigned kMostWins = 3;

    // A reply is the number shape(child) - shape(parent).
    [[nodiscard]] unsigned wins(uint32_t reply) const {
        const unsigned content = slot(reply).load(std::memory_order_relaxed);
        return (content & ~kMostWins) == tag(reply) ? content & kMostWins : 0;
    }

    void add_win(uint32_t reply) {
        const auto content = static_cast<uint16_t>(tag(reply) | std::min(wins(reply) + 1, kMostWins));
        slot(reply).store(content, std::memory_order_relaxed);
    }

    // Appends the counts to a checkpoint. They affect the cost of every option, so a search that resumed without them
    // would turn to other replies.
    void save(std::string& batch) const {
        for (uint32_t first = 0; first < kSlots; first += kSlotsPerItem) {
            std::string tail;
            for (uint16_t place = 0; place < kSlotsPerItem; ++place) {
                if (const uint16_t content = at(first + place)) append_bytes(Saved{place, content}, tail);
            }
            const Item::Head head{.kind = Item::Kind::replies, .rank = Item::kRanks - 1, .work = first};
            if (!tail.empty()) Item{head, {}, tail}.append_to(batch);
        }
    }

    void restore(const Item& item) {
        for (size_t done = 0; done + sizeof(Saved) <= item.tail.size(); done += sizeof(Saved)) {
            const auto [place, content] = load<Saved>(item.tail.data() + done);
            if (Slot& own = at((item.head.work + place) % kSlots); own == 0) own = content;
        }
    }

private:
    // A slot has a tag in its high bits, and the count in its low two.
    using Slot = std::atomic<uint16_t>;
    static constexpr int kSlotBits = 19;
    static constexpr uint32_t kSlots = 1U << kSlotBits;
    static constexpr uint32_t kSlotsPerItem = 8192;

    struct Saved {
        uint16_t place;  // after the item's first slot
        uint16_t content;
    };

    static unsigned tag(uint32_t reply) { return reply & 0xffffU & ~kMostWins; }
    [[nodiscard]] Slot& at(uint32_t place) const { return reinterpret_cast<Slot*>(slots_.data())[place]; }
    [[nodiscard]] Slot& slot(uint32_t reply) const { return at(reply * 0x9e3779b1U >> (32 - kSlotBits)); }

    Pages slots_{sizeof(Slot) << kSlotBits};
};

}  // namespace sprouts
