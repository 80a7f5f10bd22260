"""Prints the results that docs/games.md lists, solving from an empty store.

.venv/bin/python scripts/bench/game_tables.py surfaces
"""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import click

from bench_support import print_header, print_row
from sprouts import jobs
from sprouts.jobs.common.units import MAX_GENUS

PLAYS = {"normal": False, "misère": True}
SURFACES = {"plane": 0, "torus": 1, "projective plane": -1, "Klein bottle": -2}


@dataclass
class Tables:
    db: Path
    resources: jobs.Resources

    def cells(self, most_spots: int, rules: jobs.Rules) -> list[str]:
        """W, L or D for the first player, or ? past the time limit."""
        results = jobs.solve([f"1-{most_spots}"], rules, self.resources, db=self.db).results
        return [{"win": "W", "loss": "L", "draw": "D"}.get(result.outcome, "?") for result in results]

    def by_spots(self, game: str, most_spots: int, surfaces: Iterable[str]) -> None:
        print_header("surface", "play", *map(str, range(1, most_spots + 1)))
        for surface in surfaces:
            for play, misere in PLAYS.items():
                print_row(surface, play, *self.cells(most_spots, jobs.Rules(game, misere, SURFACES[surface])))

    def by_genus(self, most_spots: int) -> None:
        """A row for each run of genera that have the same winners in both plays."""
        print_header("surface", *(f"{play}, 1 to {most_spots} spots" for play in PLAYS))
        for kind, sign in (("handles", 1), ("crosscaps", -1)):
            winners = {
                genus: [
                    " ".join(self.cells(most_spots, jobs.Rules("sprouts", m, sign * genus))) for m in PLAYS.values()
                ]
                for genus in range(int(sign < 0), MAX_GENUS + 1)
            }
            for cells, run in groupby(winners, winners.__getitem__):
                first, *others = run
                print_row(f"{first} to {others[-1]} {kind}" if others else f"{first} {kind}", *cells)


@click.command(help=__doc__)
@click.argument("table", type=click.Choice(["surfaces", "genus", "brussels", "arrows", "choice"]))
@click.option("--seconds", default=600, help="The time limit for each row.")
def main(table: str, seconds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tables = Tables(Path(scratch, "store"), jobs.Resources(memory=4 << 30, time_limit=seconds))
        match table:
            case "surfaces":
                tables.by_spots("sprouts", 9, SURFACES)
            case "genus":
                tables.by_genus(5)
            case "brussels":
                tables.by_spots(table, 4, SURFACES)
            case "arrows":
                tables.by_spots(table, 8, ["plane"])
            case "choice":
                tables.by_spots(table, 3, ["plane"])


if __name__ == "__main__":
    main()
