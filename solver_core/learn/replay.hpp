// The examples that a learner keeps, to train on again.
//
// Costly couples are rare and matter most. So examples are kept in tiers by their work: each tier has the same room,
// so the costly ones are kept longer, and they are drawn more often too.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <memory>
#include <vector>

#include "guess/options.hpp"
#include "learn/model.hpp"

namespace sprouts {

class Replay {
public:
    Replay(size_t bytes, uint64_t seed) : random_(seed) {
        for (auto& tier : tiers_) tier = std::make_unique<Tier>(bytes / kTiers);
    }

    // The oldest of its tier make room for it.
    void add(ExampleView view) {
        const Example example = view.head();
        const size_t grade = std::bit_width(static_cast<uint64_t>(example.work)) / 3;
        tiers_[std::min(grade, kTiers - 1)]->add({view.words, example.words()});
    }

    // In random order: those added since the last call, each as often as its tier is drawn, and this many times as
    // many from all that are kept. They are valid until the next `add`.
    std::vector<Model::Sample> draw(float fresh_passes, float old_passes) {
        std::vector<Model::Sample> samples;
        double fresh = 0;
        double kept = 0;
        for (size_t grade = 0; grade < kTiers; ++grade) {
            Tier& tier = *tiers_[grade];
            tier.fresh = std::min(tier.fresh, tier.examples.size());
            fresh += draws(grade) * static_cast<double>(tier.fresh);
            kept += draws(grade) * static_cast<double>(tier.examples.size());
        }
        for (size_t grade = 0; grade < kTiers && kept > 0; ++grade) {
            Tier& tier = *tiers_[grade];
            const size_t size = tier.examples.size();
            const auto take = [&](size_t place) {
                samples.push_back({{tier.examples[place]}, std::pow(draws(grade), -1.0F)});
            };
            const auto new_ones = static_cast<size_t>(fresh_passes * draws(grade) * static_cast<float>(tier.fresh));
            for (size_t i = 0; i < new_ones; ++i) take(size - 1 - i % tier.fresh);
            const auto old_ones =
                static_cast<size_t>(old_passes * fresh * draws(grade) * static_cast<double>(size) / kept);
            for (size_t i = 0; i < old_ones; ++i) take(scaled(random_(), size));
            tier.fresh = 0;
        }
        // The library's shuffle differs between compilers.
        for (size_t left = samples.size(); left > 1; --left)
            std::swap(samples[left - 1], samples[scaled(random_(), left)]);
        return samples;
    }

    static float draws(size_t grade) { return 1 + 1 * static_cast<float>(grade); }

private:
    static constexpr size_t kTiers = 4;

    // A ring of words.
    struct Tier {
        explicit Tier(size_t bytes) : pages(bytes) {}

        void add(std::span<const Feature> words) {
            auto* first = reinterpret_cast<Feature*>(pages.data());
            const size_t room = pages.size() / sizeof(Feature);
            if (words.size() > room) return;
            const auto drop_up_to = [&](size_t place) {
                while (!examples.empty() && examples.front() >= first + end && examples.front() < first + place)
                    examples.pop_front();
            };
            if (end + words.size() > room) {
                drop_up_to(room);
                end = 0;
            }
            drop_up_to(end + words.size());
            std::ranges::copy(words, first + end);
            examples.push_back(first + end);
            end += words.size();
            ++fresh;
        }

        Pages pages;
        size_t end = 0;
        std::deque<const Feature*> examples;  // the oldest first
        size_t fresh = 0;
    };

    Random random_;
    std::array<std::unique_ptr<Tier>, kTiers> tiers_;
};

}  // namespace sprouts
