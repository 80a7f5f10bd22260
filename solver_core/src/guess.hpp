// What a node looks like before it is searched. A guess only orders the search.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "canonical.hpp"
#include "numbers.hpp"

namespace sprouts {

using Feature = uint32_t;

// What is seen of a node without generating its moves.
struct Looks {
    int lives = 0;
    float moves = 0;
    std::vector<Feature> features;

    void clear() {
        lives = 0;
        moves = 0;
        features.clear();
    }
    void add_land(const Land& land, const Position& position, const Canonizer& canonizer);
};

struct Guess {
    float moves;

    [[nodiscard]] Numbers numbers(unsigned, uint32_t) const { return {1 + moves, (1 + moves) * (1 + moves)}; }
};

class Guesser {
public:
    Guesser(Variant, bool) {}
    [[nodiscard]] Guess guess(int, float moves, std::span<const Feature>) const { return {moves}; }
};

inline void Looks::add_land(const Land& land, const Position&, const Canonizer&) {
    lives += land.lives;
    moves += land.moves;
}

}  // namespace sprouts
