// The network behind the guess, as the search reads it and learn/model.cpp writes it.
//
// It sums a vector for each feature of a node, and applies two layers. A misère node is a sum of lands and trees, so
// there each land's vectors go through two layers of their own first, to make its code. The codes are then summed with
// the trees' vectors. All of that is in integers, so every processor gets the same outputs, and a seed gives one search
// everywhere.
//
// The values of parts combine much as by xor, which a periodic function of a sum can express and a rectifier hardly.
// So half of the units of each sum are periodic, and the others are rectified.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/masks.hpp"
#include "base/pages.hpp"
#include "guess/features.hpp"

namespace sprouts {

constexpr size_t kMostUnits = 128;
constexpr size_t kOutputs = 16;  // fills two vectors; those after kLossCost are unused

// The first outputs are the logarithms of the odds of each value. The last of them stands for all higher values too.
constexpr unsigned kGuessedValues = 8;
// These two are the logarithms of the expansions that it takes to show the node won, and lost.
constexpr unsigned kWinCost = 8;
constexpr unsigned kLossCost = 9;
constexpr int kOutputBits = 18;  // after the binary point

// The output for a value. Outputs stand for value xor shift, so the network need not learn the part that is already
// known.
constexpr unsigned output_for(unsigned value, unsigned shift) { return std::min(value ^ shift, kGuessedValues - 1); }

// A bit for each output that a mask of wins allows.
constexpr uint8_t open_outputs(uint32_t wins, unsigned shift) {
    if (has_value(wins)) return static_cast<uint8_t>(1U << output_for(least_open(wins), shift));
    unsigned open = 1U << (kGuessedValues - 1);
    for (unsigned output = 0; output + 1 < kGuessedValues; ++output) {
        if ((wins & win_at(std::min(output ^ shift, kMaxHeap))) == 0) open |= 1U << output;
    }
    return static_cast<uint8_t>(open);
}

using Outputs = std::array<int32_t, kOutputs>;
using Units = std::array<int16_t, kMostUnits>;

constexpr int kMostScore = 128;
constexpr float kLargestTerm = 32;

// Linear terms that are added to the network's logarithm of a cost. They extrapolate to sizes that the network has not
// met.
struct CostTerms {
    Sizes by_size;
    std::array<float, kGuessedValues> by_heap;
    float by_score;  // of the couple, up to kMostScore; for a win only
};

// The codes of the lands that a thread has met lately, by a hash of their features.
class LandCodes {
public:
    // A hash has one slot. The hashes that hold the slots lie together, and so stay in the processor's cache.
    [[nodiscard]] Units& code_of(uint64_t hash) const { return reinterpret_cast<Units*>(slots_.data())[hash % kCount]; }
    [[nodiscard]] uint64_t& holder_of(uint64_t hash) const {
        return reinterpret_cast<uint64_t*>(slots_.data() + kCount * sizeof(Units))[hash % kCount];
    }
    // Call this when the network changes.
    void clear() const { std::fill_n(&holder_of(0), kCount, 0); }

private:
    static constexpr size_t kCount = 1984;

    Pages slots_{kCount * (sizeof(Units) + sizeof(uint64_t))};
};

// Its bytes are: the shape, the vectors, the tags, the layers in order, the terms of a win and of a loss, and
// each slot's firmness, which only training reads.
class Network {
public:
    struct alignas(64) Shape {
        uint32_t slot_bits;
        uint32_t width;        // of a vector and of a code
        uint32_t land_hidden;  // zero if lands have no layers
        uint32_t hidden;
        uint64_t examples = 0;  // that it was trained on
    };

    // The weights of two neighbouring inputs lie side by side, since processors multiply and add such pairs at once.
    struct Layer {
        size_t inputs;
        size_t outputs;
        const int16_t* weights;  // by pair of inputs and then by output; in 1024ths, below 4
        const int32_t* bias;
    };

    // Throws std::invalid_argument if the bytes are no network.
    explicit Network(std::string_view bytes);

    [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), bytes_.size() - 1}; }
    [[nodiscard]] Shape shape() const { return shape_; }
    [[nodiscard]] std::span<const int8_t> vectors() const {
        return {vectors_, size_t{shape_.width} << shape_.slot_bits};
    }
    [[nodiscard]] std::span<const uint16_t> tags() const { return {tags_, size_t{1} << shape_.slot_bits}; }
    [[nodiscard]] std::span<const uint8_t> firmness() const { return {firmness_, size_t{1} << shape_.slot_bits}; }
    [[nodiscard]] const std::array<Layer, 2>& land_layers() const { return land_layers_; }
    [[nodiscard]] const std::array<Layer, 2>& layers() const { return layers_; }

    // An evaluation is these two steps. The weights of one step fit in the L1 cache, and those of both do not, so it
    // pays to take many nodes through the first step before the second. The second step adds the features in `more`,
    // and overwrites `total`. Tests turn off `use_vectors` to compare the SIMD code with plain loops.
    void add_up(std::span<const Feature> features, LandCodes& codes, Units& total, bool use_vectors = true) const;
    [[nodiscard]] Outputs outputs_of(std::span<const Feature> more, Units& total, bool use_vectors = true) const;
    void prefetch(std::span<const Feature> features, const LandCodes& codes) const;

    CostTerms win{};
    CostTerms loss{};

private:
    [[nodiscard]] size_t slot_of(Feature feature) const { return feature >> (32 - shape_.slot_bits); }
    // The high bits of a feature are its slot, and the low half its tag. A slot knows one feature, and gives the first
    // vector, which is all zeros, for any other. There is no branch, which would often be mispredicted.
    [[nodiscard]] const int8_t* vector_of(Feature feature) const {
        const size_t slot = slot_of(feature);
        return vectors_ + (slot & -static_cast<size_t>(tags_[slot] == static_cast<uint16_t>(feature))) * shape_.width;
    }

    Shape shape_{};
    Pages bytes_;
    const int8_t* vectors_ = nullptr;  // in 32nds
    const uint16_t* tags_ = nullptr;
    const uint8_t* firmness_ = nullptr;
    std::array<Layer, 2> land_layers_{};
    std::array<Layer, 2> layers_{};
};

}  // namespace sprouts
