// A set of sums that differ, however their lands are spelled. Symmetry makes about half of all moves repeats.
#pragma once

#include <algorithm>
#include <unordered_set>

#include "checker/fact_index.hpp"

namespace checker {

class SumSet {
public:
    // Adds the sum. When the set is full it starts afresh, which costs only time.
    bool is_new(const Sum& sum) {
        constexpr size_t kMostSums = 1000;
        if (keys_.size() == kMostSums) clear();
        Numbers key;
        key.reserve(sum.size() + 2);
        for (const auto [land, number] : sum.lands) {
            key.push_back(number != kNone ? number : ~others_.number_of(*land, matcher_));
        }
        std::ranges::sort(key);
        key.insert(key.end(), sum.trees.begin(), sum.trees.end());
        key.insert(key.end(), {static_cast<uint32_t>(sum.trees.size()), sum.heap});
        return keys_.insert(std::move(key)).second;
    }

    void clear() {
        if (!keys_.empty()) others_ = {};
        keys_.clear();
    }

private:
    Index others_;  // the lands that no fact has
    Matcher matcher_;
    std::unordered_set<Numbers, NumbersHash> keys_;
};

}  // namespace checker
