// Proof numbers: estimates of the work left to show that a couple is a win, and that it is a loss.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace sprouts {

constexpr float kUnlimited = std::numeric_limits<float>::infinity();

struct Numbers {
    float win;
    float loss;

    // Sixteen bits each, rounded up so that a number that has passed a threshold is still past it when read back.
    [[nodiscard]] uint32_t packed() const {
        constexpr float kLargest = 1e30F;  // sums over transpositions grow without meaning
        const auto half = [&](float number) {
            return (std::bit_cast<uint32_t>(std::min(number, kLargest)) + 0xffff) >> 16;
        };
        return half(win) << 16 | half(loss);
    }

    static Numbers unpacked(uint32_t packed) {
        return {std::bit_cast<float>(packed & 0xffff0000U), std::bit_cast<float>(packed << 16)};
    }
};

}  // namespace sprouts
