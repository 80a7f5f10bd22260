// A proof as it grows, as one worker knows it: the entries that all the workers share, and the facts that this one has
// found since the last round.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "checker/fact_index.hpp"

namespace prover {

// A fact, or a claim whose answer is still to be found.
struct ProofEntry {
    enum Kind : uint8_t {
        fact,
        test,     // whether the position has this value
        outcome,  // whether it is lost, and if not, its winning move
        nimber,   // its value, and its winning move if it has one
    };

    Kind kind = fact;
    std::string position;
    std::vector<std::string> trees;
    unsigned value = 0;
    int lives = 0;  // larger entries are dealt with first

    [[nodiscard]] checker::Statement statement() const { return {position, trees, value, false, {}, {}}; }
};

class Ledger {
public:
    // Entries are numbered from 0. These two calls are for when no thread works.
    void share(ProofEntry entry) {
        constexpr size_t kAllocation = 24;  // what the allocator adds to each text
        bytes_ += sizeof entry + kAllocation + entry.position.size();
        for (const std::string& tree : entry.trees) bytes_ += sizeof(std::string) + 2 * kAllocation + tree.size();
        shared_.push_back(std::move(entry));
    }
    std::vector<ProofEntry> take_found() {
        found_count_ = 0;
        return std::exchange(found_, {});
    }

    [[nodiscard]] const std::deque<ProofEntry>& shared() const { return shared_; }
    [[nodiscard]] size_t bytes() const { return bytes_; }

    [[nodiscard]] size_t found_count() const { return found_count_; }
    ProofEntry found(size_t place) {
        const std::scoped_lock lock(mutex_);
        return found_[place];
    }
    // False if more have been found than the caller has `seen`, since one of those may be the same fact.
    bool add_found(const ProofEntry& entry, size_t seen) {
        const std::scoped_lock lock(mutex_);
        if (seen != found_.size()) return false;
        found_.push_back(entry);
        ++found_count_;
        return true;
    }

private:
    std::deque<ProofEntry> shared_;
    size_t bytes_ = 0;
    std::mutex mutex_;
    std::vector<ProofEntry> found_;
    std::atomic<size_t> found_count_{0};
};

}  // namespace prover
