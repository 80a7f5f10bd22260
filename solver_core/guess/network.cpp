#include "guess/network.hpp"

#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/hash.hpp"

namespace sprouts {
namespace {

// Units are kept below this. Those of a sum are in 1024ths, and the hidden ones in 256ths.
constexpr int kLargestUnit = 8191;
constexpr int kWavePeriod = 128;
constexpr int kHiddenShift = 12;
constexpr int kCodeShift = 13;
constexpr uint32_t kMostSlotBits = 17;
constexpr uint32_t kUnitsTogether = 32;

using Sums = std::array<int32_t, kMostUnits>;

// A sum, so that its multiplications overlap.
uint64_t hash_of(std::span<const Feature> land) {
    const auto* bytes = reinterpret_cast<const char*>(land.data());
    uint64_t hash = land.size() % 2 == 1 ? mix64(land.back()) : 0;
    for (size_t at = 0; at + 8 <= land.size_bytes(); at += 8) hash += mix64(load<uint64_t>(bytes + at));
    return hash;
}

// Two parabolas, close to a sine.
constexpr int16_t wave(int16_t total) {
    const auto phase = static_cast<int16_t>((total & (kWavePeriod - 1)) - kWavePeriod / 2);
    return static_cast<int16_t>(phase * (kWavePeriod / 2 - (phase < 0 ? -phase : phase)));
}

struct PlainKernel {
    template <class Vector>
    static void add(std::span<const Feature> features, Vector vector_of, size_t width, Units& total) {
        for (const Feature feature : features) {
            const int8_t* vector = vector_of(feature);
            for (size_t i = 0; i < width; ++i) total[i] = static_cast<int16_t>(total[i] + vector[i]);
        }
    }

    // Sums wrap round, as in the processor's vectors.
    static void apply(const Network::Layer& layer, const Units& in, Sums& out) {
        std::copy_n(layer.bias, layer.outputs, out.begin());
        for (size_t input = 0; input < layer.inputs; input += 2) {
            const int16_t* row = layer.weights + input * layer.outputs;
            for (size_t i = 0; i < layer.outputs; ++i) {
                const int products = in[input] * row[2 * i] + in[input + 1] * row[2 * i + 1];
                out[i] = static_cast<int32_t>(static_cast<uint32_t>(out[i]) + static_cast<uint32_t>(products));
            }
        }
    }
};

#ifdef __x86_64__
// The same with AVX2. Plain arrays, since a template argument would lose the vector type.
// NOLINTBEGIN(*-avoid-c-arrays)
struct VectorKernel {
    // All of the step is compiled for these instructions.
    template <class Step>
    [[gnu::target("avx2"), gnu::flatten]] static void run(Step step) {
        step(VectorKernel{});
    }

    [[gnu::target("avx2")]] static __m256i load_vector(const void* from) {
        return _mm256_loadu_si256(static_cast<const __m256i*>(from));
    }

    template <size_t kWidth, class Vector>
    [[gnu::target("avx2")]] static void add_of_width(std::span<const Feature> features, Vector vector_of,
                                                     Units& total) {
        __m256i sums[kWidth / 16];
        for (size_t i = 0; i < kWidth / 16; ++i) sums[i] = load_vector(&total[16 * i]);
        for (const Feature feature : features) {
            const auto* vector = reinterpret_cast<const __m128i*>(vector_of(feature));
            for (size_t i = 0; i < kWidth / 16; ++i)
                sums[i] = _mm256_add_epi16(sums[i], _mm256_cvtepi8_epi16(_mm_loadu_si128(vector + i)));
        }
        for (size_t i = 0; i < kWidth / 16; ++i)
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(&total[16 * i]), sums[i]);
    }

    template <class Vector>
    static void add(std::span<const Feature> features, Vector vector_of, size_t width, Units& total) {
        width == kMostUnits ? add_of_width<kMostUnits>(features, vector_of, total)
                            : add_of_width<kMostUnits / 2>(features, vector_of, total);
    }

    template <size_t kCount>
    [[gnu::target("avx2")]] static void apply_from(size_t first, const Network::Layer& layer, const Units& in,
                                                   Sums& out) {
        __m256i sums[kCount / 8];
        for (size_t i = 0; i < kCount / 8; ++i) sums[i] = load_vector(layer.bias + first + 8 * i);
        const int16_t* row = layer.weights + 2 * first;
        for (size_t input = 0; input < layer.inputs; input += 2, row += 2 * layer.outputs) {
            const __m256i both = _mm256_set1_epi32(load<int32_t>(reinterpret_cast<const char*>(&in[input])));
            for (size_t i = 0; i < kCount / 8; ++i)
                sums[i] = _mm256_add_epi32(sums[i], _mm256_madd_epi16(both, load_vector(row + 16 * i)));
        }
        for (size_t i = 0; i < kCount / 8; ++i)
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(&out[first + 8 * i]), sums[i]);
    }

