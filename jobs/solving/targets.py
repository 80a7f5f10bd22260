"""Reads targets: counts, ranges, positions, game records, and files of them."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.settings import MAX_SPOTS, PositionText, Rules, Surfaces, Targets, TargetSpec, surface_list
from sprouts.jobs.common.units import printable, shorten, show_surface
from sprouts.jobs.diagrams.record import Record, has_records, read_record
from sprouts.jobs.diagrams.record_file import whole_records
from sprouts.jobs.diagrams.record_text import OPENING_NAME, OPENINGS_UNREAD, is_record
from sprouts.solver_core import Game, LimitError, NotationError, Position
from sprouts.solver_core.games import shared_game
from sprouts.solver_core.spelling import printed

MAX_TEXT = 64 << 10
STANDARD_INPUT = Path("-")
REMEMBERED_STARTS = 256

# A last word set apart from the position before it, as in a line of a database: `0*2.AB|0*3.AB 1`.
_VALUE_AFTER = re.compile(r'[\w)!\]"][ ,;:=]+([0-9]+|win|loss|draw|unknown) *$')
_COUNTS_ADDED = re.compile(r"\s*[1-9][0-9]{0,2}\s*(?:\+\s*[1-9][0-9]{0,2}\s*)+")
# Text that is surely meant as a position and needs no tidying, as nearly all of a long list is.
_BARE_POSITION = re.compile(r"[0-9+]*[.*|!A-Ha-h][0-9A-Za-z.*|+!@-]*")
_SHARED_SPOT = re.compile(r"[A-Y]|Z\([0-9]+\)")
_STATED_SURFACE = re.compile(r"[@{] *(-?) *0*([0-9]{1,2})")

log = logging.getLogger(__name__)


class Target(NamedTuple):
    """What was asked, as it was given and as it was read. A start of plane Sprouts has a `record` of no moves.

    `surface` is the one that it was read on, where a job has several. Only a start has a `text` of digits alone.
    """

    text: str
    position: Position
    record: Record | None = None
    surface: int = 0

    @staticmethod
    def of(position: Position) -> "Target":
        return Target(printed(position.text), position)

    def own_rules(self, rules: Rules) -> Rules:
        """A record sets its own play."""
        return replace(rules, misere=True) if self.record and self.record.misere else rules

    def surface_under(self, rules: Rules) -> int:
        return self.surface or rules.surface or (0 if self.record else surface_stated_in(self.text))

    @property
    def label(self) -> str:
        return f"{shorten(self.text)} on {show_surface(self.surface)}" if self.surface else shorten(self.text)

    @property
    def saved(self) -> list[Any]:
        """As `saved_targets` reads it."""
        return [self.text, self.position.text, *([self.surface] if self.surface else [])]


def surface_stated_in(text: str) -> int:
    """The surface that a position's regions make together. Beside any crosscap, a handle counts as two."""
    if "@" not in text and "{" not in text:
        return 0
    stated = [int(sign + genus) for sign, genus in _STATED_SURFACE.findall(text)]
    handles, crosscaps = sum(each for each in stated if each > 0), -sum(each for each in stated if each < 0)
    return -(crosscaps + 2 * handles) if crosscaps else handles


def read_targets(specs: Targets, rules: Rules) -> list[Target]:
    """For a caller that has one play for all its targets."""
    targets = list(each_target(specs, rules))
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


def saved_targets(
    saved: Iterable[list[Any]], rules: Rules, check_stop: Callable[[], None] = lambda: None
) -> Iterator[Target]:
    """The targets of an earlier run, with their records again."""
    game = shared_game(rules.game, rules.misere)
    for text, position, *surface in saved:
        check_stop()
        on_surface = replace(rules, surface=surface[0]) if surface else rules
        yield _saved(game, text, game.read(position), on_surface)._replace(surface=surface[0] if surface else 0)


def _saved(game: Game, text: str, position: Position, rules: Rules) -> Target:
    if is_record(text):
        return Target(text, position, read_record(text, rules))
    # Versions up to 0.2 saved a position of digits alone with no final mark.
    with suppress(NotationError):
        if not text.isdecimal() or game.read(text, rules.surface).text == position.text:
            return Target(printed(text), position)
    return Target(text, position, Record.start(int(text), rules.misere) if has_records(rules) else None)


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

    def read(self, spec: object) -> Iterable[Target]:
        if isinstance(spec, str) and _BARE_POSITION.fullmatch(spec):
            return self._positions(spec, None)
        if isinstance(spec, os.PathLike):
            return self._file(Path(spec))
        if not isinstance(spec, str | Integral) or isinstance(spec, bool):
            raise InputError(f"a target is a number of spots, a text or a Path, not {shorten(repr(spec))}")
        text = str(spec)
        if is_record(text):
            return self._on_each(lambda rules: _record_target(text, read_record_target(text, rules)))
        if not isinstance(spec, PositionText):
            if counts := _counts(text):
                return self._starts(counts)
            if _COUNTS_ADDED.fullmatch(text):
                self._refuse_two_readings(text, "target")
        return self._positions(_tidied(text, None), None)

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
            log.warning("%s is not planar: a region cannot be drawn on the surface that it states", _where(text, line))
        if text.count("|") > position.text.count("|") and not all(map(_hangs_together, text.split("+"))):
            log.warning(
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
        name = "standard input" if path == STANDARD_INPUT else str(path)
        lines = numbered_lines(path, name)
        # A program at the other end of a pipe may wait for each line's answer, so a record cannot go on to the next.
        for number, line in whole_records(lines) if path.is_file() else lines:
            self._check_stop()
            if len(line) > MAX_TEXT:
                raise InputError(f"{name}, line {number}, column {len(line)}: over the limit of 64 KiB of text")
            text = line.partition("#")[0]
            if _BARE_POSITION.fullmatch(line):
                yield from self._positions(line, f"{name}, line {number}")
            elif is_record(line if "\n" in line else text):
                yield from self._on_each(partial(self._record, line, name, number))
            elif text.strip():
                yield from self._line(text, f"{name}, line {number}")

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


def numbered_lines(path: Path, name: str) -> Iterator[tuple[int, str]]:
    """Each line with its number. One that is over the limit is cut just past it."""
    piped, number = path == STANDARD_INPUT, 0
    if piped and sys.stdin is None:
        raise InputError("cannot read standard input: it is closed")
    try:
        with open(sys.stdin.fileno() if piped else path, encoding="utf-8", closefd=not piped) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_TEXT + 1), ""), 1):
                # A file joined to the end of another brings its byte-order mark along.
                yield number, line.removesuffix("\n").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        # Text is decoded a block at a time, and the block begins in the line after the last one read.
        number += 1 + error.object.count(b"\n", 0, error.start)
        raise InputError(f"{name}, line {number}: this is not UTF-8 text: save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error
