"""Times plain runs of `sprouts solve`, over several seeds.

\b
    scripts/benchmark search 1-33 '1-32 then 33' '1-18 --misere'
    scripts/benchmark search 27 '27 --threads 2' '27 --workers 2' --wall --seeds 3

Each row is the arguments of one run, on one thread unless they say otherwise. It starts from an empty store, or from
the store that the run before its `then` has left. The rows take turns for each seed, so they share the machine's noise.
"""

import shlex
import tempfile
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import click

from bench_support import measure, print_header, print_row
from sprouts.jobs.common.units import show_count


class Run(NamedTuple):
    expansions: int
    cpu_seconds: float
    seconds: float  # by the run's own clock, which leaves out the start-up
    mebibytes: int
    outcomes: list[str]


def solve(arguments: list[str], seed: int, db: str) -> Run:
    defaults = {"--threads": 1, "--memory": "6G", "--seed": seed, "--db": db}
    others = [word for name, value in defaults.items() if name not in arguments for word in (name, value)]
    cost = measure("solve", *arguments, *others, "--json")
    results = cost.results()
    expansions, seconds = (sum(result[field] for result in results) for field in ("expansions", "seconds"))
    return Run(expansions, cost.cpu_seconds, seconds, cost.mebibytes, [result["outcome"] for result in results])


def last_run(row: str, seed: int) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        return [solve(shlex.split(part), seed, f"{folder}/store") for part in row.split(" then ")][-1]


@click.command(help=__doc__)
@click.argument("rows", nargs=-1, required=True)
@click.option("--seeds", default=5)
@click.option("--wall", is_flag=True, help="Give elapsed time and peak memory, in place of CPU time.")
def main(rows: Sequence[str], seeds: int, wall: bool) -> None:
    rounds = [[last_run(row, seed) for row in rows] for seed in range(1, seeds + 1)]
    print_header("`solve`", "expansions, median", "range", *(["seconds", "peak MiB"] if wall else ["CPU seconds"]))
    for row, runs in zip(rows, zip(*rounds, strict=True), strict=True):
        if any(run.outcomes != runs[0].outcomes for run in runs):
            raise click.ClickException(f"the seeds disagree on the outcomes of {row}")
        counts = [run.expansions for run in runs]
        cells: list[object] = [f"{median(run.seconds if wall else run.cpu_seconds for run in runs):.1f}"]
        cells += [max(run.mebibytes for run in runs)] * wall
        spread = f"{show_count(min(counts))} to {show_count(max(counts))}"
        print_row(f"`{row}`", show_count(round(median(counts))), spread, *cells)


if __name__ == "__main__":
    main()
