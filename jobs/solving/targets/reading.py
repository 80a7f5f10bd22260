"""Reads targets: counts, ranges, positions, game records, and files and families of them."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.family import Family, Template
from sprouts.jobs.common.settings import (
    MAX_SPOTS,
    PositionText,
    Rules,
    Spelled,
    Surfaces,
    Targets,
    TargetSpec,
    surface_list,
)
from sprouts.jobs.common.units import printable, shorten
from sprouts.jobs.diagrams.record import Record, has_records, read_record
from sprouts.jobs.diagrams.record_text import OPENING_NAME, OPENINGS_UNREAD, is_record
from sprouts.jobs.solving.targets.lines import MAX_TEXT, Line, target_lines
from sprouts.jobs.solving.targets.members import members
from sprouts.jobs.solving.targets.target import Target
from sprouts.solver_core import LimitError, NotationError
from sprouts.solver_core.games import shared_game
from sprouts.solver_core.spelling import printed

REMEMBERED_STARTS = 256

# A last word set apart from the position before it, as in a line of a database: `0*2.AB|0*3.AB 1`.
_VALUE_AFTER = re.compile(r'[\w)!\]"][ ,;:=]+([0-9]+|win|loss|draw|unknown) *$')
_COUNTS_ADDED = re.compile(r"\s*[1-9][0-9]{0,2}\s*(?:\+\s*[1-9][0-9]{0,2}\s*)+")
# Text that is surely meant as a position and needs no tidying, as nearly all of a long list is.
_BARE_POSITION = re.compile(r"[0-9+]*[.*|!A-Ha-h][0-9A-Za-z.*|+!@-]*")
_SHARED_SPOT = re.compile(r"[A-Y]|Z\([0-9]+\)")

log = logging.getLogger(__name__)


def read_targets(specs: Targets, rules: Rules, surfaces: Surfaces = None) -> list[Target]:
    """For a caller that has one play for all its targets."""
    targets = list(each_target(specs, rules, surfaces=surfaces))
    for target in targets:
        if target.own_rules(rules) != rules:
            raise InputError(f"record {shorten(target.text)!r} is of misère play: give --misere too")
    return targets


def read_record_target(text: str, rules: Rules) -> Record:
    try:
        if len(text) > MAX_TEXT:
            raise InputError("over the limit of 64 KiB of text")
        return read_record(text, rules)
    except InputError as error:
        raise InputError(f"record {shorten(text)!r}, {error}") from error


def read_one_target(spec: TargetSpec, rules: Rules, command: str) -> Target:
    first, *others = islice(each_target(spec, rules), 2)
    if others:
        raise InputError(f"`{command}` takes one target")
    return first


def listed(specs: Targets) -> Iterable[Any]:
    """A lone target stands for a list of one."""
    return specs if isinstance(specs, Iterable) and not isinstance(specs, str | bytes) else [specs]


def each_target(
    specs: Targets, rules: Rules, check_stop: Callable[[], None] = lambda: None, surfaces: Surfaces = None
) -> Iterator[Target]:
    """Each on each of the `surfaces`, if any. Reads no further than it is asked to.

    `check_stop` is called for every target and line, and may raise.
    """
    reader, is_empty = _Reader(rules, check_stop, surfaces), True
    for spec in listed(specs):
        check_stop()
        for target in reader.read(spec):
            is_empty = False
            yield target
    if is_empty:
        raise InputError("no targets: give a number of spots, a range like 1-20, or a position")


class _Reader:
    def __init__(self, rules: Rules, check_stop: Callable[[], None], surfaces: Surfaces) -> None:
        self._rules, self._check_stop = rules, check_stop
        self._on_surfaces = (
            [replace(rules, surface=each) for each in surface_list(surfaces, rules)] if surfaces is not None else []
        )
        self._game = shared_game(rules.game, rules.misere)
        # While a family is read, the kinds of warning that one of its members has had.
        self._warned: set[str] | None = None

    def read(self, spec: object) -> Iterable[Target]:
        if isinstance(spec, str) and _BARE_POSITION.fullmatch(spec):
            return self._positions(spec, None)
        if isinstance(spec, os.PathLike):
            return self._file(Path(spec))
        if isinstance(spec, Family):
            return self._family(spec)
        if not isinstance(spec, str | Integral) or isinstance(spec, bool):
            if isinstance(spec, Spelled):
                return self._on_each(partial(self._spelled, spec))
            kinds = "a number of spots, a text, a Position, a Family or a Path"
            raise InputError(f"a target is {kinds}, not {shorten(repr(spec))}")
        text = str(spec)
        _require_bound(text)
        if is_record(text):
            return self._on_each(lambda rules: _record_target(text, read_record_target(text, rules)))
        if not isinstance(spec, PositionText):
            if counts := _counts(text):
                return self._starts(counts)
            if _COUNTS_ADDED.fullmatch(text):
                self._refuse_two_readings(text, "target")
        return self._positions(_tidied(text, None), None)

    def _family(self, family: Family) -> Iterator[Target]:
        self._warned = set()
        yield from members(family, self._text, len(self._on_surfaces) or 1, self._check_stop)
        self._warned = None

    def _text(self, text: str, line: Line | None) -> Iterable[Target]:
        return self._line_of_file(text, *line) if line else self.read(text)

    def _spelled(self, position: Spelled, rules: Rules) -> Target:
        """One that was made on this surface has it already, or has used it up."""
        if position.game != rules.game:
            raise InputError(f"{shorten(repr(position))} is of {position.game}, and the rules are of {rules.game}")
        own = replace(rules, surface=0) if position.surface == rules.surface else rules
        return self._position(position.canonical, None, own)

    def _warn(self, message: str, *arguments: str) -> None:
        """Of a family's members, only the first to deserve it gets a warning."""
        if self._warned is None or message not in self._warned:
            log.warning(message, *arguments)
        if self._warned is not None:
            self._warned.add(message)

    def _starts(self, counts: range) -> Iterator[Target]:
        return (target for spots in counts for target in self._on_each(partial(_start, spots)))

    def _on_each(self, read: Callable[[Rules], Target]) -> list[Target]:
        if not self._on_surfaces:
            return [read(self._rules)]
        self._check_stop()
        return [read(rules)._replace(surface=rules.surface) for rules in self._on_surfaces]

    def _positions(self, text: str, line: str | None) -> list[Target]:
        """`line` says where the text is, if in a file."""
        if self._on_surfaces:
            return self._on_each(partial(self._position, text, line))
        return [self._position(text, line, self._rules)]

    def _position(self, text: str, line: str | None, rules: Rules) -> Target:
        try:
            position = self._game.read(text, rules.surface)
        except (NotationError, LimitError) as error:
            if OPENING_NAME.search(text):
                raise InputError(f"{_where(text, line)}: {OPENINGS_UNREAD}") from error
            starts = self._as_starts(text) if "+" in text else None
            hint = f". For starts side by side, write {starts}" if starts else ""
            raise InputError(f"{_where(text, line)}, {error}{hint}") from error
        if not position.drawable:
            self._warn("%s is not planar: a region cannot be drawn on the surface that it states", _where(text, line))
        if text.count("|") > position.text.count("|") and not all(map(_hangs_together, text.split("+"))):
            self._warn(
                "%s: regions joined by | share no spot, so it is read as %s. To part boundaries, write . for |",
                _where(text, line),
                shorten(printed(position.text), 80),
            )
        return Target(printed(text.strip()), position)

    def _is_position(self, text: str) -> bool:
        try:
            self._game.read(text)
        except NotationError:
            return False
        return True

    def _refuse_two_readings(self, text: str, where: str) -> None:
        """`21` could be a start or a boundary of two spots, and `1+2` two starts side by side or two lands."""
        text = printable(text).strip()
        if "+" in text:
            what, starts = "starts side by side", self._as_starts(text)
        else:
            spots = int(float(text))
            what, starts = "the start", f"{spots}-{spots}" if self._rules.game == "brussels" else f"0*{spots}"
        if starts and self._is_position(text):
            raise InputError(
                f"{where} {shorten(text)} can be read in two ways. For {what}, write {starts}. "
                f"For the position in which each digit is one spot, write {shorten(text)}!"
            )

    def _as_starts(self, text: str) -> str | None:
        """The text with each land that is a bare count written as that start. None if that gives no position."""

        def written_out(count: re.Match[str]) -> str:
            is_stars = self._rules.game == "brussels"
            return _start(int(count[1]), self._rules).position.text if is_stars else f"0*{count[1]}"

        try:
            starts = re.sub(r"(?<![^+]) *([1-9][0-9]{0,2}) *(?![^+])", written_out, text)
            self._game.read(starts)
        except (NotationError, InputError):
            return None
        return shorten(starts, 80) if starts != text else None

    def _file(self, path: Path) -> Iterator[Target]:
        for text, line in target_lines(path, self._check_stop):
            yield from self._line_of_file(text, *line)

    def _line_of_file(self, line: str, name: str, number: int) -> Iterable[Target]:
        if _BARE_POSITION.fullmatch(line):
            return self._positions(line, f"{name}, line {number}")
        text = line.partition("#")[0]
        _require_bound(text, f"{name}, line {number}, ")
        if is_record(line if "\n" in line else text):
            return self._on_each(partial(self._record, line, name, number))
        return self._line(text, f"{name}, line {number}") if text.strip() else []

    def _line(self, text: str, where: str) -> Iterable[Target]:
        """Files hold positions, so digits alone are a start only if they can be no position."""
        if text.strip().isdecimal() and self._is_position(text.strip()):
            if float(text) <= MAX_SPOTS:
                self._refuse_two_readings(text, f"{where}:")
        elif _COUNTS_ADDED.fullmatch(text):
            self._refuse_two_readings(text, f"{where}:")
        elif counts := _counts(text, f"{where}:"):
            return self._starts(counts)
        return self._positions(_tidied(text, where), where)

    def _record(self, text: str, file: str, line: int, rules: Rules) -> Target:
        try:
            return _record_target(text, read_record(text, rules, line))
        except InputError as error:
            raise InputError(f"{file}, the record at line {line}, {error}") from error


