#include "game/graph/region_graph.hpp"

#include <algorithm>
#include <cstring>

#include "game/position/key.hpp"

namespace sprouts {

RegionGraph::RegionGraph(Rules rules, size_t cache_bytes) : rules_(rules), cache_bytes_(cache_bytes) {}

void RegionGraph::load(std::string_view keys) {
    if (!decoded_) decoded_ = std::make_unique<Position>();
    decode_unpainted(keys, *decoded_);
    load(*decoded_);
}

void RegionGraph::load(Position& position) {
    if (!changes_ || changes_->bytes() > cache_bytes_) {
        changes_.reset();
        changes_ = std::make_unique<RegionChanges>(rules_);
        if (has_rewrites(rules_)) fragments_.emplace(RuleBook::of(rules_));
    }
    size_ = {};
    symbols_.clear();
    for (int index = 0; index < position.size.regions; ++index) {
        if (position.status[index] != Status::clean) continue;
        const int region = size_.regions++;
        live_[region] = true;
        first_ends_[region] = static_cast<End>(size_.ends);
        types_[region] = &changes_->types().type_of(position, index, symbols_);
        for (const Port& port : type(region).ports) {
            const auto end = static_cast<End>(size_.ends++);
            ports_[end] = &port;
            homes_[end] = static_cast<uint16_t>(region);
            ends_of_symbols_[symbols_[end]] = end;
        }
    }
    for (int end = 0; end < size_.ends; ++end)
        loaded_mates_[end] = mates_[end] = ends_of_symbols_[partner(symbols_[end])];
    loaded_ = size_;
}

void RegionGraph::undo() {
    size_ = loaded_;
    std::copy_n(loaded_mates_.begin(), size_.ends, mates_.begin());
    std::fill_n(live_.begin(), size_.regions, true);
}

// A neighbour loses all its ports at once, as in Reducer::reduce. It may be dropped for that, and orphan one more end.
unsigned RegionGraph::play(int region, const RegionMove& move) {
    orphan_count_ = 0;
    replace(region, *move.change);
    for (size_t next = 0; next < orphan_count_; ++next) {
        const int neighbour = home(orphans_[next].end);
        if (!live_[neighbour]) continue;
        std::array<LostPort, Change::kMostLost> lost;
        size_t count = 0;
        for (const auto [end, fate] : std::span(orphans_).first(orphan_count_).subspan(next)) {
            if (home(end) == neighbour) lost[count++] = {static_cast<uint16_t>(end - first_ends_[neighbour]), fate};
        }
        replace(neighbour, changes_->after_loss(type(neighbour), std::span(lost).first(count)));
    }
    return rewrite(loaded_.regions);
}

void RegionGraph::replace(int region, const Change& change) {
    live_[region] = false;
    const End* outside = &mates_[first_ends_[region]];
    for (const auto [port, fate] : std::span(change.lost).first(change.lost_count)) {
        orphans_[orphan_count_++] = {outside[port], fate};
    }
    append(change, outside);
}

// `outside` has the mate of each old port.
void RegionGraph::append(const Change& change, const End* outside) {
    const Sizes before = size_;
    for (const auto [added, first_end] : std::span(change.regions, change.region_count)) {
        const int region = size_.regions++;
        live_[region] = true;
        types_[region] = added;
        first_ends_[region] = static_cast<End>(before.ends + first_end);
        for (size_t line = 0; line < 5; ++line) prefetch_line(reinterpret_cast<const char*>(added) + 64 * line);
    }
    size_.ends += change.end_count;
    auto end = static_cast<End>(before.ends);
    for (const auto [port, region, source] : std::span(change.ends, change.end_count)) {
        const bool is_link = source >= Change::kLink;
        const End old_mate = outside[is_link ? 0 : source];
        const auto other = static_cast<End>(is_link ? before.ends + source - Change::kLink : old_mate);
        ports_[end] = port;
        homes_[end] = static_cast<uint16_t>(before.regions + region);
        mates_[end] = other;
        mates_[other] = end++;
    }
}

unsigned RegionGraph::rewrite(int first_region) { return fragments_ ? fragments_->rewrite(*this, first_region) : 0; }

std::optional<unsigned> RegionGraph::rewrite_fragment(const FragmentSearch::Found& found) {
    // A replacement only ever appends, and a very large position may have no room for it.
    constexpr int kSpare = 64;
    if (size_.regions + kSpare > kMaxRegions || size_.ends + kSpare > kMaxEnds) return std::nullopt;

    Fragment fragment;
    fragment.regions = found.regions.size();
    fragment.size = 0;
    // What takes an end of each region to its number within the fragment.
    std::array<int, kMaxRegions> shifts;
    for (int ends = 0; const int region : found.regions) {
        std::memcpy(&fragment.bytes[fragment.size], static_cast<const void*>(&types_[region]), sizeof(void*));
        fragment.size += sizeof(void*);
        shifts[region] = ends - first_ends_[region];
        ends += static_cast<int>(type(region).ports.size());
    }
    std::array<End, Fragment::kMostEnds + 1> outside{};
    size_t ports = 0;
    for (const int region : found.regions) {
        for_each_end(region, [&](End end) {
            const bool is_port = !fragments_->is_inside(beyond(end));  // NOLINT(*-unchecked-optional-access)
            fragment.bytes[fragment.size++] =
                static_cast<char>(is_port ? Fragment::kPort : mate(end) + shifts[beyond(end)]);
            outside[ports] = mate(end);
            ports += static_cast<size_t>(is_port);
        });
    }
    const Change* change = changes_->after_rewrite(fragment);
    if (change == nullptr) return std::nullopt;
    for (const int region : found.regions) live_[region] = false;
    append(*change, outside.data());
    return change->offset;
}

}  // namespace sprouts
