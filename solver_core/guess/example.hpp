// What a search found out about a couple, for a learner. A batch is a row of words: each example, then its features.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/hash.hpp"
#include "guess/features.hpp"

namespace sprouts {

struct Example {
    Sizes sizes;
    // An earlier example has said that the couple was still open after `earlier_work` expansions. This one says that it
    // was settled, or was still open, after `work` expansions.
    float earlier_work;
    float work;
    float odds;         // that it is lost: 0 if it was refuted, and 1 if it was proved
    uint16_t features;  // how many follow
    uint8_t open;       // a bit for each of the network's values that the facts allow
    uint8_t heap;
    uint8_t output;      // the network's output for the value `heap`
    uint8_t stands_for;  // a weight in couples, since most quick wins are left out
    uint16_t node_hash;  // picks the examples to hold back, a whole node at a time

    static constexpr size_t kWords = 9;

    [[nodiscard]] bool is_settled() const { return odds == 0 || odds == 1; }
    [[nodiscard]] size_t words() const { return kWords + features; }
};
static_assert(sizeof(Example) == Example::kWords * sizeof(Feature));

// An example where it lies in a batch.
struct ExampleView {
    const Feature* words;

    [[nodiscard]] Example head() const { return load<Example>(reinterpret_cast<const char*>(words)); }
    [[nodiscard]] std::span<const Feature> features() const { return {words + Example::kWords, head().features}; }
};

inline void append_example(const Example& example, std::span<const Feature> features, std::string& batch) {
    append_bytes(example, batch);
    batch.append(reinterpret_cast<const char*>(features.data()), features.size_bytes());
}

}  // namespace sprouts
