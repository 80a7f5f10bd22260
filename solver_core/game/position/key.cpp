#include "game/position/key.hpp"

#include <stdexcept>

#include "game/position/colour.hpp"

namespace sprouts {
namespace {

struct Token {
    unsigned code;
    unsigned end;
    unsigned argument;
};

void require(bool sound) {
    if (!sound) throw std::invalid_argument("damaged position key");
}

[[gnu::always_inline]] inline Token next_token(std::string_view keys, size_t& at) {
    const auto byte = [&] {
        require(at < keys.size());
        return unsigned{static_cast<uint8_t>(keys[at++])};
    };
    const unsigned head = byte();
    Token result{head >> 2, head & 3, 0};
    if (result.code >= token::kClose) return {token::kClose, result.end, result.code - token::kClose};
    if (result.code >= token::kZeros) result.argument = byte();
    if (result.code == token::kCloseFar) return {token::kClose, result.end, result.argument | byte() << 8};
    return result;
}

// The place just past the next count of isolated spots, or 0 if there is none. `at` is 0, or such a place.
size_t after_next_zeros(std::string_view keys, size_t at) {
    bool is_between_lands = at == 0 || (keys[at - 2] & 3) == token::kEndLand;
    while (at < keys.size() && !(is_between_lands && keys[at] == kTreeMark)) {
        is_between_lands = (keys[at] & 3) == token::kEndLand;
        const unsigned code = static_cast<uint8_t>(keys[at]) >> 2;
        if (code - token::kZeros > token::kCloseFar - token::kZeros) [[likely]] {
            ++at;
        } else if (next_token(keys, at).code == token::kZeros) {
            return at;
        }
    }
    return 0;
}

}  // namespace

size_t append_analogue(std::string_view keys, size_t from, std::string& analogues) {
    for (size_t at = from; (at = after_next_zeros(keys, at)) != 0;) {
        const auto zeros = static_cast<uint8_t>(keys[at - 1]);
        // A region with nothing else must keep a spot.
        if (zeros < kPeriod + ((keys[at - 2] & 3) == 0 ? 0 : 1)) continue;
        const size_t count = analogues.size() + at - 1;
        analogues += keys;
        analogues[count] = static_cast<char>(zeros - kPeriod);
        if (zeros == kPeriod) analogues.erase(count - 1, 2);
        return at;
    }
    return 0;
}

size_t most_zeros_at(std::string_view keys) {
    size_t place = 0;
    for (size_t at = 0; (at = after_next_zeros(keys, at)) != 0;) {
        if (place == 0 || static_cast<uint8_t>(keys[at - 1]) > static_cast<uint8_t>(keys[place])) place = at - 1;
    }
    return place;
}

std::string_view first_land(std::string_view keys) {
    size_t at = 0;
    while (next_token(keys, at).end != token::kEndLand) {
    }
    return keys.substr(0, at);
}

std::vector<std::string_view> lands_of(std::string_view keys) {
    std::vector<std::string_view> lands;
    while (!keys.empty()) {
        lands.push_back(first_land(keys));
        keys.remove_prefix(lands.back().size());
    }
    return lands;
}

int decode_unpainted(std::string_view keys, Position& position) {
    position.clear();
    int lives = 0;
    int unclosed = 0;
    unsigned first_letter = kFirstLetter;
    unsigned end = token::kEndLand;
    for (size_t at = 0; at < keys.size();) {
        Region& region =
            end >= token::kEndRegion ? position.open_region(0, 0) : position.regions[position.size.regions];
        const Token next = next_token(keys, at);
        if (next.code == token::kClose) {
            const unsigned symbol = first_letter + 2 * next.argument + 1;
            require(static_cast<int>(symbol) < position.size.symbols);
            require(position.places[symbol].home == Position::kNowhere);
            position.push(static_cast<Symbol>(symbol));
            --unclosed;
        } else if (next.code == token::kOpen) {
            position.push(position.new_letter());
            ++unclosed;
            ++lives;
        } else if (next.code == token::kZeros) {
            region.zeros = static_cast<uint8_t>(next.argument);
            lives += 3 * region.zeros;
        } else if (next.code == token::kSurface) {
            region.surface = static_cast<int8_t>(next.argument);
        } else {
            position.push(static_cast<Symbol>(next.code));
            lives += next.code == kOne ? 2 : 1;
        }
        require(lives <= kMaxLives && position.size.regions <= kMaxLives);
        end = next.end;
        if (end >= token::kEndBoundary) position.close_boundary();
        if (end >= token::kEndRegion) position.close_region();
        if (end == token::kEndLand) {
            require(unclosed == 0);
            first_letter = static_cast<unsigned>(position.size.symbols);
        }
    }
    require(end == token::kEndLand);
    return lives;
}

int decode(std::string_view keys, Position& position) {
    const int lives = decode_unpainted(keys, position);
    for (int region = 0; region < position.size.regions; ++region) paint(position, region);
    return lives;
}

}  // namespace sprouts
