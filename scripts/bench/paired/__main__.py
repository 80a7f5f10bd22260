"""Tells whether a change to the search helps: two builds, or two sets of options, on the same targets side by side.

\b
    scripts/benchmark paired --a /other/.venv/bin/python
    scripts/benchmark paired --misere --set unseen --b-option history=0

Ratios are B's cost over A's. It stops when the interval leaves out 1, or lies within the margin. A side that is cut off
counts at the limit, which understates a difference; a pair with both cut off says nothing, and is left out.
"""

import json
import math
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import click

from sequential import ratio_of, verdict
from side import Job, Spent
from targets import targets


class Side:
    def __init__(self, stack: ExitStack, python: str, options: Sequence[str], handicap: float) -> None:
        command, pipe = [python, str(Path(__file__).with_name("side.py"))], subprocess.PIPE
        self._process = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
        self._options = {name: float(value) for name, _, value in (option.partition("=") for option in options)}
        self._handicap = handicap
        self.cut_off = 0

    def begin(self, position: str, misere: bool, seed: int, seconds: float) -> None:
        job = Job(position, misere, seed, self._options, seconds, self._handicap)
        print(json.dumps(job), file=self._process.stdin, flush=True)

    def result(self) -> Spent:
        assert self._process.stdout is not None
        if not (line := self._process.stdout.readline()):
            raise click.ClickException("a side has failed")
        spent = Spent(*json.loads(line))
        self.cut_off += spent.won is None
        return spent


@click.command(help=__doc__)
@click.option("--a", default=sys.executable, metavar="PYTHON", help="The Python that has side A's build.")
@click.option("--b", default=sys.executable, metavar="PYTHON")
@click.option("--a-option", multiple=True, metavar="NAME=VALUE", help="From solver_core/guess/parameters.hpp.")
@click.option("--b-option", multiple=True, metavar="NAME=VALUE")
@click.option("--handicap", default=1.0, help="Makes B this many times slower, to try the test itself.")
@click.option("--misere", is_flag=True)
@click.option("--set", "name", type=click.Choice(["tuning", "unseen"]), default="tuning")
@click.option("--seconds", default=8.0, help="The CPU time at which a side is cut off.")
@click.option("--margin", default=1.15, help="Ratios within this count as no difference.")
@click.option("--fewest", default=0, help="Pairs to run whatever the interval says.")
@click.option("--most", default=1_000, help="Targets after which it gives up.")
def main(
    a: str,
    b: str,
    a_option: Sequence[str],
    b_option: Sequence[str],
    handicap: float,
    misere: bool,
    name: str,
    seconds: float,
    margin: float,
    fewest: int,
    most: int,
) -> None:
    times: list[float] = []
    expansions: list[float] = []
    with ExitStack() as stack:
        sides = Side(stack, a, a_option, 1), Side(stack, b, b_option, handicap)
        for number, position in enumerate(islice(targets(name, misere), most)):
            # Each side has seeds of its own, so a build against itself shows the noise.
            for place, side in enumerate(sides):
                side.begin(position, misere, 2 * number + place, seconds)
            first, second = (side.result() for side in sides)
            if {first.won, second.won} == {True, False}:
                raise click.ClickException(f"the sides disagree on who wins {position}")
            if first.won is None and second.won is None:
                continue
            times.append(math.log(second.cpu_seconds / first.cpu_seconds))
            if first.won == second.won:
                expansions.append(math.log(max(second.expansions, 1) / max(first.expansions, 1)))
            if len(times) % 10 == 0:
                print(f"{len(times)} pairs: {ratio_of(times)}", file=sys.stderr)
            if len(times) >= fewest and verdict(times, margin):
                break
    if len(expansions) < 2:
        raise click.ClickException("too few targets were solved: give more --seconds")
    print(f"{verdict(times, margin) or 'undecided'}, after {len(times)} pairs")
    print(f"CPU time: {ratio_of(times)}; cut off: {sides[0].cut_off} of A's and {sides[1].cut_off} of B's")
    print(f"expansions, in the {len(expansions)} pairs that both finished: {ratio_of(expansions)}")


if __name__ == "__main__":
    main()
