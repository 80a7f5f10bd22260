"""Solves each target from an empty store, exports its proof and verifies it, and measures all three.

    .venv/bin/python scripts/bench/proofs.py 27 33
    .venv/bin/python scripts/bench/proofs.py 20 --rules=--misere
    .venv/bin/python scripts/bench/proofs.py 33 --solve='--memory 256M'
    .venv/bin/python scripts/bench/proofs.py 27 --solve='--workers 2' --solve-kills 2 --solve-seconds 15
    .venv/bin/python scripts/bench/proofs.py 27 --export-kills 10 --export-seconds 1.5
    .venv/bin/python scripts/bench/proofs.py 8 17 20 --format spr --export='--minimise --time-limit 10m'
    .venv/bin/python scripts/bench/proofs.py --load 10000000 --memory 4G

Times are CPU seconds, less those of a command that does nothing. `keeping` is the time that the search spent on keeping
proofs, over the rest of the solve. Those two are measured only for a solve in one process that is not killed.

`--load N` measures only what `verify` takes to hold N made-up facts, in each play: see `write_load`.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import chain
from pathlib import Path

import psutil

from bench_support import measure, print_header, print_row
from sprouts.jobs.formats import records
from sprouts.jobs.formats.schema import PROOF, PROOF_VERSION, ProofClaim, ProofFact, ProofHeader
from sprouts.jobs.proofs.verify import MOST_PARTS

COLUMNS = (
    "target",
    "outcome",
    "expansions",
    "solve, s",
    "keeping",
    "facts",
    "file, kB",
    "export, s",
    "verify, s",
    "export / verify",
    "export, MiB",
    "verify, MiB",
)
IDLE_RUNS = 3
LOAD_SHARE = f"1/{MOST_PARTS}"
# Runs the command line, and then prints the CPU time of the whole process and that of keeping proofs.
WATCHED = """
import atexit, runpy, time
from sprouts.cluster.workers import worker
made, make = [], worker.Solver
worker.Solver = lambda *given: (made.append(make(*given)), made[-1])[1]
atexit.register(lambda: print([time.process_time(), sum(solver.proof_seconds for solver in made)] if made else []))
runpy.run_module("sprouts.jobs", run_name="__main__")
"""


def kill_after(seconds: float, *arguments: object) -> None:
    """Runs the command until it and its children have had this much CPU time, and then kills it."""
    process = psutil.Popen([sys.executable, "-m", "sprouts.jobs", *map(str, arguments)], stdout=subprocess.DEVNULL)
    spent: dict[int, float] = {}
    while sum(spent.values()) < seconds:
        if process.poll() is not None:
            sys.exit(f"{arguments[0]} ended before it could be killed: give it fewer seconds")
        with suppress(psutil.Error):
            spent |= {each.pid: sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True))}
        time.sleep(0.1)
    process.kill()
    process.wait()


def solve(given: argparse.Namespace, arguments: list[object], idle: float) -> tuple[str, list[object]]:
    """The outcome, and the cells about the solve. The expansions are those after the last kill."""
    for _ in range(given.solve_kills):
        kill_after(given.solve_seconds, *arguments)
    output = subprocess.check_output([sys.executable, "-c", WATCHED, *map(str, arguments)], text=True)
    result, times = map(json.loads, output.splitlines())
    cells = ["", ""]
    if times and not given.solve_kills:
        seconds, keeping = times[0] - idle, times[1]
        cells = [f"{seconds:.1f}", f"{keeping / (seconds - keeping):.1%}"]
    return result["outcome"], [f"{result['expansions']:,}", *cells]


def row(given: argparse.Namespace, target: str, folder: Path, idle: float) -> list[object]:
    file, threads = folder / f"{target}.{given.format}", ["--threads", given.threads]
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        store = folder / f"{target}.db" if given.keep else Path(scratch, "store")

        def options(own: list[str]) -> list[object]:
            memory = [] if "--memory" in own else ["--memory", given.memory]
            return [*given.rules, *threads, *memory, *own, "--db", store, "--json"]

        outcome, solved = solve(given, ["solve", target, *options(given.solve)], idle)
        exporting = ["export", file, "--force", "--proof-of", target, *options(given.export)]
        for _ in range(given.export_kills):
            kill_after(given.export_seconds, *exporting)
        export = measure(*exporting)
    verify = measure(
        "verify", file, *threads, "--memory", given.memory, "--expect", f"{target}={outcome}", *given.rules, "--json"
    )
    sizes = f"{verify.results()[0]['positions']:,}", f"{file.stat().st_size / 1e3:,.0f}"
    export_time, verify_time = (max(cost.cpu_seconds - idle, 0.01) for cost in (export, verify))
    times = (f"{number:.1f}" for number in (export_time, verify_time, export_time / verify_time))
    return [target, outcome, *solved, *sizes, *times, export.mebibytes, verify.mebibytes]


def write_load(file: Path, facts: int, misere: bool) -> None:
    """A file that is as hard to hold as a proof of this many facts, of which only the share `LOAD_SHARE` passes.

    Each fact has a land of its own, of 17 corners, and 60 hints. Those of the proof of misère 21 have 45 hints, and
    share a land with three others.
    """
    true = ProofFact(position="1!", value=int(not misere))
    hints, trees = [7 * turn * turn % 1_000 for turn in range(60)], ["0*2+0*2"] if misere else None

    def fact(number: int) -> ProofFact:
        if number % MOST_PARTS == 0:
            return true
        a, b, c, d = (1 + number // 70**place % 70 for place in range(4))
        position = f"0*{a}.AB.C|0*{b}.1a1a.AB|0*{c}.C.DE|0*{d}.DE2F|F2"
        return ProofFact(position=position, trees=trees, value=number % 2, hints=hints)

    header = ProofHeader(PROOF, PROOF_VERSION, "sprouts", misere, 11 * misere, 12 * misere)
    claim = ProofClaim(true.position, "win" if true.value else "loss")
    with file.open("wb") as output:
        records.write("msgpack", header, chain([claim], map(fact, range(facts))), output)


def load_row(facts: int, misere: bool, memory: str, folder: Path) -> list[object]:
    file = folder / "load.msgpack"
    write_load(file, facts, misere)
    cost = measure("verify", file, "--part", LOAD_SHARE, "--threads", 1, "--memory", memory)
    return ["misère" if misere else "normal", f"{facts:,}", f"{cost.cpu_seconds:.1f}", cost.mebibytes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", help="numbers of spots, or positions")
    parser.add_argument("--load", type=int, metavar="N", help="a number of facts, in place of targets")
    parser.add_argument("--rules", type=shlex.split, default=[], help="options such as --misere, as one argument")
    for command in ("solve", "export"):
        parser.add_argument(f"--{command}", type=shlex.split, default=[], help=f"more options for `{command}`")
        parser.add_argument(f"--{command}-kills", type=int, default=0, help="how often it is killed first")
        parser.add_argument(f"--{command}-seconds", type=float, default=10, help="of CPU time before each kill")
    parser.add_argument("--threads", default="1")
    parser.add_argument("--memory", default="2G")
    parser.add_argument("--format", default="msgpack", help="an extension, such as jsonl.gz or spr")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the proofs and the stores")
    given = parser.parse_args()
    if bool(given.load) == bool(given.targets):
        parser.error("give either targets or --load")
    if given.load:
        print_header("play", "facts", "verify, s", "verify, MiB")
        with tempfile.TemporaryDirectory(dir=".") as scratch:
            for misere in (False, True):
                print_row(*load_row(given.load, misere, given.memory, Path(scratch)))
        return
    idle = min(measure("verify", "--help").cpu_seconds for _ in range(IDLE_RUNS))
    print_header(*COLUMNS)
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        folder = given.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for target in given.targets:
            print_row(*row(given, target, folder, idle))


if __name__ == "__main__":
    main()
