// The nodes of misère play. Values do not add, so a node is a whole position: its large lands, and the trees of its
// small ones.
//
//     key      land keys in order, then for each even tree in order, kTreeMark and its digest
//     witness  for each tree, a row of lands that has it, then kTreeMark
//
// A leftover *1 is not in the node: beside a heap of k it acts as a heap of k xor 1.
#pragma once

#include "game/moves/board.hpp"
#include "nodes/kept_moves.hpp"
#include "nodes/play.hpp"
#include "nodes/tree_builder.hpp"

namespace sprouts {

// Puts nodes together, and takes them apart. `misere.cpp` adds their moves.
class MisereNodes : public Play {
public:
    MisereNodes(Rules rules, Forest& forest, PlayMemory memory)
        : board_(rules),
          generator_(rules, memory.regions / 4 * 3,
                     [this, memory](size_t bytes, size_t moves) { check_moves(bytes, moves, memory.room); }),
          forest_(forest),
          tree_builder_(rules, forest, *this, memory.regions / 4) {}

    Sum sum_of(std::string_view lands) override;
    Sum inner(const Node& node) override;
    std::string table_key(std::string_view key) override;
    Node name(std::string_view key) override;
    void adopt(const Node& node) override;
    bool is_ready(std::string_view key) override;
    void add_features(std::string_view key, Features& features) override;
    std::vector<std::string> groups_of(const Node& node) override;
    std::optional<Node> node_of(std::span<const std::string> groups) override;

protected:
    void read_trees(std::string_view bytes, std::vector<Tree>& trees);
    // These two take lands from the last call of `generator_`. `add_position` writes a position as its large lands and
    // the trees of its small ones.
    void add_position(PositionsWriter& writer, std::span<const Land> lands, unsigned odd);
    void add_large(PositionsWriter& writer, const Land& land);
    // Appends one position's lands to `lands_`, and its trees to `trees_`.
    void append(Positions positions, size_t index);
    // Adds the shallowest of `trees_` together while their sums stay small. Returns whether a *1 is left over.
    unsigned gather_trees();
    // Makes `key_` and `features_` from `lands_` and `trees_`, and returns the offset. Without `whole_features`,
    // `features_` gets only the measures.
    unsigned assemble(bool whole_features);

    Board board_;
    GraphMoves generator_;
    Forest& forest_;

    // Of the node being put together.
    std::vector<LargeLand> lands_;
    std::vector<Tree> trees_;
    std::string key_;
    Features features_;

private:
    Sum sum_beside(std::string_view lands, std::vector<Tree> trees);
    std::vector<Tree> trees_in(std::string_view bytes);
    void sort_deepest_first(std::vector<Tree>& trees) const;
    void append_tree(Tree tree, std::string& key) const;

    TreeBuilder tree_builder_;
    PositionsWriter single_;
};

}  // namespace sprouts
