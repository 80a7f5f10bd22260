"""The subgoals of the tuning suite. Each is solved on one thread, by a new table that knows the small starts."""

import csv
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bench_support import FOREVER, KEEP_NO_FACTS
from sprouts.solver_core import Flag, Game, Node, Solver

MEMORY = 4 << 30
LAST_SMALL_START = {False: 26, True: 16}


class Subgoal(NamedTuple):
    position: str
    heap: int


class Spent(NamedTuple):
    expansions: int
    cpu_seconds: float


def read_subgoals(misere: bool, half: str) -> list[Subgoal]:
    with Path(__file__).with_name("suite.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    play = "misere" if misere else "normal"
    return [Subgoal(row["position"], int(row["heap"])) for row in rows if (row["play"], row["half"]) == (play, half)]


class Bench:
    def __init__(self, misere: bool) -> None:
        self.game = Game("sprouts", misere)
        solver = Solver(self.game, MEMORY, 1, 0)
        for spots in range(1, LAST_SMALL_START[misere] + 1):
            nodes, heap = self.game.sum_of(self.game.start(spots))
            for node in nodes:
                solver.search(node, heap, FOREVER, FOREVER, 1, Flag())
        self._facts = solver.drain()

    def couple(self, subgoal: Subgoal) -> tuple[Node, int]:
        (node,), offset = self.game.sum_of(self.game.read(subgoal.position))
        return node, subgoal.heap ^ offset

    def solver(self, seed: int, *options: Mapping[str, float]) -> Solver:
        solver = Solver(self.game, MEMORY, 1, seed, *options)
        solver.learn(self._facts)
        return solver

    def solve(self, solver: Solver, subgoal: Subgoal, budget: int) -> Spent:
        began = time.process_time()
        expansions = solver.search(*self.couple(subgoal), budget, FOREVER, KEEP_NO_FACTS, Flag())
        return Spent(expansions, time.process_time() - began)
