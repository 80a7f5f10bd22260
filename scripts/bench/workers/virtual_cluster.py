"""A cluster on a virtual clock, behind the driver's `Pool` interface. simulate_cluster.py runs it.

The core's Simulator charges the searching threads. All else that a worker or the coordinator does in this process is
charged its real CPU time. Ray and the network are charged by `Costs`.
"""

import heapq
import math
import time
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, count

from msgspec.structs import replace

from sprouts.cluster.common.protocol import Lease, Setup, encode
from sprouts.cluster.coordinator.events import WorkerEvent
from sprouts.cluster.workers.pool import event_of
from sprouts.cluster.workers.relay import NEWS_EACH, NEWS_SECONDS, Relay
from sprouts.cluster.workers.worker import Served, Worker
from sprouts.solver_core import Solver
from sprouts.solver_core._core import Simulator


@dataclass(frozen=True)
class Costs:
    """In seconds, unless a share. `charges.py` measures those down to `lease`; the rest are assumed."""

    expansion: float = 2.2e-6
    move: float = 1.87e-6
    misere_child: float = 0.575e-6
    surveyed_option: float = 0.099e-6
    # The share of a thread's time in which it would wait at locks for each other thread, in misère play.
    lock_conflicts: float = 5.6e-5
    # Ray's CPU time on the coordinator's host, for a lease and its references to the news of 15 other workers.
    lease: float = 1.3e-3
    # One way, between the coordinator and a worker.
    message: float = 0.5e-3
    # Into one worker: a network of 10 Gbit/s.
    network_byte: float = 1e-9
    # Of merging news, the share that only one thread can do.
    serial_merging: float = 0.05
    # How long a thread keeps a core for which others wait.
    time_slice: float = 3e-3


class VirtualWorker(Worker):
    def __init__(self, setup: Setup, simulator: Simulator, costs: Costs) -> None:
        super().__init__()
        self.hello = self.set_up(setup)
        self._simulator, self._costs = simulator, costs
        self._uncharged = 0.0
        self._late: list[bytes] = []
        simulator.adopt(self._solver)

    @property
    def solver(self) -> Solver:
        return self._solver

    def serve_timed(self, lease: bytes, news: Sequence[bytes]) -> tuple[Served, float]:
        threads, costs, began = self.hello.threads, self._costs, time.thread_time()
        arrivals = [size * costs.network_byte for size in accumulate(map(len, news))]
        in_time = bisect(arrivals, NEWS_SECONDS)
        self._solver.learn(*self._late, *news[:in_time])
        self._late = list(news[in_time:])
        merging, began = time.thread_time() - began, time.thread_time()
        served = self.serve(lease)
        serial = time.thread_time() - began - self._uncharged + merging * max(costs.serial_merging, 1 / threads)
        searching = self._simulator.take_seconds() * (1 + costs.lock_conflicts * (threads - 1))
        self._uncharged = 0.0
        return served, min(max(arrivals, default=0.0), NEWS_SECONDS) + serial + searching

    def _search(self, lease: Lease) -> int:
        began = time.thread_time()
        expansions = super()._search(replace(lease, seconds=math.inf))
        self._uncharged += time.thread_time() - began
        return expansions


class VirtualPool:
    """Workers meet only between leases, so each lease is simulated whole when it begins.

    With `machine_cores`, all the threads share that many cores, as they do in a real run on a small machine.
    """

    trained, learner_seconds = None, 0.0

    def __init__(self, setup: Setup, workers: int, costs: Costs, machine_cores: int | None = None) -> None:
        charges = [costs.expansion, costs.move, costs.misere_child, costs.surveyed_option]
        self.simulator = Simulator(charges, max(1, (machine_cores or 2**16 * workers) // workers), costs.time_slice)
        self.workers = [
            VirtualWorker(replace(setup, seed=setup.seed + number), self.simulator, costs) for number in range(workers)
        ]
        # The coordinator's clock, and how much of that it has worked.
        self.now = self.coordinator_busy = self._ray_free = 0.0
        self.leases = self.news_bytes = 0
        self._costs, self._slowdown = costs, max(1.0, workers / (machine_cores or workers))
        self._agenda: list[tuple[float, int, Callable[[float], None]]] = []
        self._order = count()
        self._news = Relay[bytes](NEWS_EACH)
        # For each worker, its latest lease and the answer that is on its way.
        self._coming: dict[int, tuple[int, Served]] = {}
        self._inbox = [(number, encode(worker.hello)) for number, worker in enumerate(self.workers)]
        for number in range(workers):
            self._news.join(number)
        self._real_mark = time.thread_time()

    def send(self, worker: int, lease: Lease) -> None:
        data, news = encode(lease), self._news.read(worker)
        self.leases += 1
        self._at(self._through_ray(), partial(self._serve, worker, lease.id, data, news))

    def cancel(self, worker: int, lease: int) -> None:
        """The answer comes at once, with the whole lease's work. Only a solved couple cancels leases here."""
        self._at(self._through_ray() + self._costs.message, partial(self._deliver, worker, lease))

    def poll(self, timeout: float) -> list[WorkerEvent]:
        self._charge_coordinator()
        while not self._inbox or (self._agenda and self._agenda[0][0] <= self.now):
            when, _, action = heapq.heappop(self._agenda)
            self.now = max(self.now, when)
            action(when)
        self._real_mark = time.thread_time()
        inbox, self._inbox = self._inbox, []
        return [event_of(worker, reply) for worker, reply in inbox]

    def wind_down(self) -> None:
        """No worker is ever replaced."""

    def close(self) -> None:
        """The workers end with the pool."""

    def _through_ray(self) -> float:
        """When a message that is sent now arrives. A lone worker is in the coordinator's own process."""
        self._charge_coordinator()
        if len(self.workers) == 1:
            return self.now
        self._ray_free = max(self._ray_free, self.now) + self._costs.lease
        return self._ray_free + self._costs.message

    def _charge_coordinator(self) -> None:
        seconds = time.thread_time() - self._real_mark
        self._real_mark = time.thread_time()
        self.coordinator_busy += seconds
        self.now += seconds

    def _at(self, when: float, action: Callable[[float], None]) -> None:
        heapq.heappush(self._agenda, (when, next(self._order), action))

    def _serve(self, worker: int, lease: int, data: bytes, news: list[bytes], when: float) -> None:
        served, seconds = self.workers[worker].serve_timed(data, news)
        self._coming[worker] = lease, served
        self._at(when + seconds * self._slowdown + self._costs.message, partial(self._deliver, worker, lease))

    def _deliver(self, worker: int, lease: int, _when: float) -> None:
        if worker in self._coming and self._coming[worker][0] == lease:
            _, (reply, news) = self._coming.pop(worker)
            self._inbox.append((worker, reply))
            self.news_bytes += len(news)
            if news:
                self._news.append(news, worker)
