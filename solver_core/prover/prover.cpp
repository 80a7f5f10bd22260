#include "prover.hpp"

#include <algorithm>
#include <new>
#include <numeric>
#include <optional>
#include <queue>

#include "../checker/notation.hpp"
#include "cost.hpp"

namespace prover {
namespace {

using checker::count;
using checker::kNone;
using checker::Move;
using checker::Sum;

struct Duty {
    enum Kind : uint8_t {
        answer,  // show that the owner's `move` does not lead to `value`
        reach,   // show a move of the owner to `value`
        deny,    // show that the owner does not have `value`
        affirm,  // show that it does
    };

    int owner;
    Kind kind;
    unsigned value;
    Move move = 0;
    Move reply = 0;
    std::vector<int> cited{};
};

// A fact or a claim.
struct Entry {
    Statement statement;
    double lives = 0;
    bool is_claim = false;
    bool dropped = false;
    std::vector<int> duties{};
    std::vector<int> users{};  // duties that cite it, or once did
};

// A sum that would meet a duty if it had `value`: the result of a move, or else the one in question.
struct Offer {
    std::optional<Move> move;
    unsigned value;
    double cost;
    Candidate candidate;
};

class Prover {
public:
    Prover(checker::Rules rules, const Oracle& oracle, size_t memory)
        : rules_(rules), oracle_(oracle), memory_(memory), book_(rules) {
        book_.on_growth([this] { report(); });
    }

    std::vector<Statement> prove(const std::vector<Statement>& claims) {
        for (const Statement& claim : claims) {
            entries_.push_back({claim, checker::kMostLives, true});
            book_.read(claim, own_);
            take_on({count(entries_) - 1, claim.denied ? Duty::deny : Duty::affirm, claim.value});
        }
        for (; !open_.empty(); ++finished_) {
            const int fact = open_.top().second;
            open_.pop();
            take_on_duties_of(fact);
        }
        std::vector<int> facts(entries_.size());
        std::iota(facts.begin(), facts.end(), 0);
        std::ranges::stable_sort(facts, std::greater{}, [&](int fact) { return entries_[fact].lives; });
        for (size_t dropped = 1; dropped > 0;) {
            dropped = std::erase_if(facts, [&](int fact) { return entries_[fact].is_claim || try_to_drop(fact); });
        }
        std::vector<Statement> proof;
        for (auto fact = facts.rbegin(); fact != facts.rend(); ++fact) proof.push_back(with_hints(entries_[*fact]));
        return proof;
    }

private:
    void report() const {
        constexpr size_t kDutyBytes = 2 * sizeof(Duty) + 64;
        oracle_.report(finished_, entries_.size());
        if (book_.bytes() + duties_.size() * kDutyBytes > memory_) throw std::bad_alloc();
    }

    void take_on_duties_of(int fact) {
        const unsigned value = entries_[fact].statement.value;
        book_.read(entries_[fact].statement, own_);
        for (unsigned lower = 0; lower < value; ++lower) take_on({fact, Duty::reach, lower});
        std::vector<Move> moves;
        book_.any_move(own_, option_, false, [&](Move move) {
            moves.push_back(move);
            return false;
        });
        for (const Move move : moves) take_on({fact, Duty::answer, value, move});
    }

    // Its owner must be in `own_`.
    void take_on(Duty duty) {
        report();
        bool met = meet(duty);
        if (!met && learn_smaller_lands(duty)) met = meet(duty);
        if (!met) {
            learn_from_offers(duty);
            if (!meet(duty)) refute(duty);
        }
        entries_[duty.owner].duties.push_back(count(duties_));
        for (const int fact : duty.cited) entries_[fact].users.push_back(count(duties_));
        duties_.push_back(std::move(duty));
    }

    // The sum that a duty is about, as the book now sees it.
    Sum& subject_of(const Duty& duty) {
        book_.refresh(own_);
        if (duty.kind != Duty::answer) return own_;
        book_.play(own_, duty.move, option_);
        return option_;
    }

    // The value of a sum by the facts that have not been dropped.
    std::optional<unsigned> value_of(const Sum& sum) {
        const std::optional<unsigned> value = book_.value(sum);
        const bool lost = std::ranges::any_of(book_.cited(), [&](int fact) { return entries_[fact].dropped; });
        return lost ? std::nullopt : value;
    }

    // With the facts that there are.
    bool meet(Duty& duty) {
        const Sum& sum = subject_of(duty);
        const std::optional<unsigned> value = duty.kind == Duty::reach ? std::nullopt : value_of(sum);
        if (value && (*value == duty.value) != (duty.kind == Duty::affirm)) refute(duty);
        const auto answers = [&](Move move) {
            if (value_of(reply_) != duty.value) return false;
            duty.reply = move;
            return true;
        };
        if (!value && (duty.kind == Duty::affirm || !book_.any_move(sum, reply_, true, answers))) return false;
        duty.cited = book_.cited();
        return true;
    }

    // In normal play, a reply settles a sum only if the lands that it is not in have their nimbers.
    bool learn_smaller_lands(const Duty& duty) {
        if (rules_.misere) return false;
        std::vector<std::string> lands = offer(subject_of(duty), std::nullopt, 0).candidate.first;
        if (lands.size() < 2) return false;
        lands.pop_back();
        for (const std::string& land : lands) learn({land, {}, oracle_.value(land), false, {}});
        return true;
    }

