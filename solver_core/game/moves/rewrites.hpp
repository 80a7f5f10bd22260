// Replaces a fragment of a land by a simpler one that plays alike, whatever the rest of the land is.
//
// FragmentSearch finds the few fragments that may have a rule. Matching one exactly is slow, so the answer for each
// spelling is cached.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/pages.hpp"
#include "game/moves/fragment_search.hpp"
#include "game/moves/rule_book.hpp"
#include "game/position/canonical.hpp"
#include "game/position/position.hpp"

namespace sprouts {

class Rewriter {
public:
    explicit Rewriter(const RuleBook& book);

    // Rewrites every fragment that has a region from `first` on. Returns the heap that is then beside the position.
    unsigned rewrite(Position& position, int first);
    // Whether any rule fits. If so, the position is rewritten and the heap is lost.
    bool fits(Position& position);

    std::function<void(const RuleBook::Rule&)> on_use;  // for the miner

private:
    friend class FragmentSearch;

    static constexpr int kMaxPorts = RuleBook::kMaxPorts;
    static constexpr int kMaxLives = RuleBook::kMaxLives;

    using Rule = RuleBook::Rule;
    using Ports = std::array<Symbol, kMaxPorts>;
    using Spelling = std::array<char, 64>;

    // Spellings name their ports in the order found; `order` says which of them is each of the rule's.
    struct Match {
        Spelling spelling;
        const Rule* rule;
        std::array<uint8_t, kMaxPorts> order;
    };

    using Found = FragmentSearch::Found;

    // The position, as FragmentSearch sees it.
    [[nodiscard]] int region_count() const { return position_->size.regions; }
    [[nodiscard]] bool is_live(int region) const { return position_->status[region] == Status::clean; }
    [[nodiscard]] const Region& type(int region) const { return position_->regions[region]; }
    [[nodiscard]] int beyond(Symbol letter) const { return position_->places[partner(letter)].home; }
    [[nodiscard]] uint32_t link_hash(Symbol letter) const { return sprouts::link_hash(*position_, letter); }
    template <class Visit>
    void for_each_end(int region, Visit visit) const;
    std::optional<unsigned> rewrite_fragment(const Found& found);

    [[nodiscard]] Spelling spell(const Found& found) const;
    Match match(const Spelling& spelling, const Found& found);
    std::string key_of(std::string_view text, std::span<const int> labels);

    const RuleBook& book_;
    Position* position_ = nullptr;
    FragmentSearch fragments_;
    Pages matches_;
    std::unique_ptr<Position> scratch_ = std::make_unique<Position>();
    std::unique_ptr<Canonizer> canonizer_ = std::make_unique<Canonizer>();
};

}  // namespace sprouts
