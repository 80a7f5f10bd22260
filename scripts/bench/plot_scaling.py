"""Draws the rows of simulate_cluster.py, and prints them as a table. Each figure is the median over seeds.

.venv/bin/python scripts/bench/plot_scaling.py rows.jsonl scaling.svg
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

import matplotlib.pyplot as plt

from bench_support import print_header, print_row

SHARES = ("proof", "given_up", "duplicates", "keeping", "locks", "waiting")
Runs = list[dict[str, Any]]


def typical(runs: Runs, name: str) -> float:
    return float(median((run | run["shares"])[name] for run in runs))


def print_table(jobs: dict[str, dict[int, Runs]]) -> None:
    shares = [name.replace("_", " ") for name in SHARES]
    print_header("job", "cores", "seeds", "expansions", "seconds", "speed-up", *shares)
    for job, by_cores in jobs.items():
        for cores, runs in sorted(by_cores.items()):
            seconds = typical(runs, "seconds")
            figures = f"{typical(runs, 'expansions'):,.0f}", f"{seconds:.3g}"
            speed_up = typical(by_cores[1], "seconds") / seconds
            cells = (f"{typical(runs, name):.0%}" for name in SHARES)
            print_row(job, f"{cores:,}", len(runs), *figures, f"{speed_up:.0f}", *cells)


def draw(jobs: dict[str, dict[int, Runs]], picture: str) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "scaling"}
    figure, axes = plt.subplots(figsize=(6, 3.8), layout="constrained")
    for job, by_cores in jobs.items():
        cores = sorted(by_cores)
        speed_ups = [typical(by_cores[1], "seconds") / typical(by_cores[n], "seconds") for n in cores]
        axes.plot(cores, speed_ups, "o-", label=job)
    cores = sorted({n for by_cores in jobs.values() for n in by_cores})
    axes.plot(cores, cores, ":", color="grey", label="linear")
    axes.set(title="Simulated speed-up", xlabel="cores", ylabel="times one core", xscale="log", yscale="log")
    axes.set_xticks(cores, [f"{n:,}" for n in cores])
    axes.set_xticks([], minor=True)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(picture, metadata={"Date": None})


def main(source: str, picture: str) -> None:
    jobs: dict[str, dict[int, Runs]] = defaultdict(lambda: defaultdict(list))
    rows = map(json.loads, Path(source).read_text().splitlines())
    for row in sorted(rows, key=lambda row: row["misere"]):
        if row["outcome"] != "unknown":
            jobs[f"{'misère ' if row['misere'] else ''}{row['target']}"][row["cores"]].append(row)
    print_table(jobs)
    draw(jobs, picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
