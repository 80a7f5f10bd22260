// The incoming facts of one rule set, on their way to the store: given their nodes, sorted, compared, and written.
#pragma once

#include <climits>
#include <optional>
#include <utility>
#include <vector>

#include "base/stored.hpp"
#include "exchange/sorted_entries.hpp"
#include "nodes/game.hpp"

namespace sprouts {

// Gives entries their nodes, and adds them. Each thread has its own, with a game of its own.
class Intake {
public:
    Intake(Game& game, SortedEntries& entries) : game_(game), entries_(entries), board_(game.search_rules()) {}

    // Takes an entry whose `wins` is about its `text`. If it has no node yet, that of the text is found. A text of
    // several lands is not added: its lands are returned instead, and the entry is made ready for them.
    std::vector<Node> add_text(ImportEntry& entry);
    // Takes an entry whose `wins` is about its node.
    void add(ImportEntry& entry);

private:
    bool is_its_own_node(const std::string& keys, Node& node);

    Game& game_;
    SortedEntries& entries_;
    Board board_;
};

// Counts of the entries from one origin.
struct Tally {
    uint64_t added = 0;
    uint64_t known = 0;
    uint64_t conflicting = 0;
    // The doubtful entries that have too many lives to be in `Comparison::smallest`.
    uint64_t larger = 0;
    int least_added_lives = INT_MAX;
    int least_larger_lives = INT_MAX;
};

// Goes through the entries in batches. A fact is new if it adds to what the store and the entries before it say. It is
// doubtful if it adds to the part of the store that rests on no unchecked import.
class Comparison {
public:
    // The origin and the place of an entry.
    using Line = std::pair<int, uint64_t>;

    Comparison(SortedEntries& entries, bool has_draws, size_t origins, std::vector<Suspicion> unchecked,
               std::vector<Line> maybe_cut, size_t most_smallest, size_t sample_size);

    // Takes the next batch, and returns its size.
    size_t advance(size_t most);
    [[nodiscard]] std::vector<Node> nodes() const;
    // Counts the batch, given all that the store has about its nodes.
    void judge(std::vector<Stored> stored);

    std::vector<Tally> tallies;  // by origin, and last that of kFoundBySearch
    // The conflict that comes first in the sources.
    std::optional<ImportEntry> first_conflict;
    // Of the doubtful entries: those with fewest lives, a sample of the rest, and those from `maybe_cut`.
    std::vector<ImportEntry> smallest, sample, suspects;

private:
    void doubt(const ImportEntry& entry, Tally& tally);

    SortedEntries::Reader reader_;
    bool has_draws_;
    std::vector<Suspicion> unchecked_;
    std::vector<Line> maybe_cut_;
    size_t most_smallest_, sample_size_;
    std::vector<ImportEntry> batch_;
    uint64_t larger_ = 0;
    // What is known, and what is sure, of the node of the last entry. The empty key comes first, and has the value 0.
    std::string key_;
    uint32_t known_ = loss_at(0);
    uint32_t sure_ = loss_at(0);
};

// The next entries as the store's facts, one for each node; none at the end. `sources` has a number for each origin.
std::vector<Stored> next_facts(SortedEntries::Reader& reader, size_t most, const std::vector<uint32_t>& sources,
                               uint32_t epoch);

}  // namespace sprouts
