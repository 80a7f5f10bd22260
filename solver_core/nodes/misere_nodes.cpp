#include "nodes/misere_nodes.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace sprouts {
namespace {

// These decide what the nodes are, so they are part of the key's version. Larger trees merge more nodes, but there are
// many more of them to grow, and more again on a surface.
constexpr int kTreeLives = 11;
constexpr int kSurfaceTreeLives = 7;
constexpr int kSumDepth = 12;  // two trees are added if their depths come to no more

// Takes lands off the front of `bytes`, up to a mark or the end.
std::vector<std::string_view> take_lands(std::string_view& bytes) {
    std::vector<std::string_view> lands;
    while (!bytes.empty() && bytes.front() != kTreeMark) {
        lands.push_back(first_land(bytes));
        bytes.remove_prefix(lands.back().size());
    }
    return lands;
}

std::vector<Digest> digests_in(std::string_view bytes) {
    if (bytes.size() % kTreeBytes != 0) throw std::invalid_argument("damaged position key");
    std::vector<Digest> digests;
    for (size_t at = 0; at < bytes.size(); at += kTreeBytes) digests.push_back(load<Digest>(bytes.data() + at + 1));
    return digests;
}

Measures measures_of(const Forest::Record& tree) {
    const auto name = static_cast<uint32_t>(tree.digests[0][0]);
    return {tree.depth, tree.nimber, static_cast<float>(tree.option_count), name, 0, 2};
}

// Adds the features of an even tree. The network's outputs are relative to the tree's nimber, so the first probes are
// xored with the nimber too.
void add_tree_features(const Forest::Record& tree, Features& features) {
    features.add_feature(FeatureKind::tree, static_cast<uint32_t>(tree.digests[0][0]));
    features.add_feature(FeatureKind::tree_values, tree.depth << 16 | tree.nimber << 8 | tree.value);
    const uint64_t probes = tree.probes ^ tree.nimber % 16 * 0x111111111111U;
    features.add_feature(FeatureKind::genus, probes & 0xfffff);
    features.add_feature(FeatureKind::wild_genus, probes >> 20 & 0xffff);
    features.add_feature(FeatureKind::probes, static_cast<uint32_t>(mix64(tree.probes)) + tree.nimber);
}

}  // namespace

Sum MisereNodes::sum_of(std::string_view lands) { return sum_beside(lands, {}); }

Sum MisereNodes::inner(const Node& node) {
    std::string_view trees = node.body();
    take_lands(trees);
    const std::string_view lands = node.body().substr(0, node.body().size() - trees.size());
    if (!board_.can_rewrite(lands)) return {{node}};
    adopt(node);
    return sum_beside(lands, trees_in(trees));
}

std::string MisereNodes::table_key(std::string_view key) {
    std::vector<std::string> lands;
    for (const std::string_view land : take_lands(key)) lands.emplace_back(generator_.lands_of(land).front().key);
    std::ranges::sort(lands);
    std::string row;
    for (const std::string& land : lands) row += land;
    return row.append(key);
}

Node MisereNodes::name(std::string_view key) {
    std::vector<std::string> lands;
    int lives = 0;
    for (const std::string_view land : take_lands(key)) {
        const Land exact = board_.exact_lands(land).front();
        lands.emplace_back(exact.key);
        lives += exact.lives;
    }
    std::ranges::sort(lands);
    std::string body;
    for (const std::string& land : lands) body += land;
    body += key;
    std::string witness;
    for (const Tree tree : trees_in(key)) {
        lives += forest_.depth(tree);
        forest_.witness(tree, witness);
        witness += kTreeMark;
    }
    return {lives, body, witness};
}

void MisereNodes::adopt(const Node& node) {
    std::string_view key = node.body();
    std::string_view witness = node.witness;
    take_lands(key);
    for (const Digest& digest : digests_in(key)) {
        Tree tree = kEmptyTree;
        for (const std::string_view land : take_lands(witness)) tree = forest_.add(tree, tree_builder_.tree_of(land));
        if (witness.empty() || forest_.record(tree).digests[tree & 1] != digest) {
            throw std::invalid_argument("a witness does not give the tree that it is for");
        }
        witness.remove_prefix(1);
    }
}

bool MisereNodes::is_ready(std::string_view key) {
    take_lands(key);
    return std::ranges::all_of(digests_in(key), [&](Digest each) { return forest_.find_digest(each).has_value(); });
}

void MisereNodes::add_features(std::string_view key, Features& features) {
    for (const std::string_view land : take_lands(key)) {
        features.add_misere_land(generator_.lands_of(land).front(), generator_.graph());
    }
    for (const Tree tree : trees_in(key)) {
        features.add(measures_of(forest_.record(tree)));
        add_tree_features(forest_.record(tree), features);
    }
}

std::vector<std::string> MisereNodes::groups_of(const Node& node) {
    const auto take_row = [](std::string_view& bytes) {
        std::string row;
        for (const std::string_view land : take_lands(bytes)) row += land;
        bytes.remove_prefix(std::min<size_t>(1, bytes.size()));
        return row;
    };
    std::string_view key = node.body();
    std::vector<std::string> groups{take_row(key)};
    for (std::string_view witness = node.witness; !witness.empty();) groups.push_back(take_row(witness));
    return groups;
}

