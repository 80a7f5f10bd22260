#include "nodes/tree_builder.hpp"

#include <algorithm>
#include <utility>

namespace sprouts {

TreeBuilder::TreeBuilder(Rules rules, Forest& forest, Play& owner, size_t region_bytes)
    : forest_(forest), owner_(owner), generator_(rules, region_bytes, [](size_t, size_t) {}) {}

Tree TreeBuilder::tree_of(std::string_view land) {
    if (const std::optional<Tree> known = forest_.find_land(land)) return *known;
    if (owner_.stop != nullptr && owner_.stop->load(std::memory_order_relaxed)) throw Interrupted{};
    if (owner_.side_expansions >= owner_.most_side_expansions) throw GrowthPaused{};
    ++owner_.side_expansions;
    options_.clear();
    unfinished_.clear();
    generator_.generate(land, *this);
    if (unfinished_.empty()) return forest_.make(options_, land);

    std::vector<Tree> options = options_;
    for (auto& [lands, option] : std::exchange(unfinished_, {})) {
        for (const std::string_view part : lands_of(lands)) option = forest_.add(option, tree_of(part));
        options.push_back(option);
    }
    return forest_.make(options, land);
}

bool TreeBuilder::take(std::span<const Land> lands, const RegionGraph& /*child*/, unsigned offset) {
    ++owner_.moves_made;
    std::string unknown;
    Tree sum = kEmptyTree ^ offset;
    for (const Land& land : lands) {
        if (const std::optional<Tree> tree = forest_.find_land(land.key)) {
            sum = forest_.add(sum, *tree);
        } else {
            unknown += land.key;
        }
    }
    if (unknown.empty()) {
        options_.push_back(sum);
    } else {
        unfinished_.push_back({std::move(unknown), sum});
    }
    return true;
}

}  // namespace sprouts
