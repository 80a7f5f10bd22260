// Every constant that only tunes the search. None can change a value.
#pragma once
#include <cstdint>
#include <cstdlib>

namespace sprouts {

// A technique to leave out, so that the benchmark can measure what it is worth.
enum class Without : uint8_t { nothing, analogy, network, estimates, rewrites, early_exit, kept_children, prefetch, vectors };

}  // namespace sprouts

namespace sprouts::tuning {

inline float env(const char* name, float fallback) { const char* v = std::getenv(name); return v ? static_cast<float>(std::atof(v)) : fallback; }
#define KNOB(name, value) inline const float name = env(#name, value)
KNOB(kOvershoot, 1.25F);
KNOB(kCrowding, 1.0F);
KNOB(kTableShare, 0.55F);
KNOB(kChildrenShare, 0.33F);
KNOB(kTreeShare, 0.2F);
KNOB(kTreeLives, 11);
KNOB(kSumDepth, 12);
KNOB(kKeepWon, 1);
KNOB(kSurfaceTreeLives, 7);
KNOB(kA, 0.7F);
KNOB(kB, 0);
KNOB(kC, 0.6F);
KNOB(kD, 2);
KNOB(kE, 3);
KNOB(kF, 0);
KNOB(kG, 1);
KNOB(kH, 1);
KNOB(kI, 1);
KNOB(kJ, 160);
KNOB(kL, 16);
KNOB(kM, 1);
KNOB(kN, 0);
KNOB(kO, 0);
KNOB(kP, 0);
KNOB(kQ, 0);
KNOB(kK, 0.05F);

}  // namespace sprouts::tuning
