// A Bloom filter of the misère nodes whose values are known.
//
// Most expansions end at a child that is known to be lost, and few nodes in a table have values. So the children are
// first tried on this filter. It takes a signature, which is a sum over a child's lands and trees, so no key need be
// built. The filter only saves time: a child that passes is looked up in the table, and if none of those wins, the
// expansion is made again in full.
//
// A small filter stays in the processor's cache, and nothing can be taken out of one. So the table builds it again when
// it should grow, and after evictions.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/hash.hpp"
#include "base/pages.hpp"
#include "game/position/key.hpp"
#include "nodes/forest.hpp"

namespace sprouts {

using Signature = uint64_t;

inline Signature land_signature(std::string_view land) { return hash_bytes(land); }
inline Signature tree_signature(const Digest& digest) { return digest[0]; }

class BloomFilter {
public:
    explicit BloomFilter(size_t most_bytes) : words_(std::max(most_bytes, sizeof(Word)), /*is_sparse=*/true) {
        reset();
    }

    // No other thread may use the filter during these two calls. `reset` empties the filter, and gives it a word for
    // each node that it held.
    [[nodiscard]] bool can_grow() const {
        return added_ > 2 * word_count_ && word_count_ < words_.size() / sizeof(Word);
    }
    void reset() {
        std::memset(words_.data(), 0, word_count_ * sizeof(Word));
        word_count_ = std::min(std::max(kLeastWords, added_.exchange(0)), words_.size() / sizeof(Word));
        if (word_count_ > kLeastWords) words_.use_huge_pages(0, word_count_ * sizeof(Word));
    }
    // The number of nodes added since the last `reset`.
    [[nodiscard]] size_t size() const { return added_; }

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
        added_.fetch_add(1, std::memory_order_relaxed);
    }

    [[nodiscard]] bool may_contain(Signature signature) const {
        return (bits_of(signature) & ~word_of(signature).load(std::memory_order_relaxed)) == 0;
    }
    void prefetch(Signature signature) const { prefetch_line(&word_of(signature)); }

private:
    using Word = std::atomic<uint64_t>;
    static constexpr size_t kLeastWords = 8192;

    static uint64_t bits_of(Signature signature) {
        const auto bit = [&](int from) { return uint64_t{1} << (signature >> from & 63); };
        return bit(0) | bit(6) | bit(12);
    }
    [[nodiscard]] Word& word_of(Signature signature) const {
        return reinterpret_cast<Word*>(words_.data())[scaled(signature, word_count_)];
    }

    Pages words_;
    size_t word_count_ = 0;
    alignas(64) std::atomic<size_t> added_ = 0;
};

}  // namespace sprouts
