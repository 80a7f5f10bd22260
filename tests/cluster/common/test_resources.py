"""The memory that a process takes by default, and that the commands keep to what they are given."""

import sys
from types import SimpleNamespace

import psutil
import pytest

from sprouts.cluster.common import resources
from sprouts.cluster.common.protocol import Setup
from sprouts.cluster.workers.worker import Worker

MIB = 1 << 20


@pytest.fixture
def cgroup(monkeypatch, tmp_path):
    """The folder of this process's only cgroup, on a machine with 4 of its 64 GiB free."""
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 << 30, available=4 << 30))
    monkeypatch.setattr(resources, "_cgroups", lambda controller: [tmp_path])
    return tmp_path


def test_the_default_is_half_of_what_is_free(cgroup):
    assert resources.default_memory() == 2048 * MIB


@pytest.mark.parametrize(
    ("limit", "used", "cached"), [("memory.max", "anon", "file"), ("memory.limit_in_bytes", "total_rss", "total_cache")]
)
def test_what_a_cgroup_uses_is_not_free_but_its_cached_files_are(cgroup, limit, used, cached):
    (cgroup / limit).write_text(f"{2048 * MIB}\n")
    (cgroup / "memory.high").write_text("max\n")
    (cgroup / "memory.stat").write_text(f"{used} {1024 * MIB}\n{cached} {1000 * MIB}\n")
    assert resources.default_memory() == 512 * MIB


def test_the_default_allows_for_what_ray_takes_in_each_worker(cgroup):
    hello = Worker().set_up(Setup("sprouts", False, 0, 1, None, neighbours=8))
    assert 1536 * MIB < 8 * (hello.memory + 115 * MIB) <= 2048 * MIB


def node_memory(monkeypatch, workers=1, **job):
    """For each worker of a node that is started in this SLURM job."""
    with monkeypatch.context() as patches:
        for name, value in job.items():
            patches.setenv(f"SLURM_{name}", str(value))
        for name, value in resources.node_settings().items():
            patches.setenv(name, value)
        return Worker().set_up(Setup("sprouts", False, 0, 1, None, neighbours=workers)).memory // MIB


def test_a_slurm_nodes_workers_share_most_of_its_memory_and_more_is_never_less(cgroup, monkeypatch):
    sizes = [node_memory(monkeypatch, MEM_PER_NODE=size) for size in (1024, 2234, 2235, 4096, 4097, 11_776)]
    assert sizes == [256, 558, 559, 2048, 2048, 8192]
    assert node_memory(monkeypatch, MEM_PER_CPU=1024, CPUS_ON_NODE=4) == 2048
    assert node_memory(monkeypatch, workers=2, MEM_PER_NODE=4096) == (2048 - 115) // 2
    assert node_memory(monkeypatch, MEM_PER_NODE=0) == node_memory(monkeypatch) == 1792


def test_any_other_command_in_a_slurm_job_takes_half_of_its_memory(cgroup, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1024")
    assert resources.default_memory() == 512 * MIB


# A child's peak starts at that of its parent, so a small process of our own starts the command.
PEAK = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=sys.stderr).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss << 10)
sys.exit(status)
"""


@pytest.mark.parametrize(
    ("command", "mebibytes", "status"),
    [
        pytest.param("solve 33 --threads 256 --time-limit 2", 16, 75, id="threads"),
        pytest.param("solve 45 --misere --threads 256 --time-limit 5", 16, 75, marks=pytest.mark.slow),
        pytest.param("solve 21 --misere --threads 1 --time-limit 25", 64, 75, marks=pytest.mark.slow),
        pytest.param("export proof.msgpack --proof-of 14 --threads 64", 16, 0, id="export"),
    ],
)
def test_a_command_takes_at_most_128_mib_beside_its_memory(sprouts, command, mebibytes, status):
    sprouts.prefix = [sys.executable, "-c", PEAK]
    peak, _ = sprouts.run(*command.split(), "--memory", f"{mebibytes}M", status=status)
    assert int(peak) <= (mebibytes + 128) * MIB


def test_threads_search_in_a_small_address_space(sprouts):
    sprouts.prefix = ["sh", "-c", 'ulimit -v 800000 && exec "$@"', "sh"]
    assert sprouts.json("solve", 12, "--misere", "--threads", 8)[0]["outcome"] == "win"
    assert "lower --memory" in sprouts.run("solve", 13, "--misere", "--threads", 64, "--memory", "600M", status=1)[1]
