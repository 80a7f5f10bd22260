#include "guess/features.hpp"

#include <cmath>
#include <utility>

#include "game/position/colour.hpp"
#include "guess/numbers.hpp"

namespace sprouts {
namespace {

// A large land's lives are given as those of a smaller analogue, which the network has met more often.
constexpr int kMostSeenLives = 49;
// Some positions settle into their period only at this many isolated spots.
constexpr int kFarZeros = 16;

// A hash of a region and its neighbours.
uint32_t context_of(const RegionGraph& graph, int region) {
    uint32_t context = graph.type(region).own_context;
    graph.for_each_end(region, [&](RegionGraph::End end) {
        context += context_hash(graph.port(end).colour, graph.port(graph.mate(end)).colour,
                                graph.type(graph.beyond(end)).class_hash);
    });
    return context;
}

}  // namespace

Sizes Measures::sizes() const {
    return {static_cast<float>(lives), std::sqrt(static_cast<float>(squared_lives)), rough_log2(1 + moves),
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
        sums.shape += mix32(region.class_hash + static_cast<uint32_t>(region.surface));
        sums.squared_lives += region.lives * region.lives;
        seen_lives -= 3 * (region.zeros - region.few_zeros);
        // A feature that does not apply is overwritten by the next, which spares a branch that is hard to predict.
        const std::span<const uint32_t> boundaries = region.boundary_colours;
        Feature* next = hashes.room(6 + boundaries.size());
        const auto add_if = [&](bool applies, Feature feature) {
            *next = feature;
            next += static_cast<int>(applies);
        };
        add_if(true, feature_of(FeatureKind::region, region.class_hash));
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
    // The features so far are those of the plane, with counts of isolated spots folded to below ten. So what is learned
    // there carries over, and these need only tell the difference.
    for (const int index : land.regions) {
        const RegionType& region = graph.type(index);
        if (region.surface != 0) {
            const uint32_t surface = mix32(static_cast<uint32_t>(region.surface));
            // Surfaces with handles play much alike, and so do those whose crosscaps have the same parity.
            const uint32_t kind = mix32(region.surface > 0 ? 1 : region.surface % 2 == 0 ? 2 : 3);
            add_feature(FeatureKind::surface, surface + region.few_zeros);
            add_feature(FeatureKind::surface_kind, kind + region.few_zeros);
            add_feature(FeatureKind::surface_region, kind + region.class_hash);
            add_feature(FeatureKind::surface_context, kind + contexts_[index]);
        }
        if (region.few_zeros == region.zeros) continue;
        add_feature(FeatureKind::many_zeros, region.zeros);
        add_feature(FeatureKind::folded_zeros, region.zeros % kPeriod);
        add_feature(FeatureKind::folded_region, region.class_hash);
        add_feature(FeatureKind::folded_context, contexts_[index]);
        if (region.zeros >= kFarZeros) add_feature(FeatureKind::far_region, region.class_hash);
    }
}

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
        add_feature(FeatureKind::many_zeros, region.class_hash + region.zeros);
    }
    add_feature(FeatureKind::land, whole);
    hashes.push_back(kEndOfLand);
}

}  // namespace sprouts
