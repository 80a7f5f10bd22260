// Notes what a thread's search finds out, as examples for a learner.
//
// A couple gives an example when it is settled. Searches give up most costly couples, so one that stays open gives an
// example too each time that its work doubles: that it costs more than this.
#pragma once

#include <bit>
#include <string>

#include "guess/example.hpp"
#include "nodes/play.hpp"
#include "table/entry.hpp"

namespace sprouts {

class ExampleWriter {
public:
    // After a visit that took `more_work`, with which the entry has not yet been charged.
    void add(Play& play, const Entry& entry, uint64_t hash, unsigned heap, uint64_t more_work) {
        const uint32_t wins = wins_of(&entry);
        const uint32_t standing = entry.standings[heap % 4].load(std::memory_order_relaxed);
        const bool settled = is_settled(wins, heap);
        // A couple with no standing was won at once, so any earlier work was beside other heaps.
        const uint64_t before = standing != 0 ? entry.work.get() : 0;
        const uint64_t work = before + more_work;
        const uint64_t told = before >= kLeastOpenWork ? std::bit_floor(before) : 0;
        if (!settled && (standing == 0 || work < kLeastOpenWork || std::bit_floor(work) == told)) return;
        const bool is_quick_win = work == 1 && (wins & win_at(heap)) != 0;
        if (is_quick_win && (hash >> 16) % kQuickWins != 0) return;
        if (batch.size() > (work < kLeastOpenWork ? room / 2 : room)) return;

        features_.clear();
        play.look(entry.key(), features_);
        Example example{};
        example.sizes = features_.sizes();
        example.earlier_work = static_cast<float>(told);
        example.work = static_cast<float>(settled ? work : std::bit_floor(work));
        example.odds =
            settled ? static_cast<float>((wins & win_at(heap)) == 0) : kOdds[Standing::unpacked(standing).score];
        example.features = static_cast<uint16_t>(features_.hashes.size());
        for (unsigned value = 0; value <= kMaxHeap; ++value) {
            if ((wins & win_at(value)) == 0)
                example.open |= static_cast<uint8_t>(1U << output_for(value, features_.shift));
        }
        example.heap = static_cast<uint8_t>(heap);
        example.output = static_cast<uint8_t>(output_for(heap, features_.shift));
        example.stands_for = is_quick_win ? kQuickWins : 1;
        example.lot = static_cast<uint16_t>(hash);
        if (example.work > example.earlier_work) append_example(example, features_.hashes, batch);
    }

    // The bytes that the batch may take, or 0 if no examples are wanted. Cheap couples get half of them.
    size_t room = 0;
    std::string batch;

private:
    static constexpr uint64_t kLeastOpenWork = 8;
    // Wins that took one expansion are four in five of all couples, and teach the least. One in this many is noted.
    static inline const uint8_t kQuickWins = static_cast<uint8_t>(4);

    Features features_;
};

}  // namespace sprouts
