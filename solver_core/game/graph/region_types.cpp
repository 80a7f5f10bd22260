#include "game/graph/region_types.hpp"

#include <algorithm>
#include <numeric>

#include "game/position/colour.hpp"
#include "game/position/key.hpp"

namespace sprouts {

void write_alone(Position& position, std::span<const uint16_t> form) {
    position.clear();
    std::vector<Symbol> ports;
    for (const unsigned word : form.subspan(1)) {
        if (word / 2 == form::kPort) ports.push_back(position.new_letter());
    }
    paint(position, write_form(position, form, ports));
}

const RegionType& RegionTypes::type_of(Position& position, int region, std::vector<Symbol>& ports) {
    written_.read_as_written(position, region);
    const Spelling* known = spellings_.find(bytes_of<uint16_t>(written_.form()));
    const auto [type, places] = known != nullptr ? *known : add_spelling(position, region);
    for (const uint16_t place : std::span(places, type->ports.size())) ports.push_back(written_.ports()[place]);
    return *type;
}

const RegionTypes::Spelling& RegionTypes::add_spelling(Position& position, int region) {
    paint(position, region);
    least_.read_least(position, region);
    const Form form = least_.form();
    const std::vector<Symbol> ports = least_.ports();
    const Spelling* least = spellings_.find(bytes_of<uint16_t>(form));
    if (least == nullptr) {
        const RegionType& type = add_type(form);
        least = &spellings_.add(bytes_of<uint16_t>(form), {&type, type.symmetries});
    }
    if (form == written_.form()) return *least;
    std::vector<uint16_t> places;
    for (const uint16_t place : std::span(least->places, ports.size())) {
        const auto written = std::ranges::find(written_.ports(), ports[place]);
        places.push_back(static_cast<uint16_t>(written - written_.ports().begin()));
    }
    return spellings_.add(bytes_of<uint16_t>(written_.form()), {least->type, arena_.copy(places).data()});
}

// A type depends on its form alone, so all threads and workers make the same one.
const RegionType& RegionTypes::add_type(const Form& form) {
    write_alone(*alone_, form);
    const Region& region = alone_->regions[0];
    RegionType& type = arena_.keep(RegionType{});
    type.class_hash = region.class_hash;
    type.moves = region.moves;
    type.lives = region.lives;
    type.zeros = region.zeros;
    type.surface = region.surface;
    type.tint = mix32(region.colour + static_cast<uint32_t>(hash_bytes(bytes_of(std::span(form).subspan(1)))));
    type.form = form;
    std::vector<Port> ports;
    spell(type, ports);
    find_symmetries(type, ports);
    type.few_zeros = static_cast<uint8_t>(few_zeros(region.zeros));
    type.own_context = region.class_hash;
    for (const InnerLetter& letter : type.inner_letters) {
        const auto [a, b] = letter.colours;
        type.own_context += context_hash(a, b, region.class_hash) + context_hash(b, a, region.class_hash);
    }
    type.ports = arena_.copy(ports);
    type.form = arena_.copy(form);
    return type;
}

void RegionTypes::spell(RegionType& type, std::vector<Port>& ports) {
    std::vector<uint8_t> bytes;
    const auto write = [&](unsigned code) {
        type.last_token = static_cast<uint16_t>(bytes.size());
        bytes.push_back(static_cast<uint8_t>(code << 2));
    };
    for (const auto& [code, number] :
         {std::pair<unsigned, int>{token::kSurface, type.surface}, {token::kZeros, type.zeros}}) {
        if (number == 0) continue;
        write(code);
        bytes.push_back(static_cast<uint8_t>(number));
    }
    std::vector<InnerLetter> inner;
    std::vector<uint32_t> boundaries;
    uint32_t boundary = 0;
    for (size_t corner = 0; const unsigned word : type.form.subspan(1)) {
        const unsigned code = word / 2;
        const uint32_t colour = alone_->colours[corner++];
        write(std::min(code, token::kOpen));
        if (code == form::kPort) {
            ports.push_back({colour, 0, 0, type.last_token, static_cast<uint16_t>(inner.size()), {}});
        } else if (code == form::kOpen) {
            inner.push_back({{colour, 0}, 0, static_cast<uint16_t>(ports.size())});
        } else if (code >= form::kClose) {
            inner[code - form::kClose].colours[1] = colour;
            inner[code - form::kClose].closing_token = type.last_token;
        }
        boundary += colour;
        if (word % 2 == 0) continue;
        bytes.back() |= token::kEndBoundary;
        boundaries.push_back(std::exchange(boundary, 0));
    }
    bytes[type.last_token] = static_cast<uint8_t>((bytes[type.last_token] & ~3U) | token::kEndRegion);
    const size_t size = bytes.size();
    bytes.resize((size + RegionType::kChunk - 1) / RegionType::kChunk * RegionType::kChunk);
    type.spelling = arena_.copy(bytes).first(size);
    type.inner_letters = arena_.copy(inner);
    type.boundary_colours = arena_.copy(boundaries);
}

void RegionTypes::find_symmetries(RegionType& type, std::vector<Port>& ports) {
    std::vector<uint16_t> own(ports.size());
    std::iota(own.begin(), own.end(), 0);
    std::vector<uint16_t> symmetries = own;
    std::vector<uint16_t> orbits = own;
    for (const uint16_t port : own) ports[port].twin = port;
    type.symmetry_count = 1;
    least_.read_least(*alone_, 0);
    // Where ties were cut short, a least form may read as a lesser one.
    const bool is_least = std::ranges::equal(least_.form(), type.form);
    for (const std::vector<Symbol>& symbols : least_.port_orders()) {
        std::vector<uint16_t> order;
        std::vector<uint16_t> moved;
        std::ranges::transform(symbols, std::back_inserter(order), port_of);
        std::ranges::copy_if(own, std::back_inserter(moved), [&](uint16_t port) { return order[port] != port; });
        if (!is_least || moved.empty() || type.symmetry_count == kMostSymmetries) continue;
        ++type.symmetry_count;
        symmetries.insert(symmetries.end(), order.begin(), order.end());
        for (const uint16_t port : moved) orbits[port] = std::min(orbits[port], order[port]);
        if (moved.size() == 2) ports[moved[1]].twin = std::min(ports[moved[1]].twin, moved[0]);
    }
    for (const uint16_t port : own) ports[port].tint = mix32(type.tint + orbits[port]);
    type.symmetries = arena_.copy(symmetries).data();
}

}  // namespace sprouts
