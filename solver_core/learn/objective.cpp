#include "learn/objective.hpp"

#include <algorithm>
#include <cmath>

#include "guess/numbers.hpp"

namespace sprouts {
namespace {

constexpr float kLn2 = 0.6931472F;
// The weights of the two costs. That of the values is 1.
constexpr float kWinWeight = 0.1F;
constexpr float kLossWeight = 1.0F;
// The scale of the logistic distribution of a loss's cost, in bits.
constexpr float kLossSpread = 1.2F;
// A rare win costs thousands of times the mean, so past this many bits over it the slope grows no more.
constexpr float kMostExcess = 3.6F;

// These two are good to six digits and, unlike the library's, the same on every processor.
float power_of_2(float x) {
    x = std::clamp(x, -60.0F, 60.0F);
    const float whole = std::floor(x + 0.5F);
    const float y = (x - whole) * kLn2;
    return rough_exp2(whole) * (1 + y * (1 + y * (1.0F / 2 + y * (1.0F / 6 + y * (1.0F / 24 + y * (1.0F / 120))))));
}

float natural_log(float x) {
    const float whole = std::floor(rough_log2(x) + 0.6F);
    const float near_one = x / rough_exp2(whole);
    const float y = (near_one - 1) / (near_one + 1);
    const float square = y * y;
    return whole * kLn2 + 2 * y * (1 + square * (1.0F / 3 + square * (1.0F / 5 + square * (1.0F / 7))));
}

using Odds = std::array<float, kGuessedValues>;

// Relative to the likeliest value.
Odds odds_of(const Prediction& prediction) {
    const float top = *std::max_element(prediction.begin(), prediction.begin() + kGuessedValues);
    Odds odds{};
    for (size_t value = 0; value < odds.size(); ++value) odds[value] = power_of_2(prediction[value] - top);
    return odds;
}

float sum_of(const Odds& odds, unsigned values) {
    float sum = 0;
    for (size_t value = 0; value < odds.size(); ++value) sum += (values >> value & 1) != 0 ? odds[value] : 0;
    return sum;
}

// The surprise at the value being among these.
void fit_values(const Odds& odds, unsigned values, float weight, Misfit& found) {
    const float all = sum_of(odds, 0xff);
    const float allowed = sum_of(odds, values);
    found.total += weight * natural_log(all / allowed);
    for (size_t value = 0; value < odds.size(); ++value)
        found.slopes[value] += weight * kLn2 * odds[value] * (1 / all - ((values >> value & 1) != 0 ? 1 / allowed : 0));
}

// The costs of wins are added up, so their mean is wanted: this is the exponential distribution's likelihood.
void fit_win(float bits, const Example& example, float weight, Misfit& found) {
    const float excess = natural_log(example.work - example.earlier_work) / kLn2 - bits;
    const float bounded = std::min(excess, kMostExcess);
    const float ratio = power_of_2(bounded);
    const float settled = example.is_settled() ? 1 : 0;
    found.total += weight * (ratio * (1 + (excess - bounded) * kLn2) - settled * (excess * kLn2 + 1));
    found.slopes[kWinCost] = weight * kLn2 * (settled - ratio);
}

// The costs of losses are compared, so their median is wanted: they are taken to be log-logistic.
void fit_loss(float bits, const Example& example, float weight, Misfit& found) {
    const auto error_at = [&](float work) { return (natural_log(work) / kLn2 - bits) / kLossSpread; };
    // Adds a multiple of the surprise at an error above this one, or with a `sign` of -1, below it.
    const auto add_tail = [&](float error, float sign, float multiple) {
        const float ratio = power_of_2(sign * error / kLn2);
        found.total += weight * multiple * natural_log(1 + ratio);
        found.slopes[kLossCost] -= weight * multiple * sign * ratio / (1 + ratio) / kLossSpread;
    };
    const float error = error_at(example.work);
    add_tail(error, 1, 1);
    if (example.is_settled()) add_tail(error, -1, 1);
    if (example.earlier_work > 0) add_tail(error_at(example.earlier_work), 1, -1);
}

}  // namespace

float score_in(const Prediction& prediction, const Example& example) {
    const Odds odds = odds_of(prediction);
    return static_cast<float>(std::min(score_of(odds[example.output] / sum_of(odds, 0xff)), kMostScore));
}

Misfit misfit(const Prediction& prediction, const Example& example, float cost_weight) {
    Misfit found;
    const Odds odds = odds_of(prediction);
    const unsigned own = 1U << example.output;
    // The odds of an open couple come from looking ahead, so they teach as well as a value does, and are far commoner.
    if (!example.is_settled() && (example.open & ~own) != 0) {
        fit_values(odds, own, example.odds, found);
        fit_values(odds, example.open & ~own, 1 - example.odds, found);
    } else {
        fit_values(odds, example.open, 1, found);
    }
    cost_weight *= static_cast<float>(example.stands_for);
    if (example.odds < 0.2F) fit_win(prediction[kWinCost], example, kWinWeight * cost_weight, found);
    if (example.odds > 0.5F) fit_loss(prediction[kLossCost], example, kLossWeight * cost_weight, found);
    return found;
}

}  // namespace sprouts
