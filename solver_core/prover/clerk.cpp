#include "clerk.hpp"

#include <algorithm>
#include <new>
#include <tuple>

#include "../checker/notation.hpp"

namespace prover {

using checker::kNone;

Clerk::Clerk(checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, Ledger& ledger, size_t memory)
    : rules_(rules), ledger_(ledger), memory_(memory), book_(rules, rewrites) {
    book_.on_growth([this] { require_leave(); });
}

void Clerk::require_leave() const {
    ledger_.require_leave();
    if (book_.bytes() + ledger_.bytes() > memory_) throw std::bad_alloc();
}

void Clerk::work(const Oracle& oracle, size_t books) {
    while (books == 1 || books * book_.bytes() + ledger_.bytes() <= memory_) {
        Entry* entry = ledger_.take();
        if (entry == nullptr) return;
        open(*entry);
        entry->duties = duties_of(*entry);
        entry->duties.shrink_to_fit();
        for (Duty& duty : entry->duties) {
            catch_up();
            if (meet(duty) || (learn_easier_lands(duty, oracle) && meet(duty))) continue;
            learn_from_offers(duty, oracle);
            if (!meet(duty)) refute();
        }
        ledger_.finish(*entry);
    }
}

void Clerk::catch_up() {
    for (; seen_ < ledger_.size(); ++seen_) {
        const Entry& entry = ledger_.at(seen_);
        if (entry.is_claim) continue;
        book_.read(entry.statement, learnt_);
        book_.add(learnt_, entry.statement.value, seen_);
    }
}

void Clerk::open(const Entry& entry) {
    if (std::exchange(entry_, &entry) != &entry) book_.read(entry.statement, own_);
}

std::vector<Duty> Clerk::duties_of(const Entry& entry) {
    const unsigned value = entry.statement.value;
    if (entry.is_claim) return {{entry.statement.denied ? Duty::deny : Duty::affirm, value}};
    std::vector<Duty> duties(value);
    for (unsigned lower = 0; lower < value; ++lower) duties[lower] = {Duty::reach, lower};
    book_.any_move(own_, option_, false, [&](Move move) {
        require_leave();
        duties.push_back({Duty::answer, value, move});
        return false;
    });
    return duties;
}

// The sum that a duty is about, as the book now sees it.
Sum& Clerk::subject_of(const Duty& duty) {
    book_.refresh(own_);
    if (duty.kind != Duty::answer) return own_;
    book_.play(own_, duty.move, option_);
    return option_;
}

std::optional<unsigned> Clerk::value_of(const Sum& sum) {
    const std::optional<unsigned> value = book_.value(sum);
    const bool lost = !dropped.empty() && std::ranges::any_of(book_.cited(), [&](int fact) { return dropped[fact]; });
    return lost ? std::nullopt : value;
}

bool Clerk::meet(Duty& duty) {
    require_leave();
    const Sum& sum = subject_of(duty);
    const auto answers = [&](Move move) {
        ledger_.require_leave();
        if (value_of(reply_) != duty.value) return false;
        duty.reply = move;
        return true;
    };
    const auto try_reply = [&](Move move) { return book_.play(sum, move, reply_) && answers(move); };
    if (duty.reply != kNoReply && try_reply(duty.reply)) return true;
    if (const auto value = duty.kind == Duty::reach ? std::nullopt : value_of(sum)) {
        if ((*value == duty.value) != (duty.kind == Duty::affirm)) refute();
        duty.reply = kNoReply;
        return true;
    }
    if (duty.kind == Duty::affirm) return false;
    if (std::ranges::any_of(recent_replies_, try_reply)) return true;
    if (!book_.any_move(sum, reply_, true, answers)) return false;
    std::shift_right(recent_replies_.begin(), recent_replies_.end(), 1);
    recent_replies_[0] = duty.reply;
    return true;
}

// In normal play, a reply settles a sum only if the lands that it is not in have their nimbers.
bool Clerk::learn_easier_lands(const Duty& duty, const Oracle& oracle) {
    if (rules_.misere) return false;
    const Candidate couple = candidate(subject_of(duty), duty.value);
    const std::vector<std::string>& lands = couple.first;
    if (lands.size() < 2) return false;
    const size_t hardest = oracle.hardest(couple);
    for (size_t i = 0; i < lands.size(); ++i) {
        if (i != hardest) learn({lands[i], {}, oracle.value(lands[i]), false, {}});
    }
    return true;
}

// Cheapest first.
std::vector<Clerk::Offer> Clerk::offers_for(const Duty& duty, const Sum& sum) {
    if (duty.kind == Duty::affirm) return {{kNoReply, duty.value, 0}};
    std::vector<Offer> offers;
    book_.any_move(sum, reply_, false, [&](Move move) {
        ledger_.require_leave();
        // In normal play, a move in a land whose nimber is known is never needed to answer.
        const bool needless =
            !rules_.misere && duty.kind != Duty::reach && sum.lands[move % sum.size()].number != kNone;
        if (!needless && !book_.value(reply_)) offers.push_back({move, duty.value, cost_of(reply_, duty.value)});
        return false;
    });
    // The moves in the nim heap.
    const unsigned heap = duty.kind == Duty::reach ? 0 : heap_beside(sum, duty.value);
    for (unsigned lower = 0; lower < heap; ++lower) {
        const unsigned value = duty.value ^ heap ^ lower;
        offers.push_back({kNoReply, value, cost_of(sum, value)});
    }
    std::ranges::sort(offers, {}, [](const Offer& offer) { return std::tuple{offer.cost, offer.move, offer.value}; });
    return offers;
}

void Clerk::learn_from_offers(Duty& duty, const Oracle& oracle) {
    const Sum& sum = subject_of(duty);
    const std::vector<Offer> offers = offers_for(duty, sum);
    const auto sum_after = [&](const Offer& offer) -> const Sum& {
        return offer.move != kNoReply && book_.play(sum, offer.move, reply_) ? reply_ : sum;
    };
    const auto candidate_at = [&](size_t place) { return candidate(sum_after(offers.at(place)), offers[place].value); };
    const int chosen = oracle.choose(candidate(sum, duty.value), candidate_at, offers.size());
    if (chosen < 0 || chosen >= checker::count(offers)) refute();

    duty.reply = offers[chosen].move;
    const auto [texts, heap] = candidate_at(chosen);
    if (rules_.misere) {
        Statement statement = book_.write(sum_after(offers[chosen]));
        statement.value = heap;
        learn(statement);
    } else {
        for (const std::string& land : texts) learn({land, {}, oracle.value(land), false, {}});
    }
}

// What the parts that the book does not know must come to, for the sum to have this value.
unsigned Clerk::heap_beside(const Sum& sum, unsigned value) {
    if (rules_.misere) return value ^ sum.heap;
    known_.lands = sum.lands;
    known_.heap = sum.heap;
    std::erase_if(known_.lands, [](Sum::Part part) { return part.number == kNone; });
    return value ^ book_.value(known_).value_or(0);
}

double Clerk::cost_of(const Sum& sum, unsigned value) {
    double cost = rules_.misere ? bulk_of(sum).cost() : 0;
    for (const Sum::Part& part : sum.lands) {
        if (!rules_.misere && part.number == kNone) cost += land_cost(*part.land);
    }
    // A value over 1 is rare, and so are the facts that would support it.
    return cost * (1 + (heap_beside(sum, value) & ~1U));
}

// What the book does not know of the sum, the dearest part last.
Candidate Clerk::candidate(const Sum& sum, unsigned value) {
    std::vector<std::string> texts;
    if (rules_.misere) {
        const Statement statement = book_.write(sum);
        std::string text = sum.lands.empty() ? "" : '+' + statement.position;
        for (const std::string& tree : statement.trees) text += '+' + tree;
        texts.push_back(text.empty() ? "!" : text.substr(1));
    } else {
        std::vector<Sum::Part> parts = sum.lands;
        std::ranges::sort(parts, {}, [](Sum::Part part) { return land_cost(*part.land); });
        for (const Sum::Part& part : parts) {
            if (part.number == kNone) texts.push_back(checker::spell(*part.land));
        }
    }
    return {texts, heap_beside(sum, value)};
}

Bulk Clerk::bulk_of(const Sum& sum) const {
    Bulk bulk;
    for (const Sum::Part& part : sum.lands) bulk.add(*part.land);
    for (const checker::Tree tree : sum.trees) bulk.add(book_.trees(), tree);
    return bulk;
}

void Clerk::learn(const Statement& statement) {
    do {
        catch_up();
        book_.read(statement, learnt_);
        if (book_.value(learnt_)) return;
    } while (!ledger_.append({statement, bulk_of(learnt_).lives, false, {}}, seen_));
    book_.add(learnt_, statement.value, seen_++);
}

void Clerk::refute() const {
    throw FalseAnswer("the moves of " + book_.spell(own_) + " do not bear out that its value is " +
                      (entry_->statement.denied ? "not " : "") + std::to_string(entry_->statement.value));
}

}  // namespace prover
