// Every constant that tunes the search. None can change a value, and each can be set at run time by its name.
// `scripts/benchmark paired` tells whether another value is better.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace sprouts {

// The defaults are those of normal play.
struct SearchParameters {
    // The search stays below an option until the option costs this many times the next best: the 1 + epsilon trick.
    float overshoot = 1.03F;
    // A proof number can stay low while one hard answer takes all the work. So once an option's work passes
    // `fatigue_work`, its cost is multiplied by (work / fatigue_work)^fatigue, and in time its rivals get their turn.
    float fatigue = 0.12F;
    float fatigue_work = 1000;
    // Once a couple that may be lost has had `scout_work`, it gives `scout_share` of its work to its smaller analogues.
    // If one of those is a win, the couple's odds of being lost are at most `refuted_odds`. See search/scout.cpp.
    float scout_share = 0.25F;
    float scout_work = 3000;
    float refuted_odds = 0.125F;
    // A new network makes the search forget its proof numbers for the nodes that have had less work than this.
    float stale_work = 64;
    // Each thread that is below an option raises the option's cost by the fraction crowding / (1 + work / roomy_work) +
    // needed_crowding * need. The need, from 0 to 1, is how surely all of the couple's options must be solved. See
    // search/crowding.hpp.
    float crowding = 0.15F;
    float roomy_work = 1000;
    float needed_crowding = 4;
    // If an option lies d seats away from the worker's own, its cost is also multiplied by d^(remoteness * need).
    float remoteness = 8;
    // Other workers are told of the options of a couple that has had this much work.
    float told_work = 32;

    // A node's complexity, in bits, is life_complexity * lives + feature_complexity * features + norm_complexity *
    // norm. The norm is the root of the sum of the squares of the regions' lives, which is least for an even split.
    float life_complexity = 0.035F;
    float feature_complexity = 0.056F;
    float norm_complexity = 0.056F;

    // The base-2 logarithm of a new node's loss number is loss_learned * the network's estimate + loss_complexity *
    // complexity + loss_moves * log2(1 + moves) + loss_bits. The network alone would choose what is cheapest now. The
    // other terms favour simple positions, whose facts are reused more often.
    float loss_learned = 0.7F;
    float loss_complexity = 0.31F;
    float loss_moves = 1.15F;
    float loss_bits = -3.5F;  // a constant
    // The same weights for its win number.
    float win_learned = 0.6F;
    float win_complexity = 0.31F;
    float win_moves = 0.7F;
    float win_bits = -3;

    // A barely trained network is worse than none. So its weight in the proof numbers and the odds is min(1, examples /
    // grown_examples), and the rest of the weight goes to an estimate from size alone.
    float grown_examples = 200'000;

    // The cost of proving a loss is divided by odds^trust.
    float trust = 0.85F;
    // Added to all odds, so that no wrong guess hides a refutation for long.
    float least_odds = 0.006F;
    // Once a couple has been searched, its log-odds are a weighted sum of those of its own guess and those that its
    // options give.
    float guess_weight = 0.4F;
    float options_weight = 0.8F;
    // A loss beside a heap of k takes more to prove, by a factor of about 1 + heap_cost * k^2 / 2.
    float heap_cost = 0.6F;
    // Each part of a sum that needs its value multiplies the sum's loss number by part_cost + the doubt of the part's
    // likeliest value.
    float part_cost = 3;
    // Finding a part's value takes this many times what it takes to prove the likeliest one.
    float value_cost = 1.5F;

    // The cost of a reply that has won n couples elsewhere is divided by (1 + n)^history. See table/history.hpp.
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

    static SearchParameters defaults(bool misere) {
        SearchParameters parameters;
        if (!misere) return parameters;
        parameters.life_complexity = 0.07F;
        parameters.norm_complexity = 0;
        parameters.overshoot = 1.04F;
        parameters.fatigue = 0;
        // The learned cost of a win tells much, but more weight on that of a loss makes the search longer.
        parameters.loss_learned = 0.27F;
        parameters.loss_complexity = 0.8F;
        parameters.loss_moves = 1.1F;
        parameters.loss_bits = 3.5F;
        parameters.win_learned = 0.5F;
        parameters.win_complexity = 0.8F;
        parameters.win_moves = 0.6F;
        parameters.win_bits = 0.3F;
        parameters.trust = 0.9F;
        parameters.least_odds = 0.004F;
        parameters.heap_cost = 0.35F;
        parameters.history = 0.45F;
        return parameters;
    }
};

inline constexpr auto kParameterNames = std::to_array<std::pair<std::string_view, float SearchParameters::*>>({
    {"overshoot", &SearchParameters::overshoot},
    {"fatigue", &SearchParameters::fatigue},
    {"fatigue_work", &SearchParameters::fatigue_work},
    {"scout_share", &SearchParameters::scout_share},
    {"scout_work", &SearchParameters::scout_work},
    {"refuted_odds", &SearchParameters::refuted_odds},
    {"stale_work", &SearchParameters::stale_work},
    {"crowding", &SearchParameters::crowding},
    {"roomy_work", &SearchParameters::roomy_work},
    {"needed_crowding", &SearchParameters::needed_crowding},
    {"remoteness", &SearchParameters::remoteness},
    {"told_work", &SearchParameters::told_work},
    {"life_complexity", &SearchParameters::life_complexity},
    {"feature_complexity", &SearchParameters::feature_complexity},
    {"norm_complexity", &SearchParameters::norm_complexity},
    {"loss_learned", &SearchParameters::loss_learned},
    {"loss_complexity", &SearchParameters::loss_complexity},
    {"loss_moves", &SearchParameters::loss_moves},
    {"loss_bits", &SearchParameters::loss_bits},
    {"win_learned", &SearchParameters::win_learned},
    {"win_complexity", &SearchParameters::win_complexity},
    {"win_moves", &SearchParameters::win_moves},
    {"win_bits", &SearchParameters::win_bits},
    {"grown_examples", &SearchParameters::grown_examples},
    {"trust", &SearchParameters::trust},
    {"least_odds", &SearchParameters::least_odds},
    {"guess_weight", &SearchParameters::guess_weight},
    {"options_weight", &SearchParameters::options_weight},
    {"heap_cost", &SearchParameters::heap_cost},
    {"part_cost", &SearchParameters::part_cost},
    {"value_cost", &SearchParameters::value_cost},
    {"history", &SearchParameters::history},
    {"proof_work", &SearchParameters::proof_work},
    {"network", &SearchParameters::network},
    {"estimates", &SearchParameters::estimates},
    {"rewrites", &SearchParameters::rewrites},
    {"early_exit", &SearchParameters::early_exit},
    {"kept_children", &SearchParameters::kept_children},
    {"prefetch", &SearchParameters::prefetch},
    {"vectors", &SearchParameters::vectors},
});

// A win can be shown again in one expansion from the value that it rests on, so its work counts this many times less.
constexpr uint32_t kWinDiscount = 16;

}  // namespace sprouts
