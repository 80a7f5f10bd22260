"""A large snapshot is extended and not copied afresh, and still reads as one whole store."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

from sprouts import jobs
from sprouts.cluster.store import FactTable, Store, copies, folder, snapshots
from sprouts.solver_core import pack_facts, unpack_facts
from test_store import fact


@pytest.fixture
def live(db, monkeypatch):
    monkeypatch.setattr(snapshots, "LEAST_EXTENDED_BYTES", 1)
    jobs.solve("1-6", db=db)
    with Store(db, write=True) as store:
        store.keeps_journal = True
        yield store


@pytest.fixture
def copy(tmp_path):
    (tmp_path / "copy").mkdir()
    return tmp_path / "copy"


def add(store, numbers, misere=False, wins=1):
    table, facts = FactTable(store, "sprouts", misere), [fact(n, work=n)._replace(wins=wins) for n in numbers]
    table.add(facts)
    table.proofs.add(pack_facts(facts))
    table.commit()


def contents(store):
    tables = [FactTable(store, "sprouts", misere) for misere in (False, True)]
    return [
        (
            records := list(table),
            table.count(),
            table.records(record.key for record in records),
            [unpack_facts(batch.facts) for batch in table.proofs],
        )
        for table in tables
    ]


def contents_at(path):
    with Store(path) as store:
        return contents(store)


def test_increments_hold_all_that_is_new_and_leave_the_rest_alone(live, copy):
    rng = Random(0)
    add(live, range(0, 10_000, 2))
    snapshots.take(live, copy)
    whole = (copy / folder.DATA).stat()
    for turn in range(4):
        add(live, rng.sample(range(10_000), 1_500), misere=turn == 2, wins=1 << turn)
        live.put("runs", b"\0\0\0\1", live.get("runs", b"\0\0\0\1") | {"expansions": turn})
        snapshots.take(live, copy, is_last=True)
        assert contents_at(copy) == contents(live)
        assert jobs.status(copy)[0].expansions == turn
    assert jobs.check_store(copy) == sum(count for _, count, *_ in contents(live))
    assert (copy / folder.DATA).stat().st_mtime_ns == whole.st_mtime_ns
    assert jobs.query([5], db=copy)[0].outcome == "win"


@pytest.mark.parametrize("way", ["backup", "start from it", "write to it"])
def test_whatever_is_made_of_an_extended_snapshot_is_whole(live, copy, tmp_path, way):
    snapshots.take(live, copy)
    add(live, range(3_000))
    snapshots.take(live, copy)
    assert (copy / folder.RECENT).exists()
    made = copy if way == "write to it" else tmp_path / "made"
    if way == "backup":
        jobs.backup(made, db=copy)
    else:
        with snapshots.open_with_snapshots(made, None if made == copy else copy):
            pass
    assert not (made / folder.RECENT).exists()
    assert contents_at(made) == contents(live)
    assert jobs.check_store(made) > 3_000


def test_a_large_increment_is_overtaken_by_a_whole_copy_and_then_ignored(live, copy, tmp_path):
    snapshots.take(live, copy)
    add(live, range(3_000))
    snapshots.take(live, copy)
    shutil.copytree(copy / folder.RECENT, tmp_path / "old")
    add(live, range(3_000), wins=2)
    snapshots.take(live, copy)
    assert not (copy / folder.RECENT).exists()
    # As if the copier had been killed before it could remove that.
    shutil.copytree(tmp_path / "old", copy / folder.RECENT)
    assert contents_at(copy) == contents(live)


def test_a_store_that_lacks_an_increments_work_does_not_replace_it(live, copy, tmp_path):
    snapshots.take(live, copy)
    jobs.backup(tmp_path / "older", db=copy)
    add(live, range(10))
    snapshots.take(live, copy)
    with pytest.raises(jobs.InputError, match="has work that"):
        jobs.solve([3], db=tmp_path / "older", snapshot=copy)


def test_a_journal_with_a_gap_makes_no_increment(live, copy):
    snapshots.take(live, copy)
    before, journal = contents_at(copy), live.database("journal")
    for first in (0, 10):
        add(live, range(first, first + 10))
    live.write(lambda transaction: transaction.delete(bytes(8), db=journal))
    with pytest.raises(jobs.StoreError, match="journal has lost records"):
        snapshots.take(live, copy)
    assert contents_at(copy) == before


def test_rows_that_split_every_page_of_an_increment_have_room(tmp_path):
    full = [((2 * n).to_bytes(4, "big"), bytes(1000)) for n in range(60_000)]
    between = [((2 * n + 1).to_bytes(4, "big"), bytes(100)) for n in range(0, 60_000, 4)]
    with copies.new_data(tmp_path / "data.mdb", [], {}) as env:
        copies.add(env, "rows", full, append=True)
        assert copies.add(env, "rows", between, append=False) == len(between)
        with env.begin() as transaction:
            assert list(transaction.cursor(env.open_db(b"rows", txn=transaction))) == sorted(full + between)


def test_sittings_that_start_from_a_snapshot_extend_it_and_never_copy_it_back_whole(live, copy, tmp_path, monkeypatch):
    # The copying process would not know that such a small snapshot counts as large.
    monkeypatch.setattr(snapshots, "_Copier", lambda *_: SimpleNamespace(take_last=str))
    rng = Random(0)
    add(live, range(0, 10_000, 2))
    snapshots.take(live, copy)
    whole = (copy / folder.DATA).stat()
    for turn in range(3):
        jobs.backup(tmp_path / f"before{turn}", db=copy)
        with snapshots.open_with_snapshots(tmp_path / f"node{turn}", copy) as store:
            for _ in range(2):
                add(store, rng.sample(range(10_000), 1_500), misere=turn == 1, wins=1 << turn)
                snapshots.take(store, copy, is_last=True)
                assert contents_at(copy) == contents(store)
            assert jobs.check_store(copy) == sum(count for _, count, *_ in contents(store))
        # That has all of the data file's work, and lacks only the increment's.
        with pytest.raises(jobs.InputError, match="has work that"):
            jobs.solve([3], db=tmp_path / f"before{turn}", snapshot=copy)
    assert (copy / folder.DATA).stat().st_mtime_ns == whole.st_mtime_ns

    # What a store gained in a sitting without the snapshot is in no journal.
    with Store(tmp_path / "node2", write=True) as store:
        add(store, [10_001])
    with snapshots.open_with_snapshots(tmp_path / "node2", copy) as store:
        snapshots.take(store, copy, is_last=True)
        assert contents_at(copy) == contents(store)


def test_a_stop_ends_the_copy_with_which_a_sitting_begins(live, copy, tmp_path, monkeypatch):
    monkeypatch.setattr("sprouts.jobs.common.stopping.PREPARATION_GRACE_SECONDS", 0)
    add(live, range(10_000))
    snapshots.take(live, copy)
    before, stop, real_add = contents_at(copy), jobs.Flag(), copies.add
    with monkeypatch.context() as patches:
        patches.setattr(copies, "add", lambda *given, **options: stop.set() or real_add(*given, **options))
        assert jobs.solve([9], db=tmp_path / "new", snapshot=copy, stop=stop) == jobs.Solution(0, False, [])
        assert not jobs.resume(db=tmp_path / "new", snapshot=copy, stop=stop).finished
    assert not Store.exists(tmp_path / "new")
    assert contents_at(copy) == before
    assert jobs.solve([5], db=tmp_path / "new", snapshot=copy).results[0].expansions == 0


# Counts a store's facts when it is told to, as a reader on NFS.
READER = """
import sys, test_store as t
from sprouts.cluster.common import crash_guard
from sprouts.cluster.store import folder
crash_guard.install()
folder.network_filesystem = lambda path: "nfs4"
with t.Store(t.Path(sys.argv[1])) as store:
    print(flush=True)
    input()
    print(len(list(t.FactTable(store, "sprouts", False))))
