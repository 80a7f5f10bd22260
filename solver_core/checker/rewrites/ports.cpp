#include "checker/rewrites/ports.hpp"

#include <algorithm>

namespace checker {
namespace {

constexpr size_t kRememberedBytes = 48;

}  // namespace

bool PortGame::proves(const Rewrite& rewrite) {
    on_step_();
    Sides sides(rewrite, game_);
    if (misere_ && rewrite.heap > 1) return false;
    return alike({name(numbers_of(sides.left)), 0}, {name(numbers_of(sides.right)), rewrite.heap});
}

// Conditions 1 to 3, for two sides with the same ports.
bool PortGame::alike(Side one, Side other) {
    const auto [left, right] = std::minmax(one.fragment, other.fragment);
    const unsigned heap = one.heap ^ other.heap;
    const Ports ports = fragments_[left].ports;
    if ((nimber_of(left) ^ nimber_of(right)) != heap) return false;
    if (left == right) return true;
    // With no ports, a fragment is a whole position, and in normal play its nimber says all.
    if (ports == 0 && !misere_) return true;
    const uint64_t key = static_cast<uint64_t>(left) << 34 | static_cast<uint64_t>(right) << 4 | heap;
    if (const auto known = alike_.find(key); known != alike_.end()) return known->second;
    on_step_();
    const bool holds =
        stay_alike_without_each_port(left, right, heap) && is_matched(one, other) && is_matched(other, one);
    bytes_ += kRememberedBytes;
    alike_[key] = holds;
    return holds;
}

// Condition 1.
bool PortGame::stay_alike_without_each_port(int left, int right, unsigned heap) {
    const Ports ports = fragments_[left].ports;
    for (Ports port = 1; port <= ports; port *= 2) {
        if ((port & ports) == 0) continue;
        if (!alike({kill(left, port), 0}, {kill(right, port), heap})) return false;
    }
    return true;
}

template <class Test>
bool PortGame::any_option(Side side, Test test) {
    for (unsigned heap = 0; heap < side.heap; ++heap) {
        if (test(Side{side.fragment, heap})) return true;
    }
    return std::ranges::any_of(options_of(side.fragment), [&](int option) { return test(Side{option, side.heap}); });
}

// Conditions 2 and 3, for the moves of `side`.
bool PortGame::is_matched(Side side, Side other) {
    const bool other_has_ended = other.heap == 0 && options_of(other.fragment).empty();
    if (misere_ && other_has_ended && !wins_misere(side)) return false;
    return !any_option(side, [&](Side option) {
        const bool is_answered = has_move_like(other, option);
        return !is_answered && !has_move_like(option, other);
    });
}

// Whether `mover` has a move to a side that has the ports of `goal`, and is alike.
bool PortGame::has_move_like(Side mover, Side goal) {
    const Ports ports = fragments_[goal.fragment].ports;
    return any_option(mover, [&](Side end) { return fragments_[end.fragment].ports == ports && alike(end, goal); });
}

const Numbers& PortGame::options_of(int fragment) {
    Fragment& own = fragments_[fragment];
    if (own.options) return *own.options;
    on_step_();
    Numbers options;
    if (own.lands.size() == 1) {
        const Land land = index_.land(static_cast<int>(own.lands[0]));
        Mover::any_number(land, game_, [&](Move move) {
            if (!is_label(Mover::region_of(land, move)) && mover_.play(land, move, played_)) {
                options.push_back(name(numbers_of(played_)));
            }
            return false;
        });
    }
    // A move in several lands is a move in one of them.
    for (size_t part = 0; own.lands.size() > 1 && part < own.lands.size(); ++part) {
        for (const uint32_t option : options_of(name({own.lands[part]}))) {
            Numbers lands = own.lands;
            lands.erase(lands.begin() + static_cast<int>(part));
            lands.insert(lands.end(), fragments_[option].lands.begin(), fragments_[option].lands.end());
            options.push_back(name(std::move(lands)));
        }
    }
    std::ranges::sort(options);
    options.erase(std::unique(options.begin(), options.end()), options.end());
    options.shrink_to_fit();
    bytes_ += options.capacity() * sizeof(uint32_t);
    return own.options.emplace(std::move(options));
}

unsigned PortGame::nimber_of(int fragment) {
    Fragment& own = fragments_[fragment];
    if (own.nimber) return *own.nimber;
    if (own.ports != 0) return own.nimber.emplace(nimber_of(kill(fragment, own.ports)));
    unsigned nimber = 0;
    while (any_option({fragment, 0}, [&](Side end) { return nimber_of(end.fragment) == nimber; })) ++nimber;
    return own.nimber.emplace(nimber);
}

bool PortGame::wins_misere(Side side) {
    std::optional<bool>& wins = fragments_[side.fragment].wins[side.heap];
    if (wins) return *wins;
    const bool ended = side.heap == 0 && options_of(side.fragment).empty();
    return wins.emplace(ended || any_option(side, [&](Side end) { return !wins_misere(end); }));
}

int PortGame::kill(int fragment, Ports ports) {
    const uint64_t key = static_cast<uint64_t>(fragment) << 32 | ports;
    if (const auto known = killed_.find(key); known != killed_.end()) return known->second;
    reducer_.clear();
    for (const uint32_t number : fragments_[fragment].lands) {
        index_.get(static_cast<int>(number), land_);
        const int first = reducer_.new_spots(land_);
        for (int corner = 0; corner < count(land_.corners); ++corner) {
            const Region& region = land_.regions[land_.region_of(corner)];
            const bool is_killed = is_label(region) && (ports >> port_of(region) & 1) != 0;
            if (is_killed) reducer_.spend_life(first + land_.spot_at(corner));
        }
        for (const Region& region : land_.regions) reducer_.copy(land_, region, first);
    }
    reducer_.split(played_);
    bytes_ += kRememberedBytes;
    const int result = name(numbers_of(played_));
    killed_[key] = result;
    return result;
}

// A label whose port is dead is left out.
Numbers PortGame::numbers_of(Lands& lands) {
    Numbers numbers;
    for (Land& land : lands.all()) {
        if (land.corners.empty() && is_label(land.regions[0])) continue;
        matcher_.paint(land);
        numbers.push_back(index_.number_of(land, matcher_));
    }
    return numbers;
}

// The number of the fragment made of these lands.
int PortGame::name(Numbers lands) {
    std::ranges::sort(lands);
    const uint64_t hash = NumbersHash()(lands);
    const int known = by_lands_.find(hash, [&](int fragment) { return fragments_[fragment].lands == lands; });
    if (known != kNone) return known;
    if (fragments_.size() >> 30 != 0) throw std::bad_alloc();  // The keys of `alike_` have 30 bits for each.
    Ports ports = 0;
    for (const uint32_t number : lands) {
        index_.get(static_cast<int>(number), land_);
        for (const Region& region : land_.regions) {
            if (is_label(region)) ports |= 1U << port_of(region);
        }
    }
    bytes_ += sizeof(Fragment) + kRememberedBytes;
    const auto fragment = static_cast<int>(fragments_.size());
    by_lands_.add(hash, fragment);
    fragments_.push_back({std::move(lands), ports, {}, {}, {}});
    return fragment;
}

}  // namespace checker
