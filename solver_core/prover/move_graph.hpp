// The checker's moves as a graph in memory, which grows on request. The minimiser looks at each move many times.
//
// A node is what a fact can be about: a land, or in misère play a whole sum. Nodes are told apart by a hash alone.
// Should two ever share one, the builder, which has the last word on the facts, would add those that are missing.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "checker/fact_index.hpp"

namespace prover {

using NodeId = uint32_t;
// The place of a sum of nodes in the graph's pool.
using SumId = uint32_t;

class MoveGraph {
public:
    struct Node {
        uint64_t hash;
        checker::Move move;  // it was first met as part `place` of what this move of `parent` leaves
        NodeId parent;
        uint16_t place;
        uint16_t parents;  // how many children of expanded nodes have it as a part
        float cost;        // see cost.hpp
        SumId self = 0;    // once it is expanded: the sum of just this node, which its children follow
        SumId end = 0;
    };

    MoveGraph(checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, std::function<void()> on_step);

    // The sum that a statement is about.
    SumId read(const checker::Statement& statement);
    // The node as a statement, with no value.
    const checker::Statement& write(NodeId node);
    void expand(NodeId node);

    // Calls `test` for the distinct children of a node, until it holds for one. It may expand other nodes.
    template <class Test>
    bool any_child(NodeId node, Test test) {
        expand(node);
        const SumId end = nodes_[node].end;
        for (SumId sum = next(nodes_[node].self); sum < end; sum = next(sum)) {
            if (test(sum)) return true;
        }
        return false;
    }

    // A sum's value is the xor of its heap and its parts' values. The span lasts until the graph grows.
    [[nodiscard]] unsigned heap(SumId sum) const { return pool_[sum] & 0xff; }
    [[nodiscard]] std::span<const NodeId> parts(SumId sum) const { return {&pool_[sum] + 1, pool_[sum] >> 8}; }
    [[nodiscard]] const Node& node(NodeId id) const { return nodes_[id]; }
    [[nodiscard]] size_t size() const { return nodes_.size(); }
    [[nodiscard]] size_t bytes() const;

private:
    [[nodiscard]] SumId next(SumId sum) const { return sum + 1 + (pool_[sum] >> 8); }
    SumId append(const checker::Sum& sum, NodeId parent, checker::Move move);
    NodeId intern(const Node& node);
    uint64_t hash_of(const checker::Land& land);
    checker::Statement write_part(const checker::Sum& sum, size_t place) const;

    bool misere_;
    checker::FactIndex plays_;  // used only to play moves, so it has no facts
    std::deque<Node> nodes_;
    std::vector<NodeId> slots_;   // open addressing: 1 + a node, or 0
    std::vector<uint32_t> pool_;  // for each sum: 256 * its count of parts + its heap, then the parts
    std::unordered_map<NodeId, checker::Statement> texts_;
    std::vector<uint64_t> colours_;
    std::vector<uint64_t> refined_;
    checker::Sum own_;
    checker::Sum child_;
};

}  // namespace prover
