#include "nodes/tree_builder.hpp"

#include <algorithm>
#include <utility>

namespace sprouts {
namespace {

constexpr int kSumBits = 15;
constexpr int kLandBits = 14;

}  // namespace

TreeBuilder::TreeBuilder(Rules rules, Forest& forest, Play& owner)
    : forest_(forest), owner_(owner), generator_(rules), sums_(size_t{1} << kSumBits), lands_(size_t{1} << kLandBits) {}

Tree TreeBuilder::tree_of(std::string_view land) {
    KnownLand& known = lands_[hash_bytes(land) >> (64 - kLandBits)];
    if (std::string_view(known.key.data(), known.size) == land) return known.tree;
    const Tree tree = find_or_grow(land);
    if (land.size() <= known.key.size()) {
        known = {{}, static_cast<uint8_t>(land.size()), tree};
        std::ranges::copy(land, known.key.begin());
    }
    return tree;
}

Tree TreeBuilder::find_or_grow(std::string_view land) {
    if (const std::optional<Tree> known = forest_.find_land(land)) return *known;
    if (owner_.stop != nullptr && owner_.stop->load(std::memory_order_relaxed)) throw Interrupted{};
    if (owner_.side_expansions >= owner_.most_side_expansions) throw GrowthPaused{};
    ++owner_.side_expansions;
    children_.clear();
    generator_.generate(land, *this);
    auto children = std::exchange(children_, {});
    std::ranges::sort(children);
    children.erase(std::unique(children.begin(), children.end()), children.end());

    std::vector<Tree> options;
    for (const auto& [child, odd] : children) {
        Tree option = kEmptyTree ^ odd;
        for (const std::string_view part : lands_of(child)) option = add(option, tree_of(part));
        options.push_back(option);
    }
    return forest_.make(options, land);
}

Tree TreeBuilder::add(Tree a, Tree b) {
    const auto [low, high] = std::minmax({even_part(a), even_part(b)});
    if (low == kEmptyTree) return a ^ b;
    const uint64_t pair = uint64_t{low} << 32 | high;
    KnownSum& known = sums_[mix64(pair) >> (64 - kSumBits)];
    if (known.pair != pair) known = {pair, forest_.add(low, high)};
    return known.sum ^ ((a ^ b) & 1);
}

bool TreeBuilder::take(const Position& child, unsigned offset) {
    ++owner_.moves_made;
    std::string& keys = children_.emplace_back("", offset).first;
    for (const Land& land : canonizer_->split(child)) keys += land.key;
    return true;
}

}  // namespace sprouts
