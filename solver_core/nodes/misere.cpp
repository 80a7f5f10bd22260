// Misère play. Values do not add, so a node is a whole position: its large lands, and the trees of its small ones.
//
//     key      land keys in order, then for each even tree in order, kTreeMark and its digest
//     witness  for each tree, a row of lands that has it, then kTreeMark
//
// A leftover *1 is not in the node: beside a heap of k it acts as a heap of k xor 1.
#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <unordered_map>

#include "game/moves/board.hpp"
#include "nodes/play.hpp"
#include "nodes/tree_builder.hpp"

namespace sprouts {
namespace {

// These decide what the nodes are, so they are part of the key's version. Larger trees merge more nodes, but there are
// many more of them to grow, and more again on a surface.
constexpr int kTreeLives = 11;
constexpr int kSurfaceTreeLives = 7;
constexpr int kSumDepth = 12;  // two trees are added if their depths come to no more

constexpr size_t kTreeBytes = 1 + sizeof(Digest);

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

// A land that stays a land.
struct Large {
    std::string_view key;
    int lives;
    float moves;
    int lumps;
    uint32_t shape;
    std::span<const Feature> features;
};

// Positions as large lands and trees: a land's own children, or just one position.
class Positions {
public:
    void add_large(const Land& land, const Features& features) {
        lands_.push_back({static_cast<uint32_t>(keys_.size()), static_cast<uint32_t>(features_.size()),
                          static_cast<uint16_t>(land.key.size()), static_cast<uint16_t>(features.hashes.size()),
                          land.lives, land.moves, features.lumps, features.shape});
        keys_ += land.key;
        features_.insert(features_.end(), features.hashes.begin(), features.hashes.end());
    }
    void add_tree(Tree tree) { trees_.push_back(tree); }
    void end_position() {
        ends_.push_back({static_cast<uint32_t>(lands_.size()), static_cast<uint32_t>(trees_.size())});
    }

    [[nodiscard]] size_t size() const { return ends_.size() - 1; }

    void append(size_t index, std::vector<Large>& lands, std::vector<Tree>& trees) const {
        for (size_t i = ends_[index].lands; i < ends_[index + 1].lands; ++i) {
            const Stored& land = lands_[i];
            lands.push_back({std::string_view(keys_).substr(land.key_begin, land.key_size), land.lives, land.moves,
                             land.lumps, land.shape,
                             std::span(features_).subspan(land.first_feature, land.feature_count)});
        }
        for (size_t i = ends_[index].trees; i < ends_[index + 1].trees; ++i) trees.push_back(trees_[i]);
    }

    [[nodiscard]] size_t bytes() const {
        return 400 + keys_.size() + lands_.size() * sizeof(Stored) + features_.size() * sizeof(Feature) +
               trees_.size() * sizeof(Tree) + ends_.size() * sizeof(Ends);
    }

    void clear() {
        keys_.clear();
        features_.clear();
        lands_.clear();
        trees_.clear();
        ends_.resize(1);
        whole = false;
    }

    bool whole = false;  // it has all of a land's children

private:
    struct Stored {
        uint32_t key_begin;
        uint32_t first_feature;
        uint16_t key_size;
        uint16_t feature_count;
        int lives;
        float moves;
        int lumps;
        uint32_t shape;
    };
    struct Ends {
        uint32_t lands;
        uint32_t trees;
    };

    std::string keys_;
    std::vector<Feature> features_;
    std::vector<Stored> lands_;
    std::vector<Tree> trees_;
    std::vector<Ends> ends_{{0, 0}};
};

class MiserePlay final : public Play, MoveSink {
public:
    MiserePlay(Rules rules, Forest& forest, size_t cache_bytes)
        : generator_(rules),
          board_(rules),
          forest_(forest),
          tree_builder_(rules, forest, *this),
          cache_bytes_(cache_bytes) {}

    bool expand_after(size_t skipped, std::string_view key, ChildSink& sink) override {
        const std::vector<std::string_view> lands = take_lands(key);
        own_trees_ = trees_in(key);
        if (cached_bytes_ > cache_bytes_) {
            cached_.clear();
            cached_bytes_ = 0;
        }
        own_lands_.clear();
        for (const std::string_view land : lands) own_lands_.push_back(&kept_for(land));
        sink_ = &sink;
        to_skip_ = skipped;

        // The cheapest children come first: moves in trees, then those that are kept, then new ones.
        for (size_t i = 0; i < own_trees_.size(); ++i) {
            if (i > 0 && own_trees_[i] == own_trees_[i - 1]) continue;
            for (const Tree option : forest_.even_options(own_trees_[i])) {
                if (skips()) continue;
                start_without(SIZE_MAX, i);
                trees_.push_back(option);
                if (!offer()) return false;
            }
        }
        const auto repeats = [&](size_t land) { return land > 0 && lands[land] == lands[land - 1]; };
        for (moving_ = 0; moving_ < lands.size(); ++moving_) {
            for (size_t move = 1; !repeats(moving_) && move < own_lands_[moving_]->size(); ++move) {
                if (!offer_move(*own_lands_[moving_], move)) return false;
            }
        }
        for (moving_ = 0; moving_ < lands.size(); ++moving_) {
            if (!own_lands_[moving_]->whole && !offer_new_moves(lands[moving_])) return false;
        }
        return true;
    }

