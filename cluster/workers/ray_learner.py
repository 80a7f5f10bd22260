"""The learner of a pool of Ray workers: when it starts, which examples it gets, and when its networks go out.

Examples and networks stay in Ray's object store, and only references to them pass through here.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from sprouts.cluster.workers.trainer import MOST_WAITING, Trained, Trainer

# A learner that takes this long over one training is given up. Each further loss about doubles the wait for the next
# learner.
PATIENCE_SECONDS = 60.0
FETCH_SECONDS = 2.0
# One call has the examples of about this many threads at most.
MOST_THREADS = 128
# The learner gets no more than one call in this time.
CALL_SECONDS = 0.5
# A network goes to every worker. So the pause between two is at least LEAST_PUBLISHING_SECONDS, and long enough to keep
# the traffic under BYTES_PER_SECOND.
LEAST_PUBLISHING_SECONDS, BYTES_PER_SECOND = 5.0, 10 << 20


class RemoteLearner(Trainer):
    """The actor."""

    _published: Trained | None = None

    def learn(self, references: list[Any], may_publish: bool) -> tuple[Trained | None, float]:
        """Gives any new network, and the CPU time. Examples that are late, or that died with their node, are lost."""
        arrived, _ = wait([reference.future() for reference in references], FETCH_SECONDS)
        began = time.process_time()
        self.train([batch.result() for batch in arrived if not batch.exception()])
        if not may_publish or self.trained is self._published:
            return None, time.process_time() - began
        self._published = self.trained
        return self.trained, time.process_time() - began


class LearnerSupervisor:
    """Keeps one learner at work, with one call out at most. The workers never wait for it."""

    def __init__(
        self, start: Trained, spawn: Callable[[Trained], Any], kill: Callable[[Any], None], warn: Callable[[str], None]
    ) -> None:
        """`spawn` gives a RemoteLearner's handle."""
        self.trained, self.cpu_seconds = start, 0.0
        self._spawn, self._kill, self._warn = spawn, kill, warn
        self._batches: list[Any] = []
        self._actor: Any = None
        self._call: Future[tuple[Trained | None, float]] | None = None
        self._due = self._resting_until = self._next_publication = 0.0
        self._losses = self._threads = 0

    @property
    def wants_examples(self) -> bool:
        """A large cluster is only sampled. That also keeps the examples within Ray's object store."""
        return len(self._batches) < MOST_WAITING and self._threads < MOST_THREADS

    def add(self, batch: Any, threads: int) -> None:
        self._batches.append(batch)
        self._threads += threads

    def advance(self, workers: int) -> bool:
        """Whether `trained` has changed."""
        now, before = time.monotonic(), self.trained
        if self._call is not None and self._call.done() and not self._call.exception():
            trained, seconds = self._call.result()
            self.trained, self.cpu_seconds = trained or before, self.cpu_seconds + seconds
            self._call, self._losses = None, 0
        elif self._call is not None and (self._call.done() or now > self._due):
            self._lose("died" if self._call.done() else "does not answer")
        if self.trained is not before:
            pause = max(LEAST_PUBLISHING_SECONDS, workers * len(self.trained.weights) / BYTES_PER_SECOND)
            self._next_publication = now + pause
        if self._call is None and self._batches and workers and now >= self._resting_until:
            self._actor = self._actor or self._spawn(self.trained)
            self._call = self._actor.learn.remote(self._batches, now >= self._next_publication).future()
            self._batches, self._due, self._resting_until = [], now + PATIENCE_SECONDS, now + CALL_SECONDS
            self._threads = 0
        return self.trained is not before

    def _lose(self, reason: str) -> None:
        self._kill(self._actor)
        self._actor = self._call = None
        self._resting_until = time.monotonic() + PATIENCE_SECONDS * (2**self._losses - 1)
        self._losses += 1
        self._warn(f"the learner {reason}; the search goes on, and another will start from the last network")
