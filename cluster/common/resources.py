"""The CPUs and memory that this process may use: the machine's, less what affinity, cgroups, ulimit and SLURM take."""

import math
import os
import resource
from collections.abc import Iterator
from pathlib import Path

import psutil

from sprouts.solver_core import MIN_MEMORY

# The share of free memory that a search takes. The rest is for the store's page cache, and for other people.
MEMORY_SHARE = 0.5
# The share of the remaining address space. It is smaller, since the threads' stacks and heaps take much more of it than
# they use.
ADDRESS_SPACE_SHARE = 1 / 3
# What Ray itself takes in each worker's process.
RAY_WORKER_BYTES = 115 << 20
# A node's workers have most of what SLURM gives it. The rest is for Ray, the coordinator and the store's page cache.
RESERVED_BYTES, JOB_SHARE, LEAST_JOB_SHARE = 1536 << 20, 0.8, 0.25
# The variable by which `sprouts node` tells its workers how much that is.
NODE_MEMORY = "SPROUTS_NODE_MEMORY"


def usable_cpus() -> int:
    # Slow to load, and not needed when the threads are given.
    import loky  # type: ignore[import-untyped]

    # loky reads a container's quota, but not one that systemd or a scheduler sets further down.
    limits = (_limit(folder / "cpu.max") for folder in _cgroups("cpu"))
    quotas = [math.ceil(quota / period) for quota, period in filter(None, limits)]
    return min([int(loky.cpu_count()), *quotas])


def default_memory(ray_workers: int = 0) -> int:
    """A safe bound for this process, or for each of this many Ray workers on this host."""
    size = min([psutil.virtual_memory().available, _job_memory() or math.inf, *_free_in_cgroups()]) * MEMORY_SHARE
    if ray_workers:
        size = size / ray_workers - RAY_WORKER_BYTES
    if is_allotted := ray_workers and NODE_MEMORY in os.environ:
        size = (int(os.environ[NODE_MEMORY]) - (ray_workers - 1) * RAY_WORKER_BYTES) / ray_workers
    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    if address_space != resource.RLIM_INFINITY:
        size = min(size, (address_space - psutil.Process().memory_info().vms) * ADDRESS_SPACE_SHARE)
    # The table's size affects the search. So the size is rounded, and small changes in free memory do not change it.
    whole = max(MIN_MEMORY, int(size))
    return whole if is_allotted else whole - whole % (1 << whole.bit_length() - 3)


def node_settings() -> dict[str, str]:
    """For the environment of a node's workers."""
    size = _job_memory()
    return {NODE_MEMORY: str(int(max(size * LEAST_JOB_SHARE, (size - RESERVED_BYTES) * JOB_SHARE)))} if size else {}


def _job_memory() -> int:
    """What a SLURM job has on this host, or 0 if that is not limited."""
    names = "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"
    whole, each, cpus = (int(os.environ.get(name) or 0) for name in names)
    return (whole or each * cpus) << 20


def _free_in_cgroups() -> Iterator[int]:
    """Cached files count as free, since the kernel gives them up when it must."""
    for folder in _cgroups("memory"):
        words = _words(folder / "memory.stat")
        stats = dict(zip(words[::2], words[1::2], strict=True))
        names = ("anon", "shmem") if "anon" in stats else ("total_rss", "total_shmem")
        used = sum(int(stats.get(name, 0)) for name in names)
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            yield from (limit - used for limit in _limit(folder / name))


def _limit(path: Path) -> list[int]:
    """The numbers in a cgroup's file. There are none if it sets no limit, which is spelled "max" or "-1"."""
    words = _words(path)
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _cgroups(controller: str) -> Iterator[Path]:
    membership = Path("/proc/self/cgroup")
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (Path("/sys/fs/cgroup", controllers, folder) for folder in (own, *own.parents))
