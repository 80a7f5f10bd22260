#include "certifier/spelling.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "certifier/output.hpp"
#include "checker/position/notation.hpp"
#include "checker/rewrites/fragment.hpp"

namespace certifier {
namespace {

using checker::count;
using checker::kNone;
using checker::port_of;

constexpr int kLabelSurface = checker::kMostGenus + 1;

// The text of a label is like `|0*2.A@100`. It goes, and the port's number takes the place of its letter.
std::string text_of_land(const Land& land) {
    std::string text = checker::spell(land);
    for (auto region = land.regions.rbegin(); is_marked_label(*region); ++region) {
        const char letter = text[text.rfind('@') - 1];
        text.erase(text.rfind('|'));
        text.replace(text.find(letter), 1, '[' + std::to_string(port_of(*region)) + ']');
    }
    return text;
}

Ports port_at(const Land& land, int corner) {
    const int twin = land.corners[corner].twin;
    if (twin == kNone) return 0;
    const checker::Region& beyond = land.regions[land.region_of(twin)];
    return is_marked_label(beyond) ? Ports{1} << port_of(beyond) : 0;
}

// How many ways a curve from a boundary to itself can run, and how many of those separate. Those come first.
std::pair<Move, Move> count_cuts(int surface) {
    if (surface >= 0) return {surface + (surface > 0 ? 2 : 1), surface + 1};
    const int separating = -surface - 1 + (1 - surface) / 2 * 2;
    return {separating + std::min(-surface, 3), separating};
}

}  // namespace

void mark_labels(Lands& lands) {
    for (Land& land : lands.all()) {
        for (checker::Region& region : land.regions) region.surface = checker::is_label(region) ? kLabelSurface : 0;
    }
}

bool is_marked_label(const checker::Region& region) { return region.surface == kLabelSurface; }

bool is_bare_label(const Land& land) { return is_marked_label(land.regions[0]); }

std::string text_of(const std::vector<const Land*>& lands) {
    std::string text;
    for (const Land* land : lands) text += '+' + text_of_land(*land);
    return text.empty() ? "!" : text.substr(1);
}

std::string text_of(Lands& lands) {
    std::vector<const Land*> real;
    for (const Land& land : lands.all()) {
        if (!is_bare_label(land)) real.push_back(&land);
    }
    return text_of(real);
}

// checker/position/moves.hpp gives the digits of a move's number.
Curve curve_of(const Land& land, Move move) {
    const int corners = count(land.corners);
    const Move ends = corners + 2 * land.regions.size();
    const checker::Region& region = checker::Mover::region_of(land, move);
    Curve curve{{static_cast<uint32_t>(&region - land.regions.data())}, region.surface == 0 ? 7U : 9U, 0};
    size_t next = 1;
    for (const auto end : {static_cast<int>(move / ends % ends), static_cast<int>(move % ends)}) {
        if (end < corners) {
            const int boundary = land.corners[end].boundary;
            curve.numbers[next] = boundary - region.begin;
            curve.numbers[next + 1] = end - land.boundaries[boundary].begin;
            curve.uses |= port_at(land, end);
        } else {
            curve.numbers[next] = region.size() + (end - corners) % 2;
        }
        next += 2;
    }
    Move way = move / ends / ends;
    const auto digit = [&](Move base) { return static_cast<uint32_t>(std::exchange(way, way / base) % base); };
    const auto [cuts, separating] = count_cuts(region.surface);
    const bool joins = curve.numbers[1] != curve.numbers[3];
    curve.numbers[7] = digit(joins ? 2 : cuts);
    if (!joins && curve.numbers[7] < separating) {
        const int on_corner = curve.numbers[1] == static_cast<uint32_t>(region.size()) ? 0 : 1;
        curve.numbers[5] = digit(region.isolated + on_corner);
        curve.numbers[6] = digit(Move{1} << (region.size() - on_corner));
    }
    curve.numbers[8] = static_cast<uint32_t>(way);
    return curve;
}

void add_map(std::string& text, const Land& pattern, const Land& land, const checker::Matcher& map) {
    if (pattern.corners.empty()) return add_words(text, "0 0");
    const auto is_reversed = [&](const checker::Boundary& boundary) {
        const int first = map.image(boundary.begin);
        return boundary.size() > 2 &&
               land.boundaries[land.corners[first].boundary].after(first) != map.image(boundary.begin + 1);
    };
    for (const checker::Region& region : pattern.regions) {
        if (is_marked_label(region)) break;
        const auto boundaries = std::span(pattern.boundaries).subspan(region.begin, region.size());
        const int image = land.region_of(map.image(boundaries.front().begin));
        add_words(text, image, region.surface >= 0 && std::ranges::any_of(boundaries, is_reversed) ? 1 : 0);
        for (const checker::Boundary& own : boundaries) {
            const int corner = map.image(own.begin);
            const int boundary = land.corners[corner].boundary;
            add_words(text, boundary - land.regions[image].begin, corner - land.boundaries[boundary].begin);
            if (region.surface < 0) add_word(text, is_reversed(own) ? 1 : 0);
        }
    }
}

}  // namespace certifier
