"""Runs a node of a cluster on several hosts: `ray start`, with safe settings and a watch on its processes."""

import argparse
import ipaddress
import subprocess
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from socket import AF_INET

import psutil

from sprouts.cluster.common import resources
from sprouts.cluster.common.errors import ClusterError, InputError
from sprouts.cluster.workers import ray_settings
from sprouts.cluster.workers.ray_process import RayProcess
from sprouts.solver_core import Flag

WATCH_SECONDS = 0.25
# A stopped node has this long to tell the head that it is leaving.
LEAVING_SECONDS = 1.0
# The node is useless without these. `ray start` would stay if one of them ended cleanly.
VITAL_PROCESSES = ("raylet", "gcs_server")


def run(options: Sequence[str], stop: Flag, ignored: Sequence[int]) -> None:
    """Returns when `stop` is set, and raises if the node ends by itself.

    `options` are those of `ray start`. The `ignored` signals do not reach Ray's processes.
    """
    given = _parse(options)
    listen_address = _listen_address(given)
    ray_settings.allow_many_open_files()
    with closing(RayProcess("sprouts-node-", ignored)) as ray:
        # Ray would count the machine's CPUs and take a third of its memory, whatever a scheduler has allotted.
        defaults = [f"--num-cpus={resources.usable_cpus()}", "--num-gpus=0", "--include-log-monitor=false"]
        defaults += [f"--object-store-memory={ray_settings.OBJECT_STORE_BYTES}", f"--temp-dir={ray.folder / 'ray'}"]
        defaults += ["--include-dashboard=false", "--no-monitor"] if given.head else []
        # Where an option is given twice, Ray takes the last.
        arguments = [*defaults, f"--node-ip-address={listen_address}", *options]
        settings = ray_settings.for_node(listen_address, ray.folder) | resources.node_settings()
        process = ray.start("ray_connection", "start_node", arguments, settings)
        _watch(process, stop)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(LEAVING_SECONDS)


def _parse(options: Sequence[str]) -> argparse.Namespace:
    """The few options that matter here. Ray checks them all."""
    parser = argparse.ArgumentParser(prog="sprouts node", add_help=False, allow_abbrev=False)
    parser.add_argument("--head", action="store_true")
    parser.add_argument("--address", default="")
    parser.add_argument("--node-ip-address")
    return parser.parse_known_args(options)[0]


def _listen_address(given: argparse.Namespace) -> str:
    """The address given, or else the one by which the head is reached."""
    if host := given.node_ip_address:
        try:
            address = ray_settings.own_address(host)
        except OSError as error:
            raise InputError(f"--node-ip-address {host} is not an address of this host: {error.strerror}") from error
        kind = ipaddress.ip_address(address.removeprefix("::ffff:"))
        if kind.is_unspecified:
            raise InputError(f"--node-ip-address {host} would listen on every interface: give {_choices()}")
        # Debian gives a host's own name the address 127.0.1.1.
        if kind.is_loopback and host not in (address, "localhost"):
            raise InputError(f"--node-ip-address {host} is {address}, which no other host can reach: give {_choices()}")
        return address
    if given.head:
        raise InputError(f"a head needs --node-ip-address, the address at which it listens: give {_choices()}")
    if not (head := ray_settings.host_of(given.address)):
        raise InputError("a node needs --head, or the head's --address as HOST:PORT")
    try:
        return ray_settings.address_towards(head)
    except OSError as error:
        raise ClusterError(f"cannot reach the head at {given.address}: {error.strerror}") from error


def _choices() -> str:
    found = (each.address for listed in psutil.net_if_addrs().values() for each in listed if each.family == AF_INET)
    return f"one of this host's, such as {' or '.join(found) or '127.0.0.1'}"


def _watch(process: "subprocess.Popen[bytes]", stop: Flag) -> None:
    seen: set[str] = set()
    while not stop.is_set():
        alive = _vital_children(process.pid)
        time.sleep(WATCH_SECONDS)  # A scheduler's signal may have reached Ray before us.
        if stop.is_set():
            return
        if process.poll() == 2:
            raise InputError("`ray start` refused its options")
        if process.returncode is not None:
            raise ClusterError(f"the node has ended: `ray start` gave status {process.returncode}")
        if ended := seen - alive:
            raise ClusterError(f"the node has ended, since Ray's {min(ended)} has")
        seen = alive


def _vital_children(pid: int) -> set[str]:
    names = set()
    for child in psutil.Process(pid).children():
        with suppress(psutil.Error):
            if child.name() in VITAL_PROCESSES and child.status() != psutil.STATUS_ZOMBIE:
                names.add(child.name())
    return names
