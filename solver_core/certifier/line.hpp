// One line of a certificate as it is written, with the sum that its checker will hold at that point.
#pragma once

#include <string>
#include <vector>

#include "certifier/forest.hpp"
#include "certifier/spelling.hpp"

namespace certifier {

// A `rule` record.
struct Rule {
    size_t number;
    Node heap;
    size_t apart;  // how many lands of its right side have no port
};

// A rewrite that the checker made, in one of the lands that a move left.
struct Rewriting {
    Rule rule;
    size_t place;
    size_t lands;  // how many there were just before it
    std::string map;
};

class Line {
public:
    struct Part {
        const Land* land = nullptr;
        int stored = checker::kNone;  // its place among the lands that the last move left, if it is one of them
        bool labelled = false;
    };

    Line() = default;
    // Starts from the lands of a text.
    explicit Line(Lands& lands);

    // Writes a move in a land, and the rewrites that led from there to the lands in `result`.
    void draw(const Land& land, const Curve& curve, const std::vector<Rewriting>& rewritings, Lands& result);
    void pick(Node tree, Node option);
    // Takes a and b out of the bag, and puts c and d in.
    void trade(Node a, Node b, Node c, Node d);
    void put(Node tree);
    void take(Node tree);

    std::string text;
    std::vector<Part> parts;
    Numbers bag;

private:
    void replace(size_t place, int stored, size_t lands, size_t apart);
    void point_into(Lands& result);
};

// Writes a record's lines in the order of their moves.
class MoveLines {
public:
    // A move in a tree has that tree's option as its one number.
    using Order = std::pair<size_t, Curve::Numbers>;  // the part of the sum, and the move's numbers

    void add(const Order& order, std::string text) { lines_.emplace_back(order, std::move(text)); }
    void write(Output& output) {
        std::ranges::sort(lines_);
        for (const auto& [order, text] : lines_) output.line(text);
    }

private:
    std::vector<std::pair<Order, std::string>> lines_;
};

}  // namespace certifier
