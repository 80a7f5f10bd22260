// A user's steering: factors on the costs of options, by an option's largest part and the heap beside it.
//
// They are kept apart from the table, so that no eviction loses them. They only order the search.
#pragma once

#include <cstdint>
#include <vector>

namespace sprouts {

class Steering {
public:
    // The heap of an option that has other parts of unknown value. In a factor, it matches every heap.
    static constexpr unsigned kAnyHeap = ~0U;

    // A factor under 1 draws the search to an option, and a factor over 1 puts the option off.
    struct Factor {
        uint64_t hash;  // of the part's key
        unsigned heap;
        float factor;
    };

    using Factors = std::vector<Factor>;

    void replace(const Factors& factors) { factors_ = factors; }

    [[nodiscard]] bool is_empty() const { return factors_.empty(); }

    // A user steers a handful of options at most, so a list is quickest. The first that fits counts.
    [[nodiscard]] float factor(uint64_t hash, unsigned heap) const {
        for (const Factor& each : factors_) {
            if (each.hash == hash && (each.heap == heap || each.heap == kAnyHeap)) return each.factor;
        }
        return 1;
    }

private:
    Factors factors_;
};

}  // namespace sprouts
