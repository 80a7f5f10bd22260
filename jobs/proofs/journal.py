"""The file in which a proof is gathered, so that it need not be held in memory, and a stopped job can go on.

After a first line that names the job, it is a row of frames: a kind, a length, a CRC-32 and that many bytes. Frames are
only appended, and each makes sense without the later ones. So whatever ends the job, all before a torn frame stands.
Nothing in it is trusted: the checker sees the whole proof in the end.
"""

import fcntl
import hashlib
import os
import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sprouts.cluster.common.errors import InputError

_MAGIC = b"sprouts unfinished proof "
_HEAD = struct.Struct("<BII")


class Kind(IntEnum):
    UPDATE = 1
    SUPPORT = 2
    # How much of the store the workers need.
    NEED = 3
    # How many of the facts the checker has accepted.
    CHECKED = 4
    # A new proof begins, in place of the one before.
    RESTART = 5


class Frame(NamedTuple):
    kind: int
    start: int
    size: int


class ProofJournal:
    """`job` is all that decides the proof. The journal of another job is emptied."""

    def __init__(self, file: BinaryIO, name: str, job: bytes) -> None:
        self._descriptor, self._name = file.fileno(), name
        self.frames: list[Frame] = []
        first_line = _MAGIC + hashlib.sha256(job).hexdigest().encode() + b"\n"
        found = os.pread(self._descriptor, len(first_line), 0)
        if not _MAGIC.startswith(found[: len(_MAGIC)]):
            raise InputError(f"{name} is in the way: that name is for the unfinished proof")
        self._end = len(first_line)
        while found == first_line and (frame := self._frame_at_end()):
            self._note(frame)
        os.ftruncate(self._descriptor, self._end)
        self._write(first_line, 0)

    def read(self, frame: Frame) -> bytes:
        return os.pread(self._descriptor, frame.size, frame.start)

    def append(self, kind: Kind, content: bytes) -> Frame:
        self._write(_HEAD.pack(kind, len(content), zlib.crc32(content, kind)) + content, self._end)
        frame = Frame(kind, self._end + _HEAD.size, len(content))
        self._note(frame)
        return frame

    def last_number(self, kind: Kind) -> int:
        return next((int(self.read(frame)) for frame in reversed(self.frames) if frame.kind == kind), 0)

    def note_number(self, kind: Kind, number: int) -> None:
        self.append(kind, b"%d" % number)

    def _note(self, frame: Frame) -> None:
        if frame.kind == Kind.RESTART:
            self.frames.clear()
        self.frames.append(frame)
        self._end = frame.start + frame.size

    def _frame_at_end(self) -> Frame | None:
        head = os.pread(self._descriptor, _HEAD.size, self._end)
        if len(head) < _HEAD.size:
            return None
        kind, size, checksum = _HEAD.unpack(head)
        frame = Frame(kind, self._end + _HEAD.size, size)
        is_whole = kind and frame.start + size <= os.fstat(self._descriptor).st_size
        return frame if is_whole and zlib.crc32(self.read(frame), kind) == checksum else None

    def _write(self, content: bytes, at: int) -> None:
        try:
            while content:
                written = os.pwrite(self._descriptor, content, at)
                content, at = content[written:], at + written
        except OSError as error:
            raise OSError(f"cannot write {self._name}: {error.strerror}") from error


@contextmanager
def open_journal(path: Path | None, job: bytes, useless_after: tuple[type[Exception], ...]) -> Iterator[ProofJournal]:
    """The file is removed once the block ends, or raises one of `useless_after`. With no path, nothing is kept."""
    if path is None:
        with tempfile.TemporaryFile() as nameless:
            yield ProofJournal(nameless, "a temporary file", job)
        return
    try:
        file = path.open("r+b") if path.exists() else path.open("x+b")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"another process is building this proof, in {path}") from error
        except OSError:
            pass  # Not every filesystem has locks.
        journal = ProofJournal(file, str(path), job)
        try:
            yield journal
        except useless_after:
            with suppress(OSError):
                path.unlink()
            raise
        path.unlink(missing_ok=True)
