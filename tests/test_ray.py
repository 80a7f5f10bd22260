"""Ray workers. Every Ray here runs in a network namespace of its own, which has loopback and no route out."""

import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from sprouts import jobs
from support import json_lines, start_outcomes, wait_for

ISOLATED = ["unshare", "--net", "--map-root-user", "sh", "-c"]


def isolated(script):
    return [*ISOLATED, f"ip link set lo up && {script}", "sh"]


@pytest.fixture(autouse=True)
def namespace(sprouts):
    if sys.platform != "linux" or subprocess.run(isolated("true"), capture_output=True).returncode:
        pytest.skip("cannot make a network namespace")
    sprouts.prefix = isolated('exec "$@"')
    # Pytest's own folders have names too long for Ray's sockets.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        sprouts.env["TMPDIR"] = folder
        yield


def unroutable_packets(text):
    """From the namespace's own /proc/net/snmp and snmp6: every try at an address that is not loopback counts."""
    lines = [line.split() for line in text.splitlines()]
    names, values = (line for line in lines if line[0] == "Ip:")
    return int(values[names.index("OutNoRoutes")]) + sum(int(line[1]) for line in lines if line[0] == "Ip6OutNoRoutes")


def test_two_workers_share_the_starts_and_stay_on_loopback(sprouts, db, tmp_path):
    sprouts.prefix = isolated('"$@" && cat /proc/net/snmp* >counters')
    results = sprouts.json("solve", "1-26", "--workers", 2)
    assert [result["outcome"] for result in results] == start_outcomes(26)
    assert unroutable_packets((tmp_path / "counters").read_text()) == 0
    shares = [worker.expansions for worker in jobs.status(db)[0].workers]
    assert len(shares) == 2
    assert sum(shares) == sum(result["expansions"] for result in results)
    assert min(shares) > sum(shares) / 10
    assert sum(result["expansions"] for result in sprouts.json("solve", "1-26", "--workers", 2)) == 0


def test_an_existing_cluster_gets_a_worker_on_each_node_in_misere_play(sprouts, db):
    sprouts.prefix += [sys.executable, Path(__file__).with_name("two_nodes.py")]
    assert [result["outcome"] for result in sprouts.json("solve", "1-11", "--misere")] == start_outcomes(11, "misere")
    assert len(jobs.status(db)[0].workers) == 2


def actors(process):
    children = psutil.Process(process.pid).children(recursive=True)
    return [child for child in children if is_running(child) and "RemoteWorker" in " ".join(child.cmdline()[:1])]


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 75), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_dead_worker_is_replaced_and_nothing_outlives_the_run(sprouts, db, number, status):
    process = sprouts.start("solve", 9, 99, "--workers", 2, "--json")
    assert json_lines(process.stdout.readline())[0]["outcome"] == "win"
    victim = actors(process)[0]
    victim.kill()
    assert "handed on" in next(line for line in process.stderr if "worker on" in line)
    wait_for(lambda: len(actors(process)) == 2 and jobs.status(db)[0].targets_done)
    family = psutil.Process(process.pid).children(recursive=True)
    # A scheduler sends its SIGTERM to Ray's processes too.
    for member in [process, *(family if number == signal.SIGTERM else [])]:
        with suppress(psutil.NoSuchProcess):
            member.send_signal(number)
    sprouts.finish(process, status)
    wait_for(lambda: not any(map(is_running, family)))
    assert not list(Path(sprouts.env["TMPDIR"]).glob("sprouts-*"))
    assert jobs.query([9], db=db)[0].outcome == "win"
