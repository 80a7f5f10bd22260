// Makes a proof smaller, by simulated annealing.
//
// A step bans one fact, and meets the duties that rested on it in other ways: by facts that the proof has, or else by
// new ones, which bring their own duties. Facts that nothing uses then go. The step stands if the proof is no larger,
// or by chance if it is a little larger, and otherwise is undone. New facts are chosen as in set cover: cheap ones that
// meet many of the open duties at once, with some noise. How many facts each one brought is remembered for its next
// turn.
#pragma once

#include <atomic>
#include <random>
#include <unordered_map>
#include <vector>

#include "prover/ledger.hpp"
#include "prover/move_graph.hpp"
#include "prover/oracle.hpp"

namespace prover {

class Minimiser {
public:
    using Statements = checker::Statements;

    // The facts must prove the claims. Past `memory`, `improve` throws std::bad_alloc.
    Minimiser(checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, Oracle& oracle, Statements claims,
              Statements facts, size_t memory);

    // Works until the deadline or a stop, and a later call goes on. False once there seems to be no more to gain.
    bool improve(const Oracle::Allowance& allowance);
    // The size of the smallest proof so far, which any thread may read, and that proof's facts.
    [[nodiscard]] size_t least() const { return least_; }
    [[nodiscard]] const std::vector<ProofEntry>& best() const { return best_; }

private:
    static constexpr int kUnmet = -2;
    static constexpr int kByValue = -1;
    static constexpr uint8_t kOut = 0xff;

    // How a duty is met: by the values of its sum's parts, or by a child of one part with the values of the others.
    struct Way {
        int part = kUnmet;
        SumId child = 0;
    };

    struct Duty {
        enum Kind : uint8_t { deny, reach, affirm };  // as in proof_builder.hpp

        SumId sum;
        Kind kind;
        uint8_t value;
        Way way{};
    };

    // What is kept on a node once it has been considered as a fact.
    struct Fact {
        uint32_t tried = 0;  // the most expansions that it has been allowed
        float brings = 0;    // about how many facts it adds to the proof, itself included; 0 if it never has
        int uses = 0;
        uint32_t first_duty = 0;
        uint32_t end_duty = 0;
        std::vector<uint32_t> users{};  // duties that rest on it, or once did
    };

    // A way to meet a duty that needs new facts. Their values must xor to `heap`; or for a way by value, to anything
    // else.
    struct Offer {
        uint32_t duty;
        Way way;
        unsigned heap;
        NodeId dearest;
        float score;
    };

    // A change that can be undone: to a duty's way, or else to a node's value in the proof.
    struct Change {
        uint32_t duty;
        Way way;
        NodeId node;
        uint8_t value;
    };

    void load();
    void sweep();
    void step(NodeId banned, bool may_polish);
    bool repair(std::vector<uint32_t> open, size_t most);
    bool take_offers(std::vector<Offer>& offers, size_t most, int& failures, uint64_t work);
    std::vector<Offer> offers_for(const std::vector<uint32_t>& open);
    std::optional<bool> is_true(const Offer& offer, uint64_t work);
    bool take(const Offer& offer, size_t most);
    bool add(NodeId node, size_t most);
    std::vector<uint32_t> duties_of(NodeId node);
    bool meet(uint32_t duty);
    void release(NodeId node);
    size_t count_dependents(NodeId node);
    void set_way(uint32_t duty, Way way, bool noted = true);
    void set_value(NodeId node, uint8_t value, bool noted = true);
    void undo(size_t changes);
    void note_best();
    [[nodiscard]] std::vector<NodeId> members() const;
    [[nodiscard]] uint8_t value_of(NodeId node) const { return node < values_.size() ? values_[node] : kOut; }
    [[nodiscard]] uint32_t wins_of(NodeId node) const { return node < masks_.size() ? masks_[node] : 0; }
    void note_wins(NodeId node, uint32_t wins);
    [[nodiscard]] float estimate(NodeId node) const;
    template <class Visit>
    void each_fact(const Duty& duty, Way way, Visit visit) const;
    template <class Test>
    bool any_way(const Duty& duty, size_t most_lacking, Test test);

    Oracle& oracle_;
    size_t memory_;
    Oracle::Allowance allowance_;
    uint64_t steps_ = 0;
    MoveGraph graph_;
    Statements claims_;
    Statements given_;
    std::vector<uint8_t> values_;  // of each node that is in the proof, and else kOut
    std::vector<uint32_t> masks_;  // what the solver has said of each node
    std::unordered_map<NodeId, Fact> facts_;
    std::vector<Duty> duties_;
    std::vector<Change> changes_;
    size_t size_ = 0;
    NodeId banned_ = 0;
    std::mt19937_64 random_;
    bool is_loaded_ = false;
    std::vector<NodeId> turns_;  // the facts that this sweep has still to ban
    double temperature_ = 0;
    int sweep_ = 0;
    int sweeps_ = 1;  // in this cycle of cooling
    int idle_cycles_ = 0;
    std::atomic<size_t> least_;
    std::vector<ProofEntry> best_;
};

}  // namespace prover
