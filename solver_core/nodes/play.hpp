// All that the search needs to know of normal or misère play: how a position becomes nodes, and what their moves are.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/errors.hpp"
#include "base/facts.hpp"
#include "game/position/rules.hpp"
#include "guess/guess.hpp"

namespace sprouts {

// The children of a node do not fit in the memory set aside for them.
struct TooManyMoves {
    size_t bytes_each;
    std::string key;
};

struct GrowthPaused {};

class BloomFilter;

// Takes the children of a node, each as its parts and then its offset.
class ChildSink {
public:
    virtual ~ChildSink() = default;
    virtual void add_part(std::string_view key, const Features& features) = 0;
    // False ends the expansion.
    virtual bool end_child(unsigned offset) = 0;
    // A sink may put off looking children up. This makes it look up all but the last `spared`, before the play makes a
    // costly child. Returning false ends the expansion.
    virtual bool catch_up(size_t /*spared*/) { return true; }

    // If this is false, a part's features may be left empty.
    bool wants_features = true;
    // If this is true, the sink ends an expansion only at a winning child, so the play may give the likeliest winners
    // first.
    bool seeks_win = false;
    // If this is set, misère play leaves out the children that are not in the filter.
    const BloomFilter* filter = nullptr;
    // The index of the next child, in the order that `expand_after` counts. A sink that needs it adds one for each
    // child, and a play that leaves out or reorders children corrects it.
    size_t place = 0;
};

// In bytes, for one thread.
struct PlayMemory {
    size_t regions;         // the types of regions, and their moves
    size_t room;            // the moves of one region, or of one misère land
    size_t kept_moves = 0;  // of misère lands
};

// Each thread has its own.
class Play {
public:
    virtual ~Play() = default;

    // Gives the sink each child of a node. Returns false if the sink ended the expansion.
    bool expand(std::string_view key, ChildSink& sink) { return expand_after(0, key, sink); }
    // The same without the first few children. The order is nearly always that of the node's last expansion.
    virtual bool expand_after(size_t skipped, std::string_view key, ChildSink& sink) = 0;
    // The nodes of a real position, given as a row of land keys.
    virtual Sum sum_of(std::string_view lands) = 0;
    // A node from elsewhere, with this play's rewrite rules applied. The search has more of them than the keys do.
    virtual Sum inner(const Node& node) = 0;
    // Like `inner`, but gives one node, and the xor of its value with the original's. A node that the rules would split
    // is rare, and stays as it is.
    std::pair<Node, unsigned> inner_node(const Node& node) {
        Sum sum = inner(node);
        if (sum.parts.size() != 1) return {node, 0};
        return {std::move(sum.parts.front()), sum.offset};
    }
    // The key by which the table knows a node: the same lands, spelled as the search spells them.
    virtual std::string table_key(std::string_view key) = 0;
    // The node with its exact key, by which the store and other builds know it.
    virtual Node name(std::string_view key) = 0;
    // Makes a node from elsewhere ready to be expanded.
    virtual void adopt(const Node& node) = 0;
    // Whether a key of the table is ready to be expanded. One from another table, or from before the trees were last
    // cleared, may not be.
    virtual bool is_ready(std::string_view /*key*/) { return true; }
    // Adds the features of a node, which must be ready.
    virtual void add_features(std::string_view key, Features& features) = 0;
    // Rows of lands whose sum has the node's value: first the node's own lands, then a row for each of its trees.
    virtual std::vector<std::string> groups_of(const Node& node) = 0;
    // The node with those groups, or none if some row does not make exactly one tree.
    virtual std::optional<Node> node_of(std::span<const std::string> groups) = 0;

    // The expansions made to build misère trees. At `most_side_expansions`, the play throws GrowthPaused, and keeps the
    // trees that it has built.
    uint64_t side_expansions = 0;
    uint64_t most_side_expansions = UINT64_MAX;
    // The moves that the play has generated, and in misère play the children put together from them. The simulator
    // charges by these.
    uint64_t moves_made = 0;
    uint64_t children_made = 0;
    const Flag* stop = nullptr;

    // Throws Interrupted if `stop` is set, and TooManyMoves if the moves' `bytes` exceed `room`.
    void check_moves(size_t bytes, size_t moves, size_t room) const {
        if (stop != nullptr && stop->load(std::memory_order_relaxed)) throw Interrupted{};
        if (bytes > room) throw TooManyMoves{bytes / moves, {}};
    }
};

std::unique_ptr<Play> normal_play(Rules rules, PlayMemory memory);

class Forest;
std::unique_ptr<Play> misere_play(Rules rules, Forest& forest, PlayMemory memory);

}  // namespace sprouts
