#include "prover/proof_builder.hpp"

#include <algorithm>
#include <new>
#include <tuple>
#include <unordered_set>

#include "checker/position/notation.hpp"

namespace prover {

using checker::kNone;

Candidate candidate_of(const Statement& statement, unsigned heap) {
    Candidate candidate{{statement.position}, heap};
    candidate.texts.insert(candidate.texts.end(), statement.trees.begin(), statement.trees.end());
    return candidate;
}

ProofBuilder::ProofBuilder(checker::Rules rules, const checker::Rewriter& rewriter, Ledger& ledger, Oracle& oracle,
                           size_t memory)
    : rules_(rules), ledger_(ledger), oracle_(oracle), memory_(memory), facts_(rules, rewriter), reply_order_(memory) {
    facts_.on_step([this] { stop_if_needed(); });
    facts_.on_replace([this](const checker::Replacement& step) { applied_.push_back(&step.rewrite); });
}

void ProofBuilder::stop_if_needed() const {
    if (stop_->load(std::memory_order_relaxed)) throw Unfinished{};
    const size_t own =
        facts_.bytes() + numbers_.capacity() * sizeof(int) + reply_order_.bytes() + offers_.capacity() * sizeof(Offer);
    if (builders_ * own + (builders_ - 1) * kThreadBytes + ledger_.bytes() > memory_) throw OverShare{};
}

void ProofBuilder::begin(const sprouts::Flag& stop, size_t builders) {
    builders_ = builders;
    stop_ = &stop;
    seen_found_ = 0;
}

std::optional<Statement> ProofBuilder::support(int number) {
    catch_up();
    const ProofEntry& entry = ledger_.shared().at(number);
    number_ = number;
    statement_ = entry.statement();
    facts_.read(statement_, own_);
    applied_.clear();
    if (entry.kind != ProofEntry::fact) {
        support_claim(entry.kind);
        return statement_;
    }
    if (facts_.value(own_) != statement_.value) refute();
    // Two workers may have found this fact at the same time.
    if (numbers_[facts_.cited().front()] != number) return std::nullopt;
    support_fact();
    return statement_;
}

// Copies into the index the facts that it has not seen.
void ProofBuilder::catch_up() {
    for (; seen_shared_ < ledger_.shared().size(); ++seen_shared_) {
        stop_if_needed();
        const ProofEntry& entry = ledger_.shared()[seen_shared_];
        if (entry.kind != ProofEntry::fact) continue;
        const int fact = enter(entry.statement());
        if (numbers_[fact] == kNone) numbers_[fact] = static_cast<int>(seen_shared_);
    }
    for (; seen_found_ < ledger_.found_count(); ++seen_found_) enter(ledger_.found(seen_found_).statement());
}

// The number of the statement's fact in the index, to which it is added if it is new.
int ProofBuilder::enter(const Statement& statement) {
    facts_.read(statement, learnt_);
    if (facts_.value(learnt_)) return facts_.cited().at(0);
    facts_.add(learnt_, statement.value, checker::count(numbers_));
    numbers_.push_back(kNone);
    return checker::count(numbers_) - 1;
}

void ProofBuilder::support_fact() {
    const unsigned value = statement_.value;
    for (unsigned lower = 0; lower < value; ++lower) fulfil({Duty::reach, lower}, own_);
    facts_.any_move(own_, option_, false, [&](Move /*move*/) {
        const Move reply = fulfil({Duty::deny, value}, option_);
        statement_.hints.push_back(reply == kNoReply ? 0 : reply);
        return false;
    });
}

void ProofBuilder::support_claim(ProofEntry::Kind kind) {
    const std::optional<unsigned> known = facts_.value(own_);
    if (kind == ProofEntry::nimber) {
        const Candidate rest = candidate(own_, 0);
        statement_.value = known ? *known : rest.heap ^ oracle_.value(rest);
    } else if (known) {
        statement_.denied = *known != statement_.value;
    } else {
        Duty shown{Duty::deny, statement_.value};
        statement_.denied = meet(shown, own_) || !oracle_.holds(candidate(own_, statement_.value));
        applied_.clear();
    }
    fulfil({statement_.denied ? Duty::deny : Duty::affirm, statement_.value}, own_);
    if (kind != ProofEntry::test && (statement_.denied || statement_.value != 0)) statement_.move = winning_move();
}

// What a winning move of the claim leaves, with nothing rewritten; or nothing, if the claim has no move at all.
std::string ProofBuilder::winning_move() {
    checker::FactIndex plain({rules_.game}, {});
    plain.on_step([this] { stop_if_needed(); });
    Sum whole;
    Sum child;
    plain.read(statement_, whole);
    std::vector<std::pair<double, std::string>> moves;
    const auto turn_to = [&](const std::string& text) -> Sum& {
        applied_.clear();
        facts_.read_rewritten(text, option_);
        return option_;
    };
    size_t room = memory_;
    const bool is_shown = plain.any_move(whole, child, false, [&](Move /*move*/) {
        std::string text = plain.spell(child);
        if (room < 4 * text.size()) throw std::bad_alloc();
        room -= 4 * text.size();
        const std::optional<unsigned> value = facts_.value(turn_to(text));
        if (value.value_or(0) == 0) moves.emplace_back(cost_of(option_, 0), std::move(text));
        return value == 0U;
    });
    if (moves.empty()) return {};
    size_t place = moves.size() - 1;
    if (!is_shown) {
        std::ranges::sort(moves);
        const auto option = [&](size_t at) { return candidate(turn_to(moves[at].second), 0); };
        const std::optional<size_t> chosen = oracle_.choose(candidate(own_, 0), option, moves.size());
        if (!chosen) refute();
        place = *chosen;
    }
    fulfil({Duty::affirm, 0}, turn_to(moves[place].second));
    return moves[place].second;
}

// Returns the reply that meets the duty. The rewrites that led to the sum are those last applied.
Move ProofBuilder::fulfil(Duty duty, Sum& sum) {
    keep_applied();
    const auto is_met = [&] {
        catch_up();
        facts_.refresh(sum);
        return meet(duty, sum);
    };
    if (!is_met() && !(learn_easier_lands(duty, sum) && is_met())) {
        learn_from_offers(duty, sum);
        if (!is_met()) refute();
    }
    keep_applied();
    return duty.reply;
}

// Each rewrite that a proof lists must be proved, so it lists only those of the moves that the checker will play.
void ProofBuilder::keep_applied() {
    for (const checker::Rewrite* rewrite : applied_) {
        if (used_.insert(rewrite).second) new_rewrites_.push_back(*rewrite);
    }
    applied_.clear();
}

// Whether the facts so far meet a duty. If not, `offers_` has the moves that it tried whose results have no value yet.
bool ProofBuilder::meet(Duty& duty, const Sum& sum) {
    stop_if_needed();
    offers_.clear();
    const auto answers = [&](Move move) {
        applied_.clear();
        if (!facts_.play(sum, move, reply_)) return false;
        const std::optional<unsigned> value = facts_.value(reply_);
        if (!value) offer(move, reply_, duty.value);
        if (value == duty.value) duty.reply = move;
        return value == duty.value;
    };
    if (duty.reply != kNoReply && answers(duty.reply)) return true;
    applied_.clear();
    if (const auto value = duty.kind == Duty::reach ? std::nullopt : facts_.value(sum)) {
        if ((*value == duty.value) != (duty.kind == Duty::affirm)) refute();
        duty.reply = kNoReply;
        return true;
    }
    if (duty.kind == Duty::affirm) return false;
    reply_order_.begin(sum, number_, heap_beside(sum, duty.value));
    for (size_t part = 0; part < sum.size(); ++part) {
        if (!sum.is_promising(part)) continue;
        if (part < sum.lands.size()) {
            reply_order_.add_land(sum, part, rules_.game);
        } else {
            reply_order_.add_tree(sum, part, facts_.trees());
        }
    }
    if (reply_order_.is_full()) throw std::bad_alloc();
    return reply_order_.any(answers);
}

// In normal play, a reply settles a sum only if the lands that it is not in have their nimbers.
bool ProofBuilder::learn_easier_lands(const Duty& duty, const Sum& sum) {
    if (rules_.misere) return false;
    const Candidate couple = candidate(sum, duty.value);
    const std::vector<std::string>& lands = couple.texts;
    if (lands.size() < 2) return false;
    const size_t hardest = oracle_.hardest(couple);
    for (size_t i = 0; i < lands.size(); ++i) {
        if (i != hardest) learn_land(lands[i]);
    }
    return true;
}

void ProofBuilder::offer(Move move, const Sum& sum, unsigned value) {
    uint64_t hash = sum.heap ^ value;
    for (const Sum::Part& part : sum.lands) hash += part.land->hash;
    for (const checker::Tree tree : sum.trees) hash += checker::scramble(tree);
    offers_.push_back({move, value, cost_of(sum, value), hash});
}

// Adds the offers that `meet` did not try. Then sorts them, cheapest first, with likely repeats at the end.
void ProofBuilder::complete_offers(const Duty& duty, const Sum& sum) {
    if (duty.kind == Duty::affirm) return offer(kNoReply, sum, duty.value);
    // In normal play, a move in a land whose nimber is known is never needed to answer.
    for (size_t part = 0; rules_.misere && part < sum.size(); ++part) {
        if (sum.is_promising(part)) continue;
        facts_.any_move_in(sum, part, reply_, [&](Move move) {
            if (!facts_.value(reply_)) offer(move, reply_, duty.value);
            return false;
        });
    }
    // The moves in the nim heap.
    const unsigned heap = duty.kind == Duty::reach ? 0 : heap_beside(sum, duty.value);
    for (unsigned lower = 0; lower < heap; ++lower) offer(kNoReply, sum, duty.value ^ heap ^ lower);
    std::ranges::sort(offers_, {}, [](const Offer& each) { return std::tuple{each.cost, each.move, each.value}; });
    std::unordered_set<uint64_t> seen;
    std::vector<Offer> firsts;
    std::vector<Offer> repeats;
    for (const Offer& each : offers_) (seen.insert(each.hash).second ? firsts : repeats).push_back(each);
    std::ranges::copy(repeats, std::ranges::copy(firsts, offers_.begin()).out);
}

void ProofBuilder::learn_from_offers(Duty& duty, const Sum& sum) {
    complete_offers(duty, sum);
    const std::vector<Offer>& offers = offers_;
    const auto sum_after = [&](const Offer& offer) -> const Sum& {
        return offer.move != kNoReply && facts_.play(sum, offer.move, reply_) ? reply_ : sum;
    };
    const auto candidate_at = [&](size_t place) { return candidate(sum_after(offers.at(place)), offers[place].value); };
    const std::optional<size_t> chosen = oracle_.choose(candidate(sum, duty.value), candidate_at, offers.size());
    if (!chosen) refute();

    duty.reply = offers[*chosen].move;
    const auto [texts, heap] = candidate_at(*chosen);
    if (rules_.misere) {
        Statement statement = facts_.write(sum_after(offers[*chosen]));
        statement.value = heap;
        learn(statement);
    } else {
        for (const std::string& land : texts) learn_land(land);
    }
}

void ProofBuilder::learn_land(const std::string& land) { learn({land, {}, oracle_.value({{land}}), false, {}, {}}); }

void ProofBuilder::learn(const Statement& statement) {
    int lives = 0;
    do {
        catch_up();
        facts_.read(statement, learnt_);
        if (facts_.value(learnt_)) return;
        lives = static_cast<int>(size_of(learnt_, facts_.trees()).lives);
    } while (!ledger_.add_found({ProofEntry::fact, statement.position, statement.trees, statement.value, lives},
                                seen_found_));
}

// The value that the parts unknown to the index must have together, for the sum to have `value`.
unsigned ProofBuilder::heap_beside(const Sum& sum, unsigned value) {
    if (rules_.misere) return value ^ sum.heap;
    known_.lands = sum.lands;
    known_.heap = sum.heap;
    std::erase_if(known_.lands, [](Sum::Part part) { return part.number == kNone; });
    return value ^ facts_.value(known_).value_or(0);
}

double ProofBuilder::cost_of(const Sum& sum, unsigned value) {
    double cost = rules_.misere ? size_of(sum, facts_.trees()).cost() : 0;
    for (const Sum::Part& part : sum.lands) {
        if (!rules_.misere && part.number == kNone) cost += land_cost(*part.land);
    }
    // A value over 1 is rare, and so are the facts that would support it.
    return cost * (1 + (heap_beside(sum, value) & ~1U));
}

// What the index does not know of the sum, the dearest part last.
Candidate ProofBuilder::candidate(const Sum& sum, unsigned value) {
    if (rules_.misere) return candidate_of(facts_.write(sum), heap_beside(sum, value));
    std::vector<Sum::Part> parts = sum.lands;
    std::ranges::sort(parts, {}, [](Sum::Part part) { return land_cost(*part.land); });
    std::vector<std::string> texts;
    for (const Sum::Part& part : parts) {
        if (part.number == kNone) texts.push_back(checker::spell(*part.land));
    }
    return {texts, heap_beside(sum, value)};
}

void ProofBuilder::refute() const {
    throw FalseAnswer("the moves of " + facts_.spell(own_) + " do not bear out that its value is " +
                      (statement_.denied ? "not " : "") + std::to_string(statement_.value));
}

}  // namespace prover
