// The solver, as the builder sees it: it says which positions have which values. Nothing in this folder has to be
// trusted, since a wrong answer cannot get past the checker.
//
// The oracle's own solver knows the proofs that runs have kept, so most answers are look-ups, and it searches for the
// rest. A second solver, the guide, knows the store's indexed facts. Those came without their proofs, and a search that
// knows them is drawn to them, which can make a proof dozens of times as large. So the guide is asked last.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "solver/solver.hpp"

namespace prover {

// In normal play, lands whose values would have to xor to `heap`. In misère play, a sum that would have to have that
// value: first its large lands, which may be none, and then a text for each of its trees.
struct Candidate {
    std::vector<std::string> texts;
    unsigned heap = 0;

    bool operator==(const Candidate&) const = default;
};

// Thrown by a question that cannot be answered within the allowance. The solvers keep what they have found.
struct Unfinished {};

constexpr uint64_t kNoLimit = UINT64_MAX;

// Only one thread at a time asks the oracle, and a search for the answer uses all of the solver's threads.
class Oracle {
public:
    struct Allowance {
        uint64_t budget = kNoLimit;  // of expansions, for all the questions
        std::chrono::steady_clock::time_point deadline;
        uint64_t patience = kNoLimit;  // the work that a node gets before the guide is asked
        bool has_guide = false;        // the guide has been given the store's facts
        const sprouts::Flag* stop = nullptr;
    };

    // With `rewriting`, the oracle prefers positions that the solver has not rewritten, whose proofs the checker can
    // follow.
    Oracle(sprouts::Game& game, sprouts::Solver& own, sprouts::Solver& guide, bool rewriting)
        : game_(game), own_(own), guide_(guide), rewriting_(rewriting) {}

    // Sets the allowance, and resets `expansions` and `wants_guide`.
    void allow(const Allowance& allowance);
    [[nodiscard]] uint64_t expansions() const { return expansions_; }
    [[nodiscard]] bool wants_guide() const { return wants_guide_; }

    bool holds(const Candidate& candidate);
    // Like `holds`, but never asks the guide. Returns none if some node needs more than `work`.
    std::optional<bool> test(const Candidate& candidate, uint64_t work);
    // Takes a candidate as true.
    void tell(const Candidate& candidate);
    // The value of the candidate's positions, whatever its heap.
    unsigned value(const Candidate& candidate);
    // The index of the one land whose value will not be asked for. The lands must be sorted, cheapest to prove first.
    size_t hardest(const Candidate& couple);
    // The index of a true option of the couple, or none. `option(i)` spells option i, for i below `count`, cheapest to
    // prove first. Few options are looked at, so each is spelled only on request.
    std::optional<size_t> choose(const Candidate& couple, const std::function<Candidate(size_t)>& option, size_t count);

private:
    // A candidate in the solver's terms. Its `offset` includes the heap, so it is true if it is lost.
    struct Question : sprouts::Sum {
        bool exact = true;  // the solver has not rewritten it
    };

    Question read(const Candidate& candidate);
    bool answer(const Question& question);
    std::optional<bool> settle(sprouts::Solver& solver, const Question& question, uint64_t work);
    std::optional<size_t> search_for_choice(sprouts::Solver& solver, const std::vector<Question>& options,
                                            uint64_t work);
    sprouts::Solver& guide();
    void take_values(const Question& question);

    sprouts::Game& game_;
    sprouts::Solver& own_;
    sprouts::Solver& guide_;
    bool rewriting_;
    std::recursive_mutex mutex_;
    Allowance allowance_;
    uint64_t expansions_ = 0;
    bool wants_guide_ = false;
};

}  // namespace prover
