// Positions as text, in the notation of GLOP and SPOTS.
#pragma once

#include <string>
#include <string_view>

#include "game/position/position.hpp"

namespace sprouts {

constexpr size_t kMaxTextBytes = size_t{64} * 1024;

// Replaces `position` by what `text` spells, with every region dirty. A nonzero `surface` is for a text of one region.
// Returns whether it could be drawn as stated. Throws NotationError.
bool parse(std::string_view text, int surface, Variant variant, Position& position);

// The text of a row of land keys.
std::string spell(std::string_view keys, Position& scratch);

// For a message. Digits alone could be numbers of starting spots, so they get the final mark, as in spelling.py.
inline std::string printed(const std::string& text) {
    return text.find_first_not_of("0123456789+") == std::string::npos ? text + '!' : text;
}

}  // namespace sprouts
