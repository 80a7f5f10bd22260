// What becomes of regions: by a move in one, by the loss of a port to a move elsewhere, and by a rewrite.
//
// None of these depends on anything beyond the ports. So each is worked out once, corner by corner, by the code in
// game/moves/, and kept as a list of types and of how they are joined.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "game/graph/distinct_moves.hpp"
#include "game/moves/moves.hpp"

namespace sprouts {

struct RegionMove {
    static constexpr uint16_t kNoPort = UINT16_MAX;

    const Change* change;
    uint64_t repeats;                    // a bit for each symmetry of the region that takes this move to an earlier one
    std::array<uint16_t, 2> lost_ports;  // the first two, or kNoPort
    mutable uint16_t win_rate;           // of its latest tries: see GraphMoves::generate_best_first

    // A change's regions and ends lie just before it in memory.
    void prefetch() const {
        for (int line = 0; line < 3; ++line) prefetch_line(reinterpret_cast<const char*>(change + 1) - 1 - 64 * line);
    }
};

struct Loss {
    uint64_t ports;  // packed
    const Loss* next;
    Change change;
};

// Some regions of a position, as `RegionChanges::after_rewrite` takes them.
struct Fragment {
    struct Type {
        const RegionType* type;
    };
    static constexpr uint8_t kPort = 0xff;
    static constexpr size_t kMostEnds = size_t{2} * RuleBook::kMaxLives;

    // The regions' types, and then for each of their ends: the end that it is joined to, or kPort.
    std::array<char, RuleBook::kMaxRegions * sizeof(void*) + kMostEnds> bytes;
    size_t regions;
    size_t size;
};

class RegionChanges final : MoveSink {
public:
    // Called for each new move, with the bytes that the region's moves have taken so far, and their count. It may
    // throw.
    using OnNewMove = std::function<void(size_t, size_t)>;

    explicit RegionChanges(Rules rules);

    // Distinct moves, with those that lose ports first. No rewrite is made.
    std::span<const RegionMove> moves_of(const RegionType& type, const OnNewMove& on_new_move) {
        if (!type.known_moves) type.known_moves = find_moves(type, on_new_move);
        return *type.known_moves;
    }

    const Change& after_loss(const RegionType& type, std::span<const LostPort> lost) {
        uint64_t ports = 0;
        for (const auto [port, fate] : lost) ports = ports << 16 | (port + 1U) << 2 | fate;
        const Loss*& first = type.ports[lost.front().port].losses[lost.size() > 1 ? 1 : 0];
        for (const Loss* loss = first; loss != nullptr; loss = loss->next) {
            if (loss->ports == ports) return loss->change;
        }
        first = &arena_.keep(Loss{ports, first, find_loss(type, lost)});
        return first->change;
    }

    // Null if no rule fits. Its ports are the fragment's, in order.
    const Change* after_rewrite(const Fragment& fragment);

    RegionTypes& types() { return types_; }
    [[nodiscard]] size_t bytes() const { return arena_.bytes() + types_.index_bytes() + rewrites_.bytes(); }

private:
    std::span<const RegionMove> find_moves(const RegionType& type, const OnNewMove& on_new_move);
    bool take(const Position& child, unsigned offset) override;
    Change find_loss(const RegionType& type, std::span<const LostPort> lost);
    const Change* find_rewrite(const Fragment& fragment);
    Change read(size_t ports, unsigned offset);
    Change keep(Change change);

    Arena arena_;
    RegionTypes types_{arena_};
    Memo<const Change*> rewrites_{arena_};
    MoveGenerator generator_;  // whose position is the scratch space for all three
    Reducer reducer_;
    std::optional<Rewriter> rewriter_;
    std::function<void()> on_child_;
    DistinctMoves distinct_;
    // Of the change that was read last.
    std::vector<Change::Part> regions_;
    std::vector<Change::End> ends_;
    std::vector<Symbol> symbols_;
    std::vector<uint16_t> ends_of_symbols_;
};

}  // namespace sprouts
