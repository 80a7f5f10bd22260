#include "checker/check.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <new>
#include <set>
#include <utility>

#include "checker/judge.hpp"
#include "checker/rewrites/ports.hpp"

namespace checker {
namespace {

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
        index.on_step([this, &index, memory] { stop_if_needed(index.bytes(), memory, stop_); });
        Judge judge(index, memory);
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
