"""Times each feature as a command and as a call, on a small and a large input, and prints one table. Linux only.

    scripts/benchmark interfaces                     # every row, at the quick scale
    scripts/benchmark interfaces query 'db.*large'   # the rows whose names match any of these patterns
    scripts/benchmark interfaces --full --targets    # the rows that have a target, at full size
    scripts/benchmark interfaces --against ../other/.venv/bin/python

Each row runs in a new process and an empty folder, with one thread. A command's time includes Python's start-up, and a
call's leaves out the loading of `sprouts.jobs`. `gap` is how many times the figure is worse than its target, so 1 or
less meets it. `gain` is how many times it is better than the other build's.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from bench_support import print_header, print_row
from features import cases
from features.cases import Figure, Row
from features.inputs import FULL, QUICK, Inputs
from sprouts import jobs


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


class Unit(NamedTuple):
    """`value` takes the seconds, the peak memory and the count of facts or positions."""

    value: Callable[[float, int, int], float]
    more_is_better: bool = False

    def ratio(self, worse: float, better: float) -> float:
        return better / worse if self.more_is_better else worse / better


UNITS = {
    "s": Unit(lambda seconds, _, count: seconds),
    "ms each": Unit(lambda seconds, _, count: 1e3 * seconds / count),
    "a second": Unit(lambda seconds, _, count: count / seconds, more_is_better=True),
    "bytes each": Unit(lambda _, peak, count: peak / count),
}


class Measured(NamedTuple):
    input: str
    count: int
    figures: list[Figure]
    cost: Cost

    def value(self, figure: Figure, by_cpu: bool) -> float:
        seconds = self.cost.cpu_seconds if by_cpu else self.cost.seconds
        return UNITS[figure.unit].value(seconds, self.cost.peak_bytes, self.count)


class Failed(Exception):
    """With the last line that the process wrote."""


def run(command: list[str], folder: str) -> tuple[Cost, str]:
    """The cost of a process, and its output."""
    env = {name: value for name, value in os.environ.items() if name != "SPROUTS_DB"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10)
        output.seek(0)
        errors.seek(0)
        if status:
            raise Failed((errors.read().splitlines() or [f"status {os.waitstatus_to_exitcode(status)}"])[-1])
        return cost, output.readline()


def measure(row: Row, python: str, folders: list[Path], given: argparse.Namespace) -> Measured:
    """One process makes the inputs, so that the one that is timed has no memory or caches left from that."""
    serving = [python, __file__, *["--full"] * given.full, "--seed", str(given.seed), "--serve", row.name]
    serving += map(str, folders)
    with tempfile.TemporaryDirectory(dir=folders[0]) as folder:
        case = json.loads(run([*serving, "prepare"], folder)[1])
        if row.way == "command":
            cost, _ = run([python, "-m", "sprouts.jobs", *case["words"]], folder)
        else:
            whole, output = run([*serving, "call"], folder)
            cost = Cost(*json.loads(output), whole.peak_bytes)
    return Measured(case["input"], case["count"], [Figure(*figure) for figure in case["figures"]], cost)


def serve(row: Row, inputs: Inputs, step: str) -> Any:
    """In a process of the build that is timed."""

    def cpu_seconds() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    case = row.make(inputs)
    if step == "prepare":
        return case._asdict() | {"words": list(map(str, case.words or [])), "call": None}
    assert case.call is not None
    for name in jobs.__all__:
        getattr(jobs, name)
    began, cpu = time.perf_counter(), cpu_seconds()
    case.call()
    return time.perf_counter() - began, cpu_seconds() - cpu


def shown(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def print_figures(row: Row, ours: Measured, theirs: Measured | str | None, by_cpu: bool) -> list[tuple[float, str]]:
    """Gives the gap of each figure that has a target. `theirs` is text if the other build failed."""
    gaps = []
    for figure in ours.figures:
        unit, value = UNITS[figure.unit], ours.value(figure, by_cpu)
        cells = [row.name, ours.input, f"{shown(value)} {figure.unit}", shown(ours.cost.cpu_seconds)]
        cells += [str(ours.cost.peak_bytes >> 20), "", ""]
        if figure.target:
            gaps.append((unit.ratio(value, figure.target), f"{row.name} ({figure.unit})"))
            cells[-2:] = shown(figure.target), f"{gaps[-1][0]:.2f}"
        if isinstance(theirs, Measured):
            other = theirs.value(figure, by_cpu)
            cells += [shown(other), f"{unit.ratio(other, value):.2f}"]
        elif theirs:
            cells += [theirs, ""]
        print_row(*cells)
    return gaps


def compare(chosen: list[Row], folder: Path, given: argparse.Namespace) -> bool:
    """Says whether every row ran."""

    def best(row: Row, python: str, build: str) -> Measured | str:
        (folder / build).mkdir(parents=True, exist_ok=True)
        try:
            tries = [measure(row, python, [folder, folder / build], given) for _ in range(given.repeat)]
        except Failed as failure:
            return f"failed: {failure}"
        return min(tries, key=lambda each: each.cost.cpu_seconds if given.cpu else each.cost.seconds)

    print_header("row", "input", "figure", "CPU, s", "MiB", "target", "gap", *["other", "gain"] * bool(given.against))
    gaps, all_ran = [], True
    for row in chosen:
        if isinstance(ours := best(row, sys.executable, "this"), str):
            print_row(row.name, ours)
            all_ran = False
            continue
        theirs = best(row, str(given.against.absolute()), "other") if given.against else None
        gaps += print_figures(row, ours, theirs, given.cpu)
    if gaps:
        print("\nThe worst gap is {:.2f}: {}.".format(*max(gaps)))
    return all_ran


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", help="regular expressions for the rows' names")
    parser.add_argument("--list", action="store_true", help="only print the rows' names")
    parser.add_argument("--targets", action="store_true", help="only the rows that have a target")
    parser.add_argument("--full", action="store_true", help="large inputs at full size, which needs 10 GB of disk")
    parser.add_argument("--against", type=Path, metavar="PYTHON", help="the interpreter of another build")
    parser.add_argument("--cpu", action="store_true", help="figures from CPU time, for a busy machine")
    parser.add_argument("--repeat", type=int, default=1, help="take the best of this many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs for the next run of the same builds")
    parser.add_argument("--serve", nargs=4, help=argparse.SUPPRESS)
    given = parser.parse_args()
    rows = list(cases.rows(FULL if given.full else QUICK))
    if given.serve:
        name, shared, own, step = given.serve
        row = next(row for row in rows if row.name == name)
        print(json.dumps(serve(row, Inputs(Path(shared), Path(own), row.size, given.seed), step)))
        return
    chosen = [row for row in rows if any(re.search(pattern, row.name) for pattern in given.patterns or [""])]
    chosen = [row for row in chosen if not given.targets or re.match(cases.WITH_TARGETS, row.name)]
    if not chosen:
        parser.error("no row has such a name: --list shows them")
    if given.list:
        print(*(row.name for row in chosen), sep="\n")
        return
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        folder = (given.keep or Path(scratch)).absolute() / f"{'full' if given.full else 'quick'}-{given.seed}"
        sys.exit(not compare(chosen, folder, given))


if __name__ == "__main__":
    main()
