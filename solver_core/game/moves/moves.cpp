#include "game/moves/moves.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "game/position/key.hpp"

namespace sprouts {
namespace {

constexpr int kNoBoundary = -1;

void append(std::vector<Symbol>& arc, const std::vector<Symbol>& more) {
    for (const Symbol symbol : more) arc.push_back(symbol);
}

void append_reversed(std::vector<Symbol>& arc, const std::vector<Symbol>& more) {
    for (size_t i = more.size(); i-- > 0;) arc.push_back(more[i]);
}

// Whether turning a boundary round is sure to leave it as it is.
bool is_uniform(std::span<const Symbol> symbols) {
    return std::ranges::adjacent_find(symbols, std::not_equal_to{}) == symbols.end();
}

}  // namespace

MoveGenerator::MoveGenerator(Rules rules, bool paints) : reducer_(rules, paints), variant_(rules.variant) {
    marks_.resize(variant_ == Variant::choice ? 3 : variant_ == Variant::arrows ? 2 : 1);
    if (variant_ == Variant::brussels) marks_[0] = {{kTwo}, {kTwo}};
    if (variant_ == Variant::arrows) marks_ = {{{kTwo}, {}}, {{}, {kTwo}}};
}

bool MoveGenerator::generate(std::string_view keys, MoveSink& sink) {
    decode(keys, *position_);
    return generate(sink);
}

bool MoveGenerator::generate(MoveSink& sink) {
    Position& position = *position_;
    sink_ = &sink;
    end_letters_ = {position.new_letter(), position.new_letter()};
    if (variant_ == Variant::sprouts || variant_ == Variant::choice) {
        const Symbol a = position.new_letter();
        marks_[0].left.assign(1, a);
        marks_[0].right.assign(1, partner(a));
        if (variant_ == Variant::choice) {
            const Symbol b = position.new_letter();
            marks_[1] = {{a, b}, {partner(a), partner(b)}};
        }
    }
    position.remember();
    order_.resize(position.size.regions);
    std::iota(order_.begin(), order_.end(), 0);
    // A move in a small region is the likeliest to leave a position that is known.
    std::ranges::sort(order_, {}, [&](int region) { return std::pair{position.regions[region].lives, region}; });
    return std::ranges::all_of(order_, [&](int region) { return moves_in(region); });
}

size_t MoveGenerator::count(std::string_view keys, size_t most) {
    struct Refuser final : MoveSink {
        bool take(const Position& /*child*/, unsigned /*offset*/) override { return false; }
    } refuser;
    to_skip_ = most;
    generate(keys, refuser);
    return most - std::exchange(to_skip_, 0);
}

bool MoveGenerator::moves_in(int region) {
    index_ = region;
    region_ = position_->regions[region];
    symmetries_.find(*position_, region);
    for (int boundary = region_.first; boundary < region_.last; ++boundary) {
        if (!repeats(boundary, region_.first) && !moves_from(boundary)) return false;
    }
    const End zero{kNoBoundary, 0, kZero};
    if (region_.zeros >= 1 && !cut(zero, zero)) return false;
    return region_.zeros < 2 || join(zero, zero);
}

// The curves from one boundary to itself, to later boundaries and to an isolated spot.
bool MoveGenerator::moves_from(int boundary) {
    const Boundary own = position_->boundaries[boundary];
    for (int i = own.begin; i < own.end; ++i) {
        if (symmetries_.repeats(boundary, i, true)) continue;
        const End from = end_at(boundary, i);
        const auto one_spot = [&](End to) { return is_letter(to.symbol) && to.symbol == partner(from.symbol); };
        for (int j = from.symbol == kOne ? i : i + 1; j < own.end; ++j) {
            const End to = end_at(boundary, j);
            if (!one_spot(to) && !symmetries_.repeats_pair(boundary, i, j) && !cut(from, to)) return false;
        }
        for (int other = boundary + 1; other < region_.last; ++other) {
            if (repeats(other, boundary + 1)) continue;
            for (int j = position_->boundaries[other].begin; j < position_->boundaries[other].end; ++j) {
                const End to = end_at(other, j);
                if (!one_spot(to) && !symmetries_.repeats(other, j, false) && !join(from, to)) return false;
            }
        }
        if (region_.zeros >= 1 && !join(from, {kNoBoundary, 0, kZero})) return false;
    }
    return true;
}

// Whether a boundary is a copy of the one before it, looking no further back than `earlier`.
// Each letter's symbol occurs only once in a position, so only boundaries with no letters can be copies.
bool MoveGenerator::repeats(int boundary, int earlier) const {
    return boundary > earlier && std::ranges::equal(position_->symbols(position_->boundaries[boundary]),
                                                    position_->symbols(position_->boundaries[boundary - 1]));
}

MoveGenerator::End MoveGenerator::end_at(int boundary, int corner) const {
    return {boundary, corner, position_->corners[corner]};
}

void MoveGenerator::choose(End from, End to, bool joins) {
    drawn_ = {from, to, joins, false, nullptr, nullptr, 0};
    used_ = {from.symbol, to.symbol};
    bystanders_.clear();
    for (int boundary = region_.first; boundary < region_.last; ++boundary) {
        if (boundary == from.boundary || boundary == to.boundary) continue;
        const Boundary own = position_->boundaries[boundary];
        const bool copy = !bystanders_.empty() &&
                          std::ranges::equal(position_->symbols(own), position_->symbols(bystanders_.back().boundary));
        const bool may_turn = region_.surface < 0 && own.size() > 2 && !is_uniform(position_->symbols(own));
        bystanders_.push_back({own, copy, may_turn, 0, false});
    }
}

// Appends the corners strictly between two, going round. From a corner to itself, that is all the others.
void MoveGenerator::walk(Arc& arc, Boundary boundary, int after, int before) const {
    const auto next = [&](int corner) { return corner + 1 == boundary.end ? int{boundary.begin} : corner + 1; };
    for (int i = next(after); i != before; i = next(i)) arc.push_back(position_->corners[i]);
}

// The walk from an end of a curve, round its boundary, and back to it.
void MoveGenerator::way_round(Arc& arc, End end, Symbol letter) const {
    arc.clear();
    if (end.symbol == kZero) {
        arc.push_back(kOne);
        return;
    }
    if (end.symbol == kOne) arc.push_back(letter);
    walk(arc, position_->boundaries[end.boundary], end.corner, end.corner);
    if (end.symbol == kOne) arc.push_back(partner(letter));
}

bool MoveGenerator::join(End from, End to) {
    choose(from, to, true);
    zeros_ = region_.zeros - static_cast<int>(from.symbol == kZero) - static_cast<int>(to.symbol == kZero);
    way_round(p_, from, end_letters_[0]);
    way_round(q_, to, end_letters_[1]);
    const int directions = region_.surface < 0 && !is_uniform(q_) ? 2 : 1;
    for (int direction = 0; direction < directions; ++direction) {
        if (direction == 1) std::ranges::reverse(q_);
        drawn_.turned = direction == 1;
        for (const Marks& marks : marks_) {
            drawn_.marks = &marks;
            left_ = p_;
            append(left_, marks.left);
            append(left_, q_);
            append_reversed(left_, marks.right);
            if (!play({{&left_, nullptr}, {region_.surface, 0}, false}, zeros_)) return false;
        }
    }
    return true;
}

// Arc P runs from the curve's first end to its second, and Q runs back.
bool MoveGenerator::cut(End from, End to) {
    choose(from, to, false);
    zeros_ = region_.zeros - static_cast<int>(from.symbol == kZero);
    p_.clear();
    q_.clear();
    const auto [x, y] = end_letters_;
    if (from.symbol == kZero) {
        p_.push_back(x);
        q_.push_back(partner(x));
    } else if (from.corner == to.corner) {
        walk(q_, position_->boundaries[from.boundary], from.corner, from.corner);
    } else {
        const Boundary boundary = position_->boundaries[from.boundary];
        if (from.symbol == kOne) p_.push_back(x);
        walk(p_, boundary, from.corner, to.corner);
        if (to.symbol == kOne) p_.push_back(y);
        if (to.symbol == kOne) q_.push_back(partner(y));
        walk(q_, boundary, to.corner, from.corner);
        if (from.symbol == kOne) q_.push_back(partner(x));
    }
    symmetric_ = from.symbol == kZero || (p_.empty() && q_.empty()) ||
                 symmetries_.swaps_arcs(from.boundary, from.corner, to.corner);
    return std::ranges::all_of(marks_, [&](const Marks& marks) {
        drawn_.marks = &marks;
        left_ = p_;
        append_reversed(left_, marks.left);
        right_ = q_;
        append(right_, marks.right);
        return separate() && (region_.surface == 0 || keep_whole(marks));
    });
}

bool MoveGenerator::separate() {
    const auto sides = [&](int left, int right) { return share({{&left_, &right_}, {left, right}, true}, 0); };
    for (int handles = 0; handles <= region_.surface; ++handles) {
        if (!sides(handles, region_.surface - handles)) return false;
    }
    const int crosscaps = -region_.surface;
    for (int some = 1; some < crosscaps; ++some) {
        if (!sides(-some, some - crosscaps)) return false;
    }
    for (int handles = 0; 2 * handles < crosscaps; ++handles) {
        if (!sides(handles, 2 * handles - crosscaps) || !sides(2 * handles - crosscaps, handles)) return false;
    }
    return true;
}

// The curves that use up a handle, two crosscaps or one, and leave a single region.
bool MoveGenerator::keep_whole(const Marks& marks) {
    const auto two_sided = [&](int surface) { return share({{&left_, &right_}, {surface, 0}, false}, 0); };
    const auto one_sided = [&](int surface) { return share({{&left_, nullptr}, {surface, 0}, false}, 0); };
    if (region_.surface > 0) return two_sided(region_.surface - 1);

    const int crosscaps = -region_.surface;
    if (crosscaps >= 3 && !two_sided(2 - crosscaps)) return false;
    std::ranges::reverse(right_);
    if (crosscaps % 2 == 0 && !two_sided((crosscaps - 2) / 2)) return false;

    append_reversed(left_, q_);
    append_reversed(left_, marks.right);
    if (crosscaps >= 2 && !one_sided(1 - crosscaps)) return false;
    return crosscaps % 2 == 0 || one_sided((crosscaps - 1) / 2);
}

// Gives each bystander from `next` on a side and, where an orientable region comes out of a non-orientable one, a
// direction. Then shares out the isolated spots.
bool MoveGenerator::share(const Outcome& outcome, size_t next) {
    if (next == bystanders_.size()) {
        if (!outcome.separating) return play(outcome, zeros_);
        // If the two arcs are alike, swapping the sides gives the same child. So the left side gets at most half of the
        // isolated spots, and exactly half only if it also has the first bystander.
        const int tie = bystanders_.empty() ? 0 : bystanders_.front().side;
        for (int zeros = symmetric_ ? (zeros_ - tie) >> 1 : zeros_; zeros >= 0; --zeros) {
            if (!play(outcome, zeros)) return false;
        }
        return true;
    }
    Bystander& bystander = bystanders_[next];
    int way = bystander.repeats ? 2 * bystanders_[next - 1].side + static_cast<int>(bystanders_[next - 1].reversed) : 0;
    for (; way < (outcome.separating ? 4 : 2); ++way) {
        bystander.side = static_cast<uint8_t>(way / 2);
        bystander.reversed = way % 2 == 1;
        const bool turns = bystander.may_turn && outcome.surfaces[bystander.side] >= 0;
        if ((turns || !bystander.reversed) && !share(outcome, next + 1)) return false;
    }
    return true;
}

void MoveGenerator::draft(const Outcome& outcome, int side, int zeros) {
    Position& position = *position_;
    position.open_region(outcome.surfaces[side], zeros);
    for (int arc = 0; arc < 2; ++arc) {
        if (outcome.arcs[arc] == nullptr || (outcome.separating && arc != side)) continue;
        for (const Symbol symbol : *outcome.arcs[arc]) position.push(symbol);
        position.close_boundary();
    }
    for (const Bystander& bystander : bystanders_) {
        if (bystander.side != side) continue;
        const auto [begin, end] = bystander.boundary;
        for (int i = begin; i < end; ++i) position.push(position.corners[bystander.reversed ? begin + end - 1 - i : i]);
        position.close_boundary();
    }
    position.touch(position.close_region());
}

bool MoveGenerator::play(const Outcome& outcome, int zeros_left) {
    if (to_skip_ > 0) {
        --to_skip_;
        return true;
    }
    Position& position = *position_;
    drawn_.outcome = &outcome;
    drawn_.zeros_left = zeros_left;
    position.status[index_] = Status::gone;
    for (const Symbol symbol : used_) {
        if (!is_letter(symbol)) continue;
        Place& other = position.places[partner(symbol)];
        other.fate = kDead;
        position.touch(other.home);
    }
    draft(outcome, 0, zeros_left);
    if (outcome.separating) draft(outcome, 1, zeros_ - zeros_left);
    const unsigned offset = reducer_.reduce(position);
    const bool go_on = sink_->take(position, offset);
    position.undo();
    return go_on;
}

}  // namespace sprouts
