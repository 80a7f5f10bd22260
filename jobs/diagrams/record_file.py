"""Finds game records in the lines of a file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.diagrams.record import Record, read_record
from sprouts.jobs.diagrams.record_text import begins_record, continues_record, holds_move, may_begin_record


def read_only_game(lines: Sequence[str], rules: Rules) -> Record:
    """The lines before the game's first are titles."""
    firsts = _first_lines(lines)
    if not firsts:
        raise InputError("there is no game record: one begins with its start, such as 5+ or 5-")
    first = firsts[0]
    if len(firsts) > 1:
        raise InputError(f"line {firsts[1] + 1}: a second game begins here, after that of line {first + 1}: give one")
    for number, line in enumerate(lines[:first], 1):
        if _has_move(line):
            raise InputError(f"line {number}: a move comes before the game's start. To leave it out, begin it with #")
    return read_record("\n".join(lines[first:]), rules, first + 1)


def whole_records(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The numbered lines of a file of targets, with those of each record joined to its first."""
    first_line, kept = 0, list[str]()
    for number, line in lines:
        if kept and continues_record(line):
            kept.append(line)
            continue
        if kept:
            yield from _games(first_line, kept)
        first_line, kept = number, [line] if begins_record(line) or may_begin_record(line) else []
        if not kept:
            yield number, line
    if kept:
        yield from _games(first_line, kept)


def _games(first_line: int, lines: list[str]) -> Iterator[tuple[int, str]]:
    for first, end in pairwise([*sorted({0, *_first_lines(lines)}), len(lines)]):
        yield first_line + first, "\n".join(lines[first:end]).rstrip()


def _first_lines(lines: Sequence[str]) -> list[int]:
    """Where games begin, counting from 0."""
    firsts: list[int] = []
    doubtful, open_brackets = None, 0
    for place, line in enumerate(lines):
        if not open_brackets and begins_record(line):
            firsts.append(place)
            doubtful = None
        elif not open_brackets and may_begin_record(line):
            doubtful = place
        elif doubtful is not None and _has_move(line):
            firsts.append(doubtful)
            doubtful = None
        if firsts:  # The players' names may take several lines.
            played = line.partition("#")[0]
            open_brackets = max(0, open_brackets + played.count("(") - played.count(")"))
    return firsts


def _has_move(line: str) -> bool:
    return holds_move(line.partition("#")[0])
