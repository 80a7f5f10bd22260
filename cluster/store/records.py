"""The bytes of keys and values. LMDB notices no altered byte, so every value starts with a checksum.

Whatever is read here is checked against its checksum, and its numbers against their ranges.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias, TypeVar

import msgspec

from sprouts.cluster.common.errors import StoreError
from sprouts.cluster.common.protocol import Count
from sprouts.solver_core import _core
from sprouts.solver_core._core import OUR_SEARCH as OUR_SEARCH
from sprouts.solver_core._core import cost_slot as cost_slot
from sprouts.solver_core._core import encode_fact as encode_fact
from sprouts.solver_core._core import slot_of as slot_of
from sprouts.solver_core.records import Record as Record

# The names of a rule set's sub-databases start with these.
FACTS, COSTS, PROOFS, APPENDED, GIVEN = "facts/", "costs/", "proofs/", "appended/", "given/"
BATCHES = (PROOFS, APPENDED, GIVEN)
JOURNAL = "journal"
# The sub-databases that are too large to read in one transaction.
LARGE = (FACTS, COSTS, *BATCHES, JOURNAL)
# Slots in a copy's `meta`. JOURNALED is how much of the live store's journal the data file covers. In the recent part,
# BASE is that file's stamp, and COUNTS has the rows of each large sub-database in the two parts together.
JOURNALED, BASE, COUNTS = b"journaled", b"base", b"counts"

T = TypeVar("T")
# A slot, which is a key in LMDB, and its value.
Row: TypeAlias = tuple[bytes, bytes]


class DamagedRecord(StoreError):
    """Raised where the store's path is not known. `Store.naming_failures` adds it."""


class ImpossibleFact(DamagedRecord):
    """A fact with an impossible mask and a correct checksum. So the mask was wrong when it was written."""


class Commits(NamedTuple):
    """How much of one epoch a store holds. The two differ only in a copy that was made while the writer went on."""

    # It has everything from this many commits,
    whole: Count
    # and nothing from after this many.
    at_most: Count


def mark_slot(epoch: int) -> bytes:
    """Holds random bytes, which tell apart two copies of a store that were each written further."""
    return b"epoch/%d" % epoch


def commits_slot(epoch: int) -> bytes:
    return b"commits/%d" % epoch


def decode_fact(slot: bytes, value: bytes) -> Record:
    return decode_facts([(slot, value)])[0]


def decode_facts(rows: Iterable[Row]) -> list[Record]:
    return reading_facts(_core.decode_facts, rows)


def cost_slots(rows: Iterable[Row]) -> list[bytes]:
    """The `cost_slot` of each fact, once it has passed every check of `decode_fact`."""
    return reading_facts(_core.cost_slots, rows)


def reading_facts(call: Callable[..., T], *arguments: object) -> T:
    """Calls a function of the core that decodes facts."""
    try:
        return call(*arguments)
    except ValueError as error:
        raise (ImpossibleFact if isinstance(error, _core.ImpossibleMask) else DamagedRecord)(str(error)) from error


def encode_object(slot: bytes, content: object) -> bytes:
    return _seal(slot, msgspec.msgpack.encode(content))


def decode_object(slot: bytes, value: bytes, kind: Any = Any) -> Any:
    """`kind` is the type that the content must have, with any ranges that it states."""
    with _refusing_malformed():
        return msgspec.msgpack.decode(unseal(slot, value), type=kind)


def decode_batch(slot: bytes, value: bytes) -> bytes:
    """Packed facts."""
    packed: bytes = decode_object(slot, value, bytes)
    try:
        _core.check_batch(packed)
    except ValueError as error:
        raise DamagedRecord(str(error)) from error
    return packed


def checked(content: object, kind: type[T]) -> T:
    """Decoded content as this type, whose ranges it must fit."""
    with _refusing_malformed():
        return msgspec.convert(content, kind)


@contextmanager
def _refusing_malformed() -> Iterator[None]:
    try:
        yield
    except msgspec.DecodeError as error:
        raise DamagedRecord(f"a record of the store is malformed: {error}") from error


def unseal(slot: bytes, value: bytes) -> bytes:
    """The value without its checksum."""
    body = value[4:]
    if value[:4] != _checksum(slot, body):
        raise DamagedRecord("a record of the store fails its checksum")
    return body


def _seal(slot: bytes, body: bytes) -> bytes:
    return _checksum(slot, body) + body


def _checksum(slot: bytes, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(slot)).to_bytes(4, "little")
