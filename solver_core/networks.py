"""The files of the networks that guide the search. They only order it, so a user may replace them.

A file is a header and then the weights, laid out as guess/network.hpp says. The header is a magic word, the format's
version and the CRC-32 of the weights, all little-endian.
"""

import struct
import zlib
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).with_name("data")
FORMAT_VERSION = 2
_MAGIC = b"sprouts network\n"
_HEADER = struct.Struct(f"<{len(_MAGIC)}sII")


class NetworkError(OSError):
    """A network's file is damaged, or is for another build."""


def path_for(misere: bool) -> Path:
    return FOLDER / ("misere.weights" if misere else "normal.weights")


def read(path: Path) -> bytes:
    """The weights."""
    with path.open("rb", buffering=0) as file:
        checksum, weights = _checksum_in(path, file.read(_HEADER.size)), file.read()
    if zlib.crc32(weights) != checksum:
        raise NetworkError(f"{path} is damaged: its checksum is wrong")
    return weights


def write(path: Path, weights: bytes) -> None:
    path.write_bytes(_HEADER.pack(_MAGIC, FORMAT_VERSION, zlib.crc32(weights)) + weights)


def installed(misere: bool) -> bytes:
    """The weights that this process searches with. The core keeps its own copy, so none is kept here."""
    return read(path_for(misere))


@cache
def checksums() -> str:
    """Those of the installed networks, from their headers."""
    found = ""
    for path in map(path_for, (False, True)):
        with path.open("rb") as file:
            found += f"{_checksum_in(path, file.read(_HEADER.size)):08x}"
    return found


def _checksum_in(path: Path, content: bytes) -> int:
    if len(content) < _HEADER.size or not content.startswith(_MAGIC):
        raise NetworkError(f"{path} is not a network")
    _, version, checksum = _HEADER.unpack_from(content)
    if version != FORMAT_VERSION:
        raise NetworkError(f"{path} has format version {version}, but this build reads {FORMAT_VERSION}")
    return int(checksum)
