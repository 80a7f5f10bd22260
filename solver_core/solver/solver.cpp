#include "solver/solver.hpp"

#include <malloc.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "game/position/notation.hpp"
#include "guess/parameters.hpp"
#include "learn/learner.hpp"

namespace sprouts {
namespace {

// Each eviction halves the counts of uses. So after this many, the forest holds only what the same step keeps using.
constexpr int kMostEvictionsInVain = 16;
constexpr size_t kTrimmedBytes = size_t{1} << 20;

class SumCollector final : public ChildSink {
public:
    explicit SumCollector(size_t most_bytes) : room_(most_bytes) {}

    void add_part(std::string_view key, const Features& /*features*/) override {
        const size_t bytes = key.size() + 4 * sizeof(Node);
        if (bytes > room_) throw TooManyMoves{bytes, {}};
        room_ -= bytes;
        parts_.emplace_back(key);
    }

    bool end_child(unsigned offset) override {
        found.emplace_back(std::exchange(parts_, {}), offset);
        return true;
    }

    std::vector<std::pair<std::vector<std::string>, unsigned>> found;

private:
    std::vector<std::string> parts_;
    size_t room_;
};

}  // namespace

Solver::Solver(Game& game, size_t memory, int threads, uint64_t seed, std::shared_ptr<const Network> network,
               const SearchParameters& parameters)
    : game_(game),
      shares_(memory, static_cast<size_t>(std::max(threads, 1)), game.misere()),
      seed_(mix64(seed) | 1),
      parameters_(parameters),
      guesser_(parameters, std::move(network)),
      table_(shares_.table, shares_.filter),
      cache_(parameters.kept_children == 0 ? 0 : shares_.children) {
    if (game.variant() == Variant::choice)
        throw std::invalid_argument("endless games are solved by retrograde analysis");
    if (game.misere()) forest_ = std::make_unique<Forest>(shares_.forest);
    thread_pool_ = std::make_unique<ThreadPool>(shares_.threads);
    make_searchers();
    // Under `ulimit -v`, this fails with a clear message before a thread can fail with none.
    const Pages trial(shares_.taken_later(), /*is_sparse=*/true);
}

// The allocator would keep what a large search has freed, in heaps that the next job's threads may never use.
Solver::~Solver() {
    if (cache_.bytes_used() < kTrimmedBytes) return;
    cache_.clear();
    searchers_.clear();
    malloc_trim(0);
}

// A searcher's kept moves name trees by their numbers, so an eviction needs new searchers.
void Solver::make_searchers() {
    facts_ = drain();
    proof_ = drain_proof();
    news_ = tell(SIZE_MAX);
    searchers_.clear();
    // Threads that take turns can share a play. With one each, a simulation would do little but fill their caches.
    const size_t sharing = turns_ ? shares_.threads : 1;
    const PlayMemory memory{shares_.regions * sharing, shares_.room, shares_.kept_moves * sharing};
    const Rules rules = game_.search_rules();
    const Rules normal_rules = parameters_.rewrites == 0 ? Rules{rules.variant, Reduction::genus} : rules;
    std::shared_ptr<Play> play;
    for (size_t thread = 0; thread < shares_.threads; ++thread) {
        if (thread % sharing == 0)
            play = forest_ ? misere_play(rules, *forest_, memory) : normal_play(normal_rules, memory);
        searchers_.push_back(
            std::make_unique<Searcher>(play, table_, proof_steps_, guesser_, parameters_, shares_.room, seed_));
    }
    gather_examples(gathers_examples_);
    keep_only_from(least_kept_work_);
}

// Evicts trees. The cached lists of children are dropped too, since the search assumes that their trees exist.
void Solver::evict_trees(int& in_vain) {
    if (++in_vain > kMostEvictionsInVain) {
        throw LimitError("the game trees of small lands do not fit in this much memory: give a higher --memory");
    }
    forest_->evict();
    ++forest_evictions_;
    cache_.clear();
    proof_steps_.recount();
    make_searchers();
}

// Counts the node's moves, to say how much memory would do.
void Solver::refuse(const TooManyMoves& excess) {
    const size_t bytes_each = excess.bytes_each + excess.bytes_each / 4 + 1;
    const size_t most = MemoryShares::kMostRoom / bytes_each;
    const std::string lands = play().groups_of(Node(0, excess.key)).front();
    const size_t moves = MoveGenerator(game_.search_rules()).count(lands, most);
    if (moves == most) {
        throw LimitError("a position has too many moves for any amount of memory (over " + std::to_string(most) + ")");
    }
    size_t mebibytes = std::bit_ceil(2 * shares_.whole >> 20);
    const auto room_in = [&](size_t memory) {
        return MemoryShares(memory - Learner::memory_for(memory, game_.misere()), shares_.threads, game_.misere()).room;
    };
    while (room_in(mebibytes << 20) < moves * bytes_each) mebibytes *= 2;
    const std::string enough =
        mebibytes < 1024 ? std::to_string(mebibytes) + "M" : std::to_string(mebibytes >> 10) + "G";
    throw LimitError("a position has too many moves for this much memory (" + std::to_string(moves) + "); --memory " +
                     enough + " would do for it" + (shares_.threads > 1 ? ", or less on fewer threads" : ""));
}

// Trees are only a cache: nodes name them by digest. So when the forest is full, some trees are evicted and the step is
// run again.
template <class Step>
auto Solver::with_room_for_trees(Step step) {
    for (int in_vain = 0;;) {
        try {
            play().stop = nullptr;
            return step();
        } catch (const TooManyMoves& excess) {
            refuse(excess);
        } catch (const ForestFull&) {
            evict_trees(in_vain);
        }
    }
}

// Rewrites a node from outside the search into the table's form. Also returns the xor of the two nodes' values.
std::pair<Node, unsigned> Solver::inside(const Node& node) {
    auto [inner, offset] = with_room_for_trees([&] { return play().inner_node(node); });
    return {Node(inner.lives(), play().table_key(inner.body()), std::move(inner.witness)), offset};
}

std::string Solver::tell(size_t most_bytes) {
    for (auto& searcher : searchers_) news_ += std::exchange(searcher->news, {});
    return costliest_of(std::exchange(news_, {}), most_bytes);
}

Solver::State Solver::state(const Node& asked, unsigned heap) {
    const auto [node, offset] = inside(asked);
    State state = inner_state(node, check_heap(heap ^ offset));
    state.wins = shifted(state.wins, offset);
    return state;
}

Solver::State Solver::inner_state(const Node& node, unsigned heap) {
    const Entry* entry = table_.find(node.body(), hash_bytes(node.body()));
    const uint32_t wins = wins_of(entry);
    if ((wins & win_at(heap)) != 0) return {wins, {0, kUnlimited}, 0};
    if (has_value(wins)) return {wins, {kUnlimited, 0}, 1};
    if (entry != nullptr && entry->evaluation(heap) != 0) {
        const auto [numbers, score] = Evaluation::unpacked(entry->evaluation(heap));
        return {wins, {numbers.win, numbers.loss * guesser_.doubt(score)}, kOdds[score]};
    }
    const Guess guess = with_room_for_trees([&] { return searchers_.front()->guess(node); });
    const auto [numbers, score] = guesser_.evaluate(guess, heap, wins);
    return {wins, numbers, kOdds[score]};
}

Solver::Known Solver::look_up(const Node& asked) {
    const auto [node, offset] = inside(asked);
    const Entry* entry = table_.find(node.body(), hash_bytes(node.body()));
    if (entry == nullptr) return {0, 0};
    return {shifted(entry->wins, offset), static_cast<uint32_t>(std::min<uint64_t>(entry->work.get(), UINT32_MAX))};
}

Sum Solver::sum_of(std::span<const std::string> rows) {
    return with_room_for_trees([&]() -> Sum {
        if (forest_ && rows.size() > 2) {
            if (std::optional<Node> node = play().node_of(rows)) return {{std::move(*node)}};
        }
        std::string lands;
        for (const std::string& row : rows) lands += row;
        return play().sum_of(lands);
    });
}

std::vector<Sum> Solver::children(const Node& asked) {
    const auto [node, offset] = inside(asked);
    std::vector<Sum> sums = inner_children(node);
    for (Sum& sum : sums) sum.offset ^= offset;
    for (unsigned lower = 0; lower < offset; ++lower)
        sums.push_back({{with_room_for_trees([&] { return play().inner_node(asked).first; })}, lower});
    return sums;
}

std::vector<Sum> Solver::inner_children(const Node& node) {
    return with_room_for_trees([&] {
        SumCollector collector(std::max(shares_.whole / 16, size_t{16} << 20));
        play().adopt(node);
        try {
            play().expand(node.body(), collector);
        } catch (TooManyMoves& excess) {
            excess.key = node.body();
            throw;
        }
        std::vector<Sum> sums;
        std::set<std::string> seen;
        for (const auto& [keys, offset] : collector.found) {
            Sum sum{{}, offset};
            for (const std::string& key : keys) sum.parts.push_back(play().name(key));
            std::ranges::sort(sum.parts, {}, &Node::key);
            std::string whole = std::to_string(offset) + ':';
            for (const Node& part : sum.parts) whole += part.key;
            if (seen.insert(whole).second) sums.push_back(std::move(sum));
        }
        return sums;
    });
}

std::vector<OutlineRow> Solver::outline(const Node& node, unsigned heap, size_t moves) {
    const std::pair<Node, unsigned> root = inside(node);
    heap = check_heap(heap ^ root.second);
    // A walk that fills the forest is tried again at half the length.
    return with_room_for_trees(
        [&] { return walk_outline(play(), table_, root.first, heap, std::exchange(moves, moves / 2)); });
}

std::string Solver::drain() {
    for (auto& searcher : searchers_) facts_ += std::exchange(searcher->facts, {});
    return std::exchange(facts_, {});
}

// If steps of other proofs are waiting for the next search, this proof's steps wait with them.
void Solver::keep_proof(const Node& asked, const Flag& stop) {
    const Node node = inside(asked).first;
    Entry* entry = table_.find(node.body(), hash_bytes(node.body()));
    if (entry == nullptr) return;
    with_room_for_trees([&] {
        play().stop = &stop;
        try {
            play().adopt(node);
            searchers_.front()->keep_proof(*entry, proof_steps_.are_finished());
        } catch (const Interrupted&) {
            proof_steps_.recount();
        }
    });
}

void Solver::keep_only_from(uint32_t work) {
    least_kept_work_ = work;
    for (const auto& searcher : searchers_) searcher->keeper().least_work = work;
}

std::string Solver::drain_proof() {
    for (auto& searcher : searchers_) proof_ += std::exchange(searcher->keeper().facts, {});
    return std::exchange(proof_, {});
}

std::string Solver::caches(size_t most_bytes) {
    std::string replies;
    history_.save(replies);
    const auto for_each = [&](auto visit) {
        for_each_item(replies, visit);
        if (forest_) forest_->save(visit);
    };
    return costliest(for_each, most_bytes);
}

// A saved tree refers to the trees before it, so one thread restores them all, in order.
void Solver::restore_caches(std::span<const std::string_view> batches) {
    Forest::Renumbering numbers;
    for (const std::string_view batch : batches) {
        for_each_item(batch, [&](const Item& item) {
            if (item.head.kind == Item::Kind::replies) history_.restore(item);
            if (item.head.kind == Item::Kind::tree && forest_) forest_->restore(item, numbers);
        });
    }
}

// The threads merge the batches piece by piece. A thread stops a piece at an item that does not fit in the table. The
// table then makes room, and the unfinished pieces get another pass.
void Solver::learn(std::span<const std::string_view> batches) {
    std::vector<std::vector<std::string_view>> cut(batches.size());
    thread_pool_->for_each(batches.size(), [&](size_t place) { cut[place] = pieces_of(batches[place]); });
    std::vector<std::string_view> pieces;
    for (const auto& some : cut) pieces.insert(pieces.end(), some.begin(), some.end());
    std::atomic<bool> has_caches = false;
    for (int in_vain = 0; !pieces.empty();) {
        std::atomic<size_t> next = 0;
        std::atomic<bool> has_progressed = false;
        const auto take_pieces = [&](size_t thread) {
            Play& own = searchers_[thread]->play();
            own.stop = nullptr;
            for (size_t place = next++; place < pieces.size(); place = next++) {
                for (auto rest = pieces[place]; !rest.empty();) {
                    if (const Item item = Item::take_from(rest); item.head.kind > Item::Kind::entry) {
                        has_caches = true;
                    } else if (!learn_item(item, own)) {
                        break;
                    }
                    pieces[place] = rest;
                    if (!has_progressed) has_progressed = true;
                }
            }
        };
        try {
            thread_pool_->for_each(std::min(searchers_.size(), pieces.size()), take_pieces);
        } catch (const Contradiction& found) {
            contradict(found.node);
        } catch (const TooManyMoves& excess) {
            refuse(excess);
        } catch (const ForestFull&) {
            if (has_progressed) in_vain = 0;
            evict_trees(in_vain);
        }
        std::erase(pieces, std::string_view());
        if (!pieces.empty()) table_.make_room(*thread_pool_, [] { return true; });
    }
    if (has_caches) restore_caches(batches);
}

// Returns false if the table has no room for the item.
bool Solver::learn_item(Item item, Play& own) {
    std::optional<Node> node;
    std::string table_key;
    if (item.head.kind == Item::Kind::fact) {
        Node named;
        named.key = item.key;
        named.witness = item.tail;
        auto [inner, offset] = own.inner_node(named);
        item.key = table_key = own.table_key(inner.body());
        item.head.wins = shifted(item.head.wins, offset);
        node = std::move(inner);
    }
    Entry* entry = table_.insert(item.key, hash_bytes(item.key));
    if (entry == nullptr) return false;
    const Merged merged = merge(item, *entry, table_);
    if (merged == Merged::needed) proof_steps_.add({std::string(item.key), std::nullopt});
    if (merged == Merged::contradicts && node) throw Contradiction{*node};
    if (merged == Merged::contradicts) throw ConflictError("the facts of two tables contradict each other");
    return true;
}

size_t Solver::memory_used() const {
    return table_.bytes_used() + cache_.bytes_used() + (forest_ ? forest_->bytes_used() : 0);
}

Solver::CacheStats Solver::cache_stats() const {
    return {table_.evictions(), forest_evictions_, table_.filter() != nullptr ? table_.filter()->size() : 0};
}

void Solver::start_trace() {
    if (shares_.threads > 1) throw std::invalid_argument("only one thread can be traced");
    trace_.emplace();
}

void Solver::take_turns_by(Turns turns) {
    turns_ = std::move(turns);
    thread_pool_ = std::make_unique<ThreadPool>(1);
    make_searchers();
}

Locks Solver::locks() const {
    Locks locks;
    table_.list_locks(locks);
    cache_.list_locks(locks);
    locks.push_back(&proof_steps_.lock());
    return locks;
}

const Trace& Solver::trace() const {
    if (!trace_) throw std::invalid_argument("no trace has been started");
    if (table_.evictions() + forest_evictions_ > 0) throw LimitError("a trace needs memory for the whole search");
    return *trace_;
}

void Solver::contradict(const Node& node) {
    throw ConflictError("facts about " + printed(game_.spell(node)) + " contradict each other");
}

}  // namespace sprouts
