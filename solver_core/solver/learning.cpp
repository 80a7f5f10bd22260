// What a solver gives a learner, and takes from it.
#include <utility>

#include "solver/solver.hpp"

namespace sprouts {

// Switches to a new network. The cached lists of children are dropped, since they hold the old network's guesses. So
// are the proof numbers of entries with little work, which rest mostly on those guesses. That takes a pass over the
// table, so it is done only once there has been a new example for every kBytesPerExample bytes of the table.
void Solver::use_network(std::shared_ptr<const Network> network) {
    constexpr uint64_t kBytesPerExample = 1000;
    const uint64_t before = guesser_.examples();
    guesser_ = Guesser(parameters_, std::move(network));
    cache_.clear();
    for (const auto& searcher : searchers_) searcher->forget_guesses();
    unswept_examples_ += guesser_.examples() - std::min(before, guesser_.examples());
    if (unswept_examples_ < table_.bytes_used() / kBytesPerExample) return;
    unswept_examples_ = 0;
    const auto forget = [&](Entry& entry) {
        if (static_cast<float>(entry.work.get()) >= parameters_.stale_work) return;
        for (auto& evaluation : entry.evaluations) evaluation.store(0, std::memory_order_relaxed);
    };
    thread_pool_->for_each(table_.shards(), [&](size_t shard) { table_.for_each_in(shard, forget); });
}

void Solver::gather_examples(bool wanted) {
    gathers_examples_ = wanted;
    for (const auto& searcher : searchers_) searcher->examples.room = wanted ? shares_.examples : 0;
}

std::string Solver::drain_examples() {
    std::string batch;
    for (const auto& searcher : searchers_) batch += std::exchange(searcher->examples.batch, {});
    return batch;
}

}  // namespace sprouts
