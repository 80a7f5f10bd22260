// Which game is played, and how far its positions may be simplified.
#pragma once

#include <cstdint>

namespace sprouts {

enum class Variant : uint8_t { sprouts, brussels, arrows, choice };

// Each level includes the ones before it.
enum class Reduction : uint8_t {
    plain,   // drops only what no move can use: the result is the position as a player would write it
    genus,   // also drops handles and crosscaps that the lives left could never use up
    tree,    // also replaces fragments by others that play alike in any sum, perhaps beside a heap of 1
    nimber,  // also replaces fragments by others that keep only the nimber: normal play only
};

struct Rules {
    Variant variant = Variant::sprouts;
    Reduction reduction = Reduction::plain;
    bool search = false;  // also uses the rewrite rules that keys are made without
};

constexpr bool has_rewrites(Rules rules) {
    return rules.variant == Variant::sprouts && rules.reduction >= Reduction::tree;
}

// A region with at most this many lives plays the same whatever its boundaries and its surface are.
constexpr int shapeless_lives(Variant variant) {
    switch (variant) {
        case Variant::sprouts:
            return 3;
        case Variant::arrows:
            return 2;
        default:
            return 0;
    }
}

constexpr int kMaxSpots = 250;
constexpr int kMaxLives = 1000;
constexpr int kMaxGenus = 99;

}  // namespace sprouts
