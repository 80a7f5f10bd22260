"""Measures the coordinator and the store.

.venv/bin/python scripts/bench/workers/coordinator.py share    # their share of a long run's CPU and memory
.venv/bin/python scripts/bench/workers/coordinator.py store    # how fast a large store takes facts, and snapshots
"""

import argparse
import random
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sprouts import jobs
from sprouts.cluster.store import FactTable, Store, snapshots
from sprouts.cluster.store.throttle import EXPANSIONS_PER_SECOND, Throttle, affordable_rate
from sprouts.solver_core import Fact, Flag, pack_facts

OFFERED, OFFERS = 100_000, 20


def share(db: Path, given: argparse.Namespace) -> None:
    """The worker searches on threads of its own, so the main thread's CPU is the coordinator's and the store's."""
    with Store(db, write=True) as opened:
        table, rng = FactTable(opened, "sprouts", given.misere), random.Random(0)
        # Keys in order are quick to store. These are of no position, but are fed to the worker like any others.
        table.add((b"\0\1" + n.to_bytes(8, "big") + rng.randbytes(150), b"", 1, 1) for n in range(given.stored))
        table.commit()
    stop, main, whole = Flag(), time.thread_time(), time.process_time()

    readings: list[tuple[float, float]] = []

    def stop_in_time(_: jobs.Progress) -> None:
        readings.append((time.thread_time(), time.process_time()))
        if time.process_time() - whole >= given.seconds:
            stop.set()

    rules, resources = jobs.Rules(misere=given.misere), jobs.Resources(threads=1, memory=given.memory << 20)
    (result,) = jobs.solve([given.spots], rules, resources, db=db, stop=stop, on_progress=stop_in_time).results
    main, whole = time.thread_time() - main, time.process_time() - whole
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{result.expansions:,} expansions and {jobs.status(db)[-1].facts_stored:,} facts stored")
    print(f"coordinator and store: {main:.2f} s of {whole:.1f} s of CPU, {main / whole:.1%}")
    (main_then, whole_then), (main_now, whole_now) = readings[len(readings) // 2], readings[-1]
    print(f"in the second half: {(main_now - main_then) / (whole_now - whole_then):.1%}")
    size = (db / "data.mdb").stat().st_blocks >> 11
    print(f"peak resident memory: {peak} MiB, under --memory {given.memory}M, with a store of {size} MiB")


def made_up_facts(rng: random.Random, count: int) -> list[Fact]:
    return [Fact(b"\0" + rng.randbytes(31), b"", 1, int(1 / (1 - rng.random()))) for _ in range(count)]


def seconds_of(action: Callable[[], object]) -> tuple[float, float]:
    """Of CPU time, and by the clock."""
    cpu, wall = time.process_time(), time.monotonic()
    action()
    return time.process_time() - cpu, time.monotonic() - wall


def fill(table: FactTable, count: int, rng: random.Random) -> None:
    """Keys in order are far quicker to store, and fill pages more tightly."""
    step = 2**64 // count
    keys = (b"\0" + (n * step + rng.randrange(step)).to_bytes(8, "big") + rng.randbytes(23) for n in range(count))
    table.add(Fact(key, b"", 1, int(1 / (1 - rng.random()))) for key in keys)
    table.commit()


def store(db: Path, given: argparse.Namespace) -> None:
    """A run of 256 threads offers 100,000 facts in each of its seconds, and commits after each."""
    rng, copy = random.Random(0), db / "snapshot"
    copy.mkdir()
    with Store(db / "live", write=True) as opened:
        table, throttle = FactTable(opened, "sprouts", False), Throttle()
        throttle.threads = 256
        fill(table, given.facts, rng)
        opened.keeps_journal = True

        def take(packed: bytes) -> None:
            throttle.store(packed, throttle.threads * EXPANSIONS_PER_SECOND, table)
            table.commit()

        def index(count: int) -> None:
            table.add(made_up_facts(rng, count))
            table.commit()

        times = [seconds_of(partial(take, pack_facts(made_up_facts(rng, OFFERED)))) for _ in range(OFFERS)]
        cpu, wall = (OFFERED * OFFERS / sum(each) for each in zip(*times, strict=True))
        print(f"stored: {cpu:,.0f}/s of CPU, {wall:,.0f}/s, of which {table.count() - given.facts:,} indexed")
        snapshot = partial(snapshots.take, opened, copy)
        print("a whole snapshot: {:.1f} s of CPU, {:.1f} s".format(*seconds_of(snapshot)))
        for threads in (1, 4):
            # Ten minutes of a run with this many threads.
            count = 600 * affordable_rate(threads, table.count())
            cpu, wall = seconds_of(partial(index, count))
            print(f"indexed alone: {count / cpu:,.0f}/s of CPU, {count / wall:,.0f}/s")
            print("an increment after {:,} more: {:.1f} s of CPU, {:.1f} s".format(count, *seconds_of(snapshot)))
        for file in (copy / "data.mdb", copy / "recent/data.mdb"):
            print(f"{file.relative_to(copy)}: {file.stat().st_size >> 20} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", nargs="?", default="share", choices=["share", "store"])
    parser.add_argument("--spots", type=int, default=45)
    parser.add_argument("--misere", action="store_true")
    parser.add_argument("--seconds", type=float, default=60, help="of CPU")
    parser.add_argument("--memory", type=int, default=1024, help="MiB")
    parser.add_argument("--facts", type=int, default=10**7, help="for `store`")
    parser.add_argument("--stored", type=int, default=0, help="for `share`: facts in the store beforehand")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"share": share, "store": store}[given.measure](Path(folder), given)


if __name__ == "__main__":
    main()
