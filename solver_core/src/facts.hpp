// What is proved about a node, and the form in which that travels.
//
// The value of a node is the k for which it is lost beside a nim heap of k. Bit k of `wins` says that k is not its
// value.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sprouts {

constexpr unsigned kMaxHeap = 30;
constexpr uint32_t kContradiction = 0xffffffffU;

constexpr uint32_t win_at(unsigned heap) { return 1U << heap; }
constexpr uint32_t loss_at(unsigned heap) { return ~win_at(heap); }
constexpr bool has_value(uint32_t wins) { return (wins >> 31) != 0; }
// The least heap not yet ruled out: the value, if that is known.
constexpr unsigned least_open(uint32_t wins) { return static_cast<unsigned>(std::countr_one(wins)); }
constexpr bool is_settled(uint32_t wins, unsigned heap) { return (wins & (win_at(heap) | win_at(31))) != 0; }

// A node as others know it: its lives in two bytes then its exact key, and what is needed to rebuild its trees.
struct Node {
    std::string key;
    std::string witness;

    Node() = default;
    Node(int lives, std::string_view body, std::string its_witness = {});

    [[nodiscard]] std::string_view body() const { return std::string_view(key).substr(2); }
};

struct Sum {
    std::vector<Node> parts;
    unsigned offset = 0;
};

struct Fact {
    Node node;
    uint32_t wins = 0;
    uint32_t work = 0;
};

// A packed fact is four little-endian words (the sizes of the key and the witness, wins, work), then those two.
void pack(const Fact& fact, std::string& packed);

// Takes the first fact off `packed`. Throws std::invalid_argument if it is cut short.
void unpack(std::string_view& packed, Fact& fact);

}  // namespace sprouts
