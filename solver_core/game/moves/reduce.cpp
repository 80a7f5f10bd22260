#include "game/moves/reduce.hpp"

#include "game/moves/genus.hpp"
#include "game/position/colour.hpp"

namespace sprouts {
namespace {

int lives_after_fates(const Position& position, int index) {
    const Region& region = position.regions[index];
    constexpr unsigned kHalfLives = 0x12042;  // a nibble each for kTwo, kOne, kDead, an outer and an inner letter
    unsigned half_lives = 0;
    for (int i = region.begin; i < region.end; ++i) {
        const Symbol symbol = position.places[position.corners[i]].fate;
        const unsigned letter = 3U + static_cast<unsigned>(position.places[partner(symbol)].home == index);
        half_lives += kHalfLives >> (4 * (is_letter(symbol) ? letter : symbol)) & 15;
    }
    return 3 * region.zeros + static_cast<int>(half_lives / 2);
}

// Removes a region that has no move. If its one spot is shared with another region, it becomes a `2` there.
void drop(Position& position, int index) {
    position.status[index] = Status::gone;
    const Region& region = position.regions[index];
    for (int i = region.begin; i < region.end; ++i) {
        const Symbol symbol = position.places[position.corners[i]].fate;
        if (!is_letter(symbol)) continue;
        Place& other = position.places[partner(symbol)];
        other.fate = kTwo;
        position.touch(other.home);
    }
}

// Ends the boundary being written. `22` plays as `1`, except among the arms of Brussels Sprouts.
void finish_boundary(Position& position, int begin, Variant variant) {
    if (position.size.corners - begin == 2 && (position.corners[begin] | position.corners[begin + 1]) == kTwo &&
        variant != Variant::brussels) {
        position.corners[begin] = kOne;
        --position.size.corners;
    }
    position.close_boundary();
}

// Appends a boundary without its dead corners, and with one `2` for a letter that is next to itself.
void copy_boundary(Position& position, Boundary boundary) {
    const int begin = position.size.corners;
    int end = begin;
    Symbol last = kZero;
    for (const Symbol old : position.symbols(boundary)) {
        const Symbol symbol = position.places[old].fate;
        if (symbol == partner(last) && is_letter(symbol)) {
            position.corners[end - 1] = last = kTwo;
            continue;
        }
        position.corners[end] = symbol;
        end += static_cast<int>(symbol != kDead);
        last = symbol != kDead ? symbol : last;
    }
    if (is_letter(last) && position.corners[begin] == partner(last)) {
        position.corners[begin] = kTwo;
        --end;
    }
    position.size.corners = end;
}

// Appends the live spots of a region as one boundary, each showing once.
void copy_spots(Position& position, const Region& region) {
    for (int i = region.begin; i < region.end; ++i) {
        const Symbol symbol = position.places[position.corners[i]].fate;
        const bool inner = position.is_inner(symbol);
        position.corners[position.size.corners] = inner ? kTwo : symbol;
        position.size.corners += static_cast<int>(symbol != kDead && (!inner || symbol % 2 == 0));
    }
}

}  // namespace

Reducer::Reducer(Rules rules, bool paints)
    : rules_(rules), paints_(paints), shapeless_lives_(shapeless_lives(rules.variant)) {
    if (has_rewrites(rules)) rewriter_ = std::make_unique<Rewriter>(RuleBook::of(rules));
}

unsigned Reducer::reduce(Position& position) {
    // Dropping a region costs its neighbour no life, so the regions that this loop adds need no second look.
    const int touched = position.dirty_count;
    for (int i = 0; i < touched; ++i) {
        lives_[i] = static_cast<uint16_t>(lives_after_fates(position, position.dirty[i]));
        if (lives_[i] < 2) drop(position, position.dirty[i]);
    }
    const int first = position.size.regions;
    for (int i = 0; i < position.dirty_count; ++i) {
        const int index = position.dirty[i];
        if (position.status[index] == Status::gone) continue;
        rebuild(position, index, i < touched ? lives_[i] : position.regions[index].lives);
    }
    position.dirty_count = 0;
    return rewriter_ ? rewriter_->rewrite(position, first) : 0;
}

void Reducer::rebuild(Position& position, int index, int lives) {
    position.status[index] = Status::gone;
    const Region& old = position.regions[index];
    Region& region = position.open_region(old.surface, old.zeros);
    if (lives <= shapeless_lives_) {
        region.surface = 0;
        copy_spots(position, old);
        finish_boundary(position, region.begin, rules_.variant);
    } else {
        for (const Boundary boundary : position.boundaries_of(old)) {
            const int begin = position.size.corners;
            copy_boundary(position, boundary);
            finish_boundary(position, begin, rules_.variant);
        }
        if (region.surface != 0 && rules_.reduction >= Reduction::genus && shapeless_lives_ > 0) {
            region.surface = static_cast<int8_t>(useful_surface(position, region, lives, rules_.variant));
        }
    }
    for (int i = region.begin; i < position.size.corners; ++i) {
        position.places[position.corners[i]].home = static_cast<uint16_t>(position.size.regions);
    }
    const int rebuilt = position.close_region();
    if (paints_) paint(position, rebuilt);
}

}  // namespace sprouts