    void learn_from_offers(const Duty& duty) {
        const Sum& sum = subject_of(duty);
        const Offer itself = offer(sum, std::nullopt, duty.value);
        std::vector<Offer> offers;
        if (duty.kind == Duty::affirm) {
            offers.push_back(itself);
        } else {
            book_.any_move(sum, reply_, false, [&](Move move) {
                if (book_.value(reply_) || !is_in_play(sum, move, duty)) return false;
                offers.push_back(offer(reply_, move, duty.value));
                return false;
            });
        }
        if (duty.kind == Duty::answer || duty.kind == Duty::deny) {
            // The moves in the nim heap.
            const unsigned heap = itself.candidate.second;
            for (unsigned lower = 0; lower < heap; ++lower) {
                offers.push_back(offer(sum, std::nullopt, duty.value ^ heap ^ lower));
            }
        }
        std::ranges::stable_sort(offers, {}, &Offer::cost);
        std::vector<Candidate> candidates;
        std::vector<double> costs;
        for (Offer& each : offers) {
            candidates.push_back(std::move(each.candidate));
            costs.push_back(each.cost);
        }
        const int chosen = oracle_.choose(itself.candidate, candidates, costs);
        if (chosen < 0 || chosen >= count(offers)) refute(duty);

        const std::optional<Move> move = offers[chosen].move;
        if (rules_.misere) {
            if (move) book_.play(sum, *move, reply_);
            Statement statement = book_.write(move ? reply_ : sum);
            statement.value = candidates[chosen].second;
            learn(std::move(statement));
        } else {
            for (const std::string& land : candidates[chosen].first) learn({land, {}, oracle_.value(land), false, {}});
        }
    }

    // In normal play, a move in a land whose nimber is known is never needed to answer.
    [[nodiscard]] bool is_in_play(const Sum& sum, Move move, const Duty& duty) const {
        return rules_.misere || duty.kind == Duty::reach || sum.lands[move % sum.size()].number == kNone;
    }

    // The candidate has what the book does not know of the sum, the dearest part last.
    Offer offer(const Sum& sum, std::optional<Move> move, unsigned value) {
        Offer made{move, value, 0, {{}, value ^ sum.odd}};
        auto& [texts, needed] = made.candidate;
        if (rules_.misere) {
            const Statement statement = book_.write(sum);
            std::string text = sum.lands.empty() ? "" : '+' + statement.position;
            for (const std::string& tree : statement.trees) text += '+' + tree;
            texts.push_back(text.substr(1));
            made.cost = bulk_of(sum).cost();
        } else {
            std::vector<std::pair<double, std::string>> lands;
            known_.lands.clear();
            for (const Sum::Part& part : sum.lands) {
                if (part.number != kNone) {
                    known_.lands.push_back(part);
                    continue;
                }
                Bulk bulk;
                bulk.add(*part.land);
                lands.emplace_back(bulk.cost(), checker::spell(*part.land));
                made.cost += bulk.cost();
            }
            needed ^= book_.value(known_).value_or(0);
            std::ranges::sort(lands);
            for (auto& land : lands) texts.push_back(std::move(land.second));
        }
        made.cost *= 1 + (needed & ~1U);
        return made;
    }

    [[nodiscard]] Bulk bulk_of(const Sum& sum) const {
        Bulk bulk;
        for (const Sum::Part& part : sum.lands) bulk.add(*part.land);
        for (const checker::Tree tree : sum.trees) bulk.add(book_.trees(), tree);
        return bulk;
    }

    void learn(Statement statement) {
        book_.read(statement, learnt_);
        if (book_.value(learnt_)) return;
        book_.add(learnt_, statement.value, count(entries_));
        const double lives = bulk_of(learnt_).lives;
        open_.emplace(lives, count(entries_));
        entries_.push_back({std::move(statement), lives});
    }

    bool try_to_drop(int fact) {
        report();
        Entry& entry = entries_[fact];
        entry.dropped = true;
        for (size_t i = 0; i < entry.users.size(); ++i) {
            const int user = entry.users[i];
            Duty& duty = duties_[user];
            if (entries_[duty.owner].dropped || std::ranges::find(duty.cited, fact) == duty.cited.end()) continue;
            book_.read(entries_[duty.owner].statement, own_);
            if (!meet(duty)) {
                entry.dropped = false;
                // The duty that could not do without it is the first to ask next time.
                std::swap(entry.users[0], entry.users[i]);
                return false;
            }
            for (const int other : duty.cited) entries_[other].users.push_back(user);
        }
        return true;
    }

    [[nodiscard]] Statement with_hints(const Entry& entry) const {
        Statement statement = entry.statement;
        for (const int duty : entry.duties) {
            if (duties_[duty].kind == Duty::answer) statement.hints.push_back(duties_[duty].reply);
        }
        return statement;
    }

    [[noreturn]] void refute(const Duty& duty) const {
        const Statement& statement = entries_[duty.owner].statement;
        throw FalseAnswer("the moves of " + book_.spell(own_) + " do not bear out that its value is " +
                          (statement.denied ? "not " : "") + std::to_string(statement.value));
    }

    checker::Rules rules_;
    const Oracle& oracle_;
    size_t memory_;
    checker::Book book_;
    std::vector<Entry> entries_;
    std::vector<Duty> duties_;
    std::priority_queue<std::pair<double, int>> open_;  // facts whose duties are still to come
    size_t finished_ = 0;
    Sum own_;
    Sum option_;
    Sum reply_;
    Sum known_;
    Sum learnt_;
};

}  // namespace

std::vector<Statement> prove(checker::Rules rules, const std::vector<Statement>& claims, const Oracle& oracle,
                             size_t memory) {
    return Prover(rules, oracle, memory).prove(claims);
}

}  // namespace prover
