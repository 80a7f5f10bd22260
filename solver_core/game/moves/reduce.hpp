// Brings the regions that a move touched back to reduced form.
#pragma once

#include <memory>

#include "game/moves/rewrites.hpp"
#include "game/position/position.hpp"
#include "game/position/rules.hpp"

namespace sprouts {

class Reducer {
public:
    // Keys and rewrites need painted regions.
    explicit Reducer(Rules rules, bool paints = true);

    // Replaces each dirty region by a clean one, or drops it. What was there plays as that beside the returned heap.
    unsigned reduce(Position& position);
    // Whether a rewrite rule fits a position whose regions are all clean. It may change the position.
    bool can_rewrite(Position& position) { return rewriter_ && rewriter_->fits(position); }

private:
    void rebuild(Position& position, int index, int lives);

    Rules rules_;
    bool paints_;
    int shapeless_lives_;
    std::unique_ptr<Rewriter> rewriter_;
    std::array<uint16_t, Position::kMaxRegions> lives_;  // of each dirty region
};

}  // namespace sprouts
