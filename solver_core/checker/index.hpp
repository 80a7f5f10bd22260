// Gives lands numbers, one for all the spellings of a land. The first spelling seen is its canonical form.
//
// Two lands get one number only if a map between their corners has been found that keeps lives, twins, boundaries and
// regions, and the order round each boundary, up to mirroring: of a whole orientable region, or of any one boundary in
// a non-orientable region. Colours, which no respelling changes, and a hash of them only say where to look.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "land.hpp"

namespace checker {

constexpr uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    return bits ^ bits >> 29;
}

// Looks for such a map, a boundary at a time, and goes back on a choice that leads nowhere.
class Matcher {
public:
    bool same(const Land& a, const Land& b);

private:
    struct RegionImage {
        int region = kNone;
        int step = 0;  // 1 or -1, once a boundary has fixed the direction
    };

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
};

class Index {
public:
    // Sets the colours and the hash, which the calls below need.
    void paint(Land& land);
    // Or kNone.
    int find(const Land& land);
    // For a land that is not there yet. Numbers count from 0.
    int add(const Land& land);

    [[nodiscard]] const Land& land(int number) const { return lands_[number]; }
    [[nodiscard]] size_t bytes() const { return bytes_; }

private:
    std::vector<Land> lands_;
    std::unordered_multimap<uint64_t, int> by_hash_;
    size_t bytes_ = 0;
    Matcher matcher_;
    std::vector<uint64_t> corner_sums_;
    std::vector<uint64_t> boundary_sums_;
    std::vector<uint64_t> region_sums_;
};

}  // namespace checker
