"""Facts in the core's packed batches: the kept proofs, and what comes too fast to be indexed.

They are appended and never looked up, which makes them dozens of times cheaper to store than indexed facts. They are
filed by cost, so that a reader with too little room for all gets those that would take longest to find again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.records import decode_batch, encode_object
from sprouts.solver_core import batches_by_work

if TYPE_CHECKING:
    from sprouts.cluster.store.environment import Transaction

FACTS_PER_BATCH, BATCHES_PER_COPY = 1_024, 128
# A commit of this much takes a few hundredths of a second.
MOST_PENDING_BYTES = 4 << 20
# The work of the facts in one batch differs by less than this many bits.
BITS_PER_TIER = 3
# A slot is a tier, the epoch that wrote it and a serial number.
_EPOCH = slice(1, 5)


class Batch(NamedTuple):
    epoch: int
    facts: bytes


class Batches:
    """The batches in one sub-database."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._pending = bytearray()

    def __bool__(self) -> bool:
        return self._store.count(self._name) > 0

    def __iter__(self) -> Iterator[Batch]:
        """The committed batches, costliest first. Each is read in a transaction of its own."""
        slot = b""
        while rows := self._store.rows(self._name, slot, most=1):
            [(slot, value)] = rows
            with self._store.naming_failures():
                facts = decode_batch(slot, value)
            yield Batch(int.from_bytes(slot[_EPOCH], "big"), facts)

    def add(self, packed: bytes) -> None:
        """Queue facts for the next commit."""
        self._pending += packed
        if len(self._pending) >= MOST_PENDING_BYTES:
            self.commit()

    def discard(self) -> None:
        self._pending.clear()

    def commit(self, later: bool = False) -> None:
        """Writes the queued facts. If `later`, they go at the start of the store's next commit."""
        if self._pending:
            self._write(batches_by_work(bytes(self._pending), BITS_PER_TIER, FACTS_PER_BATCH), later)
            self._pending.clear()

    def copy_in(self, batches: Iterator[bytes]) -> None:
        """Commits another store's batches as they are, so that a repeated batch can be recognised."""
        while some := list(islice(batches, BATCHES_PER_COPY)):
            self._write([each for batch in some for each in batches_by_work(batch, BITS_PER_TIER, FACTS_PER_BATCH)])

    def _write(self, batches: list[tuple[int, bytes]], later: bool = False) -> None:
        database, epoch = self._store.database(self._name), self._store.epoch.to_bytes(4, "big")

        def append(transaction: Transaction) -> None:
            slots = []
            for serial, (tier, batch) in enumerate(batches, transaction.stat(database)["entries"]):
                slot = bytes([255 - tier]) + epoch + serial.to_bytes(8, "big")
                transaction.put(slot, encode_object(slot, batch), db=database)
                slots.append(slot)
            self._store.note_in_journal(transaction, self._name, [(slot, b"") for slot in slots])

        (self._store.write_later if later else self._store.write)(append)

    def shrink(self, rest_of: Callable[[bytes], bytes]) -> None:
        """Replaces each batch by a part of it, in its own slot. So a kill leaves each whole or shrunk.

        The journal does not list the changes, so this is not for a writer that keeps one.
        """
        database, last = self._store.database(self._name), b""
        while rows := self._store.rows(self._name, last, most=BATCHES_PER_COPY):
            shrunk = [(slot, encode_object(slot, rest_of(decode_batch(slot, value)))) for slot, value in rows]
            if changed := [new for new, old in zip(shrunk, rows, strict=True) if new != old]:
                self._store.write(lambda transaction: transaction.cursor(database).putmulti(changed))
            last = rows[-1][0]

    def remove_since(self, epoch: int) -> None:
        """Takes out the batches of this epoch and of later ones."""
        database = self._store.database(self._name)

        def remove(transaction: Transaction) -> None:
            for slot in list(transaction.cursor(database).iternext(values=False)):
                if int.from_bytes(slot[_EPOCH], "big") >= epoch:
                    transaction.delete(slot, db=database)

        self._store.write(remove)
