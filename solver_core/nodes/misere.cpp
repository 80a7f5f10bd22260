// The moves of a misère node.
#include <algorithm>
#include <utility>

#include "nodes/misere_nodes.hpp"

namespace sprouts {
namespace {

// The Bloom filter is asked about this many children at a time, so that their cache misses overlap.
constexpr size_t kFilteredTogether = 16;

class MiserePlay final : public MisereNodes, GraphSink {
public:
    MiserePlay(Rules rules, Forest& forest, PlayMemory memory)
        : MisereNodes(rules, forest, memory),
          kept_(memory.kept_moves),
          room_(std::max(memory.kept_moves, memory.room)) {}

    bool expand_after(size_t skipped, std::string_view key, ChildSink& sink) override {
        load_node(key);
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

private:
    [[nodiscard]] Signature signature_of(Tree tree) const { return tree_signature(forest_.record(tree).digests[0]); }

    // Makes a node the one that is being expanded. The previous node's new moves are written to the ring only now,
    // since a write can overwrite records that an expansion is reading.
    void load_node(std::string_view key) {
        for (const size_t land : extended_) kept_.keep({writers_[land].positions(), own_moves_[land].whole});
        extended_.clear();
        own_lands_.clear();
        own_moves_.clear();
        for (; !key.empty() && key.front() != kTreeMark; key.remove_prefix(own_lands_.back().size())) {
            kept_.prefetch(own_lands_.emplace_back(first_land(key)));
        }
        read_trees(key, own_trees_);
        for (const std::string_view land : own_lands_) kept_.refresh(land);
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
        Land self = generator_.lands_of(own_lands_[land]).front();
        self.key = own_lands_[land];
        writer.start_from({});
        writer.begin_position();
        add_large(writer, self);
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

    bool skips() {
        if (to_skip_ == 0) return false;
        --to_skip_;
        return true;
    }

    // The signature of the child made of `trees_` and of lands whose signatures sum to `lands`. It is zero for a lone
    // tree, whose value is always known.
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
        const BloomFilter* filter = sink_->filter;
        while (first < last && skips()) ++first;
        if (filter == nullptr) {
            for (; first < last; ++first) {
                make(first);
                if (!offer()) return false;
            }
            return true;
        }
        std::array<Signature, kFilteredTogether> signatures;  // NOLINT(*-member-init)
        for (; first < last; first += signatures.size()) {
            const size_t count = std::min(last - first, signatures.size());
            for (size_t i = 0; i < count; ++i) filter->prefetch(signatures[i] = sign(first + i));
            for (size_t i = 0; i < count; ++i) {
                if (signatures[i] != 0 && !filter->may_contain(signatures[i])) {
                    ++sink_->place;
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

    // Offers the children that these moves of land `moving_` give.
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

    bool take(std::span<const Land> lands, const RegionGraph& /*child*/, unsigned offset) override {
        PositionsWriter& writer = writers_[moving_];
        check_moves(writer.positions().bytes(), writer.positions().briefs.size(), room_);
        ++moves_made;
        add_position(writer, lands, offset);
        // With a filter, each move is offered one move late, so that making the next move hides its cache miss. That
        // next move is kept even if this one ends the expansion.
        Positions made = writer.positions();
        if (sink_->filter != nullptr) {
            sink_->filter->prefetch(signature_after(made, made.briefs.size() - 1));
            made.briefs = made.briefs.first(made.briefs.size() - 1);
        }
        return offer_moves(made, std::exchange(offered_, made.briefs.size())) && sink_->catch_up(1);
    }

    bool offer() {
        ++children_made;
        const unsigned odd = assemble(sink_->wants_features && sink_->filter == nullptr);
        if (lands_.empty() && trees_.size() <= 1)
            return sink_->end_child(forest_.value(trees_.empty() ? kEmptyTree : trees_[0]) ^ odd);
        sink_->add_part(key_, features_);
        return sink_->end_child(odd);
    }

    KeptMoves kept_;
    size_t room_;  // for one land's moves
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
};

}  // namespace

std::unique_ptr<Play> misere_play(Rules rules, Forest& forest, PlayMemory memory) {
    return std::make_unique<MiserePlay>(rules, forest, memory);
}

}  // namespace sprouts
