// The proof builder's bindings to Python. The build writes _prover.pyi from them.
#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "prover/citations.hpp"
#include "prover/minimiser.hpp"
#include "prover/trimmer.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace prover {
namespace {

// A ProofEntry's fields, in their order.
using Row = std::tuple<int, std::string, std::vector<std::string>, unsigned, int>;

// The byte inside a Python Flag.
const sprouts::Flag* flag_in(nb::handle stop) {
    return static_cast<const sprouts::Flag*>(nb::cast<nb::bytearray>(stop.attr("_byte")).data());
}

std::chrono::steady_clock::time_point after(double seconds) {
    using Clock = std::chrono::steady_clock;
    const std::chrono::duration<double> allowed(std::min(seconds, 1e9));
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(allowed);
}

std::vector<Row> rows_of(const std::vector<ProofEntry>& entries) {
    std::vector<Row> rows;
    rows.reserve(entries.size());
    for (const ProofEntry& entry : entries)
        rows.emplace_back(entry.kind, entry.position, entry.trees, entry.value, entry.lives);
    return rows;
}

void share(Trimmer& trimmer, const std::vector<Row>& rows) {
    for (const auto& [kind, position, trees, value, lives] : rows)
        trimmer.share({static_cast<ProofEntry::Kind>(kind), position, trees, value, lives});
}

auto support(Trimmer& trimmer, const std::vector<int>& numbers, uint64_t budget, double seconds,
             std::optional<uint64_t> patience, bool has_guide, nb::handle stop) {
    const Oracle::Allowance allowance{budget, after(seconds), patience.value_or(kNoLimit), has_guide, flag_in(stop)};
    const nb::gil_scoped_release released;
    Trimmer::Round round = trimmer.support(numbers, allowance);
    return std::tuple{std::move(round.supported), rows_of(round.found), std::move(round.rewrites)};
}

bool improve(Minimiser& minimiser, double seconds, nb::handle stop) {
    const Oracle::Allowance allowance{kNoLimit, after(seconds), kNoLimit, false, flag_in(stop)};
    const nb::gil_scoped_release released;
    return minimiser.improve(allowance);
}

auto citations(checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, const checker::Statements& facts,
               const checker::Statements& claims, const std::function<void()>& on_step) {
    checker::FactIndex index(rules, rewrites);
    index.on_step([&on_step, steps = 0U]() mutable {
        if (++steps % 1024 == 0) on_step();
    });
    return list_citations(std::move(index), facts, claims);
}

void bind(nb::module_& module) {
    module.doc() = "The proof builder. It asks the solver for values, and the checker has the last word.";
    nb::module_::import_("sprouts.solver_core._checker");  // for the types that they share
    nb::module_::import_("sprouts.solver_core._core");
    const nb::exception<FalseAnswer> false_answer(module, "FalseAnswer", PyExc_RuntimeError);
    false_answer.attr("__doc__") = "The solver's answers contradict the rules.";

    nb::class_<Oracle>(module, "Oracle", "Two solvers, as prover/oracle.hpp describes them.")
        .def(nb::init<sprouts::Game&, sprouts::Solver&, sprouts::Solver&, bool>(), "game"_a, "own"_a, "guide"_a,
             "rewriting"_a, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>())
        .def_prop_ro("expansions", &Oracle::expansions, "The expansions of the last round.")
        .def_prop_ro("wants_guide", &Oracle::wants_guide, "Whether the last round ended for lack of the guide.");

    nb::class_<Trimmer>(module, "Trimmer",
                        "An entry is its kind (see prover/ledger.hpp), position, trees, value and lives.")
        .def(nb::init<checker::Rules, const std::vector<checker::Rewrite>&, Oracle&, size_t, size_t>(), "rules"_a,
             "rewrites"_a, "oracle"_a, "threads"_a, "memory"_a, nb::keep_alive<1, 4>())
        .def("share", &share, "entries"_a, "Appends entries to the proof. They are numbered from 0.")
        .def(
            "support", &support, "numbers"_a, "budget"_a, "seconds"_a, "patience"_a, "has_guide"_a, "stop"_a,
            "One round, which ends early after `budget` expansions or `seconds`. Gives the entries that it finished,\n"
            "each with its statement or None if it is a repeat; the new entries that they need, which must be shared;\n"
            "and more rewrites that they use. Raises MemoryError past `memory`.");

    nb::class_<Minimiser>(module, "Minimiser", "Looks for fewer facts that prove the same claims.")
        .def(nb::init<checker::Rules, const std::vector<checker::Rewrite>&, Oracle&, checker::Statements,
                      checker::Statements, size_t>(),
             "rules"_a, "rewrites"_a, "oracle"_a, "claims"_a, "facts"_a, "memory"_a, nb::keep_alive<1, 4>())
        .def("improve", &improve, "seconds"_a, "stop"_a,
             "Works for this long. False once there seems to be no more to gain. Raises MemoryError past `memory`.")
        .def_prop_ro("least", &Minimiser::least, "The size of the smallest proof so far. Any thread may ask.")
        .def(
            "best", [](const Minimiser& self) { return rows_of(self.best()); },
            "The entries of the smallest proof, if that is smaller than the one given.");

    module.def("citations", &citations, "rules"_a, "rewrites"_a, "facts"_a, "claims"_a, "on_step"_a,
               "For each fact and then each claim of a proof that the trimmer built: the numbers of the facts that it\n"
               "uses. `on_step` is called often, and may raise to end the work.");
}

}  // namespace
}  // namespace prover

NB_MODULE(_prover, module) { prover::bind(module); }
