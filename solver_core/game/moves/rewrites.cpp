#include "game/moves/rewrites.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/hash.hpp"
#include "game/position/colour.hpp"

namespace sprouts {
namespace {

constexpr int kMatchBits = 12;

// A replacement only ever appends, and a very large position may have no room for it.
bool has_room(const Position& position) {
    constexpr int kSpare = 32;
    return position.size.regions + kSpare < Position::kMaxRegions &&
           position.size.corners + kSpare < Position::kMaxCorners &&
           position.size.symbols + kSpare < Position::kMaxSymbols;
}

}  // namespace

Rewriter::Rewriter(const RuleBook& book) : book_(book), fragments_(book), matches_(sizeof(Match) << kMatchBits) {}

template <class Visit>
void Rewriter::for_each_end(int region, Visit visit) const {
    for (int corner = type(region).begin; corner < type(region).end; ++corner) {
        const Symbol symbol = position_->corners[corner];
        if (is_letter(symbol) && beyond(symbol) != region) visit(symbol);
    }
}

unsigned Rewriter::rewrite(Position& position, int first) {
    position_ = &position;
    return fragments_.rewrite(*this, first);
}

bool Rewriter::fits(Position& position) {
    const int regions = position.size.regions;
    rewrite(position, 0);
    return position.size.regions != regions;
}

std::optional<unsigned> Rewriter::rewrite_fragment(const Found& found) {
    const Spelling spelling = spell(found);
    const size_t slot = hash_bytes({spelling.data(), spelling.size() / 2}) >> (64 - kMatchBits);
    Match& known = reinterpret_cast<Match*>(matches_.data())[slot];
    if (known.spelling != spelling) known = match(spelling, found);
    if (known.rule == nullptr || !has_room(*position_)) return std::nullopt;
    Ports ports{};
    for (int port = 0; port < known.rule->ports; ++port) ports[port] = found.ports[known.order[port]];
    for (const int old : found.regions) position_->status[old] = Status::gone;
    write_fragment(*position_, known.rule->right, ports);
    if (on_use) on_use(*known.rule);
    return known.rule->offset;
}

// A life takes at most two symbols, each with a separator.
Rewriter::Spelling Rewriter::spell(const Found& found) const {
    static_assert(sizeof(Spelling) > size_t{4} * kMaxLives);
    const Position& position = *position_;
    std::array<Symbol, kMaxLives + 1> closers{};  // by capital
    int capitals = static_cast<int>(found.ports.size());
    std::ranges::copy(found.ports, closers.begin());
    Spelling spelling{};
    size_t size = 0;
    for (const int index : found.regions) {
        const Region& region = position.regions[index];
        for (int zero = 0; zero < region.zeros; ++zero) spelling[size++] = '0';
        for (const Boundary boundary : position.boundaries_of(region)) {
            for (const Symbol symbol : position.symbols(boundary)) {
                int capital = 0;
                while (is_letter(symbol) && capital < capitals && closers[capital] != symbol) ++capital;
                if (is_letter(symbol) && capital == capitals) closers[capitals++] = partner(symbol);
                spelling[size++] = static_cast<char>(is_letter(symbol) ? 'A' + capital : '2' - symbol);
            }
            spelling[size++] = '.';
        }
        spelling[size - static_cast<size_t>(region.first != region.last)] = '|';
        size += static_cast<size_t>(region.first == region.last);
    }
    spelling[size - 1] = 0;
    return spelling;
}

Rewriter::Match Rewriter::match(const Spelling& spelling, const Found& found) {
    Match known{spelling, nullptr, {}};
    const std::span<const Rule> rules = book_.with_hash(found.hash);
    if (rules.empty()) return known;
    std::vector<int> order(found.ports.size());
    std::iota(order.begin(), order.end(), 0);
    const std::string key = key_of(spelling.data(), order);
    for (const Rule& rule : rules) {
        if (rule.ports != std::ssize(order)) continue;
        do {
            if (key_of(rule.left, order) != key) continue;
            known.rule = &rule;
            for (int port = 0; port < rule.ports; ++port) known.order.at(port) = static_cast<uint8_t>(order[port]);
            return known;
        } while (std::ranges::next_permutation(order).found);
    }
    return known;
}

// The exact key of a fragment whose ports lead to regions that their labels tell apart, and that no fragment has.
std::string Rewriter::key_of(std::string_view text, std::span<const int> labels) {
    Position& position = *scratch_;
    position.clear();
    Ports ports{};
    for (size_t port = 0; port < labels.size(); ++port) {
        ports[port] = position.new_letter();
        position.open_region(1 + labels[port], 0);
        position.push(partner(ports[port]));
        position.close_boundary();
        paint(position, position.close_region());
    }
    write_fragment(position, text, ports);
    return canonizer_->exact_keys(position);
}

}  // namespace sprouts
