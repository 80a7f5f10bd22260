// The Python face of the core. _core.pyi documents it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "curves.hpp"
#include "errors.hpp"
#include "graph.hpp"
#include "solver.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace sprouts {
namespace {

std::string_view view(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

Node to_node(nb::handle pair) {
    Node node;
    node.key = view(nb::cast<nb::bytes>(pair[0]));
    node.witness = view(nb::cast<nb::bytes>(pair[1]));
    if (node.key.size() < 2 || node.key.size() > 0xffff) throw std::invalid_argument("damaged position key");
    return node;
}

nb::tuple from_sum(const Sum& sum) {
    nb::list parts;
    for (const Node& part : sum.parts) parts.append(nb::make_tuple(to_bytes(part.key), to_bytes(part.witness)));
    return nb::make_tuple(parts, sum.offset);
}

template <class Call>
auto without_gil(Call call) {
    const nb::gil_scoped_release released;
    return call();
}

unsigned checked(unsigned heap) {
    if (heap > kMaxHeap) throw LimitError("a value is over the limit of " + std::to_string(kMaxHeap));
    return heap;
}

void bind_game(nb::module_& module) {
    nb::class_<RealPosition>(module, "Position")
        .def_ro("text", &RealPosition::text)
        .def_ro("lives", &RealPosition::lives)
        .def_ro("drawable", &RealPosition::drawable);

    nb::class_<Curve>(module, "Curve")
        .def_ro("leads_to", &Curve::leads_to)
        .def_ro("region", &Curve::region)
        .def_ro("ends", &Curve::ends)
        .def_ro("joins", &Curve::joins)
        .def_ro("one_sided", &Curve::one_sided)
        .def_ro("marks", &Curve::marks)
        .def_ro("surfaces", &Curve::surfaces)
        .def_ro("zeros_inside", &Curve::zeros_inside)
        .def_ro("inside", &Curve::inside)
        .def_ro("reversed", &Curve::reversed);

    nb::class_<Game>(module, "Game")
        .def(nb::init<std::string_view, bool>(), "name"_a, "misere"_a)
        .def(
            "read",
            [](Game& game, const nb::str& text, int surface) {
                // Undecodable bytes in a command's arguments get the same message as any other stray character.
                return game.read(view(nb::cast<nb::bytes>(text.attr("encode")("utf-8", "surrogatepass"))), surface);
            },
            "text"_a, "surface"_a = 0)
        .def("start", &Game::start, "spots"_a, "surface"_a = 0, "crossbars"_a = 2)
        .def("curves", &list_curves, "position"_a, nb::call_guard<nb::gil_scoped_release>())
        .def("moves", &Game::moves, "position"_a, nb::call_guard<nb::gil_scoped_release>())
        .def(
            "sum_of",
            [](Game& game, const RealPosition& position) {
                return from_sum(without_gil([&] { return game.sum_of(position); }));
            },
            "position"_a)
        .def("rewrites",
             [](const Game& game) {
                 nb::list rules;
                 if (game.variant() != Variant::sprouts) return rules;
                 for (const auto& rule : Rewriter::rules_for(game.misere() ? Reduction::tree : Reduction::nimber)) {
                     rules.append(nb::make_tuple(rule.left, rule.right, rule.offset));
                 }
                 return rules;
             })
        .def("spell", [](Game& game, nb::handle node) { return game.spell(to_node(node)); }, "node"_a);
}

void bind_solver(nb::module_& module) {
    nb::enum_<Without>(module, "Without")
        .value("nothing", Without::nothing)
        .value("analogy", Without::analogy)
        .value("network", Without::network)
        .value("estimates", Without::estimates)
        .value("rewrites", Without::rewrites)
        .value("early_exit", Without::early_exit)
        .value("kept_children", Without::kept_children)
        .value("prefetch", Without::prefetch)
        .value("vectors", Without::vectors);

    nb::class_<Solver>(module, "Solver")
        .def(nb::init<Game&, size_t, int, uint64_t, Without>(), "game"_a, "memory"_a, "threads"_a, "seed"_a,
             "without"_a = Without::nothing, nb::keep_alive<1, 2>())
        .def(
            "search",
            [](Solver& solver, nb::handle node, unsigned heap, uint64_t budget, double seconds, uint32_t min_work,
               const Flag& stop) {
                const Node root = to_node(node);
                return without_gil(
                    [&] { return solver.search(root, checked(heap), {budget, seconds, min_work}, stop); });
            },
            "node"_a, "heap"_a, "budget"_a, "seconds"_a, "min_work"_a, "stop"_a)
        .def(
            "state",
            [](Solver& solver, nb::handle node, unsigned heap) {
                const auto [wins, numbers, odds] = solver.state(to_node(node), checked(heap));
                return nb::make_tuple(wins, numbers.win, numbers.loss, odds);
            },
            "node"_a, "heap"_a)
        .def(
            "children",
            [](Solver& solver, nb::handle node) {
                const Node parent = to_node(node);
                nb::list sums;
                for (const Sum& sum : without_gil([&] { return solver.children(parent); })) sums.append(from_sum(sum));
                return sums;
            },
            "node"_a)
        .def("drain", [](Solver& solver) { return to_bytes(solver.drain()); })
        .def(
            "learn",
            [](Solver& solver, const nb::bytes& facts) {
                const std::string_view packed = view(facts);
                without_gil([&] { solver.learn(packed); });
            },
            "facts"_a)
        .def(
            "examples", [](Solver& solver, const nb::bytes& facts) { return to_bytes(solver.examples(view(facts))); },
            "facts"_a)
        .def_prop_ro("memory_used", &Solver::memory_used);
}

void bind_facts(nb::module_& module) {
    module.def(
        "pack_facts",
        [](const nb::iterable& facts) {
            std::string packed;
            for (const nb::handle fact : facts) {
                const auto work = static_cast<uint32_t>(std::min<uint64_t>(nb::cast<uint64_t>(fact[3]), UINT32_MAX));
                pack({to_node(fact), nb::cast<uint32_t>(fact[2]), work}, packed);
            }
            return to_bytes(packed);
        },
        "facts"_a);
    module.def(
        "unpack_facts",
        [](const nb::bytes& packed, uint64_t min_work) {
            nb::list facts;
            Fact fact;
            for (std::string_view rest = view(packed); !rest.empty();) {
                unpack(rest, fact);
                if (fact.work < min_work) continue;
                facts.append(
                    nb::make_tuple(to_bytes(fact.node.key), to_bytes(fact.node.witness), fact.wins, fact.work));
            }
            return facts;
        },
        "packed"_a, "min_work"_a = 0);
}

void bind_graphs(nb::module_& module) {
    module.def(
        "census",
        [](const Game& game, const RealPosition& position, size_t memory, const Flag& stop) -> nb::object {
            try {
                const Census found = without_gil([&] { return take_census(game.variant(), position, memory, stop); });
                return nb::make_tuple(found.positions, found.canonical_trees, found.reduced_trees, found.shortest,
                                      found.longest);
            } catch (const Interrupted&) {
                return nb::none();
            }
        },
        "game"_a, "position"_a, "memory"_a, "stop"_a);
    module.def(
        "retrograde",
        [](const Game& game, const RealPosition& position, size_t memory, const Flag& stop) -> nb::object {
            try {
                return to_bytes(without_gil([&] { return retrograde(game, position, memory, stop); }));
            } catch (const Interrupted&) {
                return nb::none();
            }
        },
        "game"_a, "position"_a, "memory"_a, "stop"_a);
}

void bind(nb::module_& module) {
    module.attr("KEY_VERSION") = kKeyVersion;
    module.attr("MAX_HEAP") = kMaxHeap;
    module.attr("MIN_MEMORY") = kMinMemory;
    module.def("version", [] { return SPROUTS_SOURCE_DIGEST; });
    const nb::exception<NotationError> notation(module, "NotationError", PyExc_ValueError);
    const nb::exception<LimitError> limit(module, "LimitError", PyExc_RuntimeError);
    const nb::exception<ConflictError> conflict(module, "ConflictError", PyExc_RuntimeError);
    nb::class_<Flag>(module, "Flag")
        .def(nb::init<>())
        .def("set", [](Flag& flag) { flag = true; })
        .def("is_set", [](const Flag& flag) { return flag.load(); });
    bind_game(module);
    bind_solver(module);
    bind_facts(module);
    bind_graphs(module);
}

}  // namespace
}  // namespace sprouts

NB_MODULE(_core, module) { sprouts::bind(module); }
