// A rule set, and the real positions that users read and write under it.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "game/moves/board.hpp"
#include "game/moves/moves.hpp"
#include "nodes/forest.hpp"
#include "nodes/play.hpp"

namespace sprouts {

// A position with only the plain reductions made.
struct RealPosition {
    std::string keys;  // exact, in a row
    std::string text;
    int lives = 0;
    bool drawable = true;
};

// Called for each move that is generated. It may throw to end the listing.
using OnMove = std::function<void()>;

// Finds the distinct children of whole positions, as rows of exact keys.
class ExactMoves final : MoveSink {
public:
    ExactMoves(Rules rules, OnMove on_move) : generator_(rules), on_move_(std::move(on_move)) {}

    // The children, sorted. Throws LimitError if there are too many.
    const std::vector<std::string>& of(std::string_view keys);

private:
    bool take(const Position& child, unsigned offset) override;

    MoveGenerator generator_;
    OnMove on_move_;
    std::unique_ptr<Canonizer> canonizer_ = std::make_unique<Canonizer>();
    std::vector<std::string> children_;
    size_t bytes_ = 0;
};

class Game {
public:
    Game(std::string_view name, bool misere);

    [[nodiscard]] Variant variant() const { return variant_; }
    [[nodiscard]] bool misere() const { return misere_; }
    // The rules by which stored keys are made, and the search's rules, which have more rewrites.
    [[nodiscard]] Rules key_rules() const { return {variant_, misere_ ? Reduction::tree : Reduction::nimber}; }
    [[nodiscard]] Rules search_rules() const { return {variant_, key_rules().reduction, true}; }

    RealPosition read(std::string_view text, int surface);
    // Just the `keys` of what `read` gives, and quicker.
    std::string keys_of(std::string_view text);
    RealPosition start(int spots, int surface, int crossbars);
    std::vector<RealPosition> moves(const RealPosition& position, const OnMove& on_move);
    Sum sum_of(const RealPosition& position);
    std::pair<Node, unsigned> inner(const Node& node);
    std::string spell(const Node& node);
    std::vector<std::string> spell_groups(const Node& node);
    std::optional<Node> node_of_groups(const std::vector<RealPosition>& groups);

private:
    std::unique_ptr<Play> make_play(Rules rules);
    RealPosition real(std::string keys);
    template <class Step>
    auto with_trees(Step step);

    Variant variant_;
    bool misere_;
    std::mutex mutex_;
    Board board_;
    std::unique_ptr<Forest> forest_;
    std::unique_ptr<Play> play_;
    std::unique_ptr<Play> search_play_;  // made when first needed
};

}  // namespace sprouts
