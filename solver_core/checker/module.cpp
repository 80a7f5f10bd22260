// The checker's bindings to Python. The build writes _checker.pyi from them.
#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "checker/check.hpp"
#include "checker/position/notation.hpp"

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

std::vector<std::string> moves(Rules rules, const std::string& position, const std::vector<Rewrite>& rewrites) {
    FactIndex index(rules, rewrites);
    Sum sum;
    Sum result;
    index.read({position, {}, 0, false, {}, {}}, sum);
    std::vector<std::string> texts;
    index.any_move(sum, result, false, [&](Move /*move*/) {
        texts.push_back(index.spell(result));
        return false;
    });
    return texts;
}

std::vector<std::pair<int, int>> measures(Rules rules, const std::string& position,
                                          const std::vector<Rewrite>& rewrites) {
    FactIndex index(rules, rewrites);
    Sum sum;
    Sum result;
    index.read({position, {}, 0, false, {}, {}}, sum);
    std::vector<std::pair<int, int>> all;
    const auto add = [&](const Sum& each) {
        const Measure measure = index.measure(each);
        all.emplace_back(measure.lands, measure.trees);
        return false;
    };
    add(sum);
    index.any_move(sum, result, false, [&](Move /*move*/) { return add(result); });
    return all;
}

std::vector<int> number_lands(const std::string& game, const std::vector<std::string>& texts) {
    Index index;
    Matcher matcher;
    Lands lands;
    std::vector<int> numbers;
    for (const std::string& text : texts) {
        parse(text, game_named(game), lands);
        for (Land& land : lands.all()) {
            matcher.paint(land);
            numbers.push_back(index.number_of(land, matcher));
        }
    }
    return numbers;
}

bool have_a_map(const std::string& game, const std::string& one, const std::string& other) {
    Lands ones;
    Lands others;
    parse(one, game_named(game), ones);
    parse(other, game_named(game), others);
    if (ones.all().size() != 1 || others.all().size() != 1) throw Refusal("each text must be one land");
    return Matcher().same(ones.all()[0], others.all()[0]);
}

void bind_statements(nb::module_& module) {
    nb::class_<Statements>(module, "Statements",
                           "A list of statements, packed. A plain list may be given in its place.")
        .def(
            "__init__",
            [](Statements* self, const nb::typed<nb::iterable, Statement>& statements) {
                Statements packed;
                for (const nb::handle each : statements) packed.append(nb::cast<const Statement&>(each));
                new (self) Statements(std::move(packed));
            },
            "statements"_a = nb::tuple())
        .def("append", &Statements::append, "statement"_a)
        .def("__len__", &Statements::size)
        .def("__getitem__",
             [](const Statements& self, size_t number) {
                 if (number >= self.size()) throw nb::index_error();
                 return self[number];
             })
        .def("__iter__",
             [](nb::handle self) { return nb::steal<nb::typed<nb::iterator, Statement>>(PySeqIter_New(self.ptr())); })
        .def_prop_ro("bytes", &Statements::bytes, "How much memory it takes.");
    nb::implicitly_convertible<nb::iterable, Statements>();
}

void bind_records(nb::module_& module) {
    nb::class_<Rules>(module, "Rules",
                      "`sprouts`, `brussels` or `arrows`. The sizes say which lands are misère trees; any are sound.")
        .def(
            "__init__",
            [](Rules* self, const std::string& game, bool misere, int tree_size, int sum_depth) {
                new (self) Rules{game_named(game), misere, tree_size, sum_depth};
            },
            "game"_a, "misere"_a, "tree_size"_a, "sum_depth"_a);
    nb::class_<Statement>(module, "Statement",
                          "That a position, beside others that each stand for a tree, has a value, or if `denied`\n"
                          "that it does not. Its value is the k for which it is lost beside a nim heap of k.")
        .def(nb::init<std::string, std::vector<std::string>, unsigned, bool, std::vector<Move>, std::string>(),
             "position"_a, "trees"_a = std::vector<std::string>{}, "value"_a = 0, "denied"_a = false,
             "hints"_a = std::vector<Move>{}, "move"_a = "")
        .def_ro("position", &Statement::position)
        .def_ro("trees", &Statement::trees)
        .def_ro("value", &Statement::value)
        .def_ro("denied", &Statement::denied)
        .def_ro("hints", &Statement::hints)
        .def_ro("move", &Statement::move, "Of a claim, if it names one: what a winning move leaves.");
    nb::class_<Rewrite>(module, "Rewrite",
                        "That a land with the fragment `left` plays as the same land with `right`, beside a nim heap.")
        .def(nb::init<std::string, std::string, unsigned>(), "left"_a, "right"_a, "heap"_a)
        .def_ro("left", &Rewrite::left)
        .def_ro("right", &Rewrite::right)
        .def_ro("heap", &Rewrite::heap);
    nb::class_<Fault>(module, "Fault")
        .def_ro("statement", &Fault::statement,
                "Its place among the rewrites, the facts and the claims, in that order.")
        .def_ro("cause", &Fault::cause)
        .def_ro("malformed", &Fault::malformed, "Whether it could not be read, so that nothing was checked.");
}

void bind(nb::module_& module) {
    module.doc() = "The proof checker. It shares no code with the solver.";
    const nb::exception<Refusal> refusal(module, "Refusal", PyExc_ValueError);
    refusal.attr("__doc__") = "A text that is no position, or a position beyond the checker's limits.";
    bind_records(module);
    bind_statements(module);
    module.def(
        "check",
        [](Rules rules, const std::vector<Rewrite>& rewrites, const Statements& facts, const Statements& claims,
           size_t threads, size_t memory, const std::function<void(size_t)>& report, size_t first, size_t end,
           size_t step) {
            if (step == 0) throw std::invalid_argument("the step must be positive");
            const Limits limits{std::max<size_t>(threads, 1), memory, {first, end, step}};
            const nb::gil_scoped_release released;
            return check(rules, rewrites, facts, claims, limits, report);
        },
        "rules"_a, "rewrites"_a, "facts"_a, "claims"_a, "threads"_a, "memory"_a, "report"_a, "first"_a = 0,
        "end"_a = SIZE_MAX, "step"_a = 1,
        "Checks each rewrite and fact by its moves, and each claim by the facts. Only claims may be denied.\n\n"
        "Gives the first fault. `report` is called every 50 ms with how many of the first facts have passed, and may\n"
        "raise to end the work. Raises MemoryError past `memory`, which counts the statements too. Of the facts, only\n"
        "those numbered in `range(first, end, step)` are checked.");
    const std::vector<Rewrite> none;
    module.def("moves", &moves, "rules"_a, "position"_a, "rewrites"_a = none,
               "What each move leaves, with repeats, after the rewrites, which it takes on trust.");
    module.def("measures", &measures, "rules"_a, "position"_a, "rewrites"_a = none,
               "The position's measure, and then that of each of its `moves`.");
    module.def("have_a_map", &have_a_map, "game"_a, "one"_a, "other"_a,
               "Whether two lands match, found with no help from colours or hashes.");
    module.def("number_lands", &number_lands, "game"_a, "texts"_a,
               "A number for each land of the texts in turn, from 0. Spellings of one land get one number.");
}

}  // namespace
}  // namespace checker

NB_MODULE(_checker, module) { checker::bind(module); }
