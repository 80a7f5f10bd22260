#include <algorithm>
#include <array>
#include <string>

#include "game/position/key.hpp"
#include "game/position/notation.hpp"

namespace sprouts {
namespace {

// A letter, and its number if it has one.
struct Name {
    char letter;
    uint16_t number;
};

// Hands out one kind of letter, then its numbered form.
struct Alphabet {
    std::string_view letters;
    char prefix;
    size_t used = 0;

    Name next() {
        if (used++ < letters.size()) return {letters[used - 1], 0};
        return {prefix, static_cast<uint16_t>(used - letters.size())};
    }
};

void spell_land(const Position& position, std::string& text) {
    std::array<Name, Position::kMaxSymbols / 2> names;
    std::fill_n(names.begin(), position.size.symbols / 2, Name{});
    Alphabet between_regions{"ABCDEFGHIJKLMNOPQRSTUVWXY", 'Z'};
    for (const Region& region : std::span(position.regions).first(position.size.regions)) {
        Alphabet in_region{"zyxwvutsrqpo", 'n'};
        if (region.zeros > 0) {
            text += '0';
            if (region.zeros > 1) (text += '*') += std::to_string(region.zeros);
            text += '.';
        }
        for (const Boundary boundary : position.boundaries_of(region)) {
            Alphabet on_boundary{"abcdefghijkl", 'm'};
            const auto symbols = position.symbols(boundary);
            for (const Symbol symbol : symbols) {
                if (!is_letter(symbol)) {
                    text += symbol == kOne ? '1' : '2';
                    continue;
                }
                Name& name = names[symbol / 2];
                if (name.letter == 0) {
                    const bool here = std::ranges::find(symbols, partner(symbol)) != symbols.end();
                    name = (here ? on_boundary : position.is_inner(symbol) ? in_region : between_regions).next();
                }
                text += name.letter;
                if (name.number != 0) text += '(' + std::to_string(name.number) + ')';
            }
            text += '.';
        }
        text.pop_back();
        if (region.surface != 0) text += '@' + std::to_string(region.surface);
        text += '|';
    }
    text.pop_back();
}

}  // namespace

std::string spell(std::string_view keys, Position& scratch) {
    std::string text;
    text.reserve(3 * keys.size());
    while (!keys.empty()) {
        const std::string_view land = first_land(keys);
        keys.remove_prefix(land.size());
        decode(land, scratch);
        if (!text.empty()) text += '+';
        spell_land(scratch, text);
    }
    if (text.empty()) text = '!';
    return text;
}

}  // namespace sprouts
