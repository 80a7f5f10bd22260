"""Facts as a table that survives a spreadsheet.

Every row has its rule set and version, so rows can be sorted, filtered and pasted together. A list is in brackets, so
that it is not taken for a number or a date; no cell can start a formula. `position` is canonical, so that tables join
on it. Where a spreadsheet could change that, or `groups` needs the lands in another order, `spelling` is what is read.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from operator import add, itemgetter
from typing import BinaryIO, NamedTuple

from sprouts.jobs.common.input_file import MOST_TITLE_LINES, InputFile
from sprouts.jobs.common.units import shorten
from sprouts.jobs.formats.schema import FACTS, FactHeader, Outcome, TextFact, checked
from sprouts.jobs.formats.text_facts import KEPT_MASKS, FactColumns, fields_of

# The version follows all that a fact needs, so that a row that is cut short lacks it. A spelling ends in `!`.
COLUMNS = (
    "position",
    "value",
    "ruled_out",
    "outcome",
    "work",
    "groups",
    "game",
    "play",
    "version",
    "lives",
    "spelling",
)
_NEEDED = ("position", "game", "play", "version")
# A row that ends in one of these columns could be cut short and still read.
_CUTTABLE = ("position", "value", "ruled_out")
# Other extra columns are ignored, but these would seem to change what a row says.
_MISLEADING = ("surface", "crossbars", "misere")
_SEPARATORS = ",;\t|"
_PLAYS = {"normal": False, "misere": True, "misère": True}
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,20})(?:[.,]00?)?")
_EXPONENT = re.compile(r"[0-9](?:[.,][0-9]{1,20})?[Ee]\+?[0-9]{1,2}")
_THOUSANDS = re.compile(r"[0-9]{1,3}(?:[,.'\s][0-9]{3}){1,6}")
# The cells that are a row's own, and those that many rows have alike.
_OWN = ("position", "spelling", "work", "version")
_SHARED = ("game", "play", "version", "value", "ruled_out", "outcome", "groups")
# A number of fewer digits is in range.
_MOST_DIGITS = 19


class _Shared(NamedTuple):
    rules: FactHeader
    value: int | None
    ruled_out: tuple[int, ...] | None
    outcome: Outcome | None
    groups: tuple[int, ...] | None


def write(header: FactHeader, batches: Iterable[FactColumns], output: BinaryIO) -> int:
    """No cell needs quotes: the notation has no comma."""
    has_draws, has_marks = header.game == "choice", bool(header.unchecked_sources)
    rules = f"{header.game},{'misere' if header.misere else 'normal'},{header.version}"
    output.write(",".join([*COLUMNS, *["unchecked_sources"] * has_marks]).encode() + b"\n")

    @lru_cache(KEPT_MASKS)
    def known(wins: int) -> str:
        value, ruled_out, outcome = fields_of(has_draws, wins)
        return f"{'' if value is None else value},{_list_cell(ruled_out)},{outcome or outcome_of(value, ruled_out)}"

    @lru_cache
    def ending(marks: tuple[int, ...]) -> str:
        return f",{_list_cell(marks)}\n" if has_marks else "\n"

    def row(text: str, canonical: str, wins: int, work: int, groups: tuple[int, ...] | None, lives: int) -> str:
        spelling = spelling_of(text, canonical, groups)
        return f"{canonical},{known(wins)},{work},{_list_cell(groups)},{rules},{lives},{spelling}"

    count = 0
    for facts in batches:
        rows = map(row, facts.positions, facts.canonical, facts.wins, facts.work, facts.groups, facts.lives)
        output.write("".join(map(add, rows, map(ending, facts.unchecked_sources))).encode())
        count += len(facts)
    return count


def read(file: InputFile) -> Iterator[FactHeader | TextFact]:
    lines, current = file.lines(), None
    try:
        separator, names = _find_header(lines)
        own, shared = _picker(names, _OWN), _picker(names, _SHARED)
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            if not row or row[0].lstrip()[:1] == "#":
                continue
            # The last cell is an empty one, for the columns that the file lacks.
            cells = row + [""] * max(1, len(names) - len(row))
            position, spelling, work, version = own(cells)
            if not version.isdigit():
                if not "".join(row).strip():
                    continue
                if repeated := _header(row):
                    names, own, shared = repeated, _picker(repeated, _OWN), _picker(repeated, _SHARED)
                    continue
            if len(row) > len(names) and "".join(row[len(names) :]).strip():
                raise ValueError(f"the row has more cells than the header's {len(names)}")
            if not (position := position.strip()):
                raise _incomplete("position")
            rules, value, ruled_out, outcome, groups = _shared(shared(cells))
            if rules is not current:
                yield (current := rules)
            if file.may_be_cut:
                file.may_be_cut = names[: len(row)][-1] in _CUTTABLE
            yield TextFact(_position(position, spelling.strip()), value, ruled_out, outcome, _work(work), groups)
    except csv.Error as error:
        raise ValueError(f"this is not csv ({error})") from error


def _picker(names: list[str], wanted: tuple[str, ...]) -> Callable[[list[str]], tuple[str, ...]]:
    return itemgetter(*(names.index(name) if name in names else -1 for name in wanted))


def _incomplete(name: str) -> ValueError:
    return ValueError(f"the row has no {name}: it is incomplete or cut off")


def spelling_of(text: str, canonical: str, groups: tuple[int, ...] | None) -> str:
    return text.removesuffix("!") + "!" if groups or not canonical.strip("0123456789.+") else ""


def outcome_of(value: int | None, ruled_out: tuple[int, ...] | None) -> str:
    if value is not None:
        return "win" if value else "loss"
    return "win" if ruled_out and 0 in ruled_out else ""


def _list_cell(numbers: tuple[int, ...] | None) -> str:
    return "" if numbers is None else f"[{' '.join(map(str, numbers))}]"


def _find_header(lines: Iterator[str]) -> tuple[str, list[str]]:
    for line in islice(lines, MOST_TITLE_LINES + 1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if len(cells) > 1 and (names := _header(cells)):
                return separator, names
            if len(cells) >= len(_NEEDED) and _PLAYS.keys() & {cell.strip().lower() for cell in cells}:
                raise ValueError("this row is above the header, which names its columns")
    raise ValueError(f"expected a header with the columns {', '.join(_NEEDED)}")


def _header(cells: list[str]) -> list[str] | None:
    """The columns' names, if this row is a header."""
    names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
    if "position" not in names and not set(_NEEDED[1:]) <= set(names):
        return None
    if missing := [name for name in _NEEDED if name not in names]:
        raise ValueError(f"the header lacks the column {' and '.join(missing)}, which `export` writes")
    if repeated := [name for name in COLUMNS if names.count(name) > 1]:
        raise ValueError(f"the header has the column {repeated[0]} twice")
    if misleading := [name for name in _MISLEADING if name in names]:
        raise ValueError(f"the column {misleading[0]} would be ignored, since position and play say that: rename it")
    return names


