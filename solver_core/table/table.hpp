// The transposition table: what one worker's threads know about the nodes that they have searched or been sent.
//
// The table is split into shards, each an arena of entries and an open-addressed index into it. Lookups take no lock
// and match whole keys. Entries move only to make room, while no thread searches. Each thread then compacts one shard
// at a time. A shard is small enough to compact quickly, so a request to stop is soon noticed.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/lock.hpp"
#include "base/pages.hpp"
#include "base/thread_pool.hpp"
#include "nodes/bloom_filter.hpp"
#include "table/entry.hpp"

namespace sprouts {

class Table {
public:
    // With `filter_bytes` above 0, the table keeps a Bloom filter of the nodes whose values are known.
    explicit Table(size_t bytes, size_t filter_bytes = 0);

    [[nodiscard]] Entry* find(std::string_view key, uint64_t hash) const { return shard_of(hash).find(key, hash); }
    // Finds the entry, or adds an empty one. Returns null if there is no room.
    Entry* insert(std::string_view key, uint64_t hash) { return shard_of(hash).insert(key, hash); }

    // Adds to what is known of an entry, and returns what was known.
    uint32_t add_wins(Entry& entry, uint32_t wins) {
        const uint32_t known = entry.wins.fetch_or(wins, std::memory_order_relaxed);
        if (filter_ && has_value(known | wins) && !has_value(known)) filter_->add(entry.key());
        if ((wins & ~known) != 0 && new_facts_.load(std::memory_order_relaxed) < kEnoughFacts) ++new_facts_;
        return known;
    }
    // Whether the table has gained kEnoughFacts facts since this last returned true. Call it only while no thread
    // searches.
    bool has_progressed() { return new_facts_ >= kEnoughFacts && new_facts_.exchange(0) > 0; }
    // Null if the table has no filter.
    [[nodiscard]] const BloomFilter* filter() const { return filter_.get(); }

    // A lookup has two cache misses, for the slot and for the entry. These calls start each of them early.
    void prefetch_slot(uint64_t hash) const { prefetch_line(shard_of(hash).home(hash)); }
    void prefetch_entry(uint64_t hash) const { shard_of(hash).prefetch_entry(hash); }

    // Grows each crowded shard, or else evicts its cheapest entries, for as long as `may_go_on` is true. Then rebuilds
    // the Bloom filter if that is due. Returns whether any shard was crowded. Call it only while no thread searches.
    bool make_room(ThreadPool& thread_pool, const std::function<bool()>& may_go_on);

    template <class Visit>
    void for_each(Visit visit) const {
        for (const auto& shard : shards_) shard->for_each(visit);
    }

    // If h is the top 24 bits of an entry's hash, the entry is in shard floor(h * shards() / 2^24).
    [[nodiscard]] size_t shards() const { return shards_.size(); }
    template <class Visit>
    void for_each_in(size_t shard, Visit visit) const {
        shards_[shard]->for_each(visit);
    }

    void list_locks(Locks& locks) const;
    [[nodiscard]] size_t bytes_used() const;
    // How many times the shards have evicted entries. While this is 0, pointers to entries stay valid.
    [[nodiscard]] size_t evictions() const;

private:
    // A slot holds eight bits of the hash, then the entry's place in the arena, in words. Zero is empty.
    using Slot = std::atomic<uint32_t>;
    static constexpr size_t kWord = 4;
    // The count of new facts stops here, so that threads do not contend for its cache line.
    static constexpr unsigned kEnoughFacts = 100;

    static size_t entry_bytes(size_t key_size) { return (sizeof(Entry) + key_size + kWord - 1) / kWord * kWord; }

    class Shard {
    public:
        Shard(const Pages& pages, size_t begin, size_t bytes);

        [[nodiscard]] Slot* home(uint64_t hash) const {
            return slots_ + (((hash >> 8) & 0xffffffffU) * slot_count_ >> 32);
        }

        [[nodiscard]] Entry* find(std::string_view key, uint64_t hash) const {
            for (const Slot* slot = home(hash);; slot = next(slot)) {
                const uint32_t content = slot->load(std::memory_order_acquire);
                if (content == 0) return nullptr;
                if (content >> 24 == (hash & 0xff) && entry_at(content)->key() == key) return entry_at(content);
            }
        }

        void prefetch_entry(uint64_t hash) const {
            const uint32_t content = home(hash)->load(std::memory_order_relaxed);
            const auto* entry = reinterpret_cast<const char*>(entry_at(content >> 24 == (hash & 0xff) ? content : 0));
            prefetch_line(entry);
            prefetch_line(entry + sizeof(Entry) + 24);
        }

        Entry* insert(std::string_view key, uint64_t hash);
        [[nodiscard]] bool is_crowded() const { return has_few_slots() || has_few_bytes(); }
        void make_room();

        template <class Visit>
        void for_each(Visit& visit) const {
            for (size_t place = kWord; place < end_; place += entry_bytes(entry_at(place / kWord)->key_size))
                visit(*entry_at(place / kWord));
        }

        [[nodiscard]] const Lock& lock() const { return inserting_; }
        [[nodiscard]] size_t evictions() const { return evictions_; }
        [[nodiscard]] size_t bytes_used() const { return peak_ + slot_count_ * sizeof(Slot); }

    private:
        [[nodiscard]] Slot* next(const Slot* slot) const {
            const auto index = static_cast<size_t>(slot - slots_) + 1;
            return slots_ + (index == slot_count_ ? 0 : index);
        }
        [[nodiscard]] Entry* entry_at(size_t content) const {
            return reinterpret_cast<Entry*>(arena_.data() + (content & 0xffffff) * kWord);
        }
        [[nodiscard]] size_t capacity() const { return slot_count_ * 5 / 8; }
        [[nodiscard]] bool has_few_slots() const { return entries_ > capacity() - capacity() / 8; }
        [[nodiscard]] bool has_few_bytes() const;
        void link(size_t place, uint64_t hash);
        void drop_cheapest();

        const Pages& pages_;
        std::span<char> index_;
        std::span<char> arena_;
        Slot* slots_;
        size_t slot_count_;
        alignas(64) Lock inserting_;
        size_t entries_ = 0;
        size_t end_ = kWord;  // of the entries, in bytes
        size_t peak_ = 0;
        size_t evictions_ = 0;
    };

    [[nodiscard]] Shard& shard_of(uint64_t hash) const { return *shards_[(hash >> 40) * shards_.size() >> 24]; }

    void rebuild_filter(ThreadPool& thread_pool, const std::function<bool()>& may_go_on);

    Pages pages_;
    std::vector<std::unique_ptr<Shard>> shards_;
    std::unique_ptr<BloomFilter> filter_;
    std::vector<const Shard*> shards_to_add_;  // their values are not yet in the filter
    size_t evictions_at_reset_ = 0;
    std::atomic<unsigned> new_facts_ = 0;
};

}  // namespace sprouts
