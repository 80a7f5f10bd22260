"""Debian's SLURM on one machine, for the soak and the tests. It installs nothing, and has no route out.

The controller and each node have namespaces of their own: a network on one bridge, processes, a host name and a local
disk. As on a new Debian, a node's own name resolves to 127.0.1.1. All of it ends when the process that made it does.
"""

import os
import secrets
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import psutil
from filelock import FileLock

PACKAGES = Path(__file__).parents[3] / "build/slurm"
NAMESPACES = ["--mount", "--pid", "--uts", "--ipc"]
UNSHARE = ["unshare", *NAMESPACES, "--fork", "--mount-proc", "--kill-child"]
# Where a node has its own disk.
LOCAL = "/run/local"
PATIENCE_SECONDS = 300

CONFIGURATION = """
ClusterName=trial
SlurmctldHost=control(10.77.0.1)
SlurmUser=root
AuthInfo=socket=/run/munge.socket,cred_expire=5
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
SlurmdPidFile=/run/%n.pid
SlurmctldPidFile=/run/control.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
SlurmdTimeout=15
MessageTimeout=5
KillWait={kill_wait}
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=node[1-{nodes}] CPUs={cpus} RealMemory=8192
PartitionName=main Nodes=ALL PriorityTier=1 Default=YES
PartitionName=graced Nodes=ALL PriorityTier=1 PreemptMode=CANCEL GraceTime=60
PartitionName=urgent Nodes=ALL PriorityTier=2
"""
CONTROLLER = """
mount -t overlay overlay -o "lowerdir=$PACKAGES/usr:/usr" /usr
mount -t tmpfs -o mode=755 none /run
mkdir /run/state /run/spool /run/local
echo 'hosts: files' >/run/nsswitch.conf
mount --bind /run/nsswitch.conf /etc/nsswitch.conf
mount --bind hosts /etc/hosts
hostname control
ip link set lo up
ip link add hub type bridge
ip address add 10.77.0.1/24 dev hub
ip link set hub up
munged -F --force --key-file "$PWD/key" --socket /run/munge.socket --pid-file /run/munge.pid --seed-file /run/seed &
until [[ -S /run/munge.socket ]]; do kill -0 $!; sleep 0.1; done
slurmctld-wlm -D -c >&2 &
echo ready
read -r
"""
NODE = """
ip link add "$NAME" netns "/proc/self/fd/3" type veth peer name wire
nsenter --net=/proc/self/fd/3 ip link set "$NAME" master hub up
ip link set lo up
ip address add "$ADDRESS/24" dev wire
ip link set wire up
hostname "$NAME"
sed "s/^$ADDRESS /127.0.1.1 /" hosts >"/run/$NAME.hosts"
mount --bind "/run/$NAME.hosts" /etc/hosts
mount --bind "$NAME" /run/local
mount -t tmpfs -o mode=755 none /run/spool
slurmd-wlm -D -N "$NAME" -d /usr/sbin/slurmstepd-wlm &
wait
"""

T = TypeVar("T")


class Unavailable(Exception):
    """Why SLURM cannot be run here."""


def unpack_slurm() -> None:
    """Downloads the packages, once. Raises Unavailable if they or the namespaces are not to be had."""
    if os.geteuid():
        raise Unavailable("SLURM's daemons need root")
    _require("cannot make namespaces", *UNSHARE, "--net", "ip", "link", "add", "hub", "type", "bridge")
    PACKAGES.parent.mkdir(exist_ok=True)
    # Tests run in parallel, and apt serves one process at a time.
    with FileLock(PACKAGES.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=PACKAGES.parent) as name:
        if PACKAGES.exists():
            return
        root, apt = Path(name, "root"), ["apt-get", "-qq", "-o", f"Dir::Cache::archives={name}"]
        Path(name, "partial").mkdir()
        wanted = ["--download-only", "--reinstall", "--no-install-recommends", "slurmctld", "slurmd", "slurm-client"]
        _require("cannot download Debian's SLURM; try `apt-get update`", *apt, "install", *wanted)
        for package in Path(name).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
        root.rename(PACKAGES)


