"""A store of real facts, for the rows that export and import."""

import math
from pathlib import Path

from sprouts.cluster.store import FactTable, Store
from sprouts.solver_core import Flag, Game, Solver, unpack_facts

# No search of a few million facts finishes this start.
SPOTS = 63


def fill(db: Path, count: int) -> None:
    """Stores the first `count` facts that a search proves."""
    game = Game("sprouts", False)
    solver, ((node,), heap) = Solver(game, 1 << 30, 1, 0), game.sum_of(game.start(SPOTS))
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        while table.count() < count:
            solver.search(node, heap, 5_000, math.inf, 0, Flag())
            solver.drain_proof()
            table.add(unpack_facts(solver.drain())[: count - table.count()])
            table.commit()
