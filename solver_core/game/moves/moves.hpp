// The one move generator, for every variant and every surface.
//
// A move is a curve between two corners of a region. Between two boundaries it merges them. From a boundary to itself
// it cuts that into two arcs, and either separates the region, sharing out the other boundaries and the surface in
// every way, or uses up a handle or crosscaps. Most repeats are skipped, but one child may still come more than once.
#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "game/moves/reduce.hpp"
#include "game/moves/symmetry.hpp"
#include "game/position/position.hpp"

namespace sprouts {

class MoveSink {
public:
    virtual ~MoveSink() = default;
    // Receives one move, which leaves `child` beside a nim heap of `offset`. `child` is reduced, and valid only during
    // the call. Return false to get no more moves.
    virtual bool take(const Position& child, unsigned offset) = 0;
};

class MoveGenerator {
public:
    explicit MoveGenerator(Rules rules, bool paints = true);

    // Gives `sink` the children of the position whose lands have these `keys`, always in the same order.
    // Returns false if the sink asked to stop.
    bool generate(std::string_view keys, MoveSink& sink);
    // The same for a position that the caller has written and painted.
    Position& position() { return *position_; }
    bool generate(MoveSink& sink);

    // How many children `generate` would give, counting no further than `most`. It is quick, since none is made.
    size_t count(std::string_view keys, size_t most);

private:
    using Arc = std::vector<Symbol>;

    // An end of a curve. Isolated spots are on no boundary of the position.
    struct End {
        int boundary;
        int corner;
        Symbol symbol;
    };

    // The new corners on the two sides of a curve, from its first end to its second.
    struct Marks {
        Arc left;
        Arc right;
    };

    // A boundary that the curve does not meet, and where it goes.
    struct Bystander {
        Boundary boundary;
        bool repeats;   // the same as the one before it, so their order does not matter
        bool may_turn;  // it reads otherwise backwards, in a region that is not orientable
        uint8_t side;
        bool reversed;
    };

    // The boundaries and surfaces of the one or two regions that a curve leaves, before the bystanders are added.
    struct Outcome {
        std::array<const Arc*, 2> arcs;
        std::array<int, 2> surfaces;
        bool separating;
    };

    // The move that the sink is being given. Only CurveLister reads it.
    struct Drawn {
        End from;
        End to;
        bool joins;
        bool turned;  // the second of two joined boundaries
        const Marks* marks;
        const Outcome* outcome;
        int zeros_left;
    };
    friend class CurveLister;

    bool moves_in(int region);
    bool moves_from(int boundary);
    [[nodiscard]] bool repeats(int boundary, int earlier) const;
    [[nodiscard]] End end_at(int boundary, int corner) const;

    void choose(End from, End to, bool joins);
    void walk(Arc& arc, Boundary boundary, int after, int before) const;
    void way_round(Arc& arc, End end, Symbol letter) const;
    bool join(End from, End to);
    bool cut(End from, End to);
    bool separate();
    bool keep_whole(const Marks& marks);
    bool share(const Outcome& outcome, size_t next);
    void draft(const Outcome& outcome, int side, int zeros);
    bool play(const Outcome& outcome, int zeros_left);

    std::unique_ptr<Position> position_ = std::make_unique<Position>();
    Reducer reducer_;
    Variant variant_;
    MoveSink* sink_ = nullptr;
    std::vector<Marks> marks_;
    std::array<Symbol, 2> end_letters_{};  // for ends that are left with one life

    size_t to_skip_ = 0;
    Symmetries symmetries_;
    std::vector<int> order_;  // of the regions
    Drawn drawn_{};
    int index_ = 0;
    Region region_{};
    std::array<Symbol, 2> used_{};
    int zeros_ = 0;           // the isolated spots left after the curve
    bool symmetric_ = false;  // the two arcs are alike
    std::vector<Bystander> bystanders_;
    Arc p_;
    Arc q_;
    Arc left_;
    Arc right_;
};

}  // namespace sprouts
