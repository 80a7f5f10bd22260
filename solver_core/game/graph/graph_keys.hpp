// Splits a graph into lands, and writes the key by which the search knows each.
//
// It is a spelling in the tokens of key.hpp, but not the exact key that canonical.hpp gives: each region is copied from
// its type, so only the order of the regions and the way that each is turned are left to choose. Hashes of each
// region's neighbourhood choose the first; the others follow in the order in which their letters first appear.
//
// Choices that the hashes leave tied are nearly always symmetric. The first is taken, so a key always describes the
// right land, but now and then one land gets two keys.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "game/graph/region_graph.hpp"
#include "game/position/canonical.hpp"

namespace sprouts {

class GraphKeys {
public:
    GraphKeys() {}  // NOLINT(*-use-equals-default): pages that no position reaches are never touched

    // The result is valid until the next call.
    std::span<const Land> split(const RegionGraph& graph);

private:
    using End = RegionGraph::End;

    enum class State : uint8_t { waiting, queued, written };

    // A letter whose number does not fit in its closing token.
    struct FarLetter {
        size_t token;
        unsigned number;
    };

    [[nodiscard]] int highest_waiting() const;
    Land write_land(int root);
    void write_region(int region);
    const uint16_t* best_order(int region);
    void close_letter(size_t token, unsigned number, bool closes);
    void insert_far_letters();

    const RegionGraph* graph_ = nullptr;
    size_t size_ = 0;
    size_t last_token_ = 0;
    size_t queued_ = 0;
    unsigned letters_ = 0;
    std::vector<FarLetter> far_letters_;
    std::array<State, RegionGraph::kMaxRegions> states_;
    std::array<uint32_t, RegionGraph::kMaxRegions> contexts_;  // a region's tint, with those of its neighbours
    std::array<uint16_t, RegionGraph::kMaxRegions + 1> queue_;
    std::array<uint32_t, RegionGraph::kMaxEnds> links_;    // the tints of an end and of its mate
    std::array<uint16_t, RegionGraph::kMaxEnds> numbers_;  // of an end's letter, once its mate is written
    std::array<uint32_t, kMaxLives> ranks_;                // of one region's ports
    std::array<uint16_t, kMaxLives + 1> opened_before_;    // for each of those ports
    std::array<Land, kMaxLives> lands_;
    // Unlike other bytes, these cannot alias the members, which can therefore stay in registers.
    std::array<char8_t, kMaxKeyBytes + RegionType::kChunk> bytes_;
};

}  // namespace sprouts
