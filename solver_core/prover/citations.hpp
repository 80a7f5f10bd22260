// Which facts each statement of a proof rests on, for drawing it.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "checker/check.hpp"

namespace prover {

// For each of the facts and then the claims, which must have passed the checker: the numbers of the facts that it uses.
inline std::vector<std::set<int>> list_citations(checker::FactIndex index, const checker::Statements& facts,
                                                 const checker::Statements& claims) {
    checker::Sum own;
    checker::Sum option;
    checker::Sum reply;
    for (int number = 0; number < static_cast<int>(facts.size()); ++number) {
        const checker::Statement fact = facts[number];
        index.read(fact, own);
        index.add(own, fact.value, number);
    }
    std::vector<std::set<int>> cited;
    const auto cite = [&] { cited.back().insert(index.cited().begin(), index.cited().end()); };
    for (size_t number = 0; number < facts.size(); ++number) {
        const checker::Statement fact = facts[number];
        cited.emplace_back();
        index.read(fact, own);
        auto hint = fact.hints.begin();
        index.any_move(own, option, false, [&](checker::Move /*move*/) {
            const checker::Move move = *hint++;
            if (index.value(option) || (index.play(option, move, reply) && index.value(reply))) cite();
            return false;
        });
    }
    for (size_t number = 0; number < claims.size(); ++number) {
        const checker::Statement claim = claims[number];
        cited.emplace_back();
        index.read(claim, own);
        if (index.value(own)) cite();
        if (claim.move.empty()) continue;
        index.read_rewritten(claim.move, reply);
        if (index.value(reply)) cite();
    }
    return cited;
}

}  // namespace prover
