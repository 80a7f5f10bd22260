"""Where workers run: the interface that the driver uses, and the in-process pool."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Protocol

from sprouts.cluster.common.errors import ClusterError
from sprouts.cluster.common.protocol import Hello, Lease, Report, Setup, decode, encode
from sprouts.cluster.coordinator.events import Joined, Reported, WorkerEvent
from sprouts.cluster.workers.trainer import Trained
from sprouts.cluster.workers.worker import Served, Worker


class Pool(Protocol):
    """A pool of several workers also passes their news on, with their leases."""

    # The CPU time of a learner that is not in a worker's process.
    learner_seconds: float

    @property
    def trained(self) -> Trained | None:
        """The latest network that the workers have learned."""

    def send(self, worker: int, lease: Lease) -> None: ...

    def cancel(self, worker: int, lease: int) -> None: ...

    def poll(self, timeout: float) -> list[WorkerEvent]:
        """What has happened, waiting up to `timeout` seconds for something to."""

    def wind_down(self) -> None:
        """From now on only collect reports: start and replace no workers, and train no more."""

    def close(self) -> None: ...


def event_of(worker: int, reply: bytes) -> WorkerEvent:
    message = decode(reply)
    if isinstance(message, Hello):
        return Joined(worker, message)
    if not isinstance(message, Report):
        raise ClusterError(f"a worker answered with a {type(message).__name__}")
    return Reported(worker, message)


class LocalPool:
    """One worker on a thread of its own, which leaves the main thread free to save and to take signals."""

    learner_seconds = 0.0

    def __init__(self, setup: Setup, weights: bytes | None = None) -> None:
        self._worker = Worker(is_on_ray=False)
        self._thread = ThreadPoolExecutor(1, "worker")
        self._reply: Future[Served] | None = self._thread.submit(self._worker.serve, encode(setup), (), weights)
        self._lease = -1

    @property
    def trained(self) -> Trained | None:
        return self._worker.trainer.trained if self._worker.trainer else None

    def send(self, worker: int, lease: Lease) -> None:
        self._lease = lease.id
        self._reply = self._thread.submit(self._worker.serve, encode(lease))

    def cancel(self, worker: int, lease: int) -> None:
        self._worker.cancel(lease)

    def poll(self, timeout: float) -> list[WorkerEvent]:
        assert self._reply is not None, "the only worker was left without work"
        if not wait([self._reply], timeout).done:
            return []
        reply, self._reply = self._reply, None
        return [event_of(0, reply.result().reply)]

    def wind_down(self) -> None:
        self._worker.stop_training.set()

    def close(self) -> None:
        self.wind_down()
        self._worker.cancel(self._lease)
        self._thread.shutdown()
        self._worker.close()