@lru_cache(REMEMBERED_STARTS)
def _start(spots: int, rules: Rules) -> Target:
    record = Record.start(spots, rules.misere) if has_records(rules) else None
    try:
        position = shared_game(rules.game, rules.misere).start(spots, rules.surface, rules.start_crossbars or 0)
    except (NotationError, LimitError) as error:
        raise InputError(f"target {spots}: {error}") from error
    return Target(str(spots), position, record)


def _require_bound(text: str, where: str = "") -> None:
    """After the start of a record, words in braces are remarks."""
    if "{" in text and (text.lstrip().startswith("{") or not is_record(text)):
        try:
            Template(text, {}).require_bound()
        except InputError as error:
            raise InputError(f"{where}{error}") from error


def _where(text: str, line: str | None) -> str:
    return line or f"position {shorten(text)!r}"


def _tidied(text: str, line: str | None) -> str:
    """Each kind of space becomes one plain space, so that the columns in messages stay right."""
    plain = re.sub(r"[^\S ]", " ", text)
    if value := _VALUE_AFTER.search(plain):
        raise InputError(
            f"{_where(text, line)}, column {value.start(1) + 1}: {shorten(value[1])} looks like a value after the "
            "position. Give the position alone, or write its spots with no space between them"
        )
    return plain


