#include "study/study.hpp"

#include <map>

#include "base/hash.hpp"

namespace sprouts {
namespace {

float odds_now(const Visit& visit) {
    const uint32_t wins = visit.entry->wins;
    if (is_settled(wins, visit.heap)) return (wins & win_at(visit.heap)) != 0 ? 0 : 1;
    return kOdds[Evaluation::unpacked(visit.entry->evaluation(visit.heap)).score];
}

}  // namespace

void mark_proof(Solver& solver, const Node& node) {
    solver.table().for_each([](Entry& entry) { entry.marks = 0; });
    solver.keep_proof(node, Flag{false});
}

Waste measure_waste(Solver& solver, const Node& asked, unsigned heap) {
    const Trace& visits = solver.trace();
    const auto [node, offset] = solver.inside(asked);
    const Entry* root = solver.table().find(node.body(), hash_bytes(node.body()));
    if (root == nullptr || !is_settled(root->wins, heap ^ offset)) throw std::invalid_argument("the couple is open");
    mark_proof(solver, asked);

    constexpr size_t kInProof = SIZE_MAX;
    Waste waste;
    std::vector<size_t> detour_of(visits.size(), kInProof);
    std::vector<unsigned> depths(visits.size());
    std::map<std::pair<const Entry*, unsigned>, size_t> numbers;
    for (size_t i = 0; i < visits.size(); ++i) {
        const Visit& visit = visits[i];
        const bool top = visit.parent == Visit::kTop;
        depths[i] = top ? 0 : depths[visit.parent] + 1;
        if (visit.entry->win_in_proof(visit.heap)) {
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

}  // namespace sprouts
