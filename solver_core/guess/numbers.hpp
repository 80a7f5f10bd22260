// Proof numbers, which estimate the work left to prove that a couple is a win and that it is a loss; and the odds that
// it is a loss.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

namespace sprouts {

constexpr float kUnlimited = std::numeric_limits<float>::infinity();

// A float's bits are a piecewise linear logarithm of it. Unlike the library's, this is the same on every processor.
inline float rough_log2(float x) { return static_cast<float>(std::bit_cast<int32_t>(x)) / (1 << 23) - 127; }
inline float rough_exp2(float x) { return std::bit_cast<float>(static_cast<int32_t>((x + 127) * (1 << 23))); }

// How unlikely something is: -16 * log2(odds).
using Score = uint8_t;

inline Score clamped_score(int score) { return static_cast<Score>(std::clamp(score, 0, 255)); }
inline int score_of(float odds) { return static_cast<int>(-16 * rough_log2(odds)); }

// The odds for each score. A score of 0 has odds of 0.99, so that nothing is quite certain.
inline constexpr auto kOdds = [] {
    constexpr double kStep = 0.9576032806985737;  // 2 to the power of -1/16
    std::array<float, 256> odds{0.99F};
    double exact = 1;
    for (size_t score = 1; score < odds.size(); ++score) odds[score] = static_cast<float>(exact *= kStep);
    return odds;
}();

struct ProofNumbers {
    float win;
    float loss;
};

// A couple's proof numbers and odds, as the table stores them. The packed form is never zero:
//
//     bit  31 ... 20   19 ... 8   7 ... 0
//          win         loss       score        each number as 7 bits of exponent and 5 of mantissa
struct Evaluation {
    ProofNumbers numbers;
    Score score;  // of the odds that the couple is lost

    // Rounds up, so that a number that has passed a threshold is still past it when read back.
    [[nodiscard]] uint32_t packed() const {
        constexpr float kLargest = 1e30F;  // sums over transpositions grow without meaning
        const auto narrow = [&](float number) {
            return (std::bit_cast<uint32_t>(std::clamp(number, 1.0F, kLargest)) - kOneBits + (1U << kDropped)) >>
                   kDropped;
        };
        return narrow(numbers.win) << 20 | narrow(numbers.loss) << 8 | score;
    }

    static Evaluation unpacked(uint32_t packed) {
        const auto widen = [](uint32_t bits) { return std::bit_cast<float>(((bits & 0xfff) << kDropped) + kOneBits); };
        return {{widen(packed >> 20), widen(packed >> 8)}, static_cast<Score>(packed)};
    }

private:
    static constexpr uint32_t kOneBits = std::bit_cast<uint32_t>(1.0F);
    static constexpr int kDropped = 18;
};

}  // namespace sprouts
