"""Simulates a stretch from the middle of a job that is too large to simulate whole. It goes on from a stopped run.

    sprouts solve 51 --db middle.db --time-limit 15m
    scripts/benchmark stretch middle.db 51 --cores 1 1024

The store is not changed, and its checkpoint must be of this build. Workers search with its network, and note examples
for a learner. A stretch is over long before a real learner's next network would reach them, so none is trained.

The measure begins once every worker is fed and warm. Which work the last proof will use is not known. So the speed-up
is of `fresh` work, the time spent on expansions that no thread has made before. As on one core, that includes replies
that are later given up.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

from bench_support import print_header, print_row
from sprouts import jobs
from sprouts.cluster.attempt import Attempt
from sprouts.cluster.common.protocol import Setup
from sprouts.cluster.driver import Driver
from sprouts.cluster.store import FactTable, Store, feed
from sprouts.cluster.store.files import networks
from sprouts.cluster.workers.checkpointing import Checkpointing
from sprouts.solver_core import Game
from virtual_cluster import VirtualPool, add_settings, read_settings

# The store keeps up if the coordinator, which writes it, has at least this share of its time to spare.
LEAST_SPARE = 0.25
SHARES = ("fresh", "duplicates", "keeping", "locks", "news", "serial")
# In expansions for each thread.
WARMING = 2_000


def simulate(cores: int, store: Store, given: argparse.Namespace) -> dict[str, Any]:
    (costs, policy), began = read_settings(given), time.process_time()
    threads, game = min(cores, given.threads), Game("sprouts", given.misere)
    setup = Setup("sprouts", given.misere, given.seed, threads, given.memory << 20, learns=True)
    network = networks.usable(networks.path_of(store.path, "sprouts", given.misere))
    pool = VirtualPool(setup, cores // threads, costs, weights=network.weights if network else None)
    table = FactTable(store, "sprouts", given.misere)
    driver = Driver(game, table, lambda: pool, policy, clock=lambda: pool.now, run=0)
    if not any(driver.checkpoint.slices()):
        raise SystemExit(f"{given.db} has no checkpoint of this build")
    first: dict[str, float] = {}
    last: dict[str, float] = {}
    fed_at: dict[int, int] = {}

    def reading() -> dict[str, float]:
        table.commit()
        pool.charge_coordinator()
        counts = {"expansions": driver.expansions, "indexed": table.count()}
        return counts | {"seconds": pool.now, "coordinator": pool.coordinator_busy, **pool.totals}

    def keep_going() -> bool:
        for worker, member in driver.members.items():
            if member.feed.done:
                fed_at.setdefault(worker, member.expansions)
        warm = sum(driver.members[worker].expansions >= at + WARMING * threads for worker, at in fed_at.items())
        if not first and warm == cores // threads:
            first.update(reading())
            print(f"{cores} cores are warm, after {time.process_time() - began:.0f} s of CPU", file=sys.stderr)
        most = max(given.least_expansions, given.expansions_each * cores)
        if first and driver.expansions >= first["expansions"] + most:
            last.update(reading())
        return not last

    target = given.target
    attempt = Attempt(game.start(int(target)) if target.isdecimal() else game.read(target))
    # Feeding is not measured, so it goes with no search. No checkpoint is wanted at the end.
    with patch.object(feed, "FIRST_BUDGET", 0), patch.object(Checkpointing, "renew_all"):
        list(driver.solve(iter([attempt]), keep_going))
    if not last:
        raise SystemExit("the job ended within the stretch")
    done = {name: last[name] - first.get(name, 0) for name in last}
    seconds = done["seconds"]
    return {
        "cores": cores,
        "expansions": done["expansions"],
        "seconds": round(seconds, 3),
        "fresh_per_second": round(done["fresh"] / seconds, 3),
        "shares": {name: round(done[name] / seconds / cores, 3) for name in SHARES},
        "indexed_per_second": round(done["indexed"] / seconds),
        "reported_bytes_per_second": round(done["reported_bytes"] / seconds),
        "coordinator_busy": round(done["coordinator"] / seconds, 3),
        "store_keeps_up": done["coordinator"] / seconds <= 1 - LEAST_SPARE,
        "real_cpu_seconds": round(time.process_time() - began, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("db", type=Path)
    parser.add_argument("target")
    parser.add_argument("--misere", action="store_true")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 1024], help="the others are set against the first")
    parser.add_argument("--threads", type=int, default=64, help="in each worker")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--memory", type=int, default=1024, help="MiB, for each worker")
    parser.add_argument("--expansions-each", type=int, default=8_000, help="for each core")
    parser.add_argument("--least-expansions", type=int, default=2_000_000)
    add_settings(parser)
    given, rows = parser.parse_args(), []
    for cores in given.cores:
        with tempfile.TemporaryDirectory() as folder:
            jobs.backup(Path(folder, "db"), db=given.db)
            with Store(Path(folder, "db"), write=True) as store:
                rows.append(simulate(cores, store, given))
        print(json.dumps(rows[-1]), file=sys.stderr)
    print_header("cores", "speed-up", *SHARES, "coordinator")
    for row in rows:
        times = row["fresh_per_second"] / rows[0]["fresh_per_second"]
        shares = (*row["shares"].values(), row["coordinator_busy"])
        print_row(f"{row['cores']:,}", f"{times:,.0f}", *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main()
