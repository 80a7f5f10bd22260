// Every constant that tunes the search. None can change a value, and each can be set at run time by its name.
// `scripts/bench/suite.py tune` looks for better ones.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace sprouts {

// The defaults are those of normal play.
struct Options {
    // The search stays below an option until it looks this much dearer than the next.
    float overshoot = 1.03F;
    // A proof number can stay low while one hard answer takes all the work. So an option looks dearer by this power of
    // its work over the second amount, and in time its rivals get their turn, at any size.
    float fatigue = 0.12F;
    float fatigue_work = 1000;
    // A couple that may be lost gives this share of its work to its smaller analogues, once it has had the second
    // amount. If one of those is a win, the couple's odds of being lost are at most the third. See search/scout.cpp.
    float scout_share = 0.25F;
    float scout_work = 3000;
    float refuted_odds = 0.125F;
    // A new network makes the search forget its numbers for the nodes that have had less work than this.
    float stale_work = 64;
    // Each thread that is below an option makes it look dearer: by the first share, which halves once the option has
    // had that much work, and by the last if all the options will be needed. See search/crowding.hpp.
    float crowding = 0.15F;
    float roomy_work = 1000;
    float needed_crowding = 4;
    // Then an option also looks dearer by this power of how many seats away from the worker's it lies.
    float remoteness = 8;
    // Other workers are told of the options of a couple that has had this much work.
    float told_work = 32;

    // A node's bulk is this many bits for each life, for each feature, and for the root of the sum of the squares of
    // its regions' lives, which favours an even split.
    float life_bulk = 0.035F;
    float feature_bulk = 0.056F;
    float lump_bulk = 0.056F;

    // The logarithm of a new node's cost to show lost is a weighted sum: of the network's estimate, of its bulk, and of
    // the logarithm of its moves. The network alone would choose what is cheapest now. The other two favour simple
    // positions, whose facts are used again more often.
    float loss_learned = 0.7F;
    float loss_bulk = 0.31F;
    float loss_moves = 1.15F;
    float loss_bits = -3.5F;  // a constant
    // The same for its cost to show won.
    float win_learned = 0.6F;
    float win_bulk = 0.31F;
    float win_moves = 0.7F;
    float win_bits = -3;

    // A young network is worse than none. Until it has had this many examples, its say in the costs and its trust in
    // the odds grow in step with them, and the rest goes by size.
    float grown_examples = 200'000;

    // The cost of a loss is divided by this power of its odds.
    float trust = 0.85F;
    // Added to all odds, so that no wrong guess hides a refutation for long.
    float least_odds = 0.006F;
    // Once a couple has been searched, the logarithm of its odds is a blend of its own guess and of its options' odds.
    float guess_weight = 0.4F;
    float options_weight = 0.8F;
    // A loss beside a heap of k takes more to prove: about k^2 / 2 times this much more.
    float heap_cost = 0.6F;
    // The factor on the cost of a lost sum for each part that needs its value, besides the odds of its likeliest one.
    float part_cost = 3;
    // Finding a part's value takes this many times what it takes to prove the likeliest one.
    float value_cost = 1.5F;

    // A reply that has won n couples elsewhere looks cheaper by this power of 1 + n. See table/history.hpp.
    float history = 0.6F;

    // The proof of a couple is kept as soon as it is settled, if it took this many expansions. See proof_keeper.hpp.
    float proof_work = 2000;

    // Techniques that a benchmark can leave out, by setting them to 0.
    float network = 1;
    float estimates = 1;
    float rewrites = 1;
    float early_exit = 1;
    float kept_children = 1;
    float prefetch = 1;
    float vectors = 1;

    static Options defaults(bool misere) {
        Options options;
        if (!misere) return options;
        options.life_bulk = 0.07F;
        options.lump_bulk = 0;
        options.overshoot = 1.04F;
        options.fatigue = 0;
        // The learned cost of a win tells much, but more weight on that of a loss makes the search longer.
        options.loss_learned = 0.27F;
        options.loss_bulk = 0.8F;
        options.loss_moves = 1.1F;
        options.loss_bits = 3.5F;
        options.win_learned = 0.5F;
        options.win_bulk = 0.8F;
        options.win_moves = 0.6F;
        options.win_bits = 0.3F;
        options.trust = 0.9F;
        options.least_odds = 0.004F;
        options.heap_cost = 0.35F;
        options.history = 0.45F;
        return options;
    }
};

inline constexpr auto kOptionNames = std::to_array<std::pair<std::string_view, float Options::*>>({
    {"overshoot", &Options::overshoot},
    {"fatigue", &Options::fatigue},
    {"fatigue_work", &Options::fatigue_work},
    {"scout_share", &Options::scout_share},
    {"scout_work", &Options::scout_work},
    {"refuted_odds", &Options::refuted_odds},
    {"stale_work", &Options::stale_work},
    {"crowding", &Options::crowding},
    {"roomy_work", &Options::roomy_work},
    {"needed_crowding", &Options::needed_crowding},
    {"remoteness", &Options::remoteness},
    {"told_work", &Options::told_work},
    {"life_bulk", &Options::life_bulk},
    {"feature_bulk", &Options::feature_bulk},
    {"lump_bulk", &Options::lump_bulk},
    {"loss_learned", &Options::loss_learned},
    {"loss_bulk", &Options::loss_bulk},
    {"loss_moves", &Options::loss_moves},
    {"loss_bits", &Options::loss_bits},
    {"win_learned", &Options::win_learned},
    {"win_bulk", &Options::win_bulk},
    {"win_moves", &Options::win_moves},
    {"win_bits", &Options::win_bits},
    {"grown_examples", &Options::grown_examples},
    {"trust", &Options::trust},
    {"least_odds", &Options::least_odds},
    {"guess_weight", &Options::guess_weight},
    {"options_weight", &Options::options_weight},
    {"heap_cost", &Options::heap_cost},
    {"part_cost", &Options::part_cost},
    {"value_cost", &Options::value_cost},
    {"history", &Options::history},
    {"proof_work", &Options::proof_work},
    {"network", &Options::network},
    {"estimates", &Options::estimates},
    {"rewrites", &Options::rewrites},
    {"early_exit", &Options::early_exit},
    {"kept_children", &Options::kept_children},
    {"prefetch", &Options::prefetch},
    {"vectors", &Options::vectors},
});

// A win can be shown again in one expansion from the value that it rests on, so its work counts this many times less.
constexpr uint32_t kWinDiscount = 16;

}  // namespace sprouts
