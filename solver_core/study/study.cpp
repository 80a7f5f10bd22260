#include "study/study.hpp"

#include <map>
#include <numeric>

#include "base/hash.hpp"
#include "study/proof_walk.hpp"

namespace sprouts {
namespace {

// Wins that took one expansion are four in five of all couples, and teach the least.
constexpr uint16_t kQuickWinsPerRow = 3;

float odds_now(const Visit& visit) {
    const uint32_t wins = visit.entry->wins;
    if (is_settled(wins, visit.heap)) return (wins & win_at(visit.heap)) != 0 ? 0 : 1;
    return kOdds[Standing::unpacked(visit.entry->standings[visit.heap % 4]).score];
}

uint16_t open_outputs(uint32_t wins, unsigned shift) {
    unsigned open = 0;
    for (unsigned value = 0; value <= kMaxHeap; ++value) {
        if ((wins & win_at(value)) == 0) open |= 1U << output_for(value, shift);
    }
    return static_cast<uint16_t>(open);
}

// The first visit to each couple, in order, with the expansions under all the visits to it.
std::vector<std::pair<size_t, uint64_t>> work_by_couple(const Trace& visits) {
    std::vector<uint64_t> under(visits.size());
    for (size_t i = visits.size(); i-- > 0;) {
        under[i] += visits[i].expansions;
        if (visits[i].parent != Visit::kTop) under[visits[i].parent] += under[i];
    }
    const auto couple = [&](size_t i) { return std::pair{visits[i].entry, visits[i].heap}; };
    std::vector<size_t> order(visits.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) { return std::pair{couple(i), i}; });
    std::vector<std::pair<size_t, uint64_t>> works;
    for (const size_t i : order) {
        if (works.empty() || couple(works.back().first) != couple(i)) works.emplace_back(i, 0);
        works.back().second += under[i];
    }
    std::ranges::sort(works);
    return works;
}

}  // namespace

Waste measure_waste(Solver& solver, const Node& asked, unsigned heap) {
    const Trace& visits = solver.trace();
    const auto [node, offset] = solver.inside(asked);
    const Entry* root = solver.table().find(node.body(), hash_bytes(node.body()));
    if (root == nullptr || !is_settled(root->wins, heap ^ offset)) throw std::invalid_argument("the couple is open");
    ProofWalk proof(solver.table(), solver.play());
    proof.add(*root, heap ^ offset);

    constexpr size_t kInProof = SIZE_MAX;
    Waste waste;
    std::vector<size_t> detour_of(visits.size(), kInProof);
    std::vector<unsigned> depths(visits.size());
    std::map<std::pair<const Entry*, unsigned>, size_t> numbers;
    for (size_t i = 0; i < visits.size(); ++i) {
        const Visit& visit = visits[i];
        const bool top = visit.parent == Visit::kTop;
        depths[i] = top ? 0 : depths[visit.parent] + 1;
        if (proof.has(*visit.entry, visit.heap)) {
            waste.in_proof += visit.expansions;
            continue;
        }
        detour_of[i] = top ? kInProof : detour_of[visit.parent];
        if (detour_of[i] == kInProof) {
            const auto [known, fresh] = numbers.try_emplace({visit.entry, visit.heap}, waste.detours.size());
            if (fresh) {
                waste.detours.push_back(
                    {solver.play().name(visit.entry->key()), visit.heap, depths[i], 0, odds_now(visit)});
            }
            detour_of[i] = known->second;
        }
        waste.detours[detour_of[i]].expansions += visit.expansions;
    }
    return waste;
}

Examples make_examples(Solver& solver) {
    const Trace& trace = solver.trace();
    Examples examples;
    Features features;
    size_t quick_wins = 0;
    for (const auto& [first, work] : work_by_couple(trace)) {
        const Visit& visit = trace[first];
        const float odds = odds_now(visit);
        const uint16_t stands_for = odds == 0 && work <= 1 ? kQuickWinsPerRow : 1;
        if (stands_for > 1 && ++quick_wins % stands_for != 0) continue;
        features.clear();
        solver.play().look(solver.play().name(visit.entry->key()), features);
        examples.rows.push_back({features.sizes(features.hashes.size()), static_cast<float>(work), odds,
                                 open_outputs(visit.entry->wins, features.shift),
                                 static_cast<uint16_t>(features.hashes.size()), visit.heap, visit.score, stands_for});
        examples.features.insert(examples.features.end(), features.hashes.begin(), features.hashes.end());
    }
    return examples;
}

Examples make_examples(Solver& solver, std::string_view facts) {
    Examples examples;
    Features features;
    Fact fact;
    while (!facts.empty()) {
        unpack(facts, fact);
        const auto [node, offset] = solver.inside(fact.node);
        const uint32_t wins = shifted(fact.wins, offset);
        features.clear();
        solver.play().look(node, features);
        examples.rows.push_back({features.sizes(features.hashes.size()), static_cast<float>(fact.work), 0,
                                 open_outputs(wins, features.shift), static_cast<uint16_t>(features.hashes.size()), 0,
                                 0, 0});
        examples.features.insert(examples.features.end(), features.hashes.begin(), features.hashes.end());
    }
    return examples;
}

}  // namespace sprouts
