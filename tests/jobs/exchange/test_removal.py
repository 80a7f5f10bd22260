"""`sources --remove`."""

import pytest

from sprouts import jobs
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs.exchange import removal, spot_check
from support import contents, json_lines, start_outcomes

SMALL = jobs.Resources(threads=1, memory="64M")
NORMAL, MISERE = jobs.Rules(), jobs.Rules(misere=True)
# With this line, 8 spots would be a win.
FALSE = "0*3.AB|0*4.AB 0"


def outcomes(db, *targets, rules=NORMAL):
    return [result.outcome for result in jobs.query(targets, rules, db=db)]


def records(db):
    with Store(db) as store:
        return set(FactTable(store, "sprouts", False))


def test_a_false_line_goes_with_what_was_built_on_it(db, take_on_trust):
    jobs.solve("1-4", resources=SMALL, db=db)
    before = records(db)
    take_on_trust("false.spr", FALSE)
    take_on_trust("other.spr", "0*40 1")
    assert jobs.solve(8, resources=SMALL, db=db).results[0].outcome == "win"
    jobs.solve([5], resources=SMALL, db=db)
    jobs.solve([9], MISERE, SMALL, db=db)
    foreseen, done = jobs.remove_source(1, db=db, dry_run=True), jobs.remove_source(1, db=db)
    assert (foreseen.removed, done.removed, done.facts) == (False, True, 1)
    assert (foreseen.facts, foreseen.later_facts, foreseen.kept) == (done.facts, done.later_facts, done.kept)
    assert jobs.check_store(db) == done.kept
    assert {each.key for each in before} <= {each.key for each in records(db)}
    assert outcomes(db, 4, 5, 8, 40) + outcomes(db, 9, rules=MISERE) == ["win", "win", "unknown", "win", "loss"]
    results = jobs.solve("1-10", resources=SMALL, db=db).results
    assert [(each.outcome, each.unchecked_sources) for each in results] == [(each, []) for each in start_outcomes(10)]


def test_an_older_fact_that_gained_from_the_import_goes_too(db, take_on_trust):
    jobs.solve(5, resources=SMALL, db=db)
    assert jobs.query([5], db=db)[0].nimber is None
    take_on_trust("a.spr", "0*4.A|0*2.A 2", "0*3.A|A1 0")
    jobs.solve(5, resources=SMALL, nimber=True, db=db)
    jobs.remove_source(1, db=db)
    assert jobs.query([5], db=db)[0].nimber is None


def test_a_source_whose_sum_used_its_value_goes_too(db, write, monkeypatch):
    monkeypatch.setattr(spot_check, "SECONDS", 0)
    lines = {"a.spr": "0*40 1", "b.spr": "0*40+0*41 0"}
    jobs.import_facts([write(name, "[Positions+Nimber]", line) for name, line in lines.items()], db=db)
    assert outcomes(db, 40, 41) == ["win", "win"]
    jobs.remove_source(1, db=db)
    assert outcomes(db, 40, 41) == ["unknown", "unknown"]
    assert [source.facts for source in jobs.sources(db)] == [0]


def test_the_command_says_how_much_and_asks(db, take_on_trust, forked):
    take_on_trust("a.spr", "0*40 1", "0*41 1")
    before = contents(db)
    for answer in ("", "n\n"):
        out, err = forked.run("sources", "--remove", 1, status=2, stdin=answer)
        assert "would remove source 1" in out and "its 2 facts" in out and "--yes" in err
    assert contents(db) == before
    for arguments, cause in [
        (["--remove", 2], "no source 2"),
        (["--remove", 0], "own search"),
        (["--yes"], "--remove"),
    ]:
        assert cause in forked.refusal("sources", *arguments)
    lines = json_lines(forked.run("sources", "--remove", 1, "--json", stdin="y\n")[0])
    assert [(each["facts"], each["removed"]) for each in lines] == [(2, False), (2, True)]
    take_on_trust("a.spr", "0*40 1", "0*41 1")
    assert [source.number for source in jobs.sources(db)] == [2]
    assert forked.json("sources", "--remove", 2, "--yes")[0]["removed"]
    assert (jobs.sources(db), outcomes(db, 40)) == ([], ["unknown"])


def test_a_stopped_removal_keeps_the_mark_and_is_finished_later(db, take_on_trust, monkeypatch):
    take_on_trust("a.spr", "0*40 1", "0*41 1")
    monkeypatch.setattr(removal, "BATCH", 1)
    stop = jobs.Flag()
    with pytest.raises(jobs.StoppedError):
        jobs.remove_source(1, db=db, stop=stop, on_progress=lambda _: stop.set())
    assert [(each.outcome, each.unchecked_sources) for each in jobs.query([40, 41], db=db)] == [
        ("unknown", []),
        ("win", [1]),
    ]
    assert not jobs.sources(db)[0].complete
    assert jobs.remove_source(1, db=db).facts == 1


def test_the_verified_wins_of_a_later_source_stay(db, take_on_trust, tmp_path):
    jobs.solve(11, resources=SMALL, db=tmp_path / "other")
    jobs.export(tmp_path / "wins.csv", db=tmp_path / "other")
    take_on_trust("a.spr", "0*3 1")
    jobs.import_facts(tmp_path / "wins.csv", None, SMALL, db=db, verify=True)
    jobs.remove_source(1, db=db)
    assert outcomes(db, 11) == ["win"]
    assert {each[:3] for each in records(db)} == {each[:3] for each in records(tmp_path / "other")}
    assert [source.facts for source in jobs.sources(db)] == [jobs.check_store(db)]


def test_a_fact_goes_back_to_what_does_not_rest_on_the_source(db, take_on_trust, write):
    """9 spots was a win before the import, and 10 by a verified source. Each has gained its nimber since."""
    jobs.solve(9, resources=SMALL, db=db)
    take_on_trust("a.spr", "0*3.A|A1a1a@1 0", "0*9 1")
    wins = write("b.csv", "position,outcome,game,play,version", "0*10,win,sprouts,normal,1")
    jobs.import_facts(wins, None, SMALL, db=db, verify=True)
    assert jobs.solve(10, resources=SMALL, nimber=True, db=db).results[0].nimber == 1
    jobs.remove_source(1, db=db)
    results = jobs.query([9, 10], db=db)
    assert [(each.outcome, each.nimber, each.unchecked_sources) for each in results] == 2 * [("win", None, [])]


def test_a_fact_that_a_later_source_repeats_stays_under_that_one(db, take_on_trust):
    take_on_trust("a.spr", "0*40 1", "0*41 1")
    take_on_trust("b.spr", "0*41 1")
    assert jobs.remove_source(1, db=db).facts == 1
    results = jobs.query([40, 41], db=db)
    assert [(each.outcome, each.unchecked_sources) for each in results] == [("unknown", []), ("win", [2])]
    assert [source.facts for source in jobs.sources(db)] == [1]
    jobs.remove_source(2, db=db)
    assert outcomes(db, 41) == ["unknown"]


def test_sources_that_were_verified_together_do_not_rest_on_each_other(db, write):
    files = [write(name, "[Positions+Nimber]", line) for name, line in [("a.spr", "0*6 0"), ("b.spr", "0*6+0*7 0")]]
    jobs.import_facts(files, None, SMALL, db=db, verify=True)
    jobs.remove_source(1, db=db)
    assert outcomes(db, 7) == ["loss"]
