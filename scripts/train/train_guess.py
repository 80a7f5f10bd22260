"""Rebuilds a shipped network from nothing but the solver's own searches. It needs the `train` extra.

    .venv/bin/python scripts/train/train_guess.py
    .venv/bin/python scripts/train/train_guess.py --misere --guided --db misere.db

The first round searches with no network, unless `--guided` is given. Each later one searches larger starts with the
network so far, and then trains a new one on the examples of all the rounds. No round starts from 33, 39, 43 or 53
spots, nor from 36, 42 or 46, whose proofs hold those: the benchmarks measure on them.
"""

import random
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from network import SHAPES
from sprouts.cluster.store import FactTable, Feed, Store
from sprouts.solver_core import Flag, Game, Node, Solver, masks, networks, unpack_facts
from trainer import EXAMPLE, Examples, Trainer

MEMORY = 6 << 30
FOREVER = 1e9
# An option that a search gave up after this much work is then solved, to learn what it would have cost.
LEAST_DETOUR = 100
# Searches meet few positions with many isolated spots, yet those decide what a large search costs. So some facts of
# this much work, with 4 or more such spots in a region, are solved again with six spots more.
LIFTED_WORK = range(4, 100)
LIFTED_SPOTS = re.compile(r"(?<=0\*)[4-7]\b")
LIFTED_BUDGET = 5_000
MOST_STORED_LIVES = 1_000
# A store has few wins. So the children of its facts of this much work are examples too, of positions that are not lost.
PARENT_WORK = 30
# More passes over the examples make a network that is surer, and worse on new positions.
EPOCHS = 2.5
LEAST_SAMPLES = 300_000


class Round(NamedTuple):
    # Each list of starts is searched in turn with one table.
    lists: Sequence[Sequence[int]]
    # The expansions for each start, and in all for the options that its search gave up.
    budget: int
    # The expansions for lifted facts, after the first list.
    lifting: int = 0


NORMAL_ROUNDS = [
    Round([range(1, 21)], 50_000),
    Round([range(1, 27), [15], [18]], 100_000),
    Round([[*range(1, 33), 34, 35], [14], [20], [23]], 200_000),
    Round([[*range(1, 33), 34, 35, 37, 38, 40, 41, 44, 47, 50], [15], [18], [22]], 350_000),
]
MISERE_ROUNDS = [
    Round([range(1, 15)], 60_000, 100_000),
    Round([range(1, 18)], 100_000, 400_000),
    Round([range(1, 24)], 1_500_000, 700_000),
]


def search(solver: Solver, node: Node, heap: int, budget: int) -> tuple[int, bool]:
    """The expansions, and whether the couple is settled."""
    spent = solver.search(node, heap, budget, FOREVER, LIFTED_WORK.start, Flag())
    won, _ = masks.fold([solver.state(node, heap)[0]], heap)
    return spent, won is not None


def solve_detours(solver: Solver, node: Node, heap: int, budget: int) -> None:
    """Finishes options that the search gave up although they looked lost, the least worked first."""
    _, detours = solver.waste(node, heap)
    open_ones = [(work, option, its_heap) for option, its_heap, _, work, odds in detours if 0.5 < odds < 1]
    left = budget
    for work, option, its_heap in sorted(open_ones):
        if work >= LEAST_DETOUR and left > 0:
            left -= search(solver, option, its_heap, budget // 16)[0]


def solve_lifted(game: Game, solver: Solver, budget: int) -> None:
    """Finds the values of larger analogues of the facts so far."""
    facts = [
        fact
        for fact in unpack_facts(solver.drain(), 0)
        if fact.work in LIFTED_WORK and masks.value_of(fact.wins) is not None
    ]
    random.Random(0).shuffle(facts)
    for fact in facts:
        if budget <= 0:
            return
        text, lifted = LIFTED_SPOTS.subn(lambda spots: str(int(spots[0]) + 6), game.spell(fact.node), count=1)
        for node in game.sum_of(game.read(text)).parts if lifted else ():
            for heap in (0, 1):
                budget -= search(solver, node, heap, LIFTED_BUDGET)[0]


def as_examples(rows: bytes, features: bytes) -> Examples:
    return Examples(np.frombuffer(rows, EXAMPLE), np.frombuffer(features, "<u4"))


def gather(
    game: Game, weights: bytes, starts: Sequence[int], budget: int, seed: int, lifting: int
) -> Iterator[Examples]:
    solver = Solver(game, MEMORY, 1, seed, network=weights)
    for spots in starts:
        parts, heap = game.sum_of(game.start(spots))
        for node in parts:
            solver.start_trace()
            spent, settled = search(solver, node, heap, budget)
            if spent >= 1_000:
                click.echo(f"  {spots} spots: {spent:,} expansions{'' if settled else ', unfinished'}")
            if settled:
                solve_detours(solver, node, heap, min(2 * spent, budget))
            yield as_examples(*solver.examples())
    solver.start_trace()
    solve_lifted(game, solver, lifting)
    yield as_examples(*solver.examples())


def stored_examples(game: Game, db: Path) -> Iterator[Examples]:
    """Of the facts that a worker would be fed from this store: the costliest first, and those of the kept proofs."""
    solver = Solver(game, MEMORY, 1, 0)  # whose installed network picks the children
    with Store(db) as store:
        feed = Feed(FactTable(store, "sprouts", game.misere), MEMORY, skip_new=False)
        feed.aim(MOST_STORED_LIVES)
        while not feed.done:
            yield as_examples(*solver.examples_of(feed.next_facts() + feed.next_proofs(), PARENT_WORK))


@click.command(help=__doc__)
@click.option("--misere", is_flag=True)
@click.option("--output", type=Path, help="Where to write the network, in place of the installed one.")
@click.option("--rounds", type=click.IntRange(1), help="Stop after this many rounds.")
@click.option("--guided", is_flag=True, help="Only the last round, searching with the installed network.")
@click.option("--db", type=click.Path(exists=True, path_type=Path), help="Also learn the values in this store.")
def main(misere: bool, output: Path | None, rounds: int | None, guided: bool, db: Path | None) -> None:
    game, began = Game("sprouts", misere), time.process_time()
    gathered = list(stored_examples(game, db)) if db else []
    plan = (MISERE_ROUNDS if misere else NORMAL_ROUNDS)[:rounds]
    weights, plan = (networks.installed(misere), plan[-1:]) if guided else (b"", plan)
    for number, (lists, budget, lifting) in enumerate(plan, 1):
        for place, starts in enumerate(lists):
            gathered += gather(game, weights, starts, budget, 100 + number, 0 if place else lifting)
        examples = Examples(*map(np.concatenate, zip(*gathered, strict=True)))
        trainer, samples = Trainer(SHAPES[misere], examples), max(round(EPOCHS * len(examples.rows)), LEAST_SAMPLES)
        losses = ", ".join(f"{name} {loss:.3f}" for name, loss in trainer.train(samples)._asdict().items())
        weights = trainer.network.rounded()
        click.echo(f"round {number}: {len(examples.rows):,} examples; {losses}; {time.process_time() - began:.0f} s")
    networks.write(output or networks.path_for(misere), weights)


if __name__ == "__main__":
    main()
