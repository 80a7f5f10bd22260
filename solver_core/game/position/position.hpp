// The working form of a position: flat arrays that moves only append to.
//
//     0*2.1aAa.B|AB    regions     [ zeros 2, boundaries 0-1 ] [ boundary 2 ]
//                      boundaries  [ corners 0-3 ] [ 4 ]       [ 5-6 ]
//                      corners       1  4  6  5      8           7  9
//
// A letter is a pair of symbols that differ in the last bit, one for each place where it shows. Isolated spots are only
// counted. A move retires the regions that it touches and appends their successors, so the others keep their colours,
// and `undo` is a matter of forgetting what was appended.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "game/position/rules.hpp"

namespace sprouts {

using Symbol = uint16_t;
constexpr Symbol kTwo = 0;
constexpr Symbol kOne = 1;
constexpr Symbol kDead = 2;
constexpr Symbol kZero = 3;  // only as the end of a curve
constexpr Symbol kFirstLetter = 4;

constexpr bool is_letter(Symbol symbol) { return symbol >= kFirstLetter; }
constexpr Symbol partner(Symbol symbol) { return symbol ^ 1U; }

// Lands that differ by this many isolated spots nearly always have one value. That only guides the search.
constexpr int kPeriod = 6;

struct Boundary {
    uint16_t begin;
    uint16_t end;

    [[nodiscard]] int size() const { return end - begin; }
    // The next corner on the way round, for a `step` of 1 or -1.
    [[nodiscard]] int step_from(int corner, int step) const {
        corner += step;
        if (corner == end) return begin;
        return corner < begin ? end - 1 : corner;
    }
};

struct Region {
    uint16_t first;  // its boundaries, from `first` up to but not including `last`
    uint16_t last;
    uint16_t begin;  // its corners
    uint16_t end;
    uint16_t lives;
    uint8_t zeros;
    int8_t surface;   // g handles, or -g crosscaps
    uint32_t shape;   // a hash of the boundaries that no respelling changes
    uint32_t colour;  // the same, with the surface, and the zeros modulo kPeriod
    // Like `colour`, but leaves out the surface, and counts isolated spots by `few_zeros`.
    uint32_t class_hash;
    float moves;  // roughly how many moves it has
};

enum class Status : uint8_t { gone, clean, dirty };

// What is known about a symbol.
struct Place {
    uint32_t colour;
    uint16_t home;  // its region
    Symbol fate;    // what it becomes when that region is next rebuilt
};

struct Position {
    // A child holds its parent, the drafts of a move, and the regions rebuilt from both.
    static constexpr int kMaxCorners = 3 * (2 * kMaxLives + 32);
    static constexpr int kMaxRegions = 2 * kMaxLives + 32;
    static constexpr int kMaxSymbols = 4 * kMaxLives + 64;
    static constexpr uint16_t kNowhere = kMaxRegions - 1;

    struct Sizes {
        int corners = 0;
        int boundaries = 0;
        int regions = 0;
        int symbols = kFirstLetter;
    };

    Sizes size;
    int dirty_count = 0;
    std::array<Symbol, kMaxCorners> corners;
    std::array<uint32_t, kMaxCorners> colours;  // of each corner, within its region
    std::array<Boundary, kMaxCorners> boundaries;
    std::array<Region, kMaxRegions> regions;
    std::array<Status, kMaxRegions> status;
    std::array<Place, kMaxSymbols> places;
    std::array<uint16_t, kMaxRegions> dirty;

    // The arrays are not filled, so pages that no position reaches are never touched.
    Position() {
        // A letter may lead nowhere. No move touches that region, and no fragment takes it in.
        regions[kNowhere] = {};
        regions[kNowhere].surface = 1;
        status[kNowhere] = Status::gone;
        for (Symbol symbol = 0; symbol < kFirstLetter; ++symbol) places[symbol] = {0, kNowhere, symbol};
    }

    void clear() {
        size = {};
        dirty_count = 0;
    }

    [[nodiscard]] std::span<const Symbol> symbols(Boundary boundary) const {
        return {corners.data() + boundary.begin, corners.data() + boundary.end};
    }

    [[nodiscard]] std::span<const Boundary> boundaries_of(const Region& region) const {
        return {boundaries.data() + region.first, boundaries.data() + region.last};
    }

    [[nodiscard]] bool is_inner(Symbol symbol) const {
        return is_letter(symbol) && places[symbol].home == places[partner(symbol)].home;
    }

    Symbol new_letter() {
        const auto letter = static_cast<Symbol>(size.symbols);
        places[letter] = {0, kNowhere, letter};
        places[partner(letter)] = {0, kNowhere, partner(letter)};
        size.symbols += 2;
        return letter;
    }

    // A region is written as: open_region, then push and close_boundary as needed, then close_region.
    Region& open_region(int surface, int zeros) {
        Region& region = regions[size.regions];
        region.first = static_cast<uint16_t>(size.boundaries);
        region.begin = static_cast<uint16_t>(size.corners);
        region.zeros = static_cast<uint8_t>(zeros);
        region.surface = static_cast<int8_t>(surface);
        boundaries[size.boundaries].begin = region.begin;
        return region;
    }

    void push(Symbol symbol) {
        corners[size.corners++] = symbol;
        places[symbol].home = static_cast<uint16_t>(size.regions);
    }

    // An empty boundary is dropped.
    void close_boundary() {
        Boundary& boundary = boundaries[size.boundaries];
        boundary.end = static_cast<uint16_t>(size.corners);
        size.boundaries += static_cast<int>(boundary.begin != boundary.end);
        boundaries[size.boundaries].begin = static_cast<uint16_t>(size.corners);
    }

    int close_region() {
        Region& region = regions[size.regions];
        region.last = static_cast<uint16_t>(size.boundaries);
        region.end = static_cast<uint16_t>(size.corners);
        status[size.regions] = Status::clean;
        return size.regions++;
    }

    // Marks a region for `reduce`.
    void touch(int region) {
        if (status[region] != Status::clean) return;
        status[region] = Status::dirty;
        dirty[dirty_count++] = static_cast<uint16_t>(region);
    }

    void remember() {
        parent_ = size;
        std::copy_n(places.begin(), size.symbols, parent_places_.begin());
    }

    // Back to the position at `remember`, all of whose regions must have been clean.
    void undo() {
        size = parent_;
        std::copy_n(parent_places_.begin(), size.symbols, places.begin());
        std::fill_n(status.begin(), size.regions, Status::clean);
    }

private:
    Sizes parent_;
    std::array<Place, kMaxSymbols> parent_places_;
};

}  // namespace sprouts
