// Turns the stream of a node's moves into its list of children.
//
// A child waits a few moves for its lookup, so that its place in the table can be prefetched, unless the play asks for
// the answer sooner. Known parts fold into the offset, repeats are dropped, and a child that wins the couple ends the
// expansion.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "nodes/play.hpp"
#include "table/children.hpp"
#include "table/table.hpp"

namespace sprouts {

class Expander final : ChildSink {
public:
    Expander(const Table& table, const Guesser& guesser, const SearchParameters& parameters, size_t most_bytes)
        : table_(table),
          guesser_(guesser),
          most_bytes_(most_bytes),
          prefetches_(parameters.prefetch != 0),
          exits_early_(parameters.early_exit != 0) {
        seeks_win = exits_early_;
    }

    // The node's children. Returns null if some child is known to have the value `heap`, so that the couple is a win:
    // see `wins`. Throws Interrupted and TooManyMoves.
    std::shared_ptr<const Children> expand(Play& play, std::string_view key, unsigned heap);

    // The values of the known children that the last expansion met.
    [[nodiscard]] uint32_t wins() const { return children_.wins; }

    // The shape and the index of the winning child that ended the last expansion.
    [[nodiscard]] uint32_t last_shape() const { return last_shape_; }
    [[nodiscard]] size_t last_place() const { return pending_[(resolved_ - 1) % pending_.size()].place; }

    void forget_codes() { codes_.clear(); }

    // Guesses at one node. The network is also told what is known of the same node with six fewer isolated spots in
    // some region.
    Guess guess(std::string_view key, const Features& features);

private:
    // What the guess of a part will be made from.
    struct GuessInput {
        uint32_t first_feature;
        uint32_t feature_count;
        Measures measures;
    };

    // A child that is waiting for its lookups.
    struct Pending {
        struct Item {
            Part part;
            GuessInput input;
        };
        std::vector<Item> items;
        unsigned offset;
        uint32_t place;
    };

    // A part with six fewer isolated spots in one region. Its key is in `analogue_keys_`.
    struct Analogue {
        uint64_t hash;
        size_t begin;
        size_t size;
        uint8_t spots;  // the part's own count in that region
    };

    bool take_children(Play& play, std::string_view key, const BloomFilter* only_through);
    void add_part(std::string_view key, const Features& features) override;
    bool end_child(unsigned offset) override;
    bool catch_up(size_t spared) override;
    void prefetch_entries(size_t child) const;
    bool resolve(Pending& child);
    bool is_repeat(uint64_t hash, Edge edge);
    void check_limits();
    void list_analogues(std::string_view key, int lives);
    Guess finish_guess(const Measures& measures, std::span<const Analogue> analogues, Guesser::FeatureSum& sum) const;
    std::shared_ptr<const Children> finish(std::string_view key);

    const Table& table_;
    const Guesser& guesser_;
    LandCodes codes_;
    size_t most_bytes_;
    bool prefetches_;
    bool exits_early_;
    const Flag* stop_ = nullptr;
    unsigned heap_ = 0;

    std::array<Pending, 16> pending_;
    size_t generated_ = 0;
    size_t resolved_ = 0;
    Children children_;  // whose `keys` still include those of dropped parts
    uint32_t last_shape_ = 0;
    std::string analogue_keys_;
    std::vector<Analogue> analogues_;
    std::vector<size_t> analogue_ends_;  // 0, and then where each part's analogues end
    std::vector<GuessInput> inputs_;
    Buffer<Feature> features_;
    std::vector<uint64_t> edge_hashes_;
    std::vector<uint32_t> edge_slots_;  // an open-addressed set of edges, numbered from 1
};

}  // namespace sprouts
