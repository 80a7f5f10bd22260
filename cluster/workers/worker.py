"""A worker: one solver table that lives across leases, behind the wire protocol."""

import logging
import math
import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from sprouts.cluster.common import resources
from sprouts.cluster.common.protocol import (
    FORWARDED_ERRORS,
    SLICES,
    Failure,
    Hello,
    Lease,
    Report,
    Setup,
    State,
    WalkRow,
    decode,
    encode,
)
from sprouts.cluster.workers.share_checker import ShareChecker
from sprouts.cluster.workers.trainer import ExampleBatch, Trained, Trainer
from sprouts.cluster.workers.trimmer import Trimmer
from sprouts.solver_core import KEPT, ConflictError, Flag, Game, Learner, Solver, marked

# A worker's own learner gets its examples after this many expansions, so a tiny run never makes one.
BATCH_EXPANSIONS = 2_000
# A worker that is not asked for its examples stops noting them after this many expansions.
MOST_BATCH_EXPANSIONS = 60_000

log = logging.getLogger(__name__)


class Served(NamedTuple):
    """An encoded answer for the coordinator, and news for the other workers."""

    reply: bytes
    news: bytes = b""


class Worker:
    """Serves a Setup and then Leases, one at a time. `cancel` may come from another thread.

    In the run's own process it has a learner too. On Ray the learner is a separate actor, which sends the networks.
    """

    def __init__(self, is_on_ray: bool = True) -> None:
        self._is_on_ray = is_on_ray
        self._lock = threading.Lock()
        self._cancelled = -1
        self._running = (-1, Flag())
        self._trimmer: Trimmer | None = None
        self._checker: ShareChecker | None = None
        self.trainer: Trainer | None = None
        # A cancelled lease does not end a training, or the search would depend on when the cancellation came.
        self.stop_training = Flag()
        self._trains = False
        self._in_use: Trained | None = None
        self._undrained = 0
        self._cpu_seconds = time.process_time()

    def serve(
        self, data: bytes, news: Sequence[bytes] = (), weights: bytes | None = None, teaches: bool = True
    ) -> Served:
        """`weights` are a network to search with from now on. A worker that is never given any has the shipped one.

        A lease `teaches` if a learner will take its examples.
        """
        request = decode(data)
        try:
            if isinstance(request, Setup):
                return Served(encode(self.set_up(request, weights)))
            assert isinstance(request, Lease)
            if weights is not None:
                self._solver.use_network(weights)
            report = self.work(request, news, teaches)
            return Served(encode(report), self._solver.tell(request.news_bytes) if request.news_bytes else b"")
        except FORWARDED_ERRORS as error:
            return Served(encode(Failure(type(error).__name__, str(error))))

    def cancel(self, lease: int) -> None:
        """End this lease and any earlier one, even if it has not arrived yet."""
        with self._lock:
            self._cancelled = max(self._cancelled, lease)
            running, stop = self._running
            if running <= lease:
                stop.set()

    def close(self) -> None:
        """Frees the tables and ends the threads now, however long the garbage collector keeps the worker."""
        if self.trainer:
            self.trainer.close()
        self._trimmer = self._checker = None
        with suppress(AttributeError):
            del self._solver

    def drain_examples(self) -> ExampleBatch:
        expansions, self._undrained = self._undrained, 0
        return ExampleBatch(self._solver.drain_examples(), expansions)

    def set_up(self, setup: Setup, weights: bytes | None = None) -> Hello:
        threads = setup.threads or max(1, resources.usable_cpus() // setup.neighbours)
        memory = setup.memory or resources.default_memory(setup.neighbours if self._is_on_ray else 0)
        learning = Learner.memory_for(memory, setup.misere) if setup.learns else 0
        self._setup, self._weights, self._trains = setup, weights, learning > 0 and not self._is_on_ray
        memory -= learning * self._trains
        self._solver = Solver(Game(setup.game, setup.misere), memory, threads, setup.seed, network=weights)
        if setup.threads and self._solver.threads < threads:
            log.warning("searching on %d threads, since %d need a higher --memory", self._solver.threads, threads)
        self._hello = Hello(os.uname().nodename, self._solver.threads, memory, learning)
        return self._hello

    def work(self, lease: Lease, news: Sequence[bytes], teaches: bool = True) -> Report:
        if lease.check is not None:
            self._checker = self._checker or ShareChecker(self._hello.threads, self._hello.memory)
            return Report(lease.id, 0, (), verdict=self._checker.work(lease.check, self._flag(lease.id)))
        if lease.task is not None:
            if self._trimmer is None:
                assert lease.task.plan is not None
                del self._solver  # The trimmer has its own, and takes all the memory.
                self._trimmer = Trimmer(lease.task.plan, self._hello.threads, self._hello.memory, self._weights)
            return self._trimmer.work(lease, lease.task, self._flag(lease.id))
        if self._trains and lease.couples and self._undrained >= BATCH_EXPANSIONS:
            self._train()
        # One thread in the run's process ends its leases by their budgets alone, so that its search can be repeated.
        deadline = time.monotonic() + (lease.seconds if self._is_on_ray or self._hello.threads > 1 else math.inf)
        self._learn(lease, news)
        lease = replace(lease, seconds=max(0.0, deadline - time.monotonic()))
        notes_examples = self._hello.learner_memory > 0 and (teaches or self._undrained < MOST_BATCH_EXPANSIONS)
        self._solver.gathers_examples = notes_examples
        expansions = self._search(lease) if lease.couples else 0
        self._undrained += expansions * notes_examples
        report, before, self._cpu_seconds = self._report(lease, expansions), self._cpu_seconds, time.process_time()
        return replace(report, cpu_seconds=self._cpu_seconds - before)

    def _train(self) -> None:
        if self.trainer is None:
            start = None if self._weights is None else Trained(self._weights)
            self.trainer = Trainer(self._setup, self._hello.learner_memory, start, self.stop_training)
        self.trainer.train([self.drain_examples()], beside=self._hello.threads > 1)
        if (trained := self.trainer.trained) and trained is not self._in_use:
            self._solver.use_network(trained.weights)
            self._in_use = trained

    def _learn(self, lease: Lease, news: Sequence[bytes]) -> None:
        try:
            self._solver.learn(lease.batch, *news)
        except ValueError as error:
            raise ConflictError(f"the facts from the store or from another worker are not sound: {error}") from error
        self._solver.steer(lease.steering)
        self._solver.keep_only_from(lease.kept_work)

    def _search(self, lease: Lease) -> int:
        limits = lease.budget, lease.seconds, lease.min_work, self._flag(lease.id)
        return self._solver.search_with(lease.couples, *limits, lease.seat, tells=lease.news_bytes > 0)

    def _report(self, lease: Lease, expansions: int) -> Report:
        solver, stop = self._solver, self._flag(lease.id)
        states = []
        for node, heap in (*lease.couples, *lease.watch):
            wins, _, loss, _ = solver.state(node, heap)
            states.append(State(node.key, heap, wins, loss))
            # The coordinator merges these states into facts that no one worker may have, so each keeps the proof of its
            # own part.
            if wins:
                solver.keep_proof(node, stop)
        walks = [
            [WalkRow(*row[:4], *row[4]) for row in solver.outline(*couple, lease.walk_moves)]
            for couple in (lease.couples if lease.walk_moves else ())
        ]
        batch = solver.drain() + marked(solver.drain_proof(), KEPT)
        if lease.slice:
            number, size = lease.slice
            batch += solver.checkpoint(number - 1, SLICES - 1, size) if number else solver.caches(size)
        evictions = solver.cache_stats["table_evictions"]
        return Report(lease.id, expansions, states, batch, solver.memory_used, evictions, walks=walks)

    def _flag(self, lease: int) -> Flag:
        stop = Flag()
        with self._lock:
            self._running = (lease, stop)
            if lease <= self._cancelled:
                stop.set()
        return stop
