// Tells the moves of one region apart by a description of what they leave.
//
// Equal descriptions always mean equal children. The converse nearly always holds, since a description takes the new
// regions in order and reads each in its least orientation.
#pragma once

#include <span>
#include <vector>

#include "game/graph/change.hpp"

namespace sprouts {

class DistinctMoves {
public:
    void clear();
    // Whether a move is new. If so, it gets the next number. `own_order` is the region's first symmetry.
    bool add(const Change& move, std::span<const uint16_t> own_order);
    // The number of the move that a symmetry takes this one to, or SIZE_MAX.
    size_t number_of(const Change& move, std::span<const uint16_t> symmetry);

private:
    using Words = std::vector<uint16_t>;

    std::string_view describe(const Change& move, std::span<const uint16_t> symmetry);
    void describe_region(const Change& move, size_t region, Words& words);

    Arena arena_;
    Memo<size_t> numbers_{arena_};
    size_t count_ = 0;
    Words labels_;  // of the new ends
    Words words_;
    Words other_words_;
};

}  // namespace sprouts
