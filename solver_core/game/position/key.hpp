// The key of a land: its canonical spelling, a token for each corner.
//
//     bit  7 6 5 4 3 2   1 0
//          code          what ends here: 0 nothing, 1 a boundary, 2 a region, 3 the land
//
// Letters are numbered in the order in which they open. A region starts with its surface and its count of isolated
// spots, where those are not zero. A key shows its own end, so the keys of a sum are simply written in a row.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "game/position/position.hpp"

namespace sprouts {

// Raise this with any change to the tokens, the colours that order them, the reductions, or the naming of trees.
constexpr int kKeyVersion = 1;

namespace token {
// Codes 0 and 1 are the symbols kTwo and kOne.
constexpr unsigned kOpen = 2;
constexpr unsigned kZeros = 3;     // then one byte
constexpr unsigned kSurface = 4;   // then one signed byte
constexpr unsigned kCloseFar = 5;  // then the letter's number, in two bytes, low first
constexpr unsigned kClose = 6;     // plus the letter's number
constexpr unsigned kCodes = 64;

constexpr unsigned kEndBoundary = 1;
constexpr unsigned kEndRegion = 2;
constexpr unsigned kEndLand = 3;
}  // namespace token

// No land starts with this byte, so in a misère key it marks where the lands end and a tree follows.
constexpr char kTreeMark = '\xff';

constexpr size_t kMaxKeyBytes = 8 * size_t{kMaxLives} + 64;

// Finds the first region, from byte `from` on, with at least kPeriod isolated spots, and appends a copy of `keys` in
// which it has kPeriod fewer. Colours count isolated spots modulo kPeriod, so the copy is usually the smaller land's
// own key. Returns the `from` for finding the next such region, or 0 if there was none.
size_t append_analogue(std::string_view keys, size_t from, std::string& analogues);

// The place of the byte with the highest count of isolated spots, or 0 if there are none. Trees may follow the lands.
size_t most_zeros_at(std::string_view keys);

// The first land of a row of keys.
std::string_view first_land(std::string_view keys);

std::vector<std::string_view> lands_of(std::string_view keys);

// Replaces `position` by a row of lands, coloured and ready for moves, and returns its lives.
// Throws std::invalid_argument on bytes that are no keys.
int decode(std::string_view keys, Position& position);
int decode_unpainted(std::string_view keys, Position& position);

}  // namespace sprouts
