// Replaces a small region by a simpler one that plays alike, whatever the rest of the land is.
//
// The rules are in rewrite_rules.hpp. A region is looked up by a code with a nibble for each symbol, in which its ports
// (the letters that lead out of it) are anonymous. Working out which rule a code spells is slow, so answers are cached.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "position.hpp"
#include "rules.hpp"

namespace sprouts {

class Rewriter {
public:
    explicit Rewriter(Reduction reduction);

    // Rewrites the plane region that is being written, if a rule fits, and returns what that does to the nimber.
    unsigned rewrite(Position& position, int lives);

    struct Table {
        std::unordered_map<uint64_t, uint64_t> replacements;  // by least code
        int most_lives = 0;
    };

private:
    struct Answer {
        uint64_t code;
        uint64_t replacement;  // 0 for none
    };

    [[nodiscard]] uint64_t replacement_for(uint64_t code) const;

    const Table& table_;
    std::vector<Answer> answers_;
};

}  // namespace sprouts
