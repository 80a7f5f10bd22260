// The search, for Python.
#include <nanobind/stl/map.h>

#include "base/hash.hpp"
#include "bindings/casts.hpp"
#include "study/simulator.hpp"
#include "study/study.hpp"

namespace sprouts {
namespace {

using OptionValues = std::map<std::string, float, std::less<>>;

OptionValues default_options(bool misere) {
    const SearchParameters parameters = SearchParameters::defaults(misere);
    OptionValues values;
    for (const auto& [name, field] : kParameterNames) values.emplace(name, parameters.*field);
    return values;
}

// Python passes the very same bytes for as long as a store's network stays the same, and reading them takes longer than
// a small search. Python's lock guards these, and the reference lasts as long as the interpreter.
std::shared_ptr<const Network> last_network_for(const Game& game, const std::optional<nb::bytes>& weights) {
    static nb::handle last_weights;
    static std::shared_ptr<const Network> last;
    static bool last_misere = false;
    if (!weights) return network_for(game, weights);
    if (!weights->is(last_weights) || last_misere != game.misere()) {
        last = network_for(game, weights);
        last_misere = game.misere();
        std::exchange(last_weights, weights->inc_ref()).dec_ref();
    }
    return last;
}

void make_solver(Solver* self, Game& game, size_t memory, int threads, uint64_t seed, const OptionValues& changes,
                 const std::optional<nb::bytes>& network) {
    SearchParameters parameters = SearchParameters::defaults(game.misere());
    for (const auto& [name, value] : changes) {
        const auto* option = std::ranges::find(kParameterNames, name, [](const auto& each) { return each.first; });
        if (option == kParameterNames.end()) throw std::invalid_argument("the search has no option called " + name);
        parameters.*option->second = value;
    }
    new (self) Solver(game, memory, threads, seed, last_network_for(game, network), parameters);
}

uint64_t search(Solver& solver, const Node& node, unsigned heap, uint64_t budget, double seconds, uint32_t min_work,
                Stop stop) {
    return solver.search(node, check_heap(heap), {budget, seconds, min_work}, *stop.flag);
}

uint64_t search_with(Solver& solver, const std::vector<Solver::Couple>& couples, uint64_t budget, double seconds,
                     uint32_t min_work, Stop stop, std::pair<uint32_t, uint32_t> seat, bool tells) {
    const auto [place, seats] = seat;
    if (couples.empty() || place >= seats) throw std::invalid_argument("a search needs a couple and a seat");
    for (const auto& [node, heap] : couples) check_heap(heap);
    return solver.search(couples, {budget, seconds, min_work}, {{place, seats}, tells}, *stop.flag);
}

auto cache_stats(const Solver& solver) {
    const auto [table, forest, filter_nodes] = solver.cache_stats();
    return std::map<std::string, size_t>{
        {"table_evictions", table}, {"forest_evictions", forest}, {"filter_nodes", filter_nodes}};
}

void learn(Solver& solver, const nb::args& batches) {
    std::vector<std::string_view> views;
    for (const nb::handle batch : batches) views.push_back(view(nb::cast<nb::bytes>(batch)));
    const nb::gil_scoped_release unlocked;
    solver.learn(views);
}

Bytes checkpoint(const Solver& solver, size_t slice, size_t slices, uint32_t most_bytes) {
    if (slice >= slices || slices > UINT16_MAX) throw std::invalid_argument("a table has no such slice");
    return {solver.checkpoint(slice, slices, most_bytes)};
}

auto state(Solver& solver, const Node& node, unsigned heap) {
    const auto [wins, numbers, odds] = solver.state(node, check_heap(heap));
    return std::tuple{wins, numbers.win, numbers.loss, odds};
}

auto outline(Solver& solver, const Node& node, unsigned heap, size_t moves) {
    std::vector<std::tuple<Node, size_t, uint32_t, uint32_t, std::tuple<Bytes, unsigned, uint64_t>>> rows;
    for (const OutlineRow& row : solver.outline(node, check_heap(heap), moves)) {
        const auto& [key, its_heap, work] = row.effort;
        rows.emplace_back(row.node, row.parent, row.options, row.settled, std::tuple{Bytes{key}, its_heap, work});
    }
    return rows;
}

void steer(Solver& solver, const std::vector<std::tuple<Bytes, std::optional<unsigned>, float>>& given) {
    Steering::Factors factors;
    for (const auto& [key, heap, factor] : given)
        factors.push_back(
            {hash_bytes(solver.play().table_key(key.content)), heap.value_or(Steering::kAnyHeap), factor});
    solver.steer(factors);
}

auto waste(Solver& solver, const Node& node, unsigned heap) {
    const Waste found = measure_waste(solver, node, check_heap(heap));
    std::vector<std::tuple<Node, unsigned, unsigned, uint64_t, float>> detours;
    detours.reserve(found.detours.size());
    for (const Detour& each : found.detours)
        detours.emplace_back(each.node, each.heap, each.depth, each.expansions, each.odds);
    return std::pair{found.in_proof, detours};
}

std::vector<double> locks_held(const Solver& solver) {
    std::vector<double> seconds;
    for (const Lock* lock : solver.locks()) seconds.push_back(lock->seconds_held());
    return seconds;
}

}  // namespace

void bind_search(nb::module_& module) {
    module.def("default_options", &default_options, "misere"_a, "The constants of guess/parameters.hpp, by name.");

    module.def("time_locks", [] { Lock::timed = true; }, "Times every lock from now on. See `Solver.locks_held`.");

    nb::class_<Solver>(module, "Solver",
                       "A transposition table and the threads that search with it. One call at a time.")
        .def("__init__", &make_solver, "game"_a, "memory"_a, "threads"_a, "seed"_a, "options"_a = OptionValues{},
             "network"_a = nb::none(), nb::keep_alive<1, 2>(),
             "`options` changes the defaults. `network` is weights in place of the shipped ones, or empty for none.")
        .def("search", &search, "node"_a, "heap"_a, "budget"_a, "seconds"_a, "min_work"_a, "stop"_a, Unlocked(),
             "Works on a couple until it is solved, or `budget` expansions or `seconds` are spent. Returns the\n"
             "expansions. Facts that cost at least `min_work`, and the couple's own, are kept for `drain`.")
        .def("search_with", &search_with, "couples"_a, "budget"_a, "seconds"_a, "min_work"_a, "stop"_a, "seat"_a,
             "tells"_a, Unlocked(),
             "The same for several couples, which the threads share out, until any is solved. `seat` is\n"
             "this worker's place among those on the same couples, and their number. If it `tells`, it keeps its news.")
        .def(
            "tell", [](Solver& solver, size_t most_bytes) { return Bytes{solver.tell(most_bytes)}; }, "most_bytes"_a,
            Unlocked(), "The costliest of the table's changes since the last call, for `learn` in the same build.")
        .def("state", &state, "node"_a, "heap"_a,
             "The node's `wins`, the estimated cost of proving the couple a win and a loss, and the odds of a loss.")
        .def("children", &Solver::children, "node"_a, Unlocked(), "The distinct sums one move away.")
        .def("outline", &outline, "node"_a, "heap"_a, "moves"_a, Unlocked(),
             "The costliest open couples from this one down, found by generating at most `moves` moves. A row has the\n"
             "node, its parent's row, its options and how many are settled, and its table key, heap and work.")
        .def("checkpoint", &checkpoint, "slice"_a, "slices"_a, "most_bytes"_a, Unlocked(),
             "The costliest entries in one slice of the table, for `learn` in the same build.")
        .def(
            "caches", [](Solver& solver, size_t most_bytes) { return Bytes{solver.caches(most_bytes)}; },
            "most_bytes"_a, Unlocked(), "The rest of a checkpoint: the history of replies, and the most used trees.")
        .def(
            "steer", &steer, "factors"_a,
            "Replaces the factors on the costs of options. Each follows the table's key for an option's largest part,\n"
            "which is nearly always the node's key without its lives, and the heap beside that, or None for any.")
        .def(
            "drain", [](Solver& solver) { return Bytes{solver.drain()}; },
            "The facts proved since the last call, packed.")
        .def("learn", &learn, "batches"_a, nb::sig("def learn(self, *batches: bytes) -> None"),
             "Takes facts, news or slices of a checkpoint as proved. They do not come back from `drain`. Raises\n"
             "ValueError if a batch is damaged.")
        .def(
            "keep_proof", [](Solver& solver, const Node& node, Stop stop) { solver.keep_proof(node, *stop.flag); },
            "node"_a, "stop"_a, Unlocked(),
            "Keeps the proof of all that is known of the node. `search` does so for each costly couple that it "
            "settles.")
        .def("keep_only_from", &Solver::keep_only_from, "work"_a,
             "From now on, the walk of a proof stops at the values that took less work than this.")
        .def(
            "drain_proof", [](Solver& solver) { return Bytes{solver.drain_proof()}; },
            "The values that have joined the kept proofs since the last call, packed.")
        .def("start_trace", &Solver::start_trace, "Records the searches from now on, and forgets earlier ones.")
        .def("waste", &waste, "node"_a, "heap"_a, Unlocked(),
             "Of the traced search of a settled couple: the expansions that its proof uses, and for each option that\n"
             "the proof does not use, its node, heap, depth, expansions, and odds of being lost (0 if it was refuted).")
        .def(
            "use_network",
            [](Solver& solver, const nb::bytes& weights) {
                solver.use_network(network_of(view(weights), solver.misere()));
            },
            "weights"_a, "Raises ValueError unless these are empty, or a network for this play.")
        .def_prop_rw("gathers_examples", &Solver::gathers_examples, &Solver::gather_examples)
        .def(
            "drain_examples", [](Solver& solver) { return Bytes{solver.drain_examples()}; },
            "The examples gathered since the last call, for a Learner of the same build.")
        .def_prop_ro("memory_used", &Solver::memory_used)
        .def_prop_ro("threads", &Solver::threads, "Fewer than were asked for, if the memory is too small for those.")
        .def_prop_ro("cache_stats", &cache_stats,
                     "How often the table and the forest have evicted, and the nodes in the Bloom filter.")
        .def("locks_held", &locks_held, "The seconds for which each of its locks has been held, while timed.");

    nb::class_<Simulator>(module, "Simulator", "Runs solvers' threads by turns on a clock. See study/simulator.hpp.")
        .def(nb::init<std::optional<Simulator::Amounts>, size_t, double>(), "charges"_a.none(), "cores"_a = 1,
             "time_slice"_a = 1.0)
        .def("adopt", &Simulator::adopt, "solver"_a, nb::keep_alive<2, 1>())
        .def("take_seconds", &Simulator::take_seconds)
        .def("seconds_in_proof", &Simulator::seconds_in_proof, "solver"_a, "node"_a)
        .def_ro("count_products", &Simulator::count_products)
        .def_ro("timed_counts", &Simulator::timed_counts)
        .def_ro("seconds_searching", &Simulator::seconds_searching)
        .def_ro("seconds_keeping", &Simulator::seconds_keeping)
        .def_ro("seconds_repeating", &Simulator::seconds_repeating);
}

}  // namespace sprouts
