"""Compares the order in which `solve` takes a family's members with orders that are made by hand.

\b
    .venv/bin/python scripts/bench/family_orders
    .venv/bin/python scripts/bench/family_orders '0*{a}.A|0*{b}.A' --side 10 --nimber

Each search is on one thread, from an empty store. A cell is the median of the seeds' expansions, with the least and the
most, in thousands. The last column is the family's median over the best of the others.
"""

import statistics
import tempfile
from collections.abc import Callable
from itertools import product

import click

from sprouts import jobs

# Each with a side at which one search takes a few seconds.
FAMILIES = {"0*{a}.AB|0*{b}.AB": 21, "0*{a}.A|0*{b}.A": 11, "0*{a}.AB|0*{b}.A.B": 13}
BY_HAND: dict[str, Callable[[int, int], tuple[int, int]]] = {
    "row by row": lambda a, b: (a, b),
    "growing squares": lambda a, b: (max(a, b), a + b),
    "by a + b, most even first": lambda a, b: (a + b, max(a, b)),
    "largest first": lambda a, b: (-(a + b), a),
}


def expansions(targets: jobs.Family | list[str], seed: int, nimber: bool, time_limit: str) -> float:
    """Infinite if the search is cut off."""
    with tempfile.TemporaryDirectory() as folder:
        resources = jobs.Resources(threads=1, memory="1G", time_limit=time_limit)
        solution = jobs.solve(targets, resources=resources, nimber=nimber, seed=seed, db=f"{folder}/store")
    return sum(result.expansions for result in solution.results) if solution.finished else float("inf")


@click.command(help=__doc__)
@click.argument("families", nargs=-1)
@click.option("--side", type=int, help="Each of a and b takes this many values, from 0.")
@click.option("--seeds", default=5)
@click.option("--nimber", is_flag=True)
@click.option("--time-limit", default="2m", help="For each search.")
def main(families: tuple[str, ...], side: int | None, seeds: int, nimber: bool, time_limit: str) -> None:
    print(f"| family | side | `--for` | {' | '.join(BY_HAND)} | ratio |\n|---|{'--:|' * (len(BY_HAND) + 3)}")
    for text in families or FAMILIES:
        values = range(side or FAMILIES.get(text, 21))
        orders: list[jobs.Family | list[str]] = [jobs.Family(text, a=values, b=values)]
        for key in BY_HAND.values():
            members = sorted(product(values, repeat=2), key=lambda member: key(*member))
            orders.append([text.format(a=a, b=b) for a, b in members])
        costs = [[expansions(order, seed, nimber, time_limit) / 1_000 for seed in range(seeds)] for order in orders]
        cells = (f"{statistics.median(each):,.0f} ({min(each):,.0f} to {max(each):,.0f})" for each in costs)
        ours, *others = map(statistics.median, costs)
        name = text.replace("|", r"\|")
        print(f"| `{name}` | {len(values)} | {' | '.join(cells)} | {ours / min(others):.2f} |", flush=True)


if __name__ == "__main__":
    main()
