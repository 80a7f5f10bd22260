// One worker's part in building a proof: it is told the proof's entries, and asked to support some of them.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/thread_pool.hpp"
#include "prover/proof_builder.hpp"

namespace prover {

class Trimmer {
public:
    struct Round {
        // An entry's number and its statement, or none if it repeats an earlier one. The others are unfinished.
        std::vector<std::pair<int, std::optional<Statement>>> supported;
        // The new facts that those need. They must be shared with every worker, this one too.
        std::vector<ProofEntry> found;
        std::vector<checker::Rewrite> rewrites;
    };

    // Each thread has its own index of the facts, so fewer threads run once those indexes would not fit in `memory`.
    Trimmer(checker::Rules rules, const std::vector<checker::Rewrite>& rewrites, Oracle& oracle, size_t threads,
            size_t memory);

    void share(ProofEntry entry) { ledger_.share(std::move(entry)); }
    Round support(const std::vector<int>& numbers, const Oracle::Allowance& allowance);

private:
    Oracle& oracle_;
    sprouts::ThreadPool thread_pool_;
    Ledger ledger_;
    std::vector<std::unique_ptr<ProofBuilder>> builders_;
};

}  // namespace prover
