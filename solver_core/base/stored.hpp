// A fact as the store keeps it: its bytes, how two of them merge, and which part of it may rest on an import.
// docs/store.md has the layout.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/facts.hpp"

namespace sprouts {

// LMDB's keys end at 511 bytes. That leaves room for a digest, and for the index's first byte.
constexpr size_t kPlainKeyBytes = 478;
// The source of what this solver's search has proved. Imports are numbered from 1.
constexpr uint32_t kOurSearch = 0;

// The part of a fact's mask that one source gave in one epoch.
struct Credit {
    uint32_t wins;
    uint32_t source;
    uint32_t epoch;
    uint32_t is_mixed;  // formats 1 and 2 filed a union under one of its sources, so this may hold others' parts too
};
static_assert(sizeof(Credit) == 16);

struct Stored {
    Node node;
    uint32_t wins = 0;
    uint64_t work = 0;
    // The source whose credit implies all of `wins`. If that takes several credits, it is the first import among them.
    uint32_t source = kOurSearch;
    uint32_t epoch = 0;           // the last one that changed `wins`
    std::vector<Credit> credits;  // oldest first; empty if all of `wins` came from `source` in `epoch`
};

// Thrown for a record whose checksum is right but whose mask is impossible. So the mask was wrong when it was written.
struct ImpossibleMask : std::invalid_argument {
    ImpossibleMask() : std::invalid_argument("a fact has an impossible set of ruled-out values") {}
};

// `slot` is the LMDB key: the node's key, or for a long one its start and its digest.
std::string encode_stored(std::string_view slot, const Stored& fact);
// Throws std::invalid_argument at any damage. The caller checks a long key against its digest.
void decode_stored(std::string_view slot, std::string_view value, Stored& fact);

// Whether two masks cannot both be true of one node. With draws, a mask is just an outcome.
constexpr bool contradict(uint32_t wins, uint32_t other, bool has_draws) {
    return has_draws ? wins != other : (wins | other) == kContradiction;
}

// Adds a fact about the same node, which must not contradict `fact`. Returns whether `fact` has changed.
bool merge_into(Stored& fact, const Stored& added);

// Makes it a fact about a node whose value differs by a xor with `offset`.
void shift(Stored& fact, unsigned offset);

// The sources whose credits add to those before them.
std::vector<uint32_t> givers_of(const Stored& fact);

// Which credits may rest on some facts of an import. A search does not record which facts it used. But it used none
// that came in a later epoch, or that had more lives than its own node.
struct Suspicion {
    uint32_t source;
    uint32_t epoch;                 // of the source's first import
    int own_lives;                  // the fewest lives among the source's facts that are in question
    int later_lives;                // the fewest lives of a node whose search may have used one of those
    std::vector<uint32_t> leaning;  // the sources whose facts about sums may have used one of them

    [[nodiscard]] bool falls_on(const Credit& credit, int lives) const;
};

// The part of the mask on which none of the suspicions falls.
uint32_t wins_clear_of(const Stored& fact, const std::vector<Suspicion>& suspicions);
// The fact without the credits on which the suspicion falls. Returns none if no credit is left.
std::optional<Stored> without(const Stored& fact, const Suspicion& suspicion);

}  // namespace sprouts
