// Zeroed memory that costs nothing until it is touched.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <string>

#include "base/errors.hpp"

namespace sprouts {

// Starts a cache miss early. GCC takes a function that only prefetches to have no effect, and drops calls to it; the
// empty statement stops that.
inline void prefetch_line(const void* address) {
    __builtin_prefetch(address);
    asm volatile("");
}

class Pages {
public:
    explicit Pages(size_t size)
        : size_(size),
          data_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
        if (data_ == MAP_FAILED)
            throw LimitError("the system refused " + std::to_string(size >> 20) + " MiB of memory");
#ifdef MADV_HUGEPAGE
        // Huge pages make a large table much quicker to probe, and a small one much slower to start.
        constexpr size_t kSmall = size_t{1} << 19;
        if (size > kSmall) madvise(data() + kSmall, size - kSmall, MADV_HUGEPAGE);
#endif
    }
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;
    ~Pages() { munmap(data_, size_); }

    [[nodiscard]] char* data() const { return static_cast<char*>(data_); }
    [[nodiscard]] size_t size() const { return size_; }

private:
    size_t size_;
    void* data_;
};

}  // namespace sprouts
