#include "game/position/canonical.hpp"

#include <algorithm>
#include <map>

#include "base/hash.hpp"
#include "game/position/colour.hpp"

namespace sprouts {
namespace {

constexpr uint32_t kNumbered = 0x80000000U;  // colours stay below this, so numbered letters rank first
constexpr size_t kManyKeys = 32;

}  // namespace

// The second round of colours: each region's colour takes in those of the regions that it shares a letter with. A
// letter that a move has removed is in no live region, so it does no harm.
void Canonizer::refine() {
    const Position& position = *position_;
    for (int region = 0; region < position.size.regions; ++region) {
        context_[region] = position.regions[region].colour;
        unwritten_[region] = position.status[region] == Status::clean;
    }
    for (int letter = kFirstLetter; letter < position.size.symbols; letter += 2) {
        const Place here = position.places[letter];
        const Place there = position.places[letter + 1];
        const uint32_t a = here.colour + position.regions[here.home].colour;
        const uint32_t b = there.colour + position.regions[there.home].colour;
        context_[here.home] += tints_[letter] = mix32(3 * a + b);
        context_[there.home] += tints_[letter + 1] = mix32(3 * b + a);
    }
    for (int symbol = kFirstLetter; symbol < position.size.symbols; ++symbol) {
        first_tints_[symbol] = tints_[symbol] = (tints_[symbol] + 5 * context_[position.places[symbol ^ 1].home]) >> 1;
    }
    size_ = 0;
    written_ = 0;
}

// The unwritten region with the highest colour, or -1.
int Canonizer::highest_unwritten() const {
    uint64_t best = 0;
    for (int region = 0; region < position_->size.regions; ++region) {
        const uint64_t candidate = uint64_t{context_[region]} << 16 | static_cast<uint64_t>(0xffff - region);
        best = std::max(best, unwritten_[region] ? candidate : 0);
    }
    return best == 0 ? -1 : 0xffff - static_cast<int>(best & 0xffff);
}

std::span<const Land> Canonizer::split(const Position& position) {
    position_ = &position;
    refine();
    size_t count = 0;
    for (int root = highest_unwritten(); root >= 0; root = highest_unwritten()) {
        lands_[count++] = least_land(root);
    }
    return {lands_.data(), count};
}

std::string Canonizer::exact_keys(const Position& position) {
    const auto found = split(position);
    if (found.size() == 1) return std::string(found.front().key);
    std::vector<Land> lands(found.begin(), found.end());
    std::ranges::sort(lands, std::greater{}, [](const Land& land) { return std::pair{land.lives, land.key}; });
    std::string keys;
    for (const Land& land : lands) keys += land.key;
    return keys;
}

// Most lands have no tie, and are written once.
Land Canonizer::least_land(int root) {
    const size_t begin = size_;
    const size_t written = written_;
    choices_.clear();
    depth_ = 0;
    stubborn_ = false;
    Land land = write_land(root);
    roots_.clear();
    std::ranges::copy_if(land.regions, std::back_inserter(roots_),
                         [&](int region) { return context_[region] == context_[root]; });
    if (roots_.size() > 1 || !choices_.empty()) try_every_tie(land, begin, written);
    return land;
}

// Tries the choices at ties depth first, and keeps the least key. If two sequences of choices give the same key, they
// differ by a symmetry. All else under the choice where they part would repeat earlier keys, so it is skipped.
void Canonizer::try_every_tie(Land& land, size_t begin, size_t written) {
    land_regions_.assign(land.regions.begin(), land.regions.end());
    std::map<std::string, std::vector<Choice>> seen;
    choices_.clear();
    do {
        std::copy(&first_tints_[kFirstLetter], &first_tints_[position_->size.symbols], &tints_[kFirstLetter]);
        for (const int region : land_regions_) unwritten_[region] = true;
        size_ = begin;
        written_ = written;
        depth_ = 0;
        land = write_land(roots_[choose(static_cast<int>(roots_.size()))]);
        const auto [twin, fresh] = seen.try_emplace(std::string(land.key), choices_);
        if (!fresh) {
            const auto parting = std::ranges::mismatch(choices_, twin->second, {}, &Choice::taken, &Choice::taken).in1;
            if (parting != choices_.end()) choices_.erase(parting + 1, choices_.end());
        }
        while (!choices_.empty() && ++choices_.back().taken == choices_.back().of) choices_.pop_back();
        // How many keys the ties give does not depend on the spelling, so neither does this change of method.
        if (!stubborn_ && seen.size() > kManyKeys) {
            stubborn_ = true;
            seen.clear();
            choices_.clear();
        }
    } while (!choices_.empty() || seen.empty());

    const std::string& least = seen.begin()->first;
    std::ranges::copy(least, bytes_.begin() + static_cast<ptrdiff_t>(begin));
    size_ = begin + least.size();
    land.key = {reinterpret_cast<const char*>(&bytes_[begin]), least.size()};
}

int Canonizer::choose(int of) {
    if (of == 1) return 0;
    if (depth_ == choices_.size()) choices_.push_back({0, of});
    return choices_[depth_++].taken;
}

// Picks among the readings that tie with the first. Trying every order of boundaries that differ only far away would
// take factorial time, so in a land that has shown such ties, colours refined to the end thin them out first.
int Canonizer::choose_boundary(std::span<const Reading> readings) {
    const std::vector<uint64_t> colours =
        stubborn_ ? stable_colours(*position_, numbers(), land_regions_) : std::vector<uint64_t>{};
    uint64_t best = 0;
    tied_.clear();
    for (size_t i = 0; i < readings.size(); ++i) {
        if (readings[i].hash != readings[0].hash) continue;
        const Boundary boundary = readings[i].boundary;
        const uint64_t colour =
            stubborn_ ? *std::max_element(&colours[boundary.begin], colours.data() + boundary.end) : 0;
        if (colour > best) tied_.clear();
        best = std::max(best, colour);
        if (colour == best) tied_.push_back(static_cast<int>(i));
    }
    return tied_[choose(static_cast<int>(tied_.size()))];
}

// For each symbol that closes a letter already written, that letter's number plus one. Zero for the others.
std::vector<uint32_t> Canonizer::numbers() const {
    std::vector<uint32_t> marks(position_->size.symbols);
    for (unsigned letter = 0; letter < letters_; ++letter) marks[opened_[letter]] = letter + 1;
    return marks;
}

Land Canonizer::write_land(int root) {
    const size_t begin = size_;
    const size_t first = written_;
    int lives = 0;
    float moves = 0;
    letters_ = 0;
    unsigned followed = 0;
    for (int index = root;;) {
        const Region& region = position_->regions[index];
        unwritten_[index] = false;
        order_[written_++] = static_cast<uint16_t>(index);
        lives += region.lives;
        moves += region.moves;
        write_region(region);
        bytes_[last_token_] = static_cast<uint8_t>((bytes_[last_token_] & ~3U) | token::kEndRegion);
        while (followed < letters_ && !unwritten_[position_->places[opened_[followed]].home]) ++followed;
        if (followed == letters_) break;
        index = position_->places[opened_[followed++]].home;
    }
    bytes_[last_token_] |= token::kEndLand;
    for (unsigned letter = 0; letter < letters_; ++letter)
        lives -= static_cast<int>(!position_->is_inner(opened_[letter]));
    return {{reinterpret_cast<const char*>(&bytes_[begin]), size_ - begin},
            {&order_[first], written_ - first},
            lives,
            moves};
}

void Canonizer::write_region(const Region& region) {
    if (region.surface != 0) {
        write_token(token::kSurface);
        bytes_[size_++] = static_cast<uint8_t>(region.surface);
    }
    if (region.zeros != 0) {
        write_token(token::kZeros);
        bytes_[size_++] = region.zeros;
    }
    write_boundaries(region);
}

void Canonizer::write_boundaries(const Region& region) {
    for (int corner = region.begin; corner < region.end; ++corner) ranks_[corner] = rank_of(corner);
    const int count = region.last - region.first;
    auto& [forwards, backwards] = readings_;
    std::array<uint64_t, 2> totals{};
    bool turns = false;
    for (int i = 0; i < count; ++i) {
        const Boundary boundary = position_->boundaries[region.first + i];
        forwards[i] = best_reading(boundary, 1);
        backwards[i] = boundary.size() > 2 ? best_reading(boundary, -1) : forwards[i];
        if (region.surface < 0 && boundary.size() > 2) {
            const bool tied = forwards[i].hash == backwards[i].hash && has_letters(boundary.begin, boundary.end);
            if (tied ? choose(2) == 1 : forwards[i].hash < backwards[i].hash) forwards[i] = backwards[i];
        }
        totals[0] += forwards[i].hash;
        totals[1] += backwards[i].hash;
        turns |= boundary.size() > 2 && region.surface >= 0;
    }
    const bool tied = turns && totals[0] == totals[1] && has_letters(region.begin, region.end);
    const bool mirrored = tied ? choose(2) == 1 : turns && totals[0] < totals[1];
    auto& readings = mirrored ? backwards : forwards;

    for (int i = 0; i < count; ++i) {
        int best = i;
        for (int j = i + 1; j < count; ++j) best = readings[j].hash > readings[best].hash ? j : best;
        if (has_letters(readings[best].boundary.begin, readings[best].boundary.end)) {
            best += choose_boundary({&readings[best], readings.data() + count});
        }
        write_boundary(readings[best]);
        readings[best] = readings[i];
    }
}

void Canonizer::write_boundary(const Reading& reading) {
    const Boundary boundary = reading.boundary;
    int corner = reading.start;
    if (has_letters(boundary.begin, boundary.end)) corner += choose(reading.ties) * boundary.size() / reading.ties;
    for (int left = boundary.size(); left > 0; --left) {
        write_corner(position_->corners[corner]);
        corner = boundary.step_from(corner, reading.step);
    }
    bytes_[last_token_] |= token::kEndBoundary;
}

void Canonizer::write_corner(Symbol symbol) {
    const uint32_t tint = tints_[symbol];
    const bool closes = is_letter(symbol) && tint >= kNumbered;
    const unsigned code = closes ? token::kClose + ~tint : std::min<unsigned>(symbol, token::kOpen);
    opened_[letters_] = partner(symbol);
    tints_[partner(symbol)] = ~letters_;
    letters_ += static_cast<unsigned>(code == token::kOpen);
    if (code < token::kCodes) [[likely]] {
        write_token(code);
    } else {
        write_token(token::kCloseFar);
        bytes_[size_++] = static_cast<uint8_t>(~tint);
        bytes_[size_++] = static_cast<uint8_t>(~tint >> 8);
    }
}

void Canonizer::write_token(unsigned code) {
    last_token_ = size_++;
    bytes_[last_token_] = static_cast<uint8_t>(code << 2);
}

// The last two bits of a rank tell `1`, `2` and unnumbered letters apart, whatever the hashes do.
uint32_t Canonizer::rank_of(int corner) const {
    const Symbol symbol = position_->corners[corner];
    const uint32_t tint = tints_[symbol];
    const uint32_t letter = tint >= kNumbered ? tint : tint | 3;
    return is_letter(symbol) ? letter : (position_->colours[corner] >> 3 << 2) | symbol;
}

// Compares the ranks met on going round from two corners.
int Canonizer::compare(Boundary boundary, int a, int b, int step) const {
    for (int left = boundary.size(); left > 0; --left) {
        if (ranks_[a] != ranks_[b]) return ranks_[a] < ranks_[b] ? -1 : 1;
        a = boundary.step_from(a, step);
        b = boundary.step_from(b, step);
    }
    return 0;
}

Canonizer::Reading Canonizer::best_reading(Boundary boundary, int step) const {
    int start = boundary.begin;
    int ties = 1;
    for (int corner = start + 1; corner < boundary.end; ++corner) {
        if (ranks_[corner] != ranks_[start]) [[likely]] {
            start = ranks_[corner] > ranks_[start] ? corner : start;
            continue;
        }
        const int order = compare(boundary, corner, start, step);
        if (order > 0) start = corner;
        if (order == 0) {
            // The boundary is periodic, and this has seen a whole period.
            ties = boundary.size() / (corner - start);
            break;
        }
    }
    uint64_t hash = 0;
    for (int left = boundary.size(), corner = start; left > 0; --left, corner = boundary.step_from(corner, step)) {
        hash = mix64(hash + ranks_[corner]);
    }
    return {boundary, start, step, ties, hash};
}

bool Canonizer::has_letters(int begin, int end) const {
    return std::any_of(position_->corners.data() + begin, position_->corners.data() + end, is_letter);
}

}  // namespace sprouts
