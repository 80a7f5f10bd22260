#include "checker/check.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <new>
#include <set>
#include <unordered_set>
#include <utility>

#include "checker/replies.hpp"
#include "checker/rewrites/ports.hpp"

namespace checker {
namespace {

using Cause = std::optional<std::string>;

struct Stopped {};
// Past the memory that was allowed. Unlike a failed allocation, it leaves an index whole.
struct Full : std::bad_alloc {};

struct Progress {
    std::atomic<bool> stop{false};
    std::atomic<size_t> done{0};
};

void stop_if_needed(size_t bytes, size_t memory, const std::atomic<bool>& stop) {
    if (stop.load(std::memory_order_relaxed)) throw Stopped{};
    if (bytes > memory) throw Full();
}

std::optional<Fault> check_rewrites(Rules rules, const std::vector<Rewrite>& rewrites, size_t memory,
                                    const std::atomic<bool>& stop) {
    std::optional<PortGame> game;
    const auto step = [&] { stop_if_needed(game->bytes(), memory, stop); };
    for (size_t i = 0; i < rewrites.size(); ++i) {
        // What earlier rewrites have left there only saves time.
        if (!game || game->bytes() > memory / 2) game.emplace(rules.game, rules.misere, step);
        try {
            if (!game->proves(rewrites[i])) return Fault{i, "some move of one has no answer in the other"};
        } catch (const Refusal& refusal) {
            return Fault{i, refusal.what(), true};
        }
    }
    return std::nullopt;
}

// Sums that differ, however their lands are spelled.
class SumSet {
public:
    // Adds the sum. When the set is full it starts afresh, which costs only time.
    bool is_new(const Sum& sum) {
        constexpr size_t kMostSums = 1000;
        if (keys_.size() == kMostSums) clear();
        Numbers key;
        key.reserve(sum.size() + 2);
        for (const auto [land, number] : sum.lands) {
            key.push_back(number != kNone ? number : ~others_.number_of(*land, matcher_));
        }
        std::ranges::sort(key);
        key.insert(key.end(), sum.trees.begin(), sum.trees.end());
        key.insert(key.end(), {static_cast<uint32_t>(sum.trees.size()), sum.heap});
        return keys_.insert(std::move(key)).second;
    }

    void clear() {
        if (!keys_.empty()) others_ = {};
        keys_.clear();
    }

private:
    Index others_;  // the lands that no fact has
    Matcher matcher_;
    std::unordered_set<Numbers, NumbersHash> keys_;
};

// One thread's checks.
class Judge {
public:
    Judge(FactIndex& index, size_t memory, const std::atomic<bool>& stop)
        : index_(index), memory_(memory), stop_(stop) {
        index_.on_step([this] { stop_if_needed(index_.bytes(), memory_, stop_); });
    }

    Cause fact(const Statement& statement) {
        if (statement.denied) return "a fact must give a value";
        begin(statement);
        if (!index_.is_subject(own_)) return claim(statement);
        if (index_.value(own_) != statement.value) return "an earlier line gives this position another value";
        return by_its_moves(statement);
    }

    Cause claim(const Statement& statement) {
        if (Cause cause = statement.move.empty() ? std::nullopt : winning_move(statement)) return cause;
        begin(statement);
        const std::optional<unsigned> value = index_.value(own_);
        if (value && (*value == statement.value) == statement.denied) {
            return "the facts give it the value " + std::to_string(*value);
        }
        if (value) return std::nullopt;
        if (!statement.denied) return "no fact gives its value";
        if (!has_reply(own_, statement.value, statement.hints, 0)) return "no fact shows a winning move";
        return std::nullopt;
    }

private:
    Cause winning_move(const Statement& claim) {
        index_.read_rewritten(claim.move, reply_);
        if (index_.value(reply_) != 0U) return "no fact shows that its move to " + claim.move + " wins";
        // With no rewrites and no trees, equal positions have the same lands.
        FactIndex plain({index_.game()}, {});
        plain.on_step(index_.trees().on_step);
        plain.read_rewritten(claim.move, reply_);
        plain.add(reply_, 0, 0);
        plain.read(claim, own_);
        const auto leaves_it = [&](Move /*move*/) {
            return std::ranges::is_permutation(option_.lands, reply_.lands, {}, &Sum::Part::number, &Sum::Part::number);
        };
        if (!plain.any_move(own_, option_, false, leaves_it)) return "it has no move to " + claim.move;
        return std::nullopt;
    }

