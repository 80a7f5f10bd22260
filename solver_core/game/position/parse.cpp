#include <algorithm>
#include <array>
#include <string>

#include "base/errors.hpp"
#include "game/position/notation.hpp"

namespace sprouts {
namespace {

// Where a letter must find its partner.
enum Scope : uint8_t { kBoundary, kRegion, kLand };
constexpr std::array<const char*, 3> kScopeNames{"on its boundary", "in its region", "in its land"};

bool is_digit(char symbol) { return symbol >= '0' && symbol <= '9'; }

class Parser {
public:
    Parser(std::string_view text, Variant variant, Position& position)
        : text_(text),
          variant_(variant),
          position_(position),
          terminated_(std::ranges::any_of(text, [](char symbol) { return symbol == '}' || symbol == ']'; })) {}

    bool run(int surface) {
        position_.clear();
        if (peek() == kEndOfText) fail(at_, "the position is empty; write ! for the position with no spots");
        if (peek() != '!') {
            if (terminated_) {
                do land();
                while (peek() != '!' && peek() != kEndOfText);
            } else {
                do land();
                while (accept('+'));
            }
        }
        if (accept('!') && peek() != kEndOfText) fail(at_, "nothing may follow !");
        if (peek() != kEndOfText) unexpected();
        if (surface != 0) {
            if (regions_ != 1 || has_surface_) {
                fail(misfit_, "a surface can be given only for a position of one region with no @");
            }
            position_.regions[0].surface = static_cast<int8_t>(surface);
        }
        return planar_ || curved_ || surface != 0;
    }

private:
    static constexpr int kEndOfText = -1;

    struct Letter {
        char name;
        int number;  // 0 if it has none
        uint32_t at;
        Symbol symbol;
        bool paired;

        [[nodiscard]] std::string text() const {
            return number == 0 ? std::string{name} : name + ('(' + std::to_string(number)) + ')';
        }
    };

    // The letters of one scope, in the order of their first showing. Each takes a life.
    struct Letters {
        std::array<Letter, kMaxLives> all;
        size_t count = 0;

        std::span<Letter> seen() { return std::span(all).first(count); }
    };

    [[noreturn]] static void fail(size_t at, const std::string& reason) {
        throw NotationError("column " + std::to_string(at + 1) + ": " + reason);
    }

    [[noreturn]] void unexpected() {
        const int symbol = peek();
        if (symbol == kEndOfText) fail(at_, "the position ends where a spot was expected");
        if (symbol < ' ' || symbol > '~') fail(at_, "this character is not part of the notation");
        const std::string quoted = {'\'', static_cast<char>(symbol), '\''};
        if (symbol == '*') fail(at_, "only the digit 0 (zero) takes a count with *");
        if (std::string_view(".|+!@{}]").find(static_cast<char>(symbol)) == std::string_view::npos) {
            fail(at_, quoted + " is not expected here; a spot is 0, 1, 2, 3 or a letter");
        }
        fail(at_, quoted + " is out of place");
    }

    int peek() {
        for (; at_ < text_.size(); ++at_) {
            const int symbol = static_cast<uint8_t>(text_[at_]);
            if (symbol > ' ' || (symbol != ' ' && symbol != '\t' && symbol != '\r' && symbol != '\n')) return symbol;
        }
        return kEndOfText;
    }

    bool accept(char symbol) {
        const bool found = peek() == symbol;
        at_ += static_cast<size_t>(found);
        return found;
    }

    void expect(char symbol, std::string_view role) {
        if (!accept(symbol)) fail(at_, (std::string("expected '") + symbol + "' ").append(role));
    }

    int number(const char* what, int least, int most) {
        peek();
        const size_t begin = at_;
        int value = 0;
        for (; at_ < text_.size() && is_digit(text_[at_]); ++at_)
            value = std::min(10 * value + (text_[at_] - '0'), most + 1);
        if (at_ == begin || value < least)
            fail(begin, std::string("expected ") + what + ", from " + std::to_string(least) + " up");
        if (value > most) fail(begin, what + (" is over the limit of " + std::to_string(most)));
        return value;
    }

    // GLOP 1 ends each boundary, region and land with a mark of its own, where GLOP 2 only separates them.
    void land() {
        do region();
        while (terminated_ ? peek() != ']' && peek() != '!' && peek() != kEndOfText : accept('|'));
        if (terminated_) expect(']', "to end the land");
        close(kLand);
    }

    void region() {
        if (++regions_ == 2 && !has_surface_) misfit_ = at_;
        Region& region = position_.open_region(0, 0);
        if (terminated_) {
            do boundary(region);
            while (accept('.') && peek() != '}' && peek() != '{');
        } else {
            do boundary(region);
            while (accept('.'));
        }
        if (accept(terminated_ ? '{' : '@')) {
            if (regions_ == 1) misfit_ = at_ - 1;
            const int sign = accept('-') ? -1 : 1;
            region.surface = static_cast<int8_t>(sign * number("the genus", 0, kMaxGenus));
            has_surface_ = true;
            curved_ |= region.surface != 0;
        }
        if (terminated_) expect('}', "to end the region");
        close(kRegion);
        if (region.zeros > 0 || position_.size.corners > region.begin) position_.touch(position_.close_region());
    }

