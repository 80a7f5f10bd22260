// Normal play: each land is a node, and the nimbers of lands add by xor.
#include <algorithm>

#include "game/moves/board.hpp"
#include "game/moves/moves.hpp"
#include "nodes/play.hpp"

namespace sprouts {
namespace {

class NormalPlay final : public Play, MoveSink {
public:
    explicit NormalPlay(Rules rules) : generator_(rules), board_(rules) {}

    bool expand_after(size_t skipped, std::string_view key, ChildSink& sink) override {
        sink_ = &sink;
        return generator_.generate(key, *this, skipped);
    }

    Sum sum_of(std::string_view lands) override {
        Sum sum{{}, board_.load_reduced(lands)};
        for (const Land& land : board_.canonizer->split_exactly(*board_.position))
            sum.parts.emplace_back(land.lives, land.key);
        std::ranges::sort(sum.parts, {}, &Node::key);
        // Equal lands have equal nimbers, which cancel.
        auto pair = sum.parts.begin();
        while ((pair = std::ranges::adjacent_find(pair, sum.parts.end(), {}, &Node::key)) != sum.parts.end()) {
            pair = sum.parts.erase(pair, pair + 2);
        }
        return sum;
    }

    Sum inner(const Node& node) override { return board_.can_rewrite(node.body()) ? sum_of(node.body()) : Sum{{node}}; }

    Node name(std::string_view key) override {
        const Land land = board_.exact_lands(key).front();
        return {land.lives, land.key};
    }

    void adopt(const Node& /*node*/) override {}

    void look(const Node& node, Features& features) override {
        for (const Land& land : board_.exact_lands(node.body())) features.add_land(land, *board_.position);
    }

    std::vector<std::string> groups_of(const Node& node) override { return {std::string(node.body())}; }

    std::optional<Node> node_of(std::span<const std::string> groups) override {
        return groups.size() == 1 ? sum_of(groups.front()).only_node() : std::nullopt;
    }

private:
    bool take(const Position& child, unsigned offset) override {
        ++moves_made;
        for (const Land& land : board_.canonizer->split(child)) {
            sink_->expect(land.key);
            features_.clear();
            if (sink_->wants_features) features_.add_land(land, child);
            sink_->add_part(land.key, features_);
        }
        return sink_->end_child(offset) && sink_->catch_up(0);
    }

    MoveGenerator generator_;
    Board board_;
    ChildSink* sink_ = nullptr;
    Features features_;
};

}  // namespace

std::unique_ptr<Play> normal_play(Rules rules) { return std::make_unique<NormalPlay>(rules); }

}  // namespace sprouts
