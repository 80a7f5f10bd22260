// The regions that a search has met, each described once.
//
// Millions of positions are made of a few tens of thousands of distinct regions. A type holds all that follows from a
// region alone: its size, colours, symmetries and spelling. changes.hpp adds what moves make of it.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "game/graph/memo.hpp"
#include "game/graph/region_form.hpp"

namespace sprouts {

struct Loss;
struct RegionMove;

// A spot that the region shares with another.
struct Port {
    uint32_t colour;        // see colour.hpp
    uint32_t tint;          // a hash of the type, and of the ports that its symmetries take this one to
    uint16_t twin;          // the first port that a symmetry swaps with this one while it moves no other; or itself
    uint16_t token;         // its place in the spelling
    uint16_t inner_before;  // the inner letters that open before it
    mutable std::array<const Loss*, 2> losses;  // lists, for it alone and with others: see RegionChanges::after_loss
};

// A letter with both ends in the region.
struct InnerLetter {
    std::array<uint32_t, 2> colours;
    uint16_t closing_token;  // its place in the spelling
    uint16_t ports_before;   // those that come before it opens
};

// The fields that every child needs are in its first two cache lines, and the rest follows in memory.
struct alignas(64) RegionType {
    uint32_t class_hash;  // this and the next four are as in Region
    float moves;
    uint16_t lives;
    uint8_t zeros;
    int8_t surface;
    uint32_t tint;        // a hash of the form, with the zeros modulo kPeriod
    uint16_t last_token;  // its place in the spelling
    uint8_t symmetry_count;
    uint8_t few_zeros;     // see colour.hpp
    uint32_t own_context;  // `class_hash`, plus the `context_hash` of its inner letters
    std::span<const Port> ports;
    const uint16_t* symmetries;  // each an order of the ports that reads the same; the first is their own order
    // The tokens of key.hpp, with every letter opening. Whole chunks of it can be read.
    std::span<const uint8_t> spelling;
    std::span<const InnerLetter> inner_letters;  // in the order in which they open
    std::span<const uint32_t> boundary_colours;
    std::span<const uint16_t> form;
    mutable std::optional<std::span<const RegionMove>> known_moves;

    static constexpr size_t kChunk = 16;

    [[nodiscard]] std::span<const uint16_t> symmetry(size_t index) const {
        return {symmetries + index * ports.size(), ports.size()};
    }
};

class RegionTypes {
public:
    explicit RegionTypes(Arena& arena) : arena_(arena), spellings_(arena) {}

    // Appends the region's ports to `ports`, in the type's order. It may paint the region.
    const RegionType& type_of(Position& position, int region, std::vector<Symbol>& ports);

    [[nodiscard]] size_t index_bytes() const { return spellings_.bytes(); }

private:
    // One way in which a type is written.
    struct Spelling {
        const RegionType* type;
        const uint16_t* places;  // of the type's ports, among those written
    };

    const Spelling& add_spelling(Position& position, int region);
    const RegionType& add_type(const Form& form);
    void spell(RegionType& type, std::vector<Port>& ports);
    void find_symmetries(RegionType& type, std::vector<Port>& ports);

    Arena& arena_;
    Memo<Spelling> spellings_;  // by form
    FormReader written_;
    FormReader least_;
    std::unique_ptr<Position> alone_ = std::make_unique<Position>();  // the region of a new type
};

// Replaces `position` by one painted region, whose port p is the symbol `port_symbol(p)` and leads nowhere.
void write_alone(Position& position, std::span<const uint16_t> form);
constexpr Symbol port_symbol(size_t port) { return static_cast<Symbol>(kFirstLetter + 2 * port); }
constexpr uint16_t port_of(Symbol symbol) { return static_cast<uint16_t>((symbol - kFirstLetter) / 2); }

}  // namespace sprouts
