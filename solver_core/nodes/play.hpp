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

class Sieve;

// Takes the children of a node, each as its parts and then its offset.
class ChildSink {
public:
    virtual ~ChildSink() = default;
    virtual void add_part(std::string_view key, const Features& features) = 0;
    // False ends the expansion.
    virtual bool end_child(unsigned offset) = 0;
    // A sink may put off judging a child. This makes it judge all but the last few, before a dear one is made. False
    // ends the expansion.
    virtual bool catch_up(size_t /*spared*/) { return true; }

    // If not, a part's features may be left empty.
    bool wants_features = true;
    // If so, it ends an expansion only at a child that wins, and the play may give the likeliest first.
    bool seeks_win = false;
    // If it has one, misère play leaves out the children that do not pass it.
    const Sieve* sieve = nullptr;
    // Of the next child, in the order that `expand_after` counts. A sink that needs it adds one for each child, and a
    // play that leaves out or reorders children corrects it.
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

    // False if the sink ended it.
    bool expand(std::string_view key, ChildSink& sink) { return expand_after(0, key, sink); }
    // The same without the first few children. The order is nearly always that of the node's last expansion.
    virtual bool expand_after(size_t skipped, std::string_view key, ChildSink& sink) = 0;
    // The nodes of a real position, given as a row of land keys.
    virtual Sum sum_of(std::string_view lands) = 0;
    // A node from elsewhere, with this play's rewrite rules applied. The search has more of them than the keys do.
    virtual Sum inner(const Node& node) = 0;
    // The same as one node and the xor of the two values. A node that the rules would split is rare, and stays as it
    // is.
    std::pair<Node, unsigned> inner_node(const Node& node) {
        Sum sum = inner(node);
        if (sum.parts.size() != 1) return {node, 0};
        return {std::move(sum.parts.front()), sum.offset};
    }
    // The key by which the table knows a node: the same lands, spelled as the search spells them.
    virtual std::string table_key(std::string_view key) = 0;
    // What others call a node of the search.
    virtual Node name(std::string_view key) = 0;
    // Makes a node from elsewhere ready to be expanded.
    virtual void adopt(const Node& node) = 0;
    // Whether a key of the table is ready to be expanded. One from another table, or from before the trees were last
    // cleared, may not be.
    virtual bool is_ready(std::string_view /*key*/) { return true; }
    // The looks of a node that is ready.
    virtual void look(std::string_view key, Features& features) = 0;
    // Rows of lands whose sum has the node's value: first the node's own lands, then a row for each of its trees.
    virtual std::vector<std::string> groups_of(const Node& node) = 0;
    // The node with those groups, or none if some row does not make exactly one tree.
    virtual std::optional<Node> node_of(std::span<const std::string> groups) = 0;

    // Expansions made along the way, to build trees. Past the most, it throws GrowthPaused, and keeps the trees so far.
    uint64_t side_expansions = 0;
    uint64_t most_side_expansions = UINT64_MAX;
    // The moves that it has drawn, and in misère play the children put together from them. The simulator charges by
    // these.
    uint64_t moves_made = 0;
    uint64_t children_made = 0;
    const Flag* stop = nullptr;

    // Throws Interrupted, or TooManyMoves if so many moves take more bytes than there is room for.
    void check_moves(size_t bytes, size_t moves, size_t room) const {
        if (stop != nullptr && stop->load(std::memory_order_relaxed)) throw Interrupted{};
        if (bytes > room) throw TooManyMoves{bytes / moves, {}};
    }
};

std::unique_ptr<Play> normal_play(Rules rules, PlayMemory memory);

class Forest;
std::unique_ptr<Play> misere_play(Rules rules, Forest& forest, PlayMemory memory);

}  // namespace sprouts