    static void apply(const Network::Layer& layer, const Units& in, Sums& out) {
        size_t first = 0;
        for (; first + 64 <= layer.outputs; first += 64) apply_from<64>(first, layer, in, out);
        for (; first + 32 <= layer.outputs; first += 32) apply_from<32>(first, layer, in, out);
        if (first < layer.outputs) apply_from<kOutputs>(first, layer, in, out);
    }
};

// AVX-512 multiplies and adds four times as much in one instruction.
struct WideKernel : VectorKernel {
    template <class Step>
    [[gnu::target("avx512bw,avx512vnni"), gnu::flatten]] static void run(Step step) {
        step(WideKernel{});
    }

    // Eight sums are kept going, since each must wait for its last instruction. A narrow layer has several sets.
    template <size_t kCount>
    [[gnu::target("avx512bw,avx512vnni")]] static void apply_whole(const Network::Layer& layer, const Units& in,
                                                                   Sums& out) {
        constexpr size_t kSums = 8;
        constexpr size_t kVectors = kCount / 16;
        __m512i sums[kSums]{};
        for (size_t input = 0; input < layer.inputs; input += 2 * kSums / kVectors) {
#pragma GCC unroll 8
            for (size_t i = 0; i < kSums; ++i) {
                const auto both = load<int32_t>(reinterpret_cast<const char*>(&in[input + i / kVectors * 2]));
                const __m512i weights = _mm512_loadu_si512(layer.weights + input * kCount + 32 * i);
                sums[i] = _mm512_dpwssd_epi32(sums[i], _mm512_set1_epi32(both), weights);
            }
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < kVectors; ++i) {
            __m512i sum = _mm512_loadu_si512(layer.bias + 16 * i);
#pragma GCC unroll 8
            for (size_t set = i; set < kSums; set += kVectors) sum = _mm512_add_epi32(sum, sums[set]);
            _mm512_storeu_si512(&out[16 * i], sum);
        }
    }

    static void apply(const Network::Layer& layer, const Units& in, Sums& out) {
        if (layer.outputs == 128) return apply_whole<128>(layer, in, out);
        if (layer.outputs == 64) return apply_whole<64>(layer, in, out);
        layer.outputs == kOutputs ? apply_whole<kOutputs>(layer, in, out) : VectorKernel::apply(layer, in, out);
    }
};
// NOLINTEND(*-avoid-c-arrays)
#endif

// Takes the total of some vectors through two layers, and overwrites the total.
template <class Kernel>
[[gnu::always_inline]] inline void apply_both(const std::array<Network::Layer, 2>& layers, Units& units, Sums& sums) {
    const size_t width = layers[0].inputs;
    const size_t hidden = layers[0].outputs;
    for (size_t i = 0; i < width / 2; ++i) units[i] = wave(units[i]);
    for (size_t i = width / 2; i < width; ++i)
        units[i] = static_cast<int16_t>(32 * std::clamp<int16_t>(units[i], 0, kLargestUnit / 32));
    Kernel::apply(layers[0], units, sums);
    for (size_t i = 0; i < hidden; ++i)
        units[i] = static_cast<int16_t>(std::clamp(sums[i] >> kHiddenShift, 0, kLargestUnit));
    Kernel::apply(layers[1], units, sums);
}

template <class Step>
void with_best_kernel([[maybe_unused]] bool use_vectors, Step step) {
#ifdef __x86_64__
    if (use_vectors && __builtin_cpu_supports("avx512vnni")) return WideKernel::run(step);
    if (use_vectors && __builtin_cpu_supports("avx2")) return VectorKernel::run(step);
#endif
    step(PlainKernel{});
}

}  // namespace