def _record_target(text: str, record: Record) -> Target:
    return Target(str(record) if "\n" in text.strip() else printable(text).strip(), record.diagram.position, record)


def _hangs_together(land: str) -> bool:
    """Whether the spots between regions join all the regions that are written as one land."""
    reached, *others = (set(_SHARED_SPOT.findall(region.replace(" ", ""))) for region in land.split("|"))
    while met := [spots for spots in others if spots & reached]:
        others = [spots for spots in others if not spots & reached]
        reached.update(*met)
    return not others


def _counts(text: str, where: str = "target") -> range | None:
    match = re.fullmatch(r"\s*([0-9]+)\s*(?:-\s*([0-9]+)\s*(?::\s*([0-9]{1,9})\s*)?)?", text)
    if not match:
        return None
    first, last = float(match[1]), float(match[2] or match[1])  # Unlike int, float reads any number of digits.
    if max(first, last) > MAX_SPOTS:
        hint = "" if match[2] else "; end a position of digits alone with !"
        raise InputError(f"{where} {shorten(text)}: over the limit of {MAX_SPOTS} starting spots{hint}")
    if first > last:
        raise InputError(f"{where} {shorten(text)}: a range goes from low to high")
    if not (step := int(match[3] or 1)):
        raise InputError(f"{where} {shorten(text)}: the step of a range is at least 1")
    return range(int(first), int(last) + 1, step)
