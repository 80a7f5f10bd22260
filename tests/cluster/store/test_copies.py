"""Backups and snapshots: no copy loses work, takes damage over, or swells a live store."""

import errno
import fcntl
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from random import Random
from types import SimpleNamespace

import psutil
import pytest

from sprouts import jobs
from sprouts.cluster.store import FactTable, Store, check, comparison, copies, folder, records, snapshots
from support import ENDLESS, wait_for
from test_store import as_format_1, fact, fill, stored

ONE = jobs.Resources(threads=1)
# Commits 200 facts with scattered keys for each line that it reads.
WRITER = """
import sys, test_store as t
with t.Store(t.Path(sys.argv[1]), write=True) as store:
    table, rng = t.FactTable(store, "sprouts", False), t.Random(1)
    for _ in sys.stdin:
        table.add(t.fact(rng.getrandbits(60)) for _ in range(200))
        table.commit()
        print(flush=True)
"""


def copy(store, target):
    with folder.writer_lock(target):
        copies.copy(store, target)


@pytest.fixture
def shared(tmp_path, monkeypatch):
    """A folder that the table of mounts puts on NFS."""
    mounts = [*psutil.disk_partitions(all=True), SimpleNamespace(mountpoint=str(tmp_path / "shared"), fstype="nfs4")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    return tmp_path / "shared"


def test_a_network_filesystem_takes_snapshots_but_no_live_store(forked, shared):
    message = forked.refusal("solve", 3, "--db", shared / "db")
    assert "nfs4" in message
    assert "--snapshot" in message
    forked.run("solve", 9, "--snapshot", shared / "db")
    assert forked.json("query", 9, "--db", shared / "db")[0]["outcome"] == "win"
    assert not (shared / "db" / "lock.mdb").exists()


def test_a_filesystem_without_flock_takes_snapshots_from_one_run_at_a_time(forked, tmp_path, monkeypatch):
    def no_flock(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", no_flock)
    monkeypatch.setattr(folder, "LEASE_SECONDS", 1.0)
    forked.run("solve", 9, "--snapshot", "copy", "--threads", 1)
    with folder.writer_lock(tmp_path / "copy"):
        left_by_another_host = (tmp_path / "copy" / folder.WRITER_LEASE).read_text().replace(os.uname().nodename, "x")
        assert f"process {os.getpid()}" in forked.run("solve", 3, "--db", "b", "--snapshot", "copy", status=1)[1]
    (tmp_path / "copy" / folder.WRITER_LEASE).write_text(left_by_another_host)
    assert forked.json("solve", 9, "--db", "b", "--snapshot", "copy")[0]["expansions"] == 0
    assert [run["state"] for run in forked.json("status", "--db", "copy")] == ["finished", "finished"]


def test_a_backup_of_a_live_store_is_a_store(sprouts, forked, db, tmp_path):
    process = sprouts.start("solve", 9, ENDLESS, "--threads", 1)
    wait_for(lambda: [run for run in jobs.status(db) if run.targets_done])
    forked.run("db", "backup", "copy")
    assert "sound" in forked.run("db", "check")[0]
    process.kill()
    assert jobs.check_store(tmp_path / "copy") > 0
    assert forked.json("solve", 9, "--db", "copy")[0]["expansions"] == 0
    assert "--force" in forked.refusal("db", "backup", "copy")
    assert "inside the store" in forked.refusal("db", "backup", db / "copy")
    assert "other files" in forked.refusal("db", "backup", ".")
    forked.run("db", "backup", "copy", "--force")
    assert [run.state for run in jobs.status(tmp_path / "copy")] == ["interrupted"]


@pytest.mark.parametrize("reader", [copies, check], ids=["copy", "check"])
def test_a_slow_copy_or_check_does_not_swell_a_live_store(db, tmp_path, monkeypatch, reader):
    def commit():
        print(file=writer.stdin, flush=True)
        assert writer.stdout.readline()

    def slowly(rows):
        """Forty commits fall among the first 20,000 facts that are read."""
        for _ in rows:
            if next(calls) in range(0, 20_000, 500):
                commit()
        return records.cost_slots(rows)

    rng, calls, pipe = Random(0), itertools.count(), subprocess.PIPE
    facts = {fact(rng.getrandbits(60)) for _ in range(20_000)}
    fill(db, facts)
    command = [sys.executable, "-c", WRITER, db]
    with subprocess.Popen(command, cwd=Path(__file__).parent, stdin=pipe, stdout=pipe, text=True) as writer:
        commit()
        with monkeypatch.context() as patches:
            patches.setattr(reader, "cost_slots", slowly)
            if reader is copies:
                jobs.backup(tmp_path / "copy", db=db)
            else:
                assert jobs.check_store(db) >= len(facts)
    assert len(stored(db)) == len(facts) + 41 * 200
    # One transaction held through the 40 commits leaves over 50 MiB.
    assert (db / "data.mdb").stat().st_size < 24 << 20
    if reader is copies:
        assert len(facts) < jobs.check_store(tmp_path / "copy") < jobs.check_store(db)
        assert facts <= {record.fact for record in stored(tmp_path / "copy")}
        with Store(db) as live, Store(tmp_path / "copy") as copied:
            assert comparison.has_work_of(live, copied)
            assert not comparison.has_work_of(copied, live)


def test_a_copy_reads_ahead_and_syncs_its_folder_after_the_rename(db, tmp_path, monkeypatch):
    def note_sync(descriptor):
        synced.append((os.fstat(descriptor).st_ino, (target / "data.mdb").exists()))

    def note_flags(store, path):
        assert store._opening.env.flags()["readahead"]
        real_copy(store, path)

    synced, target, real_copy = [], tmp_path / "copy", copies.copy
    fill(db, [fact(0)])
    monkeypatch.setattr(os, "fsync", note_sync)
    monkeypatch.setattr(copies, "copy", note_flags)
    jobs.backup(target, db=db)
    assert synced[:2] == [((target / "data.mdb").stat().st_ino, False), (target.stat().st_ino, True)]


def test_a_run_elsewhere_starts_from_a_periodic_snapshot(monkeypatch, tmp_path):
    def stop_once_copied(_):
        if any(run.targets_done for run in jobs.status(tmp_path / "copy")) and not stop.is_set():
            jobs.backup(tmp_path / "periodic", db=tmp_path / "copy")
            stop.set()

    monkeypatch.setattr(snapshots, "LEAST_PAUSE_SECONDS", 0.1)
    monkeypatch.setattr(snapshots, "PAUSE_PER_SECOND_COPYING", 0)
    stop = jobs.Flag()
    options = {"resources": ONE, "db": tmp_path / "a", "snapshot": tmp_path / "copy", "stop": stop}
    jobs.solve([9, ENDLESS], **options, on_progress=stop_once_copied)
    stop = jobs.Flag()
    options = {"resources": ONE, "db": tmp_path / "b", "snapshot": tmp_path / "periodic", "stop": stop}
    resumed = jobs.resume(**options, on_result=lambda _: stop.set())
    assert [(result.outcome, result.expansions) for result in resumed.results] == [("win", 0), ("unknown", 0)]
    assert [run.state for run in jobs.status(tmp_path / "periodic")] == ["stopped"]


def test_a_snapshot_is_never_replaced_by_a_store_that_went_another_way(forked, tmp_path):
    forked.run("solve", 3, "--db", "a", "--snapshot", "copy")
    forked.run("solve", 9, "--db", "b", "--snapshot", "copy")
    # This brings `a` to the same count of sittings as `b`.
    forked.run("solve", 4, "--db", "a")
    assert "keep this --db" in forked.refusal("solve", 5, "--db", "a", "--snapshot", "copy")
    assert "separate" in forked.refusal("solve", 5, "--db", "a", "--snapshot", "a/copy")
    forked.run("solve", 6, "--db", "b", "--snapshot", "copy")
    assert [result.outcome for result in jobs.query([3, 9, 6], db=tmp_path / "copy")] == ["win", "win", "loss"]


@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize("later", [fact(2), fact(1)._replace(wins=0b11)], ids=["a new fact", "a stronger fact"])
def test_an_older_copy_from_the_same_sitting_never_replaces_a_snapshot(forked, db, tmp_path, is_format_1, later):
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", True)
        for name, new in (("old", fact(1)), ("snap", later)):
            table.add([new])
            table.commit()
            copy(store, tmp_path / name)
    for name in ("old", "snap", db) if is_format_1 else ():
        as_format_1(tmp_path / name)
    before = (tmp_path / "snap" / "data.mdb").read_bytes()
    assert "give a new --db" in forked.run("solve", 5, "--db", "old", "--snapshot", "snap", status=2)[1]
    assert (tmp_path / "snap" / "data.mdb").read_bytes() == before
    forked.run("solve", 5, "--snapshot", "snap", "--threads", 1)
    assert later in [record.fact for record in stored(tmp_path / "snap", misere=True)]


@pytest.mark.parametrize("command", [["steer", "--prefer", "0*31.1a1a"], ["steer", "--clear"], ["solve", 2]], ids=str)
def test_a_command_that_adds_no_work_to_a_snapshot_does_not_put_it_ahead_of_its_store(forked, db, tmp_path, command):
    def work(call, **options):
        stop = jobs.Flag()
        call(resources=ONE, db=db, stop=stop, on_progress=lambda run: run.sitting_expansions and stop.set(), **options)

    jobs.solve([2], resources=ONE, db=db)
    work(partial(jobs.solve, [33]), snapshot=tmp_path / "copy")
    jobs.solve([9], resources=ONE, db=db)
    forked.run(*command, "--db", "copy")
    work(jobs.resume, snapshot=tmp_path / "copy")
    assert jobs.query([9], db=tmp_path / "copy")[0].outcome == "win"
    assert len(jobs.steer(2, db=db).preferred) == ("--prefer" in command)


def test_a_forced_backup_refuses_to_replace_a_larger_or_newer_store(forked, tmp_path):
    def refusal(target, source):
        return forked.refusal("db", "backup", target, "--force", "--db", source)

    for name, targets in (("large", "1-9"), ("small", 3), ("tiny", 2)):
        jobs.solve(targets, resources=ONE, db=tmp_path / name)
    large, small = (jobs.check_store(tmp_path / name) for name in ("large", "small"))
    assert f"larger store, with work that small lacks ({large:,} facts against {small:,})" in refusal("large", "small")
    jobs.solve([2], jobs.Rules(misere=True), ONE, db=tmp_path / "tiny")
    assert "newer store" in refusal("tiny", "large")

    jobs.backup(tmp_path / "later", db=tmp_path / "small")
    fill(tmp_path / "later", [fact(0)])
    fill(tmp_path / "small", [fact(1), fact(2)])
    assert "newer store" in refusal("later", "small")


def test_a_forced_backup_says_what_else_it_replaces(forked, db, tmp_path):
    fill(tmp_path / "other", [fact(0)])
    fill(db, [fact(1), fact(2)])
    assert "held 1 facts, and now holds the 2" in forked.run("db", "backup", "other", "--force")[1]
    fill(db, [fact(3)])
    assert not forked.run("db", "backup", "other", "--force")[1]
    os.truncate(tmp_path / "other" / "data.mdb", 0)
    assert "damaged" in forked.run("db", "backup", "other", "--force")[1]
    assert stored(tmp_path / "other") == stored(db)


def test_a_hang_up_saves_and_takes_a_snapshot(sprouts, tmp_path):
    process = sprouts.start("solve", 9, ENDLESS, "--threads", 1, "--snapshot", "copy")
    process.stdout.readline()
    process.send_signal(signal.SIGHUP)
    assert "`sprouts resume 1 --snapshot copy` on this store or a new one" in sprouts.finish(process, 75)[1]
    assert [(run.state, run.targets_done) for run in jobs.status(tmp_path / "copy")] == [("stopped", 1)]


def test_a_failure_takes_a_snapshot(db, tmp_path):
    with pytest.raises(ZeroDivisionError):
        jobs.solve([9, 10], resources=ONE, db=db, snapshot=tmp_path / "copy", on_result=lambda _: 1 / 0)
    assert [result.outcome for result in jobs.query([9], db=tmp_path / "copy")] == ["win"]
    assert [run.state for run in jobs.status(tmp_path / "copy")] == ["failed"]


@pytest.mark.parametrize("damage", ["a value", "a page", "a lost record", "an earlier commit"])
def test_a_damaged_store_never_replaces_the_good_copy(db, tmp_path, damage):
    facts = [fact(number)._replace(witness=b"witness %04d" % number) for number in range(500)]
    fill(db, facts[:400])
    shutil.copy(db / "data.mdb", tmp_path / "earlier")
    fill(db, facts)
    jobs.backup(tmp_path / "copy", db=db)
    good, data = (tmp_path / "copy" / "data.mdb").read_bytes(), db / "data.mdb"
    run = snapshots.open_with_snapshots(db, tmp_path / "copy")
    with pytest.raises(jobs.StoreError, match="last snapshot"), run as store:
        if damage == "a lost record":
            by_key = store.database("facts/sprouts/normal")
            store.write(lambda transaction: transaction.delete(facts[7].key, db=by_key))
        elif damage == "an earlier commit":
            (tmp_path / "earlier").replace(data)
            (db / "lock.mdb").unlink()
        else:
            with data.open("r+b") as file:
                for found in re.finditer(b"witness 0250", file.read()):
                    file.seek(found.start() if damage == "a value" else found.start() // 4096 * 4096)
                    file.write(bytes(1 if damage == "a value" else 4096))
    assert (tmp_path / "copy" / "data.mdb").read_bytes() == good
    assert not list((tmp_path / "copy").glob(folder.NEW_DATA))
