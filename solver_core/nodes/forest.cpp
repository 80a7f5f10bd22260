#include "nodes/forest.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace sprouts {
namespace {

constexpr size_t kMaxArena = size_t{8} << 30;  // what a Tree can address
// A count of uses stops here, so that threads soon stop writing to a common item. Each eviction halves it.
constexpr uint8_t kMostUses = 63;
constexpr uint8_t kFirstUses = 2;

void count_use(const Forest::Item& item) {
    const uint8_t uses = item.uses.load(std::memory_order_relaxed);
    if (uses < kMostUses) item.uses.store(uses + 1, std::memory_order_relaxed);
}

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

Forest::Forest(size_t bytes) : arena_(std::min(bytes, kMaxArena)) { intern({}, {}, {}); }

void Forest::clear() { arena_.cut_to(static_cast<Place>(units_of(0))); }

void Forest::witness(Tree tree, std::string& lands) const {
    if (tree == kEmptyTree) return;
    lands += land_of(tree);
    for (const Tree term : record(tree).terms) witness(term, lands);
}

std::string_view Forest::land_of(Tree tree) const {
    return {reinterpret_cast<const char*>(even_options(tree).data() + record(tree).option_count),
            record(tree).key_size};
}

Tree Forest::make(std::vector<Tree>& options, std::string_view land) {
    const Tree tree = reduce(options, {}, land);
    if (!land.empty()) remember(Item::Kind::land, land, tree);
    return tree;
}

Tree Forest::add(Tree a, Tree b) {
    const Tree odd = (a ^ b) & 1;
    const auto [low, high] = std::minmax({even_part(a), even_part(b)});
    if (low == kEmptyTree) return high ^ odd;
    const std::array terms{low, high};
    const std::string_view key(reinterpret_cast<const char*>(terms.data()), sizeof terms);
    if (const std::optional<Tree> known = recall(Item::Kind::sum, key)) return *known ^ odd;
    std::vector<Tree> options;
    options.reserve(option_count(low) + option_count(high));
    for (const Tree option : even_options(low)) options.push_back(add(option, high));
    for (const Tree option : even_options(high)) options.push_back(add(low, option));
    const Tree sum = reduce(options, terms, {});
    remember(Item::Kind::sum, key, sum);
    return sum ^ odd;
}

std::optional<Tree> Forest::find_digest(const Digest& digest) const {
    const Place place = arena_.find(digest[0], [&](Place other) {
        return item(other).kind == Item::Kind::tree && item<Record>(other).digests[0] == digest;
    });
    if (place == 0) return std::nullopt;
    count_use(item(place));
    return 2 * place;
}

std::optional<Tree> Forest::recall(Item::Kind kind, std::string_view key) const {
    const Place place =
        arena_.find(hash_bytes(key), [&](Place other) { return item(other).kind == kind && memo_key(other) == key; });
    if (place == 0) return std::nullopt;
    count_use(item(place));
    return item<Memo>(place).tree;
}

void Forest::remember(Item::Kind kind, std::string_view key, Tree tree) {
    const Place place = allocate(sizeof(Memo) + key.size());
    new (arena_.at(place)) Memo{{{}, static_cast<uint16_t>(key.size()), kind, kFirstUses}, tree};
    std::ranges::copy(key, arena_.at(place) + sizeof(Memo));
    publish(place);
}

Forest::Place Forest::allocate(size_t bytes) {
    const std::optional<Place> place = arena_.allocate(HashedArena::units_for(bytes));
    if (!place) throw ForestFull{};
    return *place;
}

// Makes an item findable, and returns its place. If another thread has published an equal item, returns that one's
// place instead, and the next eviction removes the duplicate.
Forest::Place Forest::publish(Place place) {
    const Item::Kind kind = item(place).kind;
    const bool is_tree = kind == Item::Kind::tree;
    const auto digest = [&](Place tree) { return item<Record>(tree).digests[0]; };
    const Place first =
        arena_.publish(place, is_tree ? digest(place)[0] : hash_bytes(memo_key(place)), [&](Place other) {
            return item(other).kind == kind &&
                   (is_tree ? digest(other) == digest(place) : memo_key(other) == memo_key(place));
        });
    if (first != place) item(place).uses = 0;
    return first;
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

// The values of a tree beside twelve small games, four bits each. The games are a * (*2) + b * {*2}, for b < 3 and a +
// b < 5, ordered by b and then by a. So the first five values begin the tree's genus.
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
    Digest total{};
    int its_depth = 0;
    uint64_t values = 0;
    uint64_t nimbers = 0;
    for (const Tree option : options) {
        const Digest& digest = record(option).digests[option & 1];
        total = {total[0] + digest[0], total[1] + digest[1]};
        its_depth = std::max(its_depth, depth(option) + 1);
        values |= uint64_t{1} << std::min(value(option), 63U);
        nimbers |= uint64_t{1} << std::min(record(option).nimber ^ (option & 1), 63U);
    }
    const Digest digest = scramble(total[0], total[1], 2 * options.size());
    std::optional<Tree> tree = find_digest(digest);
    if (!tree) {
        const Place place = allocate(sizeof(Record) + options.size_bytes() + land.size());
        auto* stored =
            new (arena_.at(place)) Record{{{}, static_cast<uint16_t>(land.size()), Item::Kind::tree, kFirstUses},
                                          static_cast<uint32_t>(options.size()),
                                          {digest, scramble(total[0], total[1], 2 * options.size() + 1)},
                                          probe(options),
                                          static_cast<uint16_t>(its_depth),
                                          static_cast<uint8_t>(options.empty() ? 1 : std::countr_one(values)),
                                          static_cast<uint8_t>(std::countr_one(nimbers)),
                                          terms};
        Tree* after_options = std::ranges::copy(options, reinterpret_cast<Tree*>(stored + 1)).out;
        std::ranges::copy(land, reinterpret_cast<char*>(after_options));
        tree = 2 * publish(place);
    }
    if (!std::ranges::equal(even_options(*tree), options)) throw std::logic_error("two trees have one digest");
    return *tree;
}

size_t Forest::units_of(Place place) const {
    const bool is_tree = item(place).kind == Item::Kind::tree;
    const size_t head = is_tree ? sizeof(Record) + even_options(2 * place).size_bytes() : sizeof(Memo);
    return HashedArena::units_for(head + item(place).key_size);
}

// Visits the items oldest first, so each comes after all the trees that it refers to. `visit` may move its item to a
// lower place.
template <class Visit>
void Forest::for_each_item(Visit visit) {
    for (Place place = 0; place < arena_.end();) {
        const auto units = static_cast<Place>(units_of(place));
        visit(place, units);
        place += units;
    }
}

template <class Visit>
void Forest::for_each_tree_in(Place place, Visit visit) {
    const auto visit_after = [&](auto& head, size_t count) {
        std::ranges::for_each(std::span(reinterpret_cast<Tree*>(&head + 1), count), visit);
    };
    if (item(place).kind == Item::Kind::tree) {
        std::ranges::for_each(item<Record>(place).terms, visit);
        visit_after(item<Record>(place), item<Record>(place).option_count);
    } else {
        visit(item<Memo>(place).tree);
        if (item(place).kind == Item::Kind::sum) visit_after(item<Memo>(place), 2);
    }
}

// Saving must not change the search. So this does what `share_uses` does, but on a copy of the counts.
void Forest::save(const std::function<void(const sprouts::Item&)>& take) {
    static_assert(kMostUses < sprouts::Item::kRanks);
    std::vector<Place> places;
    for_each_item([&](Place place, Place /*units*/) { places.push_back(place); });
    std::vector<uint8_t> ranks(arena_.end());
    for (size_t left = places.size(); left-- > 0;) {
        const Place place = places[left];
        ranks[place] = place == 0 ? kMostUses : std::max<uint8_t>(ranks[place], item(place).uses);
        for_each_tree_in(place, [&](Tree tree) { ranks[tree / 2] = std::max(ranks[tree / 2], ranks[place]); });
    }
    std::string trees;
    for (const Place place : places) {
        const Item::Kind kind = item(place).kind;
        trees.clear();
        for_each_tree_in(place, [&](Tree tree) { append_bytes(tree, trees); });
        const std::string_view land = kind == Item::Kind::tree   ? land_of(2 * place)
                                      : kind == Item::Kind::land ? memo_key(place)
                                                                 : std::string_view();
        const sprouts::Item::Head head{.marks = static_cast<uint16_t>(kind),
                                       .kind = sprouts::Item::Kind::tree,
                                       .rank = ranks[place],
                                       .work = place};
        if (trees.size() <= UINT16_MAX) take({head, land, trees});
    }
}

void Forest::restore(const sprouts::Item& saved, Renumbering& numbers) {
    if (saved.head.work == 0) numbers = {{kEmptyTree, kEmptyTree}};
    if (saved.head.work == 0 || arena_.end() > arena_.capacity() / 2) return;
    std::vector<Tree> trees;
    for (size_t done = 0; done + sizeof(Tree) <= saved.tail.size(); done += sizeof(Tree)) {
        const auto tree = load<Tree>(saved.tail.data() + done);
        const auto found = numbers.find(even_part(tree));
        if (found == numbers.end()) return;
        trees.push_back(found->second + tree % 2);
    }
    const auto kind = static_cast<Item::Kind>(saved.head.marks);
    if (kind == Item::Kind::tree && trees.size() > 2) {
        std::ranges::sort(std::span(trees).subspan(2));
        numbers[2 * saved.head.work] = intern(std::span(trees).subspan(2), {trees[0], trees[1]}, saved.key);
    } else if (kind == Item::Kind::land && trees.size() == 1) {
        if (!find_land(saved.key)) remember(kind, saved.key, trees[0]);
    } else if (kind == Item::Kind::sum && trees.size() == 3) {
        const std::array terms{std::min(trees[1], trees[2]), std::max(trees[1], trees[2])};
        const std::string_view key(reinterpret_cast<const char*>(terms.data()), sizeof terms);
        if (!recall(kind, key)) remember(kind, key, trees[0]);
    } else {
        throw std::invalid_argument("a saved tree is damaged");
    }
}

// Raises the count of uses of each tree that an item refers to, up to the item's own count, so that eviction keeps what
// a kept item needs.
void Forest::share_uses(Place place) {
    const uint8_t uses = item(place).uses;
    for_each_tree_in(place, [&](Tree tree) {
        if (record(tree).uses >= uses) return;
        record(tree).uses = uses;
        share_uses(tree / 2);
    });
}

void Forest::evict() {
    record(kEmptyTree).uses = kMostUses;
    for_each_item([&](Place place, Place /*units*/) { share_uses(place); });
    std::array<size_t, kMostUses + 1> quotas{};
    for_each_item([&](Place place, Place units) { quotas[item(place).uses] += units; });
    size_t room = arena_.capacity() / 3 * 2;
    for (size_t uses = kMostUses; uses > 0; --uses) room -= quotas[uses] = std::min(quotas[uses], room);
    quotas[0] = 0;

    // Among items of equal worth the oldest stay, since the others may name them. An item's new place waits in its
    // first link. The order is kept, so options stay sorted.
    Place end = 0;
    for_each_item([&](Place place, Place units) {
        Item& own = item(place);
        size_t& quota = quotas[own.uses];
        if (quota < units) {
            quota = own.uses = 0;
            return;
        }
        quota -= units;
        own.links[0] = std::exchange(end, end + units);
        for_each_tree_in(place, [&](Tree& tree) { tree = 2 * record(tree).links[0] + tree % 2; });
    });
    for_each_item([&](Place place, Place units) {
        const Item& own = item(place);
        if (own.uses > 0) std::memmove(arena_.at(own.links[0]), arena_.at(place), units * HashedArena::kUnit);
    });
    arena_.cut_to(end);
    for_each_item([&](Place place, Place /*units*/) {
        item(place).uses = item(place).uses / 2;
        publish(place);
    });
}

}  // namespace sprouts
