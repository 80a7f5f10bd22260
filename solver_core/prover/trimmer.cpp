#include "prover/trimmer.hpp"

#include <algorithm>
#include <atomic>
#include <new>

namespace prover {

Trimmer::Trimmer(checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, Oracle& oracle, size_t threads,
                 size_t memory)
    : oracle_(oracle), thread_pool_(threads) {
    const checker::Rewriter rewriter(rules.game, rewrites);
    builders_.resize(std::clamp<size_t>(threads, 1, 1 + memory / (2 * ProofBuilder::kThreadBytes)));
    for (auto& builder : builders_) builder = std::make_unique<ProofBuilder>(rules, rewriter, ledger_, oracle, memory);
}

Trimmer::Round Trimmer::support(const std::vector<int>& numbers, const Oracle::Allowance& allowance) {
    oracle_.allow(allowance);
    Round round;
    std::mutex mutex;
    std::atomic<size_t> next{0};
    std::atomic<bool> is_crowded{false};
    thread_pool_.for_each(std::min(builders_.size(), numbers.size()), [&](size_t thread) {
        ProofBuilder& builder = *builders_[thread];
        builder.begin(*allowance.stop, builders_.size());
        try {
            for (size_t place = next++; place < numbers.size(); place = next++) {
                std::optional<Statement> statement = builder.support(numbers[place]);
                const std::scoped_lock lock(mutex);
                round.supported.emplace_back(numbers[place], std::move(statement));
                if (std::chrono::steady_clock::now() > allowance.deadline) break;
            }
        } catch (const Unfinished&) {
            next = numbers.size();
        } catch (const OverShare&) {
            next = numbers.size();
            is_crowded = true;
        } catch (...) {
            next = numbers.size();
            throw;
        }
    });
    round.found = ledger_.take_found();
    for (const auto& builder : builders_)
        std::ranges::move(builder->take_rewrites(), std::back_inserter(round.rewrites));
    if (is_crowded && builders_.size() == 1) throw std::bad_alloc();
    if (is_crowded) builders_.resize(builders_.size() * 3 / 4);
    return round;
}

}  // namespace prover
