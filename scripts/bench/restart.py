"""Times a stop with a full table, and then the feeding of a new worker from the checkpoint and a large store.

scripts/benchmark restart --table 16384 --facts 30000000
scripts/benchmark restart --table 1024 --facts 30000000 --misere

The table's entries are made up. The store's facts are real ones, repeated, since most of the time goes to their keys.
"""

import argparse
import math
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from bench_support import print_header, print_row
from sprouts.cluster.attempt import Attempt
from sprouts.cluster.common.protocol import Setup
from sprouts.cluster.driver import Driver
from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.workers.pool import LocalPool
from sprouts.solver_core import Flag, Solver, unpack_facts

# An item of news with a key of 40 bytes: see solver_core/base/facts.hpp.
ITEM = np.dtype([("size", "u4"), ("tail", "u2"), ("kind", "u2"), ("wins", "u4"), ("work", "f4"), ("key", "u8", 5)])
ITEMS_AT_ONCE, SPOTS = 1 << 19, 60


def fill_table(solver: Solver, size: int) -> int:
    """Gives the number of entries."""
    items, rng, count = np.zeros(ITEMS_AT_ONCE, ITEM), np.random.default_rng(0), 0
    items["wins"], items["size"], items["kind"] = 1, 40, 1
    while solver.memory_used < size and not solver.cache_stats["table_evictions"]:
        items["key"][:, 0], items["work"] = rng.integers(2**63, size=len(items)), 1 / (1 - rng.random(len(items)))
        solver.learn(items.tobytes())
        count += len(items)
    return count


def fill_store(table: FactTable, count: int) -> None:
    game = table.game
    solver, ((node,), heap) = Solver(game, 256 << 20, 1, 0), game.sum_of(game.start(17 if game.misere else 45))
    solver.search(node, heap, 50_000, math.inf, 1, Flag())
    facts = solver.drain()
    for _ in range(math.ceil(count / len(unpack_facts(facts)))):
        table.appended.add(facts)
    table.commit()


def time_stop(table: FactTable, setup: Setup, size: int) -> float:
    pool, stops = LocalPool(setup), []
    driver = Driver(table.game, table, lambda: pool)

    def fill_and_stop() -> bool:
        if driver.expansions:
            # The worker's own thread does this, after the lease that it has.
            driver.expansions = pool._thread.submit(fill_table, pool._worker._solver, size).result()
            stops.append(time.monotonic())
        return not stops

    with closing(driver):
        list(driver.solve(iter([Attempt(table.game.start(SPOTS))]), fill_and_stop))
    if not any(table.store.path.glob("checkpoints/*")):
        raise SystemExit("the stop saved no checkpoint")
    return time.monotonic() - stops[0]


def time_feeding(table: FactTable, setup: Setup) -> float:
    driver, began = Driver(table.game, table, lambda: LocalPool(setup)), time.monotonic()
    fed: list[float] = []

    def is_feeding() -> bool:
        if (member := driver.members.get(0)) and member.feed.done:
            fed.append(time.monotonic())
        return not fed

    with closing(driver):
        list(driver.solve(iter([Attempt(table.game.start(SPOTS))]), is_feeding))
    return fed[0] - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--table", type=int, default=16384, help="MiB in use")
    parser.add_argument("--memory", type=int, default=32768, help="MiB that the worker is given")
    parser.add_argument("--facts", type=int, default=30_000_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--misere", action="store_true")
    given = parser.parse_args()
    setup = Setup("sprouts", given.misere, 0, given.threads, given.memory << 20)
    with tempfile.TemporaryDirectory() as folder:
        with Store(Path(folder), write=True) as store:
            stopping = time_stop(FactTable(store, "sprouts", given.misere), setup, given.table << 20)
            fill_store(FactTable(store, "sprouts", given.misere), given.facts)
        with Store(Path(folder), write=True) as store:
            feeding = time_feeding(FactTable(store, "sprouts", given.misere), setup)
    print_header("table, MiB", "stopping, s", "facts in the store", "feeding a new worker, s")
    print_row(f"{given.table:,}", f"{stopping:.0f}", f"{given.facts:,}", f"{feeding:.0f}")


if __name__ == "__main__":
    main()
