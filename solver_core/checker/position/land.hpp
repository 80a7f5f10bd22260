// A position, as the checker holds it. No file of the checker includes or copies any of the solver.
//
// A land is a list of regions, a region a run of boundaries, and a boundary a cyclic run of corners. A corner is a
// place where a spot shows; a one-life spot may show at two, which are twins. Isolated spots are only counted.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <vector>

namespace checker {

enum class Game : uint8_t { sprouts, brussels, arrows };

// A text that is no position, or a position beyond the checker's limits.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

constexpr int kNone = -1;
constexpr int kMostLives = 1000;
constexpr int kMostGenus = 99;

struct Corner {
    int lives;  // of its spot
    int twin;   // the spot's other corner, or kNone
    int boundary;
    uint32_t colour;  // see index.hpp
};

struct Boundary {
    int begin;  // its corners are those from `begin` up to `end`
    int end;
    int region;

    [[nodiscard]] int size() const { return end - begin; }
    // The corner after this one, going forwards (1) or backwards (-1).
    [[nodiscard]] int after(int corner, int step = 1) const {
        const int next = corner + step;
        if (next == end) return begin;
        return next < begin ? end - 1 : next;
    }
};

struct Region {
    int begin;  // its boundaries are those from `begin` up to `end`
    int end;
    int isolated;
    int surface;  // g handles, or -g crosscaps

    [[nodiscard]] int size() const { return end - begin; }
};

template <class T>
int count(const std::vector<T>& items) {
    return static_cast<int>(items.size());
}

struct Land {
    std::vector<Corner> corners;
    std::vector<Boundary> boundaries;
    std::vector<Region> regions;
    int lives = 0;
    uint64_t hash = 0;  // see index.hpp

    [[nodiscard]] int region_of(int corner) const { return boundaries[corners[corner].boundary].region; }
    // A number for the spot at a corner, which twins share.
    [[nodiscard]] int spot_at(int corner) const {
        const int twin = corners[corner].twin;
        return twin != kNone && twin < corner ? twin : corner;
    }
};

// A number that every move lowers, summed over the lands that the move leaves. See judge.hpp.
//
// In `sprouts` and `arrows` it is the lives. A move of `brussels` keeps those, but it merges two boundaries, or makes
// one more boundary and one more region, or makes one more boundary and uses a handle, or uses a crosscap.
inline int measure_of(const Land& land, Game game) {
    if (game != Game::brussels) return land.lives;
    int measure = land.lives + count(land.boundaries) - 2 * count(land.regions);
    for (const Region& region : land.regions) {
        measure += region.surface > 0 ? 2 * region.surface : -region.surface;
    }
    return measure;
}

// A list of lands that keeps their memory when it is cleared.
class Lands {
public:
    void clear() { size_ = 0; }
    Land& add() {
        if (size_ == lands_.size()) lands_.emplace_back();
        Land& land = lands_[size_++];
        land.corners.clear();
        land.boundaries.clear();
        land.regions.clear();
        land.lives = 0;
        return land;
    }
    [[nodiscard]] std::span<Land> all() { return {lands_.data(), size_}; }
    [[nodiscard]] std::span<const Land> all() const { return {lands_.data(), size_}; }

private:
    std::vector<Land> lands_;
    size_t size_ = 0;
};

}  // namespace checker
