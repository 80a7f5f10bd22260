"""`--table`: results or censuses as csv, Markdown or LaTeX. Whatever a user typed stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, TypeAlias, cast

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.family import show_variables
from sprouts.jobs.common.units import printable, show_surface
from sprouts.jobs.reporting.conjectures import is_start
from sprouts.jobs.reporting.grids import grid_of
from sprouts.jobs.solving.census import Census, LimitGenus
from sprouts.jobs.solving.results import Result

Item: TypeAlias = Result | Census | LimitGenus
Cell: TypeAlias = str | int | float | None

_COLUMNS = {
    Result: ("outcome", "nimber", "ruled_out", "winning_move", "cost"),
    Census: ("positions", "canonical_trees", "reduced_canonical_trees", "shortest", "longest"),
    LimitGenus: ("handles", "handles_bound", "crosscaps", "crosscaps_bound"),
}
_BOTH_PLAYS_COLUMNS = ("nimbers", "outcome", "misere_outcome", "cost", "misere_cost")
_POSITION_FIELDS = ("target", "family", "position", "winning_move", "misere_winning_move", "move")
_GRID_FIELDS = {Result: "outcome", Census: "canonical_trees", LimitGenus: "handles"}
_LATEX = {
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    # A row that began with one of these would be read as an argument of the line break before it.
    **{symbol: "{" + symbol + "}" for symbol in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}"},
}
# In a typewriter font, and after a brace, these need nothing.
_LATEX_CODE = {symbol: escaped for symbol, escaped in _LATEX.items() if symbol not in "[]*"}


class _Code(str):
    """A position or a move."""


class _Nimbers(str):
    """Like `0^4`."""


def table(
    items: Iterable[Item], format: str = "markdown", *, field: str | None = None, by_surface: bool | None = None
) -> str:
    """A row for each item; or `by_surface`, one for each target, with the `field` of each surface across.

    That is the default when some target comes on several surfaces. A family of two variables is a grid of the `field`,
    with the second variable across. With more variables, the last goes across.
    """
    if format not in _WRITERS:
        raise InputError(f"there is no table format {format!r}: choose from {', '.join(_WRITERS)}")
    found = list(items)
    kind = type(found[0]) if found else Result
    check_field(kind, field)
    has_both_plays = any(getattr(item, "misere_outcome", None) for item in found)
    in_grid = field or ("nimbers" if has_both_plays else _GRID_FIELDS[kind])
    if is_grid(found):
        return _WRITERS[format](_family_grid(cast(list[Result], found), in_grid))
    if by_surface is None:
        by_surface = len({(item.target, _surface(item)) for item in found}) > len({item.target for item in found})
    are_starts = all(isinstance(item, LimitGenus) or is_start(item) for item in found)
    name = "n" if are_starts else "target"
    columns = [field] if field else _BOTH_PLAYS_COLUMNS if has_both_plays else _COLUMNS[kind]
    return _WRITERS[format](_surface_grid(found, name, in_grid) if by_surface else _list(found, name, columns))


def is_grid(items: Sequence[Item]) -> bool:
    """Whether they are members with the same two or more variables."""
    names = {(*_variables(item),) for item in items}
    return len(names) == 1 and len(names.pop()) > 1


def check_field(kind: type[Item], field: str | None) -> None:
    names = [each.name for each in fields(kind)] + ["nimbers"] * (kind is Result)
    if field is not None and field not in names:
        raise InputError(f"there is no field {field!r}: choose from {', '.join(names)}")


def _surface(item: Item) -> int:
    return getattr(item, "surface", 0)


def _variables(item: Item) -> dict[str, int]:
    return getattr(item, "variables", {})


def _list(items: Sequence[Item], name: str, columns: Sequence[str]) -> list[list[Cell]]:
    # What would make a row misleading if it were left out.
    varying = [name for name in ("misere", "surface") if len({getattr(item, name, None) for item in items}) > 1]
    unchecked = ["unchecked_sources"] if any(getattr(item, "unchecked_sources", None) for item in items) else []
    names = list(dict.fromkeys(["target", *varying, *columns, *unchecked]))
    # In the family `{n}`, the variable is the column of targets.
    is_repeated = name == "n" and all(_variables(item).get(name) in (None, int(item.target)) for item in items)
    variables = list({each: None for item in items for each in _variables(item) if not (each == name and is_repeated)})
    rows = ([*map(_variables(item).get, variables), *(_field(item, name) for name in names)] for item in items)
    return [[*variables, "target" if name in variables else name, *names[1:]], *rows]


def _surface_grid(items: Sequence[Item], name: str, field: str) -> list[list[Cell]]:
    surfaces = list(dict.fromkeys(map(_surface, items)))
    rows: dict[tuple[Cell, bool], dict[int, Cell]] = {}
    for item in items:
        target = _field(item, "target")
        rows.setdefault((target, isinstance(target, _Code)), {})[_surface(item)] = _grid_cell(item, field)
    header: list[Cell] = [name, *map(show_surface, surfaces)]
    return [header, *([target, *map(cells.get, surfaces)] for (target, _), cells in rows.items())]


def _family_grid(results: Sequence[Result], field: str) -> list[list[Cell]]:
    down, across, columns, rows = grid_of(results)
    table: list[list[Cell]] = [[*down[:-1], f"{down[-1]}\\{across}", *columns]]
    for labels, row in rows.items():
        cells = (_grid_cell(row[column], field) if column in row else None for column in columns)
        table.append([*(_Code(each) if "{" in str(each) else each for each in labels), *cells])
    return table


def _grid_cell(item: Item, field: str) -> Cell:
    cell = _field(item, field)
    if isinstance(item, Result) and field == "nimber" and cell is None:
        cell = f"not {', '.join(map(str, item.ruled_out))}" if item.ruled_out else "unknown"
    return f"{cell} (unchecked)" if getattr(item, "unchecked_sources", None) else cell


def _field(item: Item, name: str) -> Cell:
    cell = _cell(getattr(item, name))
    if name == "nimbers":
        return _Nimbers(cell)
    is_count = name == "target" and (isinstance(item, LimitGenus) or is_start(item))
    return _Code(cell) if cell and name in _POSITION_FIELDS and not is_count else cell


def _cell(value: Any) -> Cell:
    if isinstance(value, list):
        return " ".join(map(str, value))
    if isinstance(value, dict):
        return show_variables(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " ".join(printable(value).split()) if isinstance(value, str) else value


def _texts(rows: list[list[Cell]]) -> list[list[str]]:
    """For people, with spaces in the header's names."""
    header, *body = [[c if isinstance(c, str) else "" if c is None else str(c) for c in row] for row in rows]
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
    header, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in _texts(rows))
    lines = [rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _latex_cell(text: str) -> str:
    if isinstance(text, _Nimbers):
        return "$" + re.sub(r"\^(..+)", r"^{\1}", text) + "$"
    if isinstance(text, _Code):
        return rf"\texttt{{{text.translate(str.maketrans(_LATEX_CODE))}}}"
    return text.translate(str.maketrans(_LATEX))


_WRITERS = {"csv": _csv, "markdown": _markdown, "latex": _latex}
