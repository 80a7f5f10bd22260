#include "prover/move_graph.hpp"

#include <algorithm>
#include <new>
#include <unordered_set>

#include "checker/position/notation.hpp"
#include "prover/cost.hpp"

namespace prover {

using checker::scramble;

MoveGraph::MoveGraph(checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, std::function<void()> on_step)
    : misere_(rules.misere), plays_(rules, rewrites), slots_(1024), pool_{0} {
    plays_.on_step(std::move(on_step));
}

SumId MoveGraph::read(const checker::Statement& statement) {
    plays_.read(statement, own_);
    const SumId sum = append(own_, 0, 0);
    for (size_t place = 0; place < parts(sum).size(); ++place)
        texts_.try_emplace(parts(sum)[place], write_part(own_, place));
    return sum;
}

const checker::Statement& MoveGraph::write(NodeId node) {
    if (const auto known = texts_.find(node); known != texts_.end()) return known->second;
    plays_.read(write(nodes_[node].parent), own_);
    plays_.play(own_, nodes_[node].move, child_);
    return texts_[node] = write_part(child_, nodes_[node].place);
}

checker::Statement MoveGraph::write_part(const checker::Sum& sum, size_t place) const {
    if (misere_) return plays_.write(sum);
    return {checker::spell(*sum.lands[place].land), {}, 0, false, {}, {}};
}

void MoveGraph::expand(NodeId node) {
    if (nodes_[node].end != 0) return;
    plays_.read(write(node), own_);
    const auto self = static_cast<SumId>(pool_.size());
    pool_.insert(pool_.end(), {256, node});
    std::unordered_set<uint64_t> seen;
    plays_.any_move(own_, child_, false, [&](checker::Move move) {
        const SumId sum = append(child_, node, move);
        uint64_t hash = heap(sum);
        for (const NodeId part : parts(sum)) hash += nodes_[part].hash;
        if (!seen.insert(hash).second) {
            pool_.resize(sum);
            return false;
        }
        for (const NodeId part : parts(sum)) {
            if (nodes_[part].parents < UINT16_MAX) ++nodes_[part].parents;
        }
        return false;
    });
    nodes_[node].self = self;
    nodes_[node].end = static_cast<SumId>(pool_.size());
}

size_t MoveGraph::bytes() const {
    constexpr size_t kTextBytes = 224;
    return plays_.bytes() + nodes_.size() * sizeof(Node) + (slots_.size() + pool_.capacity()) * sizeof(NodeId) +
           texts_.size() * kTextBytes;
}

SumId MoveGraph::append(const checker::Sum& sum, NodeId parent, checker::Move move) {
    if (pool_.size() > INT32_MAX) throw std::bad_alloc();
    const auto id = static_cast<SumId>(pool_.size());
    if (!misere_) {
        pool_.push_back(static_cast<uint32_t>(256 * sum.lands.size() + sum.heap));
        for (size_t place = 0; place < sum.lands.size(); ++place) {
            const checker::Land& land = *sum.lands[place].land;
            const NodeId part = intern({hash_of(land), move, parent, static_cast<uint16_t>(place), 0, -1});
            if (nodes_[part].cost < 0) nodes_[part].cost = static_cast<float>(std::min(land_cost(land), 1e30));
            pool_.push_back(part);
        }
    } else if (plays_.is_subject(sum)) {
        uint64_t hash = 0;
        for (const checker::Sum::Part& part : sum.lands) hash += hash_of(*part.land);
        for (const checker::Tree tree : sum.trees) hash += scramble(scramble(tree));
        const auto cost = static_cast<float>(std::min(size_of(sum, plays_.trees()).cost(), 1e30));
        pool_.insert(pool_.end(), {256 + sum.heap, intern({scramble(hash), move, parent, 0, 0, cost})});
    } else {
        pool_.push_back(plays_.value(sum).value_or(0));
    }
    return id;
}

NodeId MoveGraph::intern(const Node& node) {
    const auto slot_for = [&](uint64_t hash) -> NodeId& {
        size_t at = hash & (slots_.size() - 1);
        while (slots_[at] != 0 && nodes_[slots_[at] - 1].hash != hash) at = (at + 1) & (slots_.size() - 1);
        return slots_[at];
    };
    if (2 * nodes_.size() >= slots_.size()) {
        slots_.assign(2 * slots_.size(), 0);
        for (NodeId id = 0; id < nodes_.size(); ++id) slot_for(nodes_[id].hash) = id + 1;
    }
    NodeId& slot = slot_for(node.hash);
    if (slot == 0) {
        nodes_.push_back(node);
        slot = static_cast<NodeId>(nodes_.size());
    }
    return slot - 1;
}

// The checker's own hash leaves many lands alike, for its matcher to tell apart. This refines the colours further, and
// notes which boundaries of a region run the same way.
uint64_t MoveGraph::hash_of(const checker::Land& land) {
    constexpr int kRounds = 2;
    colours_.resize(land.corners.size());
    refined_.resize(land.corners.size());
    std::ranges::transform(land.corners, colours_.begin(), &checker::Corner::colour);
    for (int round = 0; round < kRounds; ++round) {
        for (const checker::Region& region : land.regions) {
            // The hashes of some boundaries, read forwards and backwards.
            const auto read = [&](int begin, int end) {
                std::pair<uint64_t, uint64_t> both;
                for (const checker::Boundary& boundary : std::span(land.boundaries).subspan(begin, end - begin)) {
                    for (int i = boundary.begin; i < boundary.end; ++i) {
                        both.first += scramble(3 * colours_[i] + colours_[boundary.after(i)]);
                        both.second += scramble(3 * colours_[boundary.after(i)] + colours_[i]);
                    }
                }
                return both;
            };
            auto [forwards, backwards] = read(region.begin, region.end);
            for (int b = region.begin; b < region.end; ++b) {
                // In a non-orientable region, each boundary may be turned by itself.
                if (region.surface < 0) std::tie(forwards, backwards) = read(b, b + 1);
                const checker::Boundary& boundary = land.boundaries[b];
                for (int i = boundary.begin; i < boundary.end; ++i) {
                    refined_[i] = scramble(colours_[i] + scramble(forwards + colours_[boundary.after(i)]) +
                                           scramble(backwards + colours_[boundary.after(i, -1)]));
                }
            }
        }
        for (size_t i = 0; i < colours_.size(); ++i) {
            const int twin = land.corners[i].twin;
            colours_[i] = scramble(3 * refined_[i] + (twin == checker::kNone ? 0 : refined_[twin]));
        }
    }
    uint64_t hash = land.hash;
    for (const uint64_t colour : colours_) hash += colour;
    return scramble(hash);
}

}  // namespace prover
