#include "study/simulator.hpp"

#include <numeric>
#include <queue>

#include "study/cpu_time.hpp"
#include "study/study.hpp"

namespace sprouts {
namespace {

// The charge for a step in which a thread only waited for the others.
constexpr double kWaitSeconds = 20e-6;

Simulator::Amounts counts_of(Searcher& searcher) {
    const Searcher::Tally& tally = searcher.tally();
    const Play& play = searcher.play();
    return {static_cast<double>(tally.expansions), static_cast<double>(play.moves_made),
            static_cast<double>(play.children_made), static_cast<double>(tally.options_surveyed)};
}

}  // namespace

void Simulator::adopt(Solver& solver) {
    solver.take_turns_by([this](auto searchers) { take_turns(searchers); });
}

void Simulator::take_turns(std::span<const std::unique_ptr<Searcher>> searchers) {
    struct Turn {
        double now;
        size_t thread;
        double slice_end;
        auto operator<=>(const Turn&) const = default;
    };
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> running;
    std::queue<size_t> waiting;
    const auto give_core = [&](double now) {
        if (waiting.empty()) return;
        running.push({now, waiting.front(), now + time_slice_});
        waiting.pop();
    };
    for (size_t thread = 0; thread < searchers.size(); ++thread) waiting.push(thread);
    while (running.size() < std::min(cores_, searchers.size())) give_core(elapsed_);
    while (!running.empty()) {
        const Turn turn = running.top();
        running.pop();
        const std::optional<double> next = step(*searchers[turn.thread], turn.now);
        if (next && *next < turn.slice_end) {
            running.push({*next, turn.thread, turn.slice_end});
            continue;
        }
        if (next) waiting.push(turn.thread);
        give_core(next.value_or(turn.now));
    }
}

// The time of the searcher's next step, if it has one.
std::optional<double> Simulator::step(Searcher& searcher, double now) {
    const Amounts before = counts_of(searcher);
    const double began = charges_ ? 0 : thread_seconds();
    const bool goes_on = searcher.step();
    Amounts done = counts_of(searcher);
    std::ranges::transform(done, before, done.begin(), std::minus());
    const double seconds = charge(done, began);
    seconds_searching += seconds;
    elapsed_ = std::max(elapsed_, now + seconds);
    if (!goes_on) return std::nullopt;
    if (const Searcher::Couple* couple = searcher.expanded(); couple == nullptr) {
        seconds_keeping += seconds;
    } else if (!first_steps_.emplace(couple->hash + couple->heap, seconds).second) {
        seconds_repeating += seconds;
    }
    return now + (seconds > 0 ? seconds : kWaitSeconds);
}

double Simulator::charge(const Amounts& step, double began) {
    if (charges_) return std::inner_product(step.begin(), step.end(), charges_->begin(), 0.0);
    const double seconds = thread_seconds() - began;
    // A long step strays further from the fit, so it counts for less.
    const double weight = 1 / (1 + std::accumulate(step.begin(), step.end(), 0.0));
    for (size_t kind = 0; kind < step.size(); ++kind) {
        timed_counts[kind] += weight * step[kind] * seconds;
        for (size_t other = 0; other < step.size(); ++other)
            count_products[kind][other] += weight * step[kind] * step[other];
    }
    return seconds;
}

double Simulator::seconds_in_proof(Solver& solver, const Node& node) {
    mark_proof(solver, node);
    double seconds = 0;
    solver.table().for_each([&](const Entry& entry) {
        for (unsigned heap = 0; entry.marks != 0 && heap <= kMaxHeap; ++heap) {
            if (!entry.win_in_proof(heap)) continue;
            const auto step = first_steps_.find(hash_bytes(entry.key()) + heap);
            if (step != first_steps_.end()) seconds += step->second;
        }
    });
    return seconds;
}

}  // namespace sprouts
