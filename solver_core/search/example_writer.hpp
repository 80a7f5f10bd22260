// Notes what a thread's search finds out, as examples for a learner.
//
// A couple gives an example when it is settled. A couple that stays open gives one each time that its work doubles.
// Such an example says that the couple costs more than its work so far, and gives the search's current odds, which are
// better than the first guess.
#pragma once

#include <bit>
#include <string>

#include "guess/example.hpp"
#include "nodes/play.hpp"
#include "table/entry.hpp"

namespace sprouts {

class ExampleWriter {
public:
    // Call this after a visit, before the visit's `more_work` is added to the entry.
    void add(Play& play, const Entry& entry, uint64_t hash, unsigned heap, Analogy analogy, uint64_t more_work) {
        const uint32_t wins = wins_of(&entry);
        const uint32_t evaluation = entry.evaluation(heap);
        const bool settled = is_settled(wins, heap);
        // A couple with no evaluation was won at once, so any earlier work was beside other heaps.
        const uint64_t before = evaluation != 0 ? entry.work.get() : 0;
        const uint64_t work = before + more_work;
        const uint64_t told = std::bit_floor(before);
        if (!settled && (evaluation == 0 || std::bit_floor(work) == told)) return;
        const bool is_quick_win = work == 1 && (wins & win_at(heap)) != 0;
        if (is_quick_win && (hash >> 16) % kQuickWins != 0) return;
        if (batch.size() > (work < kCheapWork ? room / 2 : room)) return;

        features_.clear();
        play.add_features(entry.key(), features_);
        features_.hashes.append(analogy.features());
        Example example{};
        example.sizes = features_.sizes();
        example.earlier_work = static_cast<float>(told);
        example.work = static_cast<float>(settled ? work : std::bit_floor(work));
        example.odds =
            settled ? static_cast<float>((wins & win_at(heap)) == 0) : kOdds[Evaluation::unpacked(evaluation).score];
        example.features = static_cast<uint16_t>(features_.hashes.size());
        example.open = open_outputs(wins, features_.shift);
        example.heap = static_cast<uint8_t>(heap);
        example.output = static_cast<uint8_t>(output_for(heap, features_.shift));
        example.stands_for = is_quick_win ? kQuickWins : 1;
        example.node_hash = static_cast<uint16_t>(hash);
        if (example.work > example.earlier_work) append_example(example, features_.hashes, batch);
    }

    // The bytes that the batch may take, or 0 if no examples are wanted. Cheap couples get half of them.
    size_t room = 0;
    std::string batch;

private:
    static constexpr uint64_t kCheapWork = 8;
    // Wins that took one expansion are four in five of all couples, and teach the least. One in this many is noted.
    static constexpr uint8_t kQuickWins = 4;

    Features features_;
};

}  // namespace sprouts
