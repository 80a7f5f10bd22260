#include "checker/position/moves.hpp"

#include <algorithm>
#include <cmath>

namespace checker {
namespace {

constexpr double kMostWays = 1 << 30;

// What a curve from a boundary to itself does to the region.
struct Cut {
    enum Kind : uint8_t { separating, two_sided, two_sided_reversed, one_sided };
    Kind kind;
    int surface;  // of the region on the left, or of the only one
    int right_surface = 0;
};

std::vector<Cut> list_cuts(int surface) {
    std::vector<Cut> cuts;
    for (int handles = 0; handles <= surface; ++handles) cuts.push_back({Cut::separating, handles, surface - handles});
    if (surface >= 1) cuts.push_back({Cut::two_sided, surface - 1});

    const int crosscaps = -surface;
    for (int some = 1; some < crosscaps; ++some) cuts.push_back({Cut::separating, -some, -(crosscaps - some)});
    for (int handles = 0; 2 * handles < crosscaps; ++handles) {
        cuts.push_back({Cut::separating, handles, -(crosscaps - 2 * handles)});
        cuts.push_back({Cut::separating, -(crosscaps - 2 * handles), handles});
    }
    if (crosscaps >= 3) cuts.push_back({Cut::two_sided, -(crosscaps - 2)});
    if (crosscaps >= 2 && crosscaps % 2 == 0) cuts.push_back({Cut::two_sided_reversed, (crosscaps - 2) / 2});
    if (crosscaps >= 2) cuts.push_back({Cut::one_sided, -(crosscaps - 1)});
    if (crosscaps >= 1 && crosscaps % 2 == 1) cuts.push_back({Cut::one_sided, (crosscaps - 1) / 2});
    return cuts;
}

const std::vector<Cut>& cuts_of(int surface) {
    static const auto all = [] {
        std::vector<std::vector<Cut>> lists;
        for (int each = -kMostGenus; each <= kMostGenus; ++each) lists.push_back(list_cuts(each));
        return lists;
    }();
    return all[surface + kMostGenus];
}

int region_of_end(const Land& land, int end) {
    return end < count(land.corners) ? land.region_of(end) : (end - count(land.corners)) / 2;
}

bool on_one_boundary(const Land& land, int from, int to) {
    return from == to || (to < count(land.corners) && land.corners[from].boundary == land.corners[to].boundary);
}

}  // namespace

bool Mover::can_join(const Land& land, int from, int to) {
    const int region = region_of_end(land, from);
    if (from > to || region_of_end(land, to) != region) return false;
    if (to < count(land.corners)) {
        // A curve from a spot to itself takes two of its lives, and a spot with two corners has only one.
        if (from == to) return land.corners[to].lives >= 2;
        return land.corners[to].twin != from;
    }
    // Isolated spots are all alike, so the second is needed only to join it to the first.
    const bool second = (to - count(land.corners)) % 2 == 1;
    if (second) return from == to - 1 && land.regions[region].isolated >= 2;
    return land.regions[region].isolated >= 1;
}

// An upper bound on the ways to draw a curve: the product of the options at each call of `choose` for it.
Move Mover::most_ways(const Land& land, Game game, int from, int to) {
    const Region& region = land.regions[region_of_end(land, from)];
    const int marks = game == Game::arrows ? 2 : 1;
    const int directions = region.surface < 0 ? 2 : 1;
    if (!on_one_boundary(land, from, to)) return static_cast<Move>(marks) * directions;
    const int on_corner = from < count(land.corners) ? 1 : 0;
    const int others = region.size() - on_corner;
    const int shares = region.isolated + on_corner;
    const double ways = std::ldexp(marks * count(cuts_of(region.surface)) * shares, directions * others);
    if (ways > kMostWays) throw Refusal("a position has too many moves to check");
    return static_cast<Move>(ways);
}

const Region& Mover::region_of(const Land& land, Move move) {
    return land.regions[region_of_end(land, static_cast<int>(move % count_ends(land)))];
}

[[gnu::flatten]] bool Mover::play(const Land& land, Move move, Lands& result) {
    const auto ends = static_cast<Move>(count_ends(land));
    const auto to = static_cast<int>(move % ends);
    const auto from = static_cast<int>(move / ends % ends);
    if (!can_join(land, from, to)) return false;
    land_ = &land;
    way_ = move / ends / ends;
    const Region& played = land.regions[region_of_end(land, from)];
    surface_ = played.surface;
    isolated_ = played.isolated;

    reducer_.clear();
    reducer_.new_spots(land);
    const End first = end_at(from);
    const End second = from == to ? first : end_at(to);
    reducer_.spend_life(first.spot);
    reducer_.spend_life(second.spot);
    mark_curve();
    others_.clear();
    for (int b = played.begin; b < played.end; ++b) {
        if (b != first.boundary && b != second.boundary) others_.push_back(b);
    }
    if (on_one_boundary(land, from, to)) {
        cut(first, second);
    } else {
        join(first, second);
    }
    if (way_ != 0) return false;  // The number has digits that no choice has read.

    for (const Region& region : land.regions) {
        if (&region != &played) reducer_.copy(land, region, 0);
    }
    reducer_.split(result);
    return true;
}

int Mover::choose(int options) {
    const auto chosen = static_cast<int>(way_ % options);
    way_ /= options;
    return chosen;
}

Mover::End Mover::end_at(int end) {
    if (end < count(land_->corners)) return {end, land_->corners[end].boundary, land_->spot_at(end)};
    --isolated_;
    return {kNone, kNone, reducer_.new_spot(3)};
}

// The games differ only in the new spot: it has one life, or an arm on each side, or an arm on one side.
void Mover::mark_curve() {
    left_mark_ = reducer_.new_spot(1);
    right_mark_ = left_mark_;
    if (reducer_.game() == Game::brussels) right_mark_ = reducer_.new_spot(1);
    if (reducer_.game() != Game::arrows) return;
    if (choose(2) == 0) {
        left_mark_ = kNone;
    } else {
        right_mark_ = kNone;
    }
}

// The spots along a boundary from one end to another, both included. From an end to itself, that is all the way round.
void Mover::walk(Arc& arc, End from, End to) const {
    arc.assign(1, from.spot);
    if (from.corner == kNone) return;
    const Boundary& boundary = land_->boundaries[from.boundary];
    for (int i = boundary.after(from.corner); i != to.corner; i = boundary.after(i)) arc.push_back(land_->spot_at(i));
    arc.push_back(to.spot);
}

// A curve between two boundaries merges them.
void Mover::join(End from, End to) {
    walk(p_, from, from);
    walk(q_, to, to);
    write(p_, false, left_mark_);
    write(q_, surface_ < 0 && choose(2) == 1, right_mark_);
    reducer_.end_boundary();
    finish_region(others_, isolated_, surface_);
}

// A curve from a boundary to itself cuts it into arc P, from its first end to its second, and arc Q, which runs back.
void Mover::cut(End from, End to) {
    walk(p_, from, to);
    walk(q_, to, from);
    if (from.corner == to.corner) p_.resize(1);
    const std::vector<Cut>& cuts = cuts_of(surface_);
    const Cut chosen = cuts[choose(count(cuts))];

    write(p_, false, left_mark_);
    if (chosen.kind != Cut::one_sided) reducer_.end_boundary();
    int surface = chosen.surface;
    if (chosen.kind == Cut::separating) {
        const int isolated_left = choose(isolated_ + 1);
        moved_.clear();
        kept_.clear();
        for (const int boundary : others_) {
            if (choose(2) == 0) {
                kept_.push_back(boundary);
            } else {
                moved_.push_back(boundary);
            }
        }
        finish_region(kept_, isolated_left, surface);
        others_.swap(moved_);
        isolated_ -= isolated_left;
        surface = chosen.right_surface;
    }
    write(q_, chosen.kind == Cut::one_sided || chosen.kind == Cut::two_sided_reversed, right_mark_);
    reducer_.end_boundary();
    finish_region(others_, isolated_, surface);
}

// An arc, and then the side of the curve that leads on from it.
void Mover::write(const Arc& arc, bool reversed, int mark) {
    for (size_t i = 0; i < arc.size(); ++i) reducer_.push(arc[reversed ? arc.size() - 1 - i : i]);
    if (mark != kNone) reducer_.push(mark);
}

void Mover::write_boundary(int boundary, bool reversed) {
    const auto [begin, end, region] = land_->boundaries[boundary];
    for (int i = begin; i < end; ++i) reducer_.push(land_->spot_at(reversed ? begin + end - 1 - i : i));
    reducer_.end_boundary();
}

// Where an orientable region comes out of a non-orientable one, each other boundary in it takes either direction.
void Mover::finish_region(const std::vector<int>& others, int isolated, int surface) {
    for (const int boundary : others) {
        const bool may_turn = surface_ < 0 && surface >= 0 && land_->boundaries[boundary].size() > 2;
        write_boundary(boundary, may_turn && choose(2) == 1);
    }
    reducer_.end_region(isolated, surface);
}

}  // namespace checker
