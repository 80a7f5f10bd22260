// Depth-first proof-number search on couples: is this node, beside a nim heap of k, lost for the player to move?
//
// A couple is a win if a move in the node or in the heap leads to a lost one. The search always follows the option that
// looks cheapest to show lost, and stays below it until its numbers pass thresholds at which another would look better.
// How cheap an option looks also depends on the odds that it is lost, which are guessed and then revised from below.
// A reply that has won elsewhere looks cheaper, and a costly one is tried at a smaller size first: see scout.cpp.
// Where a child is a sum, only its dearest part is searched as a couple, and the others are solved for their values.
//
// Threads run this same search on one table, and so do workers, each on its own, with news of the others between
// leases. What keeps them apart is in crowding.hpp.
//
// The path is an explicit stack, so that the simulator can let many threads take turns.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "nodes/play.hpp"
#include "search/crowding.hpp"
#include "search/example_writer.hpp"
#include "search/expander.hpp"
#include "search/proof_keeper.hpp"
#include "search/steering.hpp"
#include "search/trace.hpp"
#include "table/children.hpp"
#include "table/history.hpp"
#include "table/table.hpp"

namespace sprouts {

struct Contradiction {
    Node node;
};

// What the threads of a search share.
struct SharedSearch {
    Table& table;
    ChildrenCache& cache;
    ProofSteps& proof_steps;
    const Flag& stop;
    std::chrono::steady_clock::time_point deadline;
    uint64_t budget;
    uint32_t min_work;
    bool alone;  // no other thread, here or in another worker, searches these couples
    bool tells;  // other workers want the news of this search
    Seat seat;
    const Steering& steering;
    ReplyHistory& history;
    Trace* trace;  // or null
    Flag over{false};
    Flag failed{false};  // a thread has thrown
    alignas(64) std::atomic<uint64_t> spent{0};
};

class Searcher {
public:
    struct Couple {
        Entry* entry;
        uint64_t hash;
        unsigned heap;
        Guess guess;
    };

    // The searcher's counts of work. Its Play counts the moves.
    struct Tally {
        uint64_t expansions = 0;
        uint64_t options_surveyed = 0;
    };

    Searcher(std::shared_ptr<Play> play, Table& table, ProofSteps& proof_steps, const Guesser& guesser,
             const SearchParameters& parameters, size_t most_bytes, uint64_t seed);

    // A search is `begin`, then `step` until that is false or throws, then `end`.
    void begin(SharedSearch& shared, const Couple& root);
    // Makes one expansion, or keeps a piece of a proof. Other threads see an expansion's result only after the next
    // step. Returns false once the search is over. Any thread sets `shared.over` when the root is settled, the budget
    // or the time is spent, or the table is full, so that all the threads end together.
    bool step();
    void end();

    // Starts to keep an entry's proof, outside a search. With `finish`, it also takes all the waiting steps.
    void keep_proof(Entry& entry, bool finish);

    // The couple of the last step's expansion, or null if that step kept a proof or waited.
    [[nodiscard]] const Couple* expanded() const;
    [[nodiscard]] const Tally& tally() const { return tally_; }

    // The first guess at a node from outside the search.
    Guess guess(const Node& node);
    // Call this when the guesser has a new network.
    void forget_guesses() { expander_.forget_codes(); }

    Play& play() { return *play_; }
    ProofKeeper& keeper() { return keeper_; }

    std::string facts;  // packed
    std::string news;
    ExampleWriter examples;

private:
    static constexpr uint32_t kSelf = UINT32_MAX;

    enum class Outcome : uint8_t { open, win, loss };

    // An option's current evaluation, and the couple to search next for it.
    struct Option {
        ProofNumbers numbers;
        ProofNumbers target;  // the proof numbers of that couple alone
        uint32_t part;        // kSelf for a move in the heap
        uint32_t heap;
        const Entry* entry;  // of that couple, if it has one
        float odds;          // that the option is lost
        float doubt;         // its cost is its loss number times this
        bool for_value;      // the couple is a step towards the value of one of several parts
    };

    // A couple's evaluation: from the table if the couple has been searched, and otherwise from its guess.
    struct View {
        ProofNumbers numbers;
        float odds;
        float doubt;
    };

