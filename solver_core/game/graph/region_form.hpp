// The form of a region: its spelling with no names for the spots that it shares with other regions, its ports.
//
//     0*2.1aAa.B     zeros 2, surface 0;  1  open  port  close 0, end;  port, end
//
// The first word has the isolated spots and the surface. Each other word is a corner: twice its code, plus one if it
// ends a boundary. Of all the ways to read a region, the least form stands for it, and the readings that tie with that
// are the region's symmetries.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "game/position/position.hpp"

namespace sprouts {

using Form = std::vector<uint16_t>;

namespace form {
// Codes 0 and 1 are the symbols kTwo and kOne.
constexpr unsigned kPort = 2;
constexpr unsigned kOpen = 3;   // a letter with both ends in the region
constexpr unsigned kClose = 4;  // plus the number of such letters that opened before it
}  // namespace form

// A region with more symmetries is rare. The extra ones are ignored, so its land may get several keys.
constexpr size_t kMostSymmetries = 64;

// Appends a region, unpainted, whose ports are these symbols.
int write_form(Position& position, std::span<const uint16_t> form, std::span<const Symbol> ports);

class FormReader {
public:
    // These two give their results by the calls below. For the second, the region must be painted.
    void read_as_written(const Position& position, int region);
    void read_least(const Position& position, int region);

    [[nodiscard]] const Form& form() const { return form_; }
    [[nodiscard]] const std::vector<Symbol>& ports() const { return ports_; }
    // The ports in each distinct order that gives the least form.
    [[nodiscard]] const std::vector<std::vector<Symbol>>& port_orders() const { return port_orders_; }

private:
    struct Reading {
        int boundary;
        int start;
        int step;
    };

    struct Sizes {
        size_t form;
        size_t ports;
        size_t closers;
    };

    void begin(const Position& position, int region);
    void append(Reading reading);
    void take_back(Sizes sizes);
    [[nodiscard]] Sizes sizes() const { return {form_.size(), ports_.size(), closers_.size()}; }
    void try_boundaries(int step);
    std::vector<Reading> least_readings(int step);
    void note_whole_form();

    const Position* position_ = nullptr;
    int region_ = 0;
    Form form_;
    std::vector<Symbol> ports_;
    std::vector<Symbol> closers_;                            // of the inner letters, in the order that they opened
    std::array<uint16_t, Position::kMaxSymbols> numbers_{};  // a symbol's place in `closers_`, if it is there
    std::vector<int> unread_;                                // boundaries
    size_t forms_left_ = 0;
    Form least_;
    std::vector<std::vector<Symbol>> port_orders_;
};

}  // namespace sprouts
