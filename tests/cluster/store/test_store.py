"""The store: what it keeps, and how it feeds workers."""

import subprocess
import sys
from pathlib import Path
from random import Random

import lmdb
import pytest

from sprouts import jobs
from sprouts.cluster.store import FactTable, Feed, RunTable, Store, environment, feed, folder, records
from sprouts.cluster.store.access import opening
from sprouts.cluster.store.throttle import EXPANSIONS_PER_SECOND, Throttle
from sprouts.solver_core import Fact, Game, masks, pack_facts, unpack_facts


def fact(number, lives=5, work=1, padding=0):
    return Fact(lives.to_bytes(2, "big") + b"-" * padding + b"%d" % number, b"", 1, work)


def fill(db, facts, game="sprouts", misere=False):
    with Store(db, write=True) as store:
        table = FactTable(store, game, misere)
        table.add(facts)
        table.commit()


def stored(db, game="sprouts", misere=False):
    with Store(db) as store:
        return list(FactTable(store, game, misere))


def as_format_1(db):
    """Take out what format 2 adds."""
    with lmdb.open(str(db), max_dbs=1) as env, env.begin(env.open_db(b"meta"), write=True) as transaction:
        for slot in [slot for slot, _ in transaction.cursor() if slot.startswith(b"commits/")]:
            transaction.delete(slot)
        transaction.put(b"versions", records.encode_object(b"versions", [1, environment.KEY_VERSION]))


def test_keys_of_any_length_are_told_apart(db):
    facts = [fact(n, padding=length) for n in range(3) for length in (0, 474, 475, 476, 507, 508, 509, 5000)]
    fill(db, facts)
    assert sorted(record.fact for record in stored(db)) == sorted(facts)
    with Store(db) as store:
        found = FactTable(store, "sprouts", False).records(f.key for f in [*facts, fact(9, padding=5000)])
    assert [record.fact for record in found.values()] == facts


def test_facts_merge_and_keep_an_outside_source(db):
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        table.add([(b"\0\5a", b"witness", 0b001, 9)], source=7)
        table.commit()
        table.add([(b"\0\5a", b"witness", 0b100, 2)])
        assert table.records([b"\0\5a"])[b"\0\5a"].fact == (b"\0\5a", b"witness", 0b101, 9)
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


def test_a_false_stored_fact_stops_the_run(db, forked):
    game = Game("sprouts", False)
    (node,), offset = game.sum_of(game.start(6))
    fill(db, [(*node, masks.mask_of(offset, True), 1)])
    out, err = forked.run("solve", 6, status=1)
    assert not out
    assert "contradict" in err


@pytest.mark.parametrize("most_mapped", [opening.MOST_MAPPED_BYTES, -1])
def test_the_map_grows_and_may_be_dropped_at_any_time(db, monkeypatch, most_mapped):
    monkeypatch.setattr(opening, "MOST_MAPPED_BYTES", most_mapped)
    facts = [fact(n, padding=400) for n in range(5000)]
    fill(db, facts)
    assert (db / "data.mdb").stat().st_size > 4 * folder.FIRST_MAP_BYTES
    assert [record.fact for record in stored(db)] == sorted(facts)


def test_a_reader_follows_a_store_that_grows(db):
    fill(db, [fact(0)])
    with Store(db) as store:
        table, size = FactTable(store, "sprouts", False), (db / "data.mdb").stat().st_size
        grow = "import test_store as t, sys; t.fill(t.Path(sys.argv[1]), [t.fact(n, padding=400) for n in range(3000)])"
        subprocess.run([sys.executable, "-c", grow, db], cwd=Path(__file__).parent, check=True)
        assert (db / "data.mdb").stat().st_size > size
        assert sum(1 for _ in table) == table.count() == 3001


def chunks(source):
    while not source.done:
        yield unpack_facts(source.next_batch())


