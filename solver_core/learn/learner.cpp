#include "learn/learner.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace sprouts {
namespace {

// The least expansions before a training. A search that starts with a network waits longer, so short runs pay nothing.
constexpr uint64_t kLeastWait = 100'000;
constexpr uint64_t kLeastWaitWithout = 10'000;
// With no starting network, the wait is expansions / kWaitOneIn, kept between the two above.
constexpr uint64_t kWaitOneIn = 10;
// A training takes each new example once, and kOldPasses old ones for each. More passes make the network surer, and
// worse on new positions. But a young network needs more: kYouth / (examples + kYouth / 10).
constexpr float kOldPasses = 0.5F;
constexpr float kYouth = 1e5F;
constexpr size_t kBatchSize = 256;
constexpr unsigned kHeldBackOneIn = 16;

// Beside the model, there are the current network, the new one, and copies on their way to the search and the store.
constexpr size_t kNetworkCopies = 4;
// The memory for examples: half of it for those that are kept, and the rest for those that wait.
constexpr size_t kLeastExampleBytes = size_t{16} << 20;
constexpr size_t kMostExampleBytes = size_t{1} << 30;

Network::Shape shape_for(bool misere) {
    return misere ? Network::Shape{17, 128, 64, 128} : Network::Shape{17, 64, 0, 32};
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

// Each example counts as often as training would draw it.
float mean_misfit(const Network& network, std::span<const Feature> examples) {
    LandCodes codes;
    float sum = 0;
    float count = 0;
    for (const ExampleView view : examples_in(examples)) {
        const float draws = Replay::draws(Replay::tier_of(view.head()));
        sum += draws * misfit(predict(network, view, codes), view.head(), 1 / draws).total;
        count += draws;
    }
    return sum / count;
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
        const bool is_held_back = view.head().node_hash % kHeldBackOneIn == 0;
        Words& words = is_held_back ? held_back_ : waiting_;
        if (words.size() < (is_held_back ? most_words / kHeldBackOneIn : most_words))
            words.insert(words.end(), view.words, view.words + view.head().words());
    }
    expansions_ += expansions;
}

bool Learner::is_due() const {
    const uint64_t wait =
        began_with_network_ ? kLeastWait : std::clamp(trained_at_ / kWaitOneIn, kLeastWaitWithout, kLeastWait);
    return expansions_ - trained_at_ >= wait && !held_back_.empty();
}

bool Learner::train(const Flag& stop) {
    if (held_back_.empty()) return false;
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
    const float youth = kYouth / (kYouth / 10 + static_cast<float>(model_->examples()));
    const std::vector<Model::Sample> samples = replay_->draw(kOldPasses + youth);
    waiting_ = std::exchange(held_back_, {});
    for (size_t first = 0; first < samples.size(); first += kBatchSize) {
        if (stop.load(std::memory_order_relaxed)) return false;
        const float rate = 1 - static_cast<float>(first) / static_cast<float>(samples.size());
        model_->train(std::span(samples).subspan(first, std::min(kBatchSize, samples.size() - first)), rate);
    }
    auto rival = std::make_shared<const Network>(model_->rounded());
    const float loss = mean_misfit(*rival, waiting_);
    if (current_) held_back_loss_ = mean_misfit(*current_, waiting_);
    if (samples.empty() || (current_ && !(loss < held_back_loss_))) return false;
    current_ = std::move(rival);
    held_back_loss_ = loss;
    return true;
}

}  // namespace sprouts
