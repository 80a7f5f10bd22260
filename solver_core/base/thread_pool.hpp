// A pool of threads, which start once and then run one parallel loop after another. The thread that owns the pool works
// too.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace sprouts {

class ThreadPool {
public:
    // The size counts the owner. The others start with the first job that has work for them.
    explicit ThreadPool(size_t size);
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool();

    // Calls `job` once for each number below `count`, on whichever thread is free. When all calls have ended, throws
    // the first exception that any of them threw.
    void for_each(size_t count, const std::function<void(size_t)>& job);

private:
    void help();
    void take_numbers();

    size_t size_;
    std::vector<std::thread> helpers_;
    std::mutex mutex_;
    std::condition_variable posted_;
    std::condition_variable finished_;
    const std::function<void(size_t)>* job_ = nullptr;
    size_t count_ = 0;
    std::atomic<size_t> next_{0};
    size_t working_ = 0;  // helpers that are in the job
    std::exception_ptr failure_;
    bool ending_ = false;
};

}  // namespace sprouts
