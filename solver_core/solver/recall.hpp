// What follows about a real position from facts alone, with no search: its outcome, its value and a winning move.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/masks.hpp"
#include "game/position/notation.hpp"
#include "nodes/game.hpp"

namespace sprouts {

// The mask of the node with this key: 0 if nothing is known of it.
using WinsOf = std::function<uint32_t(const std::string&)>;

struct Recalled {
    std::optional<bool> won;
    std::optional<unsigned> value;
    std::vector<unsigned> ruled_out;  // while the value is unknown
    std::optional<RealPosition> winning_move;
    // Set if the position is a win, and yet every move is known to be a win for the opponent: the number of moves.
    std::optional<size_t> losing_moves;
};

class Recall final : MoveSink {
public:
    Recall(Game& game, WinsOf wins_of, OnMove on_move)
        : game_(game), wins_of_(std::move(wins_of)), on_move_(std::move(on_move)) {}

    // The winning move is the first that is known, in the generator's order.
    Recalled of(const RealPosition& position, bool with_move) {
        const Sum sum = game_.sum_of(position);
        masks_.clear();
        for (const Node& part : sum.parts) masks_.push_back(wins_of(part));
        const Folded folded = fold_sum(masks_, sum.offset);
        Recalled found;
        found.won = folded.won;
        unsigned heap = sum.offset;
        std::erase_if(masks_, [&](uint32_t wins) { return fold_into(heap, wins); });
        if (masks_.empty()) found.value = heap;
        for (unsigned value = 0; masks_.size() == 1 && value <= kMaxHeap + 1; ++value) {
            if ((value ^ heap) <= kMaxHeap && (masks_.front() & win_at(value ^ heap)) != 0) {
                found.ruled_out.push_back(value);
            }
        }
        if (with_move && found.won.value_or(false)) find_move(position, found);
        return found;
    }

private:
    // A position can have more moves than there is time for. This is several times as many as can be listed.
    static constexpr size_t kMostMoves = 1'000'000;

    struct Scratch {
        explicit Scratch(Variant variant) : generator({variant}), board({variant}) {}

        MoveGenerator generator;
        Board board;
    };

    // The search has more rewrite rules than the keys do, and names what it proves on the way by the rewritten node.
    uint32_t wins_of(const Node& node) {
        uint32_t wins = wins_of_(node.key);
        if (has_value(wins)) return wins;
        const auto [inner, offset] = game_.inner(node);
        if (inner.key != node.key) wins |= shifted(wins_of_(inner.key), offset);
        if (wins == kContradiction)
            throw ConflictError("facts about " + printed(game_.spell(node)) + " contradict each other");
        return wins;
    }

    void find_move(const RealPosition& position, Recalled& found) {
        // Making a Scratch takes as long as the rest of this call, so each thread keeps one. It is taken out while in
        // use, since a callback may call Recall too.
        thread_local std::array<std::unique_ptr<Scratch>, 4> spares;
        std::unique_ptr<Scratch>& spare = spares[static_cast<size_t>(game_.variant())];
        scratch_ = spare ? std::move(spare) : std::make_unique<Scratch>(game_.variant());
        moves_ = 0;
        all_lose_ = true;
        if (scratch_->generator.generate(position.keys, *this)) {
            if (all_lose_) found.losing_moves = moves_;
        } else if (moves_ <= kMostMoves) {
            const int lives = decode(child_.keys, *scratch_->board.position);
            found.winning_move = {child_.keys, spell(child_.keys, *scratch_->board.position), lives, true};
        }
        spare = std::move(scratch_);
    }

    bool take(const Position& child, unsigned /*offset*/) override {
        if (++moves_ > kMostMoves) return false;
        on_move_();
        child_.keys = scratch_->board.canonizer->exact_keys(child);
        const Sum sum = game_.sum_of(child_);
        masks_.clear();
        for (const Node& part : sum.parts) {
            masks_.push_back(wins_of(part));
            // A loss needs the value of every part.
            if (!all_lose_ && !has_value(masks_.back())) return true;
        }
        const std::optional<bool> won = fold_sum(masks_, sum.offset).won;
        all_lose_ &= won.value_or(false);
        return won.value_or(true);
    }

    Game& game_;
    WinsOf wins_of_;
    OnMove on_move_;
    std::unique_ptr<Scratch> scratch_;
    std::vector<uint32_t> masks_;
    RealPosition child_;
    size_t moves_ = 0;
    bool all_lose_ = true;
};

}  // namespace sprouts
