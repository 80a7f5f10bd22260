// A record of one thread's search, from which study/ measures waste. Ordinary runs keep none.
#pragma once

#include <cstdint>
#include <vector>

#include "table/entry.hpp"

namespace sprouts {

// One visit to a couple. A visit comes after its parent.
struct Visit {
    static constexpr uint32_t kTop = UINT32_MAX;

    const Entry* entry;
    uint32_t parent;
    uint32_t expansions;  // without those of the visits below it
    uint8_t heap;
};

// A trace points into the table, so it is valid only until the table evicts entries.
using Trace = std::vector<Visit>;

}  // namespace sprouts
