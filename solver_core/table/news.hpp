// A table's entries in batches (see base/facts.hpp): the news of a lease, and the slices of a checkpoint.
//
// These items name nodes by the table's own keys, so merging them takes no work on the keys. Only the build that wrote
// them can read them.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/facts.hpp"
#include "base/thread_pool.hpp"
#include "table/table.hpp"

namespace sprouts {

// The changes that one thread has made to entries since the last `tell`. It holds pointers to the entries, so the table
// must not evict in between.
class Changes {
public:
    struct Change {
        uint64_t more_work = 0;
        uint8_t heaps = 0;  // a bit for each evaluation that the thread has set
    };

    Change& of(const Entry& entry) { return changes_[&entry]; }
    // Appends the changes to `news`, and forgets them.
    void tell(std::string& news);

    bool wanted = false;

private:
    std::unordered_map<const Entry*, Change> changes_;
};

// The items of the highest ranks, in their order and in at most this many bytes. `for_each` hands every item to a
// visitor, and is called twice.
template <class ForEach>
std::string costliest(ForEach for_each, size_t most_bytes) {
    std::array<size_t, Item::kRanks> room{};
    for_each([&](const Item& item) { room[item.head.rank] += item.bytes(); });
    size_t given = 0;
    for (size_t rank = room.size(); rank-- > 0;) given += room[rank] = std::min(room[rank], most_bytes - given);
    std::string kept;
    kept.reserve(given);
    for_each([&](const Item& item) {
        if (room[item.head.rank] < item.bytes()) return;
        room[item.head.rank] -= item.bytes();
        item.append_to(kept);
    });
    return kept;
}

// The costliest items of a batch.
std::string costliest_of(std::string batch, size_t most_bytes);
// The costliest entries in one of several slices of a table. A node is in the same slice of any table, whatever its
// size.
std::string costliest_in(const Table& table, ThreadPool& thread_pool, size_t slice, size_t slices, size_t most_bytes);

// Cuts a batch into pieces, for threads to share. Throws std::invalid_argument if it is damaged.
std::vector<std::string_view> pieces_of(std::string_view batch);

enum class Merged : uint8_t {
    added,
    needed,  // another worker's proof now needs this value, which was proved in this table
    contradicts,
};
// Adds an item to the entry for its node. Threads may do so at once, while none searches.
Merged merge(const Item& item, Entry& entry, Table& table);

}  // namespace sprouts
