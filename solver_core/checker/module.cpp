// The Python face of the checker. _checker.pyi documents it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "check.hpp"
#include "notation.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace checker {
namespace {

Game game_named(const std::string& name) {
    if (name == "sprouts") return Game::sprouts;
    if (name == "brussels") return Game::brussels;
    if (name == "arrows") return Game::arrows;
    throw std::invalid_argument("the checker has no game called " + name);
}

// What each move leaves, for comparing the checker's rules with others.
std::vector<std::string> moves(Rules rules, const std::string& position, const std::vector<Rewrite>& rewrites) {
    Book book(rules, rewrites);
    Sum sum;
    Sum result;
    book.read({position, {}, 0, false, {}}, sum);
    std::vector<std::string> texts;
    book.any_move(sum, result, false, [&](Move /*move*/) {
        texts.push_back(book.spell(result));
        return false;
    });
    return texts;
}

// The number that an index gives each land in turn, for comparing the checker's forms with others.
std::vector<int> number_lands(const std::string& game, const std::vector<std::string>& texts) {
    Index index;
    Matcher matcher;
    Lands lands;
    std::vector<int> numbers;
    for (const std::string& text : texts) {
        parse(text, game_named(game), lands);
        for (Land& land : lands.all()) {
            matcher.paint(land);
            const int known = index.find(land, matcher);
            numbers.push_back(known != kNone ? known : index.add(land));
        }
    }
    return numbers;
}

size_t bytes_of(const Statement& statement) {
    constexpr size_t kBookkeeping = 256;  // Python's, and the allocator's
    size_t bytes = kBookkeeping + sizeof statement + statement.position.size() + statement.hints.size() * sizeof(Move);
    for (const std::string& tree : statement.trees) bytes += sizeof(std::string) + tree.size();
    return bytes;
}

void bind(nb::module_& module) {
    const nb::exception<Refusal> refusal(module, "Refusal", PyExc_ValueError);
    nb::class_<Rules>(module, "Rules")
        .def(
            "__init__",
            [](Rules* self, const std::string& game, bool misere, int tree_size, int sum_depth) {
                new (self) Rules{game_named(game), misere, tree_size, sum_depth};
            },
            "game"_a, "misere"_a, "tree_size"_a, "sum_depth"_a);
    nb::class_<Statement>(module, "Statement")
        .def(nb::init<std::string, std::vector<std::string>, unsigned, bool, std::vector<Move>>(), "position"_a,
             "trees"_a, "value"_a, "denied"_a, "hints"_a)
        .def_ro("position", &Statement::position)
        .def_ro("trees", &Statement::trees)
        .def_ro("value", &Statement::value)
        .def_ro("denied", &Statement::denied)
        .def_ro("hints", &Statement::hints)
        .def_prop_ro("bytes", &bytes_of);
    nb::class_<Rewrite>(module, "Rewrite")
        .def(nb::init<std::string, std::string, unsigned>(), "left"_a, "right"_a, "heap"_a)
        .def_ro("left", &Rewrite::left)
        .def_ro("right", &Rewrite::right)
        .def_ro("heap", &Rewrite::heap);
    nb::class_<Fault>(module, "Fault")
        .def_ro("statement", &Fault::statement)
        .def_ro("cause", &Fault::cause)
        .def_ro("malformed", &Fault::malformed);
    module.def(
        "check",
        [](Rules rules, const std::vector<Rewrite>& rewrites, const Statements& facts, const Statements& claims,
           size_t threads, size_t memory, const std::function<void(size_t)>& report) {
            const nb::gil_scoped_release released;
            return check(rules, rewrites, facts, claims, {std::max<size_t>(threads, 1), memory}, report);
        },
        "rules"_a, "rewrites"_a, "facts"_a, "claims"_a, "threads"_a, "memory"_a, "report"_a);
    module.def("moves", &moves, "rules"_a, "position"_a, "rewrites"_a = std::vector<Rewrite>{});
    module.def("number_lands", &number_lands, "game"_a, "texts"_a);
}

}  // namespace
}  // namespace checker

NB_MODULE(_checker, module) { checker::bind(module); }
