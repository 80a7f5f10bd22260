// What a node looks like before it is searched: the odds of each value, and the cost of a proof. A guess only orders
// the search.
//
// Both come from a network, which learn/ trains on the solver's own searches. Without one, they go by size and the
// number of moves alone.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "base/masks.hpp"
#include "guess/network.hpp"
#include "guess/numbers.hpp"
#include "guess/parameters.hpp"

namespace sprouts {

struct Guess {
    using Scores = std::array<Score, kGuessedValues>;

    ProofNumbers base;  // before the factors for the odds and the heap
    Scores scores;      // of each value; all zero for no opinion
    uint32_t shape;     // see Measures
    Analogy analogy{};

    [[nodiscard]] bool has_opinion() const { return std::bit_cast<uint64_t>(scores) != 0; }
    // These take it as given that the values in `wins` are ruled out.
    [[nodiscard]] unsigned likeliest(uint32_t wins) const;
    [[nodiscard]] Score score(unsigned heap, uint32_t wins) const;
};

class Guesser {
public:
    struct alignas(64) FeatureSum {
        Units total;
    };

    // The network may be null.
    Guesser(const SearchParameters& parameters, std::shared_ptr<const Network> network);

    // How many examples the network was trained on.
    [[nodiscard]] uint64_t examples() const { return network_ != nullptr ? network_->shape().examples : 0; }

    void prefetch(std::span<const Feature> features, const LandCodes& codes) const;
    // A guess is made in two steps, which is quicker for many nodes: see Network::add_up.
    void begin(std::span<const Feature> features, LandCodes& codes, FeatureSum& sum) const;
    [[nodiscard]] Guess finish(const Measures& measures, Analogy analogy, FeatureSum& sum) const;

    // The first evaluation of a couple that has not been searched. Its loss number already includes the factor `doubt`.
    [[nodiscard]] Evaluation evaluate(const Guess& guess, unsigned heap, uint32_t wins) const;
    // The score of a searched couple. `odds` is the chance that none of its options is lost.
    [[nodiscard]] Score revised_score(const Guess& guess, unsigned heap, uint32_t wins, float odds) const;
    // The factor by which a couple that is unlikely to be lost looks dearer to show lost.
    [[nodiscard]] float doubt(Score score) const { return doubts_[score]; }

private:
    SearchParameters parameters_;
    std::shared_ptr<const Network> network_;
    float network_weight_ = 0;                                 // from 0 to 1: see `grown_examples`
    std::array<float, 256> doubts_{};                          // by score
    std::array<float, 256> win_factors_{};                     // by score
    std::array<ProofNumbers, kGuessedValues> heap_factors_{};  // by heap
};

}  // namespace sprouts
