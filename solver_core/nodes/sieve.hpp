// Which misère nodes may have a known value.
//
// Most expansions end at a child that is known to be lost, and few nodes in a table have values. So the children are
// first tried on this Bloom filter, by a signature that is a sum over their lands and trees and so needs no key. It
// only saves time: a child that passes is looked up, and an expansion that it does not end is made again in full.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/hash.hpp"
#include "base/pages.hpp"
#include "game/position/key.hpp"
#include "nodes/forest.hpp"

namespace sprouts {

using Signature = uint64_t;

inline Signature land_signature(std::string_view land) { return hash_bytes(land); }
inline Signature tree_signature(const Digest& digest) { return digest[0]; }

class Sieve {
public:
    explicit Sieve(size_t bytes) : words_(std::max(bytes, sizeof(Word))) {}

    // Threads may add and ask at once.
    void add(std::string_view key) {
        Signature signature = 0;
        while (!key.empty() && key.front() != kTreeMark) {
            const std::string_view land = first_land(key);
            signature += land_signature(land);
            key.remove_prefix(land.size());
        }
        for (; key.size() >= kTreeBytes; key.remove_prefix(kTreeBytes))
            signature += tree_signature(load<Digest>(key.data() + 1));
        word_of(signature).fetch_or(bits_of(signature), std::memory_order_relaxed);
    }

    [[nodiscard]] bool passes(Signature signature) const {
        return (bits_of(signature) & ~word_of(signature).load(std::memory_order_relaxed)) == 0;
    }
    void prefetch(Signature signature) const { prefetch_line(&word_of(signature)); }

private:
    using Word = std::atomic<uint64_t>;

    static uint64_t bits_of(Signature signature) {
        const auto bit = [&](int from) { return uint64_t{1} << (signature >> from & 63); };
        return bit(0) | bit(6) | bit(12);
    }
    [[nodiscard]] Word& word_of(Signature signature) const {
        return reinterpret_cast<Word*>(words_.data())[scaled(signature, words_.size() / sizeof(Word))];
    }

    Pages words_;
};

}  // namespace sprouts
