"""Workers as Ray actors, in the process that `RemotePool` starts to run `serve`."""

import math
import os
import queue
import threading
import time
from collections import Counter
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, cast

import ray
from msgspec.structs import replace
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sprouts.cluster.common.errors import ClusterError, HeadLost
from sprouts.cluster.common.protocol import FORWARDED_ERRORS, Hello, Setup, build_id, decode, encode
from sprouts.cluster.workers import ray_settings
from sprouts.cluster.workers.ray_connection import SCAN_SECONDS, RayConnection, last_line
from sprouts.cluster.workers.ray_learner import LearnerSupervisor, RemoteLearner
from sprouts.cluster.workers.relay import NEWS_EACH, NEWS_SECONDS, Relay
from sprouts.cluster.workers.remote_pool import Polled, Reply
from sprouts.cluster.workers.trainer import ExampleBatch, Trained
from sprouts.cluster.workers.worker import Worker

# Ray waits for ever on a frozen or unplaceable actor, so the deadlines are ours. A lease this late is handed on.
OVERDUE_SECONDS = 10.0
# An actor this late is given up, and so is a cluster whose nodes have given no worker for this long.
PATIENCE_SECONDS = 60.0
# A node whose actors keep failing is tried again at doubling intervals, up to this one.
MOST_REST_SECONDS = 300.0
# The first workers start together if they can, so that short runs are shared too.
GATHER_SECONDS = 5.0
# The run fails after this many deaths for each worker with no report in between, since they would go on dying.
MOST_DEATHS_EACH = 3
# A worker keeps waiting for at most this many late pieces of news.
MOST_AWAITED = 4_096


def serve(descriptor: str, folder: str) -> None:
    """Carry out the calls of a RemotePool, which ends this process."""
    ray_settings.allow_many_open_files()
    pipe, calls = Connection(int(descriptor)), queue.SimpleQueue[tuple[Any, ...]]()
    os.set_inheritable(pipe.fileno(), False)

    def keep_reading() -> None:
        """Reads calls into a queue, so that the run is never held up while a call to Ray blocks."""
        with suppress(EOFError, OSError):
            while True:
                calls.put(pipe.recv())
        os._exit(1)

    pool = RayPool(Path(folder), *pipe.recv())
    threading.Thread(target=keep_reading, daemon=True).start()
    while True:
        name, *arguments = calls.get()
        try:
            answer = getattr(pool, name)(*arguments)
        except ClusterError as error:
            answer = error
        except RayError as error:
            answer = HeadLost(f"lost Ray: {last_line(error)}")
        except Exception as error:  # Otherwise the run would take this process's end for the head's.
            answer = ClusterError(f"cannot use Ray: {last_line(error)}")
        if answer is not None:
            pipe.send(answer)


class RemoteWorker(Worker):
    """Its news stays in Ray's object store. The pool passes on only references, and workers fetch from each other."""

    def __init__(self) -> None:
        super().__init__()
        self._awaited: list[Future[bytes]] = []

    def build_id(self) -> str:
        return build_id()

    @ray.method(num_returns=3)
    def serve_with(
        self, data: bytes, references: list[Any], weights: bytes | None, teaches: bool
    ) -> tuple[bytes, bytes, ExampleBatch | None]:
        """Serves one message. Late news is merged with a later lease, and news whose node has died is lost."""
        fresh = [reference.future() for reference in references]
        wait(fresh, NEWS_SECONDS)
        arrived, awaited = wait((self._awaited + fresh)[-MOST_AWAITED:], 0)
        self._awaited = list(awaited)
        reply, told = self.serve(data, [news.result() for news in arrived if not news.exception()], weights, teaches)
        return reply, told, self.drain_examples() if teaches else None


@dataclass(eq=False)
class _Actor:
    handle: Any
    node: dict[str, Any]
    cpus: int
    # The setup to send once the handshake has passed. None after it is sent.
    setup: Setup | None
    # Its encoded answer to the setup.
    hello: bytes | None = None
    threads: int = 0
    learner_memory: int = 0
    # Its number while the coordinator counts on it. One that was late and then answers joins under a new number.
    worker: int | None = None
    # References to the news and the examples of the lease that it has, and to the network that it was last given.
    news: Any = None
    examples: Any = None
    network: Any = None

    def __str__(self) -> str:
        return f"the worker on {self.node['NodeManagerHostname']} ({self.node['NodeManagerAddress']})"


