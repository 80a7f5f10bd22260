// The Python face of the proof builder. _prover.pyi documents it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "prover.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace prover {
namespace {

template <class Method>
void take_method(nb::handle object, const char* name, Method& method) {
    method = nb::cast<Method>(object.attr(name));
}

void bind(nb::module_& module) {
    const nb::exception<FalseAnswer> false_answer(module, "FalseAnswer", PyExc_RuntimeError);
    module.def(
        "prove",
        [](checker::Rules rules, const std::vector<Statement>& claims, nb::handle answers, size_t memory) {
            Oracle oracle;
            take_method(answers, "value", oracle.value);
            take_method(answers, "choose", oracle.choose);
            take_method(answers, "report", oracle.report);
            return prove(rules, claims, oracle, memory);
        },
        "rules"_a, "claims"_a, "oracle"_a, "memory"_a);
}

}  // namespace
}  // namespace prover

NB_MODULE(_prover, module) { prover::bind(module); }
