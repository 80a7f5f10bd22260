#include "game/graph/graph_moves.hpp"

#include <algorithm>
#include <bit>

#include "base/pages.hpp"

namespace sprouts {
namespace {

// A move's win rate is a moving average over about this many tries.
constexpr int kWinRateMemory = 8;

}  // namespace

bool GraphMoves::generate(std::string_view keys, GraphSink& sink, size_t skipped) {
    take_up(keys, sink);
    for (place_ = skipped; place_ < cutting_.size(); ++place_) {
        if (!play(cutting_[place_])) return false;
    }
    return play_the_others(skipped);
}

bool GraphMoves::generate_best_first(std::string_view keys, GraphSink& sink) {
    take_up(keys, sink);
    untried_.resize(cutting_.size());
    for (uint32_t place = 0; place < cutting_.size(); ++place) {
        untried_[place] = uint64_t{cutting_[place].move->win_rate} << 32 | ~place;
    }
    for (size_t tried = 0; tried < cutting_.size(); ++tried) {
        // Most positions need only the first few, so the rest are sorted only then.
        constexpr size_t kPicked = 4;
        if (tried == kPicked) std::ranges::sort(untried_, std::greater{});
        uint64_t best = 0;
        if (tried < kPicked) {
            for (const uint64_t each : untried_) best = std::max(best, each);
        } else {
            best = untried_[tried - kPicked];
        }
        place_ = static_cast<uint32_t>(~best);
        if (tried < kPicked) untried_[place_] = 0;
        const bool wins = !play(cutting_[place_]);
        uint16_t& rate = cutting_[place_].move->win_rate;
        rate = static_cast<uint16_t>(rate - (rate + kWinRateMemory - 1) / kWinRateMemory +
                                     (wins ? UINT16_MAX / kWinRateMemory : 0));
        if (wins) return false;
    }
    return play_the_others(0);
}

// Loads a position, and lists the moves that cut it.
void GraphMoves::take_up(std::string_view keys, GraphSink& sink) {
    RegionGraph& graph = *graph_;
    graph.load(keys);
    sink_ = &sink;
    label_cycles();
    visits_.clear();
    size_t count = 0;
    for (int region = graph.region_count(); region-- > 0;) {
        const Visit& visit = visits_.emplace_back(region, symmetries_of(region), graph.moves_in(region, on_new_move_));
        for (const RegionMove& move : visit.moves) {
            if (move.lost_ports[0] == RegionMove::kNoPort) break;
            if (count == room_.size()) room_.resize(2 * count + 1);
            room_[count] = {&move, region};
            count += static_cast<size_t>(cuts(region, move) & ((move.repeats & visit.symmetries) == 0));
        }
    }
    cutting_ = std::span(room_).first(count);
}

bool GraphMoves::play_the_others(size_t skipped) {
    place_ = cutting_.size();
    for (const auto& [region, symmetries, moves] : visits_) {
        for (const RegionMove& move : moves) {
            if (&move != &moves.back()) (&move)[1].prefetch();
            if ((move.repeats & symmetries) != 0 || (move.lost_ports[0] != RegionMove::kNoPort && cuts(region, move)))
                continue;
            if (place_ >= skipped && !play({&move, region})) return false;
            ++place_;
        }
    }
    return true;
}

// Gives each end a bit for each fundamental cycle through it. A bridge has none, and two ends that cut the graph
// together have the same. In a key each region but a land's first is joined to an earlier one, which gives the spanning
// tree. All this only orders the moves, so it does no harm that bits are shared beyond 32 cycles.
void GraphMoves::label_cycles() {
    const RegionGraph& graph = *graph_;
    cycles_.assign(graph.end_count(), 0);
    uint32_t next_cycle = 1;
    for (int region = graph.region_count(); region-- > 0;) {
        int uplink = -1;
        uint32_t through = 0;
        graph.for_each_end(region, [&](End end) {
            if (graph.beyond(end) < region && uplink < 0) {
                uplink = end;
            } else if (graph.beyond(end) < region) {
                cycles_[end] = cycles_[graph.mate(end)] = std::exchange(next_cycle, std::rotl(next_cycle, 1));
            }
            through ^= cycles_[end];
        });
        if (uplink >= 0) cycles_[uplink] = cycles_[graph.mate(static_cast<End>(uplink))] = through;
    }
}

// Whether a move, which must lose a port, cuts the land in two.
inline bool GraphMoves::cuts(int region, const RegionMove& move) const {
    const uint32_t* cycles = &cycles_[graph_->first_end(region)];
    const auto [one, other] = move.lost_ports;
    const bool has_two = other != RegionMove::kNoPort;
    const uint32_t first = cycles[one];
    const uint32_t second = cycles[has_two ? other : one];
    return (first == 0) | (second == 0) | (has_two & (first == second));
}

uint64_t GraphMoves::symmetries_of(int region) const {
    const RegionType& type = graph_->type(region);
    const End first = graph_->first_end(region);
    uint64_t held = 0;
    for (size_t index = 1; index < type.symmetry_count; ++index) {
        bool holds = true;
        for (End end = first; const uint16_t port : type.symmetry(index)) {
            holds = holds && interchangeable(end++, static_cast<End>(first + port));
        }
        held |= uint64_t{holds} << index;
    }
    return held;
}

// Whether what lies beyond two ends of a region can be swapped: they lead to twin ports of one neighbour, or to equal
// regions with no other port.
bool GraphMoves::interchangeable(End a, End b) const {
    const RegionGraph& graph = *graph_;
    if (graph.beyond(a) == graph.beyond(b)) return graph.port(graph.mate(a)).twin == graph.port(graph.mate(b)).twin;
    const RegionType& type = graph.type(graph.beyond(a));
    return type.ports.size() == 1 && &type == &graph.type(graph.beyond(b));
}

bool GraphMoves::play(Choice choice) {
    const unsigned offset = graph_->play(choice.region, *choice.move);
    const bool go_on = sink_->take(keys_->split(*graph_), *graph_, offset);
    graph_->undo();
    return go_on;
}

}  // namespace sprouts
