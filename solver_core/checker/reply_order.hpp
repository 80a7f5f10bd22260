// Puts the moves of a sum in order of how likely each is to be the reply that a fact needs.
//
// Playing a move costs far more than looking at its ends, and the moves of one fact mostly have the same few replies.
// So a logistic model of hashed features is trained on every reply that is tried. It only orders the work, in
// the checker and in the prover, so it needs no trust.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "checker/fact_index.hpp"

namespace checker {

class ReplyOrder {
public:
    struct Reply {
        Move move;
        float score;
        std::array<uint32_t, 5> features;
    };

    // A list ends early if it would take more memory.
    explicit ReplyOrder(size_t memory) : longest_(memory / 2 / sizeof(Reply)) {}

    // Starts a list. `fact` names the statement that needs the reply, and `heap` is what the unknown parts must come
    // to.
    void begin(const Sum& sum, int fact, unsigned heap);
    void add_land(const Sum& sum, size_t part, Game game);
    void add_tree(const Sum& sum, size_t part, const Trees& trees);
    [[nodiscard]] size_t bytes() const { return list_.capacity() * sizeof(Reply); }
    [[nodiscard]] bool is_full() const { return list_.size() >= longest_; }

    // Whether `test` holds for a listed move, likeliest first.
    template <class Test>
    bool any(Test test) {
        std::ranges::make_heap(list_, {}, &Reply::score);
        for (; !list_.empty(); list_.pop_back()) {
            std::ranges::pop_heap(list_, {}, &Reply::score);
            const bool holds = test(list_.back().move);
            train(list_.back(), holds);
            if (holds) return true;
        }
        return false;
    }

private:
    // Hashes of one thing: with its neighbours, by its own region, and roughly.
    struct Features {
        uint64_t fine;
        uint64_t medium;
        uint64_t coarse;
    };

    static constexpr int kFeatureBits = 16;

    void look_at_ends(const Land& land);
    void add(Move move, Features features);
    void train(const Reply& reply, bool holds);

    size_t longest_;
    std::vector<float> weights_ = std::vector<float>(size_t{1} << kFeatureBits);
    std::vector<Reply> list_;
    std::vector<Features> ends_;
    std::vector<Features> regions_;
    uint64_t fact_ = 0;
    uint64_t parity_ = 0;
};

}  // namespace checker
