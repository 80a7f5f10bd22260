"""Starts a Ray node, or connects to one and watches its head. Only a `RayProcess` imports this."""

import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import patch

import ray
from ray._private import worker as ray_driver
from ray.job_config import JobConfig

from sprouts.cluster.common.errors import ClusterError
from sprouts.cluster.workers import ray_settings

SCAN_SECONDS = 2.0
# If a head takes connections but does not answer, the run warns after WARNING_SCANS, and gives up after
# MOST_SILENT_SCANS.
WARNING_SCANS, MOST_SILENT_SCANS = 5, 20


def start_node(*options: str) -> None:
    """`ray start`, without two of its habits."""
    # It opens its folders to every user, even one that --temp-dir names.
    os.umask(0o077)
    patch("ray._common.utils.try_make_directory_shared").start()
    # It looks for a route to the internet, and takes that address in place of a loopback one.
    patch("ray._private.services.get_node_ip_address", return_value=os.environ[ray_settings.LISTEN_ADDRESS]).start()
    from ray.scripts.scripts import cli

    cli(["start", "--block", *options], prog_name="ray")


class _Job(JobConfig):
    """Ray would put our working folder first on each worker's path, so that a `random.py` there would be run."""

    def _serialize(self) -> Any:
        self._py_driver_sys_path.clear()
        return super()._serialize()


class RayConnection:
    """Connects to `address`, or with None to a private Ray of `cpus` CPUs. Ends the process if the head is lost."""

    def __init__(self, folder: Path, address: str | None, cpus: int | None, warn: Callable[[str], None]) -> None:
        self._address, self._cpus, self._warn = address, cpus, warn
        self.made: Future[None] = Future()
        # The live nodes that have CPUs.
        self.nodes: list[dict[str, Any]] = []
        threading.Thread(target=self._keep_connected, args=[folder], name="ray", daemon=True).start()

    def _keep_connected(self, folder: Path) -> None:
        """Runs on a thread of its own, since each of these calls can block for long."""
        try:
            self._connect(folder)
        except Exception as error:  # Ray fails to start with errors of many kinds.
            where = f"join Ray at {self._address}" if self._address else "start Ray"
            self.made.set_exception(ClusterError(f"cannot {where}: {last_line(error)}"))
            return
        self.made.set_result(None)
        context, asker = ray.get_runtime_context(), ThreadPoolExecutor(1)
        while True:
            nodes = [node for node in self._list_nodes(context.gcs_address, asker) if node["Alive"]]
            if not any(node["NodeID"] == context.get_node_id() for node in nodes):
                _give_up("the node on this host has ended")
            self.nodes = [node for node in nodes if node["Resources"].get("CPU")]
            time.sleep(SCAN_SECONDS)

    def _connect(self, folder: Path) -> None:
        def connect_at_one_address(node: Any, *arguments: Any, **options: Any) -> None:
            """We listen too, and only now is it known at which address the cluster will call us."""
            os.environ[ray_settings.LISTEN_ADDRESS] = ray_settings.own_address(node.node_ip_address)
            connect(node, *arguments, **options)

        connect: Any = ray_driver.connect
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False, "job_config": _Job()}
        if not self._address:
            options |= {"num_cpus": self._cpus, "num_gpus": 0}
            options |= {"object_store_memory": ray_settings.OBJECT_STORE_BYTES}
            options |= {"include_dashboard": False, "_temp_dir": str(folder / "ray")}
        with patch.object(ray_driver, "connect", connect_at_one_address):
            ray.init(self._address or "local", **options)

    def _list_nodes(self, head: str, asker: ThreadPoolExecutor) -> list[dict[str, Any]]:
        """Ray would wait a minute for a dead head. Counting scans, not time, allows for a job that was suspended."""
        listing: Future[list[dict[str, Any]]] = asker.submit(ray.nodes)
        for scan in range(1, MOST_SILENT_SCANS):
            if wait([listing], SCAN_SECONDS).done and not listing.exception():
                return listing.result()
            if _refuses_connections(head):
                _give_up(f"the head at {head} has died")
            if scan == WARNING_SCANS:
                self._warn(f"the head at {head} does not answer")
        _give_up(f"the head at {head} does not answer")


def _refuses_connections(address: str) -> bool:
    try:
        socket.create_connection((ray_settings.host_of(address), int(address.rpartition(":")[2])), 0.5).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


def _give_up(reason: str) -> NoReturn:
    """End this process, whose main thread may be stuck in Ray. The run reports its last line."""
    print(reason, file=sys.stderr, flush=True)
    os._exit(1)


def last_line(error: Exception) -> str:
    # Only a Ray that `sprouts node` did not start does this. Its message ends with a page of advice.
    if "running low on memory" in str(error):
        return "Ray killed it, since its host is short of memory"
    return (str(error).strip().splitlines() or [type(error).__name__])[-1]
