// Applies a proof's rewrites to what a move leaves, so that lands that play alike need only one fact.
//
// A fragment is replaced only once `Matcher::embed` has mapped it, corner by corner. Any row of such steps is sound, so
// the hashes here, and the order in which rewrites are tried, decide only which facts a proof needs.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "checker/position/index.hpp"
#include "checker/position/reducer.hpp"
#include "checker/rewrites/fragment.hpp"

namespace checker {

// A rewrite that is about to be made: `map` takes its fragment into `host`, which is number `place` among the lands.
struct Replacement {
    const Rewrite& rewrite;
    const Land& fragment;
    const Land& host;
    size_t place;
    const Matcher& map;
};

// Copies share their rules.
class Rewriter {
public:
    // For a caller that records the steps. No check uses it.
    std::function<void(const Replacement&)> on_replace;

    // Takes them on trust. Throws Refusal.
    Rewriter(Game game, std::vector<Rewrite> rewrites);

    // Returns the nim heap that is then beside the lands.
    unsigned apply(Lands& lands);

private:
    struct Rule {
        Rewrite rewrite;
        Land left;  // without its labels; see Matcher::embed
        Lands right;
        int anchor;  // a corner of its largest region
    };

    // What a region looks like, wherever its letters lead.
    struct Outline {
        uint64_t shape = 0;  // 0 if no fragment can have it
        uint64_t links = 0;  // bits for each kind of link that it has to another small region
    };

    // A rule, and the links that it needs: at its anchor's region, and anywhere.
    struct Lead {
        uint64_t own_links;
        uint64_t links;
        int rule;
    };

    struct Book {
        std::vector<Rule> rules;                                // those of fewest regions first
        std::unordered_map<uint64_t, std::vector<Lead>> leads;  // by the shape of the anchor's region
    };

    uint64_t survey(const Land& land);
    const Rule* find(const Land& land);
    void replace(Lands& lands, const Land& host, const Rule& rule);

    std::shared_ptr<Book> book_ = std::make_shared<Book>();
    Reducer reducer_;
    Matcher matcher_;
    std::vector<Outline> outlines_;  // of the land last surveyed
    std::vector<uint64_t> boundary_shapes_;
    std::vector<std::pair<int, int>> tries_;  // a rule and a region
};

}  // namespace checker
