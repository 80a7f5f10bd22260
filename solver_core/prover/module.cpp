// The Python face of the proof builder. _prover.pyi documents it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <set>

#include "prune.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace prover {
namespace {

template <class Method>
void take_method(nb::handle object, const char* name, Method& method) {
    method = nb::cast<Method>(object.attr(name));
}

struct Builder {
    Builder(checker::Rules own_rules, const std::vector<checker::Rewrite>& own_rewrites,
            const std::vector<Statement>& claims, size_t own_memory)
        : rules(own_rules), rewrites(own_rewrites), memory(own_memory), first(rules, rewrites, ledger, memory) {
        for (const Statement& claim : claims) ledger.append({claim, checker::kMostLives, true, {}}, ledger.size());
    }

    void work(nb::handle answers, size_t thread) {
        Oracle oracle;
        take_method(answers, "value", oracle.value);
        take_method(answers, "hardest", oracle.hardest);
        take_method(answers, "choose", oracle.choose);
        const nb::gil_scoped_release released;
        if (thread == 0) return first.work(oracle, 1);
        Clerk clerk(rules, rewrites, ledger, memory);
        clerk.work(oracle, thread + 1);
        note_rewrites(clerk);
    }

    void note_rewrites(const Clerk& clerk) {
        const std::scoped_lock lock(mutex);
        for (const checker::Rewrite& rewrite : clerk.rewrites_used()) used.insert(rewrite);
    }

    std::vector<checker::Rewrite> rewrites_used() {
        note_rewrites(first);
        return {used.begin(), used.end()};
    }

    checker::Rules rules;
    std::vector<checker::Rewrite> rewrites;
    size_t memory;
    Ledger ledger;
    Clerk first;  // its book is kept for pruning
    std::atomic<int> tried{0};
    std::mutex mutex;
    std::set<checker::Rewrite> used;
};

void bind(nb::module_& module) {
    const nb::exception<FalseAnswer> false_answer(module, "FalseAnswer", PyExc_RuntimeError);
    nb::class_<Builder>(module, "Builder")
        .def(nb::init<checker::Rules, const std::vector<checker::Rewrite>&, const std::vector<Statement>&, size_t>(),
             "rules"_a, "rewrites"_a, "claims"_a, "memory"_a)
        .def("work", &Builder::work, "oracle"_a, "thread"_a)
        .def(
            "prune", [](Builder& self) { return prune(self.ledger, self.first, self.tried); },
            nb::call_guard<nb::gil_scoped_release>())
        .def("rewrites", &Builder::rewrites_used)
        .def("stop", [](Builder& self) { self.ledger.stop(); })
        .def_prop_ro("size", [](const Builder& self) { return self.ledger.size(); })
        .def_prop_ro("finished", [](const Builder& self) { return self.ledger.finished(); })
        .def_prop_ro("tried", [](const Builder& self) { return self.tried.load(); });
}

}  // namespace
}  // namespace prover

NB_MODULE(_prover, module) { prover::bind(module); }