    // In misère play, a sum beside a heap of 1 has value v when the sum alone has v xor 1. That is what is checked.
    Cause by_its_moves(const Statement& statement) {
        const unsigned heap = std::exchange(own_.heap, 0);
        const unsigned k = statement.value ^ heap;
        std::set<unsigned> reached;
        size_t turn = 0;
        const bool failed = index_.any_move(own_, option_, false, [&](Move /*move*/) {
            const size_t this_turn = turn;
            ++turn;
            require_lower(option_, own_);
            const std::optional<unsigned> value = index_.value(option_);
            if (!value) return !has_reply(option_, k, statement.hints, this_turn);
            reached.insert(*value);
            return *value == k;
        });
        if (failed) {
            const bool known = index_.value(option_).has_value();
            option_.heap ^= heap;
            if (known) return "by the other facts, its move to " + index_.spell(option_) + " has the same value";
            return "no fact answers its move to " + index_.spell(option_);
        }
        for (unsigned lower = 0; lower < k; ++lower) {
            if (!reached.contains(lower)) return "no fact shows a move to the value " + std::to_string(lower ^ heap);
        }
        return std::nullopt;
    }

    // Whether the facts give the value k to what some move of `sum` leaves. The hint for this turn is tried first.
    bool has_reply(const Sum& sum, unsigned k, const std::vector<Move>& hints, size_t turn) {
        // A statement fails at its first move with no reply, so a sum that has been met before has one.
        if (!met_.is_new(sum)) return true;
        const auto reaches_k = [&](Move /*move*/) { return index_.value(reply_) == k; };
        const bool hint_holds = turn < hints.size() && index_.play(sum, hints[turn], reply_) && reaches_k(hints[turn]);
        if (!hint_holds && !finds_reply(sum, k) && !index_.any_move(sum, reply_, true, reaches_k)) return false;
        require_lower(reply_, sum);
        return true;
    }

    bool finds_reply(const Sum& sum, unsigned k) {
        constexpr size_t kMostBytes = size_t{128} << 20;  // more gains little
        if (replies_.bytes() > kMostBytes || index_.bytes() + 2 * replies_.bytes() > memory_) replies_.forget();
        return replies_.find(index_, sum, k, begun_, reply_);
    }

    void begin(const Statement& statement) {
        index_.read(statement, own_);
        met_.clear();
        ++begun_;
    }

    void require_lower(const Sum& after, const Sum& before) const {
        if (index_.measure(after) >= index_.measure(before)) throw Refusal("a move does not lower the measure");
    }

    FactIndex& index_;
    Replies replies_;
    SumSet met_;     // the sums for which this statement has needed a reply
    int begun_ = 0;  // how many statements
    size_t memory_;
    const std::atomic<bool>& stop_;
    Sum own_;
    Sum option_;
    Sum reply_;
};

// The statements are numbered through the facts and then the claims, and threads take them in that order.
class Checking {
public:
    Checking(FactIndex index, const Statements& facts, const Statements& claims, Limits limits, Progress& progress)
        : facts_(facts),
          claims_(claims),
          limits_(limits),
          stop_(progress.stop),
          done_(progress.done),
          index_(std::move(index)),
          end_(facts.size() + claims.size()) {}

