"""Trains a network on the examples that searches give, within a worker or as a worker of its own."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from sprouts.cluster.common.protocol import Setup
from sprouts.solver_core import Flag, Game, Learner

# Examples that come during a training wait for its end. Past this many batches, the oldest are dropped.
MOST_WAITING = 16


class ExampleBatch(NamedTuple):
    """A worker's examples, and the expansions that gave them."""

    examples: bytes
    expansions: int


class Trained(NamedTuple):
    """The best network so far, with the generations and the examples that this sitting has added to it."""

    weights: bytes
    generations: int = 0
    examples: int = 0
    held_back_loss: float | None = None


class Trainer:
    """`trained` changes when a new network has beaten the one before. `start` defaults to the shipped one."""

    def __init__(self, setup: Setup, memory: int, start: Trained | None, stop: Flag | None = None) -> None:
        self.trained: Trained | None = None
        self._stop = stop or Flag()
        self._learner = Learner(Game(setup.game, setup.misere), memory, setup.seed, start.weights if start else None)
        self._start = (start or Trained(b""))._replace(weights=b"")
        self._waiting = deque[ExampleBatch](maxlen=MOST_WAITING)
        self._thread: ThreadPoolExecutor | None = None
        self._training: Future[None] | None = None

    def train(self, batches: Sequence[ExampleBatch], beside: bool = False) -> None:
        """Takes examples, and trains if that is due: `beside` the caller, on a thread of its own, or else at once."""
        self._waiting += batches
        if self._training is not None:
            if not self._training.done():
                return
            self._training.result()
        while self._waiting:
            self._learner.add(*self._waiting.popleft())
        if not self._learner.is_due or self._stop.is_set():
            return
        if beside:
            self._thread = self._thread or ThreadPoolExecutor(1, "learner")
            self._training = self._thread.submit(self._train)
        else:
            self._train()

    def close(self) -> None:
        self._stop.set()
        if self._thread is not None:
            self._thread.shutdown()
        del self._learner

    def _train(self) -> None:
        learner, start = self._learner, self._start
        if learner.train(self._stop):
            generations, examples = (self.trained or start).generations + 1, start.examples + learner.examples
            self.trained = Trained(learner.weights(), generations, examples, learner.held_back_loss)
