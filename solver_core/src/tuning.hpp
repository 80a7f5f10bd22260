// Every constant that only tunes the search. None can change a value.
#pragma once
#include <cstdlib>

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
KNOB(kA, 1);
KNOB(kB, 1);
KNOB(kC, 1);
KNOB(kD, 1);
KNOB(kE, 1);
KNOB(kF, 1);
KNOB(kG, 1);
KNOB(kH, 1);
KNOB(kI, 0);
KNOB(kJ, 0);
KNOB(kK, 0);

}  // namespace sprouts::tuning
