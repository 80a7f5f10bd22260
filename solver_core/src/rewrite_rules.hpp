// Plane regions that can stand in for others in any land. Capitals are the spots that lead to the rest of the land.
//
// tests/test_core_rewrites.py proves each rule, by the argument in tests/reference/fragments.py.
#pragma once

#include <array>
#include <string_view>

namespace sprouts {

struct RewriteRule {
    std::string_view left;
    std::string_view right;
    unsigned offset;  // the nimber of a land with `left`, xor that of the same land with `right`
};

// These keep the game tree, so they hold in misère play too.
constexpr auto kTreeRules = std::to_array<RewriteRule>({
    {"22A", "1A", 0},
    {"2aAa", "1A", 0},
    {"1.2A", "2.2.2.A", 0},
    {"1.2.A", "222.A", 0},
    {"22aAa", "1A.2", 0},
    {"2a2a.A", "12.A", 0},
    {"2.22A", "222A", 0},
    {"2.222.A", "2222.A", 0},
    {"2.222A", "2222A", 0},
    {"2.2a2a.A", "22a2a.A", 0},
    {"2.2Aa2a", "22Aa2a", 0},
    {"AaBa", "2AB", 0},
    {"2.2.A.B", "1.AB", 0},
    {"2A.2B", "1.AB", 0},
    {"2.2A2B", "22A2B", 0},
    {"2A.BC", "2.A.B.C", 0},
    {"AB.CD", "A.B.C.D", 0},
});

constexpr auto kNimberRules = std::to_array<RewriteRule>({
    {"1A", "2A", 1},
    {"22A", "2A", 1},
    {"2aAa", "2A", 1},
    {"0.A", "2A", 0},
    {"2.2.2.A", "2A", 0},
    {"1.2A", "2A", 0},
    {"1aAa", "2A", 0},
    {"1.2.A", "222.A", 0},
    {"22aAa", "1A.2", 0},
    {"2a2a.A", "12.A", 0},
    {"2.22A", "222A", 0},
    {"2.2.2.2.A", "2A", 1},
    {"0.2A", "2A", 1},
    {"2.222.A", "2222.A", 0},
    {"2.222A", "2222A", 0},
    {"2.2a2a.A", "22a2a.A", 0},
    {"2.2Aa2a", "22Aa2a", 0},
    {"2.2.2.2.2.A", "2A", 0},
    {"2222.2A", "2A", 1},
    {"2A.2ab2ba", "2A", 1},
    {"22a2a.2A", "2A", 1},
    {"2.2.2.2.2.2.A", "2A", 1},
    {"22222.2A", "2A", 0},
    {"121aAa", "2A", 0},
    {"1212A", "2A", 0},
    {"11.2.2A", "2A", 0},
    {"1.1.2.2A", "2A", 0},
    {"22a22a.2A", "2A", 0},
    {"1222.2A", "2A", 0},
    {"1.122A", "2A", 0},
    {"1a22a.2A", "2A", 0},
    {"222a2a.2A", "2A", 0},
    {"122.2.2A", "2A", 0},
    {"1.1aAa.2", "2A", 0},
    {"2A.2abc2cba", "2A", 0},
    {"1.1Aa2a", "2A", 0},
    {"1ab2ba.2A", "2A", 0},
    {"2A.2a2ab2b", "2A", 0},
    {"12a2a.2A", "2A", 0},
    {"1a2a.2.2A", "2A", 0},
    {"22ab2ba.2A", "2A", 0},
    {"AaBa", "2AB", 0},
    {"1.AB", "2AB", 1},
    {"2.2.A.B", "2AB", 1},
    {"2A.2B", "2AB", 1},
    {"0.AB", "2AB", 0},
    {"2.2.2.A.B", "2AB", 0},
    {"2.2A2B", "22A2B", 0},
    {"2.2.2.2.A.B", "2AB", 1},
    {"2.2.2.2.2.A.B", "2AB", 0},
    {"2A.BC", "2.A.B.C", 0},
    {"2.2.A.B.C", "2.A.B.C", 1},
    {"2.2.2.A.B.C", "2.A.B.C", 0},
    {"2.2.2.2.A.B.C", "2.A.B.C", 1},
    {"AB.CD", "A.B.C.D", 0},
    {"2.2.A.B.C.D", "2.A.B.C.D", 1},
    {"2.2.2.A.B.C.D", "2.A.B.C.D", 0},
    {"2.2.A.B.C.D.E", "2.A.B.C.D.E", 1},
});

}  // namespace sprouts
