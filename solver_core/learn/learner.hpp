// Trains networks on the examples of a search while it runs.
//
// Each training goes on from the last, on the new examples and on a sample of the old. The examples of one node in
// sixteen are held back from it. They decide whether its network replaces the current one, and are trained on later.
// Trainings are scheduled by expansions, so one thread and one seed still give one search.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "learn/model.hpp"
#include "learn/replay.hpp"

namespace sprouts {

class Learner {
public:
    // The part of a worker's memory that a learner beside it takes, or 0 if there is too little to learn.
    static size_t memory_for(size_t memory, bool misere);

    // `network` is the one that the search starts with, or null.
    Learner(bool misere, size_t memory, uint64_t seed, std::shared_ptr<const Network> network);

    // Adds the examples that came from this many expansions. Throws std::invalid_argument if they are damaged.
    void add(std::string_view examples, uint64_t expansions);
    [[nodiscard]] bool is_due() const;
    // Trains once, and returns whether that gave a new current network.
    bool train(const Flag& stop);

    [[nodiscard]] const std::shared_ptr<const Network>& current() const { return current_; }
    // How many examples the learner has trained on.
    [[nodiscard]] uint64_t examples() const { return examples_; }
    // The current network's mean misfit, on the examples that were last held back.
    [[nodiscard]] float held_back_loss() const { return held_back_loss_; }

private:
    using Words = std::vector<Feature>;

    bool misere_;
    size_t memory_;
    uint64_t seed_;
    std::shared_ptr<const Network> current_;
    bool began_with_network_;
    // These two are made at the first training.
    std::unique_ptr<Model> model_;
    std::unique_ptr<Replay> replay_;
    Words waiting_;
    Words held_back_;
    uint64_t expansions_ = 0;
    uint64_t trained_at_ = 0;  // expansions
    uint64_t examples_ = 0;
    float held_back_loss_ = 0;
};

// A batch as words, and the examples in those. Both throw std::invalid_argument if it is damaged.
std::vector<Feature> words_of(std::string_view batch);
std::vector<ExampleView> examples_in(std::span<const Feature> batch);

}  // namespace sprouts
