"""The waste meter: solves a start, walks its proof in the table, and says where the other expansions went.

scripts/benchmark waste 27
scripts/benchmark waste 18 --misere --largest 20

The smaller starts are solved first. Each expansion outside the proof is charged to the option by which the search left
the proof, which was refuted, or else given up while it looked lost (and so would have served) or looked won.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import click

from bench_support import FOREVER, KEEP_NO_FACTS, print_header, print_row
from sprouts.solver_core import Flag, Game, Node, Solver

KINDS = ("in the proof", "refuted", "given up, looked lost", "given up, looked won")


class Detour(NamedTuple):
    node: Node
    heap: int
    depth: int
    expansions: int
    odds: float

    @property
    def kind(self) -> str:
        return KINDS[1 if self.odds == 0 else 2 if self.odds > 0.5 else 3]


def read_meter(solver: Solver, node: Node, heap: int) -> tuple[int, list[Detour]]:
    """Of a couple that the solver has settled since `start_trace`."""
    in_proof, detours = solver.waste(node, heap)
    return in_proof, [Detour(*detour) for detour in detours]


def print_waste(in_proof: int, detours: Iterable[Detour]) -> None:
    detours = list(detours)
    total = in_proof + sum(detour.expansions for detour in detours)
    print(f"{total:,} expansions, of which {in_proof / max(total, 1):.1%} are {KINDS[0]}\n")

    def print_by(title: str, group_of: Callable[[Detour], int], name_of: Callable[[int], str]) -> None:
        groups: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for detour in detours:
            groups[group_of(detour)].update({detour.kind: detour.expansions, "options": 1})
        rows = [(name_of(group), groups[group]) for group in sorted(groups)]
        print_header(title, "options", *KINDS[1:])
        for name, counts in [*rows, ("all", sum(groups.values(), Counter[str]()))]:
            print_row(name, f"{counts['options']:,}", *(f"{counts[kind] / max(total, 1):.1%}" for kind in KINDS[1:]))
        print()

    print_by("depth", lambda detour: detour.depth // 4, lambda group: f"{4 * group} to {4 * group + 3}")
    print_by(
        "expansions under the option", lambda each: len(str(each.expansions)), lambda digits: f"under {10**digits:,}"
    )


@click.command(help=__doc__)
@click.argument("start", type=int)
@click.option("--misere", is_flag=True)
@click.option("--seed", default=1)
@click.option("--gibibytes", default=8, help="The table must hold the whole search.")
@click.option("--largest", default=10, help="How many of the costliest options to list.")
def main(start: int, misere: bool, seed: int, gibibytes: int, largest: int) -> None:
    game = Game("sprouts", misere)
    solver = Solver(game, gibibytes << 30, 1, seed)
    for spots in range(1, start + 1):
        nodes, heap = game.sum_of(game.start(spots))
        solver.start_trace()
        for node in nodes:
            solver.search(node, heap, FOREVER, FOREVER, KEEP_NO_FACTS, Flag())
    if not nodes:
        raise click.ClickException("that start needs no search")
    in_proof, detours = read_meter(solver, nodes[0], heap)
    print_waste(in_proof, detours)
    print_header("option", "heap", "depth", "expansions", "fate")
    for detour in sorted(detours, key=lambda detour: -detour.expansions)[:largest]:
        position = game.spell(detour.node).replace("|", "\\|")
        print_row(f"`{position}`", detour.heap, detour.depth, f"{detour.expansions:,}", detour.kind)


if __name__ == "__main__":
    main()
