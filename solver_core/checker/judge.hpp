// Checks one statement at a time, on one thread.
//
// A position has value k exactly when it has a move to each value below k, and none to k. A move does not lead to k if
// the facts give what it leaves another value, or if some reply from there does lead to k.
//
// Each fact is checked on the word of others, but only of facts with a lower Measure (fact_index.hpp). The checker
// tests this at every use. Measures are pairs of natural numbers in dictionary order, so by induction on them, if all
// facts pass then all are true. docs/proofs.md shows why no true proof fails this test.
#pragma once

#include <optional>
#include <string>

#include "checker/fact_index.hpp"
#include "checker/recall.hpp"
#include "checker/reply_order.hpp"
#include "checker/sum_set.hpp"

namespace checker {

// Why a statement fails, or nothing if it passes.
using Cause = std::optional<std::string>;

class Judge {
public:
    // It remembers moves only in what the index leaves of `memory`.
    Judge(FactIndex& index, size_t memory) : index_(index), memory_(memory), recall_(index) {}

    // Both throw Refusal.
    Cause fact(const Statement& statement);
    Cause claim(const Statement& statement);

private:
    static constexpr size_t kMostRecalledBytes = size_t{256} << 20;
    static constexpr size_t kOrderBytes = size_t{1} << 19;

    Cause winning_move(const Statement& claim);
    Cause by_its_moves(const Statement& statement, unsigned heap, bool recalling);
    bool any_option(bool recalling, const Recall::Test& test);
    bool has_reply(const Sum& sum, unsigned k, const std::vector<Move>& hints, size_t turn);
    bool finds_reply(const Sum& sum, unsigned k);
    bool finds_reply_in_new_land(const Sum& sum, size_t part, unsigned k);
    void require_lower(const Sum& after, const Sum& before) const;
    void begin();

    FactIndex& index_;
    size_t memory_;
    Recall recall_;
    ReplyOrder order_{kOrderBytes};
    SumSet met_;     // the sums for which this statement has needed a reply
    int begun_ = 0;  // how many statements
    Sum own_;
    Sum option_;
    Sum reply_;
};

}  // namespace checker
