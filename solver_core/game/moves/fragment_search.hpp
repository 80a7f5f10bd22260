// Finds the fragments of a position that may have a rewrite rule.
//
// Fragments are grown from the regions that a move has made, smallest first. A hash of their colours picks out the few
// that may have a rule, and the position's owner then tries those. It works on a `Map` of the position, which has:
//
//     region_count(), is_live(region), type(region)   the last with `class_hash`, `lives` and `surface`
//     for_each_end(region, visit)                     its ends of the letters that it shares with other regions
//     beyond(end), link_hash(end)                     the other region, and see rule_book.hpp
//     rewrite_fragment(found)                         the heap that is left over, or nothing if no rule fits
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "game/moves/rule_book.hpp"

namespace sprouts {

class FragmentSearch {
public:
    struct Found {
        std::span<const int> regions;
        std::span<const uint16_t> ports;  // ends
        uint32_t hash;
    };

    explicit FragmentSearch(const RuleBook& book) : book_(book) {}

    // Rewrites every fragment that has a region from `first` on. Returns the heap that is then beside the position.
    template <class Map>
    unsigned rewrite(Map& map, int first) {
        const int end = map.region_count();
        offset_ = 0;
        for (int region = first; region < map.region_count(); ++region) {
            // The fragments of earlier regions have all been tried, but not with those that a rewrite has made since.
            if (region == end) std::fill(sides_.begin() + first, sides_.begin() + end, Side::undecided);
            if (!map.is_live(region) || !may_join(map, {}, region)) continue;
            if (!may_be_in_fragment(map, region)) continue;
            grow(map, joined(map, {}, region), 0);
            sides_[region] = region < end ? Side::outside : Side::undecided;
        }
        std::fill(sides_.begin() + first, sides_.begin() + end, Side::undecided);
        return offset_;
    }

    // Whether a region is in the fragment that is being tried.
    [[nodiscard]] bool is_inside(int region) const { return sides_[region] == Side::inside; }

private:
    // How much of each of the arrays below a fragment takes.
    struct Extent {
        int regions = 0;
        int ends = 0;
        int ports = 0;
        int lives = 0;
        uint32_t class_sum = 0;
        uint32_t links = 0;

        [[nodiscard]] uint32_t hash() const { return class_sum + links; }
    };

    enum class Side : uint8_t { undecided, inside, outside };

    template <class Map>
    [[nodiscard]] bool may_join(const Map& map, const Extent& extent, int region) const {
        const auto& own = map.type(region);
        return book_.may_have_regions(extent.class_sum + own.class_hash) && own.lives <= RuleBook::kMaxLives &&
               own.surface == 0;
    }

    // A quick test that most regions fail: it has a rule by itself, or is in one beside some neighbour.
    template <class Map>
    [[nodiscard]] bool may_be_in_fragment(const Map& map, int region) const {
        const uint32_t class_hash = map.type(region).class_hash;
        bool may = book_.may_have(class_hash);
        map.for_each_end(region, [&](uint16_t end) {
            may |= book_.may_have_regions(class_hash + map.type(map.beyond(end)).class_hash);
        });
        return may;
    }

    template <class Map>
    Extent joined(const Map& map, Extent extent, int region) {
        extent.lives += map.type(region).lives;
        extent.class_sum += map.type(region).class_hash;
        map.for_each_end(region, [&](uint16_t end) {
            const bool links = is_inside(map.beyond(end));
            extent.lives -= static_cast<int>(links);
            extent.links += map.link_hash(end) & -uint32_t{links};
            ends_[extent.ends] = end;
            extent.ends += static_cast<int>(!links);
        });
        sides_[region] = Side::inside;
        regions_[extent.regions++] = region;
        return extent;
    }

    // Each end from `next` on either becomes a port or brings in the region beyond it. True if a rule was applied.
    template <class Map>
    bool grow(Map& map, Extent extent, int next) {
        while (next < extent.ends && is_inside(map.beyond(ends_[next]))) ++next;
        if (next == extent.ends) return book_.may_have(extent.hash()) && try_rules(map, extent);

        const int region = map.beyond(ends_[next]);
        const Side before = std::exchange(sides_[region], Side::outside);
        bool found = false;
        if (extent.ports < book_.most_ports()) {
            Extent apart = extent;
            ports_[apart.ports++] = ends_[next];
            found = grow(map, apart, next + 1);
        }
        if (!found && before == Side::undecided && extent.regions < RuleBook::kMaxRegions &&
            may_join(map, extent, region)) {
            const Extent larger = joined(map, extent, region);
            found = larger.lives <= RuleBook::kMaxLives && book_.may_have_piece(larger.hash()) &&
                    grow(map, larger, next + 1);
        }
        sides_[region] = before;
        return found;
    }

    template <class Map>
    bool try_rules(Map& map, const Extent& extent) {
        const std::optional<unsigned> offset = map.rewrite_fragment(
            {std::span(regions_).first(extent.regions), std::span(ports_).first(extent.ports), extent.hash()});
        offset_ ^= offset.value_or(0);
        return offset.has_value();
    }

    const RuleBook& book_;
    unsigned offset_ = 0;
    std::array<Side, Position::kMaxRegions> sides_{};
    std::array<int, RuleBook::kMaxRegions> regions_{};
    // Those that led out of a region when it joined.
    std::array<uint16_t, size_t{RuleBook::kMaxRegions} * RuleBook::kMaxLives + 1> ends_{};
    std::array<uint16_t, RuleBook::kMaxPorts> ports_{};
};

}  // namespace sprouts