class RayPool:
    """Keeps actors on the nodes, and replaces those that die. It passes their messages on without decoding them."""

    def __init__(self, folder: Path, setup: Setup, workers: int | None, address: str | None, weights: bytes) -> None:
        self._setup, self._wanted, self._address = setup, workers, address
        self._actors: list[_Actor] = []
        self._workers: dict[int, _Actor] = {}
        # Each actor has one call out at most, with the time when its answer is due.
        self._calls: dict[Any, tuple[_Actor, float]] = {}
        self._news = Relay[Any](NEWS_EACH)
        self._strikes: Counter[str] = Counter()
        self._resting_until: dict[str, float] = {}
        self._refused: set[str] = set()
        self._gathered: list[Reply] | None = []
        self._next_worker = self._spawned = self._deaths = self._most_actors = 0
        self._next_scan = 0.0
        self._winding_down = self._warned = False
        self._last_staffed = self._last_empty = self._first_joined = time.monotonic()
        self._claims: list[Any] = []
        self._last_failure = ""
        self._warnings = queue.SimpleQueue[str]()
        self._learner = LearnerSupervisor(Trained(weights), self._spawn_learner, ray.kill, self._warnings.put)
        # A reference to the current network. This process owns it, so it outlives the learner.
        self._network: Any = None
        self._ray = RayConnection(folder, address, workers, self._warnings.put)

    def send(self, worker: int, lease: bytes, seconds: float, tells: bool, may_teach: bool) -> None:
        # The run may not have heard yet that a worker is lost.
        if actor := self._workers.get(worker):
            teaches = may_teach and actor.learner_memory > 0 and self._learner.wants_examples
            news, examples = self._call(actor, lease, self._news.read(worker), seconds, teaches)
            actor.news, actor.examples = news if tells else None, examples if teaches else None

    def cancel(self, worker: int, lease: int) -> None:
        if actor := self._workers.get(worker):
            actor.handle.cancel.remote(lease)

    def poll(self, timeout: float) -> Polled:
        self._check_staffing()
        replies: list[Reply] = []
        if is_connected := bool(wait([self._ray.made], timeout).done):
            self._ray.made.result()
            replies = self._gather(self._scan() or self._receive(timeout))
        trained = None
        if not self._winding_down and self._learner.advance(sum(a.learner_memory > 0 for a in self._workers.values())):
            trained, self._network = self._learner.trained, None
        warnings = [self._warnings.get() for _ in range(self._warnings.qsize())]
        return Polled(replies, warnings, is_connected, trained, self._learner.cpu_seconds)

    def wind_down(self) -> None:
        # A scheduler's signal may have reached Ray too, and calls to a dead head block.
        self._winding_down = True

    def _gather(self, replies: list[Reply]) -> list[Reply]:
        """Hold back the first workers' greetings until all have come, or for GATHER_SECONDS."""
        if self._gathered is None:
            return replies
        if not self._gathered:
            self._first_joined = time.monotonic()
        self._gathered += replies
        if not self._gathered or (self._calls and time.monotonic() < self._first_joined + GATHER_SECONDS):
            return []
        replies, self._gathered = self._gathered, None
        return replies

    def _check_staffing(self) -> None:
        if self._workers:
            self._last_staffed, self._warned = time.monotonic(), False
            return
        waited = time.monotonic() - self._last_staffed
        problem = "has no room for a worker: no node has free CPUs, or the nodes are too busy to start one"
        problem = problem if self._ray.made.done() else "does not answer"
        problem = f"has no worker left: {self._last_failure}" if self._last_failure else problem
        # A cluster's first node may be long in coming, as when its image must be pulled.
        if self._ray.made.done() and not self._ray.nodes:
            self._last_empty = time.monotonic()
        if min(waited, time.monotonic() - self._last_empty) > PATIENCE_SECONDS and self._address:
            raise ClusterError(f"Ray at {self._address} {problem}")
        # A private Ray has room, but on a loaded host may be slow to start.
        if waited > 3 * PATIENCE_SECONDS:
            raise ClusterError(f"the private Ray has no worker: {self._last_failure or 'none has started'}")
        if waited > OVERDUE_SECONDS and self._address and not self._warned:
            self._warned = True
            self._warnings.put(f"waiting for a worker from Ray at {self._address}")

    def _call(self, actor: _Actor, data: bytes, news: list[Any], seconds: float, teaches: bool) -> list[Any]:
        """Gives references to the news and the examples that will come of it."""
        self._network = self._network or ray.put(self._learner.trained.weights)
        weights, actor.network = None if actor.network is self._network else self._network, self._network
        reply, *others = actor.handle.serve_with.remote(data, news, weights, teaches)
        self._expect(actor, reply, seconds)
        return list(others)

    def _expect(self, actor: _Actor, call: Any, seconds: float = 0.0) -> None:
        self._calls[call] = (actor, time.monotonic() + seconds)

    def _scan(self) -> list[Reply]:
        """Now and then, deal with actors that are late and start those that are missing."""
        now = time.monotonic()
        if now < self._next_scan or self._winding_down:
            return []
        self._next_scan = now + (SCAN_SECONDS if self._actors else 0)
        replies: list[Reply] = []
        for call, (actor, due) in list(self._calls.items()):
            # The answer may be there already, if it is this process that was held up.
            if now < due + OVERDUE_SECONDS or ray.wait([call], timeout=0)[0]:
                continue
            if now > due + PATIENCE_SECONDS:
                del self._calls[call]
                replies += self._drop(actor, "does not answer" if actor.hello else "cannot start: are its CPUs in use?")
            elif actor.worker is not None and len(self._workers) > 1:
                self._warnings.put(f"{actor} is late; its work is handed on")
                replies += self._leave(actor)
        self._staff(now)
        self._claim_nodes()
        return replies

    def _claim_nodes(self) -> None:
        """An autoscaler adds nodes only for tasks that wait. So ask for a first node, and then for as many again."""
        sizes = [node["Resources"]["CPU"] for node in self._ray.nodes]
        if not self._address or (sizes and (self._wanted or len(self._workers) < len(sizes))):
            return
        if self._claims:
            _, self._claims = ray.wait(self._claims, num_returns=len(self._claims), timeout=0)
        for _ in range(max(1, len(sizes)) - len(self._claims)):
            self._claims.append(_claim.options(num_cpus=max(sizes, default=1)).remote())

    def _staff(self, now: float) -> None:
        nodes = [node for node in self._ray.nodes if node["NodeID"] not in self._refused]
        if not nodes:
            return
        wanted = self._wanted or len(nodes)
        each = math.ceil(wanted / len(nodes))
        self._most_actors = max(self._most_actors, wanted)
        placed = Counter(actor.node["NodeID"] for actor in self._actors)
        for count in range(each):
            for node in nodes:
                ready = placed[node["NodeID"]] <= count and self._resting_until.get(node["NodeID"], 0) <= now
                if ready and len(self._actors) < (self._wanted or math.inf):
                    self._spawn(node, neighbours=each)

    def _spawn(self, node: dict[str, Any], neighbours: int) -> None:
        share = node["Resources"]["CPU"] / neighbours
        cpus = int(min(self._setup.threads or share, share))
        taken = sum(actor.cpus for actor in self._actors if actor.node["NodeID"] == node["NodeID"])
        if taken + cpus > node["Resources"]["CPU"]:
            return
        threads = self._setup.threads or (max(1, int(share)) if self._address else None)
        seed = (self._setup.seed + self._spawned) % 2**63
        self._spawned += 1
        remote: Any = ray.remote(RemoteWorker)
        handle = remote.options(
            num_cpus=cpus,
            max_concurrency=2,  # The second thread takes `cancel`.
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
        ).remote()
        actor = _Actor(handle, node, cpus, replace(self._setup, seed=seed, threads=threads, neighbours=neighbours))
        self._actors.append(actor)
        self._expect(actor, handle.build_id.remote())

    def _spawn_learner(self, start: Trained) -> Any:
        """Beside a worker, whose node is known to have our build. It reserves no CPU, so no searcher loses one."""
        host = max(self._workers.values(), key=lambda actor: actor.learner_memory)
        beside = NodeAffinitySchedulingStrategy(host.node["NodeID"], soft=False)
        remote: Any = ray.remote(RemoteLearner)
        return remote.options(num_cpus=0, scheduling_strategy=beside).remote(self._setup, host.learner_memory, start)

    def _receive(self, timeout: float) -> list[Reply]:
        if not self._calls:
            time.sleep(timeout)
            return []
        calls = list(self._calls)
        ready, _ = ray.wait(calls, timeout=timeout)
        if ready and len(calls) > 2:
            ready, _ = ray.wait(calls, num_returns=len(calls), timeout=0)
        return [event for call in ready for event in self._take(self._calls.pop(call)[0], call)]

    def _take(self, actor: _Actor, call: Any) -> list[Reply]:
        try:
            # A large reply stays on its node until fetched, and that node may have just gone.
            reply = ray.get(call, timeout=OVERDUE_SECONDS)
        except RayTaskError as error:
            return self._drop(actor, f"failed: {last_line(error)}")
        except RayError as error:
            return self._drop(actor, f"died: {last_line(error)}")
        if actor.setup is not None:
            self._shake_hands(actor, actor.setup, reply)
            return []
        rejoined = actor.worker is None
        if actor.worker is None:
            actor.worker, self._next_worker = self._next_worker, self._next_worker + 1
            self._workers[actor.worker] = actor
            self._news.join(actor.worker)
        if actor.hello is None:
            actor.hello = reply
            with suppress(*FORWARDED_ERRORS):  # The run hears of those.
                hello = cast(Hello, decode(reply))
                actor.threads, actor.learner_memory = hello.threads, hello.learner_memory
            return [Reply(actor.worker, reply)]
        if actor.news is not None:
            self._news.append(actor.news, actor.worker)
        if actor.examples is not None:
            self._learner.add(actor.examples, actor.threads)
        self._deaths = self._strikes[actor.node["NodeID"]] = 0
        return [Reply(actor.worker, data) for data in ([actor.hello, reply] if rejoined else [reply])]

    def _shake_hands(self, actor: _Actor, setup: Setup, build: str) -> None:
        if build == build_id():
            self._call(actor, encode(setup), [], 0.0, teaches=False)
            actor.setup = None
            return
        refusal = self._last_failure = f"{actor} has {build}, but this build has {build_id()}"
        self._refused.add(actor.node["NodeID"])
        self._actors.remove(actor)
        ray.kill(actor.handle)
        if all(node["NodeID"] in self._refused for node in self._ray.nodes):
            raise ClusterError(refusal)
        self._warnings.put(f"{refusal}; it is not used")

    def _leave(self, actor: _Actor) -> list[Reply]:
        worker, actor.worker = actor.worker, None
        if worker is None:
            return []
        del self._workers[worker]
        self._news.leave(worker)
        return [Reply(worker, None)]

    def _drop(self, actor: _Actor, reason: str) -> list[Reply]:
        self._actors.remove(actor)
        replies = self._leave(actor)
        if self._winding_down:
            return replies
        ray.kill(actor.handle)
        node = actor.node["NodeID"]
        self._strikes[node] += 1
        self._resting_until[node] = time.monotonic() + min(2 ** self._strikes[node] - 2, MOST_REST_SECONDS)
        self._last_failure = f"{actor} {reason}"
        self._deaths += 1
        if self._deaths > MOST_DEATHS_EACH * self._most_actors:
            raise ClusterError(self._last_failure)
        self._warnings.put(self._last_failure + ("; its work is handed on" if replies else ""))
        return replies


@ray.remote(max_retries=0)
def _claim() -> None:
    """An empty task, which stays pending until there is a node with no worker. That makes an autoscaler add one."""
