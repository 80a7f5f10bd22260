#include "study/study.hpp"

#include <map>
#include <numeric>
#include <unordered_set>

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

// Of a node with these features, of which `wins` is known. It gives the row for the rest to be filled in.
Example& add_example(Examples& examples, const Features& features, uint32_t wins) {
    examples.features.insert(examples.features.end(), features.hashes.begin(), features.hashes.end());
    Example& row = examples.rows.emplace_back();
    row.sizes = features.sizes();
    row.open = open_outputs(wins, features.shift);
    row.features = static_cast<uint16_t>(features.hashes.size());
    return row;
}

// No child has its parent's value. This makes examples of that, and most often where the network thinks otherwise.
class NearMisses final : public ChildSink {
public:
    NearMisses(const Guesser& guesser, Examples& examples) : guesser_(guesser), examples_(examples) {}

    void add_below(Play& play, const Node& node, unsigned value) {
        value_ = value;
        seen_.clear();
        play.expand(node.body(), *this);
    }

    void add_part(std::string_view key, const Features& features) override {
        ++parts_;
        hash_ = hash_bytes(key);
        features_ = features;
    }

    bool end_child(unsigned offset) override {
        const unsigned heap = value_ ^ offset;
        if (std::exchange(parts_, 0) != 1 || heap > kMaxHeap || !seen_.insert(hash_ + heap).second) return true;
        const Score score = guesser_.guess(features_, features_.hashes, codes_).score(heap, 0);
        const float chance = std::max(kChancePerOdds * kOdds[score], kLeastChance);
        if (static_cast<float>(mix64(hash_ + seen_.size()) >> 48) < chance * 0x1p16F)
            add_example(examples_, features_, win_at(heap));
        return true;
    }

private:
    static constexpr float kChancePerOdds = 16;
    static constexpr float kLeastChance = 1.0F / 64;

    const Guesser& guesser_;
    LandCodes codes_;
    Examples& examples_;
    unsigned value_ = 0;
    int parts_ = 0;
    uint64_t hash_ = 0;
    Features features_;
    std::unordered_set<uint64_t> seen_;
};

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
        Example& row = add_example(examples, features, visit.entry->wins);
        row.work = static_cast<float>(work);
        row.odds = odds;
        row.heap = visit.heap;
        row.score = visit.score;
        row.stands_for = stands_for;
    }
    return examples;
}

Examples make_examples(Solver& solver, std::string_view facts, uint32_t parent_work) {
    Examples examples;
    Features features;
    NearMisses misses(solver.guesser(), examples);
    Fact fact;
    while (!facts.empty()) {
        unpack(facts, fact);
        const auto [node, offset] = solver.inside(fact.node);
        const uint32_t wins = shifted(fact.wins, offset);
        features.clear();
        solver.play().look(node, features);
        add_example(examples, features, wins).work = static_cast<float>(fact.work);
        if (fact.work >= parent_work && has_value(wins)) misses.add_below(solver.play(), node, least_open(wins));
    }
    return examples;
}

}  // namespace sprouts
