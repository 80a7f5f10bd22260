#include "game/graph/region_form.hpp"

#include <algorithm>
#include <numeric>

namespace sprouts {

int write_form(Position& position, std::span<const uint16_t> form, std::span<const Symbol> ports) {
    position.open_region(static_cast<int8_t>(form.front() >> 8), form.front() & 0xff);
    const int first_letter = position.size.symbols;
    auto port = ports.begin();
    for (const unsigned word : form.subspan(1)) {
        const unsigned code = word / 2;
        if (code >= form::kClose) {
            position.push(static_cast<Symbol>(first_letter + 2 * (code - form::kClose) + 1));
        } else if (code == form::kOpen) {
            position.push(position.new_letter());
        } else {
            position.push(code == form::kPort ? *port++ : static_cast<Symbol>(code));
        }
        if (word % 2 == 1) position.close_boundary();
    }
    return position.close_region();
}

void FormReader::begin(const Position& position, int region) {
    position_ = &position;
    region_ = region;
    take_back({});
    const Region& own = position.regions[region];
    form_.push_back(static_cast<uint16_t>(static_cast<uint8_t>(own.surface) << 8 | own.zeros));
}

void FormReader::append(Reading reading) {
    const Position& position = *position_;
    const Boundary boundary = position.boundaries[reading.boundary];
    for (int left = boundary.size(), corner = reading.start; left > 0; --left) {
        const Symbol symbol = position.corners[corner];
        unsigned code = symbol;
        if (is_letter(symbol) && position.places[partner(symbol)].home != region_) {
            code = form::kPort;
            ports_.push_back(symbol);
        } else if (is_letter(symbol) && numbers_[symbol] < closers_.size() && closers_[numbers_[symbol]] == symbol) {
            code = form::kClose + numbers_[symbol];
        } else if (is_letter(symbol)) {
            code = form::kOpen;
            numbers_[partner(symbol)] = static_cast<uint16_t>(closers_.size());
            closers_.push_back(partner(symbol));
        }
        form_.push_back(static_cast<uint16_t>(2 * code + (left == 1 ? 1 : 0)));
        corner = boundary.step_from(corner, reading.step);
    }
}

void FormReader::take_back(Sizes sizes) {
    form_.resize(sizes.form);
    ports_.resize(sizes.ports);
    closers_.resize(sizes.closers);
}

void FormReader::read_as_written(const Position& position, int region) {
    begin(position, region);
    for (int boundary = position.regions[region].first; boundary < position.regions[region].last; ++boundary) {
        append({boundary, position.boundaries[boundary].begin, 1});
    }
}

// On an orientable surface a region mirrors as a whole. On any other, each boundary can be turned round by itself.
void FormReader::read_least(const Position& position, int region) {
    begin(position, region);
    const Region& own = position.regions[region];
    unread_.resize(own.last - own.first);
    std::iota(unread_.begin(), unread_.end(), own.first);
    least_.clear();
    const auto is_long = [](Boundary boundary) { return boundary.size() > 2; };
    const bool mirrors = own.surface >= 0 && std::ranges::any_of(position.boundaries_of(own), is_long);
    for (int step = 1; step >= (mirrors ? -1 : 1); step -= 2) {
        forms_left_ = kMostSymmetries;
        try_boundaries(step);
    }
    form_ = least_;
    ports_ = port_orders_.front();
}

// Reads the unread boundaries in every way that could give the least form.
void FormReader::try_boundaries(int step) {
    if (unread_.empty()) return note_whole_form();
    const Sizes before = sizes();
    for (const Reading reading : least_readings(step)) {
        if (forms_left_ == 0) return;
        const auto place = std::ranges::find(unread_, reading.boundary) - unread_.begin();
        unread_.erase(unread_.begin() + place);
        append(reading);
        try_boundaries(step);
        take_back(before);
        unread_.insert(unread_.begin() + place, reading.boundary);
    }
}

// The least of those that start at an unread corner of the highest colour.
std::vector<FormReader::Reading> FormReader::least_readings(int step) {
    const Position& position = *position_;
    uint32_t highest = 0;
    for (const int boundary : unread_) {
        const auto [begin, end] = position.boundaries[boundary];
        highest = std::max(highest, *std::max_element(&position.colours[begin], &position.colours[end]));
    }
    const Sizes before = sizes();
    std::vector<Reading> ties;
    Form least;
    const auto consider = [&](Reading reading) {
        append(reading);
        const auto words = std::span(form_).subspan(before.form);
        if (ties.empty() || std::ranges::lexicographical_compare(words, least)) {
            least.assign(words.begin(), words.end());
            ties.assign(1, reading);
        } else if (std::ranges::equal(words, least)) {
            // Boundaries that share no spot with any other are interchangeable.
            const auto closed = std::ranges::count_if(words, [](unsigned word) { return word / 2 >= form::kClose; });
            if (ports_.size() > before.ports || closers_.size() != before.closers + closed) ties.push_back(reading);
        }
        take_back(before);
    };
    for (const int boundary : unread_) {
        const Boundary own = position.boundaries[boundary];
        for (int start = own.begin; start < own.end; ++start) {
            if (position.colours[start] != highest) continue;
            consider({boundary, start, step});
            if (position.regions[region_].surface < 0 && own.size() > 2) consider({boundary, start, -step});
        }
    }
    return ties;
}

void FormReader::note_whole_form() {
    --forms_left_;
    if (least_.empty() || form_ < least_) {
        least_ = form_;
        port_orders_.clear();
    }
    if (form_ == least_ && port_orders_.size() < kMostSymmetries && std::ranges::count(port_orders_, ports_) == 0) {
        port_orders_.push_back(ports_);
    }
}

}  // namespace sprouts
