#include "checker/rewrites/rewriter.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace checker {
namespace {

int corners_in(const Land& land, const Region& region) {
    return region.begin == region.end ? 0 : land.boundaries[region.end - 1].end - land.boundaries[region.begin].begin;
}

// Labels come last and have a corner each, so each port is left with a twin past the last corner, in order of port.
Land without_labels(Land land) {
    while (is_label(land.regions.back())) {
        land.regions.pop_back();
        land.boundaries.pop_back();
        land.corners.pop_back();
    }
    return land;
}

}  // namespace

Rewriter::Rewriter(Game game, std::vector<Rewrite> rewrites) : reducer_(game) {
    // An order that does not depend on the file's, so that proofs can be concatenated.
    const auto order = [](const Rewrite& each) {
        return std::tuple{std::ranges::count(each.left, '|'), each.left, each.right};
    };
    std::ranges::sort(rewrites, {}, order);
    for (const Rewrite& rewrite : rewrites) {
        Sides sides(rewrite, game);
        const Land left = without_labels(sides.left.all()[0]);
        const Region& largest =
            *std::ranges::max_element(left.regions, {}, [&](const Region& each) { return corners_in(left, each); });
        const int anchor = left.boundaries[largest.begin].begin;
        const uint64_t links = survey(left);
        const Outline& outline = outlines_[left.region_of(anchor)];
        book_->leads[outline.shape].push_back({outline.links, links, count(book_->rules)});
        book_->rules.push_back({rewrite, left, std::move(sides.right), anchor});
    }
}

unsigned Rewriter::apply(Lands& lands) {
    constexpr int kMostSteps = 64;  // a file's rewrites may go round in a circle
    unsigned heap = 0;
    int steps = 0;
    size_t next = 0;
    while (!book_->rules.empty() && steps < kMostSteps && next < lands.all().size()) {
        const Land& land = lands.all()[next];
        const Rule* rule = find(land);
        if (rule == nullptr) {
            ++next;
            continue;
        }
        if (on_replace) on_replace({rule->rewrite, rule->left, land, next, matcher_});
        replace(lands, land, *rule);
        heap ^= rule->rewrite.heap;
        ++steps;
    }
    return heap;
}

// Works out the outline of each region, and returns the union of their links.
uint64_t Rewriter::survey(const Land& land) {
    outlines_.assign(land.regions.size(), {});
    boundary_shapes_.resize(land.boundaries.size());
    uint64_t links = 0;
    for (int number = 0; number < count(land.regions); ++number) {
        const Region& region = land.regions[number];
        const int corners = corners_in(land, region);
        if (corners == 0 || region.surface != 0 || corners + 3 * region.isolated > kMostFragmentLives) continue;
        const int begin = land.boundaries[region.begin].begin;
        Outline& own = outlines_[number];
        own.shape = scramble(region.isolated + 1);
        for (int b = region.begin; b < region.end; ++b) {
            uint64_t kinds = 0;
            for (int i = land.boundaries[b].begin; i < land.boundaries[b].end; ++i) {
                const Corner& corner = land.corners[i];
                const bool inner = corner.twin >= begin && corner.twin < begin + corners;
                // A byte counts each kind of corner: 0 leads out, 1 and 2 are lone lives, 3 has its twin here.
                int kind = inner ? 3 : 0;
                if (corner.twin == kNone) kind = corner.lives;
                kinds += uint64_t{1} << (8 * kind);
            }
            boundary_shapes_[b] = scramble(kinds + 64);
            own.shape += boundary_shapes_[b];
        }
        const auto place_of = [&](int corner) {
            return scramble(outlines_[land.region_of(corner)].shape ^
                            3 * boundary_shapes_[land.corners[corner].boundary]);
        };
        for (int i = begin; i < begin + corners; ++i) {
            const int twin = land.corners[i].twin;
            if (twin == kNone || twin >= begin || outlines_[land.region_of(twin)].shape == 0) continue;
            const uint64_t kind = scramble(place_of(i) + place_of(twin));
            const uint64_t link = uint64_t{1} << (kind >> 58) | uint64_t{1} << (kind & 63);
            own.links |= link;
            outlines_[land.region_of(twin)].links |= link;
            links |= link;
        }
    }
    return links;
}

// The first rule that fits. The matcher then has its map.
const Rewriter::Rule* Rewriter::find(const Land& land) {
    if (land.regions.size() < 2) return nullptr;
    const uint64_t links = survey(land);
    tries_.clear();
    for (int region = 0; region < count(outlines_); ++region) {
        const Outline own = outlines_[region];
        const auto leads = own.shape == 0 ? book_->leads.end() : book_->leads.find(own.shape);
        if (leads == book_->leads.end()) continue;
        for (const Lead lead : leads->second) {
            const bool has_links = (lead.own_links & ~own.links) == 0 && (lead.links & ~links) == 0;
            if (has_links) tries_.emplace_back(lead.rule, region);
        }
    }
    std::ranges::sort(tries_);
    for (const auto& [number, region] : tries_) {
        const Rule& rule = book_->rules[number];
        if (matcher_.embed(rule.left, rule.anchor, land, region)) return &rule;
    }
    return nullptr;
}

void Rewriter::replace(Lands& lands, const Land& host, const Rule& rule) {
    reducer_.clear();
    std::array<int, kMostFragmentLives> ports{};
    for (const Land& land : lands.all()) {
        const int first = reducer_.new_spots(land);
        for (int region = 0; region < count(land.regions); ++region) {
            if (&land != &host || !matcher_.covers(region)) reducer_.copy(land, land.regions[region], first);
        }
        if (&land != &host) continue;
        for (int corner = 0; corner < count(rule.left.corners); ++corner) {
            const int port = rule.left.corners[corner].twin - count(rule.left.corners);
            if (port >= 0) ports[port] = first + host.spot_at(matcher_.image(corner));
        }
    }
    for (const Land& land : rule.right.all()) {
        const int first = reducer_.new_spots(land);
        const auto spot_at = [&](int corner) {
            const int twin = land.corners[corner].twin;
            const Region& beyond = land.regions[land.region_of(twin == kNone ? corner : twin)];
            return is_label(beyond) ? ports[port_of(beyond)] : first + land.spot_at(corner);
        };
        for (const Region& region : land.regions) {
            if (!is_label(region)) reducer_.copy_with(land, region, spot_at);
        }
    }
    reducer_.split(lands);
}

}  // namespace checker