    std::optional<Fault> run() {
        read_all();
        constexpr size_t kTreeGrowth = 4;  // checking meets more trees than the statements name
        constexpr size_t kThreadBytes = size_t{2} << 20;
        const size_t shared = index_.bytes() - index_.trees().bytes();
        const size_t room = limits_.memory - std::min(shared, limits_.memory);
        const size_t wanted = 2 * kThreadBytes + kTreeGrowth * index_.trees().bytes();
        size_t threads = std::clamp<size_t>(room / wanted, 1, limits_.threads);
        while (!work_together(threads, shared + (room - (threads - 1) * kThreadBytes) / threads)) {
            threads /= 2;
            if (threads == 0) throw Full();
        }
        if (!fault_ && done_ != facts_.size() + claims_.size()) throw std::logic_error("a check was skipped");
        return fault_;
    }

private:
    [[nodiscard]] Statement at(size_t i) const { return i < facts_.size() ? facts_[i] : claims_[i - facts_.size()]; }

    void read_all() {
        const auto step = [this] { stop_if_needed(index_.bytes(), limits_.memory, stop_); };
        index_.on_step(step);
        Sum sum;
        for (size_t i = 0; i < end_; ++i) {
            const Statement statement = at(i);
            try {
                index_.read(statement, sum);
            } catch (const Refusal& refusal) {
                report({i, refusal.what(), true});
                end_ = 0;
                return;
            }
            if (i < facts_.size() && index_.is_subject(sum)) index_.add(sum, statement.value, static_cast<int>(i));
            step();
        }
    }

    // Goes on from the first statement that has not passed. False if some thread has run out of its `memory`.
    bool work_together(size_t threads, size_t memory) {
        next_ = done_.load();
        passed_.clear();
        is_full_ = false;
        std::vector<std::future<void>> helpers;
        for (size_t i = 1; i < threads; ++i) {
            helpers.push_back(
                std::async(std::launch::async, [this, memory, own = index_]() mutable { work(own, memory); }));
        }
        work(index_, memory);
        for (auto& helper : helpers) helper.get();
        return !is_full_;
    }

    void work(FactIndex& index, size_t memory) {
        Judge judge(index, memory, stop_);
        for (size_t i = next_++; i < end_ && !stop_ && !is_full_; i = next_++) {
            if (i < facts_.size() && !limits_.share.has(i)) {
                pass(i);
                continue;
            }
            try {
                const Cause cause = i < facts_.size() ? judge.fact(at(i)) : judge.claim(at(i));
                cause ? report({i, *cause}) : pass(i);
            } catch (const Refusal& refusal) {
                report({i, refusal.what()});
            } catch (const Full&) {
                is_full_ = true;
            } catch (const Stopped&) {
                return;
            } catch (...) {
                stop_ = true;
                throw;
            }
        }
    }

    void pass(size_t statement) {
        const std::scoped_lock lock(mutex_);
        passed_.insert(statement);
        while (passed_.erase(done_) > 0) ++done_;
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
    FactIndex index_;
    std::atomic<size_t> next_{0};
    std::atomic<size_t> end_;  // nothing after a fault needs checking
    std::atomic<bool> is_full_{false};
    std::mutex mutex_;
    std::set<size_t> passed_;  // those after the first `done_`, which all have
    std::optional<Fault> fault_;
};

}  // namespace

std::optional<Fault> check(Rules rules, const std::vector<Rewrite>& rewrites, const Statements& facts,
                           const Statements& claims, Limits limits, const std::function<void(size_t)>& report) {
    constexpr std::chrono::milliseconds kPoll(50);
    limits.memory -= std::min(limits.memory, facts.bytes() + claims.bytes());
    Progress progress;
    auto running = std::async(std::launch::async, [&] {
        std::optional<Fault> fault = check_rewrites(rules, rewrites, limits.memory, progress.stop);
        if (fault) return fault;
        fault = Checking(FactIndex(rules, rewrites), facts, claims, limits, progress).run();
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
