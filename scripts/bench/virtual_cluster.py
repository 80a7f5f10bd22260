"""A cluster on a virtual clock, behind the driver's `Pool` interface. simulate.py and stretch.py run it.

The core's Simulator charges the searching threads. All else that a worker or the coordinator does in this process is
charged its real CPU time. Ray and the network are charged by `Costs`.
"""

import argparse
import heapq
import math
import time
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from itertools import accumulate, count
from operator import sub

from msgspec.structs import replace

from sprouts.cluster.common.protocol import Lease, Setup, encode
from sprouts.cluster.coordinator.events import WorkerEvent
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.workers.pool import event_of
from sprouts.cluster.workers.ray_learner import CALL_SECONDS, MOST_THREADS
from sprouts.cluster.workers.relay import NEWS_EACH, NEWS_SECONDS, Relay
from sprouts.cluster.workers.worker import Served, Worker
from sprouts.solver_core import Solver
from sprouts.solver_core._core import Simulator


@dataclass(frozen=True)
class Costs:
    """In seconds, unless a share. `charges.py` measures those down to `lease`; the rest are assumed."""

    expansion: float = 1.76e-6
    move: float = 1.21e-6
    misere_child: float = 0.6e-6
    surveyed_option: float = 0.083e-6
    # The share of a thread's time in which it would wait at locks for each other thread, in misère play.
    lock_conflicts: float = 5.6e-5
    # Ray's CPU time on the coordinator's host, for a lease and its references to the news of 15 other workers.
    lease: float = 1.3e-3
    # One way, between the coordinator and a worker.
    message: float = 0.5e-3
    # Into one worker: a network of 10 Gbit/s.
    network_byte: float = 1e-9
    # Of merging news, the share that goes to cutting it up, which takes one thread for each batch.
    cutting: float = 0.08
    # How long a thread keeps a core for which others wait.
    time_slice: float = 3e-3


def add_settings(parser: argparse.ArgumentParser) -> None:
    for name, default in (asdict(Costs()) | asdict(Policy())).items():
        parser.add_argument("--" + name.replace("_", "-"), type=type(default), default=default, help=str(default))


def read_settings(given: argparse.Namespace) -> tuple[Costs, Policy]:
    costs, policy = ({field.name: getattr(given, field.name) for field in fields(kind)} for kind in (Costs, Policy))
    return Costs(**costs), Policy(**policy)


class VirtualWorker(Worker):
    """Of its last lease, `spent` says where its cores' time went."""

    def __init__(self, setup: Setup, simulator: Simulator, costs: Costs, weights: bytes | None) -> None:
        super().__init__()
        self.hello = self.set_up(setup, weights)
        self.spent: dict[str, float] = {}
        self._simulator, self._costs = simulator, costs
        self._uncharged = 0.0
        self._late: list[bytes] = []
        simulator.adopt(self._solver)

    @property
    def solver(self) -> Solver:
        return self._solver

    def serve_timed(self, lease: bytes, news: Sequence[bytes], teaches: bool) -> tuple[Served, float]:
        threads, costs, began = self.hello.threads, self._costs, time.thread_time()
        arrivals = [size * costs.network_byte for size in accumulate(map(len, news))]
        in_time = bisect(arrivals, NEWS_SECONDS)
        self._solver.learn(*self._late, *news[:in_time])
        self._late = list(news[in_time:])
        merging, began = time.thread_time() - began, time.thread_time()
        before, served = self._charged(), self.serve(lease, teaches=teaches)
        if teaches:
            self.drain_examples()
        serial, self._uncharged = time.thread_time() - began - self._uncharged, 0.0
        merging *= costs.cutting / min(threads, max(1, len(news))) + (1 - costs.cutting) / threads
        hearing = min(max(arrivals, default=0.0), NEWS_SECONDS) + merging
        steps, duplicates, keeping = map(sub, self._charged(), before)
        locks = costs.lock_conflicts * (threads - 1)
        self.spent = {"fresh": steps - duplicates - keeping, "duplicates": duplicates, "keeping": keeping}
        self.spent |= {"locks": steps * locks, "news": hearing * threads, "serial": serial * threads}
        return served, hearing + serial + self._simulator.take_seconds() * (1 + locks)

    def _charged(self) -> tuple[float, float, float]:
        return self._simulator.seconds_searching, self._simulator.seconds_repeating, self._simulator.seconds_keeping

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

    def __init__(
        self, setup: Setup, workers: int, costs: Costs, machine_cores: int | None = None, weights: bytes | None = None
    ) -> None:
        charges = [costs.expansion, costs.move, costs.misere_child, costs.surveyed_option]
        self.simulator = Simulator(charges, max(1, (machine_cores or 2**16 * workers) // workers), costs.time_slice)
        self.workers = [
            VirtualWorker(replace(setup, seed=setup.seed + number), self.simulator, costs, weights)
            for number in range(workers)
        ]
        # The coordinator's clock, and how much of that it has worked.
        self.now = self.coordinator_busy = self._ray_free = self._next_lesson = 0.0
        self.leases = self.news_bytes = 0
        # Of the leases that have been answered.
        self.totals = defaultdict[str, float](float)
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
        self.charge_coordinator()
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
        self.charge_coordinator()
        if len(self.workers) == 1:
            return self.now
        self._ray_free = max(self._ray_free, self.now) + self._costs.lease
        return self._ray_free + self._costs.message

    def charge_coordinator(self) -> None:
        seconds = time.thread_time() - self._real_mark
        self._real_mark = time.thread_time()
        self.coordinator_busy += seconds
        self.now += seconds

    def _at(self, when: float, action: Callable[[float], None]) -> None:
        heapq.heappush(self._agenda, (when, next(self._order), action))

    def _serve(self, worker: int, lease: int, data: bytes, news: list[bytes], when: float) -> None:
        # The learner samples the leases as often as a real one can.
        if teaches := when >= self._next_lesson or len(self.workers) == 1:
            self._next_lesson = when + CALL_SECONDS * self.workers[worker].hello.threads / MOST_THREADS
        served, seconds = self.workers[worker].serve_timed(data, news, teaches)
        self._coming[worker] = lease, served
        self._at(when + seconds * self._slowdown + self._costs.message, partial(self._deliver, worker, lease))

    def _deliver(self, worker: int, lease: int, _when: float) -> None:
        if worker in self._coming and self._coming[worker][0] == lease:
            _, (reply, news) = self._coming.pop(worker)
            self._inbox.append((worker, reply))
            self.news_bytes += len(news)
            for name, amount in (self.workers[worker].spent | {"reported_bytes": len(reply)}).items():
                self.totals[name] += amount
            if news:
                self._news.append(news, worker)