def _require(problem: str, *command: str) -> None:
    if not shutil.which(command[0]):
        raise Unavailable(f"{problem}: there is no {command[0]}")
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise Unavailable(f"{problem}: {done.stderr.strip()}")


def wait_until(condition: Callable[[], T], what: str) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.5)
    return value


class Site:
    """Jobs are submitted in `shared`, which every node sees. `close` it in the end."""

    def __init__(self, folder: Path, nodes: int, cpus: int, kill_wait: int = 30) -> None:
        self.shared, self._folder = folder / "shared", folder / "site"
        self.addresses = {f"node{number}": f"10.77.0.{number + 1}" for number in range(1, nodes + 1)}
        self._nodes: dict[str, subprocess.Popen[bytes]] = {}
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))}
        self._env |= {"SLURM_CONF": f"{self._folder}/slurm.conf", "PACKAGES": str(PACKAGES), "TMPDIR": LOCAL}
        for path in (self.shared, *map(self.disk, self.addresses)):
            path.mkdir(parents=True)
        hosts = {"localhost": "127.0.0.1", "control": "10.77.0.1", **self.addresses}
        (self._folder / "hosts").write_text("".join(f"{address} {name}\n" for name, address in hosts.items()))
        (self._folder / "slurm.conf").write_text(CONFIGURATION.format(nodes=nodes, cpus=cpus, kill_wait=kill_wait))
        (self._folder / "key").write_bytes(secrets.token_bytes(128))
        self._controller = self._start("control", [*UNSHARE, "--net", "bash", "-ec", CONTROLLER], self._env)
        assert self._controller.stdout is not None
        if not self._controller.stdout.readline():
            raise Unavailable(f"SLURM does not start: {(self._folder / 'control.log').read_text().strip()}")
        (first,) = psutil.Process(self._controller.pid).children()
        self._enter = ["nsenter", f"--target={first.pid}", *NAMESPACES, "--net", "env", "-C"]
        for node in self.addresses:
            self.power_on(node)

    def run(self, *command: object, env: Mapping[str, str] = {}) -> str:
        """On the controller's host."""
        words = [*self._enter, str(self.shared), *map(str, command)]
        return subprocess.check_output(words, env={**self._env, **env}, text=True).strip()

    def submit(self, *arguments: object, env: Mapping[str, str] = {}) -> str:
        return self.run("sbatch", "--parsable", *arguments, env=env)

    def job(self, number: str) -> dict[str, str]:
        fields = self.run("scontrol", "show", "job", number).split()
        return dict(field.split("=", 1) for field in fields if "=" in field)

    def output(self, number: str) -> str:
        file = self.shared / f"slurm-{number}.out"
        return file.read_text() if file.exists() else ""

    def disk(self, node: str) -> Path:
        return self._folder / node

    def processes(self, node: str) -> list[psutil.Process]:
        return psutil.Process(self._nodes[node].pid).children(recursive=True) if node in self._nodes else []

    def power_on(self, node: str) -> None:
        keep_the_hub = ["bash", "-c", 'exec "$@" 3</proc/self/ns/net', "node"]
        command = [*self._enter, str(self._folder), *keep_the_hub, *UNSHARE, "--net", "bash", "-ec", NODE]
        self._nodes[node] = self._start(node, command, self._env | {"NAME": node, "ADDRESS": self.addresses[node]})

    def power_off(self, node: str) -> None:
        """Its cable goes first, so that no other host is told. Its disk stays."""
        self.run("ip", "link", "delete", node)
        with self._nodes.pop(node) as entered:
            psutil.Process(entered.pid).children()[0].kill()

    def close(self) -> None:
        for process in (self._controller, *self._nodes.values()):
            process.communicate()

    def _start(self, name: str, command: list[str], env: Mapping[str, str]) -> "subprocess.Popen[bytes]":
        with (self._folder / f"{name}.log").open("a") as log:
            pipe = subprocess.PIPE
            return subprocess.Popen(command, cwd=self._folder, env=env, stdin=pipe, stdout=pipe, stderr=log)
