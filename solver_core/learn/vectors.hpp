// Training spends its time in a few loops, which are compiled for each width of the processor's vectors.
#pragma once

namespace sprouts {

#ifdef __x86_64__
template <class Step>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] void with_avx512(const Step& step) {
    step();
}

template <class Step>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Step& step) {
    step();
}
#endif

inline bool has_avx512() {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

template <class Step>
void with_widest_vectors(const Step& step) {
#ifdef __x86_64__
    if (has_avx512()) return with_avx512(step);
    if (__builtin_cpu_supports("avx2")) return with_avx2(step);
#endif
    step();
}

}  // namespace sprouts
