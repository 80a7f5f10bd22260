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

// Huge pages make a large table much quicker to probe, and a small one much slower to start. So memory that fills from
// the front has small pages for its first kSmallPagesBytes.
constexpr size_t kSmallPagesBytes = size_t{1} << 19;

class Pages {
public:
    // With `is_sparse`, all of the memory has small pages until `use_huge_pages`.
    explicit Pages(size_t size, bool is_sparse = false)
        : size_(size),
          data_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
        if (data_ == MAP_FAILED) {
            throw LimitError("the system refused " + std::to_string(size >> 20) +
                             " MiB of memory: give a lower --memory, or fewer --threads");
        }
        if (!is_sparse) use_huge_pages(kSmallPagesBytes, size);
    }
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;
    ~Pages() { munmap(data_, size_); }

    [[nodiscard]] char* data() const { return static_cast<char*>(data_); }
    [[nodiscard]] size_t size() const { return size_; }

    // Asks for huge pages from `begin` up to `end`. Pages that have already been touched stay small.
    void use_huge_pages([[maybe_unused]] size_t begin, [[maybe_unused]] size_t end) const {
#ifdef MADV_HUGEPAGE
        begin -= begin % kSmallPagesBytes;
        if (begin < end) madvise(data() + begin, end - begin, MADV_HUGEPAGE);
#endif
    }

private:
    size_t size_;
    void* data_;
};

}  // namespace sprouts
