#include "table/news.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

namespace sprouts {
namespace {

constexpr auto kUnordered = std::memory_order_relaxed;
constexpr size_t kPieceBytes = size_t{16} << 10;
constexpr float kMostWork = 0x1p48F;
// Other workers can use a value anywhere in their searches. So it ranks like an entry with 2^kValueRanks times its
// work.
constexpr int kValueRanks = 6;
// Shards and slices both divide the range of this many top bits of a hash.
constexpr int kRangeBits = 24;

// The tail of an entry's item: its reply and its evaluations, less the zero bytes at the end.
struct [[gnu::packed]] Tail {
    uint16_t reply = 0;
    uint32_t evaluations[4] = {};  // NOLINT(modernize-avoid-c-arrays): a packed field must be plain data
};

// Entries rank by the logarithm of their work. A win that is already in a kept proof ranks last, since the loss that
// needed it is known.
uint8_t rank_of(const Entry& entry) {
    const auto rank = static_cast<uint8_t>(1 + std::bit_width(entry.work.get()));
    if (has_value(wins_of(&entry))) return rank + kValueRanks;
    return entry.marks.load(kUnordered) != 0 ? 0 : rank;
}

// The item points into `tail`.
Item item_of(const Entry& entry, Item::Kind kind, Changes::Change change, Tail& tail) {
    const uint32_t wins = wins_of(&entry);
    tail = {entry.reply.load(kUnordered)};
    size_t size = tail.reply != 0 ? sizeof tail.reply : 0;
    for (unsigned heap = 0; heap < entry.evaluations.size(); ++heap) {
        if ((change.heaps >> heap & 1) == 0 || (wins & win_at(heap)) != 0 || has_value(wins)) continue;
        tail.evaluations[heap] = entry.evaluations[heap].load(kUnordered);
        if (tail.evaluations[heap] != 0) size = sizeof tail.reply + (heap + 1) * sizeof(uint32_t);
    }
    const Item::Head head{.marks = entry.marks.load(kUnordered),
                          .kind = kind,
                          .rank = rank_of(entry),
                          .wins = wins,
                          .work = std::bit_cast<uint32_t>(static_cast<float>(change.more_work))};
    return {head, entry.key(), {reinterpret_cast<const char*>(&tail), size}};
}

}  // namespace

void Changes::tell(std::string& news) {
    Tail tail;
    for (const auto& [entry, change] : changes_) {
        Item item = item_of(*entry, Item::Kind::change, change, tail);
        if (has_value(item.head.wins)) item.head.marks |= Entry::kBorrowed;
        item.append_to(news);
    }
    changes_.clear();
}

std::string costliest_of(std::string batch, size_t most_bytes) {
    if (batch.size() <= most_bytes) return batch;
    return costliest([&](auto visit) { for_each_item(batch, visit); }, most_bytes);
}

// Hashes spread the entries evenly, so each shard gets a share of the bytes and chooses its own costliest entries.
std::string costliest_in(const Table& table, ThreadPool& thread_pool, size_t slice, size_t slices, size_t most_bytes) {
    const auto bound = [](size_t part, size_t parts) { return ((part << kRangeBits) + parts - 1) / parts; };
    const size_t begin = bound(slice, slices);
    const size_t end = bound(slice + 1, slices);
    const size_t first = begin * table.shards() >> kRangeBits;
    std::vector<std::string> parts(((end - 1) * table.shards() >> kRangeBits) + 1 - first);
    thread_pool.for_each(parts.size(), [&](size_t place) {
        const size_t low = bound(first + place, table.shards());
        const size_t high = bound(first + place + 1, table.shards());
        const auto for_each = [&](auto visit) {
            Tail tail;
            table.for_each_in(first + place, [&](const Entry& entry) {
                const size_t top = low >= begin && high <= end ? low : hash_bytes(entry.key()) >> (64 - kRangeBits);
                if (top >= begin && top < end) visit(item_of(entry, Item::Kind::entry, {entry.work.get(), 0xf}, tail));
            });
        };
        parts[place] = costliest(for_each, most_bytes * (std::min(high, end) - std::max(low, begin)) / (end - begin));
    });
    std::string batch;
    for (std::string& part : parts) batch += std::exchange(part, {});
    return batch;
}

std::vector<std::string_view> pieces_of(std::string_view batch) {
    std::vector<std::string_view> pieces;
    while (!batch.empty()) {
        const std::string_view whole = batch;
        while (!batch.empty() && whole.size() - batch.size() < kPieceBytes) {
            const Item item = Item::take_from(batch);
            const auto work = std::bit_cast<float>(item.head.work);
            const bool has_work = item.head.kind == Item::Kind::change || item.head.kind == Item::Kind::entry;
            if (has_work && !(work >= 0 && work <= kMostWork))
                throw std::invalid_argument("a batch of facts is damaged");
        }
        pieces.push_back(whole.substr(0, whole.size() - batch.size()));
    }
    return pieces;
}

Merged merge(const Item& item, Entry& entry, Table& table) {
    const Item::Head& head = item.head;
    const uint32_t old_wins = table.add_wins(entry, head.wins);
    if ((old_wins | head.wins) == kContradiction) return Merged::contradicts;
    // If this table proved the value itself, it has the rest of the proof too.
    const auto marks = static_cast<uint16_t>(has_value(old_wins) ? head.marks & ~Entry::kBorrowed : head.marks);
    if (head.kind == Item::Kind::fact) {
        if (has_value(head.wins)) entry.marks.fetch_or(marks, kUnordered);
        entry.work.raise_to(uint64_t{head.work} * (has_value(head.wins) ? 1 : kWinDiscount));
        return Merged::added;
    }
    const uint16_t old_marks = entry.marks.fetch_or(marks, kUnordered);
    const bool is_news = head.kind == Item::Kind::change;
    const auto work = static_cast<uint64_t>(std::bit_cast<float>(head.work));
    is_news ? entry.work.add(work) : entry.work.raise_to(work);
    Tail tail;
    item.tail.copy(reinterpret_cast<char*>(&tail), sizeof tail);
    if (tail.reply != 0) entry.reply.store(tail.reply, kUnordered);
    for (size_t heap = 0; heap < entry.evaluations.size(); ++heap) {
        // A checkpoint is older than whatever the table has.
        if (tail.evaluations[heap] != 0 && (is_news || entry.evaluations[heap].load(kUnordered) == 0))
            entry.evaluations[heap].store(tail.evaluations[heap], kUnordered);
    }
    const bool is_own = has_value(old_wins) && (old_marks & Entry::kBorrowed) == 0;
    return is_news && is_own && (marks & ~old_marks & Entry::kValueKept) != 0 ? Merged::needed : Merged::added;
}

}  // namespace sprouts
