#include "rewrites.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <string_view>

#include "hash.hpp"
#include "rewrite_rules.hpp"

namespace sprouts {
namespace {

// The nibbles of a code, which is read from its low end. None is zero.
constexpr unsigned kTwoNibble = 1;
constexpr unsigned kOneNibble = 2;
constexpr unsigned kIsolated = 3;
constexpr unsigned kEnd = 4;   // of a boundary
constexpr unsigned kPort = 5;  // an inner letter is this plus the distance to its partner, going forwards
constexpr int kNibbles = 16;
// A replacement starts with a nibble for the nimber. In it, port i is kPort + i and inner letter i is kInner + i.
constexpr unsigned kInner = 13;
constexpr int kMaxPorts = kInner - kPort;

constexpr int kAnswerBits = 13;

struct Nibbles {
    uint64_t bits = 0;
    int count = 0;

    void push(uint64_t nibble) { bits |= nibble << (4 * (count++ % kNibbles)); }
    [[nodiscard]] unsigned at(int i) const { return bits >> (4 * i) & 15; }
};

// A code, and for each of its ports in turn, which one that was in the first spelling.
struct Spelling {
    Nibbles code;
    Nibbles ports;
};

// The boundary of `size` nibbles from `begin`, turned so that its code is least.
Spelling least_turn(Nibbles code, int begin, int size, int first_port, bool mirrored) {
    Spelling least;
    for (int start = 0; start < size; ++start) {
        Spelling turn;
        for (int step = 0; step < size; ++step) {
            const int at = begin + (mirrored ? start + size - step : start + step) % size;
            const unsigned nibble = code.at(at);
            turn.code.push(mirrored && nibble > kPort ? 2 * kPort + size - nibble : nibble);
            if (nibble != kPort) continue;
            int port = first_port;
            for (int before = begin; before < at; ++before) port += static_cast<int>(code.at(before) == kPort);
            turn.ports.push(port);
        }
        if (start == 0 || turn.code.bits < least.code.bits) least = turn;
    }
    return least;
}

Spelling least_in_direction(Nibbles code, bool mirrored) {
    Spelling whole;
    std::array<Spelling, kNibbles> boundaries;
    int count = 0;
    int ports = 0;
    for (int begin = 0, at = 0; at < code.count; ++at) {
        if (code.at(at) == kIsolated) {
            whole.code.push(kIsolated);
            begin = at + 1;
        } else if (code.at(at) == kEnd) {
            boundaries[count] = least_turn(code, begin, at - begin, ports, mirrored);
            ports += boundaries[count++].ports.count;
            begin = at + 1;
        }
    }
    const auto found = std::span(boundaries).first(count);
    std::ranges::sort(found, {}, [](const Spelling& each) { return std::pair{each.code.bits, each.ports.bits}; });
    for (const Spelling& boundary : found) {
        for (int i = 0; i < boundary.code.count; ++i) whole.code.push(boundary.code.at(i));
        for (int i = 0; i < boundary.ports.count; ++i) whole.ports.push(boundary.ports.at(i));
        whole.code.push(kEnd);
    }
    return whole;
}

Spelling least_spelling(uint64_t bits) {
    const Nibbles code{bits, static_cast<int>(std::bit_width(bits) + 3) / 4};
    const Spelling forwards = least_in_direction(code, false);
    const Spelling backwards = least_in_direction(code, true);
    return backwards.code.bits < forwards.code.bits ? backwards : forwards;
}

bool is_port(char symbol) { return symbol >= 'A' && symbol <= 'Z'; }

// The code of one side of a rule. `letter` gives the nibble of a letter from its boundary and its place there.
template <class Letter>
Nibbles code_of_text(std::string_view text, Nibbles code, Letter letter) {
    while (!text.empty()) {
        const std::string_view boundary = text.substr(0, text.find('.'));
        text.remove_prefix(std::min(text.size(), boundary.size() + 1));
        for (size_t at = 0; at < boundary.size(); ++at) {
            const char symbol = boundary[at];
            code.push(symbol == '0'   ? kIsolated
                      : symbol == '1' ? kOneNibble
                      : symbol == '2' ? kTwoNibble
                                      : letter(boundary, at));
        }
        if (boundary != "0") code.push(kEnd);
    }
    if (code.count > kNibbles) throw std::logic_error("a rewrite rule is too long");
    return code;
}

void add_rule(Rewriter::Table& table, const RewriteRule& rule) {
    std::string ports;
    const Nibbles left = code_of_text(rule.left, {}, [&](std::string_view boundary, size_t at) {
        if (is_port(boundary[at])) ports += boundary[at];
        const size_t later = boundary.find(boundary[at], at + 1);
        const size_t other = later != std::string_view::npos ? later : boundary.find(boundary[at]);
        return static_cast<unsigned>(kPort + (other + boundary.size() - at) % boundary.size());
    });
    const Spelling least = least_spelling(left.bits);
    const Nibbles right = code_of_text(rule.right, {rule.offset, 1}, [&](std::string_view boundary, size_t at) {
        if (!is_port(boundary[at])) return kInner + static_cast<unsigned>(boundary[at] - 'a');
        unsigned place = 0;
        while (ports.at(least.ports.at(static_cast<int>(place))) != boundary[at]) ++place;
        return kPort + place;
    });
    table.replacements.emplace(least.code.bits, right.bits);
    int half_lives = 0;
    for (const char symbol : rule.left) {
        half_lives += symbol == '.' ? 0 : symbol >= 'a' ? 1 : is_port(symbol) ? 2 : 2 * ('3' - symbol);
    }
    table.most_lives = std::max(table.most_lives, half_lives / 2);
}

const Rewriter::Table& table_for(Reduction reduction) {
    const auto build = [](std::span<const RewriteRule> rules) {
        Rewriter::Table table;
        for (const RewriteRule& rule : rules) add_rule(table, rule);
        return table;
    };
    if (reduction == Reduction::tree) {
        static const Rewriter::Table for_trees = build(kTreeRules);
        return for_trees;
    }
    static const Rewriter::Table for_nimbers = build(kNimberRules);
    return for_nimbers;
}

using Ports = std::array<Symbol, kNibbles>;

// The code of the region being written, or 0 if it has none.
uint64_t code_of_region(const Position& position, Ports& ports) {
    const Region& region = position.regions[position.size.regions];
    const int boundaries = position.size.boundaries - region.first;
    if (region.zeros + position.size.corners - region.begin + boundaries > kNibbles) return 0;
    Nibbles code;
    for (int i = 0; i < region.zeros; ++i) code.push(kIsolated);
    int port_count = 0;
    for (int boundary = region.first; boundary < position.size.boundaries; ++boundary) {
        const auto symbols = position.symbols(position.boundaries[boundary]);
        for (size_t at = 0; at < symbols.size(); ++at) {
            const Symbol symbol = symbols[at];
            unsigned nibble = is_letter(symbol) ? kPort : symbol + kTwoNibble;
            if (position.is_inner(symbol)) {
                const auto other = static_cast<size_t>(std::ranges::find(symbols, partner(symbol)) - symbols.begin());
                nibble += static_cast<unsigned>((other + symbols.size() - at) % symbols.size());
                if (other == symbols.size() || symbols.size() + kPort > 16) return 0;
            }
            ports[port_count] = symbol;
            port_count += static_cast<int>(nibble == kPort);
            code.push(nibble);
        }
        code.push(kEnd);
    }
    return port_count <= kMaxPorts ? code.bits : 0;
}

void replace_region(Position& position, uint64_t replacement, const Ports& ports) {
    const Region& old = position.regions[position.size.regions];
    position.size.corners = old.begin;
    position.size.boundaries = old.first;
    Region& region = position.open_region(0, 0);
    std::array<Symbol, 16 - kInner> open{};
    for (; replacement != 0; replacement >>= 4) {
        const unsigned nibble = replacement & 15;
        if (nibble == kIsolated) {
            ++region.zeros;
        } else if (nibble == kEnd) {
            position.close_boundary();
            open = {};
        } else if (nibble >= kInner) {
            Symbol& letter = open[nibble - kInner];
            position.push(letter = is_letter(letter) ? partner(letter) : position.new_letter());
        } else {
            position.push(nibble >= kPort ? ports[nibble - kPort] : static_cast<Symbol>(nibble - kTwoNibble));
        }
    }
}

}  // namespace

Rewriter::Rewriter(Reduction reduction) : table_(table_for(reduction)), answers_(size_t{1} << kAnswerBits) {}

unsigned Rewriter::rewrite(Position& position, int lives) {
    if (lives > table_.most_lives) return 0;
    Ports ports{};
    const uint64_t code = code_of_region(position, ports);
    if (code == 0) return 0;
    Answer& answer = answers_[mix64(code) >> (64 - kAnswerBits)];
    if (answer.code != code) answer = {code, replacement_for(code)};
    if (answer.replacement == 0) return 0;
    replace_region(position, answer.replacement >> 4, ports);
    return answer.replacement & 15;
}

uint64_t Rewriter::replacement_for(uint64_t code) const {
    const Spelling least = least_spelling(code);
    const auto rule = table_.replacements.find(least.code.bits);
    if (rule == table_.replacements.end()) return 0;
    Nibbles replacement{rule->second & 15, 1};
    for (uint64_t rest = rule->second >> 4; rest != 0; rest >>= 4) {
        const unsigned nibble = rest & 15;
        const bool port = nibble >= kPort && nibble < kInner;
        replacement.push(port ? kPort + least.ports.at(static_cast<int>(nibble - kPort)) : nibble);
    }
    return replacement.bits;
}

}  // namespace sprouts
