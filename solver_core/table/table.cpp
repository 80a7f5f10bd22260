#include "table/table.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>
#include <utility>

#include "base/hash.hpp"

namespace sprouts {
namespace {

// Compacting a shard of this size takes a few tens of milliseconds. Slots can address 64 MiB.
constexpr size_t kShardBytes = size_t{40} << 20;
constexpr size_t kFirstSlots = 1024;
constexpr size_t kSlotsOnHugePages = 16 * kFirstSlots;
constexpr size_t kLargestEntry = 0x10000 + sizeof(Entry);

// Entries of one grade cost about the same to work out again.
size_t grade(const Entry& entry) { return std::bit_width(entry.worth()); }

}  // namespace

Table::Table(size_t bytes, size_t filter_bytes) : pages_(bytes, /*is_sparse=*/true) {
    if (filter_bytes > 0) filter_ = std::make_unique<BloomFilter>(filter_bytes);
    const size_t count = (bytes + kShardBytes - 1) / kShardBytes;
    const size_t each = bytes / count / 64 * 64;
    for (size_t i = 0; i < count; ++i) shards_.push_back(std::make_unique<Shard>(pages_, i * each, each));
}

// Shards fill at about the same rate, so those that are nearly full are dealt with along with the one that is.
bool Table::make_room(ThreadPool& thread_pool, const std::function<bool()>& may_go_on) {
    std::vector<Shard*> crowded;
    for (const auto& shard : shards_) {
        if (shard->is_crowded()) crowded.push_back(shard.get());
    }
    thread_pool.for_each(crowded.size(), [&](size_t place) {
        while (crowded[place]->is_crowded() && may_go_on()) crowded[place]->make_room();
    });
    if (filter_) rebuild_filter(thread_pool, may_go_on);
    return !crowded.empty();
}

// Rebuilds the Bloom filter if it should grow, or if the shards have had an eviction each on average. A rebuild can
// stop between two shards. The search then finds some values missing from the filter, which only costs time.
void Table::rebuild_filter(ThreadPool& thread_pool, const std::function<bool()>& may_go_on) {
    if (shards_to_add_.empty() && (filter_->can_grow() || evictions() >= evictions_at_reset_ + shards_.size())) {
        filter_->reset();
        evictions_at_reset_ = evictions();
        for (const auto& shard : shards_) shards_to_add_.push_back(shard.get());
    }
    const auto add_to_filter = [&](const Entry& entry) {
        if (has_value(wins_of(&entry))) filter_->add(entry.key());
    };
    thread_pool.for_each(shards_to_add_.size(), [&](size_t place) {
        if (may_go_on()) std::exchange(shards_to_add_[place], nullptr)->for_each(add_to_filter);
    });
    std::erase(shards_to_add_, nullptr);
}

void Table::list_locks(Locks& locks) const {
    for (const auto& shard : shards_) locks.push_back(&shard->lock());
}

size_t Table::bytes_used() const {
    size_t bytes = 0;
    for (const auto& shard : shards_) bytes += shard->bytes_used();
    return bytes;
}

size_t Table::evictions() const {
    size_t count = 0;
    for (const auto& shard : shards_) count += shard->evictions();
    return count;
}

Table::Shard::Shard(const Pages& pages, size_t begin, size_t bytes)
    : pages_(pages),
      index_(pages.data() + begin, bytes / 8),
      arena_(index_.data() + index_.size(), bytes - index_.size()),
      slots_(reinterpret_cast<Slot*>(index_.data())),
      slot_count_(kFirstSlots) {}

Entry* Table::Shard::insert(std::string_view key, uint64_t hash) {
    const std::scoped_lock lock(inserting_);
    if (Entry* found = find(key, hash)) return found;
    const size_t bytes = entry_bytes(key.size());
    if (entries_ == capacity() || end_ + bytes > arena_.size()) return nullptr;
    auto* entry = new (arena_.data() + end_) Entry{};
    entry->key_size = static_cast<uint16_t>(key.size());
    std::memcpy(arena_.data() + end_ + sizeof(Entry), key.data(), key.size());
    link(end_, hash);
    end_ += bytes;
    peak_ = std::max(peak_, end_);
    ++entries_;
    return entry;
}

void Table::Shard::link(size_t place, uint64_t hash) {
    assert(place % kWord == 0 && place / kWord < 1U << 24);
    Slot* slot = home(hash);
    while (slot->load(std::memory_order_relaxed) != 0) slot = next(slot);
    slot->store(static_cast<uint32_t>((hash & 0xff) << 24 | place / kWord), std::memory_order_release);
}

bool Table::Shard::has_few_bytes() const { return end_ + std::max(arena_.size() / 16, kLargestEntry) > arena_.size(); }

void Table::Shard::make_room() {
    const size_t most_slots = index_.size() / sizeof(Slot);
    if (has_few_bytes() || slot_count_ == most_slots) {
        drop_cheapest();
    } else {
        slot_count_ = std::min(4 * slot_count_, most_slots);
        const auto begin = static_cast<size_t>(index_.data() - pages_.data());
        if (slot_count_ == kSlotsOnHugePages) pages_.use_huge_pages(begin, begin + index_.size() + arena_.size());
    }
    std::memset(index_.data(), 0, slot_count_ * sizeof(Slot));
    for (size_t place = kWord; place < end_;) {
        const std::string_view key = entry_at(place / kWord)->key();
        link(place, hash_bytes(key));
        place += entry_bytes(key.size());
    }
}

// Drops a third of the entries: those of least work and, within a grade, the oldest.
void Table::Shard::drop_cheapest() {
    std::array<size_t, 33> quota{};
    for (size_t place = kWord; place < end_; place += entry_bytes(entry_at(place / kWord)->key_size)) {
        ++quota[grade(*entry_at(place / kWord))];
    }
    size_t unmet = (entries_ + 2) / 3;
    entries_ -= unmet;
    for (size_t& count : quota) {
        count = std::min(count, unmet);
        unmet -= count;
    }
    size_t kept = kWord;
    for (size_t place = kWord; place < end_;) {
        const Entry& entry = *entry_at(place / kWord);
        const size_t bytes = entry_bytes(entry.key_size);
        if (size_t& left = quota[grade(entry)]; left > 0) {
            --left;
        } else {
            std::memmove(arena_.data() + kept, arena_.data() + place, bytes);
            kept += bytes;
        }
        place += bytes;
    }
    end_ = kept;
    ++evictions_;
}

}  // namespace sprouts
