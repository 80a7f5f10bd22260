#include "nodes/forest.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

namespace sprouts {
namespace {

constexpr size_t kMaxArena = size_t{8} << 30;  // what a Tree can address
constexpr size_t kMapEntryBytes = 64;          // with the allocator's header and the bucket

}  // namespace

// The rounds and the 128-bit output of SipHash-2-4 (Aumasson and Bernstein), on a message of three words.
Digest scramble(uint64_t low, uint64_t high, uint64_t tag) {
    std::array<uint64_t, 4> v{0x736f6d6570736575, 0x646f72616e646f6d ^ 0xee, 0x6c7967656e657261, 0x7465646279746573};
    const auto rounds = [&](int count) {
        const auto half = [&](int a, int b, int turn) { v[b] = std::rotl(v[b], turn) ^ (v[a] += v[b]); };
        while (count-- > 0) {
            half(0, 1, 13);
            half(2, 3, 16);
            v[0] = std::rotl(v[0], 32);
            half(2, 1, 17);
            half(0, 3, 21);
            v[2] = std::rotl(v[2], 32);
        }
        return v[0] ^ v[1] ^ v[2] ^ v[3];
    };
    for (const uint64_t word : {low, high, tag, uint64_t{24} << 56}) {
        v[3] ^= word;
        rounds(2);
        v[0] ^= word;
    }
    v[2] ^= 0xee;
    const uint64_t first = rounds(4);
    v[1] ^= 0xdd;
    return {first, rounds(4)};
}

Forest::Forest(size_t bytes) : arena_(std::min(bytes, kMaxArena)) { clear(); }

void Forest::clear() {
    madvise(arena_.data(), arena_.size(), MADV_DONTNEED);
    end_ = bytes_used_ = 0;
    by_digest_.clear();
    by_land_.clear();
    sums_.clear();
    intern({}, {}, {});
}

void Forest::witness(Tree tree, std::string& lands) const {
    if (tree == kEmptyTree) return;
    const Record& own = record(tree);
    lands.append(reinterpret_cast<const char*>(even_options(tree).data() + own.option_count), own.land_size);
    for (const Tree term : own.terms) witness(term, lands);
}

Tree Forest::make(std::vector<Tree>& options, std::string_view land) {
    const Tree tree = reduce(options, {}, land);
    if (land.empty()) return tree;
    take_room(2 * kMapEntryBytes);
    return by_land_.find_or_add(std::string(land), [&] { return tree; });
}

Tree Forest::add(Tree a, Tree b) {
    const Tree odd = (a ^ b) & 1;
    const auto [low, high] = std::minmax({even_part(a), even_part(b)});
    if (low == kEmptyTree) return high ^ odd;
    const uint64_t pair = uint64_t{low} << 32 | high;
    if (const std::optional<Tree> known = sums_.find(pair)) return *known ^ odd;
    std::vector<Tree> options;
    options.reserve(option_count(low) + option_count(high));
    for (const Tree option : even_options(low)) options.push_back(add(option, high));
    for (const Tree option : even_options(high)) options.push_back(add(low, option));
    const Tree sum = reduce(options, {low, high}, {});
    take_room(kMapEntryBytes);
    return sums_.find_or_add(pair, [&] { return sum; }) ^ odd;
}

void Forest::list_locks(Locks& locks) const {
    by_digest_.list_locks(locks);
    by_land_.list_locks(locks);
    sums_.list_locks(locks);
}

void Forest::take_room(size_t bytes) {
    if (bytes_used_.fetch_add(bytes) + bytes > arena_.size()) throw ForestFull{};
}

// The options of E + *1 are E, and each option of E plus *1.
bool Forest::has_option(Tree tree, Tree option) const {
    return (tree % 2 == 1 && option == even_part(tree)) ||
           std::ranges::binary_search(even_options(tree), option ^ (tree & 1));
}

bool Forest::reduces_to(std::span<const Tree> options, Tree simpler) const {
    size_t shared = 0;
    for (const Tree option : options) {
        if (has_option(simpler, option)) {
            ++shared;
        } else if (!has_option(option, simpler)) {
            return false;
        }
    }
    if (simpler == kEmptyTree) return std::ranges::any_of(options, [&](Tree option) { return value(option) == 0; });
    return shared == option_count(simpler);
}

// The values of a tree beside twelve small games, a nibble each. Those are sums of a times *2 and b times {*2}, with
// a + b < 5, in order of b < 3 and then of a. So the first five values begin the tree's genus.
uint64_t Forest::probe(std::span<const Tree> options) const {
    constexpr unsigned kProbes = 12;
    std::array<uint32_t, kProbes> reached{};
    for (const Tree option : options) {
        for (unsigned place = 0; place < kProbes; ++place)
            reached[place] |= 1U << ((record(option).probes >> 4 * place & 15) ^ (option & 1));
    }
    if (options.empty()) reached[0] = 1;
    uint64_t probes = 0;
    const auto bit_of = [&](unsigned place, unsigned odd) { return 1U << ((probes >> 4 * place & 15) ^ odd); };
    for (unsigned b = 0, place = 0; b < 3; ++b) {
        for (unsigned a = 0; a + b < 5; ++a, ++place) {
            if (a > 0) reached[place] |= bit_of(place - 1, 0) | bit_of(place - 1, 1);
            if (b > 0) reached[place] |= bit_of(place - (5 - b), 0);
            probes |= static_cast<uint64_t>(std::min(std::countr_one(reached[place]), 15)) << 4 * place;
        }
    }
    return probes;
}

Tree Forest::reduce(std::vector<Tree>& options, std::array<Tree, 2> terms, std::string_view land) {
    if (options.empty()) return kEmptyTree;
    std::ranges::sort(options);
    options.erase(std::unique(options.begin(), options.end()), options.end());

    // If the tree reduces, its deepest option is one of those that lead back to the simpler tree.
    const Tree deepest = std::ranges::max(options, {}, [&](Tree option) { return depth(option); });
    if (deepest % 2 == 1 && reduces_to(options, even_part(deepest))) return even_part(deepest);
    for (const Tree option : even_options(deepest)) {
        const Tree simpler = option ^ (deepest & 1);
        if (option_count(simpler) < options.size() && reduces_to(options, simpler)) return simpler;
    }
    for (const Tree even : options) {
        if (even % 2 == 0 && option_count(even) + 1 == options.size() &&
            std::ranges::all_of(options, [&](Tree option) { return has_option(even + 1, option); })) {
            return even + 1;
        }
    }
    return intern(options, terms, land);
}

Tree Forest::intern(std::span<const Tree> options, std::array<Tree, 2> terms, std::string_view land) {
    Record fresh{{}, 0, static_cast<uint32_t>(options.size()), 0, 0, 0, terms, static_cast<uint32_t>(land.size())};
    Digest total{};
    uint64_t values = 0;
    uint64_t nimbers = 0;
    for (const Tree option : options) {
        const Digest& digest = record(option).digests[option & 1];
        total = {total[0] + digest[0], total[1] + digest[1]};
        fresh.depth = static_cast<uint16_t>(std::max<int>(fresh.depth, depth(option) + 1));
        values |= uint64_t{1} << std::min(value(option), 63U);
        nimbers |= uint64_t{1} << std::min(record(option).nimber ^ (option & 1), 63U);
    }
    fresh.digests[0] = scramble(total[0], total[1], 2 * options.size());
    fresh.digests[1] = scramble(total[0], total[1], 2 * options.size() + 1);
    fresh.value = static_cast<uint8_t>(options.empty() ? 1 : std::countr_one(values));
    fresh.nimber = static_cast<uint8_t>(std::countr_one(nimbers));

    const Tree tree = by_digest_.find_or_add(fresh.digests[0], [&] {
        const size_t bytes = (sizeof(Record) + options.size_bytes() + land.size() + 7) / 8 * 8;
        take_room(bytes + kMapEntryBytes);
        const size_t place = end_.fetch_add(bytes);
        fresh.probes = probe(options);
        auto* stored = new (arena_.data() + place) Record(fresh);
        Tree* after_options = std::ranges::copy(options, reinterpret_cast<Tree*>(stored + 1)).out;
        std::ranges::copy(land, reinterpret_cast<char*>(after_options));
        return static_cast<Tree>(place / 8 * 2);
    });
    if (!std::ranges::equal(even_options(tree), options)) throw std::logic_error("two trees have one digest");
    return tree;
}

}  // namespace sprouts
