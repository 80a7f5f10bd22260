"""Runs a fixed set of searches on one thread, and fails unless their expansions come to the pinned total.

The total is the same on every machine. A change that is only for speed leaves it as it is. One that alters the search
sets PINNED to the new total, and its commit gives both, with a paired test.
"""

import sys

from bench_support import FOREVER, KEEP_NO_FACTS, print_header, print_row
from sprouts.solver_core import Flag, Game, Solver

PINNED = 47_430
# Game, misère, surface, and the starts to search in turn with one table.
CASES = [
    ("sprouts", False, 0, range(1, 21)),
    ("sprouts", False, 0, [23]),
    ("sprouts", True, 0, range(1, 15)),
    ("sprouts", False, 1, range(1, 9)),
    ("sprouts", False, -1, range(1, 8)),
    ("arrows", False, 0, range(1, 7)),
]


def expansions(name: str, misere: bool, surface: int, starts: range | list[int]) -> int:
    game = Game(name, misere)
    solver = Solver(game, 256 << 20, 1, 0)
    sums = [game.sum_of(game.start(spots, surface)) for spots in starts]
    couples = [(node, heap) for parts, heap in sums for node in parts]
    # A search that has become far worse is cut short, and still fails.
    return sum(solver.search(node, heap, 2 * PINNED, FOREVER, KEEP_NO_FACTS, Flag()) for node, heap in couples)


def main() -> None:
    print_header("game", "play", "surface", "starts", "expansions")
    total = 0
    for name, misere, surface, starts in CASES:
        total += (spent := expansions(name, misere, surface, starts))
        span = "-".join(map(str, dict.fromkeys([starts[0], starts[-1]])))
        print_row(name, "misère" if misere else "normal", surface, span, f"{spent:,}")
    print(f"\nsignature: {total:,} expansions; pinned: {PINNED:,}")
    if total != PINNED:
        sys.exit("the search has changed")


if __name__ == "__main__":
    main()
