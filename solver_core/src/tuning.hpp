// Every constant that only tunes the search. None can change a value.
#pragma once

#include <cstdint>

namespace sprouts {

// A technique to leave out, so that the benchmark can measure what it is worth.
enum class Without : uint8_t {
    nothing,
    analogy,
    network,
    estimates,
    rewrites,
    early_exit,
    kept_children,
    prefetch,
    vectors
};

}  // namespace sprouts

namespace sprouts::tuning {

// The search stays below an option until it looks this much dearer than the next, so as not to flit between the two.
constexpr float kOvershoot = 1.25F;
// Each thread that is below an option makes it look dearer by this share.
constexpr float kCrowding = 1.0F;

// A new node with m moves starts at (1 + m)^2 to show lost, and at this multiple of this power of 1 + m to show won.
constexpr float kWinScale = 3.0F;
constexpr float kWinPower = 1.2F;
// The cost of a loss is divided by this power of its odds. Under 1, since the network is surer than it is right.
constexpr float kTrust = 0.7F;
// Added to all odds, so that no wrong guess hides a refutation for long.
constexpr float kLeastOdds = 0.004F;
// A loss beside a heap of k takes more to prove: about k^2 / 2 times this much more.
constexpr float kHeapCost = 0.5F;
// The factor on the cost of a lost sum for each smaller part, apart from the odds of that part's likeliest value.
constexpr float kPartCost = 1.0F;

// A value that a node's six-spot analogue cannot have is this many sixteenths of a bit less likely.
constexpr int kAnalogyPenalty = 80;
// If the analogue has been solved, so have many of its descendants', and the node will be cheaper than it looks.
constexpr float kAnalogyDiscount = 0.4F;

// Shares of the memory bound. The rest is for the paths of the threads and for facts on their way out.
constexpr double kTableShare = 0.55;
constexpr double kChildrenShare = 0.33;
constexpr double kTreeShare = 0.2;  // in misère play, taken off first

}  // namespace sprouts::tuning
