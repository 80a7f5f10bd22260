#include "checker/position/reducer.hpp"

#include <algorithm>
#include <numeric>

namespace checker {
namespace {

// A region with no more lives than this plays the same whatever its shape. See reduction 3.
constexpr int kMostShapeless = 3;

int shapeless_lives(Game game) {
    if (game == Game::brussels) return 0;
    return game == Game::arrows ? 2 : kMostShapeless;
}

}  // namespace

void Reducer::clear() {
    lives_.clear();
    spots_.clear();
    boundaries_.clear();
    regions_.clear();
    boundary_begin_ = 0;
}

void Reducer::end_boundary() {
    if (count(spots_) - boundary_begin_ > 1 && spots_.back() == spots_[boundary_begin_]) spots_.pop_back();
    if (count(spots_) > boundary_begin_) boundaries_.push_back({boundary_begin_, count(spots_), count(regions_)});
    boundary_begin_ = count(spots_);
}

void Reducer::end_region(int isolated, int surface) {
    const int first_boundary = regions_.empty() ? 0 : regions_.back().end;
    const int first_spot = first_boundary == 0 ? 0 : boundaries_[first_boundary - 1].end;
    // Counting stops once the region has too many lives for any reduction.
    int lives = 3 * isolated;
    for (int i = first_spot; i < count(spots_) && lives <= kMostShapeless; ++i) {
        const auto here = spots_.begin() + i;
        if (std::find(spots_.begin() + first_spot, here, *here) == here) lives += lives_[*here];
    }
    if (lives < 2) {
        spots_.resize(first_spot);
        boundaries_.resize(first_boundary);
        boundary_begin_ = first_spot;
        return;
    }
    const bool shapeless = lives <= shapeless_lives(game_);
    if (shapeless) flatten(first_boundary, first_spot);
    regions_.push_back({first_boundary, count(boundaries_), isolated, shapeless ? 0 : surface});
}

// Makes the last boundaries one, on which each spot shows once.
void Reducer::flatten(int first_boundary, int first_spot) {
    const auto begin = spots_.begin() + first_spot;
    auto end = begin;
    for (auto spot = begin; spot != spots_.end(); ++spot) {
        if (std::find(begin, end, *spot) != end) continue;
        *end = *spot;
        ++end;
    }
    spots_.erase(end, spots_.end());
    boundaries_.resize(first_boundary);
    boundary_begin_ = first_spot;
    end_boundary();
}

int Reducer::group_of(int region) {
    while (groups_[region] != region) region = groups_[region];
    return region;
}

[[gnu::flatten]] void Reducer::split(Lands& lands) {
    shown_.assign(lives_.size(), {});
    groups_.resize(regions_.size());
    std::iota(groups_.begin(), groups_.end(), 0);
    for (const Boundary& boundary : boundaries_) {
        for (int i = boundary.begin; i < boundary.end; ++i) {
            Shown& shown = shown_[spots_[i]];
            ++shown.times;
            if (shown.times == 2) {
                const int one = group_of(shown.region);
                const int other = group_of(boundary.region);
                groups_[std::max(one, other)] = std::min(one, other);
            }
            shown.region = boundary.region;
        }
    }
    for (int& group : groups_) group = groups_[group];  // Earlier regions already name the first of their land.
    lands.clear();
    for (int first = 0; first < count(regions_); ++first) {
        if (groups_[first] != first) continue;
        Land& land = lands.add();
        for (int region = first; region < count(regions_); ++region) {
            if (groups_[region] == first) copy_region(region, land);
        }
    }
}

bool Reducer::is_lone_life(int spot) const { return lives_[spot] == 1 && shown_[spot].times == 1; }

// Whether two lone lives on this boundary become one spot.
bool Reducer::merges_lives(const Boundary& boundary) const {
    if (game_ == Game::brussels || boundary.size() < 2 || boundary.size() > 3) return false;
    const std::span spots(spots_.begin() + boundary.begin, spots_.begin() + boundary.end);
    if (std::ranges::count_if(spots, [&](int spot) { return is_lone_life(spot); }) < 2) return false;
    if (boundary.size() == 2) return true;
    const Region& region = regions_[boundary.region];
    const int lives = 3 * region.isolated + lives_[spots[0]] + lives_[spots[1]] + lives_[spots[2]];
    return region.size() == 1 && lives <= shapeless_lives(game_);
}

void Reducer::copy_region(int region, Land& land) {
    const Region& own = regions_[region];
    const int first_boundary = count(land.boundaries);
    for (int b = own.begin; b < own.end; ++b) {
        const Boundary& boundary = boundaries_[b];
        const int begin = count(land.corners);
        const int number = count(land.boundaries);
        int merged = merges_lives(boundary) ? 2 : 0;
        if (merged > 0) land.corners.push_back({2, kNone, number, 0});
        land.lives += merged;
        for (int i = boundary.begin; i < boundary.end; ++i) {
            const int spot = spots_[i];
            if (merged > 0 && is_lone_life(spot)) {
                --merged;
                continue;
            }
            int& twin = shown_[spot].corner;
            land.corners.push_back({lives_[spot], twin, number, 0});
            if (twin == kNone) {
                twin = count(land.corners) - 1;
                land.lives += lives_[spot];
            } else {
                land.corners[twin].twin = count(land.corners) - 1;
            }
        }
        land.boundaries.push_back({begin, count(land.corners), count(land.regions)});
    }
    land.regions.push_back({first_boundary, count(land.boundaries), own.isolated, own.surface});
    land.lives += 3 * own.isolated;
}

}  // namespace checker
