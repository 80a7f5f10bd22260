// The failures that the core reports to Python.
#pragma once

#include <stdexcept>

namespace sprouts {

struct NotationError : std::invalid_argument {
    using std::invalid_argument::invalid_argument;
};

struct LimitError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct ConflictError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

}  // namespace sprouts
