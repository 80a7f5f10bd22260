// Positions, rule sets and whole games, for Python.
#include <chrono>

#include "bindings/casts.hpp"
#include "nodes/curves.hpp"
#include "solver/recall.hpp"
#include "whole_game/graph.hpp"

namespace sprouts {
namespace {

void bind_positions(nb::module_& module) {
    nb::class_<RealPosition>(module, "Position", "A real position, reduced and in canonical form.")
        .def_ro("text", &RealPosition::text)
        .def_ro("lives", &RealPosition::lives)
        .def_ro("drawable", &RealPosition::drawable,
                "False if some region could not be drawn on the surface that it states, like `0.abab`.");

    nb::class_<Curve>(module, "Curve",
                      "How to draw a move. Regions, boundaries and corners count from 0 in the position's text,\n"
                      "without isolated spots. The inside of a curve from a boundary to itself is the side of the\n"
                      "corners written between its ends.")
        .def_ro("leads_to", &Curve::leads_to)
        .def_ro("region", &Curve::region)
        .def_ro("ends", &Curve::ends, "Two corners; -1 is an isolated spot.")
        .def_ro("joins", &Curve::joins, "Whether it joins two boundaries.")
        .def_ro("one_sided", &Curve::one_sided)
        .def_ro("marks", &Curve::marks, "How many new corners are on its left or inside, and on its other side.")
        .def_ro("surfaces", &Curve::surfaces, "The region's afterwards, or the inside's and the outside's.")
        .def_ro("zeros_inside", &Curve::zeros_inside)
        .def_ro("inside", &Curve::inside, "The boundaries inside it, of those that it does not meet.")
        .def_ro("reversed", &Curve::reversed, "The boundaries whose direction it reverses.");
}

RealPosition read(Game& game, const nb::str& text, int surface) {
    // Undecodable bytes in a command's arguments get the same message as any other stray character.
    return game.read(view(nb::cast<nb::bytes>(text.attr("encode")("utf-8", "surrogatepass"))), surface);
}

auto rewrites(const Game& game) {
    std::vector<std::tuple<std::string_view, std::string_view, unsigned>> rules;
    if (game.variant() != Variant::sprouts) return rules;
    for (const auto& rule : RuleBook::of(game.search_rules()).rules()) {
        rules.emplace_back(rule.left, rule.right, rule.offset);
    }
    return rules;
}

using OnStep = std::optional<nb::typed<nb::callable, void()>>;

// Now and then during a long listing, runs Python's signal handlers and `on_step`. Either may raise to end it.
OnMove paced(const OnStep& on_step) {
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::milliseconds kPause(50);
    return [&on_step, next = Clock::now() + kPause]() mutable {
        if (Clock::now() < next) return;
        const nb::gil_scoped_acquire lock;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        if (on_step) (*on_step)();
        next = Clock::now() + kPause;
    };
}

auto moves(Game& game, const RealPosition& position, const OnStep& on_step) {
    return game.moves(position, paced(on_step));
}

auto curves(Game& game, const RealPosition& position, const OnStep& on_step) {
    return list_curves(game, position, paced(on_step));
}

auto recall(Game& game, const RealPosition& position, const nb::typed<nb::callable, uint32_t(nb::bytes)>& wins_of,
            bool with_move, const OnStep& on_step) {
    const auto look_up = [&](const std::string& key) { return nb::cast<uint32_t>(wins_of(to_bytes(key))); };
    Recalled found = Recall(game, look_up, paced(on_step)).of(position, with_move);
    return std::tuple{found.won, found.value, std::move(found.ruled_out), std::move(found.winning_move),
                      found.losing_moves};
}

void bind_rules(nb::module_& module) {
    nb::class_<Game>(module, "Game", "`sprouts`, `brussels`, `arrows` or `choice`, in either play. Thread-safe.")
        .def(nb::init<std::string_view, bool>(), "name"_a, "misere"_a)
        .def_prop_ro("misere", &Game::misere)
        .def("read", &read, "text"_a, "surface"_a = 0)
        .def("start", &Game::start, "spots"_a, "surface"_a = 0, "crossbars"_a = 2)
        .def("moves", &moves, "position"_a, "on_step"_a = nb::none(), Unlocked(),
             "Every distinct position one move away, in a fixed order.\n"
             "A long listing calls `on_step` about 20 times a second, which may raise to end it.")
        .def("curves", &curves, "position"_a, "on_step"_a = nb::none(), Unlocked(), "A curve for each of `moves`.")
        .def("sum_of", &Game::sum_of, "position"_a, Unlocked(),
             "The nodes that decide a position. In misère play and in `choice` there is at most one.")
        .def("recall", &recall, "position"_a, "wins_of"_a, "with_move"_a, "on_step"_a = nb::none(),
             "What follows from the masks that `wins_of` gives for keys: whether the position is won, its value, the\n"
             "values ruled out, a winning move, and if all the moves of a win lose, their number. Not for `choice`.")
        .def("inner", &Game::inner, "node"_a, Unlocked(),
             "The node that the search has in this one's place, and the xor of their values. The search has more\n"
             "rewrite rules than the keys do, and names what it meets on the way to a target by such nodes.")
        .def("rewrites", &rewrites, "The search's rules: a fragment, its replacement, and the nim heap beside that.")
        .def("spell", &Game::spell, "node"_a,
             "A real position with the node's value. In normal play, its sum is this very node with offset 0.")
        .def("spell_groups", &Game::spell_groups, "node"_a,
             "The same in pieces: the node's large lands, or '' if it has none, then the lands of each of its trees.")
        .def("node_of_groups", &Game::node_of_groups, "groups"_a, Unlocked(),
             "The node with these pieces, or None if they do not make large lands and one tree each.");
}

// The call's result, or nothing if it is stopped.
template <class Call>
auto unless_stopped(Call call) -> std::optional<decltype(call())> {
    try {
        return call();
    } catch (const Interrupted&) {
        return std::nullopt;
    }
}

void bind_whole_games(nb::module_& module) {
    module.def(
        "census",
        [](const Game& game, const RealPosition& position, size_t memory, Stop stop) {
            return unless_stopped([&] {
                const Census all = take_census(game.variant(), position, memory, *stop.flag);
                return std::tuple{all.positions, all.canonical_trees, all.reduced_trees, all.shortest, all.longest,
                                  all.tree,      all.reduced_tree};
            });
        },
        "game"_a, "position"_a, "memory"_a, "stop"_a, Unlocked(),
        "Positions, canonical trees, reduced trees, shortest and longest game, and the digests of the position's own\n"
        "canonical and reduced trees; None where play can be endless. Returns None if stopped.");
    module.def(
        "tree_digests",
        [](const Game& game, const std::vector<RealPosition>& positions, size_t memory, Stop stop) {
            return unless_stopped([&] { return tree_digests(game.variant(), positions, memory, *stop.flag); });
        },
        "game"_a, "positions"_a, "memory"_a, "stop"_a, Unlocked(),
        "The digest of each position's canonical tree, from one walk. Returns None if stopped.");
    module.def(
        "retrograde",
        [](const Game& game, const RealPosition& position, size_t memory, Stop stop) {
            return unless_stopped([&] { return Bytes{retrograde(game, position, memory, *stop.flag)}; });
        },
        "game"_a, "position"_a, "memory"_a, "stop"_a, Unlocked(),
        "Solves `choice`: a packed fact for each position in reach, with `wins` 1 (win), 2 (loss) or 4 (draw).\n"
        "Returns None if stopped.");
}

}  // namespace

void bind_game(nb::module_& module) {
    module.attr("KEY_VERSION") = kKeyVersion;
    bind_positions(module);
    bind_rules(module);
    bind_whole_games(module);
}

}  // namespace sprouts
