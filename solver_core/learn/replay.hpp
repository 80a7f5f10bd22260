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

#include "learn/model.hpp"

namespace sprouts {

class Replay {
public:
    Replay(size_t bytes, uint64_t seed) : random_(seed) {
        for (auto& tier : tiers_) tier = std::make_unique<Tier>(bytes / kTiers);
    }

    static size_t tier_of(const Example& example) {
        return std::min<size_t>(std::bit_width(static_cast<uint64_t>(example.work)) / 3, kTiers - 1);
    }
    // How often an example of this tier is drawn, relative to one of the cheapest tier.
    static float draws(size_t tier) { return 1 + static_cast<float>(tier) / 2; }

    // Adds an example. The oldest examples of its tier are dropped to make room.
    void add(ExampleView view) { tiers_[tier_of(view.head())]->add({view.words, view.head().words()}); }

    // A shuffled sample for one training. It has each example added since the last call, as often as its tier is drawn,
    // and `old_passes` times as many from all that are kept. The samples are valid until the next `add`.
    std::vector<Model::Sample> draw(float old_passes) {
        float fresh = 0;
        float kept = 0;
        for (size_t place = 0; place < kTiers; ++place) {
            fresh += draws(place) * static_cast<float>(tiers_[place]->fresh);
            kept += draws(place) * static_cast<float>(tiers_[place]->examples.size());
        }
        std::vector<Model::Sample> samples;
        for (size_t place = 0; place < kTiers && kept > 0; ++place) {
            Tier& tier = *tiers_[place];
            const size_t size = tier.examples.size();
            const auto take = [&](size_t at) { samples.push_back({{tier.examples[at]}, 1 / draws(place)}); };
            const auto new_ones = static_cast<size_t>(draws(place) * static_cast<float>(tier.fresh));
            const auto old_ones =
                static_cast<size_t>(old_passes * fresh * draws(place) * static_cast<float>(size) / kept);
            for (size_t i = 0; i < new_ones; ++i) take(size - 1 - i % tier.fresh);
            for (size_t i = 0; i < old_ones; ++i) take(scaled(random_(), size));
            tier.fresh = 0;
        }
        // The library's shuffle differs between compilers.
        for (size_t left = samples.size(); left > 1; --left)
            std::swap(samples[left - 1], samples[scaled(random_(), left)]);
        return samples;
    }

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
            fresh = std::min(fresh + 1, examples.size());
        }

        Pages pages;
        size_t end = 0;
        std::deque<const Feature*> examples;  // the oldest first
        size_t fresh = 0;                     // of those, the ones that have not been drawn
    };

    Random random_;
    std::array<std::unique_ptr<Tier>, kTiers> tiers_;
};

}  // namespace sprouts
