// A guess at how many facts a new one will bring with it. It only steers the choice of replies.
#pragma once

#include <cmath>

#include "checker/fact_index.hpp"

namespace prover {

constexpr double kGrowthPerLife = 0.25;

// Roughly: the pairs of ends in each region, times the ways to share it out for those on one boundary.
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

struct Bulk {
    double lives = 0;
    double moves = 0;

    [[nodiscard]] double cost() const { return std::exp(kGrowthPerLife * lives) * moves; }
};

inline Bulk bulk_of(const checker::Sum& sum, const checker::Trees& trees) {
    Bulk bulk;
    for (const checker::Sum::Part& part : sum.lands) {
        bulk.lives += part.land->lives;
        bulk.moves += count_moves(*part.land);
    }
    for (const checker::Tree tree : sum.trees) {
        bulk.lives += trees.depth(tree);
        bulk.moves += static_cast<double>(trees.options(tree).size());
    }
    return bulk;
}

inline double land_cost(const checker::Land& land) { return Bulk{1.0 * land.lives, count_moves(land)}.cost(); }

}  // namespace prover
