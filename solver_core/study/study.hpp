// Where the work of a traced search went. Benchmarks use this; a run does not.
#pragma once

#include <string>
#include <vector>

#include "solver/solver.hpp"

namespace sprouts {

// Leaves marks on just the entries that this node's proof uses. The search has marked those of every costly fact.
void mark_proof(Solver& solver, const Node& node);

// A couple that the search entered from its proof, and that the proof does not use.
struct Detour {
    Node node;
    unsigned heap;
    unsigned depth;
    uint64_t expansions;  // at and below it, but for those that the proof uses
    float odds;           // that it is lost: 0 if it was refuted, and 1 if it was proved
};

struct Waste {
    uint64_t in_proof = 0;
    std::vector<Detour> detours;
};

// Measures the waste in the traced search of a couple, which must be settled.
Waste measure_waste(Solver& solver, const Node& node, unsigned heap);

}  // namespace sprouts
