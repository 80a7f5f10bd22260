// Misère play. Values do not add, so a node is a whole position: its large lands, and the trees of its small ones.
//
//     key      land keys in order, then for each even tree in order, kTreeMark and its digest
//     witness  for each tree, a row of lands that has it, then kTreeMark
//
// A leftover *1 is not in the node: beside a heap of k it acts as a heap of k xor 1.
#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "game/moves/board.hpp"
#include "nodes/kept_moves.hpp"
#include "nodes/play.hpp"
#include "nodes/tree_builder.hpp"

namespace sprouts {
namespace {

// These decide what the nodes are, so they are part of the key's version. Larger trees merge more nodes, but there are
// many more of them to grow, and more again on a surface.
constexpr int kTreeLives = 11;
constexpr int kSurfaceTreeLives = 7;
constexpr int kSumDepth = 12;  // two trees are added if their depths come to no more

// The sieve is asked about this many children at a time, so that their cache misses overlap.
constexpr size_t kSiftedTogether = 16;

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

// Of an even tree. The network's outputs are taken relative to the nimber, and so are the first rows of probes.
void add_tree_features(const Forest::Record& tree, Features& features) {
    const auto name = static_cast<uint32_t>(tree.digests[0][0]);
    features.add({tree.depth, tree.nimber, static_cast<float>(tree.option_count), name, 0, 2});
    features.add_feature(FeatureKind::tree, name);
    features.add_feature(FeatureKind::tree_values, tree.depth << 16 | tree.nimber << 8 | tree.value);
    const uint64_t probes = tree.probes ^ tree.nimber % 16 * 0x111111111111U;
    features.add_feature(FeatureKind::genus, probes & 0xfffff);
    features.add_feature(FeatureKind::wild_genus, probes >> 20 & 0xffff);
    features.add_feature(FeatureKind::probes, static_cast<uint32_t>(mix64(tree.probes)) + tree.nimber);
}

class MiserePlay final : public Play, MoveSink {
public:
    MiserePlay(Rules rules, Forest& forest, size_t cache_bytes)
        : generator_(rules),
          board_(rules),
          forest_(forest),
          tree_builder_(rules, forest, *this),
          kept_(cache_bytes),
          most_bytes_(cache_bytes) {}

