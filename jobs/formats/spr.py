"""The `.spr` databases of GLOP and SPOTS: a header, then a position a line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import BinaryIO, NamedTuple

from sprouts.jobs.common.input_file import MOST_TITLE_LINES, InputFile
from sprouts.jobs.common.units import shorten
from sprouts.jobs.formats.schema import (
    FACTS,
    VERSION,
    FactHeader,
    ProofFact,
    ProofHeader,
    Record,
    TextFact,
    Value,
    checked,
)
from sprouts.solver_core import _checker
from sprouts.solver_core.spelling import in_glop_2, printed

NORMAL_HEADER = "[Positions+Nimber]"
MISERE_HEADER = "[WinLoss_Misere:Losing_Position]"


class _Section(NamedTuple):
    misere: bool
    # Otherwise each line is just a losing position.
    has_nimbers: bool


_SECTIONS = {
    NORMAL_HEADER.lower(): _Section(misere=False, has_nimbers=True),
    MISERE_HEADER.lower(): _Section(misere=True, has_nimbers=False),
    "[winloss:losing_position]": _Section(misere=False, has_nimbers=False),
}
_EXPECTED = f"expected the header {NORMAL_HEADER} or {MISERE_HEADER}, which tells normal play from misère"
# Lines are written this many at a time.
_BATCH = 1_024
_NIMBER = re.compile(r"-?[0-9]{1,100}")
# Spaces mean nothing in a position, so a number too many would be read as more spots.
_STRAY_NUMBER = re.compile(r"[0-9A-Za-z)!] [0-9]+$")
_REGION = re.compile(r"[^|+}\]]+")
_NUMBERED_N = re.compile(r"n\(([0-9]+)\)")


def write(header: FactHeader | ProofHeader, facts: Iterable[TextFact | ProofFact], output: BinaryIO) -> int:
    """Only the facts that the format can hold: known nimbers, or in misère play the values 0 and 1."""
    output.write(f"{MISERE_HEADER if header.misere else NORMAL_HEADER}\n".encode())
    if header.misere:
        lines = (f"{_losing(fact.position, fact.value)}\n" for fact in facts if fact.value in (0, 1))
    else:
        lines = (f"{printed(fact.position)} {fact.value}\n" for fact in facts if fact.value is not None)
    count = 0
    while batch := list(islice(lines, _BATCH)):
        output.write("".join(batch).encode())
        count += len(batch)
    return count


def _losing(position: str, value: int | None) -> str:
    """A misère position of value 1 is lost beside the land `1`, which has one move and so is a nim heap of 1."""
    return printed(f"{position.removesuffix('!')}+1".lstrip("+") if value else position)


def read(file: InputFile) -> Iterator[FactHeader | TextFact]:
    section, titles = None, 0
    for line in map(str.strip, file.lines()):
        if line[0] == "#":
            continue
        if line[0] == "[":
            section = _section(line)
            yield FactHeader(format=FACTS, version=VERSION, game="sprouts", misere=section.misere)
        elif section is not None:
            yield _fact(line, section)
        elif (titles := titles + 1) > MOST_TITLE_LINES or _is_position(line.split()[0]):
            raise ValueError(_EXPECTED)
    if section is None:
        raise ValueError(_EXPECTED if file.at else "the file is empty")


def _section(line: str) -> _Section:
    name = "".join(line.lower().split())
    if name in _SECTIONS:
        return _SECTIONS[name]
    if re.search(r"[\[+](r?cts?|fti)[]+_]", name):
        raise ValueError(
            f"{shorten(line, 60)} is one of GLOP's files of game trees, whose numbers mean nothing outside the run "
            f"that saved them; its {MISERE_HEADER} files can be imported"
        )
    raise ValueError(f"{_EXPECTED}, not {shorten(line)!r}")


class _Nimber(Record):
    nimber: Value


def _fact(line: str, section: _Section) -> TextFact:
    words = line.split()
    nimber = words.pop() if section.has_nimbers else "0"
    if not words or (value := _nimber(nimber)) is None:
        raise ValueError("expected a position, a space and its nimber")
    position = " ".join(words)
    if len(words) > 1 and _STRAY_NUMBER.search(position):
        raise ValueError("a line has one nimber" if section.has_nimbers else "under this header, a line has no nimber")
    if "n(" in position and "Z" not in position:
        position = _REGION.sub(_respell_spots_region, position)
    return TextFact(position, value)


@lru_cache
def _nimber(word: str) -> int | None:
    return checked(_Nimber, {"nimber": int(word)}).nimber if _NIMBER.fullmatch(word) else None


def _respell_spots_region(region: re.Match[str]) -> str:
    """Past 25 letters, SPOTS writes `n(k)` for a spot between two regions, where GLOP and we write `Z(k)`.

    Our own `n(k)` shows twice in one region, so one that shows once there can only be SPOTS's.
    """
    times = Counter(_NUMBERED_N.findall(region[0]))
    return _NUMBERED_N.sub(lambda spot: f"Z({spot[1]})" if times[spot[1]] == 1 else spot[0], region[0])


def _is_position(text: str) -> bool:
    try:
        _checker.number_lands("sprouts", [in_glop_2(text)])
    except _checker.Refusal:
        return False
    return True
