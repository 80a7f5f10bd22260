"""Times this solver beside an installed SPOTS, on seeded random positions.

\b
    scripts/benchmark peer /path/to/spots-solver

Each position is one land, a few random moves from a start. Both solvers have one thread and no database, and are timed
by their own clocks, without start-up. A run of SPOTS that reaches `--seconds` counts at that limit, which understates
the ratio.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import islice
from random import Random
from statistics import geometric_mean

import click

from bench_support import print_header, print_row
from search import last_run
from sprouts import jobs

REPORT = re.compile(r"is (Win|Loss).*Time:\s+([\d.]+) s", re.DOTALL)
STARTS, MOVES = range(15, 20), range(3, 7)


def positions(seed: int) -> Iterator[str]:
    rng = Random(f"peer {seed}")
    while True:
        position = jobs.Position(rng.choice(STARTS))
        for _ in range(rng.choice(MOVES)):
            position = rng.choice([child for child in position.children() if len(child.lands) == 1])
        yield position.canonical


def by_spots(program: str, position: str, most_seconds: float) -> tuple[str | None, float]:
    """The outcome, if it finished, and its seconds. Its other algorithms would start Ray."""
    command = [program, position, "--algorithm", "dfpn", "--capacity", "2000000"]
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=most_seconds)
        except subprocess.TimeoutExpired:
            return None, most_seconds
    if not (report := REPORT.search(done.stdout + done.stderr)):
        raise click.ClickException(f"SPOTS gave no outcome for {position}:\n{done.stdout}{done.stderr}")
    return report[1].lower(), float(report[2])


@click.command(help=__doc__)
@click.argument("spots_solver", type=click.Path(exists=True, resolve_path=True))
@click.option("--count", default=12, help="Of positions.")
@click.option("--seconds", default=90.0, help="After which SPOTS is cut off.")
@click.option("--seed", default=0)
def main(spots_solver: str, count: int, seconds: float, seed: int) -> None:
    print_header("position", "outcome", "SPOTS, s", "ours, s", "times faster")
    ratios = []
    for position in islice(positions(seed), count):
        outcome, theirs = by_spots(spots_solver, position, seconds)
        ours = last_run(f"'{position}' --memory 1G", seed)
        if outcome not in (None, *ours.outcomes):
            raise click.ClickException(f"SPOTS says that {position} is a {outcome}")
        ratios.append(theirs / ours.seconds)
        over, name = "" if outcome else "over ", position.replace("|", "\\|")
        print_row(f"`{name}`", *ours.outcomes, f"{over}{theirs:.1f}", f"{ours.seconds:.3f}", f"{over}{ratios[-1]:,.0f}")
    print_row("geometric mean", "", "", "", f"{geometric_mean(ratios):,.0f}")


if __name__ == "__main__":
    main()
