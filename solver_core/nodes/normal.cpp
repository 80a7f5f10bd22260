// Normal play: each land is a node, and the nimbers of lands add by xor.
#include <algorithm>

#include "game/graph/graph_moves.hpp"
#include "game/moves/board.hpp"
#include "nodes/play.hpp"

namespace sprouts {
namespace {

class NormalPlay final : public Play, GraphSink {
public:
    NormalPlay(Rules rules, PlayMemory memory)
        : generator_(rules, memory.regions,
                     [this, memory](size_t bytes, size_t moves) { check_moves(bytes, moves, memory.room); }),
          board_(rules) {}

    bool expand_after(size_t skipped, std::string_view key, ChildSink& sink) override {
        sink_ = &sink;
        if (sink.seeks_win) return generator_.generate_best_first(key, *this);
        return generator_.generate(key, *this, skipped);
    }

    Sum sum_of(std::string_view lands) override {
        Sum sum{{}, board_.load_reduced(lands)};
        for (const Land& land : board_.canonizer->split(*board_.position)) sum.parts.emplace_back(land.lives, land.key);
        std::ranges::sort(sum.parts, {}, &Node::key);
        // Equal lands have equal nimbers, which cancel.
        auto pair = sum.parts.begin();
        while ((pair = std::ranges::adjacent_find(pair, sum.parts.end(), {}, &Node::key)) != sum.parts.end()) {
            pair = sum.parts.erase(pair, pair + 2);
        }
        return sum;
    }

    Sum inner(const Node& node) override { return board_.can_rewrite(node.body()) ? sum_of(node.body()) : Sum{{node}}; }

    std::string table_key(std::string_view key) override {
        return std::string(generator_.lands_of(first_land(key)).front().key);
    }

    Node name(std::string_view key) override {
        const Land land = board_.exact_lands(key).front();
        return {land.lives, land.key};
    }

    void adopt(const Node& /*node*/) override {}

    void add_features(std::string_view key, Features& features) override {
        for (const Land& land : generator_.lands_of(key)) features.add_land(land, generator_.graph());
    }

    std::vector<std::string> groups_of(const Node& node) override { return {std::string(node.body())}; }

    std::optional<Node> node_of(std::span<const std::string> groups) override {
        return groups.size() == 1 ? sum_of(groups.front()).only_node() : std::nullopt;
    }

private:
    bool take(std::span<const Land> lands, const RegionGraph& child, unsigned offset) override {
        ++moves_made;
        // A move that does not cut seldom wins, so its lookups can wait.
        const bool is_urgent = generator_.is_cutting();
        for (const Land& land : lands) {
            features_.clear();
            if (sink_->wants_features) features_.add_land(land, child);
            sink_->add_part(land.key, features_);
        }
        sink_->place = generator_.place();
        return sink_->end_child(offset) && (!is_urgent || sink_->catch_up(0));
    }

    GraphMoves generator_;
    Board board_;
    ChildSink* sink_ = nullptr;
    Features features_;
};

}  // namespace

std::unique_ptr<Play> normal_play(Rules rules, PlayMemory memory) {
    return std::make_unique<NormalPlay>(rules, memory);
}

}  // namespace sprouts
