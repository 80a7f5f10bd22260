// The store's facts, for Python. Each call takes a batch of them.
#include <algorithm>

#include "bindings/casts.hpp"
#include "nodes/game.hpp"

namespace sprouts {
namespace {

// A slot, which is a key in LMDB, and its value.
using Row = nb::typed<nb::tuple, nb::bytes, nb::bytes>;
template <class Item>
using Many = nb::typed<nb::iterable, Item>;
template <class Item>
using List = nb::typed<nb::list, Item>;

std::string slot_of(std::string_view key) {
    if (key.size() <= kPlainKeyBytes) return std::string(key);
    const nb::object digest = nb::module_::import_("hashlib").attr("sha256")(to_bytes(key)).attr("digest")();
    return std::string(key.substr(0, kPlainKeyBytes)).append(view(nb::cast<nb::bytes>(digest)));
}

nb::bytes cost_slot(std::string_view slot, uint64_t work) {
    return to_bytes(std::string(1, static_cast<char>(std::bit_width(work))).append(slot));
}

// Returns the slot, without the `skip` bytes before it.
std::string_view decode_row(nb::handle row, size_t skip, Stored& fact) {
    std::string_view slot;
    std::string_view value;
    if (!load_bytes(row, 0, slot) || !load_bytes(row, 1, value)) throw nb::type_error("a row is two bytes objects");
    slot.remove_prefix(std::min(skip, slot.size()));
    decode_stored(slot, value, fact);
    if (fact.node.key.size() > kPlainKeyBytes && slot_of(fact.node.key) != slot) {
        throw std::invalid_argument("a fact is under another's key");
    }
    return slot;
}

List<Stored> decode_facts(const Many<Row>& rows) {
    nb::list facts;
    Stored fact;
    for (const nb::handle row : rows) {
        decode_row(row, 0, fact);
        facts.append(fact);
    }
    return facts;
}

Bytes pack_by_cost(const Many<Row>& rows, int64_t skipped_epoch) {
    Bytes batch;
    Stored fact;
    for (const nb::handle row : rows) {
        decode_row(row, 1, fact);
        const Item::Head head{.wins = fact.wins,
                              .work = static_cast<uint32_t>(std::min<uint64_t>(fact.work, UINT32_MAX))};
        if (fact.epoch != skipped_epoch) Item{head, fact.node.key, fact.node.witness}.append_to(batch.content);
    }
    return batch;
}

List<Bytes> cost_slots(const Many<Row>& rows) {
    nb::list slots;
    Stored fact;
    for (const nb::handle row : rows) {
        const std::string_view slot = decode_row(row, 0, fact);
        slots.append(cost_slot(slot, fact.work));
    }
    return slots;
}

// Whether `fact` has changed.
bool merge_or_refuse(Game& game, Stored& fact, const Stored& added) {
    if (contradict(fact.wins, added.wins, game.variant() == Variant::choice)) {
        const nb::object error = nb::module_::import_("sprouts.solver_core.masks").attr("conflict")(&game, fact.node);
        throw ConflictError(nb::str(error).c_str());
    }
    return merge_into(fact, added);
}

std::tuple<List<Row>, List<Row>, List<Bytes>> changed_rows(Game& game, const std::vector<Stored>& facts,
                                                           const Many<Row>& rows) {
    nb::list by_key;
    nb::list by_cost;
    nb::list stale;
    const auto write = [&](const Stored& fact) {
        const std::string slot = slot_of(fact.node.key);
        const nb::bytes value = to_bytes(encode_stored(slot, fact));
        by_key.append(nb::make_tuple(to_bytes(slot), value));
        by_cost.append(nb::make_tuple(cost_slot(slot, fact.work), value));
    };
    auto next = facts.begin();
    Stored old;
    for (const nb::handle row : rows) {
        const std::string_view slot = decode_row(row, 0, old);
        for (; next != facts.end() && next->node.key != old.node.key; ++next) write(*next);
        if (next == facts.end()) throw std::logic_error("a row is of none of the facts");
        const uint64_t work = old.work;
        if (merge_or_refuse(game, old, *next++)) write(old);
        if (std::bit_width(work) != std::bit_width(old.work)) stale.append(cost_slot(slot, work));
    }
    std::for_each(next, facts.end(), write);
    by_key.sort();
    return {by_key, by_cost, stale};
}

std::vector<std::tuple<Node, Bytes, unsigned>> rewritten(Game& game, const std::vector<Node>& nodes) {
    std::vector<std::tuple<Node, Bytes, unsigned>> found;
    for (const Node& node : nodes) {
        auto [inner, offset] = game.inner(node);
        if (inner.key != node.key) found.emplace_back(node, Bytes{std::move(inner.key)}, offset);
    }
    return found;
}

Stored merged(Game& game, Stored fact, const Stored& added) {
    merge_or_refuse(game, fact, added);
    return fact;
}

Stored renamed(Stored fact, Node node, unsigned offset) {
    fact.node = std::move(node);
    shift(fact, offset);
    return fact;
}

std::vector<uint32_t> clear_wins(const std::vector<Stored>& facts, const std::vector<Suspicion>& suspicions) {
    std::vector<uint32_t> masks(facts.size());
    std::ranges::transform(facts, masks.begin(), [&](const Stored& fact) { return wins_clear_of(fact, suspicions); });
    return masks;
}

}  // namespace

void bind_stored(nb::module_& module) {
    module.attr("PLAIN_KEY_BYTES") = kPlainKeyBytes;
    module.attr("OUR_SEARCH") = kOurSearch;
    const nb::exception<ImpossibleMask> impossible(module, "ImpossibleMask", PyExc_ValueError);
    module.def(
        "slot_of", [](const nb::bytes& key) { return to_bytes(slot_of(view(key))); }, "key"_a,
        "The LMDB key of a node's key.");
    module.def(
        "cost_slot", [](const nb::bytes& slot, uint64_t work) { return cost_slot(view(slot), work); }, "slot"_a,
        "work"_a, "A fact's LMDB key in the index by cost. Its first byte is the fact's cost level.");
    module.def(
        "encode_fact",
        [](const nb::bytes& slot, const Stored& fact) { return to_bytes(encode_stored(view(slot), fact)); }, "slot"_a,
        "record"_a);
    module.def("decode_facts", &decode_facts, "rows"_a, "Raises ValueError at any damage.");
    module.def("pack_by_cost", &pack_by_cost, "rows"_a, "skipped_epoch"_a,
               "A batch of the facts in rows of the index by cost, less those last changed in an epoch.");
    module.def("cost_slots", &cost_slots, "rows"_a, "The `cost_slot` of each row, checked as by `decode_facts`.");
    module.def("changed_rows", &changed_rows, "game"_a, "records"_a, "rows"_a,
               "What it takes to add records about distinct nodes to the rows that the store has of them, in the same\n"
               "order: the rows to put by key, sorted; those to put by cost; and the slots by cost to delete.");
    module.def("contradict", &contradict, "wins"_a, "other"_a, "has_draws"_a,
               "Whether two masks cannot both be true of one node. With draws, a mask is just an outcome.");
    module.def("merged", &merged, "game"_a, "record"_a, "added"_a, "Of one node. Raises ConflictError.");
    module.def("rewritten", &rewritten, "game"_a, "nodes"_a, Unlocked(),
               "Those whose `Game.inner` is another node, each with that one's key and the xor of their values.");
    module.def("renamed", &renamed, "record"_a, "node"_a, "offset"_a,
               "The record about another node, whose value differs by this xor.");
    module.def("givers_of", &givers_of, "record"_a, "The sources whose credits add to those before them.");

    nb::class_<Suspicion>(module, "Suspicion",
                          "Which credits may rest on some facts of an import: see base/stored.hpp.")
        .def(nb::init<uint32_t, uint32_t, int, int, std::vector<uint32_t>>(), "source"_a, "epoch"_a, "own_lives"_a,
             "later_lives"_a, "leaning"_a)
        .def_ro("source", &Suspicion::source)
        .def_ro("later_lives", &Suspicion::later_lives);
    module.def("clear_wins", &clear_wins, "records"_a, "suspicions"_a,
               "Of each record, the part of its mask on which none of the suspicions falls.");
    module.def("without", &without, "record"_a, "suspicion"_a,
               "The record with only the credits on which the suspicion does not fall, if there are any.");
}

}  // namespace sprouts
