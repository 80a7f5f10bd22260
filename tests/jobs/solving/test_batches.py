"""Batches and their limits, lists of surfaces, what is ruled out, and reading a store during a run."""

import threading

import pytest

from sprouts import jobs
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs.solving.run import Run
from sprouts.solver_core import Fact, Game
from support import ENDLESS, contents, rows, start_outcomes

SMALL = jobs.Resources(threads=1, memory="128M")


def test_known_targets_are_answered_though_a_hard_one_comes_first(db, forked):
    jobs.solve("1-5", resources=SMALL, db=db)
    stop, early, handed = jobs.Flag(), [], []
    solution = jobs.solve(
        [ENDLESS, "1-5", 30],
        resources=SMALL,
        db=db,
        stop=stop,
        on_early=early.append,
        on_result=handed.append,
        on_progress=lambda run: run.target and stop.set(),
    )
    assert [result.outcome for result in early] == start_outcomes(5)
    assert [result.outcome for result in solution.results] == ["unknown", *start_outcomes(5), "unknown"]
    assert handed == solution.results
    assert jobs.status(db)[-1].targets_done == 5


def test_many_threads_take_other_targets_beside_a_hard_one(db):
    stop, early, handed = jobs.Flag(), [], []

    def on_early(result):
        early.append(result)
        if len(early) == 9:
            stop.set()

    resources = jobs.Resources(threads=16, memory="256M")
    jobs.solve([ENDLESS, "1-9"], resources=resources, db=db, stop=stop, on_early=on_early, on_result=handed.append)
    assert [result.outcome for result in handed] == ["unknown", *start_outcomes(9)]
    assert handed[0].expansions > 0
    assert jobs.status(db)[0].expansions == sum(result.expansions for result in handed)


def test_a_target_limit_lets_the_others_through_and_comes_back_with_more(db, monkeypatch):
    stop, limits, handed, attempt = jobs.Flag(), [], [], Run.attempt

    def noted(run, tries):
        for each in tries:
            limits.append((int(each.target.text), each.seconds))
            if run.targets_done == 7 and len([spots for spots, _ in limits if spots == ENDLESS]) >= 3:
                stop.set()
            yield each

    monkeypatch.setattr(Run, "attempt", lambda run, tries: attempt(run, noted(run, tries)))
    solution = jobs.solve(
        [ENDLESS, "1-7", 98], resources=SMALL, db=db, target_limit="0.1s", stop=stop, on_result=handed.append
    )
    assert [result.outcome for result in solution.results] == ["unknown", *start_outcomes(7), "unknown"]
    assert [seconds for spots, seconds in limits if spots == ENDLESS][:3] == [0.1, 0.2, 0.4]
    assert sorted(handed, key=solution.results.index) == solution.results
    assert [result.target for result in handed[-2:]] == [str(ENDLESS), "98"]
    (run,) = jobs.status(db)
    assert (run.state, run.target_limit, run.expansions) == ("stopped", 0.1, sum(r.expansions for r in handed))
    assert {node.target for node in jobs.tree(depth=0, db=db)} == {str(ENDLESS), "98"}
    limits.clear()
    jobs.resume(resources=SMALL, db=db, stop=stop)
    assert limits[0] == (ENDLESS, 0.1)


@pytest.mark.parametrize(("game", "starts"), [("sprouts", "1-6"), ("choice", "1-2")])
def test_a_batch_finishes_however_short_the_limit(forked, game, starts):
    found = forked.json("solve", starts, 2, "--game", game, "--target-limit", 0.001, "--threads", 1)
    plain = forked.json("solve", starts, 2, "--game", game, "--db", "other")
    assert sorted((r["target"], r["outcome"]) for r in found) == sorted((r["target"], r["outcome"]) for r in plain)


def test_a_range_with_a_step(forked):
    assert [result["target"] for result in forked.json("query", "3-27:6", "1-4:9")] == ["3", "9", "15", "21", "27", "1"]


