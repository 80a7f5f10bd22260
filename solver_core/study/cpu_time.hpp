// The CPU time of the calling thread, which other jobs on the machine do not stretch.
#pragma once

#include <ctime>

namespace sprouts {

inline double thread_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace sprouts
