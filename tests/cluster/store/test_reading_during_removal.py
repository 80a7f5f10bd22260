"""`db check` and `db backup` take a removal for no damage, and still notice real damage beside a writer."""

import itertools
import shutil

import pytest

from sprouts import jobs
from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.sources import Source, SourceTable
from sprouts.solver_core import Fact

FACTS, KEPT = 30_000, 100


def facts(numbers):
    return [Fact(b"\0\5%06d" % number, b"", 1, 1) for number in numbers]


@pytest.fixture
def imported(db):
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        table.add(facts(range(KEPT)))
        table.commit()
    with Store(db, write=True) as store:
        table, lives = FactTable(store, "sprouts", False), {"sprouts/normal": 5}
        SourceTable(store).save(Source(1, "a.csv", None, 0.0, False, True, FACTS, lives, lives, store.epoch))
        table.add(facts(range(KEPT, FACTS)), source=1)
        table.commit()
    return db


def interrupted(monkeypatch, call, share, interruption):
    """Calls it twice: to count its transactions, and then with an interruption after this share of them."""

    def read(store, action):
        if next(reads) == moment:
            interruption()
        return real(store, action)

    real, reads, moment = Store.read, itertools.count(), None
    with monkeypatch.context() as patches:
        patches.setattr(Store, "read", read)
        call()
        reads, moment = itertools.count(), int(share * next(reads))
        return call()


@pytest.mark.parametrize("share", [0.5, 0.7])
@pytest.mark.parametrize("command", ["check", "backup"])
def test_a_removal_meanwhile_is_no_damage(sprouts, imported, tmp_path, monkeypatch, command, share):
    def call():
        if command == "check":
            return jobs.check_store(imported)
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        return jobs.backup(tmp_path / "copy", db=imported)

    interrupted(monkeypatch, call, share, lambda: sprouts.run("sources", "--remove", 1, "--yes"))
    assert jobs.check_store(imported) == KEPT
    if command == "backup":
        assert (jobs.check_store(tmp_path / "copy"), jobs.sources(tmp_path / "copy")) == (KEPT, [])


def test_a_removal_under_way_is_no_damage(imported, tmp_path, monkeypatch):
    def remove_half():
        def delete(transaction):
            for fact in facts(range(FACTS // 2, FACTS)):
                transaction.delete(fact.key, db=writer.database("facts/sprouts/normal"))
                transaction.delete(b"\1" + fact.key, db=writer.database("costs/sprouts/normal"))

        writer.write(delete)

    def back_up():
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        jobs.backup(tmp_path / "copy", db=imported)

    with Store(imported, write=True) as writer:
        FactTable(writer, "sprouts", False)
        interrupted(monkeypatch, back_up, 0.5, remove_half)
    assert jobs.check_store(tmp_path / "copy") == FACTS // 2


def test_a_scan_that_misses_records_is_damage_though_a_writer_commits(imported, tmp_path, monkeypatch):
    def rows(store, name, after, *others):
        writer.put("meta", b"anything", 0)
        return real(store, name, after, *others)[1:]

    real = Store.rows
    with Store(imported, write=True) as writer:
        monkeypatch.setattr(Store, "rows", rows)
        with pytest.raises(jobs.StoreError, match="lost records"):
            jobs.backup(tmp_path / "copy", db=imported)