    struct Unknown {
        uint32_t index;  // of a part
        uint32_t wins;
    };

    // The open options of a couple, taken together. An option's cost is the estimated work to prove it lost, and the
    // search enters the cheapest.
    struct Survey {
        Outcome outcome = Outcome::open;
        ProofNumbers numbers{kUnlimited, 0};
        float odds = 1;                 // that no option is lost
        float need = 0;                 // see crowding.hpp
        float least_cost = kUnlimited;  // without crowding
        float best_crowding = 1;
        int options = 0;
        Option best{};
        float best_cost = kUnlimited;
        float second_cost = kUnlimited;
    };

    // An option that was open when it was last assessed.
    struct OpenEdge {
        Edge edge;
        Option option;
        uint64_t hash;  // of the option's part
    };

    // The state of one visit, kept by depth so that its memory is reused.
    struct Frame {
        Couple couple;
        ProofNumbers limits;
        enum class Stage : uint8_t { entered, paused, expanded, listed } stage;
        uint32_t visit;  // its place in the trace
        uint64_t expansions_before;
        std::shared_ptr<const Children> children;
        std::vector<Entry*> entries;  // of each part, once it has one
        std::vector<OpenEdge> open;
        uint64_t surveyed_at;   // the thread's count of `enter`s at the last survey, or 0 before the first
        uint64_t entered_hash;  // of the couple that the thread last entered from here
    };

    // What a couple's smaller analogues show. If `budget` is above 0, `key` is the analogue to search next.
    struct Scouting {
        bool is_refuted = false;
        std::string key;
        uint64_t budget = 0;
    };

    // The work under a couple on the path. It includes the current visit, which the entry does not count yet.
    [[nodiscard]] uint64_t work_under(const Frame& frame) const {
        return frame.couple.entry->work.get() + tally_.expansions - frame.expansions_before;
    }
    [[nodiscard]] Scouting scouting(const Frame& frame, Score score) const;
    bool send_scout(const Scouting& scouting, unsigned heap);
    bool finish_proofs();
    void enter(const Couple& couple, ProofNumbers limits);
    bool find_children(Frame& frame);
    void expand(Frame& frame);
    void publish(Frame& frame);
    void list_options(Frame& frame);
    void go_on(Frame& frame);
    void leave();
    void settle(Outcome outcome);
    void note_change(const Couple& couple, uint64_t work);
    [[nodiscard]] View view_of(const Entry* entry, const Guess& guess, unsigned heap, uint32_t wins) const;
    Survey survey(Frame& frame);
    Outcome assess(Frame& frame, Edge edge, Option& option);
    void assess_sum(const Frame& frame, unsigned heap, Option& option);
    void consider(Survey& survey, const Option& option, uint64_t hash) const;
    void descend(Frame& frame, const Survey& survey);
    bool must_return();
    void note(Entry& entry, uint32_t wins);

    std::shared_ptr<Play> play_;  // shared with other searchers only in a simulation
    const Guesser& guesser_;
    const SearchParameters& parameters_;
    Crowding crowding_;
    Expander expander_;
    Changes changes_;
    ProofKeeper keeper_;
    std::array<float, ReplyHistory::kMostWins + 1> history_factors_{};
    uint64_t seed_;
    SharedSearch* shared_ = nullptr;
    Couple root_{};
    std::vector<std::unique_ptr<Frame>> frames_;
    std::vector<Unknown> unknown_;  // the parts of one child, the largest first
    size_t depth_ = 0;
    size_t useful_depth_ = 0;        // another thread has settled the couple at this depth, if the path is that long
    size_t scout_depth_ = SIZE_MAX;  // the couple at this depth is an analogue, if the path is that long
    uint64_t scout_until_ = 0;       // in the tally of expansions
    bool has_expanded_ = false;      // in the last step
    Tally tally_;
    uint64_t uncounted_ = 0;  // expansions that are not yet in `shared.spent`
    uint64_t entered_ = 0;
    uint64_t steps_ = 0;
    uint64_t last_progress_ = 0;
};

}  // namespace sprouts
