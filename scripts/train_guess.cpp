// Trains the network of solver_core/src/network.hpp on rows from `Solver.examples`. scripts/train_guess.py runs it.
//
//     train_guess START WEIGHTS MILLIONS_OF_SAMPLES ROWS...
//
// START is a file of weights to go on from, or - for none.
// The loss is the surprise at the set of values that a fact leaves open.
// Costly facts are sampled more often. One fact in fifty is held out and reported on.
#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <iostream>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "../solver_core/src/network.hpp"

namespace {

using namespace sprouts;

constexpr int kBatch = 256;
constexpr float kDenseRate = 0.003F;
constexpr float kVectorRate = 0.25F;
constexpr float kScale = 1.0F / 32;  // of the stored vectors

// All the facts about each node, merged.
std::vector<Example> read_examples(std::span<char*> paths) {
    std::vector<Example> rows;
    for (const char* path : paths) {
        std::ifstream file(path, std::ios::binary);
        for (Example row{}; file.read(reinterpret_cast<char*>(&row), sizeof row);) rows.push_back(row);
    }
    std::ranges::sort(rows, {}, &Example::hash);
    size_t kept = 0;
    for (const Example& row : rows) {
        if (kept > 0 && rows[kept - 1].hash == row.hash) {
            rows[kept - 1].open &= row.open;
            rows[kept - 1].work = std::max(rows[kept - 1].work, row.work);
        } else {
            rows[kept++] = row;
        }
    }
    rows.resize(kept);
    return rows;
}

// Adds the gradient of a layer's weights, and returns that of its inputs, which came through a rectifier.
template <size_t kIn, size_t kOut>
Units<kIn> backward(const Layer<kIn, kOut>& layer, const Units<kIn>& in, const Units<kOut>& error,
                    Layer<kIn, kOut>& gradient) {
    Units<kIn> before{};
    for (size_t i = 0; i < kIn; ++i) {
        float sum = 0;
        for (size_t j = 0; j < kOut; ++j) {
            sum += layer.weights[i][j] * error[j];
            gradient.weights[i][j] += in[i] * error[j];
        }
        before[i] = in[i] > 0 ? sum : 0;
    }
    for (size_t j = 0; j < kOut; ++j) gradient.bias[j] += error[j];
    return before;
}

class Trainer {
public:
    Trainer() {
        std::mt19937 random(1);
        std::normal_distribution<float> normal(0, 0.15F);
        for (float& weight : flat(dense_)) weight = normal(random);
    }

    void read(const char* path) {
        const auto network = std::make_unique<Network>();
        std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(network.get()), sizeof(Network));
        for (size_t feature = 0; feature < kFeatures; ++feature) {
            std::ranges::transform(network->vectors[feature], vectors_[feature].begin(),
                                   [](float weight) { return weight * kScale; });
        }
        dense_ = network->dense;
    }

    // Returns the surprise, and learns from it if the rate is not zero.
    float step(const Example& example, float rate) {
        const auto features = std::span(example.features).first(example.feature_count);
        Units<kWidth> first = dense_.first_bias;
        for (const Feature feature : features) {
            for (size_t i = 0; i < kWidth; ++i) first[i] += vectors_[feature][i];
        }
        const Units<kHidden> second = rectified(dense_.second.apply<16>(first = rectified(first)));
        const Units<kOutputs> out = dense_.third.apply<16>(second);

        Units<kOutputs> error{};
        Units<kOutputs> allowed{};
        const float top = *std::max_element(out.begin(), out.begin() + kGuessedValues);
        float total = 0;
        float open = 0;
        for (unsigned output = 0; output < kGuessedValues; ++output) {
            total += error[output] = std::exp(std::max(out[output] - top, -40.0F));
            open += allowed[output] = (example.open >> output & 1) == 0 ? 0 : error[output];
        }
        for (unsigned i = 0; i < kGuessedValues; ++i) error[i] = error[i] / total - allowed[i] / open;
        if (rate > 0) {
            const auto at_second = backward(dense_.third, second, error, gradient_.third);
            learn_vectors(features, backward(dense_.second, first, at_second, gradient_.second), rate);
            if (++samples_ % kBatch == 0) learn_dense(rate);
        }
        return std::log(total / open);
    }

