// Searches in both plays on two tables that hear each other, with four threads each. One table is nearly full, so it
// evicts in mid-search. It is for ThreadSanitizer, which cannot run inside an ordinary Python.
#include <iostream>

#include "solver/solver.hpp"

namespace {

// Nearly fills the table with made-up lands that are worth more than most of the search's own entries.
void crowd(sprouts::Solver& solver) {
    uint64_t count = 0;
    const auto add_land = [&] {
        std::string key(40, '\3');
        for (size_t corner = 0; corner + 1 < key.size(); ++corner)
            key[corner] = static_cast<char>((count >> corner & 1) * 4);
        std::string batch;
        const auto work = std::bit_cast<uint32_t>(10'000.0F);
        sprouts::Item{{.kind = sprouts::Item::Kind::entry, .work = work}, key, {}}.append_to(batch);
        solver.learn(batch);
        ++count;
    };
    while (solver.cache_stats().table_evictions == 0) add_land();
    // That eviction took a third of them.
    for (const uint64_t full = count + count / 3; count + 500 < full;) add_land();
}

// Whether the start has this outcome, found in spite of evictions.
bool agrees(int spots, bool misere, bool first_player_wins) {
    sprouts::Game game("sprouts", misere);
    const sprouts::SearchParameters parameters = sprouts::SearchParameters::defaults(misere);
    sprouts::Solver first(game, sprouts::kMinMemory, 4, 0, nullptr, parameters);
    sprouts::Solver second(game, sprouts::kMinMemory, 4, 1, nullptr, parameters);
    crowd(first);
    const sprouts::Sum start = game.sum_of(game.start(spots, 0, 2));
    const sprouts::Flag stop{false};
    const std::array couples{sprouts::Solver::Couple{start.parts.front(), start.offset}};
    for (uint32_t seat = 0;; seat ^= 1) {
        sprouts::Solver& own = seat == 0 ? first : second;
        own.search(couples, {2000, 1e9, 1}, {{seat, 2}, true}, stop);
        const uint32_t wins = own.state(start.parts.front(), start.offset).wins;
        if (sprouts::is_settled(wins, start.offset)) {
            const bool won = (wins & sprouts::win_at(start.offset)) != 0;
            return won == first_player_wins && first.cache_stats().table_evictions > 1;
        }
        (seat == 0 ? second : first)
            .learn(own.tell(SIZE_MAX) + own.drain() + own.checkpoint(0, 2, 10'000) + own.caches(10'000));
    }
}

}  // namespace

int main() {
    const bool right = agrees(13, false, false) && agrees(10, true, true);
    std::cout << (right ? "threads agree with the published outcomes\n"
                        : "WRONG OUTCOME, or no eviction in mid-search\n");
    return right ? 0 : 1;
}
