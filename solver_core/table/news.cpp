#include "table/news.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

namespace sprouts {
namespace {

constexpr auto kUnordered = std::memory_order_relaxed;
constexpr size_t kItemsPerJob = 256;

// Then come a word for each bit of `heaps`, with that standing, and the key.
struct Item {
    float more_work;
    uint32_t wins;
    uint16_t reply;
    uint16_t marks;
    uint16_t key_size;
    uint8_t rank;  // the lowest are left out first
    uint8_t heaps;

    [[nodiscard]] size_t bytes() const {
        return sizeof(Item) + 4 * static_cast<size_t>(std::popcount(heaps)) + key_size;
    }
};
static_assert(sizeof(Item) == 16);
constexpr size_t kRanks = 64;
constexpr float kMostWork = 0x1p48F;
// Others may meet a value anywhere, so it ranks with an entry of this many more bits of work.
constexpr int kValueRanks = 6;

// A win that is in a proof is of little more use, since the loss that needed it is known.
uint8_t rank_of(const Entry& entry) {
    const auto rank = static_cast<uint8_t>(1 + std::bit_width(entry.work.get()));
    if (has_value(entry.wins.load(kUnordered))) return rank + kValueRanks;
    return entry.marks.load(kUnordered) != 0 ? 0 : rank;
}

Item item_of(const Entry& entry, Changes::Change change) {
    Item item{static_cast<float>(change.more_work),
              entry.wins.load(kUnordered),
              entry.reply.load(kUnordered),
              entry.marks.load(kUnordered),
              entry.key_size,
              rank_of(entry),
              0};
    for (unsigned heap = 0; heap < entry.standings.size(); ++heap) {
        const bool is_news = (change.heaps >> heap & 1) != 0 && entry.standings[heap].load(kUnordered) != 0;
        if (is_news && (item.wins & win_at(heap)) == 0 && !has_value(item.wins))
            item.heaps |= static_cast<uint8_t>(1U << heap);
    }
    return item;
}

void append(const Item& item, const Entry& entry, std::string& news) {
    news.append(reinterpret_cast<const char*>(&item), sizeof item);
    for (size_t heap = 0; heap < entry.standings.size(); ++heap) {
        const uint32_t standing = entry.standings[heap].load(kUnordered);
        if ((item.heaps >> heap & 1) != 0) news.append(reinterpret_cast<const char*>(&standing), sizeof standing);
    }
    news += entry.key();
}

Item first_item(std::string_view news) {
    Item item{};
    news.copy(reinterpret_cast<char*>(&item), sizeof item);
    return item;
}

// Calls `visit` with each item, and with all its bytes.
template <class Visit>
void for_each_item(std::string_view news, Visit visit) {
    while (!news.empty()) {
        const auto item = first_item(news);
        const bool in_range =
            item.rank < kRanks && item.heaps < 16 && item.more_work >= 0 && item.more_work <= kMostWork;
        if (item.bytes() > news.size() || !is_valid(item.wins) || !in_range) {
            throw std::invalid_argument("the entries of another table are damaged");
        }
        visit(item, news.substr(0, item.bytes()));
        news.remove_prefix(item.bytes());
    }
}

// Shares some bytes out among the ranks, from the highest down.
class Rations {
public:
    void ask(size_t rank, size_t bytes) { bytes_[rank] += bytes; }

    // Returns the bytes that are given out.
    size_t cut_to(size_t most_bytes) {
        size_t given = 0;
        for (size_t rank = kRanks; rank-- > 0;) given += bytes_[rank] = std::min(bytes_[rank], most_bytes - given);
        return given;
    }

    bool take(size_t rank, size_t bytes) {
        if (bytes_[rank] < bytes) return false;
        bytes_[rank] -= bytes;
        return true;
    }

private:
    std::array<size_t, kRanks> bytes_{};
};

// False if the table has no room for it.
bool merge_item(std::string_view bytes, Table& table, const IsNeeded& is_needed) {
    const auto item = first_item(bytes);
    const std::string_view key = bytes.substr(bytes.size() - item.key_size);
    Entry* entry = table.insert(key, hash_bytes(key));
    if (entry == nullptr) return false;
    const uint32_t old_wins = table.add_wins(*entry, item.wins);
    if ((old_wins | item.wins) == kContradiction) throw ConflictError("the facts of two tables contradict each other");
    const uint16_t marks = has_value(old_wins) ? item.marks & ~Entry::kBorrowed : item.marks;
    const uint16_t old_marks = entry->marks.fetch_or(marks, kUnordered);
    entry->work.add(static_cast<uint64_t>(item.more_work));
    if (item.reply != 0) entry->reply.store(item.reply, kUnordered);
    const char* standing = bytes.data() + sizeof item;
    for (size_t heap = 0; heap < entry->standings.size(); ++heap) {
        if ((item.heaps >> heap & 1) == 0) continue;
        entry->standings[heap].store(load<uint32_t>(standing), kUnordered);
        standing += sizeof(uint32_t);
    }
    const bool is_own = has_value(old_wins) && (old_marks & Entry::kBorrowed) == 0;
    if (is_own && (marks & ~old_marks & Entry::kValueKept) != 0) is_needed(*entry);
    return true;
}

}  // namespace

void Changes::tell(std::string& news) {
    for (const auto& [entry, change] : changes_) {
        Item item = item_of(*entry, change);
        if (has_value(item.wins)) item.marks |= Entry::kBorrowed;
        append(item, *entry, news);
    }
    changes_.clear();
}

std::string costliest_of(std::string news, size_t most_bytes) {
    if (news.size() <= most_bytes) return news;
    Rations rations;
    for_each_item(news, [&](const Item& item, std::string_view bytes) { rations.ask(item.rank, bytes.size()); });
    rations.cut_to(most_bytes);
    std::string kept;
    for_each_item(news, [&](const Item& item, std::string_view bytes) {
        if (rations.take(item.rank, bytes.size())) kept += bytes;
    });
    return kept;
}

void append_costliest(const Table& table, size_t most_bytes, std::string& news) {
    const auto whole = [](const Entry& entry) { return item_of(entry, {entry.work.get(), 0xf}); };
    Rations rations;
    table.for_each([&](const Entry& entry) {
        const Item item = whole(entry);
        rations.ask(item.rank, item.bytes());
    });
    news.reserve(news.size() + rations.cut_to(most_bytes));
    table.for_each([&](const Entry& entry) {
        if (const Item item = whole(entry); rations.take(item.rank, item.bytes())) append(item, entry, news);
    });
}

void merge(std::span<const std::string_view> news, Table& table, Crew& crew, const IsNeeded& is_needed) {
    std::vector<std::string_view> items;
    for (const std::string_view lot : news) {
        for_each_item(lot, [&](const Item& /*item*/, std::string_view bytes) { items.push_back(bytes); });
    }
    // The threads empty the items that they merge. Those that found no room go round again.
    while (!items.empty()) {
        crew.for_each((items.size() + kItemsPerJob - 1) / kItemsPerJob, [&](size_t job) {
            const auto own = std::span(items).subspan(job * kItemsPerJob);
            for (std::string_view& bytes : own.first(std::min(own.size(), kItemsPerJob))) {
                if (merge_item(bytes, table, is_needed)) bytes = {};
            }
        });
        std::erase(items, std::string_view());
        if (!items.empty() && !table.make_room(crew, [] { return true; })) break;
    }
}

}  // namespace sprouts
