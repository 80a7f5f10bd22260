#include "guess/features.hpp"

#include <cmath>
#include <utility>

#include "game/position/colour.hpp"
#include "guess/numbers.hpp"
#include "guess/options.hpp"

namespace sprouts {
namespace {

// A count that the network was not trained on makes it sure and wrong, so a large land is shown as a smaller analogue.
constexpr int kMostSeenLives = 49;

// A hash of a region and its neighbours.
uint32_t context_of(const RegionGraph& graph, int region) {
    uint32_t context = graph.type(region).own_context;
    graph.for_each_end(region, [&](RegionGraph::End end) {
        context +=
            context_hash(graph.port(end).colour, graph.port(graph.mate(end)).colour, graph.type(graph.beyond(end)).kin);
    });
    return context;
}

}  // namespace

Sizes Measures::sizes() const {
    return {static_cast<float>(lives), std::sqrt(static_cast<float>(lumps)), rough_log2(1 + moves),
            static_cast<float>(pieces)};
}

void Features::add_land(const Land& land, const RegionGraph& graph) {
    const size_t before = hashes.size();
    lives += land.lives;
    shift ^= land.lives & 1;
    moves += land.moves;
    int seen_lives = land.lives;
    if (std::cmp_less(contexts_.size(), graph.region_count())) contexts_.resize(graph.region_count());
    Measures sums;
    for (const int index : land.regions) {
        const RegionType& region = graph.type(index);
        sums.shape += mix32(region.kin + static_cast<uint32_t>(region.surface));
        sums.lumps += region.lives * region.lives;
        seen_lives -= 3 * (region.zeros - region.few_zeros);
        // A feature that does not apply is overwritten by the next, which spares a branch that is hard to predict.
        const std::span<const uint32_t> boundaries = region.boundary_colours;
        Feature* next = hashes.room(6 + boundaries.size());
        const auto add_if = [&](bool applies, Feature feature) {
            *next = feature;
            next += static_cast<int>(applies);
        };
        add_if(true, feature_of(FeatureKind::region, region.kin));
        add_if(true, feature_of(FeatureKind::context, contexts_[index] = context_of(graph, index)));
        add_if(region.zeros > 0, feature_of(FeatureKind::zeros, region.few_zeros));
        if (!boundaries.empty())
            add_if(region.zeros + boundaries.size() > 1, feature_of(FeatureKind::boundary, boundaries.front()));
        for (size_t place = 1; place < boundaries.size(); ++place)
            add_if(true, feature_of(FeatureKind::boundary, boundaries[place]));
        hashes.end_at(next);
    }
    add(sums);
    while (seen_lives > kMostSeenLives) seen_lives -= 3 * kPeriod;
    add_feature(FeatureKind::lives, static_cast<uint32_t>(seen_lives));
    pieces += static_cast<int>(hashes.size() - before);
    for (const int index : land.regions) {
        const RegionType& region = graph.type(index);
        if (region.surface != 0) {
            const uint32_t surface = mix32(static_cast<uint32_t>(region.surface));
            add_feature(FeatureKind::surface, surface + region.few_zeros);
            add_feature(FeatureKind::surface_region, surface + region.kin);
            add_feature(FeatureKind::surface_context, surface + contexts_[index]);
        }
        if (0 != 0 && region.zeros > 0) add_feature(FeatureKind::shape, region.kin - region.few_zeros * 0x2545f491U);
        if (0 != 0 && land.regions.size() > 2) {
            uint32_t wide = contexts_[index];
            graph.for_each_end(index, [&](RegionGraph::End end) {
                wide += mix32(graph.port(end).colour + contexts_[graph.beyond(end)]);
            });
            add_feature(FeatureKind::wide_context, wide);
        }
        if (region.few_zeros == region.zeros || 1 == 0) continue;
        add_feature(FeatureKind::many_zeros, region.zeros);
        add_feature(FeatureKind::folded_zeros, region.zeros % kPeriod);
        add_feature(FeatureKind::folded_region, region.kin);
        add_feature(FeatureKind::folded_context, contexts_[index]);
        if (region.zeros >= 16) add_feature(FeatureKind::far_region, region.kin);
    }
}

// In misère play, 10 or 11 isolated spots often play unlike 4 or 5, so a count that was folded is given in full too.
void Features::add_misere_land(const Land& land, const RegionGraph& graph) {
    add_land(land, graph);
    uint32_t whole = 0;
    for (const int index : land.regions) {
        const RegionType& region = graph.type(index);
        uint32_t wide = contexts_[index];
        graph.for_each_end(
            index, [&](RegionGraph::End end) { wide += mix32(graph.port(end).colour + contexts_[graph.beyond(end)]); });
        for (const InnerLetter& letter : region.inner_letters) {
            for (const uint32_t colour : letter.colours) wide += mix32(colour + contexts_[index]);
        }
        if (land.regions.size() > 2) add_feature(FeatureKind::wide_context, wide);
        whole += mix32(wide + region.zeros + 256 * static_cast<uint32_t>(region.surface));
        if (region.few_zeros == region.zeros) continue;
        pieces += 2;
        add_feature(FeatureKind::many_zeros, region.kin + region.zeros);
    }
    add_feature(FeatureKind::land, whole);
    hashes.push_back(kEndOfLand);
}

}  // namespace sprouts
