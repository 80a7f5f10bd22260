#include "learn/learner.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "guess/options.hpp"

namespace sprouts {
namespace {

// The expansions before the first training: with a network, so that short runs pay nothing, and without one.
constexpr float kFirstWait = 100'000;
constexpr float kFirstWaitWithout = 10'000;
// Later ones wait for this share of the expansions so far, up to the most.
constexpr float kWaitShare = 0.25F;
constexpr float kMostWait = 200'000;
constexpr float kFreshPasses = 1;
constexpr float kOldPasses = 1.5F;
constexpr size_t kBatchSize = 256;
constexpr unsigned kHeldBackOneIn = 16;

// Beside the model, there are the current network, the new one, and copies on their way to the search and the store.
constexpr size_t kNetworkCopies = 4;
// For examples: half of it for those that are kept, and the rest for those that wait.
constexpr size_t kLeastExampleBytes = size_t{16} << 20;
constexpr size_t kMostExampleBytes = size_t{1} << 30;

Network::Shape shape_for(bool misere) {
    if (misere) return {17, 128, 64, 128};
    return {16, 64, 0, 32};
}

size_t fixed_bytes(bool misere) {
    const Network::Shape shape = shape_for(misere);
    return Model::bytes_for(shape) + kNetworkCopies * (size_t{shape.width} << shape.slot_bits);
}

size_t example_bytes(size_t memory, bool misere) {
    return std::max(memory - std::min(memory, fixed_bytes(misere)), kLeastExampleBytes);
}

bool is_sound(const Example& example) {
    const auto within = [](float number, float most) { return number >= 0 && number <= most; };
    return std::ranges::all_of(example.sizes, [&](float size) { return within(size, 1e6F); }) &&
           within(example.work - 1, 1e18F) && within(example.earlier_work, example.work) &&
           example.earlier_work < example.work && within(example.odds, 1) && example.open != 0 &&
           example.output < kGuessedValues;
}

}  // namespace

std::vector<Feature> words_of(std::string_view batch) {
    if (batch.size() % sizeof(Feature) != 0) throw std::invalid_argument("a batch of examples is damaged");
    std::vector<Feature> words(batch.size() / sizeof(Feature));
    std::ranges::copy(batch, reinterpret_cast<char*>(words.data()));
    return words;
}

std::vector<ExampleView> examples_in(std::span<const Feature> batch) {
    std::vector<ExampleView> found;
    while (!batch.empty()) {
        const ExampleView view{batch.data()};
        if (batch.size() < Example::kWords || batch.size() < view.head().words() || !is_sound(view.head()))
            throw std::invalid_argument("a batch of examples is damaged");
        found.push_back(view);
        batch = batch.subspan(view.head().words());
    }
    return found;
}

size_t Learner::memory_for(size_t memory, bool misere) {
    const size_t wanted = fixed_bytes(misere) + std::clamp(memory / 8, kLeastExampleBytes, kMostExampleBytes);
    return wanted <= memory / 2 ? wanted : 0;
}

Learner::Learner(bool misere, size_t memory, uint64_t seed, std::shared_ptr<const Network> network)
    : misere_(misere),
      memory_(memory),
      seed_(seed),
      current_(std::move(network)),
      began_with_network_(current_ != nullptr) {}

void Learner::add(std::string_view examples, uint64_t expansions) {
    const Words batch = words_of(examples);
    const size_t most_words = example_bytes(memory_, misere_) / 4 / sizeof(Feature);
    for (const ExampleView view : examples_in(batch)) {
        if (waiting_.size() + held_back_.size() > most_words) break;
        Words& words = view.head().lot % kHeldBackOneIn == 0 ? held_back_ : waiting_;
        words.insert(words.end(), view.words, view.words + view.head().words());
    }
    expansions_ += expansions;
}

bool Learner::is_due() const {
    const float least = began_with_network_ ? kFirstWait : kFirstWaitWithout;
    const float wait = std::max(least, std::min(kWaitShare * static_cast<float>(trained_at_), kMostWait));
    return static_cast<float>(expansions_ - trained_at_) >= wait && !held_back_.empty();
}

bool Learner::train(const Flag& stop) {
    if (!model_) {
        model_ =
            current_ ? std::make_unique<Model>(*current_, seed_) : std::make_unique<Model>(shape_for(misere_), seed_);
        replay_ = std::make_unique<Replay>(example_bytes(memory_, misere_) / 2, seed_);
    }
    trained_at_ = expansions_;
    for (const ExampleView view : examples_in(waiting_)) {
        model_->meet(view.features());
        replay_->add(view);
        ++examples_;
    }
    // A new model needs more passes to get anywhere.
    const float youth = began_with_network_ ? 0 : 1e5F / (1e4F + static_cast<float>(examples_));
    const std::vector<Model::Sample> samples = replay_->draw(kFreshPasses, kOldPasses + youth);
    waiting_ = std::exchange(held_back_, {});
    for (size_t first = 0; first < samples.size(); first += kBatchSize) {
        if (stop.load(std::memory_order_relaxed)) return false;
        const float left = 1 - static_cast<float>(first) / static_cast<float>(samples.size());
        const float rate = (0 + left * 1) * (began_with_network_ ? 0.5F : 1);
        model_->train(std::span(samples).subspan(first, std::min(kBatchSize, samples.size() - first)), rate);
    }
    auto rival = std::make_shared<const Network>(model_->rounded());
    last_new = mean_misfit(*rival, waiting_);
    const float loss = last_new.total();
    if (current_) held_back_loss_ = (last_old = mean_misfit(*current_, waiting_)).total();
    if (samples.empty() || (current_ && !(loss < held_back_loss_))) return false;
    current_ = std::move(rival);
    held_back_loss_ = loss;
    return true;
}

Misfit Learner::mean_misfit(const Network& network, const Words& examples) const {
    LandCodes codes;
    Misfit sum;
    float count = 0;
    for (const ExampleView view : examples_in(examples)) {
        const float draws =
            static_cast<float>(1 + std::min<size_t>(3, std::bit_width(static_cast<uint64_t>(view.head().work)) / 3));
        const Misfit found = misfit(predict(network, view, codes), view.head(), 1 / draws);
        sum.value += draws * found.value;
        sum.win_cost += draws * found.win_cost;
        sum.loss_cost += draws * found.loss_cost;
        count += draws;
    }
    sum.value /= count;
    sum.win_cost /= count;
    sum.loss_cost /= count;
    return sum;
}

}  // namespace sprouts
