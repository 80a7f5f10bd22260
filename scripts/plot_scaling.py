"""Draws the rows of simulate_cluster.py: speed-up and search overhead by cores, each the median over seeds.

    python scripts/plot_scaling.py docs/scaling.jsonl docs/scaling.svg

Needs matplotlib.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt


def main(source: str, picture: str) -> None:
    series: dict[str, dict[int, list[dict[str, float]]]] = defaultdict(lambda: defaultdict(list))
    for row in map(json.loads, Path(source).read_text().splitlines()):
        series[f"{row['spots']} spots, {row['expansion_seconds'] * 1e6:g} µs an expansion"][row["cores"]].append(row)
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "scaling"}
    figure, (speed, overhead) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for label, runs in series.items():
        cores = sorted(runs)
        seconds, work = ([median(row[name] for row in runs[n]) for n in cores] for name in ("seconds", "expansions"))
        speed.plot(cores, [seconds[0] / each for each in seconds], "o-", label=label)
        overhead.plot(cores, [each / work[0] for each in work], "o-")
    cores = sorted({n for runs in series.values() for n in runs})
    speed.plot(cores, cores, ":", color="grey", label="linear")
    speed.set(title="Simulated speed-up", ylabel="times one core", yscale="log")
    overhead.set(title="Simulated search overhead", ylabel="expansions, over one core's", ylim=(0, None))
    for axes in (speed, overhead):
        axes.set(xscale="log", xlabel="cores")
        axes.set_xticks(cores, [f"{n:,}" for n in cores])
        axes.set_xticks([], minor=True)
        axes.grid(alpha=0.3)
    speed.legend()
    figure.savefig(picture, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
