"""The files of the networks that guide the search. They only order it, so a user may replace them.

A file starts with a magic word, the format's version and the CRC-32 of the rest, all little-endian. Then come a line of
JSON that says how the network was trained, and the weights, laid out as guess/network.hpp says.
"""

import struct
import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

FOLDER = Path(__file__).with_name("data")
# It rises with any change to the layout or the meaning of the weights.
FORMAT_VERSION = 3
_MAGIC = b"sprouts network\n"
_HEADER = struct.Struct(f"<{len(_MAGIC)}sII")
HEADER_BYTES = _HEADER.size
# What `started_from` says in place of a file's name.
NONE, SHIPPED = "none", "shipped"


class NetworkError(OSError):
    """A network's file is damaged, or is for another build."""


class OtherFormat(NetworkError):
    """The file is whole, but this build cannot use it."""


class Training(msgspec.Struct, frozen=True):
    """How a network was made. The counts and the targets include those of the network that it started from."""

    game: str
    misere: bool
    generation: int = 0
    examples: int = 0
    held_back_loss: float | None = None
    targets: tuple[str, ...] = ()
    started_from: str = NONE


class Network(NamedTuple):
    training: Training
    weights: bytes

    def write(self, file: BinaryIO) -> None:
        line = msgspec.json.encode(self.training) + b"\n"
        file.write(_HEADER.pack(_MAGIC, FORMAT_VERSION, zlib.crc32(self.weights, zlib.crc32(line))) + line)
        file.write(self.weights)


def read(path: Path) -> Network:
    with path.open("rb") as file:
        version, checksum = _header(path, file)
        line, weights = file.readline(), file.read()
    if zlib.crc32(weights, zlib.crc32(line)) != checksum:
        raise NetworkError(f"{path} is damaged: its checksum is wrong")
    return Network(_training(path, version, line), weights)


def training_of(path: Path) -> Training:
    """This neither reads nor checks the weights."""
    with path.open("rb") as file:
        version, _ = _header(path, file)
        return _training(path, version, file.readline())


def path_for(misere: bool) -> Path:
    """That of the shipped network of `sprouts`. The other games have none."""
    return FOLDER / ("misere.weights" if misere else "normal.weights")


def installed(misere: bool) -> bytes:
    """The shipped weights. The core keeps its own copy, so none is kept here."""
    return read(path_for(misere)).weights


def _header(path: Path, file: BinaryIO) -> tuple[int, int]:
    content = file.read(HEADER_BYTES)
    if len(content) < HEADER_BYTES or not content.startswith(_MAGIC):
        raise NetworkError(f"{path} is not a network")
    return _HEADER.unpack(content)[1:]


def _training(path: Path, version: int, line: bytes) -> Training:
    if version != FORMAT_VERSION:
        raise OtherFormat(f"{path} has format version {version}, but this build reads {FORMAT_VERSION}")
    try:
        return msgspec.json.decode(line, type=Training)
    except ValueError as error:
        raise NetworkError(f"{path} is damaged: {error}") from error
