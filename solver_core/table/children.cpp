#include "table/children.hpp"

namespace sprouts {

size_t Children::bytes() const {
    constexpr size_t kBookkeeping = 208;  // the cache's nodes and the allocator's headers
    return sizeof(Children) + kBookkeeping + parent.size() + edges.size() * sizeof(Edge) + parts.size() * sizeof(Part) +
           keys.size();
}

std::shared_ptr<const Children> ChildrenCache::find(std::string_view key, uint64_t hash) {
    Shard& shard = shards_[hash % kShards];
    const std::scoped_lock lock(shard.mutex);
    const auto found = shard.by_hash.find(hash);
    if (found == shard.by_hash.end() || found->second->second->parent != key) {
        shard.wanted_bytes += kBytesPerMiss;
        return nullptr;
    }
    shard.by_age.splice(shard.by_age.end(), shard.by_age, found->second);
    return found->second->second;
}

void ChildrenCache::insert(uint64_t hash, std::shared_ptr<const Children> children) {
    Shard& shard = shards_[hash % kShards];
    const std::scoped_lock lock(shard.mutex);
    shard.erase(hash);
    shard.bytes += children->bytes();
    shard.by_hash[hash] = shard.by_age.emplace(shard.by_age.end(), hash, std::move(children));
    while (shard.bytes > std::min(shard.wanted_bytes, most_shard_bytes_)) shard.erase(shard.by_age.front().first);
}

void ChildrenCache::erase(uint64_t hash) {
    Shard& shard = shards_[hash % kShards];
    const std::scoped_lock lock(shard.mutex);
    shard.erase(hash);
}

void ChildrenCache::clear() {
    for (Shard& shard : shards_) {
        shard.by_age.clear();
        shard.by_hash.clear();
        shard.bytes = 0;
    }
}

void ChildrenCache::list_locks(Locks& locks) const {
    for (const Shard& shard : shards_) locks.push_back(&shard.mutex);
}

size_t ChildrenCache::bytes_used() const {
    size_t bytes = 0;
    for (const Shard& shard : shards_) bytes += shard.bytes;
    return bytes;
}

void ChildrenCache::Shard::erase(uint64_t hash) {
    const auto found = by_hash.find(hash);
    if (found == by_hash.end()) return;
    bytes -= found->second->second->bytes();
    by_age.erase(found->second);
    by_hash.erase(found);
}

}  // namespace sprouts
