#include "game/graph/changes.hpp"

#include <algorithm>
#include <numeric>

#include "game/position/colour.hpp"

namespace sprouts {
namespace {

// A move that has not been tried is taken to win one time in five.
constexpr uint16_t kFirstWinRate = UINT16_MAX / 5;

// A change leaves the rewrites to the whole position, since they depend on the regions beyond the ports.
Rules without_rewrites(Rules rules) { return {rules.variant, std::min(rules.reduction, Reduction::genus)}; }

}  // namespace

RegionChanges::RegionChanges(Rules rules)
    : generator_(without_rewrites(rules), /*paints=*/false), reducer_(without_rewrites(rules), /*paints=*/false) {
    if (has_rewrites(rules)) rewriter_.emplace(RuleBook::of(rules));
}

std::span<const RegionMove> RegionChanges::find_moves(const RegionType& type, const OnNewMove& on_new_move) {
    // The temporary memory that a move takes while its region's moves are being listed.
    constexpr size_t kPassingBytes = 256;
    const size_t before = bytes();
    distinct_.clear();
    std::vector<RegionMove> moves;
    on_child_ = [&] {
        const Change change = read(type.ports.size(), 0);
        if (distinct_.add(change, type.symmetry(0))) {
            const auto lost = [&](size_t place) {
                return place < change.lost_count ? change.lost[place].port : RegionMove::kNoPort;
            };
            moves.push_back({&arena_.keep(keep(change)), 0, {lost(0), lost(1)}, kFirstWinRate});
        }
        on_new_move(bytes() - before + moves.size() * kPassingBytes, moves.size());
    };
    write_alone(generator_.position(), type.form);
    generator_.generate(*this);
    for (size_t number = 0; number < moves.size(); ++number) {
        for (size_t index = 1; index < type.symmetry_count; ++index) {
            const bool repeats = distinct_.number_of(*moves[number].change, type.symmetry(index)) < number;
            moves[number].repeats |= uint64_t{repeats} << index;
        }
    }
    std::vector<RegionMove> sorted;
    sorted.reserve(moves.size());
    for (int lost = Change::kMostLost; lost >= 0; --lost) {
        std::ranges::copy_if(moves, std::back_inserter(sorted),
                             [&](const RegionMove& move) { return move.change->lost_count == lost; });
    }
    return arena_.copy(sorted);
}

bool RegionChanges::take(const Position& /*child*/, unsigned /*offset*/) {
    on_child_();
    return true;
}

Change RegionChanges::find_loss(const RegionType& type, std::span<const LostPort> lost) {
    Position& position = generator_.position();
    write_alone(position, type.form);
    for (const auto [port, fate] : lost) position.places[port_symbol(port)].fate = fate;
    position.touch(0);
    reducer_.reduce(position);
    return keep(read(type.ports.size(), 0));
}

const Change* RegionChanges::after_rewrite(const Fragment& fragment) {
    const std::string_view key(fragment.bytes.data(), fragment.size);
    const Change* const* known = rewrites_.find(key);
    return known != nullptr ? *known : rewrites_.add(key, find_rewrite(fragment));
}

const Change* RegionChanges::find_rewrite(const Fragment& fragment) {
    Position& position = generator_.position();
    position.clear();
    const size_t type_bytes = fragment.regions * sizeof(void*);
    const std::span mates(reinterpret_cast<const uint8_t*>(&fragment.bytes[type_bytes]), fragment.size - type_bytes);
    std::vector<Symbol> symbols(mates.size());
    size_t ports = 0;
    for (size_t end = 0; end < mates.size(); ++end) {
        if (mates[end] != Fragment::kPort) continue;
        symbols[end] = position.new_letter();
        ++ports;
    }
    for (size_t end = 0; end < mates.size(); ++end) {
        if (mates[end] != Fragment::kPort)
            symbols[end] = mates[end] > end ? position.new_letter() : partner(symbols[mates[end]]);
    }
    for (size_t region = 0, first = 0; region < fragment.regions; ++region) {
        const RegionType& type = *load<Fragment::Type>(&fragment.bytes[region * sizeof(void*)]).type;
        paint(position, write_form(position, type.form, std::span(symbols).subspan(first)));
        first += type.ports.size();
    }
    const unsigned offset = rewriter_->rewrite(position, 0);  // NOLINT(*-unchecked-optional-access)
    if (std::cmp_equal(position.size.regions, fragment.regions)) return nullptr;
    return &arena_.keep(keep(read(ports, offset)));
}

// The live regions of the scratch position, whose first letters are the old ports. It is valid until the next call.
Change RegionChanges::read(size_t ports, unsigned offset) {
    Position& position = generator_.position();
    regions_.clear();
    ends_.clear();
    symbols_.clear();
    for (int index = 0; index < position.size.regions; ++index) {
        if (position.status[index] != Status::clean) continue;
        const auto region = static_cast<uint16_t>(regions_.size());
        const RegionType& type = types_.type_of(position, index, symbols_);
        regions_.emplace_back(&type, static_cast<uint16_t>(ends_.size()));
        for (const Port& port : type.ports) ends_.emplace_back(&port, region, 0);
    }
    ends_of_symbols_.resize(position.size.symbols);
    for (uint16_t end = 0; const Symbol symbol : symbols_) ends_of_symbols_[symbol] = end++;
    for (size_t end = 0; const Symbol symbol : symbols_) {
        const auto link = static_cast<uint16_t>(Change::kLink + ends_of_symbols_[partner(symbol)]);
        ends_[end++].source = port_of(symbol) < ports ? port_of(symbol) : link;
    }
    Change change{regions_.data(),
                  ends_.data(),
                  static_cast<uint16_t>(ends_.size()),
                  static_cast<uint8_t>(regions_.size()),
                  0,
                  static_cast<uint8_t>(offset),
                  {}};
    for (const Symbol fate : {kDead, kTwo}) {
        for (size_t port = 0; port < ports; ++port) {
            if (position.places[partner(port_symbol(port))].fate == fate)
                change.lost.at(change.lost_count++) = {static_cast<uint16_t>(port), fate};
        }
    }
    return change;
}

Change RegionChanges::keep(Change change) {
    change.ends = arena_.copy(std::span(change.ends, change.end_count)).data();
    change.regions = arena_.copy(std::span(change.regions, change.region_count)).data();
    return change;
}

}  // namespace sprouts
