#include "learn/model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/hash.hpp"
#include "guess/numbers.hpp"
#include "learn/vectors.hpp"

namespace sprouts {
namespace {

// Typical sizes and their spreads.
constexpr Sizes kSizeMeans{35, 25, 7, 12};
constexpr Sizes kSizeSpreads{20, 15, 2, 6};
// The places of a cost's terms.
constexpr size_t kByHeap = kSizeTerms;
constexpr size_t kByScore = kByHeap + kGuessedValues;
constexpr size_t kTerms = kByScore + 1;
constexpr float kLargestVector = 127.0F / 32;
// The search rounds a land's code down to 32nds, so half of one is added first.
constexpr float kCodeRounding = 1.0F / 64;

// Past about kSettlingExamples, the layers' learning rate falls as 1 / sqrt(examples), down to kLeastRateShare of
// kDenseRate.
constexpr float kDenseRate = 0.0004F;
constexpr float kSettlingExamples = 5e5F;
constexpr float kLeastRateShare = 0.1F;
constexpr float kTermsRateFactor = 3;
constexpr float kVectorRate = 0.3F;
// Adagrad's sum of squares for a new vector. The sum stops at kMostSquares, so that a common feature can follow the
// search to new sizes.
constexpr float kFirstSquares = 4;
constexpr float kMostSquares = 1e5F;
// A network keeps the logarithms of those sums, as its slots' firmness.
constexpr float kFirmnessPerBit = 4;
// New positions have more features that the network does not know. So training hides this many in 256 of the rare ones.
constexpr uint64_t kHiddenOf256 = 25;
// A feature is trained once it has kLeastVotes. Votes stop at kMostVotes, so that even a common feature can be
// replaced.
constexpr uint8_t kLeastVotes = 3;
constexpr uint8_t kMostVotes = 64;

size_t whole_rows(size_t rows) { return (rows + kRowsTogether - 1) / kRowsTogether * kRowsTogether; }

// Summed in lanes, which vectors can do in the same order.
float sum_of_squares(const float* row, size_t width) {
    std::array<float, 16> lanes{};
    for (size_t at = 0; at < width; at += lanes.size()) {
        for (size_t i = 0; i < lanes.size(); ++i) lanes[i] += row[at + i] * row[at + i];
    }
    float sum = 0;
    for (const float lane : lanes) sum += lane;
    return sum;
}

}  // namespace

Model::Model(const Network::Shape& shape, uint64_t seed)
    : shape_(shape),
      random_(seed),
      slots_(size_t{1} << shape.slot_bits),
      vectors_(slots_.size() * shape.width * sizeof(float)),
      rounded_vectors_(slots_.size() * shape.width, 0),
      top_(shape.width, shape.hidden, kOutputs),
      terms_(2 * kTerms) {
    if (shape.land_hidden > 0) {
        land_.emplace(shape.width, shape.land_hidden, shape.width);
        land_->first.randomise(random_, 1.2F);
        land_->second.randomise(random_, 0.2F);
    }
    top_.first.randomise(random_, 1.2F);
    top_.second.randomise(random_, 0.85F);
    for (size_t at = 0; at < top_.second.weights.values.size(); ++at) {
        if (at % kOutputs >= kGuessedValues) top_.second.weights.values[at] = 0;
    }
    top_.second.bias.values[kWinCost] = 1;
    top_.second.bias.values[kLossCost] = 5;
    std::fill_n(&terms_.values[kTerms], kSizeTerms, 0.7F);
}

Model::Model(const Network& network, uint64_t seed) : Model(network.shape(), seed) {
    std::ranges::copy(network.vectors(), rounded_vectors_.begin());
    for (size_t slot = 1; slot < slots_.size(); ++slot) {
        const auto vector = network.vectors().subspan(slot * shape_.width, shape_.width);
        const uint8_t firmness = network.firmness()[slot];
        if (firmness == 0) continue;
        const float squares = rough_exp2(static_cast<float>(firmness) / kFirmnessPerBit);
        slots_[slot] = {network.tags()[slot], std::min(firmness, kMostVotes), false, squares};
        std::ranges::transform(vector, vector_at(slot), [](int8_t part) { return static_cast<float>(part) / 32; });
    }
    if (land_) {
        land_->read(network.land_layers());
        for (float& bias : land_->second.bias.values) bias -= kCodeRounding;
    }
    top_.read(network.layers());
    for (const unsigned output : {kWinCost, kLossCost}) {
        const CostTerms& given = output == kWinCost ? network.win : network.loss;
        float* terms = &terms_.values[(output - kWinCost) * kTerms];
        for (size_t size = 0; size < kSizeTerms; ++size) {
            terms[size] = given.by_size[size] * kSizeSpreads[size];
            top_.second.bias.values[output] += given.by_size[size] * kSizeMeans[size];
        }
        std::ranges::copy(given.by_heap, terms + kByHeap);
        terms[kByScore] = given.by_score * kMostScore;
    }
}

size_t Model::bytes_for(const Network::Shape& shape) {
    return (sizeof(Slot) + shape.width * (sizeof(float) + 1)) << shape.slot_bits;
}

std::string Model::rounded() {
    with_widest_vectors([&] {
        for (size_t slot = 0; slot < slots_.size(); ++slot) {
            if (!std::exchange(slots_[slot].is_changed, false)) continue;
            const auto round = [](float part) { return static_cast<char>(static_cast<int>(32 * part + 128.5F) - 128); };
            std::transform(vector_at(slot), vector_at(slot + 1), &rounded_vectors_[slot * shape_.width], round);
        }
    });
    std::string bytes;
    bytes.reserve(rounded_vectors_.size() + 3 * slots_.size() + (size_t{1} << 17));
    for (const uint32_t number : {shape_.slot_bits, shape_.width, shape_.land_hidden, shape_.hidden})
        append_bytes(number, bytes);
    append_bytes(shape_.examples, bytes);
    bytes.resize(sizeof shape_);
    bytes += rounded_vectors_;
    for (const Slot& slot : slots_) append_bytes(slot.squares > 0 ? slot.tag : uint16_t{0}, bytes);
    if (land_) land_->write(Floats(shape_.width, kCodeRounding), bytes);
    std::array<CostTerms, 2> costs{};
    Floats more_bias(kOutputs);
    for (size_t cost = 0; cost < costs.size(); ++cost) {
        const float* terms = &terms_.values[cost * kTerms];
        for (size_t size = 0; size < kSizeTerms; ++size) {
            costs[cost].by_size[size] = terms[size] / kSizeSpreads[size];
            more_bias[kWinCost + cost] -= costs[cost].by_size[size] * kSizeMeans[size];
        }
        std::copy_n(terms + kByHeap, kGuessedValues, costs[cost].by_heap.begin());
        costs[cost].by_score = terms[kByScore] / kMostScore;
    }
    top_.write(more_bias, bytes);
    append_bytes(costs, bytes);
    for (const Slot& slot : slots_)
        bytes += static_cast<char>(slot.squares > 0 ? kFirmnessPerBit * rough_log2(slot.squares) + 0.5F : 0);
    return bytes;
}

void Model::meet(std::span<const Feature> features) {
    ++shape_.examples;
    for (const Feature feature : features) {
        const size_t place = slot_of(feature);
        if (place == 0) continue;
        Slot& slot = slots_[place];
        if (slot.tag == static_cast<uint16_t>(feature)) {
            if (slot.votes < kMostVotes) ++slot.votes;
        } else if (slot.votes > 1) {
            --slot.votes;
        } else {
            const bool had_vector = slot.squares > 0;
            if (had_vector) std::fill_n(vector_at(place), shape_.width, 0.0F);
            slot = {static_cast<uint16_t>(feature), 1, slot.is_changed || had_vector, 0};
        }
        if (slot.squares == 0 && slot.votes >= kLeastVotes) slot.squares = kFirstSquares;
    }
}

void Model::train(std::span<const Sample> batch, float rate) {
    list_uses(batch, true);
    propagate(batch);
    move_vectors(kVectorRate * rate);
    rate *= kDenseRate *
            std::max(kLeastRateShare, 1 / std::sqrt(1 + static_cast<float>(shape_.examples) / kSettlingExamples));
    if (land_) land_->step(rate);
    top_.step(rate);
    terms_.step(rate * kTermsRateFactor, kLargestTerm);
}

std::pair<float, std::vector<Floats>> Model::gradients(std::span<const Sample> batch) {
    list_uses(batch, false);
    const float total = propagate(batch);
    std::vector<Floats> found{Floats(slots_.size() * shape_.width)};
    for (const Use use : uses_) add_row(slopes_of(use), shape_.width, &found[0][size_t{use.slot} * shape_.width]);
    for (const TwoLayers* both : {land_ ? &*land_ : nullptr, &top_}) {
        if (both == nullptr) continue;
        for (const Layer* layer : {&both->first, &both->second})
            found.insert(found.end(), {layer->weights.gradients, layer->bias.gradients});
    }
    found.push_back(terms_.gradients);
    return {total, found};
}

void Model::list_uses(std::span<const Sample> batch, bool hides_some) {
    uses_.clear();
    owners_.clear();
    for (const Sample& sample : batch) {
        prefetch_line(sample.example.words);
        prefetch_line(sample.example.words + 16);
        prefetch_line(sample.example.words + 32);
    }
    const uint64_t hidden = hides_some ? kHiddenOf256 : 0;
    for (uint32_t row = 0; row < batch.size(); ++row) {
        size_t first = uses_.size();
        const uint64_t node_hash = random_();
        for (const Feature feature : batch[row].example.features()) {
            if (feature == kEndOfLand && land_) {
                for (; first < uses_.size(); ++first)
                    uses_[first] = {uses_[first].slot, static_cast<uint32_t>(owners_.size()) & 0x7fffffff, 1};
                owners_.push_back(row);
            }
            const Slot& slot = slots_[slot_of(feature)];
            const bool is_hidden = slot.votes < kMostVotes / 2 && (node_hash * feature) >> 56 < hidden;
            if (slot.tag == static_cast<uint16_t>(feature) && slot.squares > 0 && !is_hidden)
                uses_.push_back({static_cast<uint32_t>(slot_of(feature)), row & 0x7fffffff, 0});
        }
    }
}

// Takes the batch forward through the network, and its slopes back.
float Model::propagate(std::span<const Sample> batch) {
    const size_t width = shape_.width;
    sums_.assign(whole_rows(batch.size()) * width, 0);
    land_sums_.assign(whole_rows(owners_.size()) * width, 0);
    with_widest_vectors([&] {
        constexpr size_t kAhead = 6;
        for (size_t at = 0; at < uses_.size(); ++at) {
            const float* later = vector_at(uses_[std::min(at + kAhead, uses_.size() - 1)].slot);
            for (size_t i = 0; i < width; i += 16) prefetch_line(later + i);
            const Use use = uses_[at];
            add_row(vector_at(use.slot), width, &(use.is_in_land != 0 ? land_sums_ : sums_)[use.row * width]);
        }
    });
    if (land_) land_->forward(land_sums_, codes_);
    for (size_t land = 0; land < owners_.size(); ++land)
        add_row(&codes_[land * width], width, &sums_[owners_[land] * width]);
    top_.forward(sums_, outputs_);

    output_slopes_.assign(outputs_.size(), 0);
    float total = 0;
    for (size_t row = 0; row < batch.size(); ++row)
        total += fit(batch[row], &outputs_[row * kOutputs], &output_slopes_[row * kOutputs]);

    top_.backward(output_slopes_, sum_slopes_);
    code_slopes_.assign(land_sums_.size(), 0);
    for (size_t land = 0; land < owners_.size(); ++land)
        std::copy_n(&sum_slopes_[owners_[land] * width], width, &code_slopes_[land * width]);
    if (land_) land_->backward(code_slopes_, land_slopes_);
    return total;
}

// Adds the terms to one row of outputs, and gives its misfit and their slopes.
float Model::fit(const Sample& sample, const float* outputs, float* slopes) {
    const Example example = sample.example.head();
    Prediction prediction{};
    std::copy_n(outputs, prediction.size(), prediction.begin());
    std::array<std::array<float, kTerms>, 2> inputs{};
    for (size_t size = 0; size < kSizeTerms; ++size)
        inputs[0][size] = (example.sizes[size] - kSizeMeans[size]) / kSizeSpreads[size];
    inputs[0][kByHeap + std::min<size_t>(example.heap, kGuessedValues - 1)] = 1;
    inputs[1] = inputs[0];
    inputs[0][kByScore] = score_in(prediction, example) / kMostScore;
    for (size_t term = 0; term < 2 * kTerms; ++term)
        prediction[kWinCost + term / kTerms] += terms_.values[term] * inputs[term / kTerms][term % kTerms];
    const Misfit found = misfit(prediction, example, sample.cost_weight);
    std::ranges::copy(found.slopes, slopes);
    for (size_t term = 0; term < 2 * kTerms; ++term)
        terms_.gradients[term] += found.slopes[kWinCost + term / kTerms] * inputs[term / kTerms][term % kTerms];
    return found.total;
}

const float* Model::slopes_of(Use use) const {
    return &(use.is_in_land != 0 ? land_slopes_ : sum_slopes_)[size_t{use.row} * shape_.width];
}

void Model::move_vectors(float rate) {
    with_widest_vectors([&, width = shape_.width] {
        const float* last_slopes = nullptr;
        float squares = 0;
        for (const Use use : uses_) {
            const float* slopes = slopes_of(use);
            if (std::exchange(last_slopes, slopes) != slopes)
                squares = sum_of_squares(slopes, width) * 8 / static_cast<float>(width);
            Slot& slot = slots_[use.slot];
            slot.squares = std::min(slot.squares + squares, kMostSquares);
            slot.is_changed = true;
            const float step = rate / std::sqrt(slot.squares);
            float* __restrict vector = vector_at(use.slot);
            for (size_t at = 0; at < width; at += 32) {
                for (size_t i = 0; i < 32; ++i) {
                    const float moved = vector[at + i] - step * slopes[at + i];
                    vector[at + i] = std::min(std::max(moved, -kLargestVector), kLargestVector);
                }
            }
        }
    });
}

Prediction predict(const Network& network, ExampleView view, LandCodes& codes) {
    const Example example = view.head();
    alignas(64) Units total;
    network.add_up(view.features(), codes, total);
    const Outputs outputs = network.outputs_of({}, total);
    Prediction prediction{};
    for (size_t i = 0; i < prediction.size(); ++i) prediction[i] = static_cast<float>(outputs[i]) / (1 << kOutputBits);
    for (const unsigned output : {kWinCost, kLossCost}) {
        const CostTerms& terms = output == kWinCost ? network.win : network.loss;
        for (size_t size = 0; size < kSizeTerms; ++size)
            prediction[output] += terms.by_size[size] * example.sizes[size];
        prediction[output] += terms.by_heap[std::min<size_t>(example.heap, kGuessedValues - 1)];
    }
    prediction[kWinCost] += network.win.by_score * score_in(prediction, example);
    return prediction;
}

}  // namespace sprouts
