// The distinct children of a node, kept so that the search can come back to it without generating moves again.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/lock.hpp"
#include "guess/guess.hpp"

namespace sprouts {

// A node of unknown value within a child.
struct Part {
    uint64_t hash;
    uint32_t key_begin;
    uint16_t key_size;
    uint16_t lives;
    Guess guess;
};

// A child: a sum of parts, smallest first, whose value is the xor of theirs and `offset`.
struct Edge {
    uint32_t first_part;
    uint16_t part_count;
    uint16_t offset;
    uint32_t shape;  // the sum of the shapes of all its parts, the known ones too
    uint32_t place;  // its index among all the children, in the order of generation
};

struct Children {
    std::string parent;
    uint32_t wins = 0;  // the values of the children that have no edge, because all their parts were known
    std::vector<Edge> edges;
    std::vector<Part> parts;
    std::string keys;

    [[nodiscard]] std::string_view key(const Part& part) const { return {keys.data() + part.key_begin, part.key_size}; }
    [[nodiscard]] std::span<const Part> parts_of(Edge edge) const {
        return {parts.data() + edge.first_part, edge.part_count};
    }
    [[nodiscard]] size_t bytes() const;
};

// A cache of lists of children, which the threads share. When it is full, the least recently used lists are evicted.
//
// Most lists are never used again, and fresh memory is slow, since the system must find and clear each page. So the
// cache starts small. Each miss lets it grow by about as much memory as the system could clear in the time that the
// miss costs.
class ChildrenCache {
public:
    explicit ChildrenCache(size_t most_bytes) : most_shard_bytes_(most_bytes / kShards) {}

    // Returns null if the list has been evicted. Ask only about a node that has had a list, since a miss grows the
    // cache.
    std::shared_ptr<const Children> find(std::string_view key, uint64_t hash);
    void insert(uint64_t hash, std::shared_ptr<const Children> children);
    void erase(uint64_t hash);
    void clear();
    void list_locks(Locks& locks) const;
    [[nodiscard]] size_t bytes_used() const;

private:
    static constexpr size_t kShards = 64;
    static constexpr size_t kFirstBytes = size_t{32} << 20;
    static constexpr size_t kBytesPerMiss = size_t{64} << 10;

    using Queue = std::list<std::pair<uint64_t, std::shared_ptr<const Children>>>;

    struct alignas(64) Shard {
        Lock mutex;
        Queue by_age;
        std::unordered_map<uint64_t, Queue::iterator> by_hash;
        size_t bytes = 0;
        size_t wanted_bytes = kFirstBytes / kShards;

        void erase(uint64_t hash);
    };

    size_t most_shard_bytes_;
    std::array<Shard, kShards> shards_;
};

}  // namespace sprouts
