"""One side of a paired test. It solves the target on each line of its input, with calls that every release has.

A build that has a learner learns as a run would, and that time counts.
"""

import json
import sys
import time
from collections.abc import Mapping
from typing import NamedTuple

from sprouts import solver_core
from sprouts.solver_core import Flag, Game, Solver

MEMORY, LEARNER_MEMORY = 2 << 30, 512 << 20
LEASE = 5_000  # expansions
FOREVER = 10**12
KEEP_NO_FACTS = 2**32 - 1


class Job(NamedTuple):
    position: str
    misere: bool
    seed: int
    options: Mapping[str, float]
    most_seconds: float
    handicap: float


class Spent(NamedTuple):
    """`won` is None if the search was cut off."""

    won: bool | None
    expansions: int
    cpu_seconds: float


def solve(job: Job) -> Spent:
    """On one thread, from an empty table."""
    game = Game("sprouts", job.misere)
    (node,), heap = game.sum_of(game.read(job.position))
    solver = Solver(game, MEMORY, 1, job.seed, *([job.options] if job.options else []))
    learner = solver_core.Learner(game, LEARNER_MEMORY, job.seed) if hasattr(solver_core, "Learner") else None
    if learner:
        solver.gathers_examples = True
    began, expansions = time.process_time(), 0
    while True:
        lease_began = time.process_time()
        if learner and learner.is_due and learner.train(Flag()):
            solver.use_network(learner.weights())
        expansions += (more := solver.search(node, heap, LEASE, FOREVER, KEEP_NO_FACTS, Flag()))
        if learner:
            learner.add(solver.drain_examples(), more)
        idle_until = lease_began + job.handicap * (time.process_time() - lease_began)
        while time.process_time() < idle_until:
            pass
        wins, spent = solver.state(node, heap)[0], time.process_time() - began
        if spent >= job.most_seconds:
            return Spent(None, expansions, job.most_seconds)
        if wins >> heap & 1 or wins >> 31:
            return Spent(bool(wins >> heap & 1), expansions, spent)


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(solve(Job(*json.loads(line)))), flush=True)
