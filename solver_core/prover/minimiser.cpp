#include "prover/minimiser.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>

#include "prover/proof_builder.hpp"

namespace prover {
namespace {

constexpr uint32_t kNoDuty = UINT32_MAX;
// A cycle cools from kHottest to 0, and has twice as many sweeps as the last. The minimiser stops after kMostIdleCycles
// cycles with no gain.
constexpr double kHottest = 1.2;
constexpr int kMostIdleCycles = 3;
// An offer's score is estimate * exp(kNoise * u) / (duties met * (1 + parents)^kParentsPower), where u is uniform in
// [0, 1). The lowest score is tried first.
constexpr float kParentsPower = 0.5F;
constexpr float kNoise = 1;
// A repair gives up once this many of its offers have brought too many facts.
constexpr int kMostFailures = 2;
// The solver gets kLeastWork + kWorkPerFact * n expansions to test an offer, where n facts may still be added.
constexpr uint64_t kLeastWork = 8;
constexpr uint64_t kWorkPerFact = 10;
// A repair usually adds more facts than it needs. So a step that frees at least kLeastPolished facts may add kRoughness
// times as many. It then polishes them, by giving each a step of its own, before the result is judged.
constexpr size_t kLeastPolished = 6;
constexpr double kRoughness = 1.5;

}  // namespace

Minimiser::Minimiser(checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, Oracle& oracle,
                     Statements claims, Statements facts, size_t memory)
    : oracle_(oracle),
      memory_(memory),
      graph_(rules, rewrites,
             [this] {
                 constexpr size_t kFactBytes = 512;
                 if (++steps_ % 1024 != 0) return;
                 if (*allowance_.stop || std::chrono::steady_clock::now() > allowance_.deadline) throw Unfinished{};
                 const size_t own =
                     5 * masks_.capacity() + facts_.size() * kFactBytes + duties_.capacity() * sizeof(Duty);
                 if (graph_.bytes() + own > memory_) throw std::bad_alloc();
             }),
      claims_(std::move(claims)),
      given_(std::move(facts)),
      random_(given_.size()),
      least_(given_.size()) {}

bool Minimiser::improve(const Oracle::Allowance& allowance) {
    allowance_ = allowance;
    oracle_.allow(allowance);
    try {
        if (!is_loaded_) load();
        while (idle_cycles_ <= kMostIdleCycles) sweep();
        return false;
    } catch (const Unfinished&) {
        undo(0);
    } catch (const std::bad_alloc&) {
        undo(0);
        note_best();
        throw;
    }
    note_best();
    return true;
}

// Builds the graph and the duties of the given proof. If this is interrupted, the next call starts again, and reuses
// the graph so far.
void Minimiser::load() {
    std::vector<uint32_t> all;
    std::vector<NodeId> nodes;
    for (size_t number = 0; number < given_.size(); ++number) {
        const checker::Statement fact = given_[number];
        const SumId sum = graph_.read(fact);
        const NodeId node = nodes.emplace_back(graph_.parts(sum).front());
        const unsigned value = fact.value ^ graph_.heap(sum);
        if (wins_of(node) == 0) oracle_.tell(candidate_of(graph_.write(node), value));
        note_wins(node, sprouts::loss_at(value));
        set_value(node, static_cast<uint8_t>(value));
        std::ranges::copy(duties_of(node), std::back_inserter(all));
    }
    for (size_t number = 0; number < claims_.size(); ++number) {
        const checker::Statement claim = claims_[number];
        all.push_back(static_cast<uint32_t>(duties_.size()));
        duties_.push_back(
            {graph_.read(claim), claim.denied ? Duty::deny : Duty::affirm, static_cast<uint8_t>(claim.value)});
    }
    is_loaded_ = std::ranges::all_of(all, [&](uint32_t duty) { return meet(duty); });
    if (!is_loaded_) {  // Two nodes share a hash.
        idle_cycles_ = kMostIdleCycles + 1;
        return;
    }
    for (const NodeId node : nodes) release(node);
    changes_.clear();
    given_ = {};
}

// Gives each fact a step, the largest first. The first sweep has temperature 0, so it never makes the proof larger.
void Minimiser::sweep() {
    if (turns_.empty()) {
        turns_ = members();
        std::ranges::sort(turns_, {}, [&](NodeId node) { return std::pair{graph_.node(node).cost, node}; });
        temperature_ = kHottest * (sweeps_ - sweep_ - 1) / sweeps_;
    }
    while (!turns_.empty()) {
        if (*allowance_.stop || std::chrono::steady_clock::now() > allowance_.deadline) throw Unfinished{};
        const NodeId node = turns_.back();
        turns_.pop_back();
        step(node, true);
        changes_.clear();
    }
    note_best();
    if (++sweep_ < sweeps_) return;
    sweep_ = 0;
    sweeps_ *= 2;
    ++idle_cycles_;
}

void Minimiser::step(NodeId banned, bool may_polish) {
    if (value_of(banned) == kOut) return;
    std::vector<uint32_t>& users = facts_[banned].users;
    std::ranges::sort(users);
    users.erase(std::ranges::unique(users).begin(), users.end());
    std::erase_if(users, [&](uint32_t duty) {
        bool uses = false;
        each_fact(duties_[duty], duties_[duty].way, [&](NodeId node) { uses |= node == banned; });
        return !uses;
    });
    const size_t start = changes_.size();
    const size_t before = size_;
    const size_t freed = count_dependents(banned);
    const auto slack = static_cast<size_t>(temperature_ * std::exponential_distribution()(random_));
    may_polish &= freed >= kLeastPolished;
    const auto room = static_cast<size_t>(static_cast<double>(freed) * (may_polish ? kRoughness : 1)) + slack;

    banned_ = banned;
    set_value(banned, kOut);
    if (!repair(users, size_ + room)) return undo(start);
    // What the old ways rested on, and the new facts, may be needed no more.
    for (const uint32_t duty : duties_of(banned)) set_way(duty, {});
    std::vector<NodeId> added;
    for (size_t place = start, end = changes_.size(); place < end; ++place) {
        const Change change = changes_[place];
        if (change.duty == kNoDuty) {
            added.push_back(change.node);
            release(change.node);
        } else {
            each_fact(duties_[change.duty], change.way, [&](NodeId node) { release(node); });
        }
    }
    if (may_polish && size_ > before + slack) {
        const double temperature = std::exchange(temperature_, 0);
        for (const NodeId node : added) step(node, false);
        temperature_ = temperature;
    }
    if (size_ > before + slack) undo(start);
}

// Meets these duties without the proof growing past `most` facts. If it fails, the caller must undo its changes.
bool Minimiser::repair(std::vector<uint32_t> open, size_t most) {
    constexpr size_t kDutiesPerFact = 6;
    size_t unmet = 0;
    for (const uint32_t duty : open) {
        if (meet(duty)) continue;
        set_way(duty, {});
        open[unmet++] = duty;
        if (unmet > kDutiesPerFact * (most - size_)) return false;
    }
    open.resize(unmet);
    int failures = 0;
    for (const bool solving : {false, true}) {
        if (open.empty() || size_ >= most || failures >= kMostFailures) break;
        const uint64_t work = kLeastWork + kWorkPerFact * (most - size_);
        // No offer was soon shown true, so the solver is asked for a reply of its own.
        for (const uint32_t id : solving ? open : std::vector<uint32_t>()) {
            const Duty duty = duties_[id];
            if (graph_.parts(duty.sum).size() != 1) continue;
            const checker::Statement& subject = graph_.write(graph_.parts(duty.sum).front());
            oracle_.test(candidate_of(subject, duty.value ^ graph_.heap(duty.sum)), 4 * work);
        }
        std::vector<Offer> offers = offers_for(open);
        if (!take_offers(offers, most, failures, solving ? 0 : work)) break;
        std::erase_if(open, [&](uint32_t duty) { return duties_[duty].way.part != kUnmet || meet(duty); });
    }
    return std::ranges::all_of(open, [&](uint32_t duty) { return duties_[duty].way.part != kUnmet || meet(duty); });
}

// Takes the true offers, best first, while their duties are unmet. Each offer that the solver cannot decide leaves less
// `work` for the later ones.
bool Minimiser::take_offers(std::vector<Offer>& offers, size_t most, int& failures, uint64_t work) {
    std::ranges::sort(offers, {}, &Offer::score);
    std::unordered_map<uint32_t, size_t> last_tried;  // the proof's size when a duty was last found unmet
    const size_t first_size = size_;
    uint64_t doubts = 0;
    for (const Offer& offer : offers) {
        if (duties_[offer.duty].way.part != kUnmet) continue;
        if (std::exchange(last_tried.try_emplace(offer.duty, first_size).first->second, size_) != size_ &&
            meet(offer.duty))
            continue;
        if (size_ >= most) return false;
        const std::optional<bool> truth = is_true(offer, work / (1 + doubts));
        doubts += truth ? 0 : 1;
        if (truth != true) continue;
        const size_t start = changes_.size();
        if (take(offer, most)) continue;
        undo(start);
        if (++failures >= kMostFailures) return false;
    }
    return true;
}

std::vector<Minimiser::Offer> Minimiser::offers_for(const std::vector<uint32_t>& open) {
    std::vector<Offer> offers;
    std::unordered_map<uint64_t, float> covers;
    const auto key = [](const Offer& offer) { return uint64_t{offer.dearest} << 8 | offer.heap; };
    for (const uint32_t id : open) {
        const Duty duty = duties_[id];
        if (duty.kind == Duty::affirm) return {};
        any_way(duty, 2, [&](Way way, unsigned heap) {
            Offer offer{id, way, heap, 0, 0};
            float most = 0;
            size_t unknown = 0;
            uint32_t wins = 0;
            bool is_banned = false;
            each_fact(duty, way, [&](NodeId node) {
                if (value_of(node) != kOut) return;
                is_banned |= node == banned_;
                if (!sprouts::fold_into(heap, wins_of(node))) {
                    ++unknown;
                    wins = wins_of(node);
                }
                const float cost = estimate(node);
                if (cost > most) offer.dearest = node;
                most = std::max(most, cost);
                offer.score += cost;
            });
            const bool by_value = way.part == kByValue;
            if (is_banned || most == 0 || heap > sprouts::kMaxHeap) return false;
            if (unknown == 0 ? (heap == 0) == by_value : unknown == 1 && !by_value && (wins >> heap & 1) != 0)
                return false;
            // A value over 0 needs a move to each lower one too, and is rarer.
            if (unknown > 0) offer.score *= by_value ? 2 : 1 + 0.25F * static_cast<float>(heap);
            offers.push_back(offer);
            ++covers[key(offer)];
            return false;
        });
    }
    const uint64_t salt = random_();
    for (Offer& offer : offers) {
        const auto noise =
            static_cast<float>(checker::scramble(checker::scramble(salt + offer.dearest)) >> 40) / (1 << 24);
        offer.score *= std::exp(kNoise * noise) / covers[key(offer)] /
                       std::pow(1.0F + graph_.node(offer.dearest).parents, kParentsPower);
    }
    return offers;
}

// Whether the offer is true. If it is, the values of all the facts that it lacks are now known. Returns none if the
// solver needs more than `work`.
std::optional<bool> Minimiser::is_true(const Offer& offer, uint64_t work) {
    const Duty duty = duties_[offer.duty];
    const bool by_value = offer.way.part == kByValue;
    std::vector<NodeId> nodes;
    each_fact(duty, offer.way, [&](NodeId node) { nodes.push_back(node); });
    std::ranges::sort(
        nodes, {}, [&](NodeId node) { return std::pair{!sprouts::has_value(wins_of(node)), graph_.node(node).cost}; });
    unsigned heap = duty.value ^ graph_.heap(duty.sum) ^ (by_value ? 0 : graph_.heap(offer.way.child));
    for (const NodeId& node : nodes) {
        while (!sprouts::fold_into(heap, wins_of(node))) {
            // The last part needs only the value that makes the offer true.
            const bool decides = !by_value && &node == &nodes.back();
            const unsigned value = decides ? heap : sprouts::least_open(wins_of(node));
            if (value > sprouts::kMaxHeap || (wins_of(node) >> value & 1) != 0) return false;
            uint32_t& tried = facts_[node].tried;
            if (work != 0 && work <= tried) return std::nullopt;
            const std::optional<bool> lost = oracle_.test(candidate_of(graph_.write(node), value), work);
            if (!lost) {
                tried = std::max(tried, static_cast<uint32_t>(std::min<uint64_t>(2 * work, UINT32_MAX)));
                return std::nullopt;
            }
            note_wins(node, *lost ? sprouts::loss_at(value) : sprouts::win_at(value));
        }
    }
    return (heap == 0) != by_value;
}

bool Minimiser::take(const Offer& offer, size_t most) {
    std::vector<NodeId> nodes;
    each_fact(duties_[offer.duty], offer.way, [&](NodeId node) { nodes.push_back(node); });
    if (!std::ranges::all_of(nodes, [&](NodeId node) { return value_of(node) != kOut || add(node, most); }))
        return false;
    set_way(offer.duty, offer.way);
    return true;
}

bool Minimiser::add(NodeId node, size_t most) {
    if (size_ >= most) return false;
    const size_t before = size_;
    set_value(node, static_cast<uint8_t>(sprouts::least_open(wins_of(node))));
    const bool fits = repair(duties_of(node), most);
    const float known = estimate(node);
    const float found =
        fits ? static_cast<float>(size_ - before) : std::max(known, static_cast<float>(most - before + 1));
    float& brings = facts_[node].brings;
    brings = brings == 0 && fits ? found : (known + found) / 2 + (fits ? 0 : 0.25F);
    return fits;
}

// The duties of a node, whose value must be known.
std::vector<uint32_t> Minimiser::duties_of(NodeId node) {
    if (facts_[node].end_duty == 0) {
        graph_.expand(node);
        const auto first = static_cast<uint32_t>(duties_.size());
        const auto value = static_cast<uint8_t>(sprouts::least_open(wins_of(node)));
        for (uint8_t lower = 0; lower < value; ++lower) duties_.push_back({graph_.node(node).self, Duty::reach, lower});
        graph_.any_child(node, [&](SumId child) {
            duties_.push_back({child, Duty::deny, value});
            return false;
        });
        facts_[node].first_duty = first;
        facts_[node].end_duty = static_cast<uint32_t>(duties_.size());
    }
    std::vector<uint32_t> duties(facts_[node].end_duty - facts_[node].first_duty);
    std::iota(duties.begin(), duties.end(), facts_[node].first_duty);
    return duties;
}

template <class Visit>
void Minimiser::each_fact(const Duty& duty, Way way, Visit visit) const {
    if (way.part == kUnmet) return;
    int place = 0;
    for (const NodeId part : graph_.parts(duty.sum)) {
        if (place++ != way.part) visit(part);
    }
    if (way.part == kByValue) return;
    for (const NodeId part : graph_.parts(way.child)) visit(part);
}

// Whether `test` holds for some way to meet the duty that lacks at most `most_lacking` facts. `test` is also given what
// the values of the missing facts must xor to.
template <class Test>
bool Minimiser::any_way(const Duty& duty, size_t most_lacking, Test test) {
    const auto tally = [&](SumId sum, int skipped, size_t& lacking) {
        unsigned heap = graph_.heap(sum);
        int place = 0;
        for (const NodeId part : graph_.parts(sum)) {
            if (place++ == skipped) continue;
            const uint8_t value = value_of(part);
            lacking += value == kOut ? 1 : 0;
            heap ^= value == kOut ? 0 : value;
        }
        return heap;
    };
    for (int part = duty.kind == Duty::reach ? 0 : kByValue; part < static_cast<int>(graph_.parts(duty.sum).size());
         ++part) {
        size_t others = 0;
        const unsigned heap = duty.value ^ tally(duty.sum, part, others);
        if (others > most_lacking) continue;
        if (part == kByValue) {
            if (test(Way{part, 0}, heap)) return true;
        } else if (duty.kind != Duty::affirm) {
            const auto test_child = [&](SumId child) {
                size_t lacking = others;
                const unsigned rest = heap ^ tally(child, kByValue, lacking);
                return lacking <= most_lacking && test(Way{part, child}, rest);
            };
            if (graph_.any_child(graph_.parts(duty.sum)[part], test_child)) return true;
        }
    }
    return false;
}

// Tries to meet a duty with only the facts that the proof has.
bool Minimiser::meet(uint32_t id) {
    const Duty duty = duties_[id];
    return any_way(duty, 0, [&](Way way, unsigned heap) {
        const bool holds = (heap == 0) != (way.part == kByValue && duty.kind == Duty::deny);
        if (holds) set_way(id, way);
        return holds;
    });
}

// Takes a fact out if nothing uses it, and so on down.
void Minimiser::release(NodeId node) {
    if (value_of(node) == kOut || facts_[node].uses > 0) return;
    set_value(node, kOut);
    for (const uint32_t duty : duties_of(node)) {
        const Way way = duties_[duty].way;
        set_way(duty, {});
        each_fact(duties_[duty], way, [&](NodeId part) { release(part); });
    }
}

// Counts the facts that would become unused without this one, and this one too.
size_t Minimiser::count_dependents(NodeId node) {
    std::vector<NodeId> gone{node};
    std::vector<int*> lowered;
    for (size_t next = 0; next < gone.size(); ++next) {
        const Fact& fact = facts_[gone[next]];
        for (uint32_t duty = fact.first_duty; duty < fact.end_duty; ++duty) {
            each_fact(duties_[duty], duties_[duty].way, [&](NodeId part) {
                if (--*lowered.emplace_back(&facts_[part].uses) == 0) gone.push_back(part);
            });
        }
    }
    for (int* uses : lowered) ++*uses;
    return gone.size();
}

void Minimiser::set_way(uint32_t id, Way way, bool noted) {
    Duty& duty = duties_[id];
    if (noted) changes_.push_back({id, duty.way, 0, 0});
    each_fact(duty, duty.way, [&](NodeId node) {
        Fact& fact = facts_[node];
        --fact.uses;
        if (!fact.users.empty() && fact.users.back() == id) fact.users.pop_back();
    });
    duty.way = way;
    each_fact(duty, way, [&](NodeId node) {
        Fact& fact = facts_[node];
        ++fact.uses;
        fact.users.push_back(id);
    });
}

void Minimiser::set_value(NodeId node, uint8_t value, bool noted) {
    if (noted) changes_.push_back({kNoDuty, {}, node, value_of(node)});
    if (node >= values_.size()) values_.resize(graph_.size(), kOut);
    size_ += (value != kOut ? 1 : 0) - (values_[node] != kOut ? 1 : 0);
    values_[node] = value;
}

void Minimiser::undo(size_t changes) {
    for (; changes_.size() > changes; changes_.pop_back()) {
        const Change change = changes_.back();
        if (change.duty == kNoDuty) {
            set_value(change.node, change.value, false);
        } else {
            set_way(change.duty, change.way, false);
        }
    }
}

void Minimiser::note_best() {
    if (!is_loaded_ || size_ >= least_) return;
    std::vector<ProofEntry> best;
    for (const NodeId node : members()) {
        const checker::Statement& statement = graph_.write(node);
        best.push_back({ProofEntry::fact, statement.position, statement.trees, value_of(node), 0});
    }
    best_ = std::move(best);
    least_ = size_;
    idle_cycles_ = 0;
}

std::vector<NodeId> Minimiser::members() const {
    std::vector<NodeId> nodes;
    for (NodeId node = 0; node < values_.size(); ++node) {
        if (values_[node] != kOut) nodes.push_back(node);
    }
    return nodes;
}

void Minimiser::note_wins(NodeId node, uint32_t wins) {
    if (node >= masks_.size()) masks_.resize(graph_.size());
    masks_[node] |= wins;
}

float Minimiser::estimate(NodeId node) const {
    constexpr float kCostOfOneFact = 2000;
    constexpr float kPower = 0.65F;
    const auto known = sprouts::has_value(wins_of(node)) ? facts_.find(node) : facts_.end();
    if (known != facts_.end() && known->second.brings > 0) return known->second.brings;
    return 1 + std::pow(graph_.node(node).cost / kCostOfOneFact, kPower);
}

}  // namespace prover
