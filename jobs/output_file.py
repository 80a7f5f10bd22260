"""Output files appear whole or not at all, and replace another only when asked to."""

import gzip
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from sprouts.cluster.errors import InputError


@contextmanager
def text_output(path: Path, overwrite: bool) -> Iterator[TextIO]:
    with binary_output(path, overwrite) as stream, io.TextIOWrapper(stream, encoding="utf-8", newline="\n") as text:
        yield text


@contextmanager
def binary_output(path: Path, overwrite: bool) -> Iterator[BinaryIO]:
    """Compressed if the name ends in `.gz`."""
    _check_free(path, overwrite)
    partial = path.with_name(f".sprouts-{os.urandom(6).hex()}.part")
    try:
        raw = partial.open("xb")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    try:
        with raw, gzip.GzipFile("", "wb", 6, raw, mtime=0) if path.suffix.lower() == ".gz" else raw as stream:
            yield cast(BinaryIO, stream)
        with partial.open("rb") as written:
            os.fsync(written)
        _check_free(path, overwrite)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _check_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} exists: give --force to replace it")
