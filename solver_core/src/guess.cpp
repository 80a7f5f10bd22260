#include "guess.hpp"

#include <algorithm>
#include <numbers>

#include "facts.hpp"
#include "hash.hpp"

extern "C" const sprouts::Network kNormalNetwork, kMisereNetwork;

namespace sprouts {
namespace {

const auto kOdds = [] {
    std::array<float, 256> odds{};
    for (size_t score = 0; score < odds.size(); ++score) odds[score] = std::exp2(static_cast<float>(score) / -16);
    return odds;
}();

// By score: a couple that is unlikely to be lost is dearer to show lost.
const auto kDoubts = [] {
    std::array<float, 256> doubts{};
    for (size_t score = 0; score < doubts.size(); ++score)
        doubts[score] = std::pow(kOdds[score] + tuning::kLeastOdds, -tuning::kTrust);
    return doubts;
}();

// A float's bits are a piecewise linear logarithm of it.
float rough_log2(float x) { return static_cast<float>(std::bit_cast<int32_t>(x)) / (1 << 23) - 127; }
float rough_exp2(float x) { return std::bit_cast<float>(static_cast<int32_t>((std::min(x, 90.0F) + 127) * (1 << 23))); }

// Turns scores on any scale into ones whose odds add up to one.
Guess::Scores normalised(const std::array<int, kGuessedValues>& raw) {
    float total = 0;
    for (const int score : raw) total += kOdds[score];
    const auto excess = static_cast<int>(16 * rough_log2(total));
    Guess::Scores scores{};
    std::ranges::transform(raw, scores.begin(),
                           [&](int score) { return static_cast<uint8_t>(std::clamp(score + excess, 0, 255)); });
    return scores;
}

template <size_t kLanes>
[[gnu::always_inline]] inline Units<kOutputs> evaluate(const Network& network, std::span<const Feature> features) {
    std::array<int16_t, kWidth> total{};
    for (const Feature feature : features) {
        for (size_t i = 0; i < kWidth; ++i) total[i] = static_cast<int16_t>(total[i] + network.vectors[feature][i]);
    }
    Units<kWidth> first = network.dense.first_bias;
    for (size_t i = 0; i < kWidth; ++i) first[i] += network.scale * static_cast<float>(total[i]);
    return network.dense.third.apply<kLanes>(rectified(network.dense.second.apply<kLanes>(rectified(first))));
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] Units<kOutputs> evaluate_256(const Network& network, std::span<const Feature> features) {
    return evaluate<8>(network, features);
}

[[gnu::target("avx512f,avx512bw,fma")]] Units<kOutputs> evaluate_512(const Network& network,
                                                                     std::span<const Feature> features) {
    return evaluate<16>(network, features);
}
#endif

Guesser::Evaluator evaluator_for_this_processor() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw")) return evaluate_512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return evaluate_256;
#endif
    return evaluate<4>;
}

}  // namespace

void Looks::add_land(const Land& land, const Position& position) {
    lives += land.lives;
    shift ^= land.lives & 1;
    moves += land.moves;
    add_feature(0, static_cast<uint32_t>(land.lives));
    for (const int index : land.regions) {
        const Region& region = position.regions[index];
        uint32_t context = region.kin;
        for (int i = region.begin; i < region.end; ++i) {
            const Symbol symbol = position.corners[i];
            const Place there = position.places[partner(symbol)];
            const uint32_t link = mix32(3 * position.colours[i] + there.colour +
                                        position.regions[is_letter(symbol) ? there.home : index].kin);
            context += is_letter(symbol) ? link : 0;
        }
        if (region.surface != 0) features.push_back(kOffPlane);
        add_feature(1, region.kin);
        add_feature(2, context);
        if (region.zeros > 0) add_feature(3, region.zeros);
        if (region.zeros + region.last - region.first > 1) {
            for (const Boundary boundary : position.boundaries_of(region)) {
                uint32_t sum = 0;
                for (int i = boundary.begin; i < boundary.end; ++i) sum += position.colours[i];
                add_feature(4, sum);
            }
        }
    }
}

