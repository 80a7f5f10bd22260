// An estimate of how many more facts a new fact will need. It only steers the choice of replies.
#pragma once

#include <cmath>

#include "checker/fact_index.hpp"

namespace prover {

constexpr double kGrowthPerLife = 0.25;

// Estimates a land's moves: the pairs of ends in each region, where a pair on one boundary counts once for each way to
// divide the region.
inline double count_moves(const checker::Land& land) {
    double moves = 0;
    for (const checker::Region& region : land.regions) {
        double ends = region.isolated > 0 ? 1 : 0;
        double cuts = ends;
        for (int b = region.begin; b < region.end; ++b) {
            const double size = land.boundaries[b].size();
            ends += size;
            cuts += size * size / 4;
        }
        moves += ends * ends / 2 + std::ldexp(cuts, region.end - region.begin - 1) * (region.isolated + 1);
    }
    return moves;
}

struct SumSize {
    double lives = 0;
    double moves = 0;

    [[nodiscard]] double cost() const { return std::exp(kGrowthPerLife * lives) * moves; }
};

inline SumSize size_of(const checker::Sum& sum, const checker::Trees& trees) {
    SumSize size;
    for (const checker::Sum::Part& part : sum.lands) {
        size.lives += part.land->lives;
        size.moves += count_moves(*part.land);
    }
    for (const checker::Tree tree : sum.trees) {
        size.lives += trees.depth(tree);
        size.moves += static_cast<double>(trees.options(tree).size());
    }
    return size;
}

inline double land_cost(const checker::Land& land) { return SumSize{1.0 * land.lives, count_moves(land)}.cost(); }

}  // namespace prover
