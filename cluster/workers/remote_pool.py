"""The run's end of a pool of Ray workers.

Ray ends any process that is connected to it when its head dies, and its calls can block for a minute. The run must
outlive that, to save its work. So a child process holds the connection (see ray_pool.py), and this passes calls to it.
"""

import logging
import os
import subprocess
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import NamedTuple

from sprouts.cluster.common import processes
from sprouts.cluster.common.errors import ClusterError, HeadLost
from sprouts.cluster.common.protocol import Lease, Setup, encode
from sprouts.cluster.coordinator.events import Lost, Reported, WorkerEvent
from sprouts.cluster.workers import ray_settings
from sprouts.cluster.workers.pool import event_of
from sprouts.cluster.workers.ray_process import RayProcess
from sprouts.cluster.workers.trainer import Trained
from sprouts.solver_core import networks

# A run that is shorter than this has too few examples, so it starts no learner.
LEARNING_EXPANSIONS = 50_000

log = logging.getLogger(__name__)


class Reply(NamedTuple):
    """A worker's encoded message, or None if the worker is lost."""

    worker: int
    data: bytes | None


class Polled(NamedTuple):
    """The child's answer to a poll, unless it sends an error."""

    replies: list[Reply]
    warnings: list[str]
    is_connected: bool
    # Only when it is new, for the run to save.
    trained: Trained | None
    learner_seconds: float


class RemotePool:
    """`workers` actors spread over the nodes, or with None one on each node. With no `address`, Ray is private."""

    def __init__(self, setup: Setup, workers: int | None, address: str | None, weights: bytes | None) -> None:
        self.trained: Trained | None = None
        self.learner_seconds, self._expansions = 0.0, 0
        self._ray = RayProcess("sprouts-")
        self._pipe, theirs = Pipe()
        self._output = self._ray.folder / "output"
        settings = ray_settings.for_run(address, self._ray.folder)
        with theirs, self._output.open("wb") as output:
            streams = {"stdout": output, "stderr": output, "pass_fds": [theirs.fileno()]}
            arguments = [str(theirs.fileno()), str(self._ray.folder)]
            self._child = self._ray.start("ray_pool", "serve", arguments, settings, **streams)
        self._is_polling = self._was_connected = False
        if weights is None:  # The workers' own shipped networks may differ from ours.
            weights = networks.installed(setup.misere) if setup.game == "sprouts" else b""
        self._tell(setup, workers, address, weights)

    def send(self, worker: int, lease: Lease) -> None:
        is_long = self._expansions >= LEARNING_EXPANSIONS
        self._tell("send", worker, encode(lease), lease.seconds, lease.news_bytes > 0, is_long)

    def cancel(self, worker: int, lease: int) -> None:
        self._tell("cancel", worker, lease)

    def poll(self, timeout: float) -> list[WorkerEvent]:
        if not self._is_polling:
            self._tell("poll", timeout)
            self._is_polling = True
        if not self._pipe.poll(timeout):
            return []
        try:
            answer: Polled | ClusterError = self._pipe.recv()
        except (EOFError, OSError):
            answer = self._why_it_ended()
        if isinstance(answer, ClusterError):
            raise answer
        self._is_polling, self._was_connected = False, answer.is_connected
        for warning in answer.warnings:
            log.warning("%s", warning)
        self.trained, self.learner_seconds = answer.trained or self.trained, answer.learner_seconds
        events = [Lost(worker) if data is None else event_of(worker, data) for worker, data in answer.replies]
        self._expansions += sum(event.report.expansions for event in events if isinstance(event, Reported))
        return events

    def wind_down(self) -> None:
        self._tell("wind_down")

    def close(self) -> None:
        self._ray.close()
        self._pipe.close()

    def _tell(self, *call: object) -> None:
        with suppress(OSError):  # The next poll finds out why.
            self._pipe.send(call)

    def _why_it_ended(self) -> ClusterError:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(0.5)
        reason = processes.last_words(os.fsdecode(self._output.read_bytes()), self._child.returncode)
        return HeadLost(f"lost Ray: {reason}") if self._was_connected else ClusterError(f"cannot start Ray: {reason}")
