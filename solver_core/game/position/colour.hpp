// The first round of colour refinement. It looks at one region only, so a move in another does not change its result.
//
// A corner's colour hashes its kind, its two neighbours' kinds and its whole boundary, in a way that no renaming,
// turning, mirroring or reordering changes.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/hash.hpp"
#include "game/position/position.hpp"

namespace sprouts {

// The kind of a corner: kTwo, kOne, 2 for a letter shared with another region, or 3 for one with both ends in this one.
inline unsigned kind_of(const Position& position, Symbol symbol, int region) {
    const unsigned letter = 2U + static_cast<unsigned>(position.places[partner(symbol)].home == region);
    return is_letter(symbol) ? letter : symbol;
}

// The colour of a corner, by the kinds of the corner before it, itself, and the one after it.
constexpr auto kWindowColours = [] {
    std::array<uint32_t, 64> colours{};
    for (unsigned window = 0; window < colours.size(); ++window) {
        const unsigned before = window >> 4;
        const unsigned after = window & 3;
        const unsigned either_way = std::min(before, after) << 4 | (window & 12) | std::max(before, after);
        colours[window] = static_cast<uint32_t>(mix64(mix64(either_way)));
    }
    return colours;
}();

// The least count of isolated spots that tends to play like this one.
constexpr int few_zeros(int zeros) { return zeros < 4 ? zeros : 4 + (zeros - 4) % kPeriod; }

// What a letter adds to the hash of a region's context: its colours here and there, and the class hash of the region
// there.
constexpr uint32_t context_hash(uint32_t here, uint32_t there, uint32_t class_hash) {
    return mix32(3 * here + there + class_hash);
}

// Sets the colours, the lives and the estimate of moves of a finished region.
inline void paint(Position& position, int index) {
    constexpr unsigned kHalfLives = 0x1242;  // a nibble for each kind
    Region& region = position.regions[index];
    uint32_t shape = 0;
    unsigned half_lives = 0;
    int cuts = 0;
    int joins = 0;
    int earlier = std::min<int>(region.zeros, 1);
    for (const Boundary boundary : position.boundaries_of(region)) {
        const unsigned first = kind_of(position, position.corners[boundary.begin], index);
        unsigned window = kind_of(position, position.corners[boundary.end - 1], index) << 2 | first;
        uint32_t sum = 0;
        for (int i = boundary.begin; i < boundary.end; ++i) {
            const unsigned kind = window & 3;
            half_lives += kHalfLives >> (4 * kind) & 15;
            cuts += static_cast<int>(kind == kOne);
            const int next = i + 1 < boundary.end ? i + 1 : boundary.begin;
            window = (window << 2 | kind_of(position, position.corners[next], index)) & 63;
            sum += position.colours[i] = kWindowColours[window];
        }
        sum = mix32(sum);
        shape += sum;
        for (int i = boundary.begin; i < boundary.end; ++i) {
            position.places[position.corners[i]].colour = position.colours[i] += sum;
        }
        const int size = boundary.size();
        cuts += size * (size - 1) / 2;
        joins += size * earlier;
        earlier += size;
    }
    region.lives = static_cast<uint16_t>(3 * region.zeros + half_lives / 2);
    region.shape = shape;
    region.colour =
        mix32(shape + region.zeros % kPeriod * 0x2545f491U + static_cast<uint32_t>(region.surface) * 0x61c88647U);

    region.class_hash = shape + few_zeros(region.zeros) * 0x2545f491U;

    const auto shares = static_cast<float>(1U << std::min(region.last - region.first, 30)) / 2;
    const int zeros = region.zeros;
    region.moves = static_cast<float>(cuts * (zeros + 1) + zeros) * shares + static_cast<float>(joins + (zeros > 1));
}

// The colours of the corners of one land, refined until a round splits no class. That is far too slow for the search.
// The land is given by its `regions`, and `marks` sets some symbols apart.
std::vector<uint64_t> stable_colours(const Position& position, std::span<const uint32_t> marks,
                                     std::span<const uint16_t> regions);

}  // namespace sprouts
