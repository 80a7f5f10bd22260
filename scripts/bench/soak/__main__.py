"""Runs the SLURM script on three nodes of a real SLURM, through every kind of fault, and verifies a proof at the end.

\b
    scripts/benchmark soak 51 --minutes 60 --memory 256
    scripts/benchmark soak 36 --minutes 4 --memory 24

It needs root, and no package may be installed meanwhile, since the nodes see /usr through an overlay.

The job's time limit is an eighth of the length. A pre-emption, the death of a worker's node and that of
the head's come in the first half. Memory and disk are compared with the rules in docs/cluster.md. The status is 1 if
any check fails, as it does when the start is solved before all has happened.
"""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click
import psutil
from slurm_site import Site, Unavailable, unpack_slurm, wait_until

SPROUTS = str(Path(sys.executable).with_name("sprouts"))
NODES, LEAST_REQUEUES = 3, 4
SAMPLE_SECONDS = 5
MIB = 1 << 20
# The rules of docs/cluster.md.
NODE_MEMORY_FACTOR, NODE_MIB = 1.25, 1536
STORE_MIB, STORE_BYTES_PER_EXPANSION, STORE_MIB_PER_SITTING = 50, 10, 12
CHECKPOINT_SHARE, MOST_CHECKPOINT_MIB = 1 / 16, 256


def sprouts(*arguments: object) -> list[dict[str, Any]]:
    output = subprocess.check_output([SPROUTS, *map(str, arguments), "--json"], text=True)
    return [json.loads(line) for line in output.splitlines()]


def disk_mib(folder: Path) -> float:
    size = 0
    with suppress(OSError):  # Files come and go.
        for path in folder.rglob("*"):
            with suppress(OSError):
                size += path.lstat().st_blocks * 512
    return size / MIB


def memory_mib(processes: list[psutil.Process]) -> float:
    size = 0
    for process in processes:
        with suppress(psutil.Error):
            size += process.memory_full_info().pss
    return size / MIB


class Ended(Exception):
    """The job has ended, or has had all its time."""


class Soak:
    def __init__(self, site: Site, number: str, most_seconds: float) -> None:
        self.site, self.number, self.snapshot = site, number, site.shared / f"sprouts-{number}.db"
        self.peaks: Counter[str] = Counter()
        self.faults: list[str] = []
        self.job = site.job(number)
        self._began, self._most_seconds, self._workers = time.monotonic(), most_seconds, 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def watch(self, until: Callable[[], bool]) -> None:
        while True:
            time.sleep(SAMPLE_SECONDS)
            self._sample()
            if self.job["JobState"] not in ("PENDING", "RUNNING", "COMPLETING") or self.seconds > self._most_seconds:
                raise Ended
            if until():
                return

    def strike(self, seconds: float, name: str, fault: Callable[[], None]) -> None:
        """At this time or later, when every node is at work."""
        self.watch(lambda: self.seconds >= seconds and self._workers == NODES)
        print(f"{self.seconds:5.0f} s: {name}", flush=True)
        fault()
        self.faults.append(name)

    def preempt(self) -> None:
        urgent = self.site.submit("--partition=urgent", f"--nodes={NODES}", "--exclusive", "--wrap=sleep 5")
        self.watch(lambda: self.site.job(urgent)["JobState"] == "COMPLETED")

    def kill(self, head: bool) -> None:
        """The node comes back once SLURM has given it up."""
        node = next(name for name in self.site.addresses if (name == self.job["BatchHost"]) == head)
        self.site.power_off(node)
        self.watch(lambda: self._is_down(node))
        self.site.power_on(node)
        wait_until(lambda: not self._is_down(node), f"{node} to start again: see its log")

    def _is_down(self, node: str) -> bool:
        return self.site.run("sinfo", "--noheader", "--states=down", "--format=%n", "--nodes", node) != ""

    def _sample(self) -> None:
        restarts, self.job, self._workers = self.job["Restarts"], self.site.job(self.number), 0
        if self.job["Restarts"] != restarts:
            print(f"{self.seconds:5.0f} s: requeue {self.job['Restarts']}", flush=True)
        found = {"shared disk": disk_mib(self.snapshot)}
        found["local disk"] = max(disk_mib(self.site.disk(node)) for node in self.site.addresses)
        found["memory"] = max(memory_mib(self.site.processes(node)) for node in self.site.addresses)
        for db in self.site.disk(self.job.get("BatchHost", "")).glob("sprouts-*/db"):
            # The sitting may end meanwhile.
            with suppress(subprocess.CalledProcessError):
                runs = sprouts("status", "--db", db)
                workers = [worker for run in runs if run["state"] == "running" for worker in run["workers"]]
                self._workers = sum(worker["expansions"] > 0 for worker in workers)
                found["table"] = max((worker["memory"] / MIB for worker in workers), default=0)
                found["full tables"] = sum(worker["evictions"] > 0 for worker in workers)
        self.peaks |= Counter({name: math.ceil(size) for name, size in found.items()})