    void prefetch(const Example& example) const {
        for (const Feature feature : std::span(example.features).first(example.feature_count)) {
            for (size_t i = 0; i < kWidth; i += 16) __builtin_prefetch(&vectors_[feature][i]);
        }
    }

    void write(const char* path) const {
        const auto network = std::make_unique<Network>();
        for (size_t feature = 0; feature < kFeatures; ++feature) {
            std::ranges::transform(vectors_[feature], network->vectors[feature].begin(), [](float weight) {
                return static_cast<int8_t>(std::clamp(std::round(weight / kScale), -127.0F, 127.0F));
            });
        }
        network->scale = kScale;
        network->dense = dense_;
        std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(network.get()), sizeof(Network));
    }

private:
    static std::span<float> flat(Dense& dense) {
        return {reinterpret_cast<float*>(&dense), sizeof dense / sizeof(float)};
    }

    // Adagrad with one slowly fading sum for each vector.
    void learn_vectors(std::span<const Feature> features, const Units<kWidth>& error, float rate) {
        float square = 0;
        for (size_t i = 0; i < kWidth; ++i) square += error[i] * error[i];
        for (size_t i = 0; i < kWidth; ++i) gradient_.first_bias[i] += error[i];
        for (const Feature feature : features) {
            const float step = rate * kVectorRate /
                               std::sqrt(1 + (squares_[feature] = 0.99999F * squares_[feature] + square / kWidth * 8));
            for (size_t i = 0; i < kWidth; ++i)
                vectors_[feature][i] = std::clamp(vectors_[feature][i] - step * error[i], -3.9F, 3.9F);
        }
    }

    // Adam.
    void learn_dense(float rate) {
        const auto weights = flat(dense_);
        const auto gradient = flat(gradient_);
        const auto means = flat(means_);
        const auto squares = flat(dense_squares_);
        for (size_t i = 0; i < weights.size(); ++i) {
            means[i] += 0.1F * (gradient[i] - means[i]);
            squares[i] += 0.01F * (gradient[i] * gradient[i] - squares[i]);
            weights[i] -= rate * kDenseRate * means[i] / std::sqrt(squares[i] + 1e-8F);
        }
        gradient_ = {};
    }

    alignas(64) std::array<Units<kWidth>, kFeatures> vectors_{};
    alignas(64) Dense dense_{};
    alignas(64) Dense gradient_{};
    Dense means_{};
    Dense dense_squares_{};
    std::array<float, kFeatures> squares_{};
    size_t samples_ = 0;
};

}  // namespace

int main(int count, char** arguments) {
    if (count < 5) {
        std::cerr << "usage: train_guess START WEIGHTS MILLIONS_OF_SAMPLES ROWS...\n";
        return 2;
    }
    const std::vector<Example> examples = read_examples({arguments + 4, arguments + count});
    std::array<std::vector<uint32_t>, 2> tickets;  // for training, and held out
    for (uint32_t i = 0; i < examples.size(); ++i) {
        auto& own = tickets[static_cast<size_t>(examples[i].hash % 50 == 0)];
        own.insert(own.end(), 1 + std::bit_width(examples[i].work) / 2, i);
    }
    const auto trainer = std::make_unique<Trainer>();
    if (std::string(arguments[1]) != "-") trainer->read(arguments[1]);
    const auto samples = static_cast<size_t>(std::stod(arguments[3]) * 1e6);
    std::mt19937_64 random(2);
    std::array<const Example*, 8> queue{};
    queue.fill(&examples[tickets[0][0]]);
    double surprise = 0;
    for (size_t sample = 0; sample < samples; ++sample) {
        const float rate = 1 - static_cast<float>(sample) / static_cast<float>(samples + 1);
        const Example*& slot = queue[sample % queue.size()];
        surprise += 1e-5 * (trainer->step(*slot, rate) - surprise);
        slot = &examples[tickets[0][random() % tickets[0].size()]];
        __builtin_prefetch(slot);
        __builtin_prefetch(reinterpret_cast<const char*>(slot) + 64);
        trainer->prefetch(*queue[(sample + 2) % queue.size()]);
    }
    double held_out = 0;
    for (const uint32_t i : tickets[1])
        held_out += trainer->step(examples[i], 0) / static_cast<double>(tickets[1].size());
    std::cout << examples.size() << " nodes; surprise " << surprise << " in training, " << held_out << " held out\n";
    trainer->write(arguments[2]);
}
