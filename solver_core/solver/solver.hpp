// One worker's search: a table and the threads that share it, within a bound on memory.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/thread_pool.hpp"
#include "nodes/forest.hpp"
#include "nodes/game.hpp"
#include "search/dfpn.hpp"
#include "solver/memory_shares.hpp"
#include "solver/outline.hpp"

namespace sprouts {

class Solver {
public:
    struct Limits {
        uint64_t budget;  // of expansions
        double seconds;
        uint32_t min_work;  // of the facts to keep for `drain`
    };

    // How a search fits in with other workers'.
    struct Cooperation {
        Seat seat;
        bool tells = false;  // the search records its changes for `tell`
    };

    using Couple = std::pair<Node, unsigned>;
    // Steps the searchers until each has ended, in place of their threads.
    using Turns = std::function<void(std::span<const std::unique_ptr<Searcher>>)>;

    struct State {
        uint32_t wins;
        ProofNumbers numbers;
        float odds;  // that the couple is lost
    };

    // How many times the table and the forest have evicted, and the nodes in the Bloom filter, which may include
    // evicted ones.
    struct CacheStats {
        size_t table_evictions;
        size_t forest_evictions;
        size_t filter_nodes;
    };

    // The network may be null.
    Solver(Game& game, size_t memory, int threads, uint64_t seed, std::shared_ptr<const Network> network,
           const SearchParameters& parameters);
    ~Solver();

    // The threads are dealt out among the couples, and all stop when any couple is settled. Returns the expansions that
    // they made.
    uint64_t search(std::span<const Couple> couples, Limits limits, Cooperation cooperation, const Flag& stop);
    uint64_t search(const Node& node, unsigned heap, Limits limits, const Flag& stop);
    // The costliest of the news since the last call. See news.hpp.
    std::string tell(size_t most_bytes);
    State state(const Node& node, unsigned heap);
    // What the table has on a node: its mask, and the expansions spent on it.
    struct Known {
        uint32_t wins;
        uint32_t work;
    };
    Known look_up(const Node& node);
    // The search's nodes for rows of lands. In misère play they are taken as `Play::groups_of` gives them, if they can
    // be.
    Sum sum_of(std::span<const std::string> rows);
    std::vector<Sum> children(const Node& node);
    std::vector<OutlineRow> outline(const Node& node, unsigned heap, size_t moves);
    // One slice of a checkpoint: see `costliest_in`.
    [[nodiscard]] std::string checkpoint(size_t slice, size_t slices, size_t most_bytes) const {
        return costliest_in(table_, *thread_pool_, slice, slices, most_bytes);
    }
    // The rest of a checkpoint: the history of replies, and the most used trees.
    std::string caches(size_t most_bytes);
    void steer(const Steering::Factors& factors) { steering_.replace(factors); }
    std::string drain();
    // Call these only between searches.
    void use_network(std::shared_ptr<const Network> network);
    void gather_examples(bool wanted);
    [[nodiscard]] bool gathers_examples() const { return gathers_examples_; }
    [[nodiscard]] bool misere() const { return game_.misere(); }
    // The examples gathered since the last call, for a Learner of the same build.
    std::string drain_examples();
    // Merges batches of any kind, on all threads. Throws std::invalid_argument, and merges none, if one is damaged.
    void learn(std::span<const std::string_view> batches);
    void learn(std::string_view batch) { learn({&batch, 1}); }
    // Keeps the proof of what is known of a node, as the search does for each costly couple.
    void keep_proof(const Node& node, const Flag& stop);
    // From now on, the walk of a proof stops at the values that took less work than this.
    void keep_only_from(uint32_t work);
    // The values that have joined the kept proofs since the last call.
    std::string drain_proof();
    [[nodiscard]] size_t memory_used() const;
    // This is fewer than were asked for if the memory is too small.
    [[nodiscard]] size_t threads() const { return shares_.threads; }
    [[nodiscard]] CacheStats cache_stats() const;

    // For study/. After `start_trace`, searches are recorded, which needs a solver of one thread. Calling it again
    // clears the record.
    void start_trace();
    void take_turns_by(Turns turns);
    [[nodiscard]] Locks locks() const;
    [[nodiscard]] const Trace& trace() const;
    [[nodiscard]] const Table& table() const { return table_; }
    Play& play() { return searchers_.front()->play(); }
    std::pair<Node, unsigned> inside(const Node& node);

private:
    void make_searchers();
    void restore_caches(std::span<const std::string_view> batches);
    bool learn_item(Item item, Play& own);
    void evict_trees(int& in_vain);
    [[noreturn]] void refuse(const TooManyMoves& excess);
    void run_threads(SharedSearch& shared, std::span<const Couple> couples);
    bool keep_settled(std::span<const Couple> asked, std::span<const Couple> inner);
    State inner_state(const Node& node, unsigned heap);
    std::vector<Sum> inner_children(const Node& node);
    [[noreturn]] void contradict(const Node& node);
    template <class Step>
    auto with_room_for_trees(Step step);

    Game& game_;
    MemoryShares shares_;
    uint64_t seed_;
    SearchParameters parameters_;
    Guesser guesser_;
    Table table_;
    ChildrenCache cache_;
    ProofSteps proof_steps_;
    Steering steering_;
    ReplyHistory history_;
    std::optional<Trace> trace_;
    bool gathers_examples_ = false;
    uint32_t least_kept_work_ = 0;
    uint64_t unswept_examples_ = 0;  // see `use_network`
    size_t forest_evictions_ = 0;
    int evictions_in_vain_ = 0;  // of trees, since the search last made progress
    std::unique_ptr<Forest> forest_;
    std::vector<std::unique_ptr<Searcher>> searchers_;
    std::unique_ptr<ThreadPool> thread_pool_;
    Turns turns_;
    std::string facts_;
    std::string news_;
    std::string proof_;
};

}  // namespace sprouts
