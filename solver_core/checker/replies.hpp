// Looks for a reply where a proof gives no hint.
//
// The lands of facts come back in many sums, so what their moves leave is remembered. Any other land is played afresh,
// likeliest move first. All that must be right here is that `reply` is what some move leaves. A reply may be missed,
// since the first spelling of a land is played, and the rewrites may treat another one differently.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "checker/fact_index.hpp"
#include "checker/reply_order.hpp"

namespace checker {

class Replies {
public:
    // Puts in `reply` what moves of `sum` leave, until the facts give that the value k. False if it finds none.
    // `fact` is the number of the statement that needs it.
    bool find(FactIndex& facts, const Sum& sum, unsigned k, int fact, Sum& reply);

    [[nodiscard]] size_t bytes() const { return bytes_; }
    void forget() {
        memories_ = {};
        bytes_ = 0;
    }

private:
    // What a move leaves of a land, if that is only trees and lands that some fact has.
    struct Result {
        static constexpr size_t kMostParts = 3;  // more are rare, and are left out

        uint8_t heap = 0;
        uint8_t lands = 0;
        uint8_t parts = 0;
        std::array<uint32_t, kMostParts> numbers{};  // of the lands, and then the trees

        bool operator==(const Result&) const = default;
    };

    struct Memory {
        static constexpr size_t kAll = SIZE_MAX;

        size_t played = 0;  // how many of the land's move numbers have been tried
        std::vector<Result> results;
    };

    static constexpr size_t kOrderBytes = size_t{1} << 19;

    template <class Test>
    bool any_result(FactIndex& facts, int land, Test test);
    std::optional<Result> result_of(FactIndex& facts, Move move);

    ReplyOrder order_{kOrderBytes};
    std::unordered_map<int, Memory> memories_;  // by the land's number
    size_t bytes_ = 0;
    Land land_;
    Sum left_;
};

}  // namespace checker
