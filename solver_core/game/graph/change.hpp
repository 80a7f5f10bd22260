// What a move, the loss of a port or a rewrite puts in place of some regions.
#pragma once

#include <array>
#include <cstdint>

#include "game/graph/region_types.hpp"

namespace sprouts {

// A port that no new region has. The region beyond it finds the spot dead, or has it to itself as a `2`.
struct LostPort {
    uint16_t port;
    Symbol fate;
};

// New regions in place of old ones.
struct Change {
    // A port of a new region. They are listed region by region.
    struct End {
        const Port* port;
        uint16_t region;
        uint16_t source;  // the old port that it takes over, or kLink plus the new end that it is joined to
    };
    struct Part {
        const RegionType* type;
        uint16_t first_end;
    };
    static constexpr uint16_t kLink = 0x8000;
    static constexpr size_t kMostLost = 4;

    const Part* regions;
    const End* ends;
    uint16_t end_count;
    uint8_t region_count;
    uint8_t lost_count;
    uint8_t offset;                        // the nim heap that is left beside the position
    std::array<LostPort, kMostLost> lost;  // the dead ones first
};

}  // namespace sprouts
