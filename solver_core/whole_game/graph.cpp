#include "whole_game/graph.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "game/graph/graph_moves.hpp"

namespace sprouts {
namespace {

// Numbers the positions that moves leave. An exact key costs several times as much as the search's quick one, and most
// moves lead to a position that has been met. So the quick keys are remembered too, and an exact one is made only for
// a new quick one. Any key describes its position in full, so both kinds can share a map.
class Explorer final : GraphSink {
public:
    Explorer(Variant variant, size_t memory, const Flag& stop)
        : generator_({variant, Reduction::genus}, memory / kRegionShares,
                     [this](size_t bytes, size_t) { check_room(bytes); }),
          memory_(memory),
          stop_(stop) {}

    Graph explore(std::span<const RealPosition> roots) {
        for (const RealPosition& root : roots) graph_.roots.push_back(number_of(root.keys));
        for (size_t next = 0; next < graph_.positions.size(); ++next) {
            children_.clear();
            generator_.generate(graph_.positions[next], *this);
            std::ranges::sort(children_);
            graph_.children.emplace_back(children_.begin(), std::unique(children_.begin(), children_.end()));
            graph_.bytes += graph_.children.back().size() * sizeof(uint32_t);
        }
        return std::move(graph_);
    }

private:
    // Estimates that cover the containers here, and the tables that callers add afterwards.
    static constexpr size_t kBytesPerPosition = 240;
    static constexpr size_t kBytesPerQuickKey = 120;
    // The types of regions get one such share of the memory.
    static constexpr size_t kRegionShares = 16;

    void check_room(size_t more_bytes) const {
        if (stop_) throw Interrupted{};
        if (graph_.bytes + more_bytes > memory_ - memory_ / kRegionShares || graph_.positions.size() > UINT32_MAX / 2) {
            throw LimitError("the game's graph outgrows " + std::to_string(memory_ >> 20) + " MiB of memory, at " +
                             std::to_string(graph_.positions.size()) + " positions");
        }
    }

    bool take(std::span<const Land> found, const RegionGraph& /*child*/, unsigned /*offset*/) override {
        check_room(children_.size() * sizeof(uint32_t));
        lands_.assign(found.begin(), found.end());
        std::ranges::sort(lands_, std::greater{}, [](const Land& land) { return std::pair{land.lives, land.key}; });
        quick_.clear();
        for (const Land& land : lands_) quick_ += land.key;
        if (const auto known = numbers_.find(quick_); known != numbers_.end()) {
            children_.push_back(known->second);
            return true;
        }
        decode(quick_, *board_.position);
        const uint32_t number = children_.emplace_back(number_of(board_.canonizer->exact_keys(*board_.position)));
        if (quick_ != graph_.positions[number]) {
            numbers_.emplace(quick_keys_.emplace_back(quick_), number);
            graph_.bytes += kBytesPerQuickKey + quick_.size();
        }
        return true;
    }

    uint32_t number_of(const std::string& exact) {
        if (const auto known = numbers_.find(exact); known != numbers_.end()) return known->second;
        graph_.bytes += kBytesPerPosition + 3 * exact.size();
        const auto number = static_cast<uint32_t>(graph_.positions.size());
        numbers_.emplace(graph_.positions.emplace_back(exact), number);
        return number;
    }

    GraphMoves generator_;
    size_t memory_;
    const Flag& stop_;
    Board board_{{}};
    Graph graph_;
    std::unordered_map<std::string_view, uint32_t, BytesHash> numbers_;
    std::deque<std::string> quick_keys_;  // those that differ from the exact ones
    std::vector<uint32_t> children_;
    std::vector<Land> lands_;
    std::string quick_;
};

}  // namespace

Graph explore(Variant variant, std::span<const RealPosition> roots, size_t memory, const Flag& stop) {
    return Explorer(variant, memory, stop).explore(roots);
}

// A position is settled once a child is lost or all are won. Whatever is never settled is a draw.
std::string retrograde(const Game& game, const RealPosition& root, size_t memory, const Flag& stop) {
    Graph graph = explore(game.variant(), {&root, 1}, memory, stop);
    std::vector<Verdict> verdicts(graph.positions.size(), kDraw);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t position = verdicts.size(); position-- > 0;) {
            if (stop) throw Interrupted{};
            if (verdicts[position] != kDraw) continue;
            unsigned seen = 0;
            for (const uint32_t child : graph.children[position]) seen |= verdicts[child];
            if ((seen & kLoss) != 0 || (seen == 0 && game.misere())) {
                verdicts[position] = kWin;
            } else if ((seen & kDraw) == 0) {
                verdicts[position] = kLoss;
            }
            changed |= verdicts[position] != kDraw;
        }
    }
    graph.children.clear();
    std::string facts;
    const auto scratch = std::make_unique<Position>();
    for (size_t position = 0; position < verdicts.size(); ++position) {
        const std::string& keys = graph.positions[position];
        pack({Node(decode(keys, *scratch), keys), verdicts[position], 1}, facts);
    }
    return facts;
}

}  // namespace sprouts