def test_the_feed_gives_costly_facts_first_in_doubling_chunks_within_the_lives(db):
    rng = Random(0)
    facts = [fact(n, rng.randint(1, 20), 1 << rng.randrange(12)) for n in range(20_000)]
    fill(db, facts)
    with Store(db, write=True) as store:
        source = Feed(FactTable(store, "sprouts", False), 1 << 30, skip_new=True)
        source.aim(10)
        first = list(chunks(source))
        source.aim(30)
        later = list(chunks(source))
    fed = [fact for chunk in first for fact in chunk]
    assert len(first[0]) < len(first[1]) < 16 * feed.LEAST_CHUNK
    assert [fact.work for fact in fed] == sorted((fact.work for fact in facts if fact.key[1] <= 10), reverse=True)
    assert feed.FIRST_CHUNK <= len(later[0]) < len(facts) - len(fed)
    assert sorted(sum(later, fed)) == sorted(facts)


def test_the_feed_stops_at_the_workers_memory_and_skips_what_it_has_seen(db):
    fill(db, [fact(n, work=n) for n in range(5000)])
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        table.add([fact(9999, work=9999)])
        table.commit()
        for skip_new in (False, True):
            source = Feed(table, 100_000, skip_new)
            source.aim(5)
            works = [fact.work for chunk in chunks(source) for fact in chunk]
            assert 0 < len(works) < 100_000 / feed.FACT_BYTES
            assert min(works) >= 2048 and set(range(4096, 5000)) <= set(works)
            assert (9999 in works) != skip_new


def test_many_threads_append_what_the_index_cannot_take_and_it_is_fed_after_the_rest(db):
    facts = [fact(n, work=1 + 40_000 // n) for n in range(1, 20_001)]
    with Store(db, write=True) as store:
        table, throttle = FactTable(store, "sprouts", False), Throttle()
        throttle.threads = 256
        indexed = throttle.store(pack_facts(facts), 25 * EXPANSIONS_PER_SECOND, table)
        table.commit()
        assert 100 < table.count() == len(indexed) < 1_000
        assert throttle.least_stored_work < throttle.min_work
        source = Feed(table, 1 << 30, skip_new=False)
        source.aim(5)
        fed = [fact for chunk in chunks(source) for fact in chunk]
    assert sorted(fed[: len(indexed)]) == sorted(indexed)
    assert sorted(fed) == sorted(facts)


def test_writes_inside_a_write_make_one_commit_even_if_the_map_must_grow(db):
    def save(_):
        runs.save_progress(1, {"state": "stopped"})
        store.put("large", b"slot", bytes(3 * folder.FIRST_MAP_BYTES))
        assert store.count("runs") == 1

    fill(db, [])
    with Store(db) as store:
        before = store.read(lambda transaction: transaction.id())
    with Store(db, write=True, lazy=True) as store:
        runs = RunTable(store)
        runs.save_job(1, "a job")
        with pytest.raises(ZeroDivisionError):
            store.write(lambda transaction: (save(transaction), 1 / 0))
        assert runs.progress() == {}
        store.write(save)
    with Store(db) as store:
        assert store.read(lambda transaction: transaction.id()) == before + 1
        assert (store.last_epoch, RunTable(store).job(1), len(store.get("large", b"slot"))) == (2, "a job", 3 << 20)


def test_unfinished_runs_are_listed_with_those_of_a_store_that_kept_no_list(db):
    with Store(db, write=True) as store:
        runs = RunTable(store)
        for run, state in enumerate(["stopped", "finished", "running"], 1):
            store.put("runs", run.to_bytes(4, "big"), {"state": state})
        assert (list(runs.unfinished()), runs.next_number()) == ([1, 3], 4)
        for run, state in [(4, "failed"), (1, "finished"), (2, "running"), (5, "finished")]:
            runs.save_progress(run, {"state": state})
        assert (list(runs.unfinished()), runs.next_number()) == ([2, 3, 4], 6)
