"""The store: what it keeps, how it feeds workers, and how it fails."""

import os
from random import Random

import pytest

from sprouts import jobs
from sprouts.cluster import masks
from sprouts.cluster.store import FactTable, Feed, Store, environment, feed
from sprouts.solver_core import Game


def fact(number, lives=5, work=1, padding=0):
    return (lives.to_bytes(2, "big") + b"-" * padding + b"%d" % number, b"", 1, work)


def fill(db, facts, game="sprouts", misere=False):
    with Store(db, write=True) as store:
        table = FactTable(store, game, misere)
        table.add(facts)
        table.commit()


def stored(db, game="sprouts", misere=False):
    with Store(db) as store:
        return list(FactTable(store, game, misere))


def test_keys_of_any_length_are_told_apart(db):
    facts = [fact(n, padding=length) for n in range(3) for length in (0, 474, 475, 476, 507, 508, 509, 5000)]
    fill(db, facts)
    assert sorted(record.fact for record in stored(db)) == sorted(facts)
    with Store(db) as store:
        assert FactTable(store, "sprouts", False).look_up([f[0] for f in [*facts, fact(9, padding=5000)]]) == facts


def test_facts_merge_and_keep_an_outside_source(db):
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        table.add([(b"\0\5a", b"witness", 0b001, 9)], source=7)
        table.commit()
        table.add([(b"\0\5a", b"witness", 0b100, 2)])
        assert table.look_up([b"\0\5a"]) == [(b"\0\5a", b"witness", 0b101, 9)]
        table.commit()
    assert [(record.wins, record.work, record.source) for record in stored(db)] == [(0b101, 9, 7)]


def test_rule_sets_never_mix(db):
    fill(db, [fact(1)], misere=True)
    assert (len(stored(db, misere=True)), stored(db), stored(db, "arrows", True)) == (1, [], [])


def test_a_contradiction_is_not_stored(db):
    game = Game("sprouts", False)
    (node,), _ = game.sum_of(game.start(6))
    fill(db, [(*node, masks.mask_of(0, False), 1)])
    with pytest.raises(jobs.ConflictError):
        fill(db, [(*node, masks.mask_of(0, True), 1)])
    assert [masks.value_of(record.wins) for record in stored(db)] == [0]


def test_a_false_stored_fact_stops_the_run(db, sprouts):
    game = Game("sprouts", False)
    (node,), offset = game.sum_of(game.start(6))
    fill(db, [(*node, masks.mask_of(offset, True), 1)])
    out, err = sprouts.run("solve", 6, status=1)
    assert not out
    assert "contradict" in err


@pytest.mark.parametrize("most_mapped", [environment.MOST_MAPPED_BYTES, -1])
def test_the_map_grows_and_may_be_dropped_at_any_time(db, monkeypatch, most_mapped):
    monkeypatch.setattr(environment, "MOST_MAPPED_BYTES", most_mapped)
    facts = [fact(n, padding=400) for n in range(6000)]
    fill(db, facts)
    assert (db / "data.mdb").stat().st_size > 4 * environment.FIRST_MAP_BYTES
    assert [record.fact for record in stored(db)] == sorted(facts)


def test_a_reader_follows_a_store_that_grows(db, sprouts):
    sprouts.run("solve", 6)
    with Store(db) as store:
        table = FactTable(store, "sprouts", False)
        count, size = table.count(), (db / "data.mdb").stat().st_size
        sprouts.run("solve", "7-14")
        assert (db / "data.mdb").stat().st_size > size
        assert sum(1 for _ in table) == table.count() > count


def chunks(source):
    while not source.done:
        yield source.next_chunk()


def test_the_feed_gives_costly_facts_first_in_doubling_chunks_within_the_lives(db):
    rng = Random(0)
    facts = [fact(n, rng.randint(1, 20), 1 << rng.randrange(12)) for n in range(20_000)]
    fill(db, facts)
    with Store(db, write=True) as store:
        source = Feed(FactTable(store, "sprouts", False), 1 << 30, skip_new=True)
        source.aim(10)
        first = list(chunks(source))
        source.aim(20)
        later = [fact for chunk in chunks(source) for fact in chunk]
    fed = [fact for chunk in first for fact in chunk]
    assert [len(chunk) for chunk in first[:2]] == [feed.FIRST_CHUNK, 2 * feed.FIRST_CHUNK]
    assert [fact[3] for fact in fed] == sorted((fact[3] for fact in facts if fact[0][1] <= 10), reverse=True)
    assert sorted(fed + later) == sorted(facts)


def test_the_feed_stops_at_the_workers_memory_and_skips_what_it_has_seen(db):
    fill(db, [fact(n, work=n) for n in range(5000)])
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        table.add([fact(9999, work=9999)])
        table.commit()
        for skip_new in (False, True):
            source = Feed(table, 100_000, skip_new)
            source.aim(5)
            works = [fact[3] for chunk in chunks(source) for fact in chunk]
            assert 0 < len(works) < 100_000 / feed.ENTRY_BYTES
            assert min(works) >= 4096
            assert (9999 in works) != skip_new


def test_a_second_writer_is_refused_by_name(db, sprouts):
    with Store(db, write=True):
        assert f"process {os.getpid()}" in sprouts.run("solve", 3, status=1)[1]
        assert sprouts.json("query", 9)[0]["outcome"] == "unknown"


def test_an_altered_value_is_noticed(db):
    fill(db, [(b"\0\5a", b"a witness", 1, 1)])
    data = db / "data.mdb"
    data.write_bytes(data.read_bytes().replace(b"a witness", b"a witless"))
    with pytest.raises(jobs.StoreError, match="checksum"):
        stored(db)


@pytest.mark.parametrize(("size", "message"), [(0, "empty"), (100, "cannot open"), (1 << 15, "truncated")])
def test_a_cut_store_gives_a_message(db, sprouts, size, message):
    fill(db, map(fact, range(5000)))
    os.truncate(db / "data.mdb", size)
    for command in ("solve", "query"):
        assert message in sprouts.run(command, 5, status=1)[1]


@pytest.mark.parametrize("version", ["FORMAT_VERSION", "KEY_VERSION"])
def test_another_version_is_refused(db, monkeypatch, version):
    fill(db, [])
    monkeypatch.setattr(environment, version, 999)
    with pytest.raises(jobs.StoreError, match="999"):
        jobs.solve([3], db=db)
