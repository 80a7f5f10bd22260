"""Leases work to a pool. Solving, building a proof and checking one differ only in what their leases ask."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from sprouts.cluster.common.errors import ClusterError
from sprouts.cluster.common.protocol import Hello, Lease
from sprouts.cluster.coordinator.events import Joined, Lost, Reported, WorkerEvent
from sprouts.cluster.workers.pool import Pool

POLL_SECONDS = 0.1
# How long a stopped job waits for its workers' last reports.
GRACE_SECONDS = 1.5


class Tasks(NamedTuple):
    """Work that idle workers ask for."""

    # This is called often, and may raise to end the work.
    is_done: Callable[[], bool]
    # Takes a worker, and the count of idle workers still to be served, itself included. Returns its lease, if any,
    # which the scheduler then numbers.
    lease_for: Callable[[int, int], Lease | None]
    take: Callable[[WorkerEvent], None]


class Scheduler:
    """Knows the live workers, and the one lease that each may have out. The pool starts at the first poll."""

    def __init__(self, open_pool: Callable[[], Pool]) -> None:
        self.pool: Pool | None = None
        self.workers: dict[int, Hello] = {}
        self.out: dict[int, Lease] = {}
        self.next_lease = 0
        self._open_pool = open_pool

    def send(self, worker: int, lease: Lease) -> None:
        assert self.pool is not None
        self.out[worker], self.next_lease = replace(lease, batch=b""), max(self.next_lease, lease.id + 1)
        self.pool.send(worker, lease)

    def poll(self) -> list[WorkerEvent]:
        """A report comes with the lease that it answers, unless that has been given up."""
        self.pool = self.pool or self._open_pool()
        return [self._note(event) for event in self.pool.poll(POLL_SECONDS)]

    def run(self, tasks: Tasks) -> None:
        while not tasks.is_done():
            idle = [worker for worker in self.workers if worker not in self.out]
            for place, worker in enumerate(idle):
                if lease := tasks.lease_for(worker, len(idle) - place):
                    self.send(worker, replace(lease, id=self.next_lease))
            for event in self.poll():
                tasks.take(event)

    def call_back(self, take: Callable[[WorkerEvent], None]) -> None:
        """Ends the leases that are out, and collects what the workers can still send."""
        if self.pool is None:
            return
        self.pool.wind_down()
        for worker, lease in self.out.items():
            self.pool.cancel(worker, lease.id)
        deadline = time.monotonic() + GRACE_SECONDS
        with suppress(ClusterError):
            while self.out and time.monotonic() < deadline:
                for event in self.poll():
                    take(event)

    def close(self) -> None:
        if self.pool is not None:
            self.pool.close()

    def _note(self, event: WorkerEvent) -> WorkerEvent:
        match event:
            case Joined(worker, hello):
                self.workers[worker] = hello
            case Lost(worker):
                del self.workers[worker]
                self.out.pop(worker, None)
            case Reported(worker, report) if worker in self.out and self.out[worker].id == report.lease:
                return event._replace(lease=self.out.pop(worker))
        return event
