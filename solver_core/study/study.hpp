// What a traced search teaches: where its work went, and how the guesses should have been. Benchmarks and training use
// this; a run does not.
#pragma once

#include <string>
#include <vector>

#include "search/solver.hpp"

namespace sprouts {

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

// Of the traced search of a couple, which must be settled.
Waste measure_waste(Solver& solver, const Node& node, unsigned heap);

// A row of training data, for a couple that the traced search entered. EXAMPLE in scripts/train/network.py reads it.
struct Example {
    Sizes sizes;
    float work;         // the expansions under it
    float odds;         // that it is lost: 0 if it was refuted, and 1 if it was proved
    uint16_t open;      // a bit for each output that the facts allow
    uint16_t features;  // how many of the features are its own
    uint8_t heap;
    Score score;          // as first guessed
    uint16_t stands_for;  // how many rows; most wins that took one expansion are left out
};
static_assert(sizeof(Example) == 32);

struct Examples {
    std::vector<Example> rows;
    std::vector<Feature> features;
};

Examples make_examples(Solver& solver);
// A row for each packed fact, and for a sample of the children of each value that took `parent_work`. These stand for
// no rows, so they teach values and not costs.
Examples make_examples(Solver& solver, std::string_view facts, uint32_t parent_work);

}  // namespace sprouts
