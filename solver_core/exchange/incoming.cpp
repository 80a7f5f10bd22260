#include "exchange/incoming.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace sprouts {

std::vector<Node> Intake::add_text(ImportEntry& entry) {
    // Only the nodes of `choice` need the position's lives.
    const RealPosition position =
        game_.variant() == Variant::choice ? game_.read(entry.text, 0) : RealPosition{game_.keys_of(entry.text), {}};
    if (is_its_own_node(position.keys, entry.node)) {
        entry.lives = entry.node.lives();
        entries_.add(entry);
        return {};
    }
    if (entry.node.key.empty()) {
        Sum sum = game_.sum_of(position);
        if (has_value(entry.wins) && (least_open(entry.wins) ^ sum.offset) > kMaxHeap) {
            throw std::range_error("the value is out of range: that of the reduced position would be over " +
                                   std::to_string(kMaxHeap));
        }
        entry.offset = sum.offset;
        if (sum.offset != 0) entry.wins = shifted(entry.wins, sum.offset);
        if (sum.parts.size() > 1) return std::move(sum.parts);
        if (!sum.parts.empty()) entry.node = std::move(sum.parts.front());
    }
    add(entry);
    return {};
}

// Most facts of normal play are about one plane land that not even the search's rules rewrite. One look shows that,
// where `sum_of` and `inner` would take it apart twice. If so, it becomes `node`.
bool Intake::is_its_own_node(const std::string& keys, Node& node) {
    if (game_.misere() || keys.empty() || first_land(keys).size() < keys.size()) return false;
    Position& position = *board_.position;
    const int lives = decode(keys, position);
    const auto regions = std::span(position.regions).first(position.size.regions);
    const auto is_curved = [](const Region& region) { return region.surface != 0; };
    if (std::ranges::any_of(regions, is_curved) || board_.reducer.can_rewrite(position)) return false;
    node = Node(lives, keys);
    return true;
}

void Intake::add(ImportEntry& entry) {
    // The search takes a fact as one about its rewritten node, which may have fewer lives.
    entry.lives = entry.node.key.empty() ? 0 : std::min(entry.node.lives(), game_.inner(entry.node).first.lives());
    entries_.add(entry);
}

Comparison::Comparison(SortedEntries& entries, bool has_draws, size_t origins, std::vector<Suspicion> unchecked,
                       std::vector<Line> maybe_cut, size_t most_smallest, size_t sample_size)
    : tallies(origins + 1),
      reader_(entries),
      has_draws_(has_draws),
      unchecked_(std::move(unchecked)),
      maybe_cut_(std::move(maybe_cut)),
      most_smallest_(most_smallest),
      sample_size_(sample_size) {}

size_t Comparison::advance(size_t most) {
    batch_.resize(most);
    size_t size = 0;
    while (size < most && reader_.next(batch_[size])) ++size;
    batch_.resize(size);
    return size;
}

std::vector<Node> Comparison::nodes() const {
    std::vector<Node> nodes;
    for (const ImportEntry& entry : batch_) {
        if (!entry.node.key.empty()) nodes.push_back(entry.node);
    }
    return nodes;
}

void Comparison::judge(std::vector<Stored> stored) {
    const auto key_of = [](const Stored& fact) -> const std::string& { return fact.node.key; };
    if (!std::ranges::is_sorted(stored, {}, key_of)) std::ranges::sort(stored, {}, key_of);
    auto fact = stored.begin();
    for (const ImportEntry& entry : batch_) {
        if (entry.node.key != key_) {
            key_ = entry.node.key;
            while (fact != stored.end() && fact->node.key < key_) ++fact;
            const bool is_stored = fact != stored.end() && fact->node.key == key_;
            known_ = is_stored ? fact->wins : 0;
            sure_ = is_stored ? wins_clear_of(*fact, unchecked_) : 0;
        }
        Tally& tally = entry.origin == kFoundBySearch ? tallies.back() : tallies.at(entry.origin);
        if (known_ != 0 && contradict(known_, entry.wins, has_draws_)) {
            ++tally.conflicting;
            if (!first_conflict || Line{entry.origin, entry.at} < Line{first_conflict->origin, first_conflict->at}) {
                first_conflict = entry;
            }
            continue;
        }
        if ((entry.wins & ~known_) != 0) {
            ++tally.added;
            tally.least_added_lives = std::min(tally.least_added_lives, entry.lives);
            known_ |= entry.wins;
        } else {
            ++tally.known;
        }
        if ((entry.wins & ~sure_) != 0 && entry.origin != kFoundBySearch) doubt(entry, tally);
    }
}

void Comparison::doubt(const ImportEntry& entry, Tally& tally) {
    if (std::ranges::find(maybe_cut_, Line{entry.origin, entry.at}) != maybe_cut_.end()) suspects.push_back(entry);
    if (smallest.size() < most_smallest_) {
        smallest.push_back(entry);
        return;
    }
    ++tally.larger;
    ++larger_;
    tally.least_larger_lives = std::min(tally.least_larger_lives, entry.lives);
    // Reservoir sampling: every one of the larger facts has the same chance to stay.
    if (sample.size() < sample_size_) {
        sample.push_back(entry);
    } else if (const uint64_t place = mix64(larger_) % larger_; place < sample_size_) {
        sample[place] = entry;
    }
}

std::vector<Stored> next_facts(SortedEntries::Reader& reader, size_t most, const std::vector<uint32_t>& sources,
                               uint32_t epoch) {
    std::vector<Stored> facts;
    for (ImportEntry entry; facts.size() < most && reader.next(entry);) {
        if (entry.node.key.empty() || entry.wins == 0) continue;
        const uint32_t source = entry.origin == kFoundBySearch ? kOurSearch : sources.at(entry.origin);
        Stored fact{entry.node, entry.wins, entry.work, source, epoch, {}};
        if (!facts.empty() && facts.back().node.key == fact.node.key) {
            merge_into(facts.back(), fact);
        } else {
            facts.push_back(std::move(fact));
        }
    }
    return facts;
}

}  // namespace sprouts
