// Proves a rewrite for every land that it could be applied in. Call the other regions of such a land the rest. No curve
// crosses from a fragment to the rest, so all that they can do to each other is to kill ports.
//
// Call two sides, each a fragment beside a nim heap, alike if:
//  1. They are still alike after any one port is killed in both.
//  2. Each move of either side is answered by a move of the other that uses the same ports, or, if it uses none, is
//     undone by a second such move on its own side. Either way, the sides are then alike.
//  3. In misère play: the heaps are at most 1, and if one side has no move, the other is a win by itself.
// Each of these looks at sides with a lower total of lives and heaps, so the definition is not circular.
//
// Lemma A (Conway's theorem of trees.hpp, made two-sided). G and H play alike in any sum if each option of either plays
// as an option of the other, or has an option that plays as the other; and if, in misère play, whenever one of them is
// empty the other is a win.
//   By symmetry it is enough to show that H + X is a win whenever G + X is. Use induction on X.
//   - If G + X has no move, this is misère play, G and X are empty, and so H is a win.
//   - If the move to G + X' wins, then H + X' is a loss by induction, and the move to it wins.
//   - If the move to G' + X wins and G' plays as an option H' of H, then the move to H' + X wins.
//   - Otherwise G' has an option G" that plays as H. As G' + X is a loss, G" + X is a win, and so H + X is.
//
// Lemma B. Killing a port never gives the rest a move.
//   A move of the rest is a curve within one of its regions, with a life at each end. Killing a port takes one life
//   away and leaves every region as it was, so a curve that can be drawn afterwards could be drawn before.
//
// Theorem. Alike sides, with the same rest round each, play alike in any sum.
//   Use induction on the total of lives and heaps. The rest has the same moves beside either side, and each kills the
//   same ports in both, so by 1 these options play alike. A move in a side is matched or undone, by 2, with the same
//   rest. If one whole has no move, then neither its side nor the rest has one. By lemma B the rest never gets one
//   however the other side kills ports, so the other whole plays as its side alone, which by 3 is a win. Now apply A.
//
// Only the xor of the two heaps matters: by Sprague and Grundy, and in misère play because *1 + *1 = 0.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "checker/position/index.hpp"
#include "checker/position/moves.hpp"
#include "checker/rewrites/fragment.hpp"

namespace checker {

class PortGame {
public:
    // `on_step` is called before each step that takes time or memory. It may throw to end the work.
    PortGame(Game game, bool misere, std::function<void()> on_step)
        : game_(game), misere_(misere), on_step_(std::move(on_step)), mover_(game), reducer_(game) {}

    // False means that there is no proof of this form. Throws Refusal.
    bool proves(const Rewrite& rewrite);
    [[nodiscard]] size_t bytes() const { return bytes_ + index_.bytes() + by_lands_.bytes(); }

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
    bool stay_alike_without_each_port(int left, int right, unsigned heap);
    bool is_matched(Side side, Side other);
    bool has_move_like(Side mover, Side goal);
    template <class Test>
    bool any_option(Side side, Test test);
    const Numbers& options_of(int fragment);
    unsigned nimber_of(int fragment);
    bool wins_misere(Side side);
    int kill(int fragment, Ports ports);
    Numbers numbers_of(Lands& lands);
    int name(Numbers lands);

    Game game_;
    bool misere_;
    std::function<void()> on_step_;
    Mover mover_;
    Reducer reducer_;
    Matcher matcher_;
    Index index_;
    Land land_;
    Lands played_;
    std::deque<Fragment> fragments_;
    HashTable by_lands_;
    std::unordered_map<uint64_t, int> killed_;
    std::unordered_map<uint64_t, bool> alike_;
    size_t bytes_ = 0;
};

}  // namespace checker
