#include "base/stored.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/hash.hpp"

namespace sprouts {
namespace {

// A source that only repeats what is known is credited while the fact has fewer credits than this.
constexpr size_t kMostRepeats = 8;
constexpr size_t kChecksumBytes = 4;

struct [[gnu::packed]] StoredHead {
    uint32_t wins;
    uint64_t work;
    uint32_t source;
    uint32_t epoch;
    uint16_t key_size;         // 0 if the slot is the key
    uint16_t credits_and_one;  // 0 in formats 1 and 2
};
static_assert(sizeof(StoredHead) == 24);

// Row k has the CRC-32 of each byte with k zero bytes after it, so that eight bytes are taken in one step.
constexpr auto kCrcRows = [] {
    std::array<std::array<uint32_t, 256>, 8> rows{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
        uint32_t crc = byte;
        for (auto& row : rows) {
            for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320U;
            row[byte] = crc;
        }
    }
    return rows;
}();

// As zlib's.
uint32_t crc32(std::string_view bytes, uint32_t before) {
    uint32_t crc = ~before;
    for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
        uint64_t word = 0;
        std::memcpy(&word, bytes.data(), 8);
        word ^= crc;
        crc = 0;
        for (size_t place = 0; place < 8; ++place) crc ^= kCrcRows[7 - place][word >> (8 * place) & 0xff];
    }
    for (const char byte : bytes) crc = crc >> 8 ^ kCrcRows[0][(crc ^ static_cast<uint8_t>(byte)) & 0xff];
    return ~crc;
}

uint32_t checksum_of(std::string_view slot, std::string_view value) {
    return crc32(value.substr(kChecksumBytes), crc32(slot, 0));
}

template <class Visit>
void for_each_credit(const Stored& fact, Visit visit) {
    if (fact.credits.empty()) visit(Credit{fact.wins, fact.source, fact.epoch, 0});
    for (const Credit& credit : fact.credits) visit(credit);
}

// Adds a credit, and returns whether that changed anything. Our own search is credited only with what it adds. An
// import is also credited with what was already known, so that the fact survives if the earlier source is removed.
bool add_credit(std::vector<Credit>& credits, const Credit& added) {
    uint32_t known = 0;
    uint32_t credited = 0;
    for (const Credit& each : credits) {
        const bool is_own = each.source == added.source && each.is_mixed == 0;
        known |= each.wins;
        if (added.source == kOurSearch ? each.epoch <= added.epoch : is_own) credited |= each.wins;
    }
    if ((added.wins & ~(credits.size() < kMostRepeats ? credited : known)) == 0) return false;
    const auto same = std::ranges::find_if(credits, [&](const Credit& each) {
        return each.source == added.source && each.epoch == added.epoch && each.is_mixed == added.is_mixed;
    });
    if (same == credits.end()) {
        credits.push_back(added);
    } else {
        same->wins |= added.wins;
    }
    return true;
}

// Keeps `source` and `epoch` true as `wins` grows.
void add_wins(Stored& fact, uint32_t wins, uint32_t source, uint32_t epoch) {
    if ((wins & ~fact.wins) == 0) return;
    if ((fact.wins & ~wins) == 0 || fact.source == kOurSearch) fact.source = source;
    fact.wins |= wins;
    fact.epoch = epoch;
}

void set_credits(Stored& fact, std::vector<Credit> credits) {
    if (credits.size() == 1 && credits.front().is_mixed == 0) credits.clear();
    fact.credits = std::move(credits);
}

}  // namespace

std::string encode_stored(std::string_view slot, const Stored& fact) {
    const std::string_view whole_key = slot == fact.node.key ? std::string_view() : fact.node.key;
    const StoredHead head{fact.wins,
                          fact.work,
                          fact.source,
                          fact.epoch,
                          static_cast<uint16_t>(whole_key.size()),
                          static_cast<uint16_t>(fact.credits.size() + 1)};
    std::string value(kChecksumBytes + sizeof head, '\0');
    std::memcpy(value.data() + kChecksumBytes, &head, sizeof head);
    for (const Credit& credit : fact.credits) append_bytes(credit, value);
    value += whole_key;
    value += fact.node.witness;
    const uint32_t checksum = checksum_of(slot, value);
    std::memcpy(value.data(), &checksum, kChecksumBytes);
    return value;
}

