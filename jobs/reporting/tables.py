"""`--table`: results or censuses as csv, Markdown or LaTeX. Whatever a user typed stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, TypeAlias

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.units import printable, show_surface
from sprouts.jobs.reporting.conjectures import is_start
from sprouts.jobs.solving.census import Census, LimitGenus
from sprouts.jobs.solving.results import Result

Item: TypeAlias = Result | Census | LimitGenus
Cell: TypeAlias = str | int | float | None

_COLUMNS = {
    Result: ("outcome", "nimber", "ruled_out", "winning_move"),
    Census: ("positions", "canonical_trees", "reduced_canonical_trees", "shortest", "longest"),
    LimitGenus: ("handles", "handles_bound", "crosscaps", "crosscaps_bound"),
}
_GRID_FIELDS = {Result: "outcome", Census: "canonical_trees", LimitGenus: "handles"}
_LATEX = {
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    # A row that began with one of these would be read as an argument of the line break before it.
    **{symbol: "{" + symbol + "}" for symbol in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}"},
}


def table(
    items: Iterable[Item], format: str = "markdown", *, field: str | None = None, by_surface: bool | None = None
) -> str:
    """A row for each item; or `by_surface`, one for each target, with the `field` of each surface across.

    That is the default when some target comes on several surfaces.
    """
    if format not in _WRITERS:
        raise InputError(f"there is no table format {format!r}: choose from {', '.join(_WRITERS)}")
    found = list(items)
    kind = type(found[0]) if found else Result
    check_field(kind, field)
    if by_surface is None:
        by_surface = len({(item.target, _surface(item)) for item in found}) > len({item.target for item in found})
    rows = (
        _grid(found, field or _GRID_FIELDS[kind]) if by_surface else _list(found, [field] if field else _COLUMNS[kind])
    )
    are_starts = all(isinstance(item, LimitGenus) or is_start(item) for item in found)
    rows[0][0] = "n" if are_starts else "target"
    return _WRITERS[format](rows)


def check_field(kind: type[Item], field: str | None) -> None:
    names = [each.name for each in fields(kind)]
    if field is not None and field not in names:
        raise InputError(f"there is no field {field!r}: choose from {', '.join(names)}")


def _surface(item: Item) -> int:
    return getattr(item, "surface", 0)


def _list(items: Sequence[Item], columns: Sequence[str]) -> list[list[Cell]]:
    # What would make a row misleading if it were left out.
    varying = [name for name in ("misere", "surface") if len({getattr(item, name, None) for item in items}) > 1]
    unchecked = ["unchecked_sources"] if any(getattr(item, "unchecked_sources", None) for item in items) else []
    names = list(dict.fromkeys(["target", *varying, *columns, *unchecked]))
    return [[*names], *([_cell(getattr(item, name)) for name in names] for item in items)]


def _grid(items: Sequence[Item], field: str) -> list[list[Cell]]:
    surfaces = list(dict.fromkeys(map(_surface, items)))
    rows: dict[tuple[str, bool], dict[int, Cell]] = {}
    for item in items:
        cell = _cell(getattr(item, field))
        if isinstance(item, Result) and field == "nimber" and cell is None:
            cell = f"not {', '.join(map(str, item.ruled_out))}" if item.ruled_out else "unknown"
        if getattr(item, "unchecked_sources", None):
            cell = f"{cell} (unchecked)"
        rows.setdefault((item.target, isinstance(item, LimitGenus) or is_start(item)), {})[_surface(item)] = cell
    header: list[Cell] = ["target", *map(show_surface, surfaces)]
    return [header, *([_cell(target), *map(cells.get, surfaces)] for (target, _), cells in rows.items())]


def _cell(value: Any) -> Cell:
    if isinstance(value, list):
        return " ".join(map(str, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " ".join(printable(value).split()) if isinstance(value, str) else value


def _texts(rows: list[list[Cell]]) -> list[list[str]]:
    """For people, with spaces in the header's names."""
    header, *body = [["" if cell is None else str(cell) for cell in row] for row in rows]
    return [[name.replace("_", " ") for name in header], *body]


def _csv(rows: list[list[Cell]]) -> str:
    """A spreadsheet would take text that begins with a sign for a formula."""
    text = io.StringIO()
    safe = ([f"'{c}" if isinstance(c, str) and c.startswith(tuple("=+-@")) else c for c in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe)
    return text.getvalue()


def _markdown(rows: list[list[Cell]]) -> str:
    header, *body = [[re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text) for text in row] for row in _texts(rows)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *body])


def _latex(rows: list[list[Cell]]) -> str:
    """A `tabular` that needs no package."""
    header, *body = (" & ".join(text.translate(str.maketrans(_LATEX)) for text in row) + r" \\" for row in _texts(rows))
    lines = [rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


_WRITERS = {"csv": _csv, "markdown": _markdown, "latex": _latex}
