#include "search/expander.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"

namespace sprouts {
namespace {

// A child's entry is prefetched kEntryLag moves after the child is generated, and looked up kLookupLag moves after. The
// lags are long because misère play makes a child from kept moves in less time than one cache miss takes.
constexpr size_t kEntryLag = 6;
constexpr size_t kLookupLag = 10;
// This many parts go through the network's first step together, and then through its second.
constexpr size_t kGuessedTogether = 32;

}  // namespace

std::shared_ptr<const Children> Expander::expand(Play& play, std::string_view key, unsigned heap) {
    stop_ = play.stop;
    heap_ = heap;
    children_.wins = 0;
    try {
        if (exits_early_ && table_.filter() != nullptr && !take_children(play, key, table_.filter())) return nullptr;
        return take_children(play, key, nullptr) ? finish(key) : nullptr;
    } catch (TooManyMoves& excess) {
        excess.key = key;
        throw;
    }
}

// Generates the children and looks them up. Returns false if one of them wins the couple.
bool Expander::take_children(Play& play, std::string_view key, const BloomFilter* only_through) {
    filter = only_through;
    generated_ = resolved_ = place = 0;
    pending_[0].items.clear();
    children_.edges.clear();
    children_.parts.clear();
    children_.keys.clear();
    inputs_.clear();
    features_.clear();
    edge_hashes_.clear();
    edge_slots_.assign(256, 0);
    return play.expand(key, *this) && catch_up(0);
}

void Expander::add_part(std::string_view key, const Features& features) {
    // The item is filled in place, since copying what has just been written stalls the processor.
    auto& [part, input] = pending_[generated_ % pending_.size()].items.emplace_back();
    part.hash = hash_bytes(key);
    part.key_begin = static_cast<uint32_t>(children_.keys.size());
    part.key_size = static_cast<uint16_t>(key.size());
    part.lives = static_cast<uint16_t>(features.lives);
    if (prefetches_) table_.prefetch_slot(part.hash);
    input.first_feature = static_cast<uint32_t>(features_.size());
    input.feature_count = static_cast<uint32_t>(features.hashes.size());
    input.measures = static_cast<const Measures&>(features);
    children_.keys += key;
    features_.append(features.hashes);
}

bool Expander::end_child(unsigned offset) {
    static_assert(kLookupLag + 1 < std::tuple_size_v<decltype(pending_)>);
    pending_[generated_ % pending_.size()].offset = offset;
    pending_[generated_ % pending_.size()].place = static_cast<uint32_t>(place++);
    if (generated_ >= resolved_ + kEntryLag) prefetch_entries(generated_ - kEntryLag);
    pending_[++generated_ % pending_.size()].items.clear();
    if (generated_ % 256 == 0) check_limits();
    return catch_up(kLookupLag);
}

bool Expander::catch_up(size_t spared) {
    // Children that are judged early have had no prefetch of their entries.
    for (size_t at = std::max(resolved_, generated_ - std::min(generated_, kEntryLag)); at + spared < generated_; ++at)
        prefetch_entries(at);
    while (resolved_ + spared < generated_) {
        if (!resolve(pending_[resolved_++ % pending_.size()])) return false;
    }
    return true;
}

void Expander::prefetch_entries(size_t child) const {
    if (!prefetches_) return;
    for (const auto& item : pending_[child % pending_.size()].items) table_.prefetch_entry(item.part.hash);
}

void Expander::check_limits() {
    if (stop_ != nullptr && stop_->load(std::memory_order_relaxed)) throw Interrupted{};
    const size_t bytes = children_.bytes() + features_.size() * sizeof(Feature);
    if (bytes > most_bytes_) throw TooManyMoves{bytes / generated_, {}};
}

// Looks a child up, and keeps it as an edge if it is open and new. False if it wins the couple.
bool Expander::resolve(Pending& child) {
    const auto order = [&](const Pending::Item& item) { return std::tuple{item.part.lives, item.part.hash}; };
    if (child.items.size() > 1) std::ranges::sort(child.items, {}, order);
    Edge edge{static_cast<uint32_t>(children_.parts.size()), 0, static_cast<uint16_t>(child.offset), 0, child.place};
    uint64_t hash = 0;
    for (const auto& [part, input] : child.items) {
        const uint32_t wins = wins_of(table_.find(children_.key(part), part.hash));
        edge.shape += input.measures.shape;
        if (fold_into(edge.offset, wins)) continue;
        hash ^= part.hash;
        // Only normal play has several parts, and there two equal lands cancel.
        if (edge.part_count > 0 && children_.key(children_.parts.back()) == children_.key(part)) {
            children_.parts.pop_back();
            inputs_.pop_back();
            --edge.part_count;
        } else {
            children_.parts.push_back(part);
            inputs_.push_back(input);
            ++edge.part_count;
        }
    }
    if (edge.part_count == 0) {
        if (edge.offset <= kMaxHeap) children_.wins |= win_at(edge.offset);
        last_shape_ = edge.shape;
        return edge.offset != heap_ || !exits_early_;
    }
    if (is_repeat(hash + edge.offset, edge)) {
        children_.parts.resize(edge.first_part);
        inputs_.resize(edge.first_part);
    } else {
        children_.edges.push_back(edge);
    }
    return true;
}

// Whether an equal edge has been met. If not, the edge is noted as the next one.
bool Expander::is_repeat(uint64_t hash, Edge edge) {
    const auto free_slot_or_twin = [&](uint64_t sought, auto is_twin) {
        size_t slot = sought & (edge_slots_.size() - 1);
        while (edge_slots_[slot] != 0 && !is_twin(edge_slots_[slot] - 1)) slot = (slot + 1) & (edge_slots_.size() - 1);
        return slot;
    };
    if (2 * edge_hashes_.size() >= edge_slots_.size()) {
        edge_slots_.assign(4 * edge_slots_.size(), 0);
        for (uint32_t i = 0; i < edge_hashes_.size(); ++i) {
            edge_slots_[free_slot_or_twin(edge_hashes_[i], [](uint32_t) { return false; })] = i + 1;
        }
    }
    const auto key = [&](const Part& part) { return children_.key(part); };
    const size_t slot = free_slot_or_twin(hash, [&](uint32_t other) {
        return edge_hashes_[other] == hash && children_.edges[other].offset == edge.offset &&
               std::ranges::equal(children_.parts_of(children_.edges[other]), children_.parts_of(edge), {}, key, key);
    });
    if (edge_slots_[slot] != 0) return true;
    edge_hashes_.push_back(hash);
    edge_slots_[slot] = static_cast<uint32_t>(edge_hashes_.size());
    return false;
}

Guess Expander::guess(std::string_view key, const Features& features) {
    Guesser::FeatureSum sum;
    guesser_.begin(features.hashes, codes_, sum);
    analogues_.clear();
    analogue_keys_.clear();
    list_analogues(key, features.lives);
    return finish_guess(features, analogues_, sum);
}

void Expander::list_analogues(std::string_view key, int lives) {
    if (lives <= 3 * kPeriod) return;
    for (size_t at = 0, begin = analogue_keys_.size(); (at = append_analogue(key, at, analogue_keys_)) != 0;) {
        const std::string_view analogue = std::string_view(analogue_keys_).substr(begin);
        analogues_.emplace_back(hash_bytes(analogue), begin, analogue.size(), static_cast<uint8_t>(key[at - 1]));
        begin += analogue.size();
        if (prefetches_) table_.prefetch_slot(analogues_.back().hash);
    }
}

// Of several analogues, one with a value tells most, and then the one with the most spots.
Guess Expander::finish_guess(const Measures& measures, std::span<const Analogue> analogues,
                             Guesser::FeatureSum& sum) const {
    const Entry* best = nullptr;
    Analogy analogy;
    const auto rank = [](const Entry* entry, unsigned spots) {
        return std::tuple{has_value(wins_of(entry)), entry != nullptr, spots};
    };
    for (const auto& [hash, begin, size, spots] : analogues) {
        const Entry* entry = table_.find(std::string_view(analogue_keys_).substr(begin, size), hash);
        if (rank(entry, spots) > rank(best, analogy.spots)) std::tie(best, analogy.spots) = std::pair{entry, spots};
    }
    if (best != nullptr) {
        analogy.ruled_out = static_cast<uint8_t>(~open_outputs(wins_of(best), measures.shift));
        analogy.work_bits = static_cast<uint8_t>(std::bit_width(best->work.get()));
    }
    return guesser_.finish(measures, analogy, sum);
}

std::shared_ptr<const Children> Expander::finish(std::string_view key) {
    auto kept =
        std::make_shared<Children>(Children{std::string(key), children_.wins, children_.edges, children_.parts, {}});
    size_t key_bytes = 0;
    for (const Part& part : kept->parts) key_bytes += part.key_size;
    kept->keys.reserve(key_bytes);
    const auto features_of = [&](GuessInput input) {
        return std::span(features_).subspan(input.first_feature, input.feature_count);
    };
    // The analogues' slots, and then their entries, are fetched while the network runs.
    analogues_.clear();
    analogue_keys_.clear();
    analogue_ends_.assign(1, 0);
    for (const Part& part : children_.parts) {
        list_analogues(children_.key(part), part.lives);
        analogue_ends_.push_back(analogues_.size());
    }
    const auto analogues_of = [&](size_t part) {
        return std::span(analogues_).first(analogue_ends_[part + 1]).subspan(analogue_ends_[part]);
    };
    std::array<Guesser::FeatureSum, kGuessedTogether> sums;
    for (size_t first = 0; first < inputs_.size(); first += sums.size()) {
        const size_t last = std::min(first + sums.size(), inputs_.size());
        for (size_t i = first; i < last; ++i) {
            if (i + 2 < inputs_.size() && prefetches_) guesser_.prefetch(features_of(inputs_[i + 2]), codes_);
            guesser_.begin(features_of(inputs_[i]), codes_, sums[i - first]);
        }
        for (size_t i = analogue_ends_[first]; i < analogue_ends_[last] && prefetches_; ++i)
            table_.prefetch_entry(analogues_[i].hash);
        for (size_t i = first; i < last; ++i) {
            Part& part = kept->parts[i];
            const std::string_view part_key = children_.key(part);
            part.key_begin = static_cast<uint32_t>(kept->keys.size());
            kept->keys += part_key;
            part.guess = finish_guess(inputs_[i].measures, analogues_of(i), sums[i - first]);
        }
    }
    return kept;
}

}  // namespace sprouts
