// Gives lands numbers, one for all the spellings of a land. The first spelling seen is its canonical form.
//
// Two lands get one number only if a map between their corners has been found that keeps lives, twins, boundaries and
// regions, and the order round each boundary, up to mirroring: of a whole orientable region, or of any one boundary in
// a non-orientable region. Colours, which no respelling changes, and a hash of them only say where to look.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/position/rows.hpp"

namespace checker {

// Changing this hash would change the order of trees, and so which facts a misère proof needs.
constexpr uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    return bits ^ bits >> 29;
}

using Numbers = std::vector<uint32_t>;

struct NumbersHash {
    size_t operator()(const Numbers& numbers) const {
        uint64_t hash = 1;
        for (const uint32_t number : numbers) hash = scramble(hash + number);
        return hash;
    }
};

// Looks for such a map from land a to land b, a boundary at a time, with backtracking.
class Matcher {
public:
    // Sets the colours and the hash. An Index needs them, and `same` needs them on both lands or on neither.
    void paint(Land& land);
    bool same(const Land& a, const Land& b);

    // Maps a fragment onto whole regions of a land, with the corner `anchor` in a given one. Neither has been painted.
    // A port is a corner whose twin is past the last; its image must lead to a region that the map does not cover.
    bool embed(const Land& fragment, int anchor, const Land& land, int region);
    [[nodiscard]] int image(int corner) const { return images_[corner]; }
    [[nodiscard]] bool covers(int region) const { return region_taken_[region] != 0; }

    Land candidate;  // where an Index unpacks a land to compare

private:
    struct RegionImage {
        int region = kNone;
        int step = 0;  // 1 or -1, once a boundary has fixed the direction
    };

    void start(const Land& a, const Land& b);
    // The twin of a corner of land a. A port has none.
    [[nodiscard]] int twin_of(int corner) const {
        return a_->corners[corner].twin < count(a_->corners) ? a_->corners[corner].twin : kNone;
    }
    bool extend(size_t followed);
    bool try_pair(int x, int y, size_t followed);
    bool map_boundary(int x, int y, int step);

    const Land* a_ = nullptr;
    const Land* b_ = nullptr;
    std::vector<int> mapped_;  // corners of a, in the order in which they got their images
    std::vector<int> images_;
    std::vector<RegionImage> region_images_;
    std::vector<uint8_t> boundary_taken_;  // in b
    std::vector<uint8_t> region_taken_;
    std::vector<uint64_t> corner_sums_;
    std::vector<uint64_t> boundary_sums_;
    std::vector<uint64_t> region_sums_;
};

// Every land that it is given must have been painted.
class Index {
public:
    // The land's number, or kNone. Threads may call it at once, each with its own matcher.
    int find(const Land& land, Matcher& matcher) const;
    // For a land that is not there yet. Numbers count from 0.
    int add(const Land& land);
    // Adds the land if it is new.
    int number_of(const Land& land, Matcher& matcher);

    // Replaces `land` by the first spelling of that number. It has no hash, and just enough of its colours for `same`.
    void get(int number, Land& land) const;
    [[nodiscard]] Land land(int number) const;
    [[nodiscard]] size_t bytes() const { return lands_.bytes() + table_.bytes(); }

private:
    Rows lands_;
    HashTable table_;
};

}  // namespace checker
