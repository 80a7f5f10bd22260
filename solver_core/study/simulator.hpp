// Simulates workers with many threads on one core.
//
// A solver's searchers take turns, an expansion at a time, on its real table. Each has a clock, which is charged for
// what its step did, and the one whose clock is earliest goes next. So a thread sees another's result only once that
// would be finished. scripts/bench/simulate_cluster.py adds the messages between workers, and measures the charges.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "solver/solver.hpp"

namespace sprouts {

class Simulator {
public:
    // For expansions, moves, misère children and surveyed options.
    using Amounts = std::array<double, 4>;

    // The charges are in seconds. With none, it charges each step its real CPU time, and gathers the sums below.
    // A solver that has more threads than `cores` gives each a core for `time_slice` seconds in turn.
    Simulator(const std::optional<Amounts>& charges, size_t cores, double time_slice)
        : charges_(charges), cores_(std::max<size_t>(cores, 1)), time_slice_(time_slice) {}

    // Its searches are simulated from now on.
    void adopt(Solver& solver);
    // How long the searches since the last call would have taken.
    double take_seconds() { return std::exchange(elapsed_, 0); }
    // Of `seconds_searching`, those of the first expansions of the couples in a proof of all that the solver knows of
    // the node. It is the last call on that solver and on this.
    double seconds_in_proof(Solver& solver, const Node& node);

    // Over all threads of all solvers.
    double seconds_searching = 0;
    double seconds_keeping = 0;    // in steps that expanded nothing
    double seconds_repeating = 0;  // in steps whose couple some thread had expanded before

    // The two sides of the equations whose solution is the charges that fit the steps' real times best.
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