def _position(position: str, spelling: str) -> str:
    if spelling and not spelling.endswith("!"):
        raise ValueError(f"the spelling {shorten(spelling)} lacks its final !: the row is incomplete or cut off")
    if not spelling and not position.strip("0123456789.,"):
        raise ValueError(f"the position {shorten(position)} needs a final !, or a spreadsheet may have changed it")
    return spelling or position


def _work(cell: str) -> int | None:
    if cell.isdecimal() and len(cell) < _MOST_DIGITS:
        return int(cell)
    if not (cell := cell.strip()):
        return None
    work = int(re.sub(r"\D", "", cell)) if _THOUSANDS.fullmatch(cell) else _whole_number(cell)
    return checked(TextFact, {"position": "", "work": work}).work


@lru_cache(KEPT_MASKS)
def _shared(row: tuple[str, ...]) -> _Shared:
    cells = dict(zip(_SHARED, map(str.strip, row), strict=True))
    if missing := [name for name in _NEEDED if cells.get(name) == ""]:
        raise _incomplete(missing[0])
    rules = _rules(cells["version"], cells["game"], cells["play"])
    record: dict[str, object] = {"position": ""}
    if cell := cells["value"]:
        record["value"] = _whole_number(cell)
    for name in ("ruled_out", "groups"):
        if cell := cells[name]:
            record[name] = [_whole_number(word) for word in cell.strip("[]").replace(",", " ").split()]
    outcome, is_implied = cells["outcome"].lower(), bool(cells["value"] or cells["ruled_out"])
    fact = checked(TextFact, record | {"outcome": None if is_implied else outcome or None})
    if is_implied and outcome not in ("", outcome_of(fact.value, fact.ruled_out)):
        raise ValueError(f"the outcome {shorten(outcome)} does not follow from the row's value or ruled_out")
    return _Shared(rules, fact.value, fact.ruled_out, fact.outcome, fact.groups)


@lru_cache
def _rules(version: str, game: str, play: str) -> FactHeader:
    if play.lower() not in _PLAYS:
        raise ValueError(f"the play must be normal or misere, not {shorten(play)!r}")
    fields = {"format": FACTS, "version": _whole_number(version), "game": game.lower(), "misere": _PLAYS[play.lower()]}
    return checked(FactHeader, fields)


def _whole_number(cell: str) -> int | str:
    """Anything else is left as it is, to be refused by name."""
    if _EXPONENT.fullmatch(cell) and (number := Fraction(cell.replace(",", "."))).denominator == 1:
        return int(number)
    match = _WHOLE_NUMBER.fullmatch(cell)
    return int(match[1]) if match else cell
