// What the checker knows of a position. Nothing in this folder comes from the solver.
//
// A land is a list of regions, a region a run of boundaries, and a boundary a cyclic run of corners. A corner is a
// place where a spot shows; a one-life spot may show at two, which are twins. Isolated spots are only counted.
#pragma once

#include <cstdint>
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
    int lives;
    int twin;  // or kNone
    int boundary;
    uint32_t colour;  // see index.hpp
};

struct Boundary {
    int begin;  // of its corners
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
    int begin;  // of its boundaries
    int end;
    int isolated;
    int surface;  // g handles, or -g crosscaps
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

private:
    std::vector<Land> lands_;
    size_t size_ = 0;
};

}  // namespace checker
