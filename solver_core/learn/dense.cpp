#include "learn/dense.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/hash.hpp"
#include "learn/vectors.hpp"

namespace sprouts {
namespace {

// The largest weights and units that the core's integers hold.
constexpr float kLargestWeight = 4095.0F / 1024;
constexpr float kLargestBias = 256;
constexpr float kLargestFirst = 255.0F / 32;
constexpr float kLargestHidden = 8191.0F / 256;
constexpr int kFirstBiasBits = 20;

// A matrix that may be read transposed.
struct Strided {
    const float* cells;
    size_t row_step;
    size_t column_step;
};

// Adds the product of `left` and `right` to `sums`, this many vectors of columns at a time.
template <size_t kVectors>
void add_product_by(Strided left, const Floats& right, size_t inner, Floats& sums) {
    using Lanes = float __attribute__((vector_size(64), aligned(4)));
    const size_t columns = right.size() / inner;
    const size_t rows = sums.size() / columns;
    with_widest_vectors([&] {
        for (size_t column = 0; column < columns; column += 16 * kVectors) {
            for (size_t row = 0; row < rows; row += kRowsTogether) {
                Lanes totals[kRowsTogether][kVectors]{};  // NOLINT(*-avoid-c-arrays): a template would lose the type
                const float* factors = left.cells + row * left.row_step;
                for (size_t at = 0; at < inner; ++at, factors += left.column_step) {
                    const auto* lanes = reinterpret_cast<const Lanes*>(&right[at * columns + column]);
                    for (size_t i = 0; i < kRowsTogether; ++i) {
                        for (size_t j = 0; j < kVectors; ++j) totals[i][j] += factors[i * left.row_step] * lanes[j];
                    }
                }
                for (size_t i = 0; i < kRowsTogether; ++i) {
                    auto* lanes = reinterpret_cast<Lanes*>(&sums[(row + i) * columns + column]);
                    for (size_t j = 0; j < kVectors; ++j) lanes[j] += totals[i][j];
                }
            }
        }
    });
}

// `right` has `inner` rows, and a multiple of 16 columns. Only AVX-512 has the registers for four vectors at a time.
void add_product(Strided left, const Floats& right, size_t inner, Floats& sums) {
    if (right.size() / inner % 64 == 0 && has_avx512()) return add_product_by<4>(left, right, inner, sums);
    add_product_by<1>(left, right, inner, sums);
}

template <class Integer>
void append_rounded(float value, int bits, std::string& bytes) {
    append_bytes(static_cast<Integer>(std::lround(std::ldexp(value, bits))), bytes);
}

}  // namespace

void Parameters::step(float rate, float largest) {
    constexpr float kMeanShare = 0.1F;
    constexpr float kSquareShare = 0.002F;
    constexpr float kLeastSquare = 1e-8F;
    age += kSquareShare * (1 - age);
    const float scale = rate * std::sqrt(age);
    with_widest_vectors([&, count = values.size()] {
        for (size_t i = 0; i < count; ++i) {
            // The small terms keep a parameter with no gradient from decaying into numbers that are slow to work with.
            means[i] += kMeanShare * (gradients[i] + 1e-20F - means[i]);
            squares[i] += kSquareShare * (gradients[i] * gradients[i] + kLeastSquare - squares[i]);
        }
        for (size_t i = 0; i < count; ++i)
            values[i] = std::min(std::max(values[i] - scale * means[i] / std::sqrt(squares[i]), -largest), largest);
    });
    std::ranges::fill(gradients, 0.0F);
}

void Layer::randomise(Random& random, float spread) {
    for (float& weight : weights.values) weight = noise(random, spread / std::sqrt(static_cast<float>(inputs_)));
    // New vectors are zero, so without this no unit would be live.
    std::ranges::fill(bias.values, 0.05F);
}

void Layer::read(const Network::Layer& layer, int bias_bits) {
    for (size_t output = 0; output < outputs_; ++output) {
        bias.values[output] = std::ldexp(static_cast<float>(layer.bias[output]), -bias_bits);
        for (size_t input = 0; input < inputs_; ++input) {
            const int16_t weight = layer.weights[(input / 2 * outputs_ + output) * 2 + input % 2];
            weights.values[input * outputs_ + output] = static_cast<float>(weight) / 1024;
        }
    }
}

void Layer::write(int bias_bits, const Floats& more_bias, std::string& bytes) const {
    for (size_t input = 0; input < inputs_; input += 2) {
        for (size_t output = 0; output < outputs_; ++output) {
            append_rounded<int16_t>(weights.values[input * outputs_ + output], 10, bytes);
            append_rounded<int16_t>(weights.values[(input + 1) * outputs_ + output], 10, bytes);
        }
    }
    for (size_t output = 0; output < outputs_; ++output)
        append_rounded<int32_t>(bias.values[output] + (more_bias.empty() ? 0 : more_bias[output]), bias_bits, bytes);
}

void Layer::forward(const Floats& in, Floats& out) const {
    out.resize(in.size() / inputs_ * outputs_);
    for (size_t at = 0; at < out.size(); at += outputs_) std::ranges::copy(bias.values, &out[at]);
    add_product({in.data(), inputs_, 1}, weights.values, inputs_, out);
}

void Layer::backward(const Floats& in, const Floats& out_slopes, Floats& in_slopes) {
    in_slopes.assign(in.size(), 0);
    if (in.empty()) return;
    add_product({in.data(), 1, inputs_}, out_slopes, in.size() / inputs_, weights.gradients);
    with_widest_vectors([&] {
        for (size_t at = 0; at < out_slopes.size(); at += outputs_)
            add_row(&out_slopes[at], outputs_, bias.gradients.data());
    });
    // In tiles, since a whole column's cache lines would evict each other.
    transposed_.resize(weights.values.size());
    for (size_t first = 0; first < inputs_; first += 16) {
        for (size_t output = 0; output < outputs_; ++output) {
            for (size_t input = first; input < first + 16; ++input)
                transposed_[output * inputs_ + input] = weights.values[input * outputs_ + output];
        }
    }
    add_product({out_slopes.data(), outputs_, 1}, transposed_, outputs_, in_slopes);
}

void Layer::step(float rate) {
    weights.step(rate, kLargestWeight);
    bias.step(rate, kLargestBias);
}

void TwoLayers::read(const std::array<Network::Layer, 2>& layers) {
    first.read(layers[0], kFirstBiasBits);
    second.read(layers[1], kOutputBits);
}

void TwoLayers::write(const Floats& more_bias, std::string& bytes) const {
    first.write(kFirstBiasBits, {}, bytes);
    second.write(kOutputBits, more_bias, bytes);
}

void TwoLayers::forward(const Floats& sums, Floats& out) {
    units_.resize(sums.size());
    unit_slopes_.resize(sums.size());
    with_widest_vectors([&, half = width_ / 2] {
        for (size_t row = 0; row < sums.size(); row += 2 * half) {
            const float* __restrict sum = &sums[row];
            float* __restrict units = &units_[row];
            float* __restrict slopes = &unit_slopes_[row];
            for (size_t i = 0; i < half; ++i) {
                const float phase = sum[i] - 4 * std::floor(sum[i] / 4) - 2;
                const float height = 2 - std::abs(phase);
                units[i] = phase * height;
                slopes[i] = 2 * (height - 1);
            }
            for (size_t i = half; i < 2 * half; ++i) {
                units[i] = std::min(std::max(sum[i], 0.0F), kLargestFirst);
                slopes[i] = units[i] == sum[i] ? 1 : 0;
            }
        }
    });
    first.forward(units_, hidden_);
    with_widest_vectors([&] {
        for (float& unit : hidden_) unit = std::min(std::max(unit, 0.0F), kLargestHidden);
    });
    second.forward(hidden_, out);
}

void TwoLayers::backward(const Floats& out_slopes, Floats& sum_slopes) {
    second.backward(hidden_, out_slopes, hidden_slopes_);
    with_widest_vectors([&, count = hidden_.size()] {
        for (size_t i = 0; i < count; ++i)
            hidden_slopes_[i] = hidden_[i] > 0 && hidden_[i] < kLargestHidden ? hidden_slopes_[i] : 0;
    });
    first.backward(units_, hidden_slopes_, sum_slopes);
    with_widest_vectors([&, count = sum_slopes.size()] {
        for (size_t i = 0; i < count; ++i) sum_slopes[i] *= unit_slopes_[i];
    });
}

void TwoLayers::step(float rate) {
    first.step(rate);
    second.step(rate);
}

}  // namespace sprouts
