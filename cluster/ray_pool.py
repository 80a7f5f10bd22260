"""Workers as Ray actors. The only module that imports Ray: import it under `ray_settings.for_address`."""

import logging
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import Future, wait
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray._private import ray_constants
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sprouts.cluster import ray_settings, reaper
from sprouts.cluster.errors import ClusterError
from sprouts.cluster.events import Joined, Lost, WorkerEvent
from sprouts.cluster.pool import event_of
from sprouts.cluster.protocol import Lease, Setup, build_id, encode
from sprouts.cluster.worker import Worker

# Ray waits for ever on a frozen or unplaceable actor, so the deadlines are ours.
PATIENCE_SECONDS = 60.0
# The first workers start together if they can, so that short runs are shared too.
GATHER_SECONDS = 5.0
SCAN_SECONDS = 2.0
SHUTDOWN_SECONDS = 2.5
# Workers that die this often with no report between would die for ever.
MOST_DEATHS_EACH = 3
# Messages are small and short-lived.
OBJECT_STORE_BYTES = 256 << 20
# Ray's sockets lie deep under the temporary folder, and a socket's path ends at 107 bytes.
MOST_TMPDIR_LENGTH = 20

log = logging.getLogger(__name__)


class RemoteWorker(Worker):
    def build_id(self) -> str:
        return build_id()


@dataclass
class _Actor:
    handle: Any
    node: dict[str, Any]
    # Sent, and then None, once the handshake has passed.
    setup: Setup | None
    joined: bool = False


