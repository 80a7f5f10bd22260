"""A large snapshot is extended and not copied afresh, and still reads as one whole store."""

import shutil
from random import Random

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
        with Store(made, write=True, origin=copy):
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
