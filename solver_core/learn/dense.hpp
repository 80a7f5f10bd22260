// The network's layers in floating point, with their gradients, for a batch of rows at a time.
//
// Each number is summed in a fixed order, however wide the processor's vectors are. So training gives the same network
// on every processor.
#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include "guess/network.hpp"

namespace sprouts {

// A vector that straddles two cache lines takes twice as long to load.
template <class T>
struct LineAllocator {
    using value_type = T;

    LineAllocator() = default;
    template <class Other>
    explicit LineAllocator(const LineAllocator<Other>& /*other*/) {}
    T* allocate(size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{64})); }
    void deallocate(T* items, size_t /*count*/) { ::operator delete(items, std::align_val_t{64}); }
    bool operator==(const LineAllocator&) const = default;
};

using Floats = std::vector<float, LineAllocator<float>>;
using Random = std::mt19937_64;

// A batch has a multiple of this many rows.
constexpr size_t kRowsTogether = 4;

// Evenly spread, with a mean of 0 and this standard deviation.
inline float noise(Random& random, float spread) {
    return spread * (static_cast<float>(random() >> 40) * 0x1p-23F - 1) * 1.732F;
}

// The width is a multiple of 16.
inline void add_row(const float* __restrict from, size_t width, float* __restrict to) {
    for (size_t at = 0; at < width; at += 16) {
        for (size_t i = 0; i < 16; ++i) to[at + i] += from[at + i];
    }
}

// Numbers that are trained together, by Adam.
struct Parameters {
    explicit Parameters(size_t count) : values(count), gradients(count), means(count), squares(count) {}

    // Follows the gradients and clears them. No value passes `largest`.
    void step(float rate, float largest);

    Floats values;
    Floats gradients;
    Floats means;
    Floats squares;
    float age = 0;  // the weight that `squares` has gathered, which tends to 1
};

class Layer {
public:
    Layer(size_t inputs, size_t outputs)
        : weights(inputs * outputs), bias(outputs), inputs_(inputs), outputs_(outputs) {}

    void randomise(Random& random, float spread);
    // The bias of the core's layer has this many bits after the binary point.
    void read(const Network::Layer& layer, int bias_bits);
    void write(int bias_bits, const Floats& more_bias, std::string& bytes) const;

    void forward(const Floats& in, Floats& out) const;
    // Adds to the gradients, given the slopes of the loss by the outputs, and gives its slopes by the inputs.
    void backward(const Floats& in, const Floats& out_slopes, Floats& in_slopes);
    void step(float rate);

    Parameters weights;  // by input and then by output
    Parameters bias;

private:
    size_t inputs_;
    size_t outputs_;
    Floats transposed_;
};

// What network.cpp applies to a sum of vectors.
class TwoLayers {
public:
    TwoLayers(size_t inputs, size_t hidden, size_t outputs)
        : first(inputs, hidden), second(hidden, outputs), width_(inputs) {}

    void read(const std::array<Network::Layer, 2>& layers);
    void write(const Floats& more_bias, std::string& bytes) const;

    void forward(const Floats& sums, Floats& out);
    // Backpropagates through the last `forward`.
    void backward(const Floats& out_slopes, Floats& sum_slopes);
    void step(float rate);

    Layer first;
    Layer second;

private:
    size_t width_;
    Floats units_;
    Floats unit_slopes_;  // by the sums
    Floats hidden_;
    Floats hidden_slopes_;
};

}  // namespace sprouts
