// The rewrite rules, and the filters by which the rewriter finds them.
//
// A fragment is a few small plane regions, joined to the rest of its land by a few spots, its ports. A line of a .rules
// file has a fragment, its replacement, and the nim heap that makes up the difference. A capital that shows once is a
// port. The build embeds the files, and refuses them unless the checker has proved them: see data/proved.sha256.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/hash.hpp"
#include "game/position/position.hpp"
#include "game/position/rules.hpp"

namespace sprouts {

// Appends the regions of a fragment, and paints them. Its ports are the first capitals.
void write_fragment(Position& position, std::string_view text, std::span<const Symbol> ports);

// The hash of a fragment is the sum of its regions' class hashes, and of this for each letter between two of them.
inline uint32_t link_hash(uint32_t colour, uint32_t other_colour) { return mix32(colour + other_colour); }
inline uint32_t link_hash(const Position& position, Symbol letter) {
    return link_hash(position.places[letter].colour, position.places[partner(letter)].colour);
}

class RuleBook {
public:
    static constexpr int kMaxPorts = 6;
    static constexpr int kMaxRegions = 8;
    static constexpr int kMaxLives = 15;

    struct Rule {
        std::string_view left;
        std::string_view right;
        unsigned offset;
        uint32_t hash;
        int ports;
        size_t place;  // in the files; of two rules that fit, the earlier is used
    };

    static const RuleBook& of(Rules rules);

    // The miner gives `more` rules, whose text must outlive the book.
    explicit RuleBook(Rules rules, std::string_view more = {});

    [[nodiscard]] std::span<const Rule> rules() const { return rules_; }
    [[nodiscard]] std::span<const Rule> with_hash(uint32_t hash) const;
    [[nodiscard]] int most_ports() const { return most_ports_; }

    // Filters, for which false is certain. They ask whether some rule's fragment has this hash; whether connected
    // regions of one have this sum of class hashes; and whether connected regions of one have this hash.
    [[nodiscard]] bool may_have(uint32_t hash) const { return fragments_[hash % kFilterBits]; }
    [[nodiscard]] bool may_have_regions(uint32_t class_sum) const { return regions_[class_sum % kFilterBits]; }
    [[nodiscard]] bool may_have_piece(uint32_t hash) const { return pieces_[hash % kFilterBits]; }

private:
    static constexpr size_t kFilterBits = size_t{1} << 18;

    void add(Rule rule, Position& scratch);

    std::vector<Rule> rules_;  // by hash
    int most_ports_ = 0;
    std::bitset<kFilterBits> fragments_;
    std::bitset<kFilterBits> regions_;
    std::bitset<kFilterBits> pieces_;
};

}  // namespace sprouts
