#include "game/graph/graph_keys.hpp"

#include <algorithm>
#include <cstring>

namespace sprouts {

std::span<const Land> GraphKeys::split(const RegionGraph& graph) {
    graph_ = &graph;
    size_t live = 0;
    for (int region = 0; region < graph.region_count(); ++region) {
        contexts_[region] = graph.type(region).tint;
        states_[region] = graph.is_live(region) ? State::waiting : State::written;
        live += static_cast<size_t>(graph.is_live(region));
    }
    for (End end = 0; end != graph.end_count(); ++end) {
        links_[end] = mix32(3 * graph.port(end).tint + graph.port(graph.mate(end)).tint);
        contexts_[graph.home(end)] += links_[end];
        numbers_[end] = 0;
    }
    size_ = queued_ = 0;
    size_t count = 0;
    while (queued_ < live) lands_[count++] = write_land(highest_waiting());
    return {lands_.data(), count};
}

int GraphKeys::highest_waiting() const {
    uint64_t best = 0;
    for (int region = 0; region < graph_->region_count(); ++region) {
        const uint64_t candidate = uint64_t{contexts_[region]} << 16 | static_cast<uint64_t>(0xffff - region);
        best = std::max(best, candidate & -uint64_t{states_[region] == State::waiting});
    }
    return 0xffff - static_cast<int>(best & 0xffff);
}

Land GraphKeys::write_land(int root) {
    const size_t begin = size_;
    const size_t first = queued_;
    size_t half_lives = 0;
    float moves = 0;
    letters_ = 0;
    queue_[queued_++] = static_cast<uint16_t>(root);
    for (size_t next = first; next < queued_; ++next) {
        const RegionType& type = graph_->type(queue_[next]);
        half_lives += size_t{2} * type.lives - type.ports.size();
        moves += type.moves;
        write_region(queue_[next]);
    }
    bytes_[last_token_] |= token::kEndLand;
    if (!far_letters_.empty()) insert_far_letters();
    return {{reinterpret_cast<const char*>(&bytes_[begin]), size_ - begin},
            {&queue_[first], queued_ - first},
            static_cast<int>(half_lives / 2),
            moves};
}

inline void GraphKeys::write_region(int region) {
    const RegionGraph& graph = *graph_;
    const RegionType& type = graph.type(region);
    const uint16_t* order = type.symmetry_count > 1 ? best_order(region) : type.symmetries;
    const size_t begin = size_;
    for (size_t at = 0; at < type.spelling.size(); at += RegionType::kChunk) {
        std::memcpy(&bytes_[begin + at], type.spelling.data() + at, RegionType::kChunk);
    }
    const End first = graph.first_end(region);
    unsigned opened = letters_;
    size_t queued = queued_;
    size_t place = 0;
    for (const Port& port : type.ports) {
        const auto end = static_cast<End>(first + order[place]);
        const int beyond = graph.beyond(end);
        const State state = states_[beyond];
        opened_before_[place++] = static_cast<uint16_t>(opened);
        numbers_[graph.mate(end)] = static_cast<uint16_t>(opened + port.inner_before);
        opened += static_cast<unsigned>(state != State::written);
        close_letter(begin + port.token, numbers_[end], state == State::written);
        queue_[queued] = static_cast<uint16_t>(beyond);
        queued += static_cast<size_t>(state == State::waiting);
        states_[beyond] = std::max(state, State::queued);
    }
    opened_before_[place] = static_cast<uint16_t>(opened);
    for (unsigned before = 0; const InnerLetter& letter : type.inner_letters) {
        close_letter(begin + letter.closing_token, opened_before_[letter.ports_before] + before++, true);
    }
    states_[region] = State::written;
    queued_ = queued;
    letters_ = opened + static_cast<unsigned>(type.inner_letters.size());
    last_token_ = begin + type.last_token;
    size_ = begin + type.spelling.size();
}

// The symmetry that gives the highest hash of what lies beyond the ports.
inline const uint16_t* GraphKeys::best_order(int region) {
    const RegionGraph& graph = *graph_;
    const RegionType& type = graph.type(region);
    const size_t ports = type.ports.size();
    const auto rank_of = [&](size_t port) {
        const auto end = static_cast<End>(graph.first_end(region) + port);
        const int beyond = graph.beyond(end);
        const uint32_t is_written = -uint32_t{states_[beyond] == State::written};
        return ((numbers_[end] + 1U) * 0x9e3779b1U & is_written) |
               ((links_[end] + 5 * contexts_[beyond]) & ~is_written);
    };
    // Most have two ports, and then there is no loop whose end the processor could mispredict.
    if (ports == 2) return type.symmetry(rank_of(0) < rank_of(1) ? 1 : 0).data();
    for (size_t port = 0; port < ports; ++port) ranks_[port] = rank_of(port);
    uint64_t best = 0;
    for (size_t index = 0; index < type.symmetry_count; ++index) {
        uint64_t hash = 0;
        for (const uint16_t port : type.symmetry(index)) hash = (hash + ranks_[port]) * 0xa0761d6478bd642fULL;
        best = std::max(best, (hash | (kMostSymmetries - 1)) - index);
    }
    return type.symmetry(~best % kMostSymmetries).data();
}

// Changes a token that opens a letter into one that closes it, if it `closes`.
inline void GraphKeys::close_letter(size_t token, unsigned number, bool closes) {
    unsigned code = token::kOpen + ((token::kClose - token::kOpen + number) & -unsigned{closes});
    if (code >= token::kCodes) [[unlikely]] {
        far_letters_.push_back({token, number});
        code = token::kCloseFar;
    }
    bytes_[token] = static_cast<char8_t>(code << 2 | (bytes_[token] & 3U));
}

void GraphKeys::insert_far_letters() {
    std::ranges::sort(far_letters_, std::greater{}, &FarLetter::token);
    for (const auto [token, number] : far_letters_) {
        std::memmove(&bytes_[token + 3], &bytes_[token + 1], size_ - token - 1);
        bytes_[token + 1] = static_cast<char8_t>(number);
        bytes_[token + 2] = static_cast<char8_t>(number >> 8);
        size_ += 2;
    }
    far_letters_.clear();
}

}  // namespace sprouts
