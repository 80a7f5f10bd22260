#include "game/moves/rule_book.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <stdexcept>
#include <utility>

#include "game/position/colour.hpp"

// NOLINTNEXTLINE(*-avoid-c-arrays): see embedded.cpp
extern "C" const char kEitherPlayRules[], kNormalPlayRules[], kNormalSearchRules[], kMisereSearchRules[];

namespace sprouts {
namespace {

std::string_view take_word(std::string_view& text) {
    const size_t size = text.find_first_of(" \n");
    const std::string_view word = text.substr(0, size);
    text.remove_prefix(size + 1);
    return word;
}

// Each is read when it is first needed.
template <Reduction kReduction, bool kSearch>
const RuleBook& shared_book() {
    static const RuleBook book({Variant::sprouts, kReduction, kSearch});
    return book;
}

}  // namespace

void write_fragment(Position& position, std::string_view text, std::span<const Symbol> ports) {
    std::array<Symbol, 'z' - 'A' + 1> unclosed{};
    std::ranges::copy(ports, unclosed.begin());
    const int first = position.size.regions;
    Region* region = &position.open_region(0, 0);
    for (const char symbol : text) {
        if (symbol == '0') {
            ++region->zeros;
        } else if (symbol == '1' || symbol == '2') {
            position.push(symbol == '1' ? kOne : kTwo);
        } else if (symbol == '.') {
            position.close_boundary();
        } else if (symbol == '|') {
            position.close_boundary();
            position.close_region();
            region = &position.open_region(0, 0);
        } else {
            Symbol& letter = unclosed[symbol - 'A'];
            if (!is_letter(letter)) letter = position.new_letter();
            position.push(letter);
            letter = partner(letter);
        }
    }
    position.close_boundary();
    for (int index = position.close_region(); index >= first; --index) paint(position, index);
}

const RuleBook& RuleBook::of(Rules rules) {
    if (rules.reduction == Reduction::tree) {
        return rules.search ? shared_book<Reduction::tree, true>() : shared_book<Reduction::tree, false>();
    }
    return rules.search ? shared_book<Reduction::nimber, true>() : shared_book<Reduction::nimber, false>();
}

RuleBook::RuleBook(Rules rules, std::string_view more) {
    const bool normal = rules.reduction == Reduction::nimber;
    const char* mined = normal ? kNormalSearchRules : kMisereSearchRules;
    const auto scratch = std::make_unique<Position>();
    for (std::string_view text : std::array<std::string_view, 4>{normal ? kNormalPlayRules : "", kEitherPlayRules,
                                                                 rules.search ? mined : "", more}) {
        while (!text.empty()) {
            const Rule rule{take_word(text), take_word(text), static_cast<unsigned>(take_word(text)[0] - '0'), 0, 0,
                            rules_.size()};
            // Keys of version 1 are made without the rules whose fragment has exactly two regions.
            if (rules.search || std::ranges::count(rule.left, '|') != 1) add(rule, *scratch);
        }
    }
    std::ranges::sort(rules_, {}, [](const Rule& rule) { return std::pair{rule.hash, rule.place}; });
}

std::span<const RuleBook::Rule> RuleBook::with_hash(uint32_t hash) const {
    return std::ranges::equal_range(rules_, hash, {}, &Rule::hash);
}

void RuleBook::add(Rule rule, Position& scratch) {
    scratch.clear();
    write_fragment(scratch, rule.left, {});
    const int regions = scratch.size.regions;
    std::array<std::array<uint32_t, kMaxRegions>, kMaxRegions> links{};
    std::array<unsigned, kMaxRegions> neighbours{};
    if (regions > kMaxRegions) throw std::logic_error("a rewrite rule has too many regions");
    for (int symbol = kFirstLetter; symbol < scratch.size.symbols; ++symbol) {
        const auto letter = static_cast<Symbol>(symbol);
        const int here = scratch.places[letter].home;
        const int there = scratch.places[partner(letter)].home;
        rule.ports += static_cast<int>(there == Position::kNowhere);
        if (here == Position::kNowhere || there == Position::kNowhere || here == there) continue;
        links[here][there] += link_hash(scratch, letter);
        neighbours[here] |= 1U << there;
    }
    if (rule.ports > kMaxPorts) throw std::logic_error("a rewrite rule has too many ports");

    // A set of regions has a bit for each. Each connected set is grown from a smaller one, so it comes after that.
    struct Piece {
        uint32_t class_sum;
        uint32_t links;
        unsigned neighbours;
    };
    std::array<Piece, 1U << kMaxRegions> pieces;
    std::array<bool, 1U << kMaxRegions> reached{true};
    const unsigned whole = (1U << regions) - 1;
    pieces[0] = {};
    for (unsigned set = 0; set < whole; ++set) {
        if (!reached[set]) continue;
        for (unsigned open = set == 0 ? whole : pieces[set].neighbours & ~set; open != 0; open &= open - 1) {
            const int region = std::countr_zero(open);
            const unsigned larger = set | 1U << region;
            if (std::exchange(reached[larger], true)) continue;
            Piece& piece = pieces[larger] = pieces[set];
            piece.class_sum += scratch.regions[region].class_hash;
            piece.neighbours |= neighbours[region];
            for (unsigned met = set & neighbours[region]; met != 0; met &= met - 1) {
                piece.links += links[region][std::countr_zero(met)];
            }
            regions_.set(piece.class_sum % kFilterBits);
            pieces_.set((piece.class_sum + piece.links) % kFilterBits);
        }
    }
    if (!reached[whole]) throw std::logic_error("a rewrite rule's fragment is not connected");
    rule.hash = pieces[whole].class_sum + pieces[whole].links;
    fragments_.set(rule.hash % kFilterBits);
    most_ports_ = std::max(most_ports_, rule.ports);
    rules_.push_back(rule);
}

}  // namespace sprouts