void decode_stored(std::string_view slot, std::string_view value, Stored& fact) {
    std::string_view rest = value;
    const auto take = [&](size_t size) {
        if (size > rest.size()) throw std::invalid_argument("a fact is cut short");
        const std::string_view bytes = rest.substr(0, size);
        rest.remove_prefix(size);
        return bytes;
    };
    const auto read = [&](auto& field) { take(sizeof field).copy(reinterpret_cast<char*>(&field), sizeof field); };
    uint32_t checksum = 0;
    read(checksum);
    if (checksum != checksum_of(slot, value)) throw std::invalid_argument("a record of the store fails its checksum");
    StoredHead head{};
    read(head);
    if (!is_valid(head.wins)) throw ImpossibleMask();
    fact.wins = head.wins;
    fact.work = head.work;
    fact.source = head.source;
    fact.epoch = head.epoch;

    fact.credits.resize(std::max(0, head.credits_and_one - 1));
    for (Credit& credit : fact.credits) read(credit);
    // A value, or a single value ruled out, can have come from only one place.
    if (head.credits_and_one == 0 && fact.source != kOurSearch && !has_value(fact.wins) &&
        !std::has_single_bit(fact.wins)) {
        fact.credits.push_back({fact.wins, fact.source, fact.epoch, 1});
    }
    if (wins_clear_of(fact, {}) != fact.wins) throw std::invalid_argument("a fact's credits do not add up to it");

    fact.node.key = head.key_size == 0 ? slot : take(head.key_size);
    fact.node.witness = rest;
    if (fact.node.key.size() < 2 || (fact.node.key.size() <= kPlainKeyBytes && fact.node.key != slot)) {
        throw std::invalid_argument("a fact is under another's key");
    }
}

bool merge_into(Stored& fact, const Stored& added) {
    std::vector<Credit> credits;
    for_each_credit(fact, [&](const Credit& credit) { credits.push_back(credit); });
    bool has_changed = added.work > fact.work;
    for_each_credit(added, [&](const Credit& credit) { has_changed |= add_credit(credits, credit); });
    add_wins(fact, added.wins, added.source, added.epoch);
    set_credits(fact, std::move(credits));
    fact.work = std::max(fact.work, added.work);
    return has_changed;
}

void shift(Stored& fact, unsigned offset) {
    fact.wins = shifted(fact.wins, offset);
    for (Credit& credit : fact.credits) credit.wins = shifted(credit.wins, offset);
}

std::vector<uint32_t> givers_of(const Stored& fact) {
    std::vector<uint32_t> givers;
    uint32_t known = 0;
    for_each_credit(fact, [&](const Credit& credit) {
        if ((credit.wins & ~known) != 0) givers.push_back(credit.source);
        known |= credit.wins;
    });
    return givers;
}

bool Suspicion::falls_on(const Credit& credit, int lives) const {
    if (credit.source == source) return lives >= own_lives;
    if (credit.epoch < epoch) return false;
    if (std::ranges::find(leaning, credit.source) != leaning.end()) return true;
    return (credit.source == kOurSearch || credit.is_mixed != 0) && lives >= later_lives;
}

uint32_t wins_clear_of(const Stored& fact, const std::vector<Suspicion>& suspicions) {
    uint32_t wins = 0;
    for_each_credit(fact, [&](const Credit& credit) {
        const auto falls = [&](const Suspicion& each) { return each.falls_on(credit, fact.node.lives()); };
        if (std::ranges::none_of(suspicions, falls)) wins |= credit.wins;
    });
    return wins;
}

std::optional<Stored> without(const Stored& fact, const Suspicion& suspicion) {
    std::vector<Credit> credits;
    for_each_credit(fact, [&](const Credit& credit) {
        if (!suspicion.falls_on(credit, fact.node.lives())) credits.push_back(credit);
    });
    if (credits.empty()) return std::nullopt;
    if (credits.size() >= fact.credits.size()) return fact;
    Stored left{fact.node, 0, fact.work, kOurSearch, 0, {}};
    for (const Credit& credit : credits) add_wins(left, credit.wins, credit.source, credit.epoch);
    set_credits(left, std::move(credits));
    return left;
}

}  // namespace sprouts
