"""Rebuilds a shipped network from nothing, by plain runs on one thread.

The first run solves the starts on the plane, from no network. That teaches large positions, but meets each small one
only once. So short runs follow, each with an empty store and the network so far, on starts and random openings, on the
plane and on surfaces.
"""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import click

from sprouts import jobs
from sprouts.solver_core import Game, networks

MEMORY = 4 << 30
SURFACES = (1, -1, -2)
SHORT_SECONDS, SHORT_TARGETS = 4, 100


class Sizes(NamedTuple):
    """The spots of starts, and of those that openings are played from."""

    starts: range
    openings: range


LAST_START = {False: 38, True: 22}
# On the plane and on surfaces, by whether play is misère.
SIZES = {
    False: (Sizes(range(12, 28), range(12, 24)), Sizes(range(8, 22), range(8, 18))),
    True: (Sizes(range(10, 18), range(10, 16)), Sizes(range(7, 16), range(7, 13))),
}


def short_targets(misere: bool, rng: Random) -> Iterator[str]:
    """A third are on surfaces, and one in six is a start."""
    game, (plane, others) = Game("sprouts", misere), SIZES[misere]
    for _ in range(SHORT_TARGETS):
        sizes, surface = (others, rng.choice(SURFACES)) if rng.random() < 1 / 3 else (plane, 0)
        moves = 0 if rng.random() < 1 / 6 else rng.randint(1, 4)
        position = game.start(rng.choice(sizes.openings if moves else sizes.starts), surface)
        for _ in range(moves):
            position = rng.choice([child for child in game.moves(position) if "+" not in child.text])
        yield position.text


@click.command(help=__doc__)
@click.option("--misere", is_flag=True)
@click.option("--runs", default=60, help="How many short runs.")
@click.option("--output", type=Path, help="Where to write the network, in place of the shipped one.")
def main(misere: bool, runs: int, output: Path | None) -> None:
    logging.disable(logging.WARNING)  # An opening that has used up its surface is not planar, which is no fault.
    rules, rng, output = jobs.Rules(misere=misere), Random(f"training {misere}"), output or networks.path_for(misere)

    def run(targets: list[str], network: str | Path, seconds: float | None) -> None:
        resources = jobs.Resources(threads=1, memory=MEMORY, time_limit=seconds)
        with tempfile.TemporaryDirectory() as db:
            results = jobs.solve(targets, rules, resources, db=db, network=network).results
            expansions = sum(result.expansions for result in results)
            if jobs.networks(db):
                made = jobs.export_network(output, rules, db=db, overwrite=True)
                click.echo(f"{expansions:,} expansions: generation {made.generation}, {made.examples:,} examples")

    run([f"1-{LAST_START[misere]}"], "none", None)
    for _ in range(runs):
        run(list(short_targets(misere, rng)), output, SHORT_SECONDS)


if __name__ == "__main__":
    main()
