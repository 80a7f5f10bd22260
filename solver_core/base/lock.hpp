// The mutex of everything that searching threads share. A benchmark can have it time how long it is held.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <vector>

namespace sprouts {

class Lock {
public:
    // Turns timing on for all locks. Change it only while no lock is held.
    static inline std::atomic<bool> timed{false};

    void lock() {
        mutex_.lock();
        if (timed.load(std::memory_order_relaxed)) held_ -= now();
    }

    void unlock() {
        if (timed.load(std::memory_order_relaxed)) held_ += now();
        mutex_.unlock();
    }

    [[nodiscard]] double seconds_held() const { return std::chrono::duration<double>(held_).count(); }

private:
    using Clock = std::chrono::steady_clock;
    static Clock::duration now() { return Clock::now().time_since_epoch(); }

    std::mutex mutex_;
    Clock::duration held_{};
};

using Locks = std::vector<const Lock*>;

}  // namespace sprouts