class RayPool:
    """`workers` actors spread over the nodes, or with None one on each node. Actors that die are replaced."""

    def __init__(self, setup: Setup, workers: int | None, address: str | None) -> None:
        if ray.is_initialized():
            raise ClusterError("this process is already connected to Ray; call ray.shutdown() first")
        if address is None and ray_constants.ENABLE_RAY_CLUSTER:
            raise ClusterError("a private Ray cannot stay on loopback in a process that has already imported Ray")
        self._setup, self._workers, self._address = setup, workers, address
        self._actors: dict[int, _Actor] = {}
        self._calls: dict[Any, tuple[int, float]] = {}
        self._gathered: list[WorkerEvent] | None = []
        self._next_worker = self._deaths = self._most_actors = 0
        self._next_scan = 0.0
        self._winding_down = False
        self._last_heard = time.monotonic()
        self._connected: Future[None] = Future()
        self._closing = threading.Event()
        self._host = threading.Thread(target=self._host_ray, name="ray", daemon=True)
        self._host.start()

    def send(self, worker: int, lease: Lease) -> None:
        self._expect(worker, self._actors[worker].handle.serve.remote(encode(lease)), lease.seconds)

    def cancel(self, worker: int, lease: int) -> None:
        self._actors[worker].handle.cancel.remote(lease)

    def poll(self, timeout: float) -> list[WorkerEvent]:
        if not any(actor.joined for actor in self._actors.values()) and self._silence() > PATIENCE_SECONDS:
            problem = "has no room for a worker" if self._connected.done() else "does not answer"
            raise ClusterError(f"Ray at {self._address or 'this host'} {problem}")
        if not wait([self._connected], timeout).done:
            return []
        self._connected.result()
        try:
            events = self._scan() + self._receive(timeout)
        except RayError as error:
            raise ClusterError(f"lost the Ray cluster: {_last_line(error)}") from error
        if self._gathered is None:
            return events
        self._gathered += events
        if not self._gathered or (self._calls and self._silence() < GATHER_SECONDS):
            return []
        events, self._gathered = self._gathered, None
        return events

    def wind_down(self) -> None:
        # A scheduler's signal may have reached Ray too, and calls to a dead head block.
        self._winding_down = True

    def close(self) -> None:
        self._closing.set()
        self._host.join(SHUTDOWN_SECONDS)

    def _host_ray(self) -> None:
        """Holds the connection. On a thread of its own, Ray neither takes our signals nor delays a stop."""
        parent = None if len(tempfile.gettempdir()) <= MOST_TMPDIR_LENGTH else "/tmp"
        with tempfile.TemporaryDirectory(prefix="sprouts-", dir=parent, ignore_cleanup_errors=True) as folder:
            try:
                self._connect(Path(folder))
            except Exception as error:  # Ray fails to start with errors of many kinds.
                where = f"join Ray at {self._address}" if self._address else "start Ray"
                self._connected.set_exception(ClusterError(f"cannot {where}: {_last_line(error)}"))
            else:
                self._connected.set_result(None)
            with nullcontext() if self._address else reaper.watch(Path(folder)):
                self._closing.wait()
                ray.shutdown()

    def _connect(self, folder: Path) -> None:
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if self._address:
            settings = ray_settings.for_address(self._address)
        else:
            settings = ray_settings.for_private_head(folder)
            options |= {"num_cpus": self._workers, "num_gpus": 0, "object_store_memory": OBJECT_STORE_BYTES}
            options |= {"include_dashboard": False, "_temp_dir": str(folder)}
        with ray_settings.applied(settings):
            ray.init(self._address or "local", **options)

    def _silence(self) -> float:
        return time.monotonic() - self._last_heard

    def _expect(self, worker: int, call: Any, seconds: float = 0.0) -> None:
        self._calls[call] = (worker, time.monotonic() + seconds + PATIENCE_SECONDS)

    def _scan(self) -> list[WorkerEvent]:
        """Now and then, give up on overdue actors and start those that are missing."""
        now = time.monotonic()
        if now < self._next_scan or self._winding_down:
            return []
        self._next_scan = now + SCAN_SECONDS
        events = []
        for call, (worker, deadline) in list(self._calls.items()):
            if now > deadline and not ray.wait([call], timeout=0)[0]:
                del self._calls[call]
                events += self._drop(worker, "does not answer")
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]  # type: ignore[no-untyped-call]
        wanted = self._workers or len(nodes)
        self._most_actors = max(self._most_actors, wanted)
        placed = Counter(actor.node["NodeID"] for actor in self._actors.values())
        for _ in range(wanted - len(self._actors) if nodes else 0):
            node = min(nodes, key=lambda node: placed[node["NodeID"]])
            placed[node["NodeID"]] += 1
            self._spawn(node, neighbours=-(-wanted // len(nodes)))
        return events

    def _spawn(self, node: dict[str, Any], neighbours: int) -> None:
        share = node["Resources"]["CPU"] / neighbours
        cpus = min(self._setup.threads or share, share)
        worker, self._next_worker = self._next_worker, self._next_worker + 1
        threads = self._setup.threads or (max(1, int(share)) if self._address else None)
        seed = (self._setup.seed + worker) % 2**63
        remote: Any = ray.remote(RemoteWorker)
        handle = remote.options(
            num_cpus=int(cpus),
            max_concurrency=2,  # The second thread takes `cancel`.
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
        ).remote()
        self._actors[worker] = _Actor(
            handle, node, self._setup._replace(seed=seed, threads=threads, neighbours=neighbours)
        )
        self._expect(worker, handle.build_id.remote())

    def _receive(self, timeout: float) -> list[WorkerEvent]:
        if not self._calls:
            time.sleep(timeout)
            return []
        calls = list(self._calls)
        ready, _ = ray.wait(calls, timeout=timeout)
        if ready and len(calls) > 2:
            ready, _ = ray.wait(calls, num_returns=len(calls), timeout=0)
        return [event for call in ready for event in self._take(self._calls.pop(call)[0], call)]

    def _take(self, worker: int, call: Any) -> list[WorkerEvent]:
        actor = self._actors[worker]
        host = actor.node["NodeManagerHostname"]
        try:
            reply = ray.get(call)
        except RayTaskError as error:
            raise ClusterError(f"the worker on {host} failed: {_last_line(error)}") from error
        except RayError as error:
            return self._drop(worker, f"died: {_last_line(error)}")
        if actor.setup is not None:
            if reply != build_id():
                raise ClusterError(f"the worker on {host} has {reply}, but this build has {build_id()}")
            self._expect(worker, actor.handle.serve.remote(encode(actor.setup)))
            actor.setup = None
            return []
        event = event_of(worker, reply)
        actor.joined, self._last_heard = True, time.monotonic()
        if not isinstance(event, Joined):
            self._deaths = 0
        return [event]

    def _drop(self, worker: int, reason: str) -> list[WorkerEvent]:
        actor = self._actors.pop(worker)
        events: list[WorkerEvent] = [Lost(worker)] if actor.joined else []
        if self._winding_down:
            return events
        ray.kill(actor.handle)
        message = f"the worker on {actor.node['NodeManagerHostname']} {reason}"
        self._deaths += 1
        if self._deaths > MOST_DEATHS_EACH * self._most_actors:
            raise ClusterError(message)
        log.warning("%s; its work is handed on", message)
        return events


def _last_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1]
