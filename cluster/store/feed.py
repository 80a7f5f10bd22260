"""Hands a worker what the store knows, a chunk with each lease.

Loading a whole store first would make a small job wait on a large store, and the store may not fit. So the costliest
facts go first, in chunks that double, and only those with no more lives than the target. The kept proofs
go beside them, and the appended facts after them, whatever their lives.
"""

from sprouts.cluster.store.batches import Batches
from sprouts.cluster.store.facts import FactTable
from sprouts.solver_core import Fact, pack_facts

FIRST_CHUNK = 2_048
# A target with few lives is solved sooner than that chunk is read. Its own first chunk is 2^(lives / 2), or this many.
LEAST_CHUNK = 32
MOST_CHUNK = 32_768
MOST_CHUNK_BYTES = 4 << 20
ROWS_PER_READ = 1_024
# Bounds the time spent passing over this run's own facts.
MOST_READS = 256
# A read, however small, takes as long as feeding this many facts.
FACTS_PER_READ = 8
# The rest of the worker's table is for the search itself.
MEMORY_SHARE = 0.5
# About what a fact takes in that table, beside its key and witness.
ENTRY_BYTES = 64
# About what a whole fact takes in a packed batch.
PACKED_BYTES = 64


class Feed:
    """With `skip_new`, leaves out what this run has stored: a worker that was there from the start has seen it."""

    def __init__(self, table: FactTable, memory: int, skip_new: bool) -> None:
        self._table, self._memory = table, memory
        self._skipped_epoch = table.store.epoch if skip_new else None
        self._last_keys: dict[int, bytes] = {}
        self._levels: list[int] | None = None
        self._lives = self._room = 0
        self._chunk = FIRST_CHUNK
        self._has_indexed = not skip_new or table.had_facts
        self._unread = {batches: iter(batches) for batches in (table.proofs, table.appended) if batches}

    @property
    def done(self) -> bool:
        return (self._levels == [] and not self._unread) or self._room <= 0

    def aim(self, lives: int) -> None:
        """Turn to a new target. What was fed for earlier ones is not fed again."""
        if lives > self._lives or self._room <= 0:
            self._levels = None if self._has_indexed else []
        self._lives, self._room = lives, int(self._memory * MEMORY_SHARE)
        self._chunk = min(max(LEAST_CHUNK, 1 << lives // 2), FIRST_CHUNK)

    def next_facts(self) -> bytes:
        """Packed."""
        indexed = pack_facts(self._next_indexed())
        return indexed if self._levels else indexed + self._next_from(self._table.appended)

    def next_proofs(self) -> bytes:
        """Packed values from the kept proofs."""
        return self._next_from(self._table.proofs)

    def _next_indexed(self) -> list[Fact]:
        if self._levels is None:
            self._levels = self._table.cost_levels()
        facts: list[Fact] = []
        floor = max(0, self._room - MOST_CHUNK_BYTES)
        for _ in range(min(MOST_READS, self._chunk // FACTS_PER_READ)):
            if not self._levels or self._room <= floor or len(facts) == self._chunk:
                break
            level, wanted = self._levels[0], min(self._chunk, ROWS_PER_READ)
            records = self._table.by_cost(level, self._last_keys.get(level, b""), self._lives, wanted)
            if not records:
                del self._levels[0]
            for record in records:
                self._last_keys[level] = record.key
                if record.epoch != self._skipped_epoch:
                    facts.append(record.fact)
                    self._room -= len(record.key) + len(record.witness) + ENTRY_BYTES
                    if self._room <= floor or len(facts) == self._chunk:
                        break
        self._chunk = min(2 * self._chunk, MOST_CHUNK)
        return facts

    def _next_from(self, batches: Batches) -> bytes:
        """About as many facts as the next chunk has."""
        packed = bytearray()
        for _ in range(min(MOST_READS, self._chunk // FACTS_PER_READ)):
            if batches not in self._unread or self._room <= 0 or len(packed) >= self._chunk * PACKED_BYTES:
                break
            if (batch := next(self._unread[batches], None)) is None:
                del self._unread[batches]
            elif batch.epoch != self._skipped_epoch:
                packed += batch.facts
                self._room -= len(batch.facts) * (PACKED_BYTES + ENTRY_BYTES) // PACKED_BYTES
        return bytes(packed)