def test_each_target_is_solved_on_each_surface(db, forked):
    known = {(row["n"], int(row["surface"])): int(row["nimber"]) for row in rows("surfaces.tsv")}
    stop = jobs.Flag()
    stop.set()
    jobs.solve("2-4", surfaces=["klein", -1, "torus"], nimber=True, db=db, stop=stop)
    results = forked.json("resume")
    assert [(r["target"], r["surface"]) for r in results] == [(n, surface) for n in "234" for surface in (-2, -1, 1)]
    assert all(result["nimber"] == known[result["target"], result["surface"]] for result in results)
    asked = forked.json("query", "--positions", "-", "--surface", "-2..-1,torus,1", stdin="0*2\n0*3\n0*4\n")
    assert [(r["surface"], r["nimber"]) for r in asked] == [(r["surface"], r["nimber"]) for r in results]
    assert "2 (Klein bottle): win" in forked.run("solve", 2, "--surface", "-2..0")[0]


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("solve 3-9:0", "step"),
        ("solve 3 --target-limit 0", "more than zero"),
        ("solve 3 --surface 1..1000000000", "99"),
        ("solve 3 --surface 1,,2", "torus"),
        ("solve 3 --surface 1,100", "99"),
        ("solve 0*2.A|0.A --surface 0,1", "surface"),
        ("moves 3 --surface 0,1", "torus"),
        ("solve 3 --table csv --json", "give one"),
        ("solve 3 --table csv --field colour", "outcome"),
        ("solve 3 --field nimber", "--table"),
        ("census 30 --limit-genus", "past the limit"),
        ("census 0*2.1 --limit-genus", "starting spots"),
        ("census 2 --limit-genus --surface 1", "--surface"),
        ("census 2 --limit-genus --game brussels", "bound"),
    ],
)
def test_refusals(forked, args, reason):
    assert reason in forked.refusal(*args.split())


def test_what_is_ruled_out_shows(db, forked):
    game, land, beside = Game("sprouts", False), f"0*{ENDLESS}", f"0*{ENDLESS}+0*3"
    jobs.solve(3, resources=SMALL, nimber=True, db=db)
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        table.add([Fact(*game.sum_of(game.read(land)).parts[0], 0b111, 1)])
        table.commit()
    found = jobs.query([land, beside, f"{land}+0*50", 3], db=db)
    assert [(r.nimber, r.ruled_out) for r in found] == [(None, [0, 1, 2]), (None, [0, 1, 3]), (None, []), (1, [])]
    assert "nimber not 0 or 1 or 2" in forked.run("query", ENDLESS)[0]
    assert f"{ENDLESS},win,,0 1 2," in forked.run("query", ENDLESS, "--table", "csv")[0]


def test_moves_from_the_store_alone(db, forked):
    assert {move["outcome"] for move in forked.json("moves", 6, "--no-search")} == {"unknown"}
    assert forked.json("moves", 6, "--no-search", "--line") == []
    assert not db.exists()
    searched, line = jobs.moves(6, resources=SMALL, db=db), jobs.moves(6, resources=SMALL, db=db, line=True)
    before = contents(db)
    assert jobs.moves(6, db=db, search=False).moves == searched.moves
    assert jobs.moves(6, db=db, search=False, line=True).finished == line.finished
    assert not jobs.moves(20, db=db, search=False).finished
    assert contents(db) == before


def test_a_program_reads_the_store_that_it_is_writing(db):
    """From a callback, and from a thread that begins before the run does and never lets go for long."""
    jobs.solve(1, resources=SMALL, db=db)
    over, states, failures, seen = threading.Event(), set(), [], []

    def keep_reading():
        try:
            while not over.is_set():
                states.add(jobs.status(db)[-1].state)
                assert jobs.query(1, db=db)[0].outcome == "loss"
                jobs.moves(4, db=db, search=False)
        except Exception as error:
            failures.append(error)

    def look(_):
        seen.append((jobs.query(1, db=db)[0].outcome, jobs.status(db)[-1].state, jobs.tree(db=db)[0].run))

    reader = threading.Thread(target=keep_reading)
    reader.start()
    try:
        for last in (9, 12, 14):
            assert [
                r.outcome for r in jobs.solve(f"1-{last}", resources=SMALL, db=db, on_result=look).results
            ] == start_outcomes(last)
    finally:
        over.set()
        reader.join()
    assert not failures
    assert {outcome for outcome, _, _ in seen} == {"loss"}
    assert ("loss", "running", 4) in seen
    assert "interrupted" not in states
    assert len(jobs.status(db)) == 4


def test_a_writer_does_not_wait_for_ever_on_its_own_program(db, monkeypatch):
    monkeypatch.setattr("sprouts.cluster.store.access.opening.READERS_WAIT_SECONDS", 0.05)
    jobs.solve(1, resources=SMALL, db=db)
    reading = jobs.query_each("1-2", db=db)
    next(reading)
    with pytest.raises(jobs.StoreError, match="query_each"):
        jobs.solve(2, resources=SMALL, db=db)
    assert len(list(reading)) == 1
    assert jobs.solve(2, resources=SMALL, db=db).finished
