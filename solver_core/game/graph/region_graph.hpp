// A position as the search holds it: regions, each known by its type, and which of their ports are joined.
//
//     0*2.1aAa.B|AB     regions   [ type of 0*2.1a-a.- ] [ type of -- ]
//                       ends        0  1                   2  3
//                       mates       2  3                   0  1
//
// An end is a port of one region. A move replaces a few regions by appending their successors, as `RegionChanges` has
// them, and never looks at a corner. So `undo` is a matter of forgetting what was appended.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>

#include "game/graph/changes.hpp"
#include "game/moves/fragment_search.hpp"

namespace sprouts {

class RegionGraph {
public:
    using End = uint16_t;

    // A child holds its parent, and a region may be replaced several times in one move.
    static constexpr int kMaxEnds = 12 * kMaxLives + 256;
    static constexpr int kMaxRegions = Position::kMaxRegions;

    // `load` clears the cache of types and changes if that has grown past `cache_bytes`.
    RegionGraph(Rules rules, size_t cache_bytes);

    // A row of lands in any spelling. Throws std::invalid_argument on bytes that are no keys.
    void load(std::string_view keys);
    // The live regions of a position.
    void load(Position& position);

    // Each returns the nim heap that is then beside the position. A move is reduced and rewritten too.
    unsigned play(int region, const RegionMove& move);
    unsigned rewrite(int first_region);
    // Back to the position that was loaded.
    void undo();

    std::span<const RegionMove> moves_in(int region, const RegionChanges::OnNewMove& on_new_move) {
        return changes_->moves_of(type(region), on_new_move);
    }

    // These count the regions that are gone, and their ends, whose mates mean nothing.
    [[nodiscard]] int region_count() const { return size_.regions; }
    [[nodiscard]] int end_count() const { return size_.ends; }

    [[nodiscard]] bool is_live(int region) const { return live_[region]; }
    [[nodiscard]] const RegionType& type(int region) const { return *types_[region]; }
    [[nodiscard]] End first_end(int region) const { return first_ends_[region]; }
    [[nodiscard]] const Port& port(End end) const { return *ports_[end]; }
    [[nodiscard]] End mate(End end) const { return mates_[end]; }
    [[nodiscard]] int home(End end) const { return homes_[end]; }
    [[nodiscard]] int beyond(End end) const { return homes_[mates_[end]]; }

    template <class Visit>
    void for_each_end(int region, Visit visit) const {
        const size_t last = first_ends_[region] + type(region).ports.size();
        for (End end = first_ends_[region]; end != last; ++end) visit(end);
    }

private:
    friend class FragmentSearch;

    struct Sizes {
        int regions = 0;
        int ends = 0;
    };

    // An end whose mate's region has lost the spot.
    struct Orphan {
        End end;
        Symbol fate;
    };

    void replace(int region, const Change& change);
    void append(const Change& change, const End* outside);
    [[nodiscard]] uint32_t link_hash(End end) const {
        return sprouts::link_hash(port(end).colour, port(mate(end)).colour);
    }
    std::optional<unsigned> rewrite_fragment(const FragmentSearch::Found& found);

    Rules rules_;
    size_t cache_bytes_;
    std::unique_ptr<RegionChanges> changes_;
    std::unique_ptr<Position> decoded_;
    std::optional<FragmentSearch> fragments_;
    std::vector<Symbol> symbols_;  // by end, while loading

    Sizes size_;
    Sizes loaded_;
    // A move makes at most two orphans, plus one for each region and each neighbour that it drops.
    std::array<Orphan, Change::kMostLost + 2> orphans_;
    size_t orphan_count_ = 0;
    // Pages that no position reaches are never touched.
    std::array<bool, kMaxRegions> live_;
    std::array<const RegionType*, kMaxRegions> types_;
    std::array<End, kMaxRegions> first_ends_;
    std::array<End, kMaxEnds> mates_;
    std::array<uint16_t, kMaxEnds> homes_;
    std::array<const Port*, kMaxEnds> ports_;
    std::array<End, kMaxEnds> loaded_mates_;
    std::array<End, Position::kMaxSymbols> ends_of_symbols_;
};

}  // namespace sprouts
