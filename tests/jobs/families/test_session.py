"""What a Python program has besides the commands: sessions, facts, and Positions as targets. And pruning runs."""

import csv

import pytest

from sprouts import jobs
from sprouts.jobs.reporting.survey import survey
from sprouts.jobs.solving import run
from support import ENDLESS, start_outcomes

SMALL = jobs.Resources(threads=1, memory="64M")
NORMAL, MISERE, TORUS = jobs.Rules(), jobs.Rules(misere=True), jobs.Rules(surface=1)


def stopped():
    stop = jobs.Flag()
    stop.set()
    return stop


def test_a_session_is_one_run_on_one_table(db, tmp_path, monkeypatch):
    pools, open_pool = [], run.open_pool
    monkeypatch.setattr(run, "open_pool", lambda *arguments: pools.append(1) or open_pool(*arguments))
    with jobs.Session(NORMAL, SMALL, db=db) as session:
        assert session.query(9)[0].outcome == "unknown"
        results = [session.solve(spots).results[0] for spots in range(1, 11)]
        assert [result.outcome for result in results] == start_outcomes(10)
        assert [result.outcome for result in session.query("1-10") + jobs.query(10, db=db)] == [
            *start_outcomes(10),
            "win",
        ]
        assert session.solve(9, nimber=True).results[0].nimber == 1
        moves = session.moves(6, nimber=True).moves
        assert session.moves(6, nimber=True, search=False).moves == moves
        with pytest.raises(jobs.InputError):
            session.solve("0*{a}")
    assert len(pools) == 1
    assert moves == jobs.moves(6, resources=SMALL, nimber=True, db=tmp_path / "other").moves
    (only,) = jobs.status(db)
    assert (only.state, only.targets_done, len(only.sittings)) == ("finished", only.targets, 1)
    assert [result.target for result in jobs.resume(only.run, db=db).results[:10]] == [r.target for r in results]
    with pytest.raises(jobs.InputError, match="closed"):
        session.query(1)


def test_a_session_goes_on_after_a_stop_or_an_interruption(db):
    def interrupt(_):
        raise KeyboardInterrupt

    with jobs.Session(NORMAL, jobs.Resources(threads=1, memory="64M", time_limit=0.2), db=db) as session:
        assert not session.solve(ENDLESS).finished
        assert session.moves(12, stop=stopped()).stopped
        with pytest.raises(KeyboardInterrupt):
            session.solve("3-4", on_result=interrupt)
        solution = session.solve("3")
        assert (solution.finished, solution.run, solution.results[0].outcome) == (True, 1, "win")
    assert [(each.state, len(each.sittings)) for each in jobs.status(db)] == [("stopped", 4)]


def test_a_session_returns_to_its_own_play(db, tmp_path):
    with jobs.Session(NORMAL, SMALL, db=db) as session:
        assert session.solve("1-4", both_plays=True).results[0].nimbers == "0^1"
        session.solve([move.position for move in jobs.moves(4, search=False, db=db).moves], both_plays=True)
        assert session.moves(4).moves == session.moves(4, search=False).moves
        with pytest.raises(jobs.InputError, match="misère"):
            session.moves("4- 1(5)2")


def test_a_position_is_a_target(db, tmp_path):
    children = jobs.Position(3).children()
    solved = jobs.solve(children, resources=SMALL, nimber=True, db=db).results
    assert sorted(result.nimber for result in solved) == [0, 0, 2]
    assert [result.position for result in solved] == list(map(str, children))
    assert jobs.query(jobs.Position("21"), db=db)[0].position == "21!"
    assert jobs.moves(children[0], resources=SMALL, db=db).result.nimber == solved[0].nimber
    assert len(jobs.export_proof(tmp_path / "a.jsonl", children, resources=SMALL, db=db).claims) == 3
    with pytest.raises(jobs.InputError, match="brussels"):
        jobs.query(jobs.Position(1, jobs.Rules("brussels")), db=db)


def test_a_position_keeps_the_surface_that_it_has_left(db):
    children = jobs.Position(2, TORUS).children()
    assert {"@" in str(child) for child in children} == {False, True}
    assert [result.position for result in jobs.query(children, TORUS, db=db)] == list(map(str, children))
    assert jobs.query(jobs.Position(2), TORUS, db=db)[0].position == "0*2@1"


@pytest.mark.parametrize("rules", [NORMAL, MISERE, jobs.Rules("choice")])
def test_facts_are_the_rows_of_an_export(db, tmp_path, rules):
    def cell(value):
        return f"[{' '.join(map(str, value))}]" if isinstance(value, tuple) else "" if value is None else str(value)

    def compare():
        jobs.export(tmp_path / "all.csv", rules, db=db, overwrite=True)
        header, *body = csv.reader((tmp_path / "all.csv").read_text().splitlines())
        facts = list(jobs.facts(rules, db=db))
        assert {fact._fields for fact in facts} == {tuple(header)}
        assert [list(map(cell, fact)) for fact in facts] == body
        return facts

    jobs.solve(1 if rules.game == "choice" else [7, "0*3+0*4"], rules, SMALL, db=db)
    assert not any(fact.unchecked_sources for fact in compare())
    if rules == NORMAL:
        (tmp_path / "far.spr").write_text("[Positions+Nimber]\n0*90 0\n")
        jobs.import_facts([tmp_path / "far.spr"], resources=SMALL, db=db)
        assert [fact.position for fact in compare() if fact.unchecked_sources] == ["0*90"]
    with pytest.raises(jobs.InputError, match="no store"):
        jobs.facts(rules, db=tmp_path / "none")


def test_status_shows_the_latest_runs(forked, db):
    jobs.solve(ENDLESS, db=db, stop=stopped())
    for _ in range(12):
        jobs.solve(0, db=db)

    def shown(*args):
        return [int(line.split()[1][:-1]) for line in forked.run("status", *args)[0].split("\n") if line[:4] == "run "]

    assert (shown(), shown("--all"), shown("--last", 2), shown(1)) == ([*range(4, 14)], [*range(1, 14)], [12, 13], [1])
    assert "earlier runs: 3, with 1 unfinished" in forked.run("status")[0]
    assert len(forked.json("status")) == 13
    assert "give one" in forked.refusal("status", 2, "--prune")


def test_pruning_loses_only_the_records_of_finished_runs(forked, db, tmp_path):
    jobs.solve(ENDLESS, db=db, stop=stopped())
    for spots, rules in ((5, NORMAL), (6, NORMAL), (4, MISERE), (5, MISERE)):
        jobs.solve(spots, rules, SMALL, db=db)
    before = survey(db).costs, jobs.check_store(db), jobs.query(6, db=db)[0].cost
    assert forked.json("status", "--prune", 2) == [{"pruned": [2, 3]}]
    assert jobs.prune_runs(0, db=db) == [4, 5]
    assert (survey(db).costs, jobs.check_store(db), jobs.query(6, db=db)[0].cost) == before
    assert [jobs.solve(2, db=db).run, *(each.run for each in jobs.status(db))] == [6, 1, 6]
    assert jobs.resume(db=db, stop=stopped()).results[0].target == str(ENDLESS)