Network::Network(std::string_view bytes) : bytes_(bytes.size() + 1) {
    const auto require = [](bool holds) {
        if (!holds) throw std::invalid_argument("the network is not of a shape that this build can use");
    };
    std::memcpy(bytes_.data(), bytes.data(), bytes.size());
    size_t end = 0;
    const auto take = [&]<class T>(const T*& first, size_t count) {
        first = reinterpret_cast<const T*>(bytes_.data() + end);
        end += count * sizeof(T);
        require(end <= bytes.size());
    };
    const Shape* shape = nullptr;
    take(shape, 1);
    const auto [slot_bits, width, land_hidden, hidden, examples] = shape_ = *shape;
    const auto fits = [](uint32_t units) { return units % kUnitsTogether == 0 && units <= kMostUnits; };
    require(slot_bits >= 5 && slot_bits <= kMostSlotBits && (width == kMostUnits || width == kMostUnits / 2));
    require(fits(land_hidden) && fits(hidden) && hidden > 0);
    take(vectors_, size_t{width} << slot_bits);
    take(tags_, size_t{1} << slot_bits);
    const auto take_layer = [&](size_t inputs, size_t outputs) {
        Layer layer{inputs, outputs, nullptr, nullptr};
        take(layer.weights, inputs * outputs);
        take(layer.bias, outputs);
        return layer;
    };
    if (land_hidden > 0) land_layers_ = {take_layer(width, land_hidden), take_layer(land_hidden, width)};
    layers_ = {take_layer(width, hidden), take_layer(hidden, kOutputs)};
    const CostTerms* terms = nullptr;
    take(terms, 2);
    take(firmness_, size_t{1} << slot_bits);
    require(end == bytes.size());
    win = terms[0];
    loss = terms[1];
    // This also refuses what is not a number, which would stall the search.
    const auto are_modest = [](const CostTerms& cost) {
        const auto is_modest = [](float term) { return std::abs(term) <= kLargestTerm; };
        return std::ranges::all_of(cost.by_size, is_modest) && std::ranges::all_of(cost.by_heap, is_modest) &&
               is_modest(cost.by_score * kMostScore);
    };
    require(are_modest(win) && are_modest(loss));
}

// Most lands have a code already, and then their vectors are not needed.
void Network::prefetch(std::span<const Feature> features, const LandCodes& codes) const {
    const auto fetch_vectors = [&](std::span<const Feature> some) {
        for (const Feature feature : some) {
            // Waiting for the tag would cost more than fetching a vector in vain.
            const int8_t* vector = vectors_ + slot_of(feature) * shape_.width;
            prefetch_line(tags_ + slot_of(feature));
            prefetch_line(vector);
            if (shape_.width == kMostUnits) prefetch_line(vector + kMostUnits / 2);
        }
    };
    while (shape_.land_hidden > 0) {
        const auto land = features.first(std::ranges::find(features, kEndOfLand) - features.begin());
        if (land.size() == features.size()) break;
        features = features.subspan(land.size() + 1);
        const uint64_t hash = hash_of(land);
        for (size_t unit = 0; unit < kMostUnits; unit += 32) prefetch_line(&codes.code_of(hash)[unit]);
        if (codes.holder_of(hash) != hash) fetch_vectors(land);
    }
    fetch_vectors(features);
}

void Network::add_up(std::span<const Feature> features, LandCodes& codes, Units& total, bool use_vectors) const {
    const auto vector = [this](Feature feature) { return vector_of(feature); };
    const size_t width = shape_.width;
    with_best_kernel(use_vectors, [&]<class Kernel>(Kernel) {
        total = {};
        Sums sums;
        while (shape_.land_hidden > 0) {
            const auto land = features.first(std::ranges::find(features, kEndOfLand) - features.begin());
            if (land.size() == features.size()) break;
            features = features.subspan(land.size() + 1);
            const uint64_t hash = hash_of(land);
            Units& code = codes.code_of(hash);
            if (std::exchange(codes.holder_of(hash), hash) != hash) {
                code = {};
                Kernel::add(land, vector, width, code);
                apply_both<Kernel>(land_layers_, code, sums);
                for (size_t i = 0; i < width; ++i) code[i] = static_cast<int16_t>(sums[i] >> kCodeShift);
            }
            for (size_t i = 0; i < width; ++i) total[i] = static_cast<int16_t>(total[i] + code[i]);
        }
        Kernel::add(features, vector, width, total);
    });
}

Outputs Network::outputs_of(std::span<const Feature> more, Units& total, bool use_vectors) const {
    Sums sums;
    with_best_kernel(use_vectors, [&]<class Kernel>(Kernel) {
        Kernel::add(more, [this](Feature feature) { return vector_of(feature); }, shape_.width, total);
        apply_both<Kernel>(layers_, total, sums);
    });
    return load<Outputs>(reinterpret_cast<const char*>(sums.data()));
}

}  // namespace sprouts
