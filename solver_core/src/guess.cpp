#include "guess.hpp"

#include <algorithm>
#include <cstdio>

#include "facts.hpp"
#include "hash.hpp"

namespace sprouts {

namespace {

const auto kOdds = [] {
    std::array<float, 256> odds{};
    for (size_t score = 0; score < odds.size(); ++score) odds[score] = std::exp2(static_cast<float>(score) / -16);
    return odds;
}();

// By score: a couple that is unlikely to be lost is dearer to show lost, and one that is likely to be, to show won.
const auto kFactors = [] {
    std::array<Numbers, 256> factors{};
    for (size_t score = 0; score < factors.size(); ++score) {
        factors[score] = {std::pow(1.02F - kOdds[score], -tuning::kB), std::pow(kOdds[score], -tuning::kA)};
    }
    return factors;
}();

// A float's bits are a piecewise linear logarithm of it.
float rough_log2(float x) { return static_cast<float>(std::bit_cast<int32_t>(x)) / (1 << 23) - 127; }
float rough_exp2(float x) { return std::bit_cast<float>(static_cast<int32_t>((std::min(x, 90.0F) + 127) * (1 << 23))); }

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
            const uint32_t link = mix32(3 * position.colours[i] + there.colour + position.regions[is_letter(symbol) ? there.home : index].kin);
            context += is_letter(symbol) ? link : 0;
        }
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
    if (wins == 0) return;
    std::array<int, kGuessedValues> leaning{};
    float total = 0;
    for (unsigned value = 0; value < kGuessedValues; ++value) {
        const int penalty = (wins & win_at(value)) != 0 ? static_cast<int>(tuning::kJ) : 0;
        leaning[value] = std::min(scores[value], uint8_t{96}) * static_cast<int>(tuning::kL) / 16 + penalty;
        total += kOdds[leaning[value]];
    }
    const auto excess = static_cast<int>(16 * rough_log2(total));
    for (unsigned value = 0; value < kGuessedValues; ++value) scores[value] = static_cast<uint8_t>(std::clamp(leaning[value] + excess, 0, 255));
    if (has_value(wins)) base.loss *= tuning::kK;
    base.win *= tuning::kM;
}

unsigned Guess::likeliest(uint32_t wins) const {
    unsigned best = least_open(wins);
    for (unsigned value = best + 1; value + 1 < kGuessedValues; ++value) {
        if ((wins & win_at(value)) == 0 && scores[value] < scores[best]) best = value;
    }
    return best;
}

Numbers Guess::numbers(unsigned heap, uint32_t wins) const {
    if (scores == decltype(scores){}) return base;
    int score = scores[std::min(heap, kGuessedValues - 1)];
    if (wins != 0) {
        float open = kOdds[scores.back()];
        for (unsigned value = 0; value + 1 < kGuessedValues; ++value) open += (wins & win_at(value)) != 0 ? 0 : kOdds[scores[value]];
        score = std::clamp(score + static_cast<int>(16 * rough_log2(open)), 0, 255);
    }
    const float tall = 1 + tuning::kN * static_cast<float>(heap / 2 * heap);
    return {base.win * (1 + tuning::kO * (tall - 1)), base.loss * kFactors[score].loss * tall};
}

float Guess::doubt(unsigned heap) const { return kFactors[scores[std::min(heap, kGuessedValues - 1)]].loss; }

void Guesser::prefetch(std::span<const Feature> features) const {
    if (network_ == nullptr) return;
    for (const Feature feature : features) __builtin_prefetch(&network_->vectors[feature]);
}

Guesser::Guesser(Variant, bool, Without without)
    : evaluate_(without == Without::vectors ? evaluate<4> : evaluator_for_this_processor()), informed_(without != Without::estimates) {
    if (without == Without::network || without == Without::estimates) return;
    if (const char* path = std::getenv("NET")) {
        alignas(64) static Network network;
        FILE* file = std::fopen(path, "rb");
        if (std::fread(&network, sizeof network, 1, file) != 1) throw std::logic_error("net");
        std::fclose(file);
        network_ = &network;
    }
}

Guess Guesser::guess(unsigned shift, float moves, std::span<const Feature> features) const {
    if (!informed_) return {{1, 1}, {}};
    if (network_ == nullptr) return {{1 + moves, (1 + moves) * (1 + moves)}, {}};
    const auto outputs = evaluate_(*network_, features);
    const float top = *std::max_element(outputs.begin(), outputs.begin() + kGuessedValues);
    std::array<int, kGuessedValues> scores{};
    float total = 0;
    for (unsigned value = 0; value < kGuessedValues; ++value) {
        scores[value] = static_cast<int>(std::min((top - outputs[output_for(value, shift)]) * 23.083F, 255.0F));
        total += kOdds[scores[value]];
    }
    const float size = tuning::kD * rough_log2(1 + moves) + tuning::kF * 1.4427F * std::clamp(outputs[kGuessedValues], 0.0F, 30.0F) + tuning::kQ * (static_cast<float>(std::min(scores[0], scores[1])) / 64 + rough_log2(total));
    Guess guess{{rough_exp2(size * tuning::kC) * tuning::kE, rough_exp2(size)}, {}};
    const auto excess = static_cast<int>(16 * rough_log2(total));
    for (unsigned value = 0; value < kGuessedValues; ++value) guess.scores[value] = static_cast<uint8_t>(std::min(scores[value] + excess, 255));
    return guess;
}

}  // namespace sprouts
