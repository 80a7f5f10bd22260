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
#include "nodes/forest.hpp"
#include "nodes/sieve.hpp"

namespace sprouts {

// A land that stays a land.
struct Large {
    std::string_view key;
    Measures measures;
    std::span<const Feature> features;
};

// Positions as large lands and trees. It owns nothing.
struct Positions {
    // As much of a position as the sieve needs, unless its trees may be added to others.
    struct Brief {
        Signature signature;  // of its large lands
        uint32_t details;     // the place in `words` of: where its lands begin, the count of its trees, and those
        Tree tree;            // the even part of its only tree, or kSeveralTrees
    };
    static constexpr Tree kSeveralTrees = 1;

    std::span<const Brief> briefs;
    std::span<const uint32_t> words;

    [[nodiscard]] std::span<const Tree> trees(size_t index) const {
        const uint32_t details = briefs[index].details;
        return words.subspan(details + 2, words[details + 1]);
    }
    void append_lands(size_t index, std::vector<Large>& lands) const;
    [[nodiscard]] size_t bytes() const { return briefs.size_bytes() + words.size_bytes(); }
};

class PositionsWriter {
public:
    void start_from(Positions positions);
    void begin_position();
    void add_large(std::string_view key, const Features& features);
    void add_tree(Tree tree) { trees_.push_back(tree); }
    void end_position();

    // Those that were ended, until the next change.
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
    bool whole;  // those are all its children
};

// A ring of records, in which the newest overwrite the oldest.
class KeptMoves {
public:
    explicit KeptMoves(size_t bytes);

    // What this finds is valid until the next change.
    [[nodiscard]] std::optional<LandMoves> find(std::string_view land) const;
    // Moves that are too many for it are left out.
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
        uint64_t place;  // counts all the bytes that the ring has had
    };

    static size_t whole_headers(size_t bytes) { return (bytes + sizeof(Header) - 1) / sizeof(Header) * sizeof(Header); }
    [[nodiscard]] Slot& slot_of(Signature signature) const;

    Pages index_;
    Pages ring_;
    uint64_t end_;
    PositionsWriter copy_;
};

}  // namespace sprouts
