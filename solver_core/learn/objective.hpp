// How wrong a network's outputs are about an example, and which way they should move.
#pragma once

#include <array>

#include "guess/example.hpp"
#include "guess/network.hpp"

namespace sprouts {

// The logarithms, to base 2, of the odds of each value and of the expansions that a win and a loss take. The costs
// include their terms.
using Prediction = std::array<float, kLossCost + 1>;

struct Misfit {
    float total = 0;      // the weighted negative log-likelihoods of the value and of the cost
    Prediction slopes{};  // of the total
};

// How unlikely the example's couple looks to be lost, up to kMostScore. The cost of a win has a term for it.
float score_in(const Prediction& prediction, const Example& example);

// `cost_weight` undoes the sampling that drew the example, which would bias the costs.
Misfit misfit(const Prediction& prediction, const Example& example, float cost_weight);

}  // namespace sprouts
