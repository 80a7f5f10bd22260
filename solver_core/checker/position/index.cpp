#include "checker/position/index.hpp"

#include <algorithm>
#include <cstdlib>

namespace checker {
namespace {

// How two corners lie to each other, in terms that no respelling changes.
uint64_t relation(const Land& land, int x, int y) {
    if (x == kNone || y == kNone) return 0;
    if (land.corners[x].boundary != land.corners[y].boundary) return land.region_of(x) == land.region_of(y) ? 1 : 2;
    const int distance = std::abs(x - y);
    return 3 + std::min(distance, land.boundaries[land.corners[x].boundary].size() - distance);
}

// As much of a colour as an Index keeps, which is a byte's worth.
int shade(const Corner& corner) { return static_cast<int>(corner.colour & 127); }

}  // namespace

// A corner's colour starts from its spot and its neighbours, and then takes in its boundary, its region and its twin.
void Matcher::paint(Land& land) {
    std::vector<Corner>& corners = land.corners;
    corner_sums_.resize(corners.size());
    boundary_sums_.assign(land.boundaries.size(), 0);
    region_sums_.resize(land.regions.size());
    for (int r = 0; r < count(land.regions); ++r) {
        region_sums_[r] = scramble(1000 * land.regions[r].isolated + land.regions[r].surface);
    }
    for (int i = 0; i < count(corners); ++i) {
        corners[i].colour =
            static_cast<uint32_t>(scramble(corners[i].lives + 4 * relation(land, i, corners[i].twin)) >> 32);
        corner_sums_[i] = corners[i].colour;
    }
    for (int i = 0; i < count(corners); ++i) {
        const int next = land.boundaries[corners[i].boundary].after(i);
        const uint64_t twins = relation(land, corners[i].twin, corners[next].twin);
        const uint64_t edge = scramble(twins + corners[i].colour + corners[next].colour);
        corner_sums_[i] += edge;
        corner_sums_[next] += edge;
    }
    for (int i = 0; i < count(corners); ++i) {
        corner_sums_[i] = scramble(corner_sums_[i]);
        boundary_sums_[corners[i].boundary] += corner_sums_[i];
    }
    for (int b = 0; b < count(land.boundaries); ++b) {
        boundary_sums_[b] = scramble(boundary_sums_[b]);
        region_sums_[land.boundaries[b].region] += boundary_sums_[b];
    }
    for (int i = 0; i < count(corners); ++i) {
        corner_sums_[i] += 3 * boundary_sums_[corners[i].boundary] + 5 * region_sums_[land.region_of(i)];
    }
    std::ranges::fill(boundary_sums_, 0);
    for (int i = 0; i < count(corners); ++i) {
        const int twin = corners[i].twin;
        const uint64_t colour = scramble(7 * corner_sums_[i] + (twin == kNone ? 0 : corner_sums_[twin]));
        corners[i].colour = static_cast<uint32_t>(colour);
        boundary_sums_[corners[i].boundary] += colour;
    }
    for (int b = 0; b < count(land.boundaries); ++b)
        region_sums_[land.boundaries[b].region] += scramble(boundary_sums_[b]);
    land.hash = 0;
    for (const uint64_t sum : region_sums_) land.hash += scramble(sum);
}

int Index::find(const Land& land, Matcher& matcher) const {
    return table_.find(land.hash, [&](int number) {
        get(number, matcher.candidate);
        return matcher.same(land, matcher.candidate);
    });
}

// A row is the land's lives and sizes, and then its regions, boundaries and corners. Each run begins where the last one
// ends.
int Index::add(const Land& land) {
    for (const int size : {land.lives, count(land.corners), count(land.boundaries), count(land.regions)}) {
        lands_.push(size);
    }
    for (const Region& region : land.regions) {
        for (const int field : {region.end, region.isolated, region.surface}) lands_.push(field);
    }
    for (const Boundary& boundary : land.boundaries) {
        for (const int field : {boundary.end, boundary.region}) lands_.push(field);
    }
    for (const Corner& corner : land.corners) {
        for (const int field : {4 * (corner.twin + 1) + corner.lives, corner.boundary, shade(corner)})
            lands_.push(field);
    }
    const int number = lands_.end_row();
    table_.add(land.hash, number);
    return number;
}

void Index::get(int number, Land& land) const {
    Rows::Reader row = lands_[number];
    land.lives = row.next();
    land.corners.resize(row.next());
    land.boundaries.resize(row.next());
    land.regions.resize(row.next());
    int end = 0;
    for (Region& region : land.regions) {
        region = {end, row.next(), row.next(), row.next()};
        end = region.end;
    }
    end = 0;
    for (Boundary& boundary : land.boundaries) {
        boundary = {end, row.next(), row.next()};
        end = boundary.end;
    }
    for (Corner& corner : land.corners) {
        const int spot = row.next();
        corner = {spot % 4, spot / 4 - 1, row.next(), row.next<uint32_t>()};
    }
}

Land Index::land(int number) const {
    Land land;
    get(number, land);
    return land;
}

int Index::number_of(const Land& land, Matcher& matcher) {
    const int known = find(land, matcher);
    return known != kNone ? known : add(land);
}

bool Matcher::same(const Land& a, const Land& b) {
    if (a.corners.size() != b.corners.size() || a.regions.size() != b.regions.size()) return false;
    if (a.corners.empty()) {
        return a.regions[0].isolated == b.regions[0].isolated && a.regions[0].surface == b.regions[0].surface;
    }
    start(a, b);
    return extend(0);
}

bool Matcher::embed(const Land& fragment, int anchor, const Land& land, int region) {
    const auto leads_back = [&](int x) {
        return fragment.corners[x].twin != twin_of(x) && covers(land.region_of(land.corners[images_[x]].twin));
    };
    start(fragment, land);
    const Region& own = land.regions[region];
    for (int y = land.boundaries[own.begin].begin; y < land.boundaries[own.end - 1].end; ++y) {
        if (try_pair(anchor, y, 0)) return std::ranges::none_of(mapped_, leads_back);
    }
    return false;
}

void Matcher::start(const Land& a, const Land& b) {
    a_ = &a;
    b_ = &b;
    mapped_.clear();
    images_.assign(a.corners.size(), kNone);
    region_images_.assign(a.regions.size(), {});
    boundary_taken_.assign(b.boundaries.size(), 0);
    region_taken_.assign(b.regions.size(), 0);
}

// Whether the map can be completed. The twins of the first `followed` mapped corners have their images already.
bool Matcher::extend(size_t followed) {
    if (mapped_.size() == a_->corners.size()) return true;
    for (; followed < mapped_.size(); ++followed) {
        const int x = mapped_[followed];
        const int twin = twin_of(x);
        if (twin != kNone && images_[twin] == kNone) return try_pair(twin, b_->corners[images_[x]].twin, followed);
    }
    // Nothing is forced. A land is connected, so some boundary that is left lies in a region that has been entered.
    const auto next = std::ranges::find_if(a_->boundaries, [&](const Boundary& boundary) {
        return mapped_.empty() || (images_[boundary.begin] == kNone && region_images_[boundary.region].region != kNone);
    });
    for (int y = 0; y < count(b_->corners); ++y) {
        if (shade(a_->corners[next->begin]) == shade(b_->corners[y]) && try_pair(next->begin, y, followed)) return true;
    }
    return false;
}

// Whether the map can be completed with corner x going to corner y.
bool Matcher::try_pair(int x, int y, size_t followed) {
    const Boundary& from = a_->boundaries[a_->corners[x].boundary];
    const Boundary& to = b_->boundaries[b_->corners[y].boundary];
    const Region& region = a_->regions[from.region];
    RegionImage& image = region_images_[from.region];
    const RegionImage before = image;
    uint8_t& taken = boundary_taken_[b_->corners[y].boundary];
    if (taken != 0 || from.size() != to.size()) return false;
    if (before.region == kNone && region_taken_[to.region] != 0) return false;
    if (before.region != kNone && before.region != to.region) return false;
    const Region& other = b_->regions[to.region];
    if (region.isolated != other.isolated || region.surface != other.surface) return false;
    if (region.size() != other.size()) return false;

    // Fewer than three corners read the same in both directions.
    const bool directed = from.size() > 2;
    const size_t mapped = mapped_.size();
    taken = 1;
    region_taken_[to.region] = 1;
    for (const int step : {1, -1}) {
        if (!directed && step == -1) continue;
        if (directed && before.step == -step) continue;
        // The boundaries of an orientable region are mirrored together or not at all.
        const bool fixes_direction = directed && region.surface >= 0;
        image = {to.region, fixes_direction ? step : before.step};
        if (map_boundary(x, y, step) && extend(followed)) return true;
        while (mapped_.size() > mapped) {
            images_[mapped_.back()] = kNone;
            mapped_.pop_back();
        }
    }
    taken = 0;
    region_taken_[to.region] = before.region == kNone ? 0 : 1;
    image = before;
    return false;
}

bool Matcher::map_boundary(int x, int y, int step) {
    const Boundary& from = a_->boundaries[a_->corners[x].boundary];
    const Boundary& to = b_->boundaries[b_->corners[y].boundary];
    for (int done = 0; done < from.size(); ++done) {
        const Corner& one = a_->corners[x];
        const Corner& other = b_->corners[y];
        if (shade(one) != shade(other) || one.lives != other.lives) return false;
        if ((one.twin == kNone) != (other.twin == kNone)) return false;
        const int twin = twin_of(x);
        if (twin != kNone && images_[twin] != kNone && images_[twin] != other.twin) return false;
        images_[x] = y;
        mapped_.push_back(x);
        x = from.after(x);
        y = to.after(y, step);
    }
    return true;
}

}  // namespace checker
