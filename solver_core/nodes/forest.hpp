// Reduced canonical trees: the simplest games that can stand for small lands in any misère sum.
//
// A tree is the set of its options' trees. G is replaced by H if H's options are among G's and each other option of G
// has H as an option; for the empty H, G must also be a win. Since *1 + *1 = 0, every tree is either "even" or an even
// one plus *1, and only even ones are kept. A tree's number is local to its forest; elsewhere it is known by a digest
// of its options' digests, and can be rebuilt from the lands that first gave it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.hpp"
#include "base/pages.hpp"
#include "base/shared_map.hpp"

namespace sprouts {

// Twice the place of an even tree in its forest, plus one for an added *1.
using Tree = uint32_t;
constexpr Tree kEmptyTree = 0;
constexpr Tree even_part(Tree tree) { return tree & ~1U; }

using Digest = std::array<uint64_t, 2>;

constexpr size_t kTreeBytes = 1 + sizeof(Digest);  // in a key, with its mark

// A tree's digest, from the two words of the sum of its options' digests and a tag for their number.
Digest scramble(uint64_t low, uint64_t high, uint64_t tag);

struct ForestFull {};

class Forest {
public:
    struct Record {
        std::array<Digest, 2> digests;  // of the even tree and the odd one
        uint64_t probes;                // for the guess: see `probe`
        uint32_t option_count;          // the options follow, sorted
        uint16_t depth;
        uint8_t value;
        uint8_t nimber;             // in normal play, for the guess
        std::array<Tree, 2> terms;  // if it first came as a sum
        uint32_t land_size;         // if it first came as a land, whose key follows the options
    };

    explicit Forest(size_t bytes);
    // While no other thread uses it. Threads may make all other calls at once.
    void clear();

    // A tree never changes, so these need no lock.
    [[nodiscard]] const Record& record(Tree tree) const {
        return *reinterpret_cast<const Record*>(arena_.data() + size_t{tree / 2} * 8);
    }
    [[nodiscard]] std::span<const Tree> even_options(Tree tree) const {
        return {reinterpret_cast<const Tree*>(&record(tree) + 1), record(tree).option_count};
    }
    [[nodiscard]] int depth(Tree tree) const { return record(tree).depth + static_cast<int>(tree & 1); }
    // The k for which the tree beside a nim heap of k is lost.
    [[nodiscard]] unsigned value(Tree tree) const { return record(tree).value ^ (tree & 1); }
    // Appends a row of lands whose sum has this even tree.
    void witness(Tree tree, std::string& lands) const;

    // The tree with these options, which it reorders. `land`, if any, is remembered as having it. This and `add` throw
    // ForestFull.
    Tree make(std::vector<Tree>& options, std::string_view land = {});
    Tree add(Tree a, Tree b);
    [[nodiscard]] std::optional<Tree> find_land(std::string_view land) { return by_land_.find(land); }
    [[nodiscard]] std::optional<Tree> find_digest(const Digest& digest) { return by_digest_.find(digest); }
    [[nodiscard]] size_t bytes_used() const { return bytes_used_; }
    void list_locks(Locks& locks) const;

private:
    struct DigestHash {
        size_t operator()(const Digest& digest) const { return digest[0]; }
    };

    [[nodiscard]] size_t option_count(Tree tree) const { return record(tree).option_count + (tree & 1); }
    [[nodiscard]] bool has_option(Tree tree, Tree option) const;
    [[nodiscard]] bool reduces_to(std::span<const Tree> options, Tree simpler) const;
    [[nodiscard]] uint64_t probe(std::span<const Tree> options) const;
    Tree reduce(std::vector<Tree>& options, std::array<Tree, 2> terms, std::string_view land);
    Tree intern(std::span<const Tree> options, std::array<Tree, 2> terms, std::string_view land);
    void take_room(size_t bytes);

    Pages arena_;
    std::atomic<size_t> end_ = 0;         // of the records
    std::atomic<size_t> bytes_used_ = 0;  // by them and by the maps
    SharedMap<Digest, Tree, DigestHash> by_digest_;
    SharedMap<std::string, Tree, BytesHash> by_land_;
    SharedMap<uint64_t, Tree, std::hash<uint64_t>> sums_;
};

}  // namespace sprouts