    Sum sum_of(std::string_view lands) override { return sum_beside(lands, {}); }

    Sum inner(const Node& node) override {
        std::string_view trees = node.body();
        take_lands(trees);
        const std::string_view lands = node.body().substr(0, node.body().size() - trees.size());
        if (!board_.can_rewrite(lands)) return {{node}};
        adopt(node);
        return sum_beside(lands, trees_in(trees));
    }

    Node name(std::string_view key) override {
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

    void adopt(const Node& node) override {
        std::string_view key = node.body();
        std::string_view witness = node.witness;
        take_lands(key);
        for (const Digest& digest : digests_in(key)) {
            Tree tree = kEmptyTree;
            for (const std::string_view land : take_lands(witness))
                tree = tree_builder_.add(tree, tree_builder_.tree_of(land));
            if (witness.empty() || forest_.record(tree).digests[tree & 1] != digest) {
                throw std::invalid_argument("a witness does not give the tree that it is for");
            }
            witness.remove_prefix(1);
        }
    }

    bool is_ready(std::string_view key) override {
        take_lands(key);
        return std::ranges::all_of(digests_in(key), [&](Digest each) { return forest_.find_digest(each).has_value(); });
    }

    void look(const Node& node, Features& features) override {
        adopt(node);
        std::string_view key = node.body();
        for (const std::string_view land : take_lands(key)) {
            features.add_misere_land(board_.exact_lands(land).front(), *board_.position);
        }
        for (const Tree tree : trees_in(key)) add_features(tree, features);
    }

    std::vector<std::string> groups_of(const Node& node) override {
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

    std::optional<Node> node_of(std::span<const std::string> groups) override {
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

private:
    Sum sum_beside(std::string_view lands, std::vector<Tree> trees) {
        const unsigned odd = board_.load_reduced(lands);
        found_.clear();
        add_position(*board_.position, odd);
        lands_.clear();
        trees_ = std::move(trees);
        found_.append(0, lands_, trees_);
        const unsigned offset = assemble();
        if (key_.empty()) return {{}, forest_.value(kEmptyTree) ^ offset};
        return {{name(key_)}, offset};
    }

    std::vector<Tree> trees_in(std::string_view bytes) {
        std::vector<Tree> trees;
        for (const Digest& digest : digests_in(bytes)) {
            const std::optional<Tree> tree = forest_.find_digest(digest);
            if (!tree) throw std::logic_error("a node names a tree that was never grown");
            trees.push_back(*tree);
        }
        return trees;
    }

    void add_features(Tree tree, Features& features) const {
        features.lives += forest_.depth(tree);
        features.moves += static_cast<float>(forest_.record(tree).option_count);
        const Forest::Record& record = forest_.record(tree);
        features.add_feature(5, static_cast<uint32_t>(record.digests[0][0]));
        features.add_feature(6, record.depth << 16 | record.nimber << 8 | record.value);
        features.shift ^= record.nimber;
        features.shape += static_cast<uint32_t>(record.digests[0][0]);
    }

    // A large land itself, and then as many of its children as any expansion has needed. The same land meets many sets
    // of trees, so these are kept.
    Positions& kept_for(std::string_view land) {
        if (const auto known = cached_.find(land); known != cached_.end()) return known->second;
        found_.clear();
        decode(land, *board_.position);
        Land self = board_.canonizer->split(*board_.position).front();
        self.key = land;
        add_large(self, *board_.position);
        found_.end_position();
        cached_bytes_ += found_.bytes();
        return cached_.emplace(land, found_).first->second;
    }

    // Starts a child with the parts of the node but one.
    void start_without(size_t land, size_t tree) {
        lands_.clear();
        trees_.clear();
        for (size_t i = 0; i < own_lands_.size(); ++i) {
            if (i != land) own_lands_[i]->append(0, lands_, trees_);
        }
        for (size_t i = 0; i < own_trees_.size(); ++i) {
            if (i != tree) trees_.push_back(own_trees_[i]);
        }
    }

    bool skips() {
        if (to_skip_ == 0) return false;
        --to_skip_;
        return true;
    }

    bool offer_move(const Positions& moves, size_t move) {
        if (skips()) return true;
        start_without(moving_, SIZE_MAX);
        moves.append(move, lands_, trees_);
        return offer();
    }

    bool offer_new_moves(std::string_view land) {
        if (!sink_->catch_up(0)) return false;
        Positions& kept = *own_lands_[moving_];
        found_ = kept;
        found_.whole = generator_.generate(land, *this, kept.size() - 1);
        cached_bytes_ += found_.bytes() - kept.bytes();
        kept = found_;
        return kept.whole;
    }

    bool take(const Position& child, unsigned offset) override {
        if (stop != nullptr && stop->load(std::memory_order_relaxed)) throw Interrupted{};
        if (found_.bytes() > cache_bytes_) throw TooManyMoves{found_.bytes() / found_.size(), {}};
        ++moves_made;
        add_position(child, offset);
        // The next move hides this one's cache miss, and is kept even if this one ends the expansion.
        return offer_move(found_, found_.size() - 1) && sink_->catch_up(1);
    }

    void add_position(const Position& position, unsigned odd) {
        if (odd != 0) found_.add_tree(kEmptyTree ^ odd);
        for (const Land& land : board_.canonizer->split(position)) {
            const bool plane =
                std::ranges::all_of(land.regions, [&](int at) { return position.regions[at].surface == 0; });
            if (land.lives <= (plane ? kTreeLives : kSurfaceTreeLives)) {
                found_.add_tree(tree_builder_.tree_of(land.key));
            } else {
                add_large(land, position);
            }
        }
        found_.end_position();
    }

    void add_large(const Land& land, const Position& position) {
        features_.clear();
        features_.add_misere_land(land, position);
        found_.add_large(land, features_);
    }

    void sort_deepest_first(std::vector<Tree>& trees) const {
        const auto order = [&](Tree tree) { return std::pair{forest_.depth(tree), forest_.record(tree).digests[0]}; };
        std::ranges::sort(trees, std::greater{}, order);
    }

    void append_tree(Tree tree, std::string& key) const {
        key += kTreeMark;
        key.append(reinterpret_cast<const char*>(forest_.record(tree).digests.data()), sizeof(Digest));
    }

    // Adds the shallowest trees together while their sums stay small. Returns whether a *1 is left over.
    unsigned gather_trees() {
        unsigned odd = 0;
        while (true) {
            for (Tree& tree : trees_) {
                odd ^= tree & 1;
                tree = even_part(tree);
            }
            std::erase(trees_, kEmptyTree);
            if (trees_.size() < 2) return odd;
            sort_deepest_first(trees_);
            const Tree last = trees_.back();
            Tree& before = trees_[trees_.size() - 2];
            if (forest_.depth(last) + forest_.depth(before) > kSumDepth) return odd;
            before = tree_builder_.add(before, last);
            trees_.pop_back();
        }
    }

    // Makes `key_` and `looks_` from `lands_` and `trees_`, and returns the offset.
    unsigned assemble() {
        const unsigned odd = gather_trees();
        if (lands_.size() > 1) std::ranges::sort(lands_, {}, &Large::key);
        key_.clear();
        features_.clear();
        for (const Large& land : lands_) {
            key_ += land.key;
            features_.lives += land.lives;
            features_.shift ^= land.lives & 1;
            features_.moves += land.moves;
            features_.lumps += land.lumps;
            features_.shape += land.shape;
            features_.hashes.insert(features_.hashes.end(), land.features.begin(), land.features.end());
        }
        for (const Tree tree : trees_) {
            append_tree(tree, key_);
            add_features(tree, features_);
        }
        return odd;
    }

    bool offer() {
        ++children_made;
        const unsigned odd = assemble();
        if (lands_.empty() && trees_.size() <= 1)
            return sink_->end_child(forest_.value(trees_.empty() ? kEmptyTree : trees_[0]) ^ odd);
        sink_->add_part(key_, features_);
        return sink_->end_child(odd);
    }

    MoveGenerator generator_;
    Board board_;
    Forest& forest_;
    TreeBuilder tree_builder_;
    size_t cache_bytes_;
    size_t cached_bytes_ = 0;
    std::unordered_map<std::string, Positions, BytesHash, std::equal_to<>> cached_;
    Positions found_;
    ChildSink* sink_ = nullptr;
    std::vector<Positions*> own_lands_;  // of the node being expanded
    std::vector<Tree> own_trees_;
    size_t to_skip_ = 0;
    size_t moving_ = 0;  // the land whose moves are being offered
    std::vector<Large> lands_;
    std::vector<Tree> trees_;
    std::string key_;
    Features features_;
};

}  // namespace

std::unique_ptr<Play> misere_play(Rules rules, Forest& forest, size_t cache_bytes) {
    return std::make_unique<MiserePlay>(rules, forest, cache_bytes);
}

}  // namespace sprouts
