// What is proved about a node, and the form in which that travels.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/masks.hpp"

namespace sprouts {

// A node as it is sent to other workers and stored. `key` is its lives, in two bytes, and then its exact key. In misère
// play, `witness` holds what is needed to rebuild the game trees that the key names.
struct Node {
    std::string key;
    std::string witness;

    Node() = default;
    Node(int lives, std::string_view body, std::string its_witness = {});

    [[nodiscard]] int lives() const { return static_cast<uint8_t>(key[0]) << 8 | static_cast<uint8_t>(key[1]); }
    [[nodiscard]] std::string_view body() const { return std::string_view(key).substr(2); }
};

// Nodes that are played side by side, with a nim heap of `offset`.
struct Sum {
    std::vector<Node> parts;
    unsigned offset = 0;

    // The node that is the whole of the sum, if there is one.
    [[nodiscard]] std::optional<Node> only_node() const {
        return parts.size() == 1 && offset == 0 ? std::optional(parts.front()) : std::nullopt;
    }
};

struct Fact {
    Node node;
    uint32_t wins = 0;  // the values that are ruled out: see masks.hpp
    uint32_t work = 0;  // what the proof cost, in expansions
};

// All that workers know travels in *batches*: to and from the store, as news, and in checkpoints. A batch is a row of
// items, so two batches end to end are a batch. An item is its head, little-endian, then its key and its tail.
struct Item {
    enum class Kind : uint8_t {
        fact,     // a node's key and witness, which any build can read
        change,   // what a lease did to an entry of a table: see table/news.hpp
        entry,    // a whole entry, for a checkpoint
        replies,  // some of the history of replies, likewise: see table/history.hpp
        tree,     // an item of a forest, likewise: see nodes/forest.hpp
    };
    struct Head {
        uint16_t key_size = 0;
        uint16_t marks = 0;  // as in an Entry; the store keeps none
        uint16_t tail_size = 0;
        Kind kind = Kind::fact;
        uint8_t rank = 0;  // unless it is a fact: the lowest ranks are left out first
        uint32_t wins = 0;
        uint32_t work = 0;  // a float's bits for a change or an entry; an index for replies or a tree
    };
    static constexpr size_t kRanks = 64;

    Head head;
    std::string_view key;
    std::string_view tail;

    [[nodiscard]] size_t bytes() const { return sizeof head + key.size() + tail.size(); }
    // Appends the item, with the sizes in its head filled in.
    void append_to(std::string& batch) const;
    // Takes the first item off a batch. Throws std::invalid_argument if it is cut short or out of range.
    static Item take_from(std::string_view& batch);
};
static_assert(sizeof(Item::Head) == 16);

template <class Visit>
void for_each_item(std::string_view batch, Visit visit) {
    while (!batch.empty()) visit(Item::take_from(batch));
}

// These append a fact to a batch, and take the first fact off one. The batch must hold only facts.
void pack(const Fact& fact, std::string& packed);
void unpack(std::string_view& packed, Fact& fact);

}  // namespace sprouts
