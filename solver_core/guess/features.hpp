// What is seen of a node without generating its moves: its size, and a bag of hashed features for the network.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "game/graph/region_graph.hpp"
#include "game/position/canonical.hpp"

namespace sprouts {

using Feature = uint32_t;
constexpr Feature kEndOfLand = 1;  // in misère play, where the features of trees follow those of all the lands

// The networks were trained with these numbers.
enum class FeatureKind : uint8_t {
    lives,
    region,
    context,  // a region and its neighbours
    zeros,
    boundary,
    tree,
    tree_values,
    folded_zeros,
    folded_region,
    genus,
    wild_genus,
    probes,
    land,
    many_zeros,
    wide_context,  // and their neighbours
    surface,
    surface_region,
    surface_context,
    folded_context,
    far_region,
    surface_kind,
    analogue_values,
    analogue_work,
};

constexpr Feature feature_of(FeatureKind kind, uint32_t hash) {
    return std::max((hash + static_cast<uint32_t>(kind) * 0x3c6ef372U) * 0x9e3779b1U, kEndOfLand + 1);
}

// The measures of size that the logarithm of a proof's cost is taken to be linear in.
enum SizeTerm : uint8_t { kByLives, kByLivesNorm, kByMoves, kByFeatures, kSizeTerms };
using Sizes = std::array<float, kSizeTerms>;

struct Measures {
    int lives = 0;
    unsigned shift = 0;  // the parity of the lands' lives, since every move costs one, xor the trees' nimbers
    float moves = 0;
    uint32_t shape = 0;     // the sum of a hash of each region and tree
    int squared_lives = 0;  // the sum of the squares of the regions' lives, which is least for an even split
    int pieces = 0;         // grows with the count of its regions, boundaries and trees

    void add(const Measures& part) {
        lives += part.lives;
        shift ^= part.shift;
        moves += part.moves;
        shape += part.shape;
        squared_lives += part.squared_lives;
        pieces += part.pieces;
    }
    [[nodiscard]] Sizes sizes() const;
};

// What the table knows of a node's analogue, which has six isolated spots fewer in one region.
struct Analogy {
    uint8_t ruled_out = 0;  // a bit for each of the network's values
    uint8_t work_bits = 0;  // the bit length of the work under it
    uint8_t spots = 0;      // in the node's region; 0 if it has no analogue

    // The more spots there are, the likelier an analogue is to have the same value.
    [[nodiscard]] std::array<Feature, 2> features() const {
        const uint32_t size = spots == 0 ? 0 : spots < 10 ? 1 : spots < 16 ? 2 : 3;
        const uint32_t state = ruled_out == 0 ? 0 : std::popcount(ruled_out) == 7 ? 1 : 2;
        return {feature_of(FeatureKind::analogue_values, size << 8 | ruled_out),
                feature_of(FeatureKind::analogue_work, size << 16 | state << 8 | std::min<uint32_t>(work_bits, 14))};
    }
};

struct Features : Measures {
    Buffer<Feature> hashes;

    void clear() {
        static_cast<Measures&>(*this) = {};
        hashes.clear();
    }
    void add_land(const Land& land, const RegionGraph& graph);
    void add_misere_land(const Land& land, const RegionGraph& graph);
    void add_feature(FeatureKind kind, uint32_t hash) { hashes.push_back(feature_of(kind, hash)); }

private:
    std::vector<uint32_t> contexts_;  // of the last land, by region
};

}  // namespace sprouts
