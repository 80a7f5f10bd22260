// One thread's work on a proof.
//
// Each fact brings duties: an answer to each of its moves, and a move to each lower value. If the facts already in the
// proof can meet a duty, they do. Otherwise the builder adds the cheapest new fact that the oracle says is true. So of
// all that a run has kept, the proof takes only what it needs.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "checker/reply_order.hpp"
#include "prover/cost.hpp"
#include "prover/ledger.hpp"
#include "prover/oracle.hpp"

namespace prover {

using checker::Move;
using checker::Statement;
using checker::Sum;

constexpr Move kNoReply = std::numeric_limits<Move>::max();

// The oracle's answers contradict the rules.
struct FalseAnswer : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct OverShare {};

// What a fact can be about, for the oracle.
Candidate candidate_of(const Statement& statement, unsigned heap);

class ProofBuilder {
public:
    // What each thread but the first takes beside its facts: mostly the heap that it keeps from the oracle's searches.
    static constexpr size_t kThreadBytes = size_t{10} << 20;

    ProofBuilder(checker::Rules rules, const checker::Rewriter& rewriter, Ledger& ledger, Oracle& oracle,
                 size_t memory);

    // Starts a round of work. The ledger must have no found facts yet. During the round, the builder throws Unfinished
    // if `stop` is set, and OverShare if the ledger and this many `builders` of its own size would not fit in the
    // memory.
    void begin(const sprouts::Flag& stop, size_t builders);
    // Finds facts that meet an entry's duties. Gives its statement, or none if it repeats an earlier entry.
    std::optional<Statement> support(int number);
    // The rewrites that the statements need, except those returned by earlier calls.
    std::vector<checker::Rewrite> take_rewrites() { return std::exchange(new_rewrites_, {}); }

private:
    // One thing that a claim or a fact needs shown of a sum.
    struct Duty {
        enum Kind : uint8_t {
            deny,    // that it does not have `value`
            reach,   // that it has a move to `value`
            affirm,  // that it has `value`
        };

        Kind kind;
        unsigned value;
        Move reply = kNoReply;  // none where the facts give the value outright
    };

    // A sum that would meet a duty if it had this value: the result of a move, or with kNoReply the duty's own sum.
    struct Offer {
        Move move;
        unsigned value;
        double cost;
        uint64_t hash;
    };

    void stop_if_needed() const;
    void catch_up();
    int enter(const Statement& statement);
    void support_fact();
    void support_claim(ProofEntry::Kind kind);
    std::string winning_move();
    Move fulfil(Duty duty, Sum& sum);
    bool meet(Duty& duty, const Sum& sum);
    void keep_applied();
    bool learn_easier_lands(const Duty& duty, const Sum& sum);
    void offer(Move move, const Sum& sum, unsigned value);
    void complete_offers(const Duty& duty, const Sum& sum);
    void learn_from_offers(Duty& duty, const Sum& sum);
    void learn_land(const std::string& land);
    void learn(const Statement& statement);
    unsigned heap_beside(const Sum& sum, unsigned value);
    double cost_of(const Sum& sum, unsigned value);
    Candidate candidate(const Sum& sum, unsigned value);
    [[noreturn]] void refute() const;

    checker::Rules rules_;
    Ledger& ledger_;
    Oracle& oracle_;
    size_t memory_;
    size_t builders_ = 1;
    const sprouts::Flag* stop_ = nullptr;
    checker::FactIndex facts_;
    checker::ReplyOrder reply_order_;
    size_t seen_shared_ = 0;
    size_t seen_found_ = 0;
    std::vector<int> numbers_;  // for each fact of the index, the first shared entry that states it, if any yet
    std::vector<const checker::Rewrite*> applied_;  // since a move was last kept or given up
    std::unordered_set<const checker::Rewrite*> used_;
    std::vector<checker::Rewrite> new_rewrites_;
    int number_ = 0;  // of the entry in hand
    Statement statement_;
    std::vector<Offer> offers_;
    Sum own_;
    Sum option_;
    Sum reply_;
    Sum known_;
    Sum learnt_;
};

}  // namespace prover