    bool expand_after(size_t skipped, std::string_view key, ChildSink& sink) override {
        take_up(key);
        sink_ = &sink;
        to_skip_ = skipped;

        // The cheapest children come first: moves in trees, then those that are kept, then new ones.
        for (size_t i = 0; i < own_trees_.size(); ++i) {
            if ((i == 0 || own_trees_[i] != own_trees_[i - 1]) && !offer_moves_in_tree(i)) return false;
        }
        for (moving_ = 0; moving_ < own_lands_.size(); ++moving_) {
            if (!repeats(moving_) && !offer_moves(own_moves_[moving_].positions, 1)) return false;
        }
        for (moving_ = 0; moving_ < own_lands_.size(); ++moving_) {
            if (!repeats(moving_) && !own_moves_[moving_].whole && !offer_new_moves()) return false;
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
        for (const Tree tree : trees_in(key)) add_tree_features(forest_.record(tree), features);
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
        single_.start_from({});
        add_position(single_, *board_.position, odd);
        lands_.clear();
        trees_ = std::move(trees);
        append(single_.positions(), 0);
        const unsigned offset = assemble();
        if (key_.empty()) return {{}, forest_.value(kEmptyTree) ^ offset};
        return {{name(key_)}, offset};
    }

    std::vector<Tree> trees_in(std::string_view bytes) {
        std::vector<Tree> trees;
        read_trees(bytes, trees);
        return trees;
    }

    void read_trees(std::string_view bytes, std::vector<Tree>& trees) {
        if (bytes.size() % kTreeBytes != 0) throw std::invalid_argument("damaged position key");
        trees.clear();
        for (; !bytes.empty(); bytes.remove_prefix(kTreeBytes)) {
            const std::optional<Tree> tree = forest_.find_digest(load<Digest>(bytes.data() + 1));
            if (!tree) throw std::logic_error("a node names a tree that was never grown");
            trees.push_back(*tree);
        }
    }

    [[nodiscard]] Signature signature_of(Tree tree) const { return tree_signature(forest_.record(tree).digests[0]); }

    // Makes a node the one that is being expanded. The last one's new moves are kept only now, since that can overwrite
    // any others.
    void take_up(std::string_view key) {
        for (const size_t land : extended_) kept_.keep({writers_[land].positions(), own_moves_[land].whole});
        extended_.clear();
        own_lands_.clear();
        own_moves_.clear();
        for (; !key.empty() && key.front() != kTreeMark; key.remove_prefix(own_lands_.back().size())) {
            kept_.refresh(own_lands_.emplace_back(first_land(key)));
        }
        read_trees(key, own_trees_);
        writers_.resize(std::max(writers_.size(), own_lands_.size()));
        lands_signature_ = trees_signature_ = 0;
        for (size_t land = 0; land < own_lands_.size(); ++land) {
            const std::optional<LandMoves> known = kept_.find(own_lands_[land]);
            own_moves_.push_back(known ? *known : start_moves(land));
            lands_signature_ += own_moves_.back().positions.briefs.front().signature;
        }
        for (const Tree tree : own_trees_) trees_signature_ += signature_of(tree);
    }

    [[nodiscard]] bool repeats(size_t land) const { return land > 0 && own_lands_[land] == own_lands_[land - 1]; }

    LandMoves start_moves(size_t land) {
        PositionsWriter& writer = writers_[land];
        decode(own_lands_[land], *board_.position);
        Land self = board_.canonizer->split(*board_.position).front();
        self.key = own_lands_[land];
        writer.start_from({});
        writer.begin_position();
        add_large(writer, self, *board_.position);
        writer.end_position();
        if (!repeats(land)) extended_.push_back(land);
        return {writer.positions(), false};
    }

    // Starts a child with the parts of the node but one.
    void start_without(size_t land, size_t tree) {
        lands_.clear();
        for (size_t i = 0; i < own_moves_.size(); ++i) {
            if (i != land) own_moves_[i].positions.append_lands(0, lands_);
        }
        start_trees_without(tree);
    }

    void start_trees_without(size_t tree) {
        trees_.clear();
        for (size_t i = 0; i < own_trees_.size(); ++i) {
            if (i != tree) trees_.push_back(own_trees_[i]);
        }
    }

    void append(Positions positions, size_t index) {
        positions.append_lands(index, lands_);
        for (const Tree tree : positions.trees(index)) trees_.push_back(tree);
    }

    bool skips() {
        if (to_skip_ == 0) return false;
        --to_skip_;
        return true;
    }

    // Of `trees_` beside lands with this signature. It is zero for a lone tree, whose value is always known.
    Signature signature_beside(Signature lands) {
        gather_trees();
        if (lands == 0 && trees_.size() <= 1) return 0;
        for (const Tree tree : trees_) lands += signature_of(tree);
        return lands;
    }

    Signature signature_after(Positions moves, size_t move) {
        const Positions::Brief& brief = moves.briefs[move];
        const Signature lands = lands_signature_ - moves.briefs.front().signature + brief.signature;
        if (lands != 0 && brief.tree == kEmptyTree) return lands + trees_signature_;
        if (lands != 0 && brief.tree != Positions::kSeveralTrees && own_trees_.empty())
            return lands + signature_of(brief.tree);
        start_trees_without(SIZE_MAX);
        for (const Tree tree : moves.trees(move)) trees_.push_back(tree);
        return signature_beside(lands);
    }

    // Offers the children from `first` up to `last` that the sink wants. `make` puts one in `lands_` and `trees_`.
    template <class Sign, class Make>
    bool offer_each(size_t first, size_t last, Sign sign, Make make) {
        const Sieve* sieve = sink_->sieve;
        while (first < last && skips()) ++first;
        if (sieve == nullptr) {
            for (; first < last; ++first) {
                make(first);
                if (!offer()) return false;
            }
            return true;
        }
        std::array<Signature, kSiftedTogether> signatures;  // NOLINT(*-member-init)
        for (; first < last; first += signatures.size()) {
            const size_t count = std::min(last - first, signatures.size());
            for (size_t i = 0; i < count; ++i) sieve->prefetch(signatures[i] = sign(first + i));
            for (size_t i = 0; i < count; ++i) {
                if (signatures[i] != 0 && !sieve->passes(signatures[i])) {
                    ++sink_->left_out;
                    continue;
                }
                make(first + i);
                if (!offer() || !sink_->catch_up(0)) return false;
            }
        }
        return true;
    }

    bool offer_moves_in_tree(size_t tree) {
        const std::span<const Tree> options = forest_.even_options(own_trees_[tree]);
        const auto sign = [&](size_t option) {
            start_trees_without(tree);
            trees_.push_back(options[option]);
            return signature_beside(lands_signature_);
        };
        const auto make = [&](size_t option) {
            start_without(SIZE_MAX, tree);
            trees_.push_back(options[option]);
        };
        return offer_each(0, options.size(), sign, make);
    }

    // Of the moving land.
    bool offer_moves(Positions moves, size_t first) {
        const auto sign = [&](size_t move) { return signature_after(moves, move); };
        const auto make = [&](size_t move) {
            start_without(moving_, SIZE_MAX);
            append(moves, move);
        };
        return offer_each(first, moves.briefs.size(), sign, make);
    }

    bool offer_new_moves() {
        if (!sink_->catch_up(0)) return false;
        LandMoves& moves = own_moves_[moving_];
        PositionsWriter& writer = writers_[moving_];
        if (moves.positions.briefs.data() != writer.positions().briefs.data()) writer.start_from(moves.positions);
        if (std::ranges::count(extended_, moving_) == 0) extended_.push_back(moving_);
        offered_ = moves.positions.briefs.size();
        const bool whole = generator_.generate(own_lands_[moving_], *this, offered_ - 1);
        moves = {writer.positions(), whole};
        return whole && offer_moves(moves.positions, offered_);
    }

    bool take(const Position& child, unsigned offset) override {
        PositionsWriter& writer = writers_[moving_];
        if (stop != nullptr && stop->load(std::memory_order_relaxed)) throw Interrupted{};
        if (const Positions made = writer.positions(); made.bytes() > most_bytes_)
            throw TooManyMoves{made.bytes() / made.briefs.size(), {}};
        ++moves_made;
        add_position(writer, child, offset);
        // The next move hides this one's cache miss, and is kept even if this one ends the expansion.
        Positions made = writer.positions();
        if (sink_->sieve != nullptr) {
            sink_->sieve->prefetch(signature_after(made, made.briefs.size() - 1));
            made.briefs = made.briefs.first(made.briefs.size() - 1);
        }
        return offer_moves(made, std::exchange(offered_, made.briefs.size())) && sink_->catch_up(1);
    }

    void add_position(PositionsWriter& writer, const Position& position, unsigned odd) {
        writer.begin_position();
        if (odd != 0) writer.add_tree(kEmptyTree ^ odd);
        for (const Land& land : board_.canonizer->split(position)) {
            const bool plane =
                std::ranges::all_of(land.regions, [&](int at) { return position.regions[at].surface == 0; });
            if (land.lives <= (plane ? kTreeLives : kSurfaceTreeLives)) {
                writer.add_tree(tree_builder_.tree_of(land.key));
            } else {
                add_large(writer, land, position);
            }
        }
        writer.end_position();
    }

    void add_large(PositionsWriter& writer, const Land& land, const Position& position) {
        features_.clear();
        features_.add_misere_land(land, position);
        writer.add_large(land.key, features_);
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
            features_.add(land.measures);
            features_.hashes.insert(features_.hashes.end(), land.features.begin(), land.features.end());
        }
        for (const Tree tree : trees_) {
            append_tree(tree, key_);
            add_tree_features(forest_.record(tree), features_);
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
    KeptMoves kept_;
    size_t most_bytes_;  // of one land's moves
    PositionsWriter single_;
    ChildSink* sink_ = nullptr;

    // Of the node being expanded.
    std::vector<std::string_view> own_lands_;
    std::vector<LandMoves> own_moves_;
    std::vector<PositionsWriter> writers_;  // for each land, if it needs one
    std::vector<size_t> extended_;          // the lands that have had new moves
    std::vector<Tree> own_trees_;
    Signature lands_signature_ = 0;
    Signature trees_signature_ = 0;
    size_t offered_ = 0;  // of the moving land's positions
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
