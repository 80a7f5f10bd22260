// An import's facts, for Python.
#include "bindings/casts.hpp"
#include "exchange/incoming.hpp"

template <>
struct nanobind::detail::type_caster<sprouts::ImportEntry> {
    NB_TYPE_CASTER(sprouts::ImportEntry, const_name("sprouts.solver_core.records.ImportEntry"))
    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
        using sprouts::load_field;
        return sprouts::load_node(source, value.node) && load_field(source, 2, value.origin) &&
               load_field(source, 3, value.at) && load_field(source, 4, value.wins) &&
               load_field(source, 5, value.work) && load_field(source, 6, value.text) &&
               load_field(source, 7, value.offset) && load_field(source, 8, value.lives);
    }
    static handle from_cpp(const sprouts::ImportEntry& entry, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
        return sprouts::make_record(sprouts::python_types.entry, sprouts::to_bytes(entry.node.key),
                                    sprouts::to_bytes(entry.node.witness), entry.origin, entry.at, entry.wins,
                                    entry.work, entry.text, entry.offset, entry.lives);
    }
};

namespace sprouts {
namespace {

using SumAndEntry = std::pair<std::vector<Node>, ImportEntry>;
// The place in its file, the position, the mask, the work, and the node if the position does not tell it.
using Stated = std::tuple<uint64_t, std::string_view, uint32_t, std::optional<uint64_t>, std::optional<Node>>;
// The place of a fact in its batch, and what is wrong with it: its position, or else its value.
using Refusal = std::tuple<size_t, std::string, bool>;

std::pair<std::vector<SumAndEntry>, std::optional<Refusal>> add_texts(Intake& intake, int origin,
                                                                      const std::vector<Stated>& facts) {
    std::vector<SumAndEntry> sums;
    ImportEntry entry;
    entry.origin = origin;
    for (size_t place = 0; place < facts.size(); ++place) {
        const auto& [at, text, wins, work, node] = facts[place];
        entry.node = node.value_or(Node());
        entry.at = at;
        entry.wins = wins;
        entry.work = work.value_or(0);
        entry.text = text;
        entry.offset = 0;
        try {
            if (auto parts = intake.add_text(entry); !parts.empty()) sums.emplace_back(std::move(parts), entry);
        } catch (const NotationError& error) {
            return {{}, Refusal{place, error.what(), true}};
        } catch (const LimitError& error) {
            return {{}, Refusal{place, error.what(), true}};
        } catch (const std::range_error& error) {
            return {{}, Refusal{place, error.what(), false}};
        }
    }
    return {std::move(sums), std::nullopt};
}

void add_records(Intake& intake, int origin, const std::vector<Stored>& facts) {
    for (const Stored& fact : facts) {
        ImportEntry entry{fact.node, origin, 0, fact.wins, fact.work, {}};
        intake.add(entry);
    }
}

std::vector<ImportEntry> next_entries(SortedEntries::Reader& reader, size_t most) {
    std::vector<ImportEntry> entries;
    for (ImportEntry entry; entries.size() < most && reader.next(entry);) entries.push_back(entry);
    return entries;
}

void bind_incoming(nb::module_& module) {
    module.attr("FOUND_BY_SEARCH") = kFoundBySearch;
    nb::class_<SortedEntries::Reader>(module, "EntryReader", "Gives entries by key, then by origin and place.")
        .def("entries", &next_entries, "most"_a, "The next few; none at the end.")
        .def("records", &next_facts, "most"_a, "sources"_a, "epoch"_a, Unlocked(),
             "The next few as records, one for each node; none at the end. `sources` has a number for each origin.");

    nb::class_<SortedEntries>(module, "SortedEntries", "In an open file. Using them raises OSError if that fails.")
        .def(nb::init<int, size_t>(), "file"_a, "buffer_bytes"_a)
        .def_prop_ro("count", &SortedEntries::count)
        .def("reader", [](SortedEntries& entries) { return SortedEntries::Reader(entries); }, Unlocked());

    nb::class_<Intake>(module, "Intake", "Gives entries their nodes, and adds them. Each thread needs its own.")
        .def(nb::init<Game&, SortedEntries&>(), "game"_a, "entries"_a, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
        .def(
            "add", [](Intake& intake, ImportEntry entry) { intake.add(entry); }, "entry"_a)
        .def("add_records", &add_records, "origin"_a, "records"_a, Unlocked())
        .def("add_texts", &add_texts, "origin"_a, "facts"_a, Unlocked(),
             "Each fact is its place, position, mask and work, and its node if the position does not tell that.\n"
             "Gives those about several lands, which are not added, each with its lands. At a bad fact it stops, and\n"
             "also gives that one's index, the cause, and whether that is in the position or else in the value.");
}

void bind_comparison(nb::module_& module) {
    nb::class_<Tally>(module, "Tally", "Of one origin's entries. `larger` counts the doubtful ones after the smallest.")
        .def_ro("new", &Tally::added)
        .def_ro("known", &Tally::known)
        .def_ro("conflicting", &Tally::conflicting)
        .def_ro("larger", &Tally::larger)
        .def_ro("least_new_lives", &Tally::least_added_lives)
        .def_ro("least_larger_lives", &Tally::least_larger_lives);

    nb::class_<Comparison>(module, "Comparison", "Of entries with the store, in batches: see exchange/incoming.hpp.")
        .def(nb::init<SortedEntries&, bool, size_t, std::vector<Suspicion>, std::vector<Comparison::Line>, size_t,
                      size_t>(),
             "entries"_a, "has_draws"_a, "origins"_a, "unchecked"_a, "maybe_cut"_a, "most_smallest"_a, "sample_size"_a)
        .def("advance", &Comparison::advance, "most"_a, "Takes the next batch, and gives its size.")
        .def("nodes", &Comparison::nodes)
        .def("judge", &Comparison::judge, "stored"_a, "Counts the batch, given all that the store has of its nodes.")
        .def_ro("tallies", &Comparison::tallies, "By origin, and last that of FOUND_BY_SEARCH.")
        .def_ro("first_conflict", &Comparison::first_conflict)
        .def_ro("smallest", &Comparison::smallest)
        .def_ro("sample", &Comparison::sample)
        .def_ro("suspects", &Comparison::suspects);
}

}  // namespace

void bind_exchange(nb::module_& module) {
    bind_incoming(module);
    bind_comparison(module);
}

}  // namespace sprouts
