// Fast hashes. They place things in tables and order symmetric choices; none of them decides a value.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace sprouts {

constexpr uint32_t mix32(uint32_t x) {
    const uint64_t wide = uint64_t{x ^ 0x5bd1e995U} * (x + 0x9e3779b9U);
    return static_cast<uint32_t>(wide >> 32) ^ static_cast<uint32_t>(wide);
}

constexpr uint64_t fold(uint64_t a, uint64_t b) {
    const auto wide = __extension__ static_cast<unsigned __int128>(a) * b;
    return static_cast<uint64_t>(wide >> 64) ^ static_cast<uint64_t>(wide);
}

constexpr uint64_t mix64(uint64_t x) { return fold(x ^ 0xa0761d6478bd642fULL, 0xe7037ed1a0b428dbULL); }

// A place below `count`, by the high bits of a hash.
constexpr size_t scaled(uint64_t hash, size_t count) {
    return static_cast<size_t>(__extension__ static_cast<unsigned __int128>(hash) * count >> 64);
}

template <class T>
T load(const char* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

// What `load` reads back.
template <class T>
void append_bytes(const T& value, std::string& bytes) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

inline uint64_t hash_bytes(std::string_view bytes) {
    const char* data = bytes.data();
    const size_t size = bytes.size();
    uint64_t hash = size * 0x9e3779b97f4a7c15ULL;
    if (size < 8) {
        for (size_t i = 0; i < size; ++i) hash = (hash << 8) + static_cast<uint8_t>(data[i]) + (hash >> 56);
        return mix64(mix64(hash));
    }
    for (size_t i = 0; i + 8 < size; i += 8) hash = mix64(hash ^ load<uint64_t>(data + i));
    return mix64(mix64(hash ^ load<uint64_t>(data + size - 8)));
}

// Lets a map with string keys be searched by view.
struct BytesHash {
    using is_transparent = void;
    size_t operator()(std::string_view bytes) const { return hash_bytes(bytes); }
};

}  // namespace sprouts
