// The moves of large misère lands, as far as any expansion has needed them. The same land meets many other lands and
// trees, so its moves are made once and kept.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/pages.hpp"
#include "guess/features.hpp"
#include "nodes/bloom_filter.hpp"
#include "nodes/forest.hpp"

namespace sprouts {

// A land that is too large to be replaced by its tree.
struct LargeLand {
    std::string_view key;
    Measures measures;
    std::span<const Feature> features;
};

// A view of a list of positions, each as its large lands and its trees.
struct Positions {
    // Enough of a position to ask the Bloom filter about it, unless its trees must first be added to other trees.
    struct Brief {
        Signature signature;  // of its large lands
        // Where the position's details are in `words`: the start of its lands, the count of its trees, and the trees.
        uint32_t details;
        Tree tree;  // the even part of its only tree, or kSeveralTrees
    };
    static constexpr Tree kSeveralTrees = 1;

    std::span<const Brief> briefs;
    std::span<const uint32_t> words;

    [[nodiscard]] std::span<const Tree> trees(size_t index) const {
        const uint32_t details = briefs[index].details;
        return words.subspan(details + 2, words[details + 1]);
    }
    void append_lands(size_t index, std::vector<LargeLand>& lands) const;
    [[nodiscard]] size_t bytes() const { return briefs.size_bytes() + words.size_bytes(); }
};

class PositionsWriter {
public:
    void start_from(Positions positions);
    void begin_position();
    void add_large(std::string_view key, const Features& features);
    void add_tree(Tree tree) { trees_.push_back(tree); }
    void end_position();

    // The positions that have been ended. The view is valid until the writer next changes.
    [[nodiscard]] Positions positions() const { return {briefs_, std::span(words_).first(ended_words_)}; }

private:
    uint32_t* take_words(size_t count);

    std::vector<Positions::Brief> briefs_;
    std::vector<uint32_t> words_;  // only grows
    size_t used_words_ = 0;
    size_t ended_words_ = 0;
    Signature signature_ = 0;
    std::vector<Tree> trees_;
};

// A large land itself, and then its first children.
struct LandMoves {
    Positions positions;
    bool whole;  // whether the list has all of the land's children
};

// A ring of records, in which the newest overwrite the oldest.
class KeptMoves {
public:
    explicit KeptMoves(size_t bytes);

    // What this finds is valid until the next change.
    [[nodiscard]] std::optional<LandMoves> find(std::string_view land) const;
    // Does nothing if the record would be larger than the ring.
    void keep(const LandMoves& moves);
    void prefetch(std::string_view land) const { prefetch_line(&slot_of(land_signature(land))); }
    // Writes the land's record again if it would soon be overwritten.
    void refresh(std::string_view land);

private:
    struct Header {
        uint32_t briefs;
        uint32_t words : 31;
        uint32_t whole : 1;
    };
    struct Slot {
        Signature signature;
        uint64_t place;  // an offset that never wraps: take it modulo the ring's size
    };

    static size_t whole_headers(size_t bytes) { return (bytes + sizeof(Header) - 1) / sizeof(Header) * sizeof(Header); }
    [[nodiscard]] Slot& slot_of(Signature signature) const;

    Pages index_;
    Pages ring_;
    uint64_t end_;
    PositionsWriter copy_;
};

}  // namespace sprouts
