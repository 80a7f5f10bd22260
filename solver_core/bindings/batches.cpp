// Batches, for Python: see base/facts.hpp. Each call raises ValueError for a damaged one.
#include "bindings/casts.hpp"
#include "table/news.hpp"

namespace sprouts {
namespace {

Bytes pack_facts(const std::vector<Fact>& facts) {
    Bytes packed;
    for (const Fact& fact : facts) pack(fact, packed.content);
    return packed;
}

std::vector<Fact> unpack_facts(const nb::bytes& packed, uint64_t min_work) {
    std::vector<Fact> facts;
    Fact fact;
    for (std::string_view rest = view(packed); !rest.empty();) {
        unpack(rest, fact);
        if (fact.work >= min_work) facts.push_back(fact);
    }
    return facts;
}

Bytes cheaper_facts(const nb::bytes& packed, uint64_t work) {
    Bytes cheaper;
    Fact fact;
    for (std::string_view rest = view(packed); !rest.empty();) {
        unpack(rest, fact);
        if (fact.work < work) pack(fact, cheaper.content);
    }
    return cheaper;
}

std::vector<std::pair<unsigned, Bytes>> batches_by_work(const nb::bytes& packed, unsigned bits, size_t most_facts) {
    struct Filling {
        size_t place;  // of the tier's last batch
        size_t facts;
    };
    std::array<Filling, 33> tiers{};
    std::vector<std::pair<unsigned, Bytes>> batches;
    Fact fact;
    for (std::string_view rest = view(packed); !rest.empty();) {
        unpack(rest, fact);
        const unsigned tier = static_cast<unsigned>(std::bit_width(fact.work)) / bits;
        if (tiers[tier].facts++ % most_facts == 0) {
            tiers[tier].place = batches.size();
            batches.emplace_back(tier, Bytes{});
        }
        pack(fact, batches[tiers[tier].place].second.content);
    }
    return batches;
}

Bytes marked(const nb::bytes& batch, uint16_t marks) {
    Bytes copy;
    copy.content.reserve(batch.size());
    for_each_item(view(batch), [&](Item item) {
        item.head.marks = marks;
        item.append_to(copy.content);
    });
    return copy;
}

std::tuple<Bytes, Bytes, Bytes> sort_out(const nb::bytes& batch) {
    Bytes kept;
    Bytes facts;
    Bytes entries;
    for_each_item(view(batch), [&](Item item) {
        if (item.head.kind != Item::Kind::fact) return item.append_to(entries.content);
        const bool is_kept = (std::exchange(item.head.marks, 0) & Entry::kValueKept) != 0;
        item.append_to((is_kept ? kept : facts).content);
    });
    return {std::move(kept), std::move(facts), std::move(entries)};
}

}  // namespace

void bind_batches(nb::module_& module) {
    module.attr("KEPT") = Entry::kValueKept;
    module.attr("BORROWED") = Entry::kBorrowed;
    module.def("pack_facts", &pack_facts, "facts"_a, "Packed batches may be concatenated.");
    module.def("unpack_facts", &unpack_facts, "packed"_a, "min_work"_a = 0, "Raises ValueError for a damaged batch.");
    module.def("cheaper_facts", &cheaper_facts, "packed"_a, "work"_a, "Those that took less work, packed.");
    module.def("batches_by_work", &batches_by_work, "packed"_a, "bits"_a, "most_facts"_a,
               "Sorts facts into batches, each with its tier: the bit length of its facts' work, over `bits`.");
    module.def(
        "check_batch", [](const nb::bytes& batch) { pieces_of(view(batch)); }, "batch"_a,
        "Raises ValueError if it is damaged.");
    module.def("marked", &marked, "batch"_a, "marks"_a,
               "The facts, with these marks. A fact is KEPT if it is in the kept proofs. No proof is kept below one\n"
               "that is BORROWED.");
    module.def("sort_out", &sort_out, "batch"_a,
               "The facts that are KEPT and the other facts, both without their marks; and the entries of tables.");
    module.def(
        "costliest_of",
        [](const nb::bytes& batch, size_t most_bytes) {
            return Bytes{costliest_of(std::string(view(batch)), most_bytes)};
        },
        "batch"_a, "most_bytes"_a, "Of the entries of tables.");
}

}  // namespace sprouts
