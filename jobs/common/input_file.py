"""An input file, read once as lines or as msgpack objects, which knows the place that it has reached."""

import bz2
import codecs
import gzip
import hashlib
import io
import os
import select
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgpack

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.stopping import POLL_SECONDS

# The limit for a line or an object. It is far more than a position needs, since a proof's lines also list moves.
MOST_BYTES = 16 << 20
# Text is decoded and split this much at a time.
BLOCK_BYTES = 64 << 10
OBJECTS_PER_STEP = 1_024
# A title may stand above a header.
MOST_TITLE_LINES = 20
_NOT_TEXT = "this is not UTF-8 text: save it as UTF-8, or if it is compressed, name it .gz"


class CutOffError(ValueError):
    """The file ends before it should."""


def extension_of(path: Path) -> str:
    """In lower case, without its dot or a final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:]


class InputFile:
    """Readers raise ValueError with a cause, which `placing_errors` turns into a message for the user.

    `on_step` is called for each block of lines or objects, and while a pipe is silent. It may raise to end the reading.
    """

    def __init__(self, path: Path, format: str, on_step: Callable[[], None] = lambda: None) -> None:
        self.path, self.format, self._on_step = path, format, on_step
        # The number of the latest line or object.
        self.at = 0
        # Whether the latest line has no newline, so that its end may be missing.
        self.may_be_cut = False
        # Of the bytes read so far.
        self.sha256 = hashlib.sha256()

    def place(self, at: int | None = None) -> str:
        at = self.at if at is None else at
        unit = "record" if self.format == "msgpack" else "line"
        return f"{self.path}, {unit} {at}" if at else str(self.path)

    @contextmanager
    def placing_errors(self, if_cut_off: type[Exception] = InputError) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except CutOffError as error:
            raise if_cut_off(f"{self.place()}: {error}") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.place()}: {error}") from error

    def lines(self) -> Iterator[str]:
        """Those that are not blank, with their ends, each as a plain newline."""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")(), translate=True)
        with self._open() as stream:
            # The pieces of a line that has not ended yet.
            begun, size, is_over = list[str](), 0, False
            while not is_over:
                self._on_step()
                block = stream.read1(BLOCK_BYTES)
                is_over = not block
                text = decoder.decode(block, is_over)
                begun.append(text)
                if (size := size + len(text.partition("\n")[0])) >= MOST_BYTES:
                    self.at += 1
                    raise ValueError(f"the line is over the limit of {MOST_BYTES >> 20} MiB")
                if "\n" not in text and not is_over:
                    continue
                lines = io.StringIO(text := "".join(begun), newline="\n").readlines()
                begun = [] if is_over or text.endswith("\n") else [lines.pop()]
                size, is_plain = sum(map(len, begun)), "\0" not in text and "\ufeff" not in text
                for self.at, line in enumerate(lines, self.at + 1):  # noqa: B020
                    if not is_plain:
                        line = _plain(line)
                    if line and not line.isspace():
                        self.may_be_cut = is_over and not line.endswith("\n")
                        yield line

    def objects(self) -> Iterator[object]:
        with self._open() as stream:
            unpacker, whole = msgpack.Unpacker(stream, max_buffer_size=MOST_BYTES), 0
            try:
                for item in unpacker:
                    self.at, whole = self.at + 1, unpacker.tell()
                    if self.at % OBJECTS_PER_STEP == 0:
                        self._on_step()
                    yield item
            except (ValueError, msgpack.UnpackException) as error:
                self.at += 1
                raise ValueError("this is not a msgpack record") from error
            if whole != stream.tell():
                raise EOFError

    @contextmanager
    def _open(self) -> Iterator[io.BufferedIOBase]:
        try:
            with io.BufferedReader(_Bytes(self.path, self._on_step, self.sha256.update)) as stream:
                plain = gzip.open(stream) if self.path.suffix.lower() == ".gz" else stream  # noqa: SIM115
                yield bz2.open(plain) if self.format == "pack" else plain  # noqa: SIM115
        except EOFError as error:
            self.at += 1
            raise CutOffError("the file is cut off") from error
        except UnicodeDecodeError as error:
            self.at += 1 + error.object.count(b"\n", 0, error.start)
            raise ValueError(_NOT_TEXT) from error
        except (gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"this is not gzip, or is damaged ({error})") from error
        except OSError as error:
            if self.format == "pack" and error.errno is None:
                raise ValueError("this is not a pack, or is damaged: it cannot be read as bzip2") from error
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error


def _plain(line: str) -> str:
    if "\0" in line:
        raise ValueError(_NOT_TEXT)
    # Any line may start with a byte-order mark, since files may be joined end to end.
    return line.lstrip("\ufeff")


class _Bytes(io.FileIO):
    """Never waits long for a pipe, and shows `on_bytes` what it reads."""

    def __init__(self, path: Path, on_step: Callable[[], None], on_bytes: Callable[[memoryview], None]) -> None:
        super().__init__(path, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))
        self._on_step, self._on_bytes, self._count = on_step, on_bytes, 0
        self._poll = select.poll()
        self._poll.register(self, select.POLLIN)

    def readinto(self, buffer: Any) -> int:
        self._on_step()
        while not self._poll.poll(POLL_SECONDS * 1_000):
            self._on_step()
        count = super().readinto(buffer) or 0
        self._on_bytes(memoryview(buffer)[:count])
        self._count += count
        return count

    def tell(self) -> int:
        """A pipe has no position of its own."""
        return self._count
