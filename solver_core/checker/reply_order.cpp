#include "checker/reply_order.hpp"

#include <cmath>

namespace checker {

void ReplyOrder::begin(const Sum& sum, int fact, unsigned heap) {
    list_.clear();
    int lives = 0;
    for (const Sum::Part& part : sum.lands) lives += part.number == kNone ? part.land->lives : 0;
    fact_ = scramble(fact);
    parity_ = scramble(1 + 2 * heap + lives % 2);
}

void ReplyOrder::look_at_ends(const Land& land) {
    regions_.clear();
    ends_.resize(land.corners.size());
    for (const Region& region : land.regions) {
        Features& own = regions_.emplace_back(0, scramble(1 + region.isolated), 3 * region.isolated);
        for (int b = region.begin; b < region.end; ++b) {
            const Boundary& boundary = land.boundaries[b];
            uint64_t kinds = 0;
            for (int i = boundary.begin; i < boundary.end; ++i) {
                const Corner& corner = land.corners[i];
                const bool inner = corner.twin != kNone && land.region_of(corner.twin) == boundary.region;
                ends_[i].coarse = corner.twin == kNone ? corner.lives : 3 + static_cast<int>(inner);
                kinds += scramble(ends_[i].coarse);
                own.fine += corner.colour;
                own.coarse += corner.lives;
            }
            for (int i = boundary.begin; i < boundary.end; ++i) ends_[i].medium = kinds + ends_[i].coarse;
            own.medium += scramble(kinds);
        }
    }
    for (int i = 0; i < count(land.corners); ++i) {
        const int twin = land.corners[i].twin;
        const uint64_t beyond = twin == kNone ? 0 : std::min<uint64_t>(regions_[land.region_of(twin)].coarse, 5);
        const Features& region = regions_[land.region_of(i)];
        ends_[i] = {scramble(land.corners[i].colour), scramble(ends_[i].medium + 8 * beyond + region.medium),
                    scramble(ends_[i].coarse + 8 * beyond + 64 * std::min<uint64_t>(region.coarse, 8))};
    }
    for (const Features& region : regions_)
        ends_.insert(ends_.end(), 2, {scramble(region.fine + region.medium), region.medium, 0});
}

void ReplyOrder::add_land(const Sum& sum, size_t part, Game game) {
    const Land& land = *sum.lands[part].land;
    look_at_ends(land);
    const auto ends = static_cast<Move>(ends_.size());
    Mover::any_number(land, game, [&](Move move) {
        const auto to = static_cast<int>(move % ends);
        const auto from = static_cast<int>(move / ends % ends);
        const bool cuts =
            from == to || (to < count(land.corners) && land.corners[from].boundary == land.corners[to].boundary);
        const uint64_t span = cuts ? 1 + to - from : 0;
        const uint64_t way = move / ends / ends << 16 | span;
        add(move * sum.size() + part,
            {ends_[from].fine + ends_[to].fine + way, ends_[from].medium + ends_[to].medium + way,
             ends_[from].coarse + ends_[to].coarse + std::min<uint64_t>(span, 3)});
        return is_full();
    });
}

void ReplyOrder::add_tree(const Sum& sum, size_t part, const Trees& trees) {
    const Tree tree = sum.trees[part - sum.lands.size()];
    Move move = part;
    for (const Tree option : trees.options(tree)) {
        const uint64_t change = trees.value(tree) ^ trees.value(option);
        add(move, {scramble(tree) + option, scramble(option), change + 64 * trees.depth(option)});
        move += sum.size();
    }
}

void ReplyOrder::add(Move move, Features features) {
    const auto slot = [](uint64_t hash) {
        return static_cast<uint32_t>(hash * 0x9e3779b97f4a7c15 >> (64 - kFeatureBits));
    };
    Reply reply{move,
                0,
                {slot(features.fine + fact_), slot(features.medium + fact_), slot(features.coarse + fact_ + parity_),
                 slot(features.medium + parity_), slot(features.coarse + parity_)}};
    for (const uint32_t feature : reply.features) reply.score += weights_[feature];
    if (!is_full()) list_.push_back(reply);
}

void ReplyOrder::train(const Reply& reply, bool holds) {
    constexpr float kPrior = -2.5F;
    constexpr float kRate = 0.35F;
    const float error = (holds ? 1.0F : 0.0F) - 1 / (1 + std::exp(-kPrior - reply.score));
    for (const uint32_t feature : reply.features) weights_[feature] += kRate * error;
}

}  // namespace checker
