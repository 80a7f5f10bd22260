// The facts of an import, sorted by key in a file, so that any number of them is compared in bounded memory.
//
// This is an external merge sort. Entries gather in a buffer, which is sorted and written out as a run whenever it is
// full. A reader merges all the runs.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "base/facts.hpp"

namespace sprouts {

// The origin of a nimber that no source states, but that the import needed for a sum.
constexpr int kFoundBySearch = -1;

// A fact about a node, and where it was said: of `text`, whose value is the node's xor `offset`. A position that
// reduces to no node is a nim heap, and its entry has an empty key.
struct ImportEntry {
    Node node;
    int origin = 0;
    uint64_t at = 0;
    uint32_t wins = 0;
    uint64_t work = 0;
    std::string text;
    unsigned offset = 0;
    int lives = 0;  // the fewest lives of a position that may come to rest on it
};

class SortedEntries {
    struct Run {
        uint64_t begin;
        uint64_t end;
    };

public:
    // Gives the entries that were added before it was made: by key, and for each key by origin and place.
    class Reader {
    public:
        explicit Reader(SortedEntries& entries);
        bool next(ImportEntry& entry);

    private:
        struct Cursor {
            Run unread;
            std::string bytes;
            size_t at = 0;
        };

        bool load(Cursor& cursor, size_t size) const;
        bool load_entry(Cursor& cursor) const;

        int file_;
        size_t piece_bytes_;
        std::vector<Cursor> cursors_;
        std::vector<size_t> heap_;  // of the cursors that are at an entry
    };

    // `file` is an open descriptor, which stays the caller's. Failures to use it throw std::system_error.
    SortedEntries(int file, size_t buffer_bytes) : file_(file), buffer_bytes_(buffer_bytes) {}

    // Several threads may add at once, but not while a reader is being made.
    void add(const ImportEntry& entry);
    [[nodiscard]] uint64_t count() const { return count_; }

private:
    struct Place {
        uint64_t key_start;  // most comparisons need no more
        size_t at;
    };

    void write_run();

    int file_;
    size_t buffer_bytes_;
    std::mutex mutex_;
    std::atomic<uint64_t> count_ = 0;
    std::string buffer_;
    std::vector<Place> places_;
    std::vector<Run> runs_;
};

}  // namespace sprouts
