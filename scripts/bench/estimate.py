"""Checks the estimate of the work left, which docs/campaigns.md describes, against what starts really cost.

    .venv/bin/python scripts/bench/estimate.py 3-33:6 6-36:6 2-44:6

The first rows are from the runs in docs/results/starts.tsv. Then each argument, with m before it for misère play, is
solved in an empty store. A row is a start of which the smaller ones say anything.
"""

import csv
import tempfile
from pathlib import Path

import click

from bench_support import print_header, print_row
from sprouts import jobs
from sprouts.jobs.common.units import show_count
from sprouts.jobs.solving.work_left import LEAST_WORK, evidence_of_start

STARTS = Path(__file__).parents[2] / "docs/results/starts.tsv"


def print_rows(run: str, misere: bool, costs: dict[int, int], solved: set[int]) -> None:
    for spots in sorted(solved):
        evidence = evidence_of_start(spots, costs, solved.__contains__, has_trend=not misere)
        if evidence.floor:
            least, most = evidence.work_left(LEAST_WORK)
            bounds = [show_count(each) if each else "none" for each in (least, most)]
            print_row(run, spots, *bounds, show_count(costs[spots]))


@click.command(help=__doc__)
@click.argument("runs", nargs=-1)
def main(runs: tuple[str, ...]) -> None:
    print_header("run", "start", "least", "most", "real cost")
    recorded = list(csv.DictReader(STARTS.read_text("utf-8").splitlines(), delimiter="\t"))
    for play in ("normal", "misere"):
        rows = {int(row["n"]): row for row in recorded if row["play"] == play}
        costs = {spots: int(row["expansions"]) for spots, row in rows.items()}
        solved = {spots for spots, row in rows.items() if row["outcome"] != "unknown"}
        print_rows(f"recorded, {play}", play == "misere", costs, solved)
    for run in runs:
        rules, resources = jobs.Rules(misere=run.startswith("m")), jobs.Resources(threads=1, memory="512M")
        with tempfile.TemporaryDirectory() as scratch:
            results = jobs.solve(run.removeprefix("m"), rules, resources, db=Path(scratch, "store")).results
        costs = {int(result.target): result.expansions for result in results}
        print_rows(f"`{run}`", rules.misere, costs, set(costs))


if __name__ == "__main__":
    main()