def check_limits(soak: Soak, memory: int, expansions: int) -> list[tuple[str, object, str, bool]]:
    """Rows of what was checked, what was found, what was wanted, and whether it passed."""
    restarts = int(soak.job["Restarts"])
    facts = STORE_BYTES_PER_EXPANSION * expansions / MIB + STORE_MIB_PER_SITTING * (restarts + 1)
    store = round(STORE_MIB + facts + min(memory * CHECKPOINT_SHARE, MOST_CHECKPOINT_MIB))
    bounds = {"table": memory, "memory": node_mib(memory), "local disk": store, "shared disk": 2 * store}
    return [
        ("the job's end", soak.job["JobState"], "COMPLETED", soak.job["JobState"] == "COMPLETED"),
        ("faults", len(soak.faults), "3", len(soak.faults) == 3),
        # The pre-emption and the head's death each make one more.
        ("restarts", restarts, f"{LEAST_REQUEUES + 2} or more", restarts >= LEAST_REQUEUES + 2),
        (
            "tables that filled in one sitting",
            soak.peaks["full tables"],
            str(NODES),
            soak.peaks["full tables"] == NODES,
        ),
        *(
            (f"peak {name}, MiB", soak.peaks[name], f"at most {most}", soak.peaks[name] <= most)
            for name, most in bounds.items()
        ),
    ]


def node_mib(memory: int) -> int:
    return round(memory * NODE_MEMORY_FACTOR) + NODE_MIB


@click.command(help=__doc__)
@click.argument("start")
@click.option("--misere", is_flag=True)
@click.option("--minutes", default=60.0, help="The least that the job must last. It may take twice that.")
@click.option("--memory", default=128, help="MiB for each worker.")
@click.option("--cpus", default=1, help="For each node.")
@click.option("--folder", type=click.Path(path_type=Path), help="An empty one, for the logs, snapshot and proof.")
def main(start: str, misere: bool, minutes: float, memory: int, cpus: int, folder: Path | None) -> None:
    try:
        unpack_slurm()
    except Unavailable as reason:
        raise click.ClickException(str(reason)) from reason
    folder, rules = (folder or Path(tempfile.mkdtemp(prefix="soak-"))).resolve(), ["--misere"] * misere
    print(f"The job's output and snapshot are in {folder / 'shared'}", flush=True)
    with closing(Site(folder, NODES, cpus)) as site:
        (site.shared / "slurm.sbatch").write_text(sprouts("template", "slurm")[0]["text"])
        options = [f"--nodes={NODES}", f"--cpus-per-task={cpus}", f"--mem={node_mib(memory)}M"]
        options += [f"--time={math.ceil(minutes / 8)}", "slurm.sbatch", start, *rules, f"--memory={memory}M"]
        soak = Soak(site, site.submit(*options, env={"SPROUTS": SPROUTS}), 2 * 60 * minutes)
        with suppress(Ended):
            soak.strike(0.1 * 60 * minutes, "a pre-emption", soak.preempt)
            soak.strike(0.25 * 60 * minutes, "a worker's node dies", lambda: soak.kill(head=False))
            soak.strike(0.4 * 60 * minutes, "the head's node dies", lambda: soak.kill(head=True))
            soak.watch(lambda: False)
        left = sum(len(list(site.disk(node).glob("sprouts-*/db"))) for node in site.addresses)

    expansions = sum(run["expansions"] for run in sprouts("status", "--db", soak.snapshot))
    print(f"{soak.seconds:5.0f} s: the end, with {expansions:,} expansions saved", flush=True)
    rows = [*check_limits(soak, memory, expansions), ("live stores left", left, "0", not left)]
    rows.append(("minutes", round(soak.seconds / 60, 1), f"{minutes:g} or more", soak.seconds >= 60 * minutes))
    if soak.job["JobState"] == "COMPLETED":
        # Each of these raises if it fails.
        sprouts("db", "check", "--db", soak.snapshot)
        outcome, proof = sprouts("query", start, *rules, "--db", soak.snapshot)[-1], folder / "proof.msgpack"
        sprouts("export", proof, "--proof-of", outcome["target"], *rules, "--db", soak.snapshot)
        claim = f"{outcome['target']}={outcome['outcome']}"
        sprouts("verify", proof, *rules, "--expect", claim)
        print(f"{soak.seconds:5.0f} s: the proof of {claim} is verified")
    print("\n| check | found | wanted | |\n|---|--:|---|---|")
    for name, found, wanted, passed in rows:
        print(f"| {name} | {found} | {wanted} | {'ok' if passed else 'FAILED'} |")
    sys.exit(not all(passed for *_, passed in rows))


if __name__ == "__main__":
    main()
