// Keeps the proof of a settled couple: finds the values that it rests on, while they are still in the table.
//
// A loss needs every option shown to be a win, and a win needs one lost option. Each value on the way is marked in its
// entry and sent out, once. Wins are only marked, since one expansion shows each again. An entry remembers which child
// won it, so the walk makes just that child, and costs a small share of what the search did.
//
// An entry is marked when the walk meets it, and the work below it waits in a list from which any thread may take. The
// walk stops at facts from the store. If another worker proved a value, the rest of its proof is in that worker's
// table, so a mark in the news asks that worker to go on. The walk skips evicted entries, and a stop loses the waiting
// steps: `export` searches for what is missing.
//
// A run of many threads cannot store every value, so its walk also stops at those that took little work.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "nodes/play.hpp"
#include "table/news.hpp"

namespace sprouts {

// The steps of the walk that are still to be taken. They name nodes by key, since entries can move meanwhile.
class ProofSteps {
public:
    struct Step {
        std::string key;
        std::optional<unsigned> heap;  // keep the win beside this heap; or if none, the node's value
    };

    void add(Step step);
    // Whoever takes a step, or holds the walk open for steps that it is about to add, calls `finish` afterwards.
    std::optional<Step> take();
    void hold() { ++unfinished_; }
    void finish() { --unfinished_; }
    // After an exception, once all threads have ended. The steps that they had are lost.
    void recount() { unfinished_ = waiting_.size(); }

    [[nodiscard]] bool are_finished() const { return unfinished_.load(std::memory_order_relaxed) == 0; }
    [[nodiscard]] const Lock& lock() const { return lock_; }

private:
    Lock lock_;
    std::vector<Step> waiting_;
    std::atomic<bool> any_waiting_{false};  // spares the lock
    std::atomic<size_t> unfinished_{0};
};

// Each thread has its own.
class ProofKeeper {
public:
    ProofKeeper(Table& table, ProofSteps& steps, Play& play, Changes& changes)
        : table_(table), steps_(steps), play_(play), changes_(changes) {}

    // Starts to keep the proof of all that is known of the entry: its value, or else its wins.
    void keep(Entry& entry);
    // Takes one step of the walk, and returns false if none is waiting. Throws Interrupted if `play.stop` is set.
    bool take_step();

    std::string facts;        // packed
    uint32_t least_work = 0;  // of a value that is kept

private:
    // A child, less its pairs of equal parts.
    struct Child {
        std::vector<Entry*> valued;
        std::vector<std::string> others;  // the keys of the parts whose values are unknown
        unsigned value = 0;               // of its offset and its valued parts
    };
    template <class Take>
    class Collector;

    void keep_value(Entry& entry);
    void keep_children(Entry& entry);
    void keep_values(const Child& child);
    void keep_won_sum(Child& child, unsigned heap);
    void keep_win(std::string_view key, Entry* entry, unsigned heap);
    void seek_reply(std::string_view key, Entry* entry, unsigned heap);
    bool keep_reply(std::string_view key, unsigned heap, size_t skipped, size_t most);

    Table& table_;
    ProofSteps& steps_;
    Play& play_;
    Changes& changes_;
};

}  // namespace sprouts
