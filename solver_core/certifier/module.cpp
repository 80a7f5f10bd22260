// The certifier's bindings to Python. The build writes _certifier.pyi from them.
#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/vector.h>

#include "certifier/certify.hpp"

namespace nb = nanobind;
using namespace nb::literals;

NB_MODULE(_certifier, module) {
    module.doc() = "Turns proofs into certificates. It uses the checker, and nothing of the solver.";
    nb::module_::import_("sprouts.solver_core._checker");
    module.def(
        "certify",
        [](checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, const checker::Statements& facts,
           const checker::Statements& claims, size_t memory, const std::function<void(nb::bytes)>& write,
           const std::function<void(size_t)>& report) {
            const auto write_text = [&](const std::string& text) {
                const nb::gil_scoped_acquire held;
                write(nb::bytes(text.data(), text.size()));
            };
            const nb::gil_scoped_release released;
            return certifier::certify({rules, rewrites, facts, claims, memory, write_text, report});
        },
        "rules"_a, "rewrites"_a, "facts"_a, "claims"_a, "memory"_a, "write"_a, "report"_a,
        "Hands the certificate of a proof of Sprouts to `write`, a piece at a time.\n\n"
        "False, with the text unfinished, if the checker would not accept the proof. `report` is called many times a\n"
        "second with the number of facts done. Either may raise to end the work. Raises MemoryError past `memory`.");
}
