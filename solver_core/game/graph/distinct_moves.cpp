#include "game/graph/distinct_moves.hpp"

#include <algorithm>
#include <bit>

namespace sprouts {

void DistinctMoves::clear() {
    numbers_.clear();
    arena_.clear();
    count_ = 0;
}

bool DistinctMoves::add(const Change& move, std::span<const uint16_t> own_order) {
    const std::string_view description = describe(move, own_order);
    if (numbers_.find(description) != nullptr) return false;
    numbers_.add(description, count_++);
    return true;
}

size_t DistinctMoves::number_of(const Change& move, std::span<const uint16_t> symmetry) {
    const size_t* number = numbers_.find(describe(move, symmetry));
    return number != nullptr ? *number : SIZE_MAX;
}

// The count of regions, each region, and then the lost ports. A move leaves at most two regions.
std::string_view DistinctMoves::describe(const Change& move, std::span<const uint16_t> symmetry) {
    const auto describe_from = [&](size_t first, Words& words) {
        words.assign(1, move.region_count);
        labels_.clear();
        for (const Change::End& end : std::span(move.ends, move.end_count)) {
            labels_.push_back(end.source < Change::kLink ? symmetry[end.source] : Change::kLink);
        }
        for (size_t turn = 0; turn < move.region_count; ++turn) describe_region(move, turn ^ first, words);
    };
    const auto rank = [&](size_t region) {
        return std::pair{move.regions[region].type->tint, move.regions[region].type->zeros};
    };
    const bool has_two = move.region_count == 2;
    describe_from(has_two && rank(1) < rank(0) ? 1 : 0, words_);
    if (has_two && move.regions[0].type == move.regions[1].type) {
        describe_from(1, other_words_);
        if (other_words_ < words_) words_.swap(other_words_);
    }
    const auto kept = std::ssize(words_);
    for (const auto [port, fate] : std::span(move.lost).first(move.lost_count)) {
        words_.push_back(static_cast<uint16_t>(symmetry[port] << 2 | fate));
    }
    std::sort(words_.begin() + kept, words_.end());
    return bytes_of<uint16_t>(words_);
}

// Its type's address, and a label for each port. The other region's links to it are then labelled by where they lead.
void DistinctMoves::describe_region(const Change& move, size_t region, Words& words) {
    const auto [type, first] = move.regions[region];
    const auto label = [labels = labels_.data() + first](uint16_t port) { return labels[port]; };
    std::span<const uint16_t> least = type->symmetry(0);
    for (size_t index = 1; index < type->symmetry_count; ++index) {
        const std::span<const uint16_t> order = type->symmetry(index);
        if (std::ranges::lexicographical_compare(order, least, {}, label, label)) least = order;
    }
    for (const uint16_t word : std::bit_cast<std::array<uint16_t, sizeof(void*) / 2>>(type)) words.push_back(word);
    for (uint16_t link = Change::kLink; const uint16_t port : least) {
        words.push_back(label(port));
        const uint16_t source = move.ends[first + port].source;
        ++link;
        if (source >= Change::kLink) labels_[source - Change::kLink] = link;
    }
}

}  // namespace sprouts
