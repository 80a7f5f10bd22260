// The checker's lands, moves and maps, in the words of docs/certificate.md.
//
// That page orders the corners and regions of what a move leaves just as the checker does, so their numbers carry over.
// A fragment's labels (checker/rewrites/fragment.hpp) are its last regions, and are written as ports.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "checker/position/index.hpp"
#include "checker/position/moves.hpp"

namespace certifier {

using checker::Land;
using checker::Lands;
using checker::Move;
using checker::Numbers;

using Ports = uint32_t;  // a bit for each

struct Curve {
    using Numbers = std::array<uint32_t, 9>;

    Numbers numbers;
    size_t written;  // in the plane, the last two are left out
    Ports uses;
};

// The checker's labels have one handle, as a real region may. So here they are given a surface that none can have.
void mark_labels(Lands& lands);
bool is_marked_label(const checker::Region& region);

// A label whose port has nothing on its other side. It is no land of the certificate.
bool is_bare_label(const Land& land);

std::string text_of(const std::vector<const Land*>& lands);
std::string text_of(Lands& lands);

Curve curve_of(const Land& land, Move move);

// `map` has just taken the pattern into the land.
void add_map(std::string& text, const Land& pattern, const Land& land, const checker::Matcher& map);

}  // namespace certifier
