// Cuts fragments out of lands, and spells them.
//
// To make an ordinary land of a fragment, each port leads to a label: a region with more isolated spots than any
// fragment has. All labels look alike, so one key serves every order of the ports. They count in the key's order.
#pragma once

#include <compare>
#include <memory>
#include <string>
#include <vector>

#include "classes.hpp"
#include "game/position/colour.hpp"
#include "game/position/key.hpp"

namespace sprouts::miner {

constexpr int kLabelZeros = 20;

inline bool is_label(const Region& region) { return region.zeros == kLabelZeros; }

inline std::span<const Region> regions_of(const Position& position) {
    return std::span(position.regions).first(position.size.regions);
}

// A replacement makes a whole land smaller by as much as it makes the fragment smaller. Every mined rule lowers this,
// and no other rule raises it, so rewriting ends.
struct Size {
    int lives = 0;
    int regions = 0;
    int corners = 0;
    float moves = 0;

    auto operator<=>(const Size&) const = default;
    Size operator+(Size other) const {
        return {lives + other.lives, regions + other.regions, corners + other.corners, moves + other.moves};
    }
};

inline Size size_of(const Position& fragment) {
    Size size;
    int letters = 0;  // the corners of those between two of its regions
    for (const Region& region : regions_of(fragment)) {
        if (is_label(region)) continue;
        size = size + Size{region.lives, 1, region.end - region.begin, region.moves};
        for (int corner = region.begin; corner < region.end; ++corner) {
            const Symbol symbol = fragment.corners[corner];
            if (!is_letter(symbol) || fragment.is_inner(symbol)) continue;
            letters += static_cast<int>(!is_label(fragment.regions[fragment.places[partner(symbol)].home]));
        }
    }
    size.lives -= letters / 2;
    return size;
}

// Finds every connected set of a land's regions that is small enough for its number of ports.
class Cutter {
public:
    using Limits = std::array<int, kMaxPorts + 1>;  // of lives, by the number of ports

    struct Cut {
        uint64_t regions = 0;  // a bit for each
        int lives = 0;
        int ports = 0;
        uint32_t hash = 0;  // equal fragments have equal hashes
    };

    explicit Cutter(Limits limits) : limits_(limits), most_lives_(std::ranges::max(limits)) {}

    const std::vector<Cut>& cuts_of(std::string_view land) {
        decode(land, *land_);
        cuts_.clear();
        for (int first = 0; land_->size.regions < 64 && first < land_->size.regions; ++first) {
            extend({}, first, 0, bit(first) - 1);
        }
        return cuts_;
    }

    // A cut of the last land, with its labels.
    const Position& fragment(const Cut& cut) {
        Position& copy = *fragment_;
        copy.clear();
        while (copy.size.symbols < land_->size.symbols) copy.new_letter();
        std::vector<Symbol> ports;
        for (int index = 0; index < land_->size.regions; ++index) {
            if ((cut.regions & bit(index)) == 0) continue;
            copy.open_region(0, land_->regions[index].zeros);
            for (const Boundary boundary : land_->boundaries_of(land_->regions[index])) {
                for (const Symbol symbol : land_->symbols(boundary)) {
                    copy.push(symbol);
                    if (is_letter(symbol) && (cut.regions & bit(beyond(symbol))) == 0) ports.push_back(symbol);
                }
                copy.close_boundary();
            }
            copy.close_region();
        }
        for (const Symbol port : ports) {
            copy.open_region(0, kLabelZeros);
            copy.push(partner(port));
            copy.close_boundary();
            copy.close_region();
        }
        for (int index = 0; index < copy.size.regions; ++index) paint(copy, index);
        return copy;
    }

private:
    static uint64_t bit(int region) { return uint64_t{1} << region; }
    [[nodiscard]] int beyond(Symbol letter) const { return land_->places[partner(letter)].home; }

    // Adds a region, and then each neighbour in turn. Those already tried are `barred`, so no set comes twice.
    void extend(Cut cut, int index, uint64_t neighbours, uint64_t barred) {
        const Region& region = land_->regions[index];
        cut.lives += region.lives;
        cut.hash += region.class_hash;
        for (int corner = region.begin; corner < region.end; ++corner) {
            const Symbol symbol = land_->corners[corner];
            if (!is_letter(symbol) || land_->is_inner(symbol)) continue;
            const bool inside = (cut.regions & bit(beyond(symbol))) != 0;
            cut.lives -= static_cast<int>(inside);
            cut.ports += inside ? -1 : 1;
            cut.hash += inside ? link_hash(*land_, symbol) : 0;
            neighbours |= bit(beyond(symbol));
        }
        cut.regions |= bit(index);
        if (cut.lives > most_lives_ || std::popcount(cut.regions) > RuleBook::kMaxRegions) return;
        if (cut.ports <= kMaxPorts && cut.lives <= limits_[cut.ports]) cuts_.push_back(cut);
        for (uint64_t open = neighbours & ~cut.regions & ~barred; open != 0; open &= open - 1) {
            extend(cut, std::countr_zero(open), neighbours, barred);
            barred |= bit(std::countr_zero(open));
        }
    }

    Limits limits_;
    int most_lives_;
    std::unique_ptr<Position> land_ = std::make_unique<Position>();
    std::unique_ptr<Position> fragment_ = std::make_unique<Position>();
    std::vector<Cut> cuts_;
};

// Spells one side of a rule. Its ports are the first capitals.
class Speller {
public:
    explicit Speller(int ports) : capital_(static_cast<char>('A' + ports)) {}

    void add(const Position& fragment, const Renaming& ports) {
        std::vector<char> names(fragment.size.symbols / 2);
        size_t port = 0;
        for (const Region& region : regions_of(fragment)) {
            if (is_label(region)) names[fragment.corners[region.begin] / 2] = static_cast<char>('A' + ports[port++]);
        }
        for (const Region& region : regions_of(fragment)) {
            if (is_label(region)) continue;
            if (!text.empty()) text += '|';
            for (int zero = 0; zero < region.zeros; ++zero) text += "0.";
            for (const Boundary boundary : fragment.boundaries_of(region)) {
                for (const Symbol symbol : fragment.symbols(boundary)) {
                    char& name = names[symbol / 2];
                    if (is_letter(symbol) && name == 0) name = fragment.is_inner(symbol) ? small_++ : capital_++;
                    text += is_letter(symbol) ? name : symbol == kOne ? '1' : '2';
                }
                text += '.';
            }
            text.pop_back();
        }
    }

    std::string text;

private:
    char capital_;
    char small_ = 'a';
};

}  // namespace sprouts::miner