void add_example(const Fact& fact, const Looks& looks, std::string& rows) {
    Example row{hash_bytes(fact.node.key), fact.work, 0, 0, {}};
    for (unsigned value = 0; value <= kMaxHeap; ++value) {
        if ((fact.wins & win_at(value)) == 0) row.open |= static_cast<uint8_t>(1U << output_for(value, looks.shift));
    }
    row.feature_count = static_cast<uint8_t>(std::min(looks.features.size(), row.features.size()));
    std::copy_n(looks.features.begin(), row.feature_count, row.features.begin());
    rows.append(reinterpret_cast<const char*>(&row), sizeof row);
}

void Guess::lean(uint32_t wins) {
    if (wins == 0 || scores == Scores{}) return;
    // No value starts so low that the analogue could not raise it.
    constexpr int kLowest = tuning::kAnalogyPenalty + 16;
    std::array<int, kGuessedValues> leaning{};
    for (unsigned value = 0; value < kGuessedValues; ++value) {
        leaning[value] =
            std::min<int>(scores[value], kLowest) + ((wins & win_at(value)) != 0 ? tuning::kAnalogyPenalty : 0);
    }
    scores = normalised(leaning);
    if (has_value(wins)) base.loss *= tuning::kAnalogyDiscount;
}

unsigned Guess::likeliest(uint32_t wins) const {
    unsigned best = least_open(wins);
    for (unsigned value = best + 1; value + 1 < kGuessedValues; ++value) {
        if ((wins & win_at(value)) == 0 && scores[value] < scores[best]) best = value;
    }
    return best;
}

Numbers Guess::numbers(unsigned heap, uint32_t wins) const {
    if (scores == Scores{}) return base;
    int score = scores[std::min(heap, kGuessedValues - 1)];
    if (wins != 0) {
        float open = kOdds[scores.back()];
        for (unsigned value = 0; value + 1 < kGuessedValues; ++value)
            open += (wins & win_at(value)) != 0 ? 0 : kOdds[scores[value]];
        score = std::clamp(score + static_cast<int>(16 * rough_log2(open)), 0, 255);
    }
    const unsigned height = heap / 2 * heap;
    return {base.win, base.loss * kDoubts[score] * (1 + tuning::kHeapCost * static_cast<float>(height))};
}

float Guess::doubt(unsigned value) const { return kDoubts[scores[std::min(value, kGuessedValues - 1)]]; }

Guesser::Guesser(Variant variant, bool misere, Without without)
    : evaluate_(without == Without::vectors ? evaluate<4> : evaluator_for_this_processor()),
      informed_(without != Without::estimates) {
    if (variant == Variant::sprouts && informed_ && without != Without::network)
        network_ = misere ? &kMisereNetwork : &kNormalNetwork;
    leans_ = network_ != nullptr && !misere && without != Without::analogy;
}

void Guesser::prefetch(std::span<const Feature> features) const {
    if (network_ == nullptr) return;
    for (const Feature feature : features) __builtin_prefetch(&network_->vectors[feature]);
}

Guess Guesser::guess(unsigned shift, float moves, std::span<const Feature> features) const {
    if (!informed_) return {{1, 1}, {}};
    const float size = 1 + moves;
    if (network_ == nullptr || std::ranges::count(features, kOffPlane) > 0) return {{size, size * size}, {}};
    const auto outputs = evaluate_(*network_, features);
    const float top = *std::max_element(outputs.begin(), outputs.begin() + kGuessedValues);
    std::array<int, kGuessedValues> scores{};
    for (unsigned value = 0; value < kGuessedValues; ++value) {
        constexpr float kPerOutput = 16 * std::numbers::log2e_v<float>;
        scores[value] = static_cast<int>(std::min((top - outputs[output_for(value, shift)]) * kPerOutput, 255.0F));
    }
    return {{tuning::kWinScale * rough_exp2(tuning::kWinPower * rough_log2(size)), size * size}, normalised(scores)};
}

}  // namespace sprouts
