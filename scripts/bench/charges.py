"""Measures what the simulated cluster charges: the fields of `Costs`, in virtual_cluster.py.

scripts/benchmark charges steps   # fits each step's CPU time to what it did
scripts/benchmark charges locks   # times every lock of a real search
scripts/benchmark charges ray     # the CPU time of passing leases and news through a private Ray
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from bench_support import FOREVER, KEEP_NO_FACTS
from sprouts import jobs
from sprouts.cluster.attempt import Attempt
from sprouts.cluster.common.protocol import Setup
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.driver import Driver
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs.solving.run import open_pool
from sprouts.solver_core import Flag, Game, Solver
from sprouts.solver_core._core import Simulator, time_locks

# By whether the play is misère.
STARTS = {False: 39, True: 20}
# Leases so short that the coordinator's own cost is all that shows.
SHORT_LEASES = Policy(first_budget=10, budget_by_work=0, lease_cost=0, relay_cost=0, recruiting_work=1)


def search(misere: bool, given: argparse.Namespace, simulator: Simulator | None = None) -> tuple[Solver, float]:
    """The solver, and the seconds that its one thread took."""
    game = Game("sprouts", misere)
    solver, began = Solver(game, 8 << 30, 1, 1), time.monotonic()
    if simulator:
        simulator.adopt(solver)
    (node,), heap = game.sum_of(game.start(STARTS[misere]))
    solver.search(node, heap, given.expansions, FOREVER, KEEP_NO_FACTS, Flag())
    return solver, time.monotonic() - began


def steps(given: argparse.Namespace) -> None:
    simulator = Simulator(None)
    for misere in STARTS:
        search(misere, given, simulator)
    charges = np.linalg.solve(simulator.count_products, simulator.timed_counts)
    for name, seconds in zip(("expansion", "move", "misere_child", "surveyed_option"), charges, strict=True):
        print(f"{name}: {seconds:.3g}")


def locks(given: argparse.Namespace) -> None:
    """Threads queue for a lock once their shares of it add up to one, so the busiest lock bounds their number."""
    time_locks()
    for misere in STARTS:
        solver, seconds = search(misere, given)
        shares = np.array(solver.locks_held()) / seconds
        print(f"{'misère' if misere else 'normal'}: lock_conflicts {shares @ shares:.2g}")
        print(f"  all {len(shares)} locks are held for {shares.sum():.1%} of the time")
        print(f"  the busiest for {shares.max():.2%}, which {1 / shares.max():,.0f} threads would fill")


def ray(given: argparse.Namespace) -> None:
    """The run's child that is connected to Ray works beside the run, and is the busier of the two."""
    game, setup = Game("sprouts", False), Setup("sprouts", False, 0, 1, 64 << 20)
    readings: list[tuple[int, float, float]] = []

    def keep_going() -> bool:
        if driver.reports >= (len(readings) + 1) * given.leases:
            child = next(each for each in psutil.Process().children() if "serve" in " ".join(each.cmdline()))
            readings.append((driver.reports, time.process_time(), sum(child.cpu_times()[:2])))
        return len(readings) < 2

    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), write=True) as store:
        table = FactTable(store, "sprouts", False)
        driver = Driver(game, table, lambda: open_pool(setup, jobs.Resources(workers=given.workers)), SHORT_LEASES)
        try:
            list(driver.solve(iter([Attempt(game.start(STARTS[False]))]), keep_going))
        finally:
            driver.close()
    leases, own, childs = np.subtract(readings[1], readings[0])
    print(f"lease: {childs / leases:.2g}, and the run itself {own / leases:.2g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["steps", "locks", "ray"])
    parser.add_argument("--expansions", type=int, default=300_000, help="in each play")
    parser.add_argument("--leases", type=int, default=1_000, help="to warm up, and as many to measure")
    parser.add_argument("--workers", type=int, default=16)
    given = parser.parse_args()
    {"steps": steps, "locks": locks, "ray": ray}[given.measure](given)


if __name__ == "__main__":
    main()
