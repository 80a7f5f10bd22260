#include "nodes/kept_moves.hpp"

#include <algorithm>
#include <cstring>

namespace sprouts {
namespace {

// A large land is stored as this header, then its features, then its key.
struct StoredLand {
    Measures measures;
    uint16_t feature_count;
    uint16_t key_size;
};

constexpr size_t words_for(size_t bytes) { return (bytes + sizeof(uint32_t) - 1) / sizeof(uint32_t); }

// A record has a few kilobytes, so this leaves most slots free.
constexpr size_t kBytesPerSlot = 512;

}  // namespace

void Positions::append_lands(size_t index, std::vector<LargeLand>& lands) const {
    const uint32_t* end = &words[briefs[index].details];
    for (const uint32_t* at = &words[*end]; at != end;) {
        const auto land = load<StoredLand>(reinterpret_cast<const char*>(at));
        const std::span features(at + words_for(sizeof land), land.feature_count);
        at = features.data() + features.size();
        lands.push_back({{reinterpret_cast<const char*>(at), land.key_size}, land.measures, features});
        at += words_for(land.key_size);
    }
}

void PositionsWriter::start_from(Positions positions) {
    briefs_.assign(positions.briefs.begin(), positions.briefs.end());
    used_words_ = 0;
    std::ranges::copy(positions.words, take_words(positions.words.size()));
    ended_words_ = used_words_;
}

void PositionsWriter::begin_position() {
    used_words_ = ended_words_;
    signature_ = 0;
    trees_.clear();
}

void PositionsWriter::add_large(std::string_view key, const Features& features) {
    const StoredLand land{static_cast<const Measures&>(features), static_cast<uint16_t>(features.hashes.size()),
                          static_cast<uint16_t>(key.size())};
    uint32_t* at = take_words(words_for(sizeof land) + features.hashes.size() + words_for(key.size()));
    std::memcpy(at, &land, sizeof land);
    at = std::ranges::copy(features.hashes, at + words_for(sizeof land)).out;
    std::memcpy(at, key.data(), key.size());
    signature_ += land_signature(key);
}

void PositionsWriter::end_position() {
    Positions::Brief brief{signature_, static_cast<uint32_t>(used_words_), kEmptyTree};
    uint32_t* at = take_words(2 + trees_.size());
    *at++ = static_cast<uint32_t>(ended_words_);
    *at++ = static_cast<uint32_t>(trees_.size());
    for (const Tree tree : trees_) {
        *at++ = tree;
        if (even_part(tree) == kEmptyTree) continue;
        brief.tree = brief.tree == kEmptyTree ? even_part(tree) : Positions::kSeveralTrees;
    }
    briefs_.push_back(brief);
    ended_words_ = used_words_;
}

uint32_t* PositionsWriter::take_words(size_t count) {
    used_words_ += count;
    if (used_words_ > words_.size()) words_.resize(2 * used_words_);
    return words_.data() + used_words_ - count;
}

// Places start a ring's length up, so that an empty slot looks overwritten.
KeptMoves::KeptMoves(size_t bytes)
    : index_((bytes / kBytesPerSlot + 1) * sizeof(Slot), /*is_sparse=*/true),
      ring_(std::max(bytes - bytes / kBytesPerSlot * sizeof(Slot), kBytesPerSlot) / sizeof(Header) * sizeof(Header)),
      end_(2 * ring_.size()) {}

KeptMoves::Slot& KeptMoves::slot_of(Signature signature) const {
    return reinterpret_cast<Slot*>(index_.data())[scaled(signature, index_.size() / sizeof(Slot))];
}

std::optional<LandMoves> KeptMoves::find(std::string_view land) const {
    const Signature signature = land_signature(land);
    const Slot slot = slot_of(signature);
    if (slot.signature != signature || end_ - slot.place > ring_.size()) return std::nullopt;
    const auto* header = reinterpret_cast<const Header*>(ring_.data() + slot.place % ring_.size());
    // The land itself comes first, so that all of it can be fetched along with the header.
    for (size_t line = 1; line < 4; ++line) prefetch_line(reinterpret_cast<const char*>(header) + 64 * line);
    const std::span words(reinterpret_cast<const uint32_t*>(header + 1), header->words);
    const char* after_words = reinterpret_cast<const char*>(header + 1) + whole_headers(words.size_bytes());
    const std::span briefs(reinterpret_cast<const Positions::Brief*>(after_words), header->briefs);
    for (size_t brief = 0; brief < std::min<size_t>(briefs.size(), 16); brief += 4) prefetch_line(&briefs[brief]);
    const auto own = load<StoredLand>(reinterpret_cast<const char*>(words.data()));
    const auto* key = reinterpret_cast<const char*>(&words[words_for(sizeof own) + own.feature_count]);
    if (std::string_view(key, own.key_size) != land) return std::nullopt;
    return LandMoves{{briefs, words}, header->whole != 0};
}

void KeptMoves::keep(const LandMoves& moves) {
    const auto [briefs, words] = moves.positions;
    const size_t bytes = sizeof(Header) + whole_headers(words.size_bytes()) + briefs.size_bytes();
    if (bytes > ring_.size()) return;
    if (const size_t left = ring_.size() - end_ % ring_.size(); bytes > left) end_ += left;
    char* at = ring_.data() + end_ % ring_.size();
    new (at) Header{static_cast<uint32_t>(briefs.size()), static_cast<uint32_t>(words.size()) & INT32_MAX, moves.whole};
    std::memcpy(at + sizeof(Header), words.data(), words.size_bytes());
    std::memcpy(at + bytes - briefs.size_bytes(), briefs.data(), briefs.size_bytes());
    slot_of(briefs.front().signature) = {briefs.front().signature, end_};
    end_ += bytes;
}

void KeptMoves::refresh(std::string_view land) {
    if (end_ - slot_of(land_signature(land)).place < ring_.size() / 2) return;
    if (const std::optional<LandMoves> moves = find(land)) {
        copy_.start_from(moves->positions);
        keep({copy_.positions(), moves->whole});
    }
}

}  // namespace sprouts
