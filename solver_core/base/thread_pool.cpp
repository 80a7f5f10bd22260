#include "base/thread_pool.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/errors.hpp"

namespace sprouts {
namespace {

// A thread's first exception allocates its record of exceptions, and aborts the process if it cannot. This makes the
// allocation early, while there is memory.
void prepare_to_throw() { [[maybe_unused]] const volatile int count = std::uncaught_exceptions(); }

}  // namespace

ThreadPool::ThreadPool(size_t size) : size_(size) {
    prepare_to_throw();
#ifdef M_ARENA_MAX
    // The allocator takes 64 MiB of address space for each thread's heap. Under a limit, threads share a few heaps.
    if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
        const auto heaps = static_cast<int>(std::min<rlim_t>(1 + (space.rlim_cur >> 30), 4096));
        mallopt(M_ARENA_MAX, heaps);  // NOLINT(concurrency-mt-unsafe): glibc takes its own lock
    }
#endif
}

ThreadPool::~ThreadPool() {
    {
        const std::scoped_lock held(mutex_);
        ending_ = true;
    }
    posted_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::for_each(size_t count, const std::function<void(size_t)>& job) {
    try {
        while (helpers_.size() + 1 < std::min(size_, count)) helpers_.emplace_back(&ThreadPool::help, this);
    } catch (const std::system_error&) {
        throw LimitError("the system refused to start " + std::to_string(size_) + " threads: give fewer --threads");
    }
    std::unique_lock held(mutex_);
    job_ = &job;
    count_ = count;
    next_ = 0;
    held.unlock();
    if (count > 1) posted_.notify_all();
    take_numbers();
    held.lock();
    finished_.wait(held, [&] { return working_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

// A helper that wakes after the last number is taken stays out of the job, so the owner need not wait for it.
void ThreadPool::help() {
    prepare_to_throw();
    std::unique_lock held(mutex_);
    while (true) {
        posted_.wait(held, [&] { return ending_ || next_ < count_; });
        if (ending_) return;
        ++working_;
        held.unlock();
        take_numbers();
        held.lock();
        if (--working_ == 0) finished_.notify_one();
    }
}

void ThreadPool::take_numbers() {
    for (size_t number = next_++; number < count_; number = next_++) {
        try {
            (*job_)(number);
        } catch (...) {
            const std::scoped_lock held(mutex_);
            if (!failure_) failure_ = std::current_exception();
        }
    }
}

}  // namespace sprouts