"""


@pytest.mark.parametrize("has_locks", [True, False])
def test_a_reader_on_another_host_keeps_the_snapshot_that_it_opened(live, copy, monkeypatch, has_locks):
    """An NFS server frees a file when its last name goes, whoever has it open. Here such a file is emptied."""

    def no_locks(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    for numbers in (range(3_000), range(3_000, 6_000)):
        add(live, numbers)
        snapshots.take(live, copy, is_last=True)
    count, pipe = FactTable(live, "sprouts", False).count(), subprocess.PIPE
    files = [os.open(path, os.O_WRONLY) for path in copy.rglob(folder.DATA)]
    assert len(files) == 2
    command, streams = [sys.executable, "-c", READER, copy], {"stdin": pipe, "stdout": pipe, "stderr": pipe}
    with subprocess.Popen(command, cwd=Path(__file__).parent, text=True, **streams) as reader:
        assert reader.stdout.readline()
        if not has_locks:
            monkeypatch.setattr(copies, "fcntl", SimpleNamespace(lockf=no_locks, LOCK_EX=0, LOCK_NB=0))
        for number, is_last in enumerate([True, False, False], 6_000):
            add(live, [number])
            snapshots.take(live, copy, is_last)
        for file in files:
            if not os.fstat(file).st_nlink:
                os.ftruncate(file, 0)
            os.close(file)
        out, err = reader.communicate("\n")
    assert (out, "was replaced" in err) == ((f"{count}\n", False) if has_locks else ("", True)), err
    snapshots.take(live, copy)
    assert {path.name for path in copy.rglob("*.mdb")} <= {folder.DATA, folder.READERS}
