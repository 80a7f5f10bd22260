// Takes a position as a move or a text leaves it, and reduces it to lands. Each reduction keeps the game tree.
//
//  1. Dead spots, empty boundaries and regions with under two lives go.
//  2. A spot that is next to itself shows once there.
//  3. A region with at most three lives (two in `arrows`) is one boundary with no surface. Not in `brussels`.
//  4. A boundary of just two one-life spots that show nowhere else is one spot with two lives. Not in `brussels`.
//     By 3, any two such spots in a region that small might as well be a boundary, so they merge too: `22A` is `1A`.
#pragma once

#include <algorithm>
#include <vector>

#include "checker/position/land.hpp"

namespace checker {

class Reducer {
public:
    explicit Reducer(Game game) : game_(game) {}

    [[nodiscard]] Game game() const { return game_; }

    void clear();
    // Spots are numbered from 0.
    int new_spot(int lives) {
        lives_.push_back(lives);
        return count(lives_) - 1;
    }
    // Makes a spot for each corner of a land, and returns the first one's number. Twins share the earlier of their two.
    int new_spots(const Land& land) {
        const int first = count(lives_);
        lives_.resize(first + land.corners.size());
        std::ranges::transform(land.corners, lives_.begin() + first, &Corner::lives);
        return first;
    }
    void spend_life(int spot) { --lives_[spot]; }

    // To write a region, push the spots of each boundary and end it, then end the region. Spend all lives first.
    void push(int spot) {
        const bool is_repeat = count(spots_) > boundary_begin_ && spots_.back() == spot;
        if (lives_[spot] > 0 && !is_repeat) spots_.push_back(spot);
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
    // Writes a region of a land for which `new_spots` returned `first`.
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
    std::vector<int> groups_;  // union-find: for each region, an earlier one in its land, or itself
};

}  // namespace checker
