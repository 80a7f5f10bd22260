// The scratch space for turning keys into positions and back, outside move generation.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "game/moves/reduce.hpp"
#include "game/position/canonical.hpp"

namespace sprouts {

struct Board {
    explicit Board(Rules rules) : reducer(rules) {}

    // Loads a row of lands and reduces them as far as the rules allow. Returns what that did to the nimber.
    unsigned load_reduced(std::string_view keys) {
        decode(keys, *position);
        const int regions = position->size.regions;
        for (int region = 0; region < regions; ++region) position->touch(region);
        return reducer.reduce(*position);
    }

    bool can_rewrite(std::string_view keys) {
        decode(keys, *position);
        return reducer.can_rewrite(*position);
    }

    std::span<const Land> exact_lands(std::string_view keys) {
        decode(keys, *position);
        return canonizer->split(*position);
    }

    std::unique_ptr<Position> position = std::make_unique<Position>();
    std::unique_ptr<Canonizer> canonizer = std::make_unique<Canonizer>();
    Reducer reducer;
};

}  // namespace sprouts
