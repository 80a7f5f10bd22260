"""Lays a family's results out as a grid, for the tables and the report alike."""

from collections.abc import Sequence
from typing import NamedTuple

from sprouts.jobs.common.units import show_surface
from sprouts.jobs.solving.results import Result


class Grid(NamedTuple):
    """The last variable goes `across`. `down` names the labels of a row: whatever else varies."""

    down: list[str]
    across: str
    columns: list[int]
    rows: dict[tuple[str | int, ...], dict[int, Result]]


def grid_of(results: Sequence[Result]) -> Grid:
    """Of results that all have the same variables."""
    *down, across = results[0].variables
    kinds = list(dict.fromkeys(map(_kind, results)))
    varying = [at for at in range(len(kinds[0])) if len({kind[at] for kind in kinds}) > 1]
    by_kind: dict[tuple[str, ...], dict[tuple[int, ...], dict[int, Result]]] = {kind: {} for kind in kinds}
    for result in results:
        *labels, column = result.variables.values()
        by_kind[_kind(result)].setdefault((*labels,), {})[column] = result
    return Grid(
        [*(("family", "surface", "play")[at] for at in varying), *down],
        across,
        sorted({result.variables[across] for result in results}),
        {
            (*(kind[at] for at in varying), *labels): rows[labels]
            for kind, rows in by_kind.items()
            for labels in sorted(rows)
        },
    )


def family_surface(result: Result) -> int:
    """The surface that a member was asked for on. One that its family's text states may be a variable."""
    return 0 if "@" in (result.family or "") else result.surface


def _kind(result: Result) -> tuple[str, ...]:
    return result.family or "", show_surface(family_surface(result)), "misère" if result.misere else "normal"