std::optional<Node> MisereNodes::node_of(std::span<const std::string> groups) {
    std::string key;
    if (!groups.front().empty()) {
        const std::optional<Node> large = sum_of(groups.front()).only_node();
        if (!large || !large->witness.empty()) return std::nullopt;
        key = large->body();
    }
    std::vector<Tree> trees;
    for (const std::string& lands : groups.subspan(1)) {
        if (!sum_of(lands).only_node() || !lands_.empty() || trees_.size() != 1) return std::nullopt;
        trees.push_back(trees_.front());
    }
    sort_deepest_first(trees);
    for (const Tree tree : trees) append_tree(tree, key);
    return key.empty() ? std::nullopt : std::optional(name(key));
}

Sum MisereNodes::sum_beside(std::string_view lands, std::vector<Tree> trees) {
    const unsigned odd = board_.load_reduced(lands);
    single_.start_from({});
    add_position(single_, generator_.lands_of(*board_.position), odd);
    lands_.clear();
    trees_ = std::move(trees);
    append(single_.positions(), 0);
    const unsigned offset = assemble(false);
    if (key_.empty()) return {{}, forest_.value(kEmptyTree) ^ offset};
    return {{name(key_)}, offset};
}

std::vector<Tree> MisereNodes::trees_in(std::string_view bytes) {
    std::vector<Tree> trees;
    read_trees(bytes, trees);
    return trees;
}

void MisereNodes::read_trees(std::string_view bytes, std::vector<Tree>& trees) {
    if (bytes.size() % kTreeBytes != 0) throw std::invalid_argument("damaged position key");
    trees.clear();
    for (; !bytes.empty(); bytes.remove_prefix(kTreeBytes)) {
        const std::optional<Tree> tree = forest_.find_digest(load<Digest>(bytes.data() + 1));
        if (!tree) throw std::logic_error("a node names a tree that was never grown");
        trees.push_back(*tree);
    }
}

void MisereNodes::append(Positions positions, size_t index) {
    positions.append_lands(index, lands_);
    for (const Tree tree : positions.trees(index)) trees_.push_back(tree);
}

void MisereNodes::add_position(PositionsWriter& writer, std::span<const Land> lands, unsigned odd) {
    writer.begin_position();
    if (odd != 0) writer.add_tree(kEmptyTree ^ odd);
    for (const Land& land : lands) {
        const bool plane =
            std::ranges::all_of(land.regions, [&](int at) { return generator_.graph().type(at).surface == 0; });
        if (land.lives <= (plane ? kTreeLives : kSurfaceTreeLives)) {
            writer.add_tree(tree_builder_.tree_of(land.key));
        } else {
            add_large(writer, land);
        }
    }
    writer.end_position();
}

void MisereNodes::add_large(PositionsWriter& writer, const Land& land) {
    features_.clear();
    features_.add_misere_land(land, generator_.graph());
    writer.add_large(land.key, features_);
}

void MisereNodes::sort_deepest_first(std::vector<Tree>& trees) const {
    const auto order = [&](Tree tree) { return std::pair{forest_.depth(tree), forest_.record(tree).digests[0]}; };
    std::ranges::sort(trees, std::greater{}, order);
}

void MisereNodes::append_tree(Tree tree, std::string& key) const {
    key += kTreeMark;
    key.append(reinterpret_cast<const char*>(forest_.record(tree).digests.data()), sizeof(Digest));
}

unsigned MisereNodes::gather_trees() {
    const auto are_added = [&](Tree a, Tree b) { return forest_.depth(a) + forest_.depth(b) <= kSumDepth; };
    unsigned odd = 0;
    while (true) {
        for (Tree& tree : trees_) {
            odd ^= tree & 1;
            tree = even_part(tree);
        }
        std::erase(trees_, kEmptyTree);
        if (trees_.size() < 2) return odd;
        // Most children have two trees at most, and the order of two that are added does not matter.
        if (trees_.size() > 2 || !are_added(trees_[0], trees_[1])) sort_deepest_first(trees_);
        const Tree last = trees_.back();
        Tree& before = trees_[trees_.size() - 2];
        if (!are_added(last, before)) return odd;
        before = forest_.add(before, last);
        trees_.pop_back();
    }
}

unsigned MisereNodes::assemble(bool whole_features) {
    const unsigned odd = gather_trees();
    if (lands_.size() > 1) std::ranges::sort(lands_, {}, &LargeLand::key);
    key_.clear();
    features_.clear();
    for (const LargeLand& land : lands_) {
        key_ += land.key;
        features_.add(land.measures);
        if (whole_features) features_.hashes.append(land.features);
    }
    for (const Tree tree : trees_) {
        append_tree(tree, key_);
        features_.add(measures_of(forest_.record(tree)));
        if (whole_features) add_tree_features(forest_.record(tree), features_);
    }
    return odd;
}

}  // namespace sprouts
