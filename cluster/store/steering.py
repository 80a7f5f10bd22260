"""The steering of each run.

A change is posted as a file in the store's folder, and the next run to look moves it into the store. Writing to the
store at once would need its only writer's lock, which a live run holds, and would make a snapshot look newer than the
store that it is a copy of.
"""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta

from sprouts.cluster.common.errors import StoreError
from sprouts.cluster.common.protocol import Word
from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.records import DamagedRecord, decode_object, encode_object

# The start of a posted file's name.
_POSTED = "steer-"
_SEAL = b"steering"


class Mark(NamedTuple):
    """`line` has positions from a target down to the one that is preferred, or else skipped."""

    line: Annotated[list[str], Meta(min_length=2)]
    preferred: bool


class Change(NamedTuple):
    run: Word
    clear: bool
    marks: list[Mark]

    def applied_to(self, marks: list[Mark]) -> list[Mark]:
        """A position keeps only its latest mark."""
        return list({mark.line[-1]: mark for mark in [*([] if self.clear else marks), *self.marks]}.values())


def post(folder: Path, change: Change) -> None:
    file = folder / f"{_POSTED}{time.time_ns():020}-{secrets.token_hex(4)}.msgpack"
    part = file.with_suffix(".part")
    try:
        part.write_bytes(encode_object(_SEAL, change))
        part.replace(file)
    except OSError as error:
        with suppress(OSError):
            part.unlink()
        raise StoreError(f"cannot write the store {folder}: {error.strerror}") from error


@contextmanager
def carrying(source: Path, target: Path) -> Iterator[None]:
    """Wraps a copy of a store, so that the changes posted at the source replace those posted at the target."""
    changes, stale = _posted(source), _posted(target)
    yield
    for file, _ in stale:
        file.unlink(missing_ok=True)
    for _, change in changes:
        post(target, change)


def marks(store: Store, run: int) -> list[Mark]:
    """A run's marks, with the changes that are posted but not yet stored."""
    changes = [change for _, change in _posted(store.path) if change.run == run]
    found = _stored(store, run)
    for change in changes:
        found = change.applied_to(found)
    return found


def collect(store: Store, folder: Path) -> None:
    """Moves the changes posted in a folder into the store, which must be open for writing."""
    for file, change in _posted(folder):
        store.put("steering", change.run.to_bytes(4, "big"), change.applied_to(_stored(store, change.run)))
        file.unlink(missing_ok=True)


def _stored(store: Store, run: int) -> list[Mark]:
    return store.get("steering", run.to_bytes(4, "big"), list[Mark]) or []


def _posted(folder: Path) -> list[tuple[Path, Change]]:
    """Oldest first."""
    found = []
    for file in sorted(folder / name for name in os.listdir(folder) if name.startswith(_POSTED)):  # noqa: PTH208
        # A writer may collect it meanwhile. One that a power cut has damaged must not stop the run.
        with suppress(FileNotFoundError, DamagedRecord):
            if file.suffix == ".msgpack":
                found.append((file, decode_object(_SEAL, file.read_bytes(), Change)))
    return found
