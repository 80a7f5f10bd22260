"""`query` in batches, and what a tiny job costs in commits."""

import pytest

import reference
from sprouts import jobs
from sprouts.cluster.store import Store
from sprouts.jobs.solving import query, run
from support import plant_nimber

SMALL = jobs.Resources(threads=1, memory=64 << 20)


def told(results):
    return [
        (each.target, each.misere, each.outcome, each.nimber, each.ruled_out, each.winning_move) for each in results
    ]


@pytest.mark.parametrize("misere", [False, True])
def test_a_batch_gives_what_solve_gave_and_the_reference_agrees(misere, db, monkeypatch):
    monkeypatch.setattr(query, "BATCH", 7)
    rules, value = jobs.Rules(misere=misere), reference.misere_nimber if misere else reference.nimber
    texts = sorted({str(each) for child in jobs.Position("0*3+1").children() for each in child.children()})
    solved = jobs.solve(texts, rules, SMALL, nimber=True, db=db).results
    results = jobs.query(texts, rules, db=db)
    assert told(results) == told(jobs.query(text, rules, db=db)[0] for text in texts)
    assert [each.nimber for each in results] == [value(reference.parse(text), "sprouts") for text in texts]
    for result, first in zip(results, solved, strict=True):
        assert bool(result.winning_move) == bool(first.winning_move) == (result.outcome == "win")
        if result.winning_move:
            assert jobs.Position(result.winning_move) in jobs.Position(result.position).children()
            assert value(reference.parse(result.winning_move), "sprouts") == 0
    quick = jobs.query(texts, rules, moves=False, db=db)
    assert told(quick) == [(*row[:-1], None) for row in told(results)]


@pytest.mark.parametrize("target", [3, 4, 9, "6-", "0*5.AB|0*2.AB"])
def test_a_query_gives_the_move_that_solve_gave(target, db):
    assert told(jobs.solve(target, resources=SMALL, db=db).results) == told(jobs.query(target, db=db))


def test_values_that_are_ruled_out_shift_with_the_other_lands(db):
    jobs.solve(9, resources=SMALL, db=db)
    jobs.solve("0.2", resources=SMALL, nimber=True, db=db)
    alone, heap, both = jobs.query(["0*9", "0.2", "0*9+0.2"], db=db)
    assert (alone.nimber, alone.ruled_out, both.outcome) == (None, [0], "unknown")
    assert both.ruled_out == [heap.nimber]


def test_a_win_whose_moves_all_lose_is_a_conflict(db):
    for position in ("0*12", *map(str, jobs.Position(12).children())):
        plant_nimber(db, position, 2)
    with pytest.raises(jobs.ConflictError, match="and about its moves"):
        jobs.query(12, db=db)


def test_the_results_before_a_bad_target_are_given(db, monkeypatch):
    monkeypatch.setattr(query, "READ_AHEAD", 2)
    given = []
    with pytest.raises(jobs.InputError):
        given.extend(result.target for result in jobs.query_each([1, "2-", 3, 4, "?"], db=db))
    assert given == ["1", "2-", "3", "4"]


def test_a_tiny_run_is_saved_only_at_its_end(db, monkeypatch):
    monkeypatch.setattr(run, "FIRST_SAVE_SECONDS", 1e6)
    jobs.solve("0*2.2", resources=SMALL, db=db)
    with Store(db) as store:
        assert store.stamp[1].whole <= 2
    assert [(each.state, each.facts_stored > 0) for each in jobs.status(db)] == [("finished", True)]


def test_what_a_process_keeps_between_calls_is_freed_quietly_at_its_end(sprouts):
    sprouts.run("solve", 3, "5-", "--threads", 1)
    assert sprouts.run("query", 3, "5-", "0*2.1")[1] == ""
