#include "search/solver.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "guess/options.hpp"

namespace sprouts {
namespace {

// The children of one node may take this share of a thread's memory, within these bounds.
constexpr size_t kRoomShares = 64;
constexpr size_t kLeastRoom = size_t{4} << 20;
constexpr size_t kMostRoom = size_t{1} << 30;

size_t share(size_t bytes, double fraction) { return static_cast<size_t>(static_cast<double>(bytes) * fraction); }

size_t children_bytes(size_t memory) {
    return std::min(share(memory, kMostChildrenShare), kChildrenBytes + share(memory, kChildrenShare));
}

size_t checked(size_t memory) {
    if (memory < kMinMemory) throw LimitError("a search needs at least " + std::to_string(kMinMemory >> 20) + " MiB");
    return memory;
}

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

Solver::Solver(Game& game, size_t memory, int threads, uint64_t seed, std::string_view network, const Options& options)
    : game_(game),
      memory_(game.misere() ? share(checked(memory), 1 - kTreeShare) : checked(memory)),
      tree_memory_(memory - memory_),
      threads_(static_cast<size_t>(std::max(threads, 1))),
      seed_(mix64(seed) | 1),
      options_(options),
      guesser_(options, game.variant() == Variant::sprouts ? network : ""),
      table_(share(memory_, kTableAndChildrenShare) - children_bytes(memory_), share(tree_memory_, kSieveShare)),
      cache_(options.kept_children == 0 ? 0 : children_bytes(memory_)) {
    if (game.variant() == Variant::choice)
        throw std::invalid_argument("endless games are solved by retrograde analysis");
    if (game.misere()) forest_ = std::make_unique<Forest>(tree_memory_ / 2);
    crew_ = std::make_unique<Crew>(threads_);
    make_searchers();
}

// A searcher's caches refer to the forest, so a cleared forest needs new ones.
void Solver::make_searchers() {
    facts_ = drain();
    proof_ = drain_proof();
    news_ = tell(SIZE_MAX);
    searchers_.clear();
    for (size_t thread = 0; thread < threads_; ++thread) {
        const Rules rules = game_.search_rules();
        auto play = forest_ ? misere_play(rules, *forest_, share(tree_memory_, 0.5 - kSieveShare) / threads_)
                            : normal_play(options_.rewrites == 0 ? Rules{rules.variant, Reduction::genus} : rules);
        const size_t room = std::clamp(memory_ / kRoomShares / threads_, kLeastRoom, kMostRoom);
        searchers_.push_back(
            std::make_unique<Searcher>(std::move(play), table_, proof_steps_, guesser_, options_, room, seed_));
    }
}

void Solver::clear_trees() {
    forest_->clear();
    cache_.clear();
    proof_steps_.recount();
    make_searchers();
    cleared_trees_ = true;
}

// Counts the node's moves, to say how much memory would do.
void Solver::refuse(const TooManyMoves& excess) {
    const size_t bytes_each = excess.bytes_each + excess.bytes_each / 4 + 1;
    const size_t most = kMostRoom / bytes_each;
    const std::string lands = play().groups_of(Node(0, excess.key)).front();
    const size_t moves = MoveGenerator(game_.search_rules()).count(lands, most);
    if (moves == most) {
        throw LimitError("a position has too many moves for any amount of memory (over " + std::to_string(most) + ")");
    }
    const size_t needed = share(moves * bytes_each * kRoomShares * threads_, forest_ ? 1 / (1 - kTreeShare) : 1);
    const size_t mebibytes = std::bit_ceil(std::max(needed, 2 * (memory_ + tree_memory_)) >> 20);
    const std::string enough =
        mebibytes < 1024 ? std::to_string(mebibytes) + "M" : std::to_string(mebibytes >> 10) + "G";
    throw LimitError("a position has too many moves for this much memory (" + std::to_string(moves) + "); --memory " +
                     enough + " would do for it" + (threads_ > 1 ? ", or less on fewer threads" : ""));
}

// Trees are only a cache: nodes name them by digest. So when the forest is full, it is cleared and the step run again.
template <class Step>
auto Solver::with_room_for_trees(Step step) {
    for (bool cleared = false;; cleared = true) {
        try {
            play().stop = nullptr;
            return step();
        } catch (const TooManyMoves& excess) {
            refuse(excess);
        } catch (const ForestFull&) {
            if (cleared) throw LimitError("the game trees of small lands do not fit in this much memory");
            clear_trees();
        }
    }
}

// The node that the table has for one from outside, and the xor of their values.
std::pair<Node, unsigned> Solver::inside(const Node& node) {
    return with_room_for_trees([&] { return play().inner_node(node); });
}

std::string Solver::tell(size_t most_bytes) {
    for (auto& searcher : searchers_) news_ += std::exchange(searcher->news, {});
    return costliest_of(std::exchange(news_, {}), most_bytes);
}

void Solver::hear(std::span<const std::string_view> news) {
    merge(news, table_, *crew_,
          [&](const Entry& entry) { proof_steps_.add({std::string(entry.key()), std::nullopt}); });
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
    if (entry != nullptr && entry->standings[heap % 4] != 0) {
        const auto [numbers, score] = Standing::unpacked(entry->standings[heap % 4]);
        return {wins, {numbers.win, numbers.loss * guesser_.doubt(score)}, kOdds[score]};
    }
    const Guess guess = with_room_for_trees([&] { return searchers_.front()->guess(node); });
    const auto [numbers, score] = guesser_.standing(guess, heap, wins);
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
    for (unsigned lower = 0; lower < offset; ++lower) sums.push_back({{node}, lower});
    return sums;
}

std::vector<Sum> Solver::inner_children(const Node& node) {
    return with_room_for_trees([&] {
        SumCollector collector(std::max(memory_ / 16, size_t{16} << 20));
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
    return with_room_for_trees([&] { return walk_outline(play(), table_, root.first, heap, moves); });
}

// The history's numbers end with a zero.
std::string Solver::save(size_t most_bytes) const {
    std::string image;
    const auto append = [&](uint64_t number) { image.append(reinterpret_cast<const char*>(&number), sizeof number); };
    history_.for_each(append);
    append(0);
    return image + costliest_of(table_, most_bytes);
}

void Solver::load(std::string_view image) {
    for (uint64_t number = 1; number != 0; image.remove_prefix(sizeof number)) {
        if (image.size() < sizeof number) throw std::invalid_argument("a saved table is damaged");
        std::memcpy(&number, image.data(), sizeof number);
        if (number != 0) history_.restore(number);
    }
    hear({&image, 1});
}

std::string Solver::drain() {
    for (auto& searcher : searchers_) facts_ += std::exchange(searcher->facts, {});
    return std::exchange(facts_, {});
}

// If steps of other proofs are waiting for the next search, these wait with them.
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

std::string Solver::drain_proof() {
    for (auto& searcher : searchers_) {
        proof_ += std::exchange(searcher->keeper().facts, {});
        proof_seconds_ += std::exchange(searcher->keeper().seconds, 0);
    }
    return std::exchange(proof_, {});
}

void Solver::learn(std::string_view packed, uint16_t marks) {
    Fact fact;
    while (!packed.empty()) {
        unpack(packed, fact);
        auto [node, offset] = inside(fact.node);
        fact = {std::move(node), shifted(fact.wins, offset), fact.work};
        const std::string_view key = fact.node.body();
        Entry& entry = table_.insert_making_room(key, hash_bytes(key));
        if ((entry.wins | fact.wins) == kContradiction) contradict(fact.node);
        // If this table proved the value itself, it has the rest of the proof too.
        if (has_value(fact.wins)) entry.marks |= has_value(entry.wins) ? marks & Entry::kValueKept : marks;
        table_.add_wins(entry, fact.wins);
        entry.work.raise_to(uint64_t{fact.work} * (has_value(fact.wins) ? 1 : kWinDiscount));
    }
}

size_t Solver::memory_used() const {
    return table_.bytes_used() + cache_.bytes_used() + (forest_ ? forest_->bytes_used() : 0);
}

void Solver::start_trace() {
    if (threads_ > 1) throw std::invalid_argument("only one thread can be traced");
    trace_.emplace();
}

void Solver::take_turns_by(Turns turns) {
    turns_ = std::move(turns);
    crew_ = std::make_unique<Crew>(1);
}

Locks Solver::locks() const {
    Locks locks;
    table_.list_locks(locks);
    cache_.list_locks(locks);
    locks.push_back(&proof_steps_.lock());
    if (forest_) forest_->list_locks(locks);
    return locks;
}

const Trace& Solver::trace() const {
    if (!trace_) throw std::invalid_argument("no trace has been started");
    if (table_.has_dropped() || cleared_trees_) throw LimitError("a trace needs memory for the whole search");
    return *trace_;
}

void Solver::contradict(const Node& node) {
    throw ConflictError("facts about " + game_.spell(node) + " contradict each other");
}

}  // namespace sprouts
