// The children of a position, as the search makes them.
//
// Five positions in six are won by a move that cuts them into lands whose values are known, so the moves that cut come
// first. When they are sorted by how often each has won in other positions, the winner is on average the second of
// twenty. Of the moves that a symmetry of a region and its neighbours maps to each other, only one is played.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "game/graph/graph_keys.hpp"
#include "game/graph/region_graph.hpp"

namespace sprouts {

class GraphSink {
public:
    virtual ~GraphSink() = default;
    // Receives one move, which leaves the `lands` of `child` beside a nim heap of `offset`. They are valid only during
    // the call. Return false to get no more moves.
    virtual bool take(std::span<const Land> lands, const RegionGraph& child, unsigned offset) = 0;
};

class GraphMoves {
public:
    GraphMoves(Rules rules, size_t cache_bytes, RegionChanges::OnNewMove on_new_move)
        : graph_(std::make_unique<RegionGraph>(rules, cache_bytes)), on_new_move_(std::move(on_new_move)) {}

    // Gives `sink` the children of the position whose lands have these `keys`, always in the same order. The first
    // `skipped` children are left out. Returns false if the sink asked to stop.
    bool generate(std::string_view keys, GraphSink& sink, size_t skipped = 0);
    // The same children, for a sink that stops at a winning one. The order changes with what has won.
    bool generate_best_first(std::string_view keys, GraphSink& sink);

    // Of the move that the sink is being given: its place in the order of `generate`, and whether it is one that cuts.
    [[nodiscard]] size_t place() const { return place_; }
    [[nodiscard]] bool is_cutting() const { return place_ < cutting_.size(); }

    // The lands of a position, with the search's keys. They and `graph` are valid until the next call.
    template <class Source>
    std::span<const Land> lands_of(Source&& position) {
        graph_->load(position);
        return keys_->split(*graph_);
    }
    [[nodiscard]] const RegionGraph& graph() const { return *graph_; }

private:
    using End = RegionGraph::End;

    struct Visit {
        int region;
        uint64_t symmetries;  // a bit for each that holds in this position
        std::span<const RegionMove> moves;
    };

    struct Choice {
        const RegionMove* move;
        int region;
    };

    void take_up(std::string_view keys, GraphSink& sink);
    void label_cycles();
    [[nodiscard]] bool cuts(int region, const RegionMove& move) const;
    [[nodiscard]] uint64_t symmetries_of(int region) const;
    [[nodiscard]] bool interchangeable(End a, End b) const;
    bool play_the_others(size_t skipped);
    bool play(Choice choice);

    std::unique_ptr<RegionGraph> graph_;
    std::unique_ptr<GraphKeys> keys_ = std::make_unique<GraphKeys>();
    RegionChanges::OnNewMove on_new_move_;
    GraphSink* sink_ = nullptr;
    size_t place_ = 0;
    std::vector<Visit> visits_;
    std::span<const Choice> cutting_;  // in `room_`
    std::vector<Choice> room_;
    std::vector<uint64_t> untried_;  // for the cutting moves: win rate, then the complement of the index
    std::vector<uint32_t> cycles_;   // by end
};

}  // namespace sprouts
