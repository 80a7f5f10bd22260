#include "check.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <new>
#include <set>
#include <utility>

#include "ports.hpp"

namespace checker {
namespace {

using Cause = std::optional<std::string>;

struct Stopped {};

struct Progress {
    std::atomic<bool> stop{false};
    std::atomic<size_t> done{0};
};

void require_leave(size_t bytes, size_t memory, const std::atomic<bool>& stop) {
    if (stop.load(std::memory_order_relaxed)) throw Stopped{};
    if (bytes > memory) throw std::bad_alloc();
}

std::optional<Fault> check_rewrites(Rules rules, const std::vector<Rewrite>& rewrites, size_t memory,
                                    const std::atomic<bool>& stop) {
    PortGame game(rules.game, rules.misere, [&] { require_leave(game.bytes(), memory, stop); });
    for (size_t i = 0; i < rewrites.size(); ++i) {
        try {
            if (!game.proves(rewrites[i])) return Fault{i, "some move of one has no answer in the other"};
        } catch (const Refusal& refusal) {
            return Fault{i, refusal.what(), true};
        }
    }
    return std::nullopt;
}

// One thread's checks.
class Judge {
public:
    Judge(Book book, size_t memory, const std::atomic<bool>& stop)
        : book_(std::move(book)), memory_(memory), stop_(stop) {
        book_.on_growth([this] { require_leave(book_.bytes(), memory_, stop_); });
    }

    Cause fact(const Statement& statement) {
        if (statement.denied) return "a fact must give a value";
        book_.read(statement, own_);
        if (!book_.is_subject(own_)) return claim(statement);
        if (book_.value(own_) != statement.value) return "an earlier line gives this position another value";
        return by_its_moves(statement);
    }

    Cause claim(const Statement& statement) {
        book_.read(statement, own_);
        const std::optional<unsigned> value = book_.value(own_);
        if (value && (*value == statement.value) == statement.denied) {
            return "the facts give it the value " + std::to_string(*value);
        }
        if (value || (statement.denied && has_reply(own_, statement.value, statement.hints, 0))) return std::nullopt;
        return statement.denied ? "no fact shows a winning move" : "no fact gives its value";
    }

private:
    // The fact is taken without its heap of 1, whose move is not among those played here.
    Cause by_its_moves(const Statement& statement) {
        const unsigned odd = std::exchange(own_.heap, 0);
        const unsigned k = statement.value ^ odd;
        std::set<unsigned> reached;
        size_t turn = 0;
        const bool failed = book_.any_move(own_, option_, false, [&](Move /*move*/) {
            const size_t this_turn = turn++;
            const std::optional<unsigned> value = book_.value(option_);
            if (!value) return !has_reply(option_, k, statement.hints, this_turn);
            if (*value < k) reached.insert(*value);
            return *value == k;
        });
        if (failed) {
            const bool known = book_.value(option_).has_value();
            option_.heap ^= odd;
            if (known) return "by the other facts, its move to " + book_.spell(option_) + " has the same value";
            return "no fact answers its move to " + book_.spell(option_);
        }
        for (unsigned lower = 0; lower < k; ++lower) {
            if (!reached.contains(lower)) return "no fact shows a move to the value " + std::to_string(lower ^ odd);
        }
        return std::nullopt;
    }

    bool has_reply(const Sum& sum, unsigned k, const std::vector<Move>& hints, size_t turn) {
        const auto reaches_k = [&](Move /*move*/) {
            require_leave(book_.bytes(), memory_, stop_);
            return book_.value(reply_) == k;
        };
        if (turn < hints.size() && book_.play(sum, hints[turn], reply_) && reaches_k(hints[turn])) return true;
        return book_.any_move(sum, reply_, true, reaches_k);
    }

