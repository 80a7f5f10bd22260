#include "exchange/sorted_entries.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <tuple>

#include "base/hash.hpp"

namespace sprouts {
namespace {

// The size of one read or write.
constexpr size_t kLeastPieceBytes = size_t{4} << 10;
constexpr size_t kMostPieceBytes = size_t{256} << 10;

// The key, the witness and the text follow it.
struct [[gnu::packed]] EntryHead {
    uint64_t at;
    uint64_t work;
    int32_t origin;
    uint32_t wins;
    uint32_t witness_size;
    uint32_t text_size;
    uint16_t key_size;
    uint16_t lives;
    uint8_t offset;

    [[nodiscard]] size_t entry_size() const { return sizeof(EntryHead) + key_size + witness_size + text_size; }
};

EntryHead head_at(const char* entry) {
    EntryHead head{};
    std::memcpy(&head, entry, sizeof head);
    return head;
}

bool comes_before(const char* first, const char* second) {
    const auto order = [](const char* entry) {
        const EntryHead head = head_at(entry);
        return std::tuple{std::string_view(entry + sizeof head, head.key_size), int{head.origin}, uint64_t{head.at}};
    };
    return order(first) < order(second);
}

// Calls pread or pwrite until all the bytes are done.
template <class Call>
void transfer(Call call, int file, char* bytes, size_t size, uint64_t at) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = call(file, bytes + done, size - done, static_cast<off_t>(at + done));
        if (count > 0) {
            done += static_cast<size_t>(count);
        } else if (count == 0 || errno != EINTR) {
            throw std::system_error(count == 0 ? EIO : errno, std::generic_category());
        }
    }
}

}  // namespace

void SortedEntries::add(const ImportEntry& entry) {
    const std::string& key = entry.node.key;
    const EntryHead head{entry.at,
                         entry.work,
                         entry.origin,
                         entry.wins,
                         static_cast<uint32_t>(entry.node.witness.size()),
                         static_cast<uint32_t>(entry.text.size()),
                         static_cast<uint16_t>(key.size()),
                         static_cast<uint16_t>(entry.lives),
                         static_cast<uint8_t>(entry.offset)};
    const std::scoped_lock lock(mutex_);
    if (buffer_.size() + head.entry_size() > buffer_bytes_) write_run();
    if (buffer_.empty()) buffer_.reserve(buffer_bytes_);
    uint64_t key_start = 0;
    std::memcpy(&key_start, key.data(), std::min(key.size(), sizeof key_start));
    places_.push_back({__builtin_bswap64(key_start), buffer_.size()});
    append_bytes(head, buffer_);
    buffer_.append(key).append(entry.node.witness).append(entry.text);
    ++count_;
}

void SortedEntries::write_run() {
    if (places_.empty()) return;
    const auto in_order = [&](const Place& a, const Place& b) {
        return a.key_start != b.key_start ? a.key_start < b.key_start : comes_before(&buffer_[a.at], &buffer_[b.at]);
    };
    if (!std::ranges::is_sorted(places_, in_order)) std::ranges::sort(places_, in_order);
    const uint64_t begin = runs_.empty() ? 0 : runs_.back().end;
    uint64_t end = begin;
    std::string piece;
    for (const Place& place : places_) {
        piece.append(buffer_, place.at, head_at(&buffer_[place.at]).entry_size());
        if (piece.size() < kMostPieceBytes && &place != &places_.back()) continue;
        transfer(pwrite, file_, piece.data(), piece.size(), end);
        end += piece.size();
        piece.clear();
    }
    runs_.push_back({begin, end});
    buffer_.clear();
    places_.clear();
}

SortedEntries::Reader::Reader(SortedEntries& entries) : file_(entries.file_) {
    entries.write_run();
    entries.buffer_.shrink_to_fit();
    entries.places_.shrink_to_fit();
    piece_bytes_ = std::clamp(entries.buffer_bytes_ / (entries.runs_.size() + 1), kLeastPieceBytes, kMostPieceBytes);
    for (const Run& run : entries.runs_) {
        load_entry(cursors_.emplace_back(Cursor{run, {}}));
        heap_.push_back(heap_.size());
    }
    // A sorted array is a heap.
    std::ranges::sort(heap_, comes_before, [&](size_t index) { return cursors_[index].bytes.data(); });
}

bool SortedEntries::Reader::next(ImportEntry& entry) {
    if (heap_.empty()) return false;
    const auto is_later = [&](size_t a, size_t b) {
        return comes_before(&cursors_[b].bytes[cursors_[b].at], &cursors_[a].bytes[cursors_[a].at]);
    };
    std::ranges::pop_heap(heap_, is_later);
    Cursor& cursor = cursors_[heap_.back()];
    const EntryHead head = head_at(&cursor.bytes[cursor.at]);
    const char* const key = &cursor.bytes[cursor.at + sizeof head];
    entry.node.key.assign(key, head.key_size);
    entry.node.witness.assign(key + head.key_size, head.witness_size);
    entry.text.assign(key + head.key_size + head.witness_size, head.text_size);
    entry.origin = head.origin;
    entry.at = head.at;
    entry.wins = head.wins;
    entry.work = head.work;
    entry.offset = head.offset;
    entry.lives = head.lives;
    cursor.at += head.entry_size();
    if (load_entry(cursor)) {
        std::ranges::push_heap(heap_, is_later);
    } else {
        heap_.pop_back();
    }
    return true;
}

// Makes the next `size` bytes ready, unless the run ends first.
bool SortedEntries::Reader::load(Cursor& cursor, size_t size) const {
    if (cursor.bytes.size() - cursor.at >= size) return true;
    cursor.bytes.erase(0, cursor.at);
    cursor.at = 0;
    const size_t left = cursor.bytes.size();
    const size_t more =
        std::min<uint64_t>(std::max(size, piece_bytes_) - left, cursor.unread.end - cursor.unread.begin);
    cursor.bytes.resize(left + more);
    transfer(pread, file_, cursor.bytes.data() + left, more, cursor.unread.begin);
    cursor.unread.begin += more;
    return cursor.bytes.size() >= size;
}

bool SortedEntries::Reader::load_entry(Cursor& cursor) const {
    return load(cursor, sizeof(EntryHead)) && load(cursor, head_at(&cursor.bytes[cursor.at]).entry_size());
}

}  // namespace sprouts
