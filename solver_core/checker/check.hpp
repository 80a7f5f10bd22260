// Checks a proof: its rewrites, and then its facts and claims on several threads. judge.hpp has the rule.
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