    void boundary(Region& region) {
        const int begin = position_.size.corners;
        if (peek() == '0') {
            const size_t at = at_++;
            const int count = accept('*') ? number("the count of spots", 0, kMaxSpots) : 1;
            require_sprouts(at);
            zeros_ += count;
            if (zeros_ > kMaxSpots) fail(at, "over the limit of " + std::to_string(kMaxSpots) + " isolated spots");
            add_lives(at, 3 * count);
            region.zeros = static_cast<uint8_t>(region.zeros + count);
            if (is_spot(peek())) fail(at, "an isolated spot 0 is a boundary of its own; separate it with '.'");
            return;
        }
        if (!is_spot(peek())) unexpected();
        while (is_spot(peek())) spot();
        if (peek() == '*') unexpected();
        close(kBoundary);
        check_nesting(begin);
        position_.close_boundary();
    }

    static bool is_spot(int symbol) {
        return (symbol >= '0' && symbol <= '3') || (symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z');
    }

    void spot() {
        const size_t at = at_;
        const char symbol = text_[at_++];
        if (symbol == '0') fail(at, "an isolated spot 0 is a boundary of its own; separate it with '.'");
        if (symbol == '3') return;
        if (symbol != '2') require_sprouts(at);
        if (is_digit(symbol)) {
            add_lives(at, '3' - symbol);
            position_.push(symbol == '1' ? kOne : kTwo);
            return;
        }
        int its_number = 0;
        if (symbol == 'm' || symbol == 'n' || symbol == 'Z') {
            expect('(', std::string("and a number after ") + symbol);
            its_number = number("the letter's number", 1, 1'000'000);
            expect(')', "after the letter's number");
        }
        const Scope scope = symbol <= 'Z' ? kLand : symbol <= 'm' ? kBoundary : kRegion;
        Letters& letters = letters_[scope];
        for (Letter& letter : letters.seen()) {
            if (letter.name != symbol || letter.number != its_number) continue;
            if (letter.paired) fail(at, letter.text() + " shows three times " + kScopeNames[scope]);
            letter.paired = true;
            position_.push(partner(letter.symbol));
            return;
        }
        add_lives(at, 1);
        const Symbol fresh = position_.new_letter();
        letters.all[letters.count++] = {symbol, its_number, static_cast<uint32_t>(at), fresh, false};
        position_.push(fresh);
    }

    void require_sprouts(size_t at) const {
        if (variant_ == Variant::brussels) fail(at, "Brussels Sprouts has only arms, each written 2");
    }

    void add_lives(size_t at, int lives) {
        lives_ += lives;
        if (lives_ > kMaxLives) fail(at, "over the limit of " + std::to_string(kMaxLives) + " lives");
    }

    void close(Scope scope) {
        for (const Letter& letter : letters_[scope].seen()) {
            if (letter.paired) continue;
            // If a stray character cut the scope short, that is the cause and not the letter.
            const std::string_view marks = terminated_ ? ".{}]!" : ".|+@!";
            if (peek() != kEndOfText && marks.find(static_cast<char>(peek())) == std::string_view::npos) unexpected();
            fail(letter.at, letter.text() + " shows only once " + kScopeNames[scope] + "; a letter shows twice");
        }
        letters_[scope].count = 0;
    }

    // In the plane, a letter that shows twice in a region is on one boundary, and such pairs nest like brackets.
    void check_nesting(int begin) {
        const auto symbols = std::span(position_.corners).subspan(begin, position_.size.corners - begin);
        std::array<Symbol, Position::kMaxCorners> open;
        size_t depth = 0;
        for (const Symbol symbol : symbols) {
            if (!position_.is_inner(symbol)) continue;
            if (depth > 0 && open[depth - 1] == partner(symbol)) {
                --depth;
            } else {
                open[depth++] = symbol;
            }
        }
        planar_ &= depth == 0;
    }

    std::string_view text_;
    Variant variant_;
    Position& position_;
    bool terminated_;
    size_t at_ = 0;
    std::array<Letters, 3> letters_;
    int lives_ = 0;
    int zeros_ = 0;
    int regions_ = 0;
    size_t misfit_ = 0;  // the first thing that rules out a surface from outside the text
    bool has_surface_ = false;
    bool curved_ = false;
    bool planar_ = true;
};

}  // namespace

bool parse(std::string_view text, int surface, Variant variant, Position& position) {
    if (text.size() > kMaxTextBytes) {
        throw NotationError("column " + std::to_string(kMaxTextBytes + 1) + ": over the limit of 64 KiB of text");
    }
    return Parser(text, variant, position).run(surface);
}

}  // namespace sprouts
