// Simulates workers with many threads on one core.
//
// A solver's searchers take turns, an expansion at a time, on its real table. Each has a clock, which is charged for
// what its step did, and the one whose clock is earliest goes next. So a thread sees another's result only once that
// would be finished. scripts/bench/virtual_cluster.py adds the messages between workers.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "solver/solver.hpp"

namespace sprouts {

class Simulator {
public:
    // One amount each for expansions, moves, misère children and surveyed options.
    using Amounts = std::array<double, 4>;

    // The charges are in seconds. With none, the simulator charges each step its real CPU time, and gathers the sums
    // below. A solver that has more threads than `cores` gives each a core for `time_slice` seconds in turn.
    Simulator(const std::optional<Amounts>& charges, size_t cores, double time_slice)
        : charges_(charges), cores_(std::max<size_t>(cores, 1)), time_slice_(time_slice) {}

    // The solver's searches are simulated from now on.
    void adopt(Solver& solver);
    // How long the searches since the last call would have taken.
    double take_seconds() { return std::exchange(elapsed_, 0); }
    // The part of `seconds_searching` that went into first expansions of the couples in the node's proof. This
    // overwrites the table's marks, so neither the solver nor the simulator may be used afterwards.
    double seconds_in_proof(Solver& solver, const Node& node);

    // Over all threads of all solvers.
    double seconds_searching = 0;
    double seconds_keeping = 0;    // in steps that expanded nothing
    double seconds_repeating = 0;  // in steps whose couple some thread had expanded before

    // The normal equations of the least-squares fit of the charges to the steps' real times: count_products * charges =
    // timed_counts.
    std::array<Amounts, 4> count_products{};
    Amounts timed_counts{};

private:
    std::optional<double> step(Searcher& searcher, double now);
    double charge(const Amounts& step, double began);
    void take_turns(std::span<const std::unique_ptr<Searcher>> searchers);

    std::optional<Amounts> charges_;
    size_t cores_;
    double time_slice_;
    double elapsed_ = 0;
    std::unordered_map<uint64_t, float> first_steps_;  // seconds, by a couple's hash plus its heap
};

}  // namespace sprouts
