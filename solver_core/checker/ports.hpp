// Proves rewrites, for any rest of the land. All that a fragment and the rest can do to each other is to kill ports.
//
// Call two sides, each a fragment beside a nim heap, alike if:
//  1. They are still alike after any one port is killed in both.
//  2. Each move of either side is answered by a move of the other that uses the same ports, or, if it uses none, is
//     undone by a second such move on its own side. Either way, the sides are then alike.
//  3. In misère play: the heaps are at most 1, and if one side has no move, the other is a win by itself.
//
// Put the same rest round both. By induction, each option of one is then equal to an option of the other, or has an
// option that is equal to the other. So the two have one nimber; and with 3, by Conway's theorem in trees.hpp, they
// play alike in any misère sum. Only the xor of the two heaps matters, in either play.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "fragment.hpp"
#include "trees.hpp"

namespace checker {

class PortGame {
public:
    // `on_growth` is called before each step that takes memory. It may throw to end the work.
    PortGame(Game game, bool misere, std::function<void()> on_growth)
        : game_(game), misere_(misere), on_growth_(std::move(on_growth)), mover_(game), draft_(game) {}

    // False means that there is no proof of this form. Throws Refusal.
    bool proves(const Rewrite& rewrite);
    [[nodiscard]] size_t bytes() const { return bytes_ + index_.bytes(); }

private:
    using Ports = unsigned;  // a bit for each

    struct Side {
        int fragment;
        unsigned heap;
    };

    struct Fragment {
        Numbers lands;
        Ports ports;
        std::optional<Numbers> options;           // fragments
        std::optional<unsigned> nimber;           // once its ports are dead
        std::array<std::optional<bool>, 2> wins;  // in misère play, by heap
    };

    bool alike(Side one, Side other);
    bool is_matched(Side side, Side other);
    bool has_move_like(Side mover, Side goal);
    template <class Test>
    bool any_option(Side side, Test test);
    const Numbers& options_of(int fragment);
    unsigned nimber_of(int fragment);
    bool wins_misere(Side side);
    int kill(int fragment, Ports ports);
    int name(Numbers lands, Lands& more);

    Game game_;
    bool misere_;
    std::function<void()> on_growth_;
    Mover mover_;
    Draft draft_;
    Matcher matcher_;
    Index index_;
    Lands played_;
    std::deque<Fragment> fragments_;
    std::unordered_map<Numbers, int, NumbersHash> by_lands_;
    std::unordered_map<uint64_t, int> killed_;
    std::unordered_map<uint64_t, bool> alike_;
    size_t bytes_ = 0;
};

}  // namespace checker
