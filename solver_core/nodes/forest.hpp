// Reduced canonical trees: the simplest games that can stand for small lands in any misère sum.
//
// A tree is the set of its options' trees. G is replaced by H if H's options are among G's and each other option of G
// has H as an option; for the empty H, G must also be a win. Since *1 + *1 = 0, every tree is either "even" or an even
// one plus *1, and only even ones are kept. A tree's number is local to its forest; elsewhere it is known by a digest
// of its options' digests, and can be rebuilt from the lands that first gave it.
//
// So a forest is only a cache. It counts the uses of each tree, land and sum, and when it is full, those that are used
// least can be evicted.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/facts.hpp"
#include "base/hashed_arena.hpp"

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
    // The arena holds trees, and memos of which tree a land or a sum has. Each of those begins with this header.
    struct Item {
        enum class Kind : uint8_t { tree, land, sum };

        HashedArena::Links links;
        uint16_t key_size;
        Kind kind;
        mutable std::atomic<uint8_t> uses;
    };

    // An even tree. Its sorted options follow it in memory. If the tree was first made for a land, that land's key
    // follows them.
    struct Record : Item {
        uint32_t option_count;
        std::array<Digest, 2> digests;  // of the even tree and the odd one
        uint64_t probes;                // for the guess: see `probe`
        uint16_t depth;
        uint8_t value;
        uint8_t nimber;             // in normal play, for the guess
        std::array<Tree, 2> terms;  // if the tree was first made as a sum
    };

    explicit Forest(size_t bytes);
    // `clear` and `evict` renumber the trees, so no other thread may use the forest meanwhile. Threads may make all
    // other calls at once. Eviction frees a third of the memory or more, and keeps all that a kept tree is made from.
    void clear();
    void evict();

    // `save` and `restore` are for checkpoints, and also need the forest to themselves. A saved item's rank is its
    // count of uses, its marks are its kind, and its tail has the numbers of the trees that it names, all of which were
    // saved before it.
    void save(const std::function<void(const sprouts::Item&)>& take);
    // `restore` takes the saved items in order, until the forest is half full. Any item but the first may be left out.
    using Renumbering = std::unordered_map<Tree, Tree>;
    void restore(const sprouts::Item& saved, Renumbering& numbers);

    // A tree never changes, so these need no lock.
    [[nodiscard]] const Record& record(Tree tree) const {
        return *reinterpret_cast<const Record*>(arena_.at(tree / 2));
    }
    [[nodiscard]] std::span<const Tree> even_options(Tree tree) const {
        return {reinterpret_cast<const Tree*>(&record(tree) + 1), record(tree).option_count};
    }
    [[nodiscard]] int depth(Tree tree) const { return record(tree).depth + static_cast<int>(tree & 1); }
    // The k for which the tree beside a nim heap of k is lost.
    [[nodiscard]] unsigned value(Tree tree) const { return record(tree).value ^ (tree & 1); }
    // Appends a row of lands whose sum has this even tree.
    void witness(Tree tree, std::string& lands) const;

    // The tree with these options. It reorders `options`, and records the result as the tree of `land`, if that is
    // given. `make` and `add` throw ForestFull.
    Tree make(std::vector<Tree>& options, std::string_view land = {});
    Tree add(Tree a, Tree b);
    [[nodiscard]] std::optional<Tree> find_land(std::string_view land) const { return recall(Item::Kind::land, land); }
    [[nodiscard]] std::optional<Tree> find_digest(const Digest& digest) const;
    [[nodiscard]] size_t bytes_used() const { return arena_.end() * HashedArena::kUnit; }

private:
    using Place = HashedArena::Place;

    // Its key follows: a land's own, or the two trees of a sum.
    struct Memo : Item {
        Tree tree;
    };

    template <class Kind = Item>
    [[nodiscard]] Kind& item(Place place) const {
        return *reinterpret_cast<Kind*>(arena_.at(place));
    }
    [[nodiscard]] std::string_view memo_key(Place place) const {
        return {arena_.at(place) + sizeof(Memo), item(place).key_size};
    }
    [[nodiscard]] std::string_view land_of(Tree tree) const;
    [[nodiscard]] std::optional<Tree> recall(Item::Kind kind, std::string_view key) const;
    void remember(Item::Kind kind, std::string_view key, Tree tree);
    Place allocate(size_t bytes);
    Place publish(Place place);

    [[nodiscard]] size_t units_of(Place place) const;
    template <class Visit>
    void for_each_item(Visit visit);
    template <class Visit>
    void for_each_tree_in(Place place, Visit visit);
    void share_uses(Place place);

    [[nodiscard]] size_t option_count(Tree tree) const { return record(tree).option_count + (tree & 1); }
    [[nodiscard]] bool has_option(Tree tree, Tree option) const;
    [[nodiscard]] bool reduces_to(std::span<const Tree> options, Tree simpler) const;
    [[nodiscard]] uint64_t probe(std::span<const Tree> options) const;
    Tree reduce(std::vector<Tree>& options, std::array<Tree, 2> terms, std::string_view land);
    Tree intern(std::span<const Tree> options, std::array<Tree, 2> terms, std::string_view land);

    HashedArena arena_;
};

}  // namespace sprouts
