"""The lines of a file of targets."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.diagrams.record_file import whole_records

MAX_TEXT = 64 << 10
STANDARD_INPUT = Path("-")


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.number}"


def target_lines(path: Path, check_stop: Callable[[], None]) -> Iterator[tuple[str, Line]]:
    """The lines of a record come as one."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    lines = numbered_lines(path, name)
    # A program at the other end of a pipe may wait for each line's answer, so a record cannot go on to the next.
    for number, line in whole_records(lines) if path.is_file() else lines:
        check_stop()
        if len(line) > MAX_TEXT:
            raise InputError(f"{name}, line {number}, column {len(line)}: over the limit of 64 KiB of text")
        yield line, Line(name, number)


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
