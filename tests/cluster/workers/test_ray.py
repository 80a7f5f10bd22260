"""Ray workers. Every Ray here runs in a network namespace of its own, which has loopback and no route out."""

import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from sprouts import jobs
from sprouts.cluster.common.protocol import SLICES
from sprouts.cluster.coordinator.outline import Branch
from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.files.checkpoint import Checkpoint
from sprouts.cluster.store.outlines import SavedOutline
from support import ENDLESS, json_lines, start_outcomes, wait_for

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


def outcomes(process, count):
    """Of the first targets. Ray's own deadline for starting is fixed, and a badly overloaded machine misses it."""
    results = json_lines("".join(process.stdout.readline() for _ in range(count)))
    if not results:
        error = process.stderr.read()
        (pytest.skip if "timed out during startup" in error else pytest.fail)(error.splitlines()[-1])
    return [result["outcome"] for result in results]


def test_two_workers_solve_the_starts_and_stay_on_loopback(sprouts, db, tmp_path):
    sprouts.prefix = isolated('"$@" && cat /proc/net/snmp* >counters')
    process = sprouts.start("solve", "1-14", "--workers", 2, "--json")
    assert outcomes(process, 14) == start_outcomes(14)
    sprouts.finish(process)
    assert [worker.expansions > 0 for worker in jobs.status(db)[0].workers] == [True, True]
    assert unroutable_packets((tmp_path / "counters").read_text()) == 0
    (written,) = sprouts.json("export", "proof.msgpack", "--proof-of", 14, "--workers", 2)
    assert unroutable_packets((tmp_path / "counters").read_text()) == 0
    assert jobs.verify(tmp_path / "proof.msgpack", expect={14: "loss"}).positions == written["positions"]
    assert sum(result["expansions"] for result in sprouts.json("solve", "1-14", "--workers", 2)) == 0


@pytest.mark.slow
def test_a_proof_is_verified_on_workers_and_stopped_workers_give_every_slice(sprouts, db, tmp_path):
    written = jobs.export_proof(tmp_path / "proof.msgpack", [12], db=db)
    assert sprouts.json("verify", "proof.msgpack", "--workers", 2)[0]["positions"] == written.positions
    process = sprouts.start("solve", 3, ENDLESS, "--workers", 2, "--no-learn", "--json")
    assert outcomes(process, 1) == ["win"]
    wait_for(lambda: len(working(db)) == 2)
    assert_ends_cleanly(sprouts, process, signal.SIGINT, 75)
    with Store(db) as store:
        assert sum(map(bool, Checkpoint(FactTable(store, "sprouts", False), 1).slices())) == SLICES


def actors(process, kind="RemoteWorker"):
    children = psutil.Process(process.pid).children(recursive=True)
    return [child for child in children if is_running(child) and kind in " ".join(child.cmdline()[:1])]


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def working(db):
    """The workers that have done some work, as of the last save."""
    return [worker for run in jobs.status(db) for worker in run.workers if worker.expansions]


def assert_ends_cleanly(sprouts, process, number, status):
    family = psutil.Process(process.pid).children(recursive=True)
    # A scheduler sends its SIGTERM to Ray's processes too.
    for member in [process, *(family if number == signal.SIGTERM else [])]:
        with suppress(psutil.NoSuchProcess):
            member.send_signal(number)
    sprouts.finish(process, status)
    deadline = time.monotonic() + 30
    wait_for(lambda: not any(map(is_running, family)) or time.monotonic() > deadline)
    assert not list(filter(is_running, family))
    wait_for(lambda: not list(Path(sprouts.env["TMPDIR"]).iterdir()))


@pytest.mark.slow
def test_misere_play_on_two_workers_survives_kill_9_and_leaves_nothing_behind(sprouts, db):
    process = sprouts.start("solve", "1-10", 30, "--misere", "--workers", 2, "--json")
    assert outcomes(process, 10) == start_outcomes(10, "misere")
    wait_for(lambda: len(working(db)) == 2 and jobs.status(db)[0].targets_done == 10 and saved_outline(db))
    assert_ends_cleanly(sprouts, process, signal.SIGKILL, -signal.SIGKILL)
    assert jobs.check_store(db) > 0
    assert saved_outline(db)
    resumed = sprouts.start("resume", "--json", "--threads", 1)
    done = [json_lines(resumed.stdout.readline())[0] for _ in range(10)]
    assert [(result["outcome"], result["expansions"]) for result in done] == [
        (outcome, 0) for outcome in start_outcomes(10, "misere")
    ]
    resumed.terminate()
    sprouts.finish(resumed, 75)


def saved_outline(db):
    with Store(db) as store:
        return SavedOutline(store, "sprouts/misere", "0*30", Branch).rows


def test_a_job_that_is_too_small_for_its_workers_says_so(sprouts):
    process = sprouts.start("solve", 4, "--workers", 2, "--json")
    assert outcomes(process, 1) == ["win"]
    assert "too small for 2 workers, and used 1" in sprouts.finish(process)[1]


@pytest.mark.slow
def test_a_dead_worker_is_replaced_and_a_signal_to_every_process_saves(sprouts, db):
    process = sprouts.start("solve", 9, ENDLESS, "--workers", 2, "--json")
    assert outcomes(process, 1) == ["win"]
    wait_for(lambda: len(working(db)) == 2)
    actors(process)[0].kill()
    assert "handed on" in next(line for line in process.stderr if "worker on" in line)
    wait_for(lambda: len(actors(process)) == 2)
    assert_ends_cleanly(sprouts, process, signal.SIGTERM, 75)
    assert jobs.query([9], db=db)[0].outcome == "win"


@pytest.mark.slow
def test_a_private_ray_is_closed_to_other_users_and_the_loss_of_its_head_saves(sprouts, db, tmp_path):
    process = sprouts.start("solve", 9, ENDLESS, "--workers", 1, "--snapshot", "copy", "--json")
    (first,) = wait_for(lambda: jobs.status(db))
    assert first.state == "starting" or first.workers
    assert outcomes(process, 1) == ["win"]
    (folder,) = Path(sprouts.env["TMPDIR"]).iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    assert (folder / "ray/session_latest/sockets/raylet").exists()
    family = psutil.Process(process.pid).children(recursive=True)
    next(member for member in family if member.name() == "gcs_server").kill()
    assert "lost Ray" in sprouts.finish(process, 75)[1]
    assert [(run.state, run.targets_done) for run in jobs.status(tmp_path / "copy")] == [("stopped", 1)]
    assert not folder.exists()
    wait_for(lambda: not any(map(is_running, family)))


@pytest.mark.slow
def test_a_learner_of_its_own_trains_for_the_workers_and_its_loss_is_survived(sprouts, db):
    def generations():
        return sum(run.sittings[-1].generations for run in jobs.status(db))

    process = sprouts.start("solve", 3, ENDLESS, "--workers", 2, "--memory", "1G", "--network", "none", "--json")
    assert outcomes(process, 1) == ["win"]
    before = wait_for(generations)
    wait_for(lambda: actors(process, "RemoteLearner"))[0].kill()
    assert "the search goes on" in next(line for line in process.stderr if "the learner" in line)
    wait_for(lambda: generations() > before)
    assert_ends_cleanly(sprouts, process, signal.SIGINT, 75)
    assert [(each.generation, each.started_from) for each in jobs.networks(db)] == [(generations(), "none")]
