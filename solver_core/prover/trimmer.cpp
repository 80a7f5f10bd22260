#include "prover/trimmer.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <new>

namespace prover {

Trimmer::Trimmer(checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, Oracle& oracle, size_t threads,
                 size_t memory)
    : oracle_(oracle) {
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
    const auto work = [&](ProofBuilder& builder) {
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
    };
    {
        std::vector<std::future<void>> helpers;
        for (size_t thread = 1; thread < std::min(builders_.size(), numbers.size()); ++thread)
            helpers.push_back(std::async(std::launch::async, work, std::ref(*builders_[thread])));
        work(*builders_.front());
        for (auto& helper : helpers) helper.get();
    }
    round.found = ledger_.take_found();
    for (const auto& builder : builders_)
        std::ranges::move(builder->take_rewrites(), std::back_inserter(round.rewrites));
    if (is_crowded && builders_.size() == 1) throw std::bad_alloc();
    if (is_crowded) builders_.resize(builders_.size() * 3 / 4);
    return round;
}

}  // namespace prover
