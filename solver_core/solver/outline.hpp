// The outline of a search: the open couples that have had the most work, read from the table.
//
// The coordinator keeps it, and shows it to the user. It holds no result.
#pragma once

#include <string>
#include <vector>

#include "nodes/play.hpp"
#include "table/table.hpp"

namespace sprouts {

// What the table holds on an open couple.
struct Effort {
    std::string table_key;  // which, unlike a node's key, need not be exact
    unsigned heap;
    uint64_t work;
};

struct OutlineRow {
    Node node;
    Effort effort;
    size_t parent;  // an earlier row; the first row is its own parent
    // Its distinct options, and how many of them are shown to be wins. Both are zero if the walk ended before it.
    uint32_t options = 0;
    uint32_t settled = 0;
};

// Walks down from a couple, costliest first, until it has generated `moves` moves. Empty if the couple is not open.
std::vector<OutlineRow> walk_outline(Play& play, const Table& table, const Node& root, unsigned heap, size_t moves);

}  // namespace sprouts
