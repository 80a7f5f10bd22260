"""Hands a worker what the store knows, a batch with each lease.

Loading a whole store first would make a small job wait on a large store, and the store may not fit. So after any
checkpoint the costliest facts go first, in batches that double, and only those with no more lives than the target. The
kept proofs go beside them, and the appended facts after them, whatever their lives.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

from sprouts.cluster.common.protocol import SLICES
from sprouts.cluster.store.batches import Batches
from sprouts.cluster.store.facts import FactTable
from sprouts.cluster.store.records import reading_facts
from sprouts.solver_core import BORROWED, KEPT, costliest_of, marked
from sprouts.solver_core._core import pack_by_cost

# Sizes of batches, in facts. A target with few lives is solved faster than FIRST_CHUNK facts are read, so the first
# batch has 2^(lives / 2) facts, kept between LEAST_CHUNK and FIRST_CHUNK.
LEAST_CHUNK, FIRST_CHUNK, MOST_CHUNK = 32, 2_048, 131_072
ROWS_PER_READ = 1_024
# Bounds the time spent passing over this run's own facts.
MOST_READS = 256
# A read, however small, takes as long as feeding this many facts.
FACTS_PER_READ = 8
# About what a fact takes in a batch. In a table it takes twice as much, and the facts may fill half of the memory.
FACT_BYTES, MEMORY_SHARE = 64, 1 / 4
# A batch is copied several times on its way, so it takes at most this share of the worker's memory.
BATCH_SHARE = 1 / 128
# Between batches a thread makes few expansions, or it would prove again the facts that are still to come. A target that
# outlasts much feeding is likely to need the rest, so the budget is FIRST_BUDGET / (1 + bytes fed // HALVING_BYTES).
FIRST_BUDGET, HALVING_BYTES = 2_000, 32 << 20


class Feed:
    """With `skip_new`, leaves out what this run has stored: a worker that was there from the start has seen it."""

    def __init__(self, table: FactTable, memory: int, skip_new: bool, proofs: bool = True, facts: bool = True) -> None:
        self._table, self._memory = table, memory
        self._skipped_epoch = table.store.epoch if skip_new else -1
        self._has_facts = facts and (table.had_facts or bool(table.appended) or not skip_new)
        self._last_slots: dict[int, bytes] = {}
        self._lives = self._room = self._chunk = 0
        self._slices: Iterator[bytes] | None = None
        self._has_restored = False
        self._appended = self._batches(table.appended, BORROWED)
        # The sources take turns to fill a batch.
        self._sources: dict[str, Iterator[bytes]] = {}
        # Nothing has checked the proofs that came with imports, so a search does not get them.
        for name, batches in {"proofs": table.proofs, **({} if facts else {"given": table.given})}.items():
            if proofs and batches:
                self._sources[name] = self._batches(batches, KEPT)

    @property
    def is_restoring(self) -> bool:
        """Whether some of a checkpoint may be still to come. A search before that would stray from the old one."""
        return self._slices is not None

    @property
    def done(self) -> bool:
        return not self.is_restoring and (not self._sources or self._room <= 0)

    @property
    def budget(self) -> int:
        return FIRST_BUDGET // (1 + int(self._memory * MEMORY_SHARE - self._room) // HALVING_BYTES)

    def aim(self, lives: int) -> None:
        """Turn to a new target. What was fed for earlier ones is not fed again."""
        if self._has_facts and (lives > self._lives or self._room <= 0):
            self._sources["facts"] = chain(self._indexed(), self._appended)
        self._lives, self._room = lives, int(self._memory * MEMORY_SHARE)
        self._chunk = min(max(LEAST_CHUNK, 1 << lives // 2), FIRST_CHUNK)

    def restore(self, slices: Iterable[bytes]) -> None:
        """Feeds a checkpoint before all else, cut to fit in half of the room. Only the first call has an effect."""
        if not self._has_restored:
            self._slices = (costliest_of(each, int(self._memory * MEMORY_SHARE / 2 / SLICES)) for each in slices)
        self._has_restored = True

    def next_batch(self) -> bytes:
        most, batch = min(MOST_CHUNK, int(self._memory * BATCH_SHARE / FACT_BYTES)), bytearray()
        while self._slices is not None and len(batch) < most * FACT_BYTES:
            if (piece := next(self._slices, None)) is None:
                self._slices, self._chunk = None, most if batch else self._chunk
            batch += piece or b""
        for _ in range(0 if batch else min(MOST_READS, self._chunk // FACTS_PER_READ)):
            if not self._sources or len(batch) >= min(self._room, self._chunk * FACT_BYTES):
                break
            source = self._sources.pop(name := next(iter(self._sources)))
            if (piece := next(source, None)) is not None:
                self._sources[name] = source
                batch += piece
        self._room, self._chunk = self._room - len(batch), max(self._chunk, min(2 * self._chunk, most))
        return bytes(batch)

    def _indexed(self) -> Iterator[bytes]:
        table, lasts = self._table, self._last_slots
        for level in table.cost_levels():
            while rows := table.by_cost(level, lasts.get(level), self._lives, self._rows_wanted()):
                lasts[level] = rows[-1][0]
                yield marked(reading_facts(pack_by_cost, rows, self._skipped_epoch), BORROWED)

    def _rows_wanted(self) -> int:
        return min(self._chunk, ROWS_PER_READ, 1 + self._room // FACT_BYTES)

    def _batches(self, batches: Batches, marks: int) -> Iterator[bytes]:
        return (b"" if batch.epoch == self._skipped_epoch else marked(batch.facts, marks) for batch in batches)
