// A solver's search: it starts the threads, and deals with whatever stops them short, such as a full table.
#include <algorithm>
#include <exception>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "solver/solver.hpp"

namespace sprouts {

uint64_t Solver::search(const Node& node, unsigned heap, Limits limits, const Flag& stop) {
    return search(std::array{Couple{node, heap}}, limits, {}, stop);
}

uint64_t Solver::search(std::span<const Couple> couples, Limits limits, Cooperation cooperation, const Flag& stop) {
    std::vector<Couple> inner;
    for (const auto& [asked, heap] : couples) {
        auto [node, offset] = inside(asked);
        inner.emplace_back(std::move(node), check_heap(heap ^ offset));
    }
    using Clock = std::chrono::steady_clock;
    const std::chrono::duration<double> allowed(std::min(limits.seconds, 1e9));
    const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(allowed);
    const auto may_go_on = [&] { return !stop && Clock::now() < deadline; };
    const bool alone = shares_.threads == 1 && cooperation.seat.seats == 1;
    uint64_t spent = 0;
    do {
        table_.make_room(*thread_pool_, may_go_on);
        SharedSearch shared{table_,
                            cache_,
                            proof_steps_,
                            stop,
                            deadline,
                            limits.budget - spent,
                            limits.min_work,
                            alone,
                            cooperation.tells,
                            cooperation.seat,
                            steering_,
                            history_,
                            trace_ ? &*trace_ : nullptr};
        try {
            run_threads(shared, inner);
        } catch (const Interrupted&) {
            return spent + shared.spent;
        } catch (const Contradiction& found) {
            contradict(found.node);
        } catch (const TooManyMoves& excess) {
            refuse(excess);
        } catch (const ForestFull&) {
            if (table_.has_progressed()) evictions_in_vain_ = 0;
            evict_trees(evictions_in_vain_);
        }
        spent += shared.spent;
    } while (!keep_settled(couples, inner) && spent < limits.budget && may_go_on());
    return spent;
}

// Does nothing if the table has no room for the couples themselves.
void Solver::run_threads(SharedSearch& shared, std::span<const Couple> couples) {
    play().stop = &shared.stop;
    std::vector<Searcher::Couple> roots;
    for (const auto& [node, heap] : couples) {
        const uint64_t hash = hash_bytes(node.body());
        roots.push_back({table_.insert(node.body(), hash), hash, heap, searchers_.front()->guess(node)});
        if (roots.back().entry == nullptr) return;
    }
    const auto searchers = std::span(searchers_);
    for (size_t thread = 0; thread < searchers.size(); ++thread)
        searchers[thread]->begin(shared, roots[thread % roots.size()]);
    // An exception in one searcher ends them all.
    const auto guarded = [&](auto work, std::span<const std::unique_ptr<Searcher>> own) {
        std::exception_ptr failure;
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
            shared.over = shared.failed = true;
        }
        for (const auto& searcher : own) searcher->end();
        if (failure) std::rethrow_exception(failure);
    };
    const auto run = [&](size_t thread) {
        const auto steps = [&] {
            while (searchers[thread]->step()) {
            }
        };
        guarded(steps, searchers.subspan(thread, 1));
    };
    try {
        turns_ ? guarded([&] { turns_(searchers); }, searchers) : thread_pool_->for_each(searchers.size(), run);
    } catch (...) {
        proof_steps_.recount();
        throw;
    }
}

// Keeps the fact of each couple that is settled, under the name by which it was asked. False if none is.
bool Solver::keep_settled(std::span<const Couple> asked, std::span<const Couple> inner) {
    bool found = false;
    for (size_t place = 0; place < asked.size(); ++place) {
        const auto& [node, heap] = inner[place];
        const Entry* root = table_.find(node.body(), hash_bytes(node.body()));
        if (root == nullptr || !is_settled(root->wins, heap)) continue;
        const unsigned offset = heap ^ asked[place].second;
        pack({asked[place].first, shifted(root->wins, offset), std::max(root->worth(), 1U)}, facts_);
        found = true;
    }
    return found;
}

}  // namespace sprouts
