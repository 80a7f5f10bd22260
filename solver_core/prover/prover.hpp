// Builds a proof, in the checker's own terms, from the answers of an oracle. Nothing here needs to be trusted.
//
// Each fact brings duties: an answer to each of its moves, and a move to each lower value. A duty is met by facts that
// the proof has if it can be, and only otherwise by a new one, the cheapest that the oracle vouches for. Then each fact
// in turn is dropped if every duty that rests on it can be met by the others.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "../checker/book.hpp"

namespace prover {

using checker::Statement;

// Positions whose values would have to xor to a given one.
using Candidate = std::pair<std::vector<std::string>, unsigned>;

struct Oracle {
    std::function<unsigned(const std::string&)> value;
    // Given a couple that is won and its candidates, cheapest first: the place of one that is true, or -1.
    std::function<int(const Candidate&, const std::vector<Candidate>&, const std::vector<double>&)> choose;
    // Called often with the facts finished and the facts so far. It may throw to end the work.
    std::function<void(size_t, size_t)> report;
};

// The oracle's answers contradict the rules.
struct FalseAnswer : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// The facts that prove the claims, with their hints, smallest first.
std::vector<Statement> prove(checker::Rules rules, const std::vector<Statement>& claims, const Oracle& oracle,
                             size_t memory);

}  // namespace prover
