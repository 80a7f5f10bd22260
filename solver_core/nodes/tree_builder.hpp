// Gives one thread the trees of lands, growing them in a shared forest where they are new.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "game/graph/graph_moves.hpp"
#include "nodes/forest.hpp"
#include "nodes/play.hpp"

namespace sprouts {

class TreeBuilder final : GraphSink {
public:
    // The builder counts its expansions in `owner`, and obeys that play's `stop`.
    TreeBuilder(Rules rules, Forest& forest, Play& owner, size_t region_bytes);

    Tree tree_of(std::string_view land);

private:
    // Of a land that is being grown: a child's lands that have no tree yet, and the sum of the rest.
    struct Child {
        std::string lands;
        Tree rest;
    };

    bool take(std::span<const Land> lands, const RegionGraph& child, unsigned offset) override;

    Forest& forest_;
    Play& owner_;
    GraphMoves generator_;
    // Of the land whose moves are being made.
    std::vector<Tree> options_;
    std::vector<Child> unfinished_;
};

}  // namespace sprouts
