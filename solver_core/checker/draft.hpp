// A position as a move or a text leaves it, and the reductions that make lands of it. Each keeps the game tree.
//
//  1. Dead spots, empty boundaries and regions with under two lives go.
//  2. A spot that is next to itself shows once there.
//  3. A region with at most three lives (two in `arrows`) is one boundary with no surface. Not in `brussels`.
//  4. A boundary of just two one-life spots that show nowhere else is one spot with two lives. Not in `brussels`.
//     By 3, any two such spots in a region that small might as well be a boundary, so they merge too: `22A` is `1A`.
#pragma once

#include <vector>

#include "land.hpp"

namespace checker {

class Draft {
public:
    explicit Draft(Game game) : game_(game) {}

    [[nodiscard]] Game game() const { return game_; }

    void clear();
    // Spots are numbered from 0.
    int new_spot(int lives) {
        lives_.push_back(lives);
        return count(lives_) - 1;
    }
    // A spot for each corner of a land, of which twins use the earlier. Returns the first.
    int new_spots(const Land& land) {
        for (const Corner& corner : land.corners) lives_.push_back(corner.lives);
        return count(lives_) - count(land.corners);
    }
    void spend_life(int spot) { --lives_[spot]; }

    // A region is written as the spots of each boundary and then its end. Dead spots must be dead by then.
    void push(int spot) {
        if (lives_[spot] > 0 && (count(spots_) == boundary_begin_ || spots_.back() != spot)) spots_.push_back(spot);
    }
    void end_boundary();
    void end_region(int isolated, int surface);

    // Writes a region of a land, given the spot for each of its corners.
    template <class SpotAt>
    void copy_with(const Land& land, const Region& region, SpotAt spot_at) {
        for (int b = region.begin; b < region.end; ++b) {
            for (int i = land.boundaries[b].begin; i < land.boundaries[b].end; ++i) push(spot_at(i));
            end_boundary();
        }
        end_region(region.isolated, region.surface);
    }
    // The same, where `new_spots` returned `first`.
    void copy(const Land& land, const Region& region, int first) {
        copy_with(land, region, [&](int corner) { return first + land.spot_at(corner); });
    }

    // Replaces `lands` by the groups of regions that share live spots.
    void split(Lands& lands);

private:
    struct Shown {
        int times = 0;
        int region = kNone;  // the last one written that has it
        int corner = kNone;  // the first one in its land
    };

    void flatten(int first_boundary, int first_spot);
    int group_of(int region);
    [[nodiscard]] bool is_lone_life(int spot) const;
    [[nodiscard]] bool merges_lives(const Boundary& boundary) const;
    void copy_region(int region, Land& land);

    Game game_;
    std::vector<int> lives_;
    std::vector<int> spots_;
    std::vector<Boundary> boundaries_;
    std::vector<Region> regions_;
    int boundary_begin_ = 0;
    std::vector<Shown> shown_;
    std::vector<int> groups_;  // of each region, an earlier one in its land, or itself
};

}  // namespace checker
