// Checks a certificate of results in Sprouts, read from standard input. docs/certificate.md specifies the format, and
// proves that these checks are enough. Build it with: g++ -std=c++20 -O2 check_certificate.cpp -o check_certificate
//
// If every claim is proved, it prints them and exits 0. Otherwise it names the first line that fails, and exits 1.
#include <algorithm>
#include <iostream>
#include <map>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace {

using std::size_t;
using std::string_view;
using std::vector;

constexpr size_t kMostNumber = 100'000'000;
constexpr size_t kMostBoundaries = 30;
constexpr size_t kMostGenus = 99;
constexpr size_t kMostNames = 60'000;
constexpr size_t kPorts = 16;

void require(bool condition, const char* fault) {
    if (!condition) throw std::runtime_error(fault);
}

// ---- Words and lines ----

bool is_digit(char symbol) { return symbol >= '0' && symbol <= '9'; }
bool is_letter(char symbol) { return (symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z'); }
bool is_space(char symbol) { return symbol == ' ' || symbol == '\t' || symbol == '\r'; }
bool is_plain(char symbol) { return is_space(symbol) || (symbol > ' ' && symbol <= '~'); }

// Takes a prefix off the text, if it is there.
bool skip(string_view& text, string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

size_t take_number(string_view& text) {
    require(!text.empty() && is_digit(text.front()), "expected a number");
    size_t number = 0;
    for (; !text.empty() && is_digit(text.front()); text.remove_prefix(1)) {
        number = 10 * number + static_cast<size_t>(text.front() - '0');
        require(number <= kMostNumber, "a number is too large");
    }
    return number;
}

std::string line;
size_t line_number = 0;
string_view next_word;  // empty at the end of the line
string_view rest_of_line;

string_view read_word() {
    while (!rest_of_line.empty() && is_space(rest_of_line.front())) rest_of_line.remove_prefix(1);
    const string_view word(rest_of_line.begin(), std::find_if(rest_of_line.begin(), rest_of_line.end(), is_space));
    rest_of_line.remove_prefix(word.size());
    return std::exchange(next_word, word);
}

// Reads the next word only if it is this one.
bool accept(string_view word) { return next_word == word && read_word() == word; }
bool at_number() { return !next_word.empty() && is_digit(next_word.front()); }

size_t read_number() {
    string_view word = read_word();
    const size_t number = take_number(word);
    require(word.empty(), "expected a number");
    return number;
}

size_t read_below(size_t limit, const char* fault) {
    const size_t number = read_number();
    require(number < limit, fault);
    return number;
}

// Goes on to the next line that has words. False if there is none.
bool try_next_line() {
    require(next_word.empty(), "the line has extra words, or does not end in LF or CRLF");
    while (next_word.empty() || next_word.starts_with('#')) {
        if (!std::getline(std::cin, line)) return false;
        ++line_number;
        rest_of_line = line;
        if (line_number == 1) skip(rest_of_line, "\xEF\xBB\xBF");
        read_word();
    }
    require(std::ranges::all_of(rest_of_line, is_plain), "the line is not plain uncompressed ASCII");
    return true;
}

void next_line() { require(try_next_line(), "the certificate is cut off"); }

// ---- Positions ----

// A spot is one of the first four symbols, a port, or a name. A port shows once in a land, and a name twice.
using Spot = char16_t;
enum : Spot { kThreeLives, kTwoLives, kOneLife, kDead, kFirstPort, kFirstName = kFirstPort + kPorts };

using Boundary = std::u16string;
using Ports = size_t;  // a bit for each

struct Region {
    size_t isolated = 0;
    vector<Boundary> boundaries;
    int surface = 0;  // g handles, or -g crosscaps
};

using Land = vector<Region>;  // or any list of regions, until it is tidied

bool is_name(Spot spot) { return spot >= kFirstName; }
bool is_port(Spot spot) { return spot >= kFirstPort && spot < kFirstName; }
bool is_one_name(Spot one, Spot other) { return is_name(one) && one == other; }
Ports port_bit(Spot spot) { return is_port(spot) ? Ports{1} << (spot - kFirstPort) : 0; }

Spot name_number(size_t number) {
    require(number < kMostNames, "a land has too many names");
    return static_cast<Spot>(kFirstName + number);
}

auto corners_of(auto& region) { return region.boundaries | std::views::join; }

void each_spot(auto& land, auto visit) {
    for (auto& region : land) std::ranges::for_each(corners_of(region), visit);
}

// The number from which on all names are unused.
size_t count_names(const Land& land) {
    Spot last = kFirstName - 1;
    each_spot(land, [&](Spot spot) { last = std::max(last, spot); });
    return last + 1 - kFirstName;
}

Ports ports_of(const Land& land) {
    Ports ports = 0;
    each_spot(land, [&](Spot spot) { ports |= port_bit(spot); });
    return ports;
}

class PositionParser {
public:
    Land parse(string_view text) {
        Land land;
        if (text == "!") return land;
        do {
            land.emplace_back();
            add_boundary(land.back(), text);
            while (skip(text, ".")) add_boundary(land.back(), text);
            if (skip(text, "@")) land.back().surface = take_surface(text);
        } while (skip(text, "|") || skip(text, "+"));
        require(text.empty(), "an isolated spot must be a boundary by itself");
        require(open_names_.empty(), "a letter shows only once");
        return land;
    }

private:
    void add_boundary(Region& region, string_view& text) {
        if (skip(text, "0")) {
            region.isolated += skip(text, "*") ? take_number(text) : 1;
            require(region.isolated <= kMostNumber, "a region has too many isolated spots");
            return;
        }
        Boundary& boundary = region.boundaries.emplace_back(1, take_spot(text));
        while (!text.empty() && text.substr(0, 1).find_first_of(".|+@") != 0) boundary += take_spot(text);
    }

    static int take_surface(string_view& text) {
        const int sign = skip(text, "-") ? -1 : 1;
        const size_t genus = take_number(text);
        require(genus <= kMostGenus, "a region has too many handles or crosscaps");
        return sign * static_cast<int>(genus);
    }

    Spot take_spot(string_view& text) {
        if (skip(text, "1")) return kTwoLives;
        if (skip(text, "2")) return kOneLife;
        if (skip(text, "[")) {
            const size_t port = take_number(text);
            require(port < kPorts && skip(text, "]"), "there is no such port");
            require(!std::exchange(has_port_[port], true), "a port shows twice");
            return static_cast<Spot>(kFirstPort + port);
        }
        require(!text.empty() && is_letter(text.front()), "expected a spot");
        std::string name(1, text.front());
        text.remove_prefix(1);
        if (skip(text, "(")) {
            name += std::to_string(take_number(text));
            require(skip(text, ")"), "a bracket is not closed");
        }
        if (open_names_.contains(name)) return open_names_.extract(name).mapped();
        open_names_[name] = name_number(names_++);
        return open_names_[name];
    }

    std::map<std::string, Spot> open_names_;  // those that have shown once so far
    size_t names_ = 0;
    bool has_port_[kPorts] = {};
};

// ---- Tidying ----

// Step 1.
void drop_corners(Region& region) {
    for (Boundary& boundary : region.boundaries) {
        std::erase(boundary, kDead);
        boundary.erase(std::unique(boundary.begin(), boundary.end(), is_one_name), boundary.end());
        if (boundary.size() > 1 && is_one_name(boundary.front(), boundary.back())) boundary.pop_back();
    }
    std::erase(region.boundaries, Boundary());
}

// A region's lives, and its spots once each. The count stops as soon as it is above three.
std::pair<size_t, Boundary> few_lives(const Region& region) {
    size_t lives = 3 * region.isolated;
    Boundary spots;
    for (const Spot spot : corners_of(region)) {
        if (lives > 3) break;
        if (is_name(spot) && spots.find(spot) != Boundary::npos) continue;
        spots += spot;
        lives += spot == kTwoLives ? 2 : 1;
    }
    return {lives, spots};
}

// Step 4.
void merge_lone_lives(const Region& region, Boundary& boundary) {
    if (std::ranges::count(boundary, kOneLife) < 2 || (boundary.size() > 2 && few_lives(region).first > 3)) return;
    boundary.erase(boundary.find(kOneLife), 1);
    boundary.erase(boundary.find(kOneLife), 1);
    boundary.insert(boundary.begin(), kTwoLives);
}

// Step 5.
vector<Land> split_lands(Land regions) {
    vector<size_t> leader(regions.size());  // for each region, the first one that it is known to be joined to
    vector<std::optional<size_t>> seen_in(count_names(regions));
    for (size_t r = 0; r < regions.size(); ++r) {
        leader[r] = r;
        for (const Spot spot : corners_of(regions[r])) {
            if (!is_name(spot)) continue;
            const size_t one = leader[r];
            const size_t other = leader[seen_in[spot - kFirstName].value_or(r)];
            if (one != other) std::ranges::replace(leader, std::max(one, other), std::min(one, other));
            seen_in[spot - kFirstName] = r;
        }
    }
    vector<Land> lands(regions.size());
    for (size_t r = 0; r < regions.size(); ++r) lands[leader[r]].push_back(std::move(regions[r]));
    std::erase_if(lands, [](const Land& land) { return land.empty(); });
    return lands;
}

vector<Land> tidy(Land regions) {
    Land kept;
    for (Region& region : regions) {
        drop_corners(region);
        const auto [lives, spots] = few_lives(region);  // step 2
        if (lives <= 3 && !spots.empty()) region.boundaries.assign(1, spots);
        if (lives <= 3) region.surface = 0;
        if (lives >= 2) kept.push_back(std::move(region));
    }
    vector<size_t> shown(kFirstName + count_names(kept));  // step 3
    each_spot(kept, [&](Spot spot) { ++shown[spot]; });
    each_spot(kept, [&](Spot& spot) { spot = is_name(spot) && shown[spot] == 1 ? Spot{kOneLife} : spot; });
    for (Region& region : kept) {
        for (Boundary& boundary : region.boundaries) merge_lone_lives(region, boundary);
    }
    return split_lands(std::move(kept));
}

// ---- Surfaces ----

// One way for a curve to run, and what it leaves of its region. In the plane, any two ends have just one.
struct Way {
    enum { kOneBoundary, kTwoBoundaries, kTwoRegions } leaves;
    bool reverses;  // the second arc
    int surface;    // of the first region, or the only one
    int second_surface = 0;
};

// For a curve between two boundaries.
vector<Way> list_joins(int surface) {
    vector<Way> ways{{Way::kOneBoundary, false, surface}};
    if (surface < 0) ways.push_back({Way::kOneBoundary, true, surface});
    return ways;
}

// For a curve from a boundary to itself. Those that separate come first.
vector<Way> list_cuts(int surface) {
    vector<Way> ways;
    for (int h = 0; h <= surface; ++h) ways.push_back({Way::kTwoRegions, false, h, surface - h});
    if (surface >= 1) ways.push_back({Way::kTwoBoundaries, false, surface - 1});
    const int crosscaps = -surface;
    for (int c = 1; c < crosscaps; ++c) ways.push_back({Way::kTwoRegions, false, -c, c - crosscaps});
    for (int h = 0; 2 * h < crosscaps; ++h) {
        ways.push_back({Way::kTwoRegions, false, h, 2 * h - crosscaps});
        ways.push_back({Way::kTwoRegions, false, 2 * h - crosscaps, h});
    }
    if (crosscaps >= 3) ways.push_back({Way::kTwoBoundaries, false, 2 - crosscaps});
    if (crosscaps >= 2 && crosscaps % 2 == 0) ways.push_back({Way::kTwoBoundaries, true, (crosscaps - 2) / 2});
    if (crosscaps >= 2) ways.push_back({Way::kOneBoundary, true, 1 - crosscaps});
    if (crosscaps >= 1 && crosscaps % 2 == 1) ways.push_back({Way::kOneBoundary, true, (crosscaps - 1) / 2});
    return ways;
}

// ---- Moves ----

struct End {
    size_t boundary;  // past the region's list, it stands for an isolated spot
    size_t corner;
    auto operator<=>(const End&) const = default;
};

struct Move {
    size_t region;
    End from;
    End to;
    size_t isolated;   // how many go to the first of two new regions
    size_t sides;      // a bit for each other boundary, set if it goes to the second
    size_t way = 0;    // its place in the list of ways
    size_t turns = 0;  // a bit for each other boundary that may turn, set if it does
    bool operator==(const Move&) const = default;

    bool joins() const { return from.boundary != to.boundary; }
};

const vector<Way>& ways_of(const Region& region, const Move& move) {
    static std::map<std::pair<int, bool>, vector<Way>> lists;
    vector<Way>& ways = lists[{region.surface, move.joins()}];
    if (ways.empty()) ways = move.joins() ? list_joins(region.surface) : list_cuts(region.surface);
    return ways;
}

// A boundary that a curve does not meet.
struct Other {
    size_t boundary;
    size_t side;  // 1 if it goes to the second of two new regions
    bool may_turn;
};

vector<Other> others_of(const Region& region, const Move& move, const Way& way) {
    vector<Other> others;
    for (size_t b = 0; b < region.boundaries.size(); ++b) {
        if (b == move.from.boundary || b == move.to.boundary) continue;
        const size_t side = (move.sides >> others.size()) % 2;
        const bool becomes_orientable = region.surface < 0 && (side == 0 ? way.surface : way.second_surface) >= 0;
        others.push_back({b, side, becomes_orientable && region.boundaries[b].size() > 2});
    }
    return others;
}

bool has_end(const Region& region, End end) {
    const size_t listed = region.boundaries.size();
    if (end.boundary < listed) return end.corner < region.boundaries[end.boundary].size();
    return end.corner == 0 && end.boundary < listed + std::min<size_t>(region.isolated, 2);
}

Spot spot_at(const Region& region, End end) {
    return end.boundary < region.boundaries.size() ? region.boundaries[end.boundary][end.corner] : Spot{kThreeLives};
}

bool is_legal(const Land& land, const Move& move) {
    const auto [r, from, to, isolated, sides, way, turns] = move;
    if (r >= land.size() || from > to || !has_end(land[r], from) || !has_end(land[r], to)) return false;
    const size_t listed = land[r].boundaries.size();
    require(listed <= kMostBoundaries, "a region has too many boundaries");
    if (to.boundary > listed && from.boundary != listed) return false;
    const Spot spot = spot_at(land[r], from);
    if (from == to && spot != kThreeLives && spot != kTwoLives) return false;
    if (is_one_name(spot, spot_at(land[r], to))) return false;
    const vector<Way>& ways = ways_of(land[r], move);
    if (way >= ways.size()) return false;
    if (turns > 0 && turns >> std::ranges::count(others_of(land[r], move, ways[way]), true, &Other::may_turn) > 0) {
        return false;
    }
    if (ways[way].leaves != Way::kTwoRegions) return isolated == 0 && sides == 0;
    if (spot == kThreeLives) return isolated < land[r].isolated && sides < size_t{1} << listed;
    return isolated <= land[r].isolated && sides < size_t{1} << (listed - 1);
}

// Calls `visit` with each legal move in region r, in dictionary order.
void each_move(const Land& land, size_t r, auto visit) {
    vector<End> ends;
    for (size_t b = 0; b < land[r].boundaries.size() + 2; ++b) {
        for (End end{b, 0}; has_end(land[r], end); ++end.corner) ends.push_back(end);
    }
    for (const End from : ends) {
        for (const End to : ends) {
            Move move{r, from, to, 0, 0};
            for (; is_legal(land, move); ++move.isolated, move.sides = 0) {
                for (; is_legal(land, move); ++move.sides, move.way = 0) {
                    for (; is_legal(land, move); ++move.way, move.turns = 0) {
                        for (; is_legal(land, move); ++move.turns) visit(move);
                    }
                }
            }
        }
    }
}

// Takes a life from a spot of the land. `name` is unused so far.
void spend_life(Land& land, Spot& spot, Spot name) {
    const Spot before = spot;
    spot = kDead;
    if (before == kThreeLives) spot = kTwoLives;
    if (before == kTwoLives) spot = name;
    if (is_name(before)) each_spot(land, [&](Spot& each) { each = each == before ? Spot{kDead} : each; });
}

// The lands that a legal move leaves.
vector<Land> play(Land land, const Move& move) {
    const End from = move.from;
    const End to = move.to;
    Region& region = land[move.region];
    const Way way = ways_of(region, move)[move.way];
    const vector<Other> others = others_of(region, move, way);
    const size_t listed = region.boundaries.size();
    for (; region.boundaries.size() <= to.boundary; --region.isolated) region.boundaries.emplace_back(1, kThreeLives);
    const size_t names = count_names(land);
    spend_life(land, region.boundaries[from.boundary][from.corner], name_number(names));
    spend_life(land, region.boundaries[to.boundary][to.corner], name_number(names + 1));
    const Spot middle = name_number(names + 2);
    const auto arc = [&](End first, End last) {
        const Boundary& boundary = region.boundaries[first.boundary];
        if (first.boundary >= listed) return boundary;
        if (first.corner < last.corner) return boundary.substr(first.corner, last.corner - first.corner + 1);
        return boundary.substr(first.corner) + boundary.substr(0, last.corner + 1);
    };
    const Boundary p = from == to ? Boundary(1, spot_at(region, from)) : arc(from, move.joins() ? from : to);
    Boundary q = arc(to, move.joins() ? to : from);
    if (way.reverses) std::ranges::reverse(q);
    Land result{{region.isolated, {p + middle}, way.surface}};
    if (way.leaves == Way::kOneBoundary) result[0].boundaries[0] += q + middle;
    if (way.leaves == Way::kTwoBoundaries) result[0].boundaries.push_back(q + middle);
    if (way.leaves == Way::kTwoRegions) {
        result[0].isolated = move.isolated;
        result.push_back({region.isolated - move.isolated, {q + middle}, way.second_surface});
    }
    for (size_t turns = move.turns; const Other other : others) {
        Boundary& boundary = result[other.side].boundaries.emplace_back(region.boundaries[other.boundary]);
        if (other.may_turn && turns % 2 == 1) std::ranges::reverse(boundary);
        if (other.may_turn) turns /= 2;
    }
    for (size_t other = 0; other < land.size(); ++other) {
        if (other != move.region) result.push_back(std::move(land[other]));
    }
    return tidy(std::move(result));
}

// Here and below: a braced list is evaluated from left to right.
End read_end() { return {read_number(), read_number()}; }

Move read_move(const Land& land) {
    Move move{read_number(), read_end(), read_end(), read_number(), read_number()};
    if (move.region < land.size() && land[move.region].surface != 0) {
        move.way = read_number();
        move.turns = read_number();
    }
    return move;
}

// ---- Maps ----

struct Map {
    vector<bool> covered;  // for each region of the land
    Boundary spots;        // the pattern's names and ports
    Boundary images;       // and where each goes

    void pair(Spot spot, Spot image) {
        if (spot < kFirstPort || image < kFirstPort) return require(spot == image, "the map changes a spot");
        require(spots.find(spot) == images.find(image), "the map is not one to one");
        spots += spot;
        images += image;
    }
    Spot image_of(Spot spot) const { return images.at(spots.find(spot)); }
};

bool read_mirror() { return read_below(2, "a mirror image is 0 or 1") == 1; }

Map read_map(const Land& pattern, const Land& land) {
    Map map{vector<bool>(land.size()), {}, {}};
    for (const Region& region : pattern) {
        const size_t r = read_below(land.size(), "there is no such region");
        const bool mirrored = read_mirror();
        require(!map.covered[r], "the map has a region twice");
        map.covered[r] = true;
        require(region.surface == land[r].surface, "the map changes a surface");
        require(region.isolated == land[r].isolated, "the map changes a count of isolated spots");
        require(region.boundaries.size() == land[r].boundaries.size(), "the map changes a count of boundaries");
        vector<bool> taken(region.boundaries.size());
        for (const Boundary& boundary : region.boundaries) {
            const size_t b = read_below(taken.size(), "there is no such boundary");
            require(!taken[b], "the map has a boundary twice");
            taken[b] = true;
            const size_t length = boundary.size();
            require(land[r].boundaries[b].size() == length, "the map changes the length of a boundary");
            const size_t first = read_below(length, "there is no such corner");
            const bool backwards = mirrored != (region.surface < 0 && read_mirror());
            for (size_t i = 0; i < length; ++i) {
                map.pair(boundary[i], land[r].boundaries[b][(backwards ? first + length - i : first + i) % length]);
            }
        }
    }
    return map;
}

// ---- What the records have shown ----

struct Option {
    Ports uses;
    size_t tree;
    auto operator<=>(const Option&) const = default;
};

struct Tree {
    vector<Option> options;  // in order, with no repeats
    Ports ports;             // all that it can use, at any depth
    vector<size_t> values;   // by the set of its ports that are dead

    bool has(Option option) const { return std::ranges::binary_search(options, option); }
    size_t value(Ports dead) const { return values[dead & ports]; }
};

// That `left` plays as `right` beside the tree.
struct Rule {
    Land left;
    Land right;
    size_t tree;
};

struct Fact {
    vector<size_t> labels;
    vector<size_t> trees;
    size_t value;
};

// A record enters its table only once it has passed, so none can rest on itself or on a later one.
bool misere = false;
vector<Tree> known_trees;
std::map<std::pair<size_t, size_t>, size_t> known_sums;
vector<Land> known_lands;
vector<Rule> known_rules;
vector<Fact> known_facts;
vector<std::string> claims;

// ---- Trees ----

size_t least_missing(vector<size_t> numbers) {
    std::ranges::sort(numbers);
    size_t least = 0;
    for (const size_t number : numbers) least += number == least ? 1 : 0;
    return least;
}

// Its values are by lemma 1.
Tree make_tree(vector<Option> options) {
    std::ranges::sort(options);
    options.erase(std::unique(options.begin(), options.end()), options.end());
    Tree tree{options, 0, {}};
    for (const Option option : options) tree.ports |= option.uses | known_trees[option.tree].ports;
    for (Ports dead = 0; dead <= tree.ports; ++dead) {
        vector<size_t> reached;
        for (const Option option : options) {
            if ((option.uses & dead) == 0) reached.push_back(known_trees[option.tree].value(dead | option.uses));
        }
        tree.values.push_back(misere && reached.empty() ? 1 : least_missing(reached));
    }
    return tree;
}

// The three conditions of lemma 3.
void require_simplifies(const Tree& game, size_t number) {
    const Tree& simpler = known_trees[number];
    for (const Option option : simpler.options) require(game.has(option), "the tree has an option too many");
    for (const Option option : game.options) {
        const bool can_be_undone = option.uses == 0 && known_trees[option.tree].has({0, number});
        require(simpler.has(option) || can_be_undone, "the tree lacks an option");
    }
    for (Ports dead = 0; dead <= game.ports; ++dead) {
        require(game.value(dead) == simpler.value(dead), "the tree has another value");
    }
}

size_t sum_of(size_t a, size_t b) {
    if (a == 0 || b == 0) return std::max(a, b);
    const auto found = known_sums.find(std::minmax(a, b));
    require(found != known_sums.end(), "there is no sum of those trees yet");
    return found->second;
}

size_t read_tree() { return read_below(known_trees.size(), "there is no such tree yet"); }

size_t without_ports(size_t tree) {
    require(known_trees[tree].ports == 0, "this tree may not have ports");
    return tree;
}

// ---- Sums and steps ----

struct Part {
    Land land;
    std::optional<size_t> label;
};

struct Sum {
    vector<Part> lands;
    vector<size_t> trees;

    explicit Sum(const Land& regions) : lands(1) { replace_land(0, tidy(regions)); }

    void replace_land(size_t place, vector<Land> others) {
        auto at = lands.erase(lands.begin() + static_cast<std::ptrdiff_t>(place));
        for (Land& land : others) at = lands.insert(at, {std::move(land), std::nullopt}) + 1;
    }
    void draw(size_t place, const Move& move) { replace_land(place, play(std::move(lands[place].land), move)); }
    void take_land(size_t label) {
        const auto found = std::ranges::find_if(lands, [&](const Part& part) { return part.label == label; });
        require(found != lands.end(), "the sum lacks a land of the fact");
        lands.erase(found);
    }
    void put_tree(size_t tree) {
        if (tree != 0) trees.push_back(tree);
    }
    void take_tree(size_t tree) {
        if (tree == 0) return;
        const auto found = std::ranges::find(trees, tree);
        require(found != trees.end(), "the sum lacks that tree");
        trees.erase(found);
    }
    void pick(size_t tree, size_t option) {
        require(known_trees[without_ports(tree)].has({0, option}), "the tree has no such option");
        take_tree(tree);
        put_tree(option);
    }
};

size_t read_place(const Sum& sum) { return read_below(sum.lands.size(), "the sum has no such land"); }

// The record's land has no ports, so a map from it covers all of a land.
void read_label(Sum& sum) {
    Part& part = sum.lands[read_place(sum)];
    const size_t label = read_below(known_lands.size(), "there is no such land record yet");
    read_map(known_lands[label], part.land);
    part.label = label;
}

void read_rewrite(Sum& sum) {
    const size_t place = read_place(sum);
    const Land& host = sum.lands[place].land;
    const Rule& rule = known_rules[read_below(known_rules.size(), "there is no such rule yet")];
    const Map map = read_map(rule.left, host);
    for (const Spot spot : map.spots) {
        const bool is_in_tree = (port_bit(spot) & known_trees[rule.tree].ports) != 0;
        require(!is_in_tree || map.image_of(spot) == spot, "the map changes a port of the rule's tree");
    }
    Land right = rule.right;
    const size_t names = count_names(host);
    each_spot(right, [&](Spot& spot) { spot = is_name(spot) ? name_number(names + spot - kFirstName) : spot; });
    each_spot(right, [&](Spot& spot) { spot = is_port(spot) ? map.image_of(spot) : spot; });
    Land result;
    for (size_t r = 0; r < host.size(); ++r) {
        if (!map.covered[r]) result.push_back(host[r]);
    }
    result.insert(result.end(), right.begin(), right.end());
    sum.replace_land(place, tidy(std::move(result)));
    sum.put_tree(rule.tree);
}

void read_trade(Sum& sum) {
    const std::pair taken{read_tree(), read_tree()};
    const std::pair given{read_tree(), read_tree()};
    require(sum_of(taken.first, taken.second) == sum_of(given.first, given.second), "the pairs have different sums");
    for (const size_t tree : {taken.first, taken.second}) sum.take_tree(tree);
    for (const size_t tree : {given.first, given.second}) sum.put_tree(tree);
}

void read_plain_steps(Sum& sum) {
    static const std::map<string_view, void (*)(Sum&)> steps{
        {"label", read_label}, {"rewrite", read_rewrite}, {"trade", read_trade}};
    while (steps.contains(next_word)) steps.at(read_word())(sum);
}

// Reads plain steps that leave just one tree, and returns that.
size_t read_to_tree(Sum& sum) {
    read_plain_steps(sum);
    require(sum.lands.empty() && sum.trees.size() <= 1, "the steps do not reach one tree");
    return sum.trees.empty() ? 0 : sum.trees.front();
}

// By lemma 4.
size_t read_value(Sum& sum) {
    require(accept("by"), "expected a step, or by");
    size_t value = 0;
    size_t terms = 0;
    for (; at_number(); ++terms) {
        const Fact& fact = known_facts[read_below(known_facts.size(), "there is no such fact yet")];
        for (const size_t label : fact.labels) sum.take_land(label);
        for (const size_t tree : fact.trees) sum.take_tree(tree);
        value ^= fact.value;
    }
    require(sum.lands.empty(), "a land has no fact");
    for (const size_t tree : sum.trees) {
        value ^= tree == 1 ? 1 : known_trees[without_ports(tree)].value(0);
        if (tree != 1) ++terms;
    }
    require(!misere || terms <= 1, "values do not add in misere play");
    return terms == 0 ? value ^ known_trees[0].value(0) : value;
}

// That a sum has this value or, if `denied`, that it does not.
struct Finding {
    size_t value;
    bool denied;

    bool rules_out(size_t other) const { return denied ? value == other : value != other; }
};

Finding read_argument(Sum& sum) {
    read_plain_steps(sum);
    if (accept("draw")) {
        const size_t place = read_place(sum);
        const Move move = read_move(sum.lands[place].land);
        require(is_legal(sum.lands[place].land, move), "there is no such move");
        sum.draw(place, move);
    } else if (accept("pick")) {
        const size_t tree = read_tree();
        sum.pick(tree, read_tree());
    } else {
        return {read_value(sum), false};
    }
    read_plain_steps(sum);
    return {read_value(sum), true};
}

// Reads a line for each move of the sum. `read_rest` gets what the move leaves, and the ports that it uses.
void read_each_move(const Sum& sum, auto read_rest) {
    for (size_t place = 0; place < sum.lands.size(); ++place) {
        const Land& land = sum.lands[place].land;
        for (size_t r = 0; r < land.size(); ++r) {
            each_move(land, r, [&](const Move& move) {
                next_line();
                const bool is_next = accept("draw") && read_number() == place && read_move(land) == move;
                require(is_next, "this is not the next move");
                Sum after = sum;
                after.draw(place, move);
                read_rest(after, port_bit(spot_at(land[r], move.from)) | port_bit(spot_at(land[r], move.to)));
            });
        }
    }
    for (const size_t tree : sum.trees) {
        for (const Option option : known_trees[tree].options) {
            next_line();
            require(accept("pick") && read_tree() == tree && read_tree() == option.tree, "this is not the next move");
            Sum after = sum;
            after.pick(tree, option.tree);
            read_rest(after, 0);
        }
    }
}

// ---- Records ----

void read_own_number(size_t count) { require(read_number() == count, "the record is out of order"); }

Land read_position(bool may_have_ports) {
    Land regions = PositionParser().parse(read_word());
    require(may_have_ports || ports_of(regions) == 0, "this position may not have ports");
    return regions;
}

Land read_land(bool may_have_ports) {
    const vector<Land> lands = tidy(read_position(may_have_ports));
    require(lands.size() == 1, "this must be one land");
    return lands.front();
}

void check_tree() {
    read_own_number(known_trees.size());
    vector<Option> options;
    while (at_number()) options.push_back({read_below(Ports{1} << kPorts, "there is no such port"), read_tree()});
    known_trees.push_back(make_tree(options));
}

void check_sum() {
    const auto [a, b, sum] = std::tuple{read_tree(), read_tree(), read_tree()};
    vector<Option> options;
    for (const Option option : known_trees[a].options) options.push_back({option.uses, sum_of(option.tree, b)});
    for (const Option option : known_trees[b].options) options.push_back({option.uses, sum_of(a, option.tree)});
    require_simplifies(make_tree(options), sum);
    known_sums.emplace(std::minmax(a, b), sum);
}

void check_land() {
    read_own_number(known_lands.size());
    known_lands.push_back(read_land(false));
}

void check_small() {
    read_own_number(known_rules.size());
    const Rule rule{read_land(true), {}, read_tree()};
    vector<Option> options;
    read_each_move(Sum(rule.left), [&](Sum& after, Ports uses) { options.push_back({uses, read_to_tree(after)}); });
    require_simplifies(make_tree(options), rule.tree);
    require((known_trees[rule.tree].ports & ~ports_of(rule.left)) == 0, "the tree has a port that the land lacks");
    known_rules.push_back(rule);
}

void check_rule() {
    read_own_number(known_rules.size());
    const Rule rule{read_land(true), read_position(true), without_ports(read_tree())};
    require((ports_of(rule.right) & ~ports_of(rule.left)) == 0, "the right side has a port that the left lacks");
    Sum left(rule.left);
    Sum right(rule.right);
    right.put_tree(rule.tree);
    const size_t tree = read_to_tree(left);
    require(accept("and"), "expected a step, or and");
    require(read_to_tree(right) == tree, "the two sides reach different trees");
    known_rules.push_back(rule);
}

void check_fact() {
    read_own_number(known_facts.size());
    const size_t value = read_number();
    Sum sum(read_position(false));
    while (at_number()) sum.put_tree(without_ports(read_tree()));
    while (accept("label")) read_label(sum);
    Fact fact{{}, sum.trees, value};
    for (const Part& part : sum.lands) {
        if (!part.label) throw std::runtime_error("a land of the fact has no label");
        fact.labels.push_back(*part.label);
    }
    const size_t first_line = line_number;
    vector<size_t> reached;
    read_each_move(sum, [&](Sum& after, Ports /*uses*/) {
        const Finding finding = read_argument(after);
        require(finding.rules_out(value), "this move may leave the fact's own value");
        if (!finding.denied) reached.push_back(finding.value);
    });
    require(line_number > first_line, "a fact must have a move");
    require(least_missing(reached) == value, "no move is shown to some value below the fact's");
    known_facts.push_back(fact);
}

void check_claim() {
    const std::string text(next_word);
    Sum sum(read_position(false));
    std::string outcome = "win";
    if (accept("win")) {
        require(read_argument(sum).rules_out(0), "the steps do not show a win");
    } else {
        const size_t value = accept("loss") ? 0 : read_number();
        const Finding finding = read_argument(sum);
        require(!finding.denied && finding.value == value, "the steps do not show the value claimed");
        outcome = value == 0 ? "loss" : "win, nimber " + std::to_string(value);
    }
    claims.push_back(std::string(misere ? "misere" : "normal") + " play, position " + text + ": " + outcome);
}

void check_certificate() {
    const std::map<string_view, void (*)()> records{{"tree", check_tree},   {"sum", check_sum},   {"land", check_land},
                                                    {"small", check_small}, {"rule", check_rule}, {"fact", check_fact},
                                                    {"claim", check_claim}};
    next_line();
    require(accept("sprouts-certificate"), "expected sprouts-certificate, in plain uncompressed ASCII");
    require(accept("1") || accept("2"), "this checker reads only versions 1 and 2");
    misere = accept("misere");
    require(misere || accept("normal"), "the play must be normal or misere");
    known_trees.push_back(make_tree({}));
    known_trees.push_back(make_tree({{0, 0}}));
    for (next_line(); !accept("end"); next_line()) {
        require(records.contains(next_word), "expected a record");
        records.at(read_word())();
    }
    require(!claims.empty(), "there is no claim");
    require(read_number() == claims.size(), "the number of claims is wrong");
    require(!try_next_line(), "there is text after the end");
}

}  // namespace

int main(int count, char** /*arguments*/) {
    if (count > 1) {
        std::cerr << "usage: check_certificate < CERTIFICATE\n";
        return 2;
    }
    std::ios::sync_with_stdio(false);
    try {
        check_certificate();
    } catch (const std::exception& fault) {
        std::cerr << "check_certificate: line " << std::max<size_t>(line_number, 1) << ": " << fault.what() << '\n';
        return 1;
    }
    for (const std::string& claim : claims) std::cout << "proved: " << claim << '\n';
    return std::cout.flush() ? 0 : 1;
}
