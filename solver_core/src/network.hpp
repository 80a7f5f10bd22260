// The network behind the guess, as the search reads it and scripts/train_guess.cpp writes it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace sprouts {

using Feature = uint16_t;
constexpr int kFeatureBits = 15;
constexpr size_t kFeatures = size_t{1} << kFeatureBits;

constexpr size_t kWidth = 64;
constexpr size_t kHidden = 32;
constexpr size_t kOutputs = 16;

constexpr unsigned kGuessedValues = 8;  // the last stands for all higher ones too
constexpr size_t kWorkOutput = kGuessedValues;

// Every move costs a life, so values are easier to learn with the parity of the lives taken out.
constexpr unsigned output_for(unsigned value, int lives) { return value < 6 ? value ^ (lives & 1) : value; }

template <size_t kCount>
using Units = std::array<float, kCount>;

template <size_t kCount>
[[gnu::always_inline]] inline Units<kCount> rectified(Units<kCount> units) {
    for (float& unit : units) unit = unit > 0 ? unit : 0;
    return units;
}

template <size_t kIn, size_t kOut>
struct Layer {
    std::array<Units<kOut>, kIn> weights;
    Units<kOut> bias;

    // Inlined, so that it takes on the instruction set of its caller. Two sets of sums keep the multipliers busy.
    [[nodiscard, gnu::always_inline]] Units<kOut> apply(const Units<kIn>& in) const {
        using Lanes [[gnu::vector_size(32)]] = float;
        constexpr size_t kLanes = sizeof(Lanes) / sizeof(float);
        constexpr size_t kVectors = kOut / kLanes;
        Lanes sums[2][kVectors] = {};  // NOLINT(*-avoid-c-arrays): a template argument would lose the vector type
        for (size_t i = 0; i < kIn; i += 2) {
#pragma GCC unroll 8
            for (size_t at = 0; at < 2 * kVectors; ++at) {
                Lanes row;
                std::memcpy(&row, &weights[i + at / kVectors][at % kVectors * kLanes], sizeof row);
                sums[at / kVectors][at % kVectors] += in[i + at / kVectors] * row;
            }
        }
        Units<kOut> out = bias;
        for (size_t j = 0; j < kOut; ++j) out[j] += sums[0][j / kLanes][j % kLanes] + sums[1][j / kLanes][j % kLanes];
        return out;
    }
};

struct Dense {
    Units<kWidth> first_bias;
    Layer<kWidth, kHidden> second;
    Layer<kHidden, kOutputs> third;
};

struct Network {
    std::array<std::array<int8_t, kWidth>, kFeatures> vectors;  // times `scale`
    Dense dense;
    float scale;
};

// A fact, as a row of training data.
struct Example {
    uint64_t hash;  // of the key
    uint32_t wins;
    uint32_t work;
    uint16_t lives;
    uint16_t feature_count;
    std::array<Feature, 54> features;
};
static_assert(sizeof(Example) == 128);

}  // namespace sprouts
