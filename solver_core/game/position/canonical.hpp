// Splits a position into lands and writes the key of each.
//
// A land can be spelled in many ways, and colours (see colour.hpp) choose among them. They pick the first region; the
// others follow in the order in which their letters first appear. Within a region, the colours and the numbers of the
// letters written so far pick the direction, the order of the boundaries and the first corner of each.
//
// Choices that they leave tied are nearly always symmetric. Every tie is tried and the least key kept, so each land has
// exactly one. This is the key of facts that are sent or stored; the search has a quicker one, in graph_keys.hpp.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "game/position/key.hpp"
#include "game/position/position.hpp"

namespace sprouts {

struct Land {
    std::string_view key;
    std::span<const uint16_t> regions;
    int lives;
    float moves;  // an estimate
};

class Canonizer {
public:
    // The arrays are not filled, so pages that no position reaches are never touched.
    Canonizer() {
        context_[Position::kNowhere] = 0;
        std::fill_n(tints_.begin(), kFirstLetter, 0);
    }

    // The result is valid until the next call.
    std::span<const Land> split(const Position& position);

    // The exact keys of all the lands in a row, the larger first.
    std::string exact_keys(const Position& position);

private:
    // A way to read a boundary: from which corner, and in which direction.
    struct Reading {
        Boundary boundary;
        int start;
        int step;
        int ties;  // the number of starts that read alike, evenly spaced
        uint64_t hash;
    };

    // The choices made at ties, and how many there were at each.
    struct Choice {
        int taken;
        int of;
    };

    void refine();
    [[nodiscard]] int highest_unwritten() const;
    Land least_land(int root);
    void try_every_tie(Land& land, size_t begin, size_t written);
    int choose(int of);
    int choose_boundary(std::span<const Reading> readings);
    [[nodiscard]] std::vector<uint32_t> numbers() const;

    Land write_land(int root);
    void write_region(const Region& region);
    void write_boundaries(const Region& region);
    void write_boundary(const Reading& reading);
    void write_corner(Symbol symbol);
    void write_token(unsigned code);

    [[nodiscard]] uint32_t rank_of(int corner) const;
    [[nodiscard]] int compare(Boundary boundary, int a, int b, int step) const;
    [[nodiscard]] Reading best_reading(Boundary boundary, int step) const;
    [[nodiscard]] bool has_letters(int begin, int end) const;

    const Position* position_ = nullptr;
    std::array<uint32_t, Position::kMaxRegions> context_;
    std::array<bool, Position::kMaxRegions> unwritten_;
    std::array<uint32_t, Position::kMaxSymbols> tints_;        // a letter's colour, or the complement of its number
    std::array<uint32_t, Position::kMaxSymbols> first_tints_;  // before any is numbered
    std::array<uint32_t, Position::kMaxCorners> ranks_;
    std::array<Symbol, kMaxLives + 1> opened_;  // by number, the symbol that will close each letter
    std::array<uint16_t, Position::kMaxRegions> order_;
    std::array<std::array<Reading, kMaxLives * size_t{2}>, 2> readings_;  // forwards and backwards
    std::array<Land, kMaxLives> lands_;
    std::array<uint8_t, kMaxKeyBytes> bytes_;
    size_t size_ = 0;
    size_t last_token_ = 0;
    unsigned letters_ = 0;
    size_t written_ = 0;
    std::vector<Choice> choices_;
    size_t depth_ = 0;
    std::vector<uint16_t> land_regions_;
    std::vector<uint16_t> roots_;
    std::vector<int> tied_;
    bool stubborn_ = false;  // this land's ties give many keys, so choose_boundary refines the colours fully
};

}  // namespace sprouts
