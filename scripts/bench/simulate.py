"""Solves starts or positions from an empty store on a simulated cluster, with the real coordinator, store and search.

    scripts/benchmark simulate 33 --cores 1 64 1024 --seeds 1 2 3
    scripts/benchmark simulate 33 --cores 8 --threads 1 --machine-cores 2

Each run prints one JSON object, whose `shares` say where the cores' time went.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from bench_support import FOREVER, KEEP_NO_FACTS
from sprouts.cluster.attempt import Attempt
from sprouts.cluster.common.protocol import CoupleId, Setup
from sprouts.cluster.driver import Driver
from sprouts.cluster.store import FactTable, Store
from sprouts.solver_core import Flag, Game
from virtual_cluster import Costs, VirtualPool, add_settings, read_settings


def shares(pool: VirtualPool, root: CoupleId, core_seconds: float, costs: Costs, threads: int) -> dict[str, float]:
    """`locks` is the wait for those. `waiting` is for messages, for a lease's last thread, and for the job to grow."""
    simulator = pool.simulator
    # A cancelled lease was simulated to its end.
    core_seconds = max(core_seconds, simulator.seconds_searching)
    finisher = max(pool.workers, key=lambda worker: worker.solver.state(*root)[0]).solver
    # This takes the steps of kept proofs that its last lease left waiting.
    finisher.search(*root, 1, FOREVER, KEEP_NO_FACTS, Flag())
    proof = simulator.seconds_in_proof(finisher, root.node)
    seconds = {"proof": proof, "duplicates": simulator.seconds_repeating, "keeping": simulator.seconds_keeping}
    seconds["given_up"] = simulator.seconds_searching - sum(seconds.values())
    seconds["locks"] = simulator.seconds_searching * costs.lock_conflicts * (threads - 1)
    seconds["waiting"] = max(0.0, core_seconds - sum(seconds.values()))
    return {name: round(each / core_seconds, 3) for name, each in seconds.items()}


def simulate(target: str, cores: int, seed: int, given: argparse.Namespace) -> dict[str, object]:
    costs, policy = read_settings(given)
    threads = min(cores, given.threads)
    workers, game, began = cores // threads, Game("sprouts", given.misere), time.process_time()
    setup = Setup("sprouts", given.misere, seed, threads, (given.memory << 20) // workers)
    attempt = Attempt(game.start(int(target)) if target.isdecimal() else game.read(target))
    (node,), heap = game.sum_of(attempt.position)
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), write=True) as store:
        table = FactTable(store, setup.game, setup.misere)
        pool = VirtualPool(setup, workers, costs, given.machine_cores)
        driver = Driver(game, table, lambda: pool, policy, clock=lambda: pool.now)
        list(driver.solve(iter([attempt]), lambda: driver.expansions < given.most_expansions))
    return {
        "target": target,
        "misere": given.misere,
        "cores": cores,
        "threads": threads,
        "seed": seed,
        "outcome": attempt.answer.outcome,
        "seconds": round(pool.now, 4),
        "expansions": driver.expansions,
        "workers_used": sum(member.expansions > 0 for member in driver.members.values()),
        "leases": pool.leases,
        "news_bytes": pool.news_bytes,
        "coordinator_busy": round(pool.coordinator_busy / pool.now, 3),
        "shares": shares(pool, CoupleId(node, heap), pool.now * cores, costs, threads),
        "real_cpu_seconds": round(time.process_time() - began, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--misere", action="store_true")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 8, 64])
    parser.add_argument("--threads", type=int, default=64, help="in each worker")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--memory", type=int, default=8192, help="MiB, shared out among the workers")
    parser.add_argument("--machine-cores", type=int, help="for which all the threads take turns")
    parser.add_argument("--most-expansions", type=float, default=float("inf"), help="after which a run is given up")
    add_settings(parser)
    given = parser.parse_args()
    for target in given.targets:
        for cores in given.cores:
            for seed in given.seeds:
                print(json.dumps(simulate(target, cores, seed, given)), flush=True)


if __name__ == "__main__":
    main()
