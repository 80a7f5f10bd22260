// Turns a proof of Sprouts into a certificate, as docs/certificate.md specifies it. Nothing here is trusted.
//
// It plays each fact's moves and replies with the checker's own FactIndex, and writes down what that does. Facts go in
// order of measure, so each comes after all that it rests on.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "checker/check.hpp"

namespace certifier {

struct Job {
    checker::Rules rules;
    const std::vector<checker::Rewrite>& rewrites;
    const checker::Statements& facts;
    const checker::Statements& claims;
    size_t memory;
    std::function<void(const std::string&)> write;  // takes the text, a piece at a time
    std::function<void(size_t)> report;             // called many times a second, with the number of facts done
};

// False, with the text unfinished, if the checker would not accept the proof. Either call of the job may throw.
bool certify(const Job& job);

}  // namespace certifier
