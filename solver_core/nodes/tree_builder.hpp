// Gives one thread the trees of lands, growing them in a shared forest where they are new.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "game/moves/moves.hpp"
#include "game/position/canonical.hpp"
#include "nodes/forest.hpp"
#include "nodes/play.hpp"

namespace sprouts {

class TreeBuilder final : MoveSink {
public:
    // Counts its expansions, and looks for a request to stop, in `owner`.
    TreeBuilder(Rules rules, Forest& forest, Play& owner);

    Tree tree_of(std::string_view land);

private:
    // Of a land that is being grown: a child's lands that have no tree yet, and the sum of the rest.
    struct Child {
        std::string lands;
        Tree rest;
    };

    bool take(const Position& child, unsigned offset) override;

    Forest& forest_;
    Play& owner_;
    MoveGenerator generator_;
    std::unique_ptr<Canonizer> canonizer_ = std::make_unique<Canonizer>();
    // Of the land whose moves are being made.
    std::vector<Tree> options_;
    std::vector<Child> unfinished_;
};

}  // namespace sprouts
