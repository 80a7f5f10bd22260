// Checks a list of statements against each other.
//
// A position has value k exactly when it has a move to each value below k, and none to k. A move does not lead to k if
// the facts give what it leaves another value, or if some reply from there does lead to k.
//
// Each fact is checked on the word of others, but only of facts with a lower Measure (fact_index.hpp). The checker
// tests this at every use. Measures are pairs of natural numbers in dictionary order, so by induction on them, if all
// facts pass then all are true. docs/proofs.md shows why no true proof fails this test.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "checker/fact_index.hpp"

namespace checker {

struct Fault {
    size_t statement;
    std::string cause;
    bool malformed = false;
};

// The facts to check: every `step`-th from `first`, below `end`. The others are taken on trust.
struct Share {
    size_t first = 0;
    size_t end = SIZE_MAX;
    size_t step = 1;

    [[nodiscard]] bool has(size_t fact) const { return fact >= first && fact < end && (fact - first) % step == 0; }
};

struct Limits {
    size_t threads;
    size_t memory;  // the statements count too; each thread grows its own trees, so fewer run if theirs would not fit
    Share share;    // every share checks all the rewrites and claims
};

// The first fault among the rewrites, facts and claims, which are numbered in that order. Only claims may be denied.
// `report` is called many times a second, on the caller's thread, with how many of the first facts and claims
// have passed. It may throw to end the work.
std::optional<Fault> check(Rules rules, const std::vector<Rewrite>& rewrites, const Statements& facts,
                           const Statements& claims, Limits limits, const std::function<void(size_t)>& report);

}  // namespace checker
