// The network of guess/network.hpp in floating point: what training changes, and rounds for the search.
//
// The layers follow Adam. The vectors follow Adagrad, since a batch touches few of them. Features compete for slots as
// they are met: each use of a slot's own feature is a vote for it, and each use of another is a vote against.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "learn/dense.hpp"
#include "learn/objective.hpp"

namespace sprouts {

class Model {
public:
    struct Sample {
        ExampleView example;
        float cost_weight;
    };

    // Untrained.
    Model(const Network::Shape& shape, uint64_t seed);
    Model(const Network& network, uint64_t seed);

    static size_t bytes_for(const Network::Shape& shape);

    // Counts the votes of a new example's features.
    void meet(std::span<const Feature> features);
    // One step, with this share of the full learning rates.
    void train(std::span<const Sample> batch, float rate);
    [[nodiscard]] uint64_t examples() const { return shape_.examples; }
    // The bytes of a Network.
    std::string rounded();

    // For tests: the sum of the misfits, and its gradient by the vectors, the layers and the terms, in that order.
    std::pair<float, std::vector<Floats>> gradients(std::span<const Sample> batch);

private:
    struct Slot {
        uint16_t tag = 0;
        uint8_t votes = 0;
        bool is_changed = false;  // since it was rounded
        float squares = 0;        // the sum of its squared gradients, or 0 while it has no vector
    };

    // A feature's slot, and the row of `sums_` or of `land_sums_` that its vector is in.
    struct Use {
        uint32_t slot;
        uint32_t row : 31;
        uint32_t is_in_land : 1;
    };

    [[nodiscard]] float* vector_at(size_t slot) const {
        return reinterpret_cast<float*>(vectors_.data()) + slot * shape_.width;
    }
    [[nodiscard]] size_t slot_of(Feature feature) const { return feature >> (32 - shape_.slot_bits); }
    void list_uses(std::span<const Sample> batch, bool hides_some);
    float propagate(std::span<const Sample> batch);
    float fit(const Sample& sample, const float* outputs, float* slopes);
    [[nodiscard]] const float* slopes_of(Use use) const;
    void move_vectors(float rate);

    Network::Shape shape_;
    Random random_;
    std::vector<Slot> slots_;
    Pages vectors_;
    std::string rounded_vectors_;
    std::optional<TwoLayers> land_;
    TwoLayers top_;
    Parameters terms_;  // of a win and then of a loss, for inputs that are scaled to about 1

    // Of the batch.
    std::vector<Use> uses_;
    std::vector<uint32_t> owners_;  // the example that each land is in
    Floats land_sums_;
    Floats codes_;
    Floats sums_;
    Floats outputs_;
    Floats output_slopes_;
    Floats sum_slopes_;
    Floats code_slopes_;
    Floats land_slopes_;
};

// What the search's own integers make of an example.
Prediction predict(const Network& network, ExampleView example, LandCodes& codes);

}  // namespace sprouts
