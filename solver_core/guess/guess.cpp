#include "guess/guess.hpp"

#include <algorithm>

namespace sprouts {
namespace {

constexpr Score kNoOpinion = 48;
// Added to the network's costs, which are in expansions, to put them on the scale of those that go by size.
constexpr float kLearnedBits = 11;
// A bound on the logarithm of a cost, which keeps sums finite.
constexpr float kMostBits = 60;

float from_bits(float bits) { return rough_exp2(std::clamp(bits, 0.0F, kMostBits)); }

// Turns scores on any scale into ones whose odds add up to one.
Guess::Scores normalised(const std::array<int, kGuessedValues>& raw) {
    float total = 0;
    for (const int score : raw) total += kOdds[score];
    const int excess = score_of(total);
    Guess::Scores scores{};
    std::ranges::transform(raw, scores.begin(), [&](int score) { return clamped_score(score - excess); });
    return scores;
}

}  // namespace

unsigned Guess::likeliest(uint32_t wins) const {
    unsigned best = least_open(wins);
    for (unsigned value = best + 1; value + 1 < kGuessedValues && is_within_reach(wins, value); ++value) {
        if ((wins & win_at(value)) == 0 && scores[value] < scores[best]) best = value;
    }
    return best;
}

Score Guess::score(unsigned heap, uint32_t wins) const {
    if (!has_opinion()) return kNoOpinion;
    const Score alone = scores[std::min(heap, kGuessedValues - 1)];
    if (wins == 0) return alone;
    float open = kOdds[scores.back()];
    for (unsigned value = 0; value + 1 < kGuessedValues; ++value)
        open += (wins & win_at(value)) != 0 ? 0 : kOdds[scores[value]];
    return clamped_score(alone - score_of(open));
}

Guesser::Guesser(const SearchParameters& parameters, std::shared_ptr<const Network> network) : parameters_(parameters) {
    if (parameters.network != 0) network_ = std::move(network);
    network_weight_ = std::min(1.0F, static_cast<float>(examples()) / parameters.grown_examples);
    for (size_t score = 0; score < doubts_.size(); ++score) {
        doubts_[score] =
            rough_exp2(-network_weight_ * parameters.trust * rough_log2(kOdds[score] + parameters.least_odds));
    }
    if (network_ == nullptr) return;
    for (int score = 0; score < std::ssize(win_factors_); ++score) {
        const float bits = network_->win.by_score * static_cast<float>(std::min(score, kMostScore));
        win_factors_[score] = rough_exp2(network_weight_ * parameters.win_learned * bits);
    }
    for (unsigned heap = 0; heap < kGuessedValues; ++heap) {
        const unsigned height = heap / 2 * heap;
        heap_factors_[heap] = {rough_exp2(network_weight_ * parameters.win_learned * network_->win.by_heap[heap]),
                               1 + parameters.heap_cost * static_cast<float>(height)};
    }
}

void Guesser::prefetch(std::span<const Feature> features, const LandCodes& codes) const {
    if (network_ != nullptr) network_->prefetch(features, codes);
}

void Guesser::begin(std::span<const Feature> features, LandCodes& codes, FeatureSum& sum) const {
    if (network_ != nullptr) network_->add_up(features, codes, sum.total, parameters_.vectors != 0);
}

Guess Guesser::finish(const Measures& measures, Analogy analogy, FeatureSum& sum) const {
    if (parameters_.estimates == 0) return {{1, 1}, {}, measures.shape, analogy};
    const Sizes sizes = measures.sizes();
    const float moves = sizes[kByMoves];
    const float complexity = parameters_.life_complexity * sizes[kByLives] +
                             parameters_.norm_complexity * sizes[kByLivesNorm] +
                             parameters_.feature_complexity * sizes[kByFeatures];
    const auto blended = [&](float win, float loss) {
        return ProofNumbers{from_bits(network_weight_ * win + (1 - network_weight_) * (complexity + moves)),
                            from_bits(network_weight_ * loss + (1 - network_weight_) * (complexity + 2 * moves))};
    };
    if (network_ == nullptr) return {blended(0, 0), {}, measures.shape, analogy};

    const Outputs outputs = network_->outputs_of(analogy.features(), sum.total, parameters_.vectors != 0);
    const int64_t top = *std::max_element(outputs.begin(), outputs.begin() + kGuessedValues);
    std::array<int, kGuessedValues> scores{};
    for (unsigned value = 0; value < kGuessedValues; ++value) {
        const int64_t sixteenths = (top - outputs[output_for(value, measures.shift)]) >> (kOutputBits - 4);
        scores[value] = static_cast<int>(std::min<int64_t>(sixteenths, 255));
    }
    const auto learned = [&](unsigned output, const CostTerms& terms) {
        float bits = kLearnedBits + static_cast<float>(outputs[output]) / (1 << kOutputBits);
        for (size_t term = 0; term < sizes.size(); ++term) bits += terms.by_size[term] * sizes[term];
        return bits;
    };
    const float win = parameters_.win_learned * learned(kWinCost, network_->win) +
                      parameters_.win_complexity * complexity + parameters_.win_moves * moves + parameters_.win_bits;
    const float loss = parameters_.loss_learned * learned(kLossCost, network_->loss) +
                       parameters_.loss_complexity * complexity + parameters_.loss_moves * moves +
                       parameters_.loss_bits;
    return {blended(win, loss), normalised(scores), measures.shape, analogy};
}

Evaluation Guesser::evaluate(const Guess& guess, unsigned heap, uint32_t wins) const {
    if (!guess.has_opinion()) return {guess.base, kNoOpinion};
    const Score score = guess.score(heap, wins);
    const ProofNumbers factors = heap_factors_[std::min(heap, kGuessedValues - 1)];
    return {{guess.base.win * win_factors_[score] * factors.win, guess.base.loss * doubts_[score] * factors.loss},
            score};
}

Score Guesser::revised_score(const Guess& guess, unsigned heap, uint32_t wins, float odds) const {
    if (!guess.has_opinion()) return 0;
    const auto log_ratio = [](float chance) { return rough_log2(chance / (1 - chance)); };
    const float ratio =
        rough_exp2(parameters_.guess_weight * log_ratio(std::max(kOdds[guess.score(heap, wins)], 1e-4F)) +
                   parameters_.options_weight * log_ratio(std::clamp(odds, 1e-6F, 0.999F)));
    return clamped_score(score_of(ratio / (1 + ratio)));
}

}  // namespace sprouts
