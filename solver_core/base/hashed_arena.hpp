// Items of any size, side by side in memory of a fixed size, which threads add and find by hash with no lock.
//
// The high bits of a hash pick a root. Below it, the items form a binary tree in which the low bits pick the way. So
// the index never needs to grow, and a search in it is short however many items there are.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <optional>

#include "base/hash.hpp"
#include "base/pages.hpp"

namespace sprouts {

class HashedArena {
public:
    // Counts units from the start. The item at zero cannot be found by its hash.
    using Place = uint32_t;
    static constexpr size_t kUnit = 8;
    // Every item begins with these.
    using Links = std::array<std::atomic<Place>, 2>;

    static constexpr size_t units_for(size_t bytes) { return (bytes + kUnit - 1) / kUnit; }

    explicit HashedArena(size_t bytes)
        : root_count_(std::min(bytes / 64, (size_t{1} << 17) + bytes / 4096) + 1),
          roots_(root_count_ * sizeof(Place)),
          items_(bytes - roots_.size()) {}

    [[nodiscard]] char* at(Place place) const { return items_.data() + size_t{place} * kUnit; }
    [[nodiscard]] Place end() const { return static_cast<Place>(end_.load(std::memory_order_relaxed)); }
    [[nodiscard]] size_t capacity() const { return items_.size() / kUnit; }

    // The place of the item that `matches`, or zero.
    template <class Matches>
    [[nodiscard]] Place find(uint64_t hash, Matches matches) const {
        Place place = root(hash).load(std::memory_order_acquire);
        for (; place != 0 && !matches(place); hash >>= 1) place = below(place, hash).load(std::memory_order_acquire);
        return place;
    }

    // Returns none if the arena is full.
    std::optional<Place> allocate(size_t units) {
        size_t end = end_.load(std::memory_order_relaxed);
        do {
            if (end + units > capacity()) return std::nullopt;
        } while (!end_.compare_exchange_weak(end, end + units, std::memory_order_relaxed));
        return static_cast<Place>(end);
    }

    // Lets a finished item be found. If one that `matches` came first, returns that one's place instead.
    template <class Matches>
    Place publish(Place fresh, uint64_t hash, Matches matches) {
        for (std::atomic<Place>& link : links(fresh)) link.store(0, std::memory_order_relaxed);
        for (std::atomic<Place>* link = &root(hash);; hash >>= 1) {
            Place place = link->load(std::memory_order_acquire);
            if (place == 0 && link->compare_exchange_strong(place, fresh, std::memory_order_acq_rel)) return fresh;
            if (matches(place)) return place;
            link = &below(place, hash);
        }
    }

    // Forgets the items from `end` on, and clears the index, so the other items must be published again. No other
    // thread may use the arena meanwhile.
    void cut_to(Place end) {
        end_ = end;
        std::memset(roots_.data(), 0, roots_.size());
    }

private:
    [[nodiscard]] std::atomic<Place>& root(uint64_t hash) const {
        return reinterpret_cast<std::atomic<Place>*>(roots_.data())[scaled(hash, root_count_)];
    }
    [[nodiscard]] Links& links(Place place) const { return *reinterpret_cast<Links*>(at(place)); }
    [[nodiscard]] std::atomic<Place>& below(Place place, uint64_t hash) const { return links(place)[hash & 1]; }

    size_t root_count_;
    Pages roots_;
    Pages items_;
    alignas(64) std::atomic<size_t> end_ = 0;
};

}  // namespace sprouts
