// Remembers what the moves of the facts' lands leave, since in misère play one land is in many facts and replies.
//
// It plays the first spelling of a land. Any other plays alike, but the rewrites may take its moves to other sums, and
// its moves have other numbers. So this serves only where there is no hint, and failing with it refutes nothing.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "checker/fact_index.hpp"
#include "checker/sum_set.hpp"

namespace checker {

class Recall {
public:
    using Test = std::function<bool()>;

    explicit Recall(FactIndex& facts) : facts_(facts) {}

    // Each puts in `after` what the moves in one part of `sum` leave, until `test` holds. A land must have a number.
    // This one goes through all the moves but for repeats, and `test` may call either.
    bool any_move_in(const Sum& sum, size_t part, Sum& after, const Test& test);
    // This one may leave out moves, among them all that leave a land that no fact has.
    bool any_known_move_in(const Sum& sum, size_t part, Sum& after, const Test& test);

    // For a land that no fact has: a place to note the reply that was last found in it, as a hint.
    Move& last_reply(const Land& land) { return last_replies_[land.hash]; }

    [[nodiscard]] size_t bytes() const { return bytes_ + last_replies_.size() * kReplyBytes; }
    void forget() {
        memories_ = {};
        last_replies_ = {};
        bytes_ = 0;
    }

private:
    // What a move leaves of a land, if that is only a few trees and lands that have numbers.
    struct Result {
        static constexpr size_t kMostParts = 3;

        uint8_t heap = 0;
        uint8_t lands = 0;
        uint8_t parts = 0;
        std::array<uint32_t, kMostParts> numbers{};  // of the lands, and then the trees

        bool operator==(const Result&) const = default;
    };

    // A land is played only as far as it has been needed.
    struct Memory {
        std::vector<Result> results;
        std::vector<bool> left_out;  // for each move number tried so far, whether it has no Result and is no repeat
        bool is_whole = false;
    };

    static constexpr size_t kReplyBytes = 48;

    static std::optional<Result> result_of(const Sum& left);
    template <class ResultTest>
    bool any_result(int land, ResultTest test);
    void put(const Result& result, const Sum& sum, size_t part, Sum& after);

    FactIndex& facts_;
    std::unordered_map<int, Memory> memories_;  // by the land's number
    std::unordered_map<uint64_t, Move> last_replies_;
    size_t bytes_ = 0;
    Land land_;
    Sum left_;
    SumSet lefts_;
};

}  // namespace checker
