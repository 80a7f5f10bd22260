"""Kills runs to check what they leave, or stops them to measure what a stop costs.

scripts/benchmark kill_trials safety 27 --kills 25   # checks each store, then verifies a proof
scripts/benchmark kill_trials stops 27 --kills 5     # expansions, against those of an unbroken run
scripts/benchmark kill_trials stops 39 --kills 10 --seeds 5 --after 38.db --workers 2 2,1,3   # on Ray
"""

import argparse
import math
import multiprocessing
import random
import shutil
import signal
import statistics
import sys
import tempfile
from functools import partial
from itertools import cycle
from operator import truediv
from pathlib import Path
from typing import Any
from unittest.mock import patch

from bench_support import print_header, print_row
from sprouts import jobs
from sprouts.cluster.store import Store

FORK = multiprocessing.get_context("fork")


def solve(
    given: argparse.Namespace, targets: str, db: Path, workers: int | None = None, **options: Any
) -> jobs.Solution:
    resources = jobs.Resources(threads=1, workers=workers, memory=given.memory << 20)
    return jobs.solve([targets], jobs.Rules(misere=given.misere), resources, db=db, **options)


def safety(given: argparse.Namespace, folder: Path) -> None:
    rng, kills, stores = random.Random(0), 0, 0
    while kills < given.kills:
        stores += 1
        db, proof = folder / f"{stores}.db", folder / f"{stores}.jsonl"
        while kills < given.kills:
            run = FORK.Process(target=solve, args=(given, f"1-{given.spots}", db))
            run.start()
            # Spread evenly in the logarithm, so that kills also fall while the store is being made or opened.
            run.join(given.seconds * 1000 ** -(rng.random() ** 2))
            run.kill()
            run.join()
            if run.exitcode == 0:
                break
            assert run.exitcode == -signal.SIGKILL
            kills += 1
            print(f"kill {kills}: {jobs.check_store(db) if Store.exists(db) else 0:,} facts, sound", flush=True)
        outcome = solve(given, f"1-{given.spots}", db).results[-1].outcome
        jobs.export_proof(proof, [given.spots], jobs.Rules(misere=given.misere), db=db)
        proved = jobs.verify(proof)
        assert proved is not None and [claim.outcome for claim in proved.claims] == [outcome]
        print(f"store {stores}: {given.spots} is a {outcome}, and its proof verifies", flush=True)


def stops(given: argparse.Namespace, folder: Path) -> None:
    """Each case of `--workers` is set against one unbroken run for each seed, on the first case's first workers."""

    def spend(seed: int, case: list[int | None], share: float) -> list[int]:
        """The expansions of each sitting."""
        db, sittings = folder / "run", list[int]()
        if given.after:
            jobs.backup(db, db=given.after)
        for workers in cycle(case):
            stop = jobs.Flag()
            count = partial(stop_at, share if len(sittings) < given.kills else math.inf, stop)
            solution = solve(given, str(given.spots), db, workers, seed=seed, stop=stop, on_progress=count)
            sittings.append(solution.results[0].expansions)
            if solution.finished:
                break
        shutil.rmtree(db)
        return sittings

    def stop_at(most: float, stop: jobs.Flag, progress: jobs.Progress) -> None:
        if progress.sitting_expansions >= most:
            stop.set()

    if given.after:
        solve(given, f"1-{given.spots - 1}", given.after)
    cases = {case: [int(each) or None for each in case.split(",")] for case in given.workers}
    unbroken, stopped = list[int](), {case: list[int]() for case in cases}
    for seed in range(given.seeds):
        unbroken += spend(seed, cases[given.workers[0]][:1], math.inf)
        print(f"seed {seed}, unbroken: {unbroken[-1]:,}", file=sys.stderr)
        for name, case in cases.items():
            # A count comes only at the end of a lease, so each sitting runs over its share.
            sittings = spend(seed, case, unbroken[-1] / (given.kills + 3))
            stopped[name].append(sum(sittings))
            print(f"seed {seed}, workers {name}: {sum(sittings):,} with {len(sittings) - 1} stops", file=sys.stderr)
    print_header("workers, in turn", "expansions over an unbroken run's, median", "range")
    for name, counts in stopped.items():
        ratios = list(map(truediv, counts, unbroken))
        print_row(name, f"{statistics.median(ratios):.2f}", f"{min(ratios):.2f} to {max(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=["safety", "stops"])
    parser.add_argument("spots", type=int)
    parser.add_argument("--misere", action="store_true")
    parser.add_argument("--kills", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=20, help="for `safety`: the most between kills")
    parser.add_argument("--seeds", type=int, default=3, help="for `stops`")
    parser.add_argument("--after", type=Path, help="for `stops`: a store, in which the smaller starts are solved first")
    parser.add_argument(
        "--workers", nargs="+", default=["0"], help="for `stops`: cases, each with numbers to take in turn; 0 is no Ray"
    )
    parser.add_argument("--memory", type=int, default=1024, help="MiB")
    given = parser.parse_args()
    # Stops follow the reports of progress, so those must be frequent.
    with tempfile.TemporaryDirectory() as folder, patch("sprouts.jobs.solving.run.PROGRESS_SECONDS", 0.02):
        {"safety": safety, "stops": stops}[given.trial](given, Path(folder))


if __name__ == "__main__":
    main()
