// What a proof says: its facts and its claims.
#pragma once

#include <string>
#include <vector>

#include "checker/position/moves.hpp"
#include "checker/position/rows.hpp"

namespace checker {

struct Statement {
    std::string position;
    std::vector<std::string> trees;  // more positions beside it, each taken as one tree
    unsigned value = 0;
    bool denied = false;      // it says that this is not the value
    std::vector<Move> hints;  // for each move in turn, a reply to try first
    std::string move;         // of a claim, if it names one: what a winning move leaves
};

// A list of statements, each a row of its fields in their order.
class Statements {
public:
    void append(const Statement& statement) {
        push_list(statement.position);
        rows_.push(statement.trees.size());
        for (const std::string& tree : statement.trees) push_list(tree);
        rows_.push(statement.value);
        rows_.push(statement.denied ? 1 : 0);
        push_list(statement.hints);
        push_list(statement.move);
        rows_.end_row();
    }

    Statement operator[](size_t number) const {
        Rows::Reader row = rows_[number];
        Statement statement;
        read_list(row, statement.position);
        statement.trees.resize(row.next<size_t>());
        for (std::string& tree : statement.trees) read_list(row, tree);
        statement.value = row.next<unsigned>();
        statement.denied = row.next<bool>();
        read_list(row, statement.hints);
        read_list(row, statement.move);
        return statement;
    }

    [[nodiscard]] size_t size() const { return rows_.size(); }
    [[nodiscard]] size_t bytes() const { return rows_.bytes(); }

private:
    template <class List>
    void push_list(const List& list) {
        rows_.push(list.size());
        for (const auto item : list) rows_.push(item);
    }

    template <class List>
    static void read_list(Rows::Reader& row, List& list) {
        list.resize(row.next<size_t>());
        for (auto& item : list) item = row.next<typename List::value_type>();
    }

    Rows rows_;
};

}  // namespace checker
