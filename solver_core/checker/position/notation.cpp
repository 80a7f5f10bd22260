#include "checker/position/notation.hpp"

#include <array>
#include <map>

#include "checker/position/reducer.hpp"

namespace checker {
namespace {

// A letter pairs up within one of these.
enum Scope : uint8_t { kBoundary, kRegion, kLand };

struct Alphabet {
    std::string_view letters;
    char numbered;  // as in m(1), for when the letters run out
};

constexpr std::array<Alphabet, 3> kAlphabets{
    {{"abcdefghijkl", 'm'}, {"zyxwvutsrqpo", 'n'}, {"ABCDEFGHIJKLMNOPQRSTUVWXY", 'Z'}}};

class Parser {
public:
    Parser(std::string_view text, Game game) : text_(text), reducer_(game) {}

    void read(Lands& lands) {
        if (!accept('!')) {
            read_land();
            while (accept('+')) read_land();
            accept('!');
        }
        if (!at_end()) refuse("unexpected character");
        reducer_.split(lands);
    }

private:
    struct Letter {
        int spot;
        int times;
    };

    void read_land() {
        read_region();
        while (accept('|')) read_region();
        close(kLand);
    }

    void read_region() {
        int isolated = read_boundary();
        while (accept('.')) isolated += read_boundary();
        close(kRegion);
        int surface = 0;
        if (accept('@')) surface = accept('-') ? -number(kMostGenus) : number(kMostGenus);
        reducer_.end_region(isolated, surface);
    }

    // Returns the number of isolated spots, if it is a run of those.
    int read_boundary() {
        if (accept('0')) {
            const int isolated = accept('*') ? number(kMostLives) : 1;
            add_lives(3 * isolated, false);
            return isolated;
        }
        int corners = 0;
        while (read_corner()) ++corners;
        if (corners == 0) refuse("expected a spot");
        close(kBoundary);
        reducer_.end_boundary();
        return 0;
    }

    bool read_corner() {
        for (int lives = 0; lives <= 2; ++lives) {
            if (!accept(static_cast<char>('3' - lives))) continue;
            add_lives(lives, lives < 2);
            reducer_.push(reducer_.new_spot(lives));
            return true;
        }
        if (at_end()) return false;
        for (const Scope scope : {kBoundary, kRegion, kLand}) {
            const Alphabet& alphabet = kAlphabets[scope];
            if (alphabet.letters.find(text_[at_]) != std::string_view::npos) {
                // Negative, so that no numbered letter has the same name.
                push_letter(scope, -text_[at_]);
                ++at_;
                return true;
            }
            if (accept(alphabet.numbered)) {
                if (!accept('(')) refuse("expected (");
                push_letter(scope, number(kMostLives));
                if (!accept(')')) refuse("expected )");
                return true;
            }
        }
        return false;
    }

    void push_letter(Scope scope, int name) {
        Letter& letter = letters_[scope][name];
        ++letter.times;
        if (letter.times > 2) refuse("a letter shows three times");
        if (letter.times == 1) {
            add_lives(1, false);
            letter.spot = reducer_.new_spot(1);
        }
        reducer_.push(letter.spot);
    }

    void close(Scope scope) {
        for (const auto& [name, letter] : letters_[scope]) {
            if (letter.times == 1) refuse("a letter shows once");
        }
        letters_[scope].clear();
    }

    void add_lives(int lives, bool is_arm) {
        if (reducer_.game() == Game::brussels && !is_arm) refuse("Brussels Sprouts has only arms, written 2");
        lives_ += lives;
        if (lives_ > kMostLives) refuse("over the limit of " + std::to_string(kMostLives) + " lives");
    }

    int number(int most) {
        const auto at_digit = [&] { return at_ < text_.size() && text_[at_] >= '0' && text_[at_] <= '9'; };
        if (at_end() || !at_digit()) refuse("expected a number");
        int value = 0;
        while (at_digit()) {
            value = 10 * value + (text_[at_] - '0');
            ++at_;
            if (value > most) refuse("a number is over the limit of " + std::to_string(most));
        }
        return value;
    }

    bool at_end() {
        while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t')) ++at_;
        return at_ == text_.size();
    }

    bool accept(char symbol) {
        if (at_end() || text_[at_] != symbol) return false;
        ++at_;
        return true;
    }

    [[noreturn]] void refuse(const std::string& cause) const {
        throw Refusal("column " + std::to_string(at_ + 1) + " of the position: " + cause);
    }

    std::string_view text_;
    size_t at_ = 0;
    int lives_ = 0;
    Reducer reducer_;
    std::array<std::map<int, Letter>, 3> letters_;
};

class Speller {
public:
    explicit Speller(const Land& land) : land_(land), names_(land.corners.size()) {}

    std::string text() {
        std::string regions;
        for (const Region& region : land_.regions) regions += '|' + text_of(region);
        return regions.substr(1);
    }

private:
    std::string text_of(const Region& region) {
        used_[kRegion] = 0;
        std::string boundaries = region.isolated == 0 ? "" : ".0";
        if (region.isolated > 1) boundaries += '*' + std::to_string(region.isolated);
        for (int b = region.begin; b < region.end; ++b) {
            used_[kBoundary] = 0;
            boundaries += '.';
            for (int i = land_.boundaries[b].begin; i < land_.boundaries[b].end; ++i) boundaries += name_at(i);
        }
        return boundaries.substr(1) + (region.surface == 0 ? "" : '@' + std::to_string(region.surface));
    }

    std::string name_at(int i) {
        const Corner& corner = land_.corners[i];
        if (corner.twin == kNone) return corner.lives == 2 ? "1" : "2";
        if (corner.twin < i) return names_[corner.twin];
        Scope scope = land_.region_of(corner.twin) == land_.region_of(i) ? kRegion : kLand;
        if (land_.corners[corner.twin].boundary == corner.boundary) scope = kBoundary;
        const auto& [letters, numbered] = kAlphabets[scope];
        const size_t used = ++used_[scope];
        if (used <= letters.size()) {
            names_[i] = letters.substr(used - 1, 1);
        } else {
            names_[i] = std::string{numbered, '('} + std::to_string(used - letters.size()) + ')';
        }
        return names_[i];
    }

    const Land& land_;
    std::vector<std::string> names_;
    std::array<size_t, 3> used_{};
};

}  // namespace

void parse(std::string_view text, Game game, Lands& lands) { Parser(text, game).read(lands); }

std::string spell(const Land& land) { return Speller(land).text(); }

}  // namespace checker
