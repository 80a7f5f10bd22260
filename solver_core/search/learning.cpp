// What a solver gives a learner, and takes from it.
#include <utility>

#include "search/solver.hpp"

namespace sprouts {

// The lists of children go, since they hold the old network's guesses.
void Solver::use_network(std::shared_ptr<const Network> network) {
    guesser_ = Guesser(options_, std::move(network));
    cache_.clear();
    for (const auto& searcher : searchers_) searcher->forget_guesses();
    if (auto below = static_cast<uint64_t>(0)) {
        table_.for_each([&](const Entry& entry) {
            if (entry.work.get() < below)
                for (auto& standing : const_cast<Entry&>(entry).standings) standing.store(0, std::memory_order_relaxed);
        });
    }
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
