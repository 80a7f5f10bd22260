"""Endless, seeded lists of targets. Every fourth is a whole start, and the others lie a few random moves from one.

Tune on `tuning`. Keep `unseen` for judging: its starts are on surfaces that the shipped networks were not trained on,
and its openings are drawn by a seed of their own, so that no search for training or tuning has been asked for them.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from typing import NamedTuple

from sprouts.solver_core import Game


class Sizes(NamedTuple):
    starts: range
    surfaces: Sequence[int]
    openings: range  # the starts that random moves are played from


# By the set's name and whether the play is misère.
SIZES = {
    ("tuning", False): Sizes(range(15, 28), [0], range(17, 22)),
    ("tuning", True): Sizes(range(12, 18), [0], range(12, 15)),
    ("unseen", False): Sizes(range(11, 16), [2, -3, -4], range(22, 27)),
    ("unseen", True): Sizes(range(9, 12), [2, -3, -4], range(15, 18)),
}


def targets(name: str, misere: bool) -> Iterator[str]:
    """Positions of one node each."""
    game, sizes, rng = Game("sprouts", misere), SIZES[name, misere], Random(f"{name} {misere}")
    for number in count():
        if number % 4 == 0:
            yield game.start(rng.choice(sizes.starts), rng.choice(sizes.surfaces)).text
            continue
        position = game.start(rng.choice(sizes.openings))
        for _ in range(rng.randint(1, 4)):
            position = rng.choice([child for child in game.moves(position) if "+" not in child.text])
        yield position.text
