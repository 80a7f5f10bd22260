#include "guess/features.hpp"

#include <cmath>
#include <utility>

#include "game/position/colour.hpp"
#include "guess/numbers.hpp"

namespace sprouts {
namespace {

// A count that the network was not trained on makes it sure and wrong, so a large land is shown as a smaller analogue.
constexpr int kMostSeenLives = 49;

}  // namespace

Sizes Measures::sizes() const {
    return {static_cast<float>(lives), std::sqrt(static_cast<float>(lumps)), rough_log2(1 + moves),
            static_cast<float>(pieces)};
}

void Features::add_land(const Land& land, const Position& position) {
    const size_t before = hashes.size();
    lives += land.lives;
    shift ^= land.lives & 1;
    moves += land.moves;
    int seen_lives = land.lives;
    for (const int index : land.regions) {
        const Region& region = position.regions[index];
        shape += mix32(region.kin);
        lumps += region.lives * region.lives;
        uint32_t context = region.kin;
        for (int i = region.begin; i < region.end; ++i) {
            const Symbol symbol = position.corners[i];
            const Place there = position.places[partner(symbol)];
            const uint32_t link = mix32(3 * position.colours[i] + there.colour +
                                        position.regions[is_letter(symbol) ? there.home : index].kin);
            context += is_letter(symbol) ? link : 0;
        }
        if (std::cmp_greater_equal(index, contexts_.size())) contexts_.resize(index + 1);
        contexts_[index] = context;
        if (region.surface != 0) hashes.push_back(kOffPlane);
        add_feature(FeatureKind::region, region.kin);
        add_feature(FeatureKind::context, context);
        const int zeros = few_zeros(region.zeros);
        seen_lives -= 3 * (region.zeros - zeros);
        if (zeros > 0) add_feature(FeatureKind::zeros, static_cast<uint32_t>(zeros));
        if (region.zeros + region.last - region.first > 1) {
            for (const Boundary boundary : position.boundaries_of(region)) {
                uint32_t sum = 0;
                for (int i = boundary.begin; i < boundary.end; ++i) sum += position.colours[i];
                add_feature(FeatureKind::boundary, sum);
            }
        }
    }
    while (seen_lives > kMostSeenLives) seen_lives -= 3 * kPeriod;
    add_feature(FeatureKind::lives, static_cast<uint32_t>(seen_lives));
    pieces += static_cast<int>(hashes.size() - before);
}

// In misère play, 10 or 11 isolated spots often play unlike 4 or 5, so a count that was folded is given in full too.
void Features::add_misere_land(const Land& land, const Position& position) {
    add_land(land, position);
    uint32_t whole = 0;
    for (const int index : land.regions) {
        const Region& region = position.regions[index];
        uint32_t wide = contexts_[index];
        for (int i = region.begin; i < region.end; ++i) {
            const Symbol symbol = position.corners[i];
            if (is_letter(symbol))
                wide += mix32(position.colours[i] + contexts_[position.places[partner(symbol)].home]);
        }
        if (land.regions.size() > 2) add_feature(FeatureKind::wide_context, wide);
        whole += mix32(wide + region.zeros);
        if (few_zeros(region.zeros) == region.zeros) continue;
        pieces += 2;
        add_feature(FeatureKind::many_zeros, region.zeros);
        add_feature(FeatureKind::many_zeros, region.kin + region.zeros);
        add_feature(FeatureKind::folded_zeros, region.zeros % kPeriod);
        add_feature(FeatureKind::folded_region, region.kin);
    }
    add_feature(FeatureKind::land, whole);
    hashes.push_back(kEndOfLand);
}

}  // namespace sprouts
