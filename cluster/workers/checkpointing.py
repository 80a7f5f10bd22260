"""Asks workers for the slices of a run's checkpoint: one now and then, and all of them at a stop."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import cycle

from sprouts.cluster.common.protocol import SLICES, Hello, Lease, Slice
from sprouts.cluster.coordinator.events import WorkerEvent
from sprouts.cluster.store import Feed
from sprouts.cluster.store.files.checkpoint import Checkpoint
from sprouts.cluster.workers import scheduler
from sprouts.cluster.workers.scheduler import Scheduler, Tasks

# A slice is copied several times on its way, so it is held to a size and to a share of the worker's memory.
MOST_BYTES, MEMORY_SHARE = 16 << 20, 1 / 256
# One thread scans a table of this many bytes for a slice in about a second.
SCANNED_BYTES = 8 << 30
# A run saves its first slice after FIRST_SECONDS. It then pauses after each for PAUSE_SECONDS + PAUSE_PER_SECOND * the
# seconds of a scan.
FIRST_SECONDS, PAUSE_SECONDS, PAUSE_PER_SECOND = 10.0, 2.0, 100
# The pause after a slice that could not be written.
RETRY_SECONDS = 600.0
# SLURM kills a pre-empted job after 30 seconds, and the last snapshot is still to come.
MOST_STOPPING_SECONDS = 15.0


@dataclass
class Member:
    """A live worker of a run."""

    hello: Hello
    feed: Feed
    expansions: int = 0
    memory: int = 0
    evictions: int = 0

    @property
    def can_save(self) -> bool:
        return self.expansions > 0 and not self.feed.is_restoring

    def slice(self, number: int) -> Slice:
        return Slice(number, min(MOST_BYTES, int(self.hello.memory * MEMORY_SHARE)))


class Checkpointing:
    def __init__(self, checkpoint: Checkpoint, members: Mapping[int, Member], clock: Callable[[], float]) -> None:
        self._checkpoint, self._members, self._clock = checkpoint, members, clock
        self._turns, self._due = cycle(range(SLICES)), clock() + FIRST_SECONDS
        self._silent_at = 0.0

    def slice_if_due(self, member: Member) -> Slice | None:
        if not member.can_save or self._clock() < self._due:
            return None
        self._due = self._clock() + PAUSE_SECONDS + PAUSE_PER_SECOND * self._scan_seconds()
        return member.slice(next(self._turns))

    def renew_all(self, workers: Scheduler, take: Callable[[WorkerEvent], None]) -> None:
        """Asks idle workers for every slice, and gives up if they stop answering. `take` gets every event meanwhile."""
        unasked, deadline = [next(self._turns) for _ in range(SLICES)], time.monotonic() + MOST_STOPPING_SECONDS

        def is_done() -> bool:
            is_asking = bool(unasked) and any(each.can_save for each in self._members.values())
            is_waiting = any(lease.slice for lease in workers.out.values())
            return not (is_asking or is_waiting) or time.monotonic() > min(deadline, self._silent_at)

        def lease_for(worker: int, _: int) -> Lease | None:
            member = self._members[worker]
            return Lease(0, slice=member.slice(unasked.pop(0))) if unasked and member.can_save else None

        self._wait_again()
        workers.run(Tasks(is_done, lease_for, take))

    def save(self, number: int, entries: bytes) -> None:
        if self._checkpoint.save(number, entries):
            self._wait_again()
        else:
            self._due, self._silent_at = self._clock() + RETRY_SECONDS, 0.0

    def _wait_again(self) -> None:
        self._silent_at = time.monotonic() + scheduler.GRACE_SECONDS + 2 * self._scan_seconds()

    def _scan_seconds(self) -> float:
        return max((each.memory / each.hello.threads for each in self._members.values()), default=0) / SCANNED_BYTES