    Book book_;
    size_t memory_;
    const std::atomic<bool>& stop_;
    Sum own_;
    Sum option_;
    Sum reply_;
};

// The statements are numbered through the facts and then the claims, and threads take them in that order.
class Checking {
public:
    Checking(Book book, const Statements& facts, const Statements& claims, Limits limits, Progress& progress)
        : facts_(facts),
          claims_(claims),
          limits_(limits),
          stop_(progress.stop),
          done_(progress.done),
          book_(std::move(book)),
          end_(facts.size() + claims.size()) {}

    std::optional<Fault> run() {
        read_all();
        constexpr size_t kTreeGrowth = 4;  // checking meets more trees than the statements name
        const size_t shared = book_.bytes() - book_.trees().bytes();
        const size_t room = limits_.memory - std::min(shared, limits_.memory);
        const size_t threads = std::clamp<size_t>(room / (kTreeGrowth * book_.trees().bytes()), 1, limits_.threads);
        const size_t memory = shared + room / threads;
        std::vector<std::future<void>> helpers;
        for (size_t i = 1; i < threads; ++i) {
            helpers.push_back(std::async(std::launch::async, &Checking::work, this, book_, memory));
        }
        work(std::move(book_), memory);
        for (auto& helper : helpers) helper.get();
        if (!fault_ && done_ != facts_.size() + claims_.size()) throw std::logic_error("a check was skipped");
        return fault_;
    }

private:
    [[nodiscard]] const Statement& at(size_t i) const {
        return i < facts_.size() ? *facts_[i] : *claims_[i - facts_.size()];
    }

    void read_all() {
        const auto ask_leave = [this] { require_leave(book_.bytes(), limits_.memory, stop_); };
        book_.on_growth(ask_leave);
        Sum sum;
        for (size_t i = 0; i < end_; ++i) {
            try {
                book_.read(at(i), sum);
            } catch (const Refusal& refusal) {
                report({i, refusal.what(), true});
                end_ = 0;
                return;
            }
            if (i < facts_.size() && book_.is_subject(sum)) book_.add(sum, at(i).value, static_cast<int>(i));
            ask_leave();
        }
    }

    void work(Book book, size_t memory) {
        Judge judge(std::move(book), memory, stop_);
        for (size_t i = next_++; i < end_ && !stop_; i = next_++) {
            try {
                if (Cause cause = i < facts_.size() ? judge.fact(at(i)) : judge.claim(at(i))) report({i, *cause});
                ++done_;
            } catch (const Refusal& refusal) {
                report({i, refusal.what()});
            } catch (const Stopped&) {
                return;
            } catch (...) {
                stop_ = true;
                throw;
            }
        }
    }

    void report(Fault found) {
        const std::scoped_lock lock(mutex_);
        if (found.statement >= end_) return;
        end_ = found.statement;
        fault_ = std::move(found);
    }

    const Statements& facts_;
    const Statements& claims_;
    Limits limits_;
    std::atomic<bool>& stop_;
    std::atomic<size_t>& done_;
    Book book_;
    std::atomic<size_t> next_{0};
    std::atomic<size_t> end_;  // nothing after a fault needs checking
    std::mutex mutex_;
    std::optional<Fault> fault_;
};

}  // namespace

std::optional<Fault> check(Rules rules, const std::vector<Rewrite>& rewrites, const Statements& facts,
                           const Statements& claims, Limits limits, const std::function<void(size_t)>& report) {
    constexpr std::chrono::milliseconds kPoll(50);
    Progress progress;
    auto running = std::async(std::launch::async, [&] {
        std::optional<Fault> fault = check_rewrites(rules, rewrites, limits.memory, progress.stop);
        if (fault) return fault;
        fault = Checking(Book(rules, rewrites), facts, claims, limits, progress).run();
        if (fault) fault->statement += rewrites.size();
        return fault;
    });
    try {
        while (running.wait_for(kPoll) != std::future_status::ready) report(progress.done);
    } catch (...) {
        progress.stop = true;
        throw;
    }
    return running.get();
}

}  // namespace checker
