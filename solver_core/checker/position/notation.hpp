// Positions as text, in the notation of GLOP 2 and SPOTS.
#pragma once

#include <string>
#include <string_view>

#include "checker/position/land.hpp"

namespace checker {

// Replaces `lands` by those of a text, reduced. Throws Refusal, with the column and the cause.
void parse(std::string_view text, Game game, Lands& lands);

std::string spell(const Land& land);

}  // namespace checker
