// Two plain containers, which hold a fact in tens of bytes where the standard ones take hundreds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <new>
#include <utility>
#include <vector>

#include "checker/position/land.hpp"

namespace checker {

// A list of rows of numbers. A number takes a byte for each seven bits, and the top bit says that more follow.
class Rows {
public:
    // It does not know where its row ends: a row must give its own lengths.
    class Reader {
    public:
        explicit Reader(const uint8_t* at) : at_(at) {}

        template <class T = int>
        T next() {
            uint64_t number = *at_ & kLowBits;
            for (int shift = 7; *at_++ > kLowBits; shift += 7) number |= uint64_t{*at_ & kLowBits} << shift;
            return static_cast<T>(number);
        }

    private:
        const uint8_t* at_;
    };

    // To write a row, push its numbers and then end it. Rows are numbered from 0.
    void push(uint64_t number) {
        for (; number > kLowBits; number >>= 7) row_.push_back(static_cast<uint8_t>(number | ~kLowBits));
        row_.push_back(static_cast<uint8_t>(number));
    }
    int end_row() {
        if (places_.size() == INT32_MAX) throw std::bad_alloc();
        if (blocks_.empty() || blocks_.back().size() + row_.size() > kBlockBytes) {
            blocks_.emplace_back().reserve(std::max(kBlockBytes, row_.size()));
            block_bytes_ += blocks_.back().capacity();
        }
        places_.push_back({count(blocks_) - 1, count(blocks_.back())});
        blocks_.back().insert(blocks_.back().end(), row_.begin(), row_.end());
        row_.clear();
        return static_cast<int>(places_.size() - 1);
    }

    Reader operator[](size_t row) const { return Reader(&blocks_[places_[row].block][places_[row].begin]); }
    [[nodiscard]] size_t size() const { return places_.size(); }
    [[nodiscard]] size_t bytes() const { return block_bytes_ + places_.size() * sizeof(Place); }

private:
    struct Place {
        int block;
        int begin;
    };

    static constexpr unsigned kLowBits = 127;
    static constexpr size_t kBlockBytes = size_t{1} << 15;

    std::vector<std::vector<uint8_t>> blocks_;
    std::deque<Place> places_;
    std::vector<uint8_t> row_;
    size_t block_bytes_ = 0;
};

// Finds numbered things by their hashes. It only offers candidates, which the caller must compare in full.
class HashTable {
public:
    // A number that was added with this hash and for which `is_it` holds, or kNone.
    template <class Test>
    [[nodiscard]] int find(uint64_t hash, Test is_it) const {
        for (size_t at = wrap(hash); slots_[at].number != kNone; at = wrap(at + 1)) {
            if (slots_[at].hash == static_cast<uint32_t>(hash) && is_it(slots_[at].number)) return slots_[at].number;
        }
        return kNone;
    }

    void add(uint64_t hash, int number) {
        if (2 * ++size_ > slots_.size()) {
            for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
                if (slot.number != kNone) enter(slot);
            }
        }
        enter({static_cast<uint32_t>(hash), number});
    }

    // The most that it may hold, which is six slots for each number while it doubles.
    [[nodiscard]] size_t bytes() const { return 6 * size_ * sizeof(Slot); }

private:
    struct Slot {
        uint32_t hash = 0;
        int number = kNone;
    };

    [[nodiscard]] size_t wrap(uint64_t at) const { return static_cast<uint32_t>(at) & (slots_.size() - 1); }
    void enter(Slot slot) {
        size_t at = wrap(slot.hash);
        while (slots_[at].number != kNone) at = wrap(at + 1);
        slots_[at] = slot;
    }

    std::vector<Slot> slots_{Slot{}};  // open addressing; a power of two, and at most half full
    size_t size_ = 0;
};

}  // namespace checker
