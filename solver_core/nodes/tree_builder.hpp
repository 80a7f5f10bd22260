// Gives one thread the trees of lands and of sums, growing them in a shared forest where they are new.
#pragma once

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
    Tree add(Tree a, Tree b);

private:
    struct KnownSum {
        uint64_t pair;
        Tree sum;
    };

    // A longer key is rare, and is not cached.
    struct alignas(32) KnownLand {
        std::array<char, 27> key;
        uint8_t size;
        Tree tree;
    };

    Tree find_or_grow(std::string_view land);
    bool take(const Position& child, unsigned offset) override;

    Forest& forest_;
    Play& owner_;
    MoveGenerator generator_;
    std::unique_ptr<Canonizer> canonizer_ = std::make_unique<Canonizer>();
    std::vector<std::pair<std::string, unsigned>> children_;  // rows of lands, and whether a *1 is beside each
    // Two caches, which spare the forest's locks and the cache misses of its maps.
    std::vector<KnownSum> sums_;
    std::vector<KnownLand> lands_;
};

}  // namespace sprouts
