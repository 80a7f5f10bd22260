"""What an import checks, and how results and exports say that they may rest on what it did not."""

import csv
import os
import threading
from contextlib import suppress
from random import Random

import pytest

from sprouts import jobs
from sprouts.jobs.exchange import incoming_facts, spot_check
from support import json_lines, plant_nimber

SMALL = jobs.Resources(threads=1, memory=64 << 20)
MISERE = jobs.Rules(misere=True)
NIMBERS, LOSSES = "[Positions+Nimber]", "[WinLoss_Misere:Losing_Position]"


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def unchecked(db, *targets, rules=None):
    return [result.unchecked_sources for result in jobs.query(targets, rules or jobs.Rules(), db=db)]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.spr", [NIMBERS, "0*40 1", "0*3.AB|0*4.AB 0"]),
        ("a.spr", [NIMBERS, "0*2 0", "0*3+0*4 2"]),
        ("a.spr", [LOSSES, "0*2", "0*5"]),
        ("a.csv", ["position,ruled_out,game,play,version", "0*3,[0],sprouts,normal,1", "0*4,[0 1],sprouts,normal,1"]),
        ("a.csv", ["position,outcome,game,play,version", "0*40,win,arrows,normal,1", "0*2,win,choice,normal,1"]),
    ],
)
def test_a_cheap_false_fact_refuses_its_file(write, db, monkeypatch, name, lines):
    monkeypatch.setattr(spot_check, "SECONDS", 2)
    monkeypatch.setattr(spot_check, "FIRST_BUDGET", 200)
    monkeypatch.setattr(spot_check, "LATER_BUDGETS", [1_000])
    with pytest.raises(jobs.ProofError, match=f"{name}, line 3 says that .* is false; nothing was imported"):
        jobs.import_facts([write(name, *lines)], db=db)
    assert not db.exists()


def test_the_sample_reaches_past_the_smallest_facts(write, db, monkeypatch):
    monkeypatch.setattr(spot_check, "MOST_SMALLEST", 1)
    monkeypatch.setattr(spot_check, "SAMPLE_SIZE", 2)
    with pytest.raises(jobs.ProofError, match="is false"):
        jobs.import_facts([write("a.spr", NIMBERS, "0*2 0", "0*3 0", "0*4 0", "0*5 0", "0*6 1")], db=db)
    (counts,) = jobs.import_facts([write("b.spr", NIMBERS, "0*2 0", "0*3 1", "0*4 1", "0*5 1", "0*6 0")], db=db)
    assert counts.unchecked == 2
    assert unchecked(db, 2, 6) == [[], [1]]


def test_facts_that_were_solved_afresh_are_no_assumption(write, db):
    (counts,) = jobs.import_facts([write("a.spr", NIMBERS, "0*3 1", "0*6 0")], db=db)
    assert (counts.unchecked, counts.verified) == (0, False)
    assert unchecked(db, 3, 6) == [[], []]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.spr", [NIMBERS, "0*3 1", "{} 1"]),
        ("a.csv", ["game,play,version,position,value", "", "sprouts,normal,1,{},1"]),
    ],
)
def test_a_last_line_with_no_newline_is_checked_or_refused(write, db, name, lines):
    with pytest.raises(jobs.InputError, match=f"{name}, line 3: the last line has no newline"):
        jobs.import_facts([write(name, *(line.format("0*40") for line in lines), end="")], db=db)
    assert not db.exists()
    (counts,) = jobs.import_facts([write(name, *(line.format("0*4") for line in lines), end="")], db=db)
    assert counts.new > counts.unchecked == 0


def test_a_csv_row_that_ends_in_its_version_is_whole(write, db):
    file = write("a.csv", "position,value,game,play,version", "0*40,1,sprouts,normal,1", end="")
    assert jobs.import_facts([file], db=db)[0].new == 1


def test_results_name_the_unchecked_imports_that_they_may_rest_on(forked, take_on_trust, db):
    take_on_trust("a.spr", "0*3.AB|0*4.AB 0")
    take_on_trust("b.spr", "0*40 1")
    small, derived = forked.json("solve", 5, 8, "--threads", 1)
    assert (small["unchecked_sources"], derived["unchecked_sources"]) == ([], [1])
    assert unchecked(db, 8, 40, 41) == [[1], [2], []]
    assert "may rest on unchecked import 1" in forked.run("query", 8)[0]
    winning = [move for move in forked.json("moves", 8, "--threads", 1) if move["outcome"] == "loss"]
    assert [move["unchecked_sources"] for move in winning] == [[1]]
    assert [verdict.unchecked_sources for verdict in jobs.analyse("8+ 1(9)2", db=db).moves] == [[1]]
    assert jobs.solve([8], MISERE, SMALL, db=db).results[0].unchecked_sources == []


def test_exports_say_so_too_and_do_not_pass_for_checked_elsewhere(forked, take_on_trust, tmp_path, db):
    jobs.solve([5], resources=SMALL, db=db)
    take_on_trust("a.spr", "0*3.AB|0*4.AB 0")
    assert forked.json("export", "before.csv", "--source", 0)[0]["unchecked_sources"] == []
    jobs.solve([8], resources=SMALL, db=db)
    for name in ("own.csv", "own.jsonl"):
        assert forked.json("export", name, "--source", 0)[0]["unchecked_sources"] == [1]
    assert json_lines((tmp_path / "own.jsonl").read_text())[0]["unchecked_sources"] == [1]
    marks = {row["position"]: row["unchecked_sources"] for row in read_csv(tmp_path / "own.csv")}
    assert (marks["0*5"], marks["0*8"]) == ("[]", "[1]")
    for source in ("own.csv", "own.jsonl", db.name):
        with pytest.raises(jobs.ProofError, match="is false"):
            jobs.import_facts([tmp_path / source], db=tmp_path / "other")


def test_spr_leaves_out_what_it_cannot_mark(forked, take_on_trust, tmp_path, db):
    jobs.solve([6], resources=SMALL, db=db)
    take_on_trust("a.spr", "0*3.AB|0*4.AB 0", "0*3.A|0.A1 7")
    jobs.solve([8], resources=SMALL, nimber=True, db=db)
    jobs.export(tmp_path / "all.csv", db=db)
    (tmp_path / "listed").write_text("0*6\n0*8\n")
    _, err = forked.run("export", "all.spr")
    rows = read_csv(tmp_path / "all.csv")
    sure = [f"{row['position']} {row['value']}" for row in rows if row["value"] and row["unchecked_sources"] == "[]"]
    assert (tmp_path / "all.spr").read_text().splitlines()[1:] == sure
    assert "0*6 0" in sure
    assert f"left out {sum(row['unchecked_sources'] == '[1]' for row in rows)} facts that may rest on unchecked" in err
    assert "left out 1 facts that may rest" in forked.run("export", "some.spr", "--positions", "listed")[1]
    assert (tmp_path / "some.spr").read_text().splitlines()[1:] == ["0*6 0"]


def test_what_was_proved_before_an_import_has_no_mark(take_on_trust, tmp_path, db):
    targets = [*range(1, 11), "0*4+0*5", "0.AB|0*4.AB"]
    before = jobs.solve(targets, resources=SMALL, db=db).results
    take_on_trust("a.spr", "0*2.A|0.A1a1a@-1 0", "0*40 1")
    for results in (jobs.query(targets, db=db), jobs.solve(targets, resources=SMALL, db=db).results):
        assert [(each.outcome, each.unchecked_sources) for each in results] == [(each.outcome, []) for each in before]
    assert jobs.export(tmp_path / "own.jsonl", db=db, source=0).unchecked_sources == []
    assert jobs.solve([11], resources=SMALL, db=db).results[0].unchecked_sources == [1]


def test_a_nimber_from_an_import_marks_an_older_win(take_on_trust, db):
    jobs.solve([9], resources=SMALL, db=db)
    take_on_trust("a.spr", "0*9 7")
    assert [(each.nimber, each.unchecked_sources) for each in jobs.query([9], db=db)] == [(7, [1])]


def test_an_older_win_keeps_a_winning_move_that_rests_on_no_import(take_on_trust, db):
    (before,) = jobs.solve([9], resources=SMALL, db=db).results
    others = [move.position for move in jobs.moves(9, search=False, db=db).moves if move.outcome == "unknown"]
    take_on_trust("a.spr", *(f"{position} 0" for position in others))
    (after,) = jobs.query([9], db=db)
    assert others
    assert (after.winning_move, after.unchecked_sources) == (before.winning_move, [])


def test_a_sure_win_is_marked_for_a_winning_move_that_is_not(take_on_trust, write, db):
    jobs.import_facts(write("a.spr", NIMBERS, "0*5 1"), None, SMALL, db=db, verify=True)
    take_on_trust("b.spr", "0*2.AB|0*2.AB 0")
    (result,) = jobs.query([5], db=db)
    assert (result.winning_move, result.unchecked_sources) == ("0*2.AB|0*2.AB", [2])


def test_a_verified_import_has_no_mark_from_an_earlier_one(take_on_trust, write, db):
    take_on_trust("a.spr", "0*3 1", "0*6 0")
    jobs.import_facts(write("b.spr", NIMBERS, "0*6 0", "0*7 0"), None, SMALL, db=db, verify=True)
    assert unchecked(db, 3, 6, 7) == [[1], [], []]


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_no_false_row_or_result_is_without_a_mark(write, tmp_path, db, monkeypatch, misere, seed):
    """Half of an import is false, and the store is searched before it, after it, and after a verified one."""
    rules, random, header = jobs.Rules(misere=misere), Random(seed), "position,value,game,play,version"
    play, truth = "misere" if misere else "normal", tmp_path / "truth"

    def check(is_removed):
        jobs.export(tmp_path / "out.csv", rules, db=db, overwrite=True)
        rows = [row for row in read_csv(tmp_path / "out.csv") if row.get("unchecked_sources", "[]") == "[]"]
        texts = [row["position"] for row in rows]
        for row, real in zip(rows, jobs.solve(texts, rules, SMALL, nimber=True, db=truth).results, strict=True):
            assert row["value"] in ("", str(real.nimber))
            assert str(real.nimber) not in row["ruled_out"].strip("[]").split()
        for result, real in zip(jobs.query("1-10", rules, db=db), starts, strict=True):
            assert result.outcome in (real.outcome, "unknown") or (result.unchecked_sources and not is_removed)

    starts = jobs.solve("1-10", rules, SMALL, db=truth).results
    jobs.solve("1-6", rules, SMALL, db=db)
    jobs.export(tmp_path / "truth.csv", rules, db=truth)
    solved = [row for row in read_csv(tmp_path / "truth.csv") if row["value"] and "+" not in row["position"]]
    known = jobs.query([row["position"] for row in solved], rules, db=db)
    fresh = [row for row, result in zip(solved, known, strict=True) if result.nimber is None and not result.ruled_out]
    random.shuffle(fresh)
    lines = [
        f"{row['spelling'] or row['position']},{int(row['value']) ^ flip},sprouts,{play},1"
        for row, flip in zip(fresh, [1, 1, 1, 0, 0, 0, 0, 0, 0], strict=False)
    ]
    with monkeypatch.context() as patch:
        patch.setattr(spot_check, "SECONDS", 0)
        jobs.import_facts(write("a.csv", header, *lines[:6]), db=db)
    jobs.import_facts(write("b.csv", header, *lines[4:]), None, SMALL, db=db, verify=True)
    for start in range(5, 11):
        with suppress(jobs.ConflictError):
            jobs.solve([start], rules, SMALL, db=db)
    check(is_removed=False)
    jobs.remove_source(1, db=db)
    check(is_removed=True)


def test_a_proof_that_contradicts_the_store_fails(forked, take_on_trust):
    take_on_trust("a.spr", "0*3.AB|0*4.AB 0")
    assert forked.json("solve", 8, "--threads", 1)[0]["outcome"] == "win"
    _, err = forked.run("export", "p.jsonl", "--proof-of", 8, "--threads", 1, status=1)
    assert "0*8 has the value 0, which contradicts the store sprouts.db: see its unchecked sources (1)" in err


@pytest.mark.parametrize("verify", [False, True])
def test_importing_again_checks_what_was_trusted(take_on_trust, tmp_path, db, verify):
    take_on_trust("a.spr", "0*6 0")
    assert unchecked(db, 6) == [[1]]
    jobs.import_facts([tmp_path / "a.spr"], None, SMALL, db=db, verify=verify)
    assert unchecked(db, 6) == [[]]


def test_importing_again_keeps_the_mark_of_a_line_that_is_now_unused(take_on_trust, db, monkeypatch):
    """The second time, the store's 0*41 may rest on the first import, so the line says nothing of 0*40."""
    monkeypatch.setattr(incoming_facts, "PART_EXPANSIONS", 0)
    plant_nimber(db, "0*41", 1)
    for _ in range(2):
        take_on_trust("a.spr", "0*40+0*41 0")
        assert unchecked(db, 40) == [[1]]


def test_a_stores_own_facts_come_back_as_no_assumption(take_on_trust, db):
    jobs.solve([6], resources=SMALL, db=db)
    take_on_trust("a.spr", "0*6 0")
    assert unchecked(db, 6) == [[]]


@pytest.mark.parametrize("verify", [False, True])
def test_a_sum_takes_no_value_from_an_unchecked_import(take_on_trust, write, db, verify):
    take_on_trust("a.spr", "0*4 0")
    with pytest.raises(jobs.ConflictError, match=r"the store .*a\.spr\) says that 0\*4 has nimber 0"):
        jobs.import_facts([write("b.spr", NIMBERS, "0*3+0*4 0")], None, SMALL, db=db, verify=verify)
    assert jobs.query([3], db=db)[0].outcome == "unknown"


def test_a_small_fact_may_rest_on_a_large_one_of_another_file(write, db):
    files = [write("a.spr", NIMBERS, "0*41 1"), write("b.spr", NIMBERS, "0*40+0*41 0")]
    jobs.import_facts(files, db=db)
    assert unchecked(db, 40) == [[1, 2]]


def test_verify_checks_the_lines_that_the_store_cannot_hold(write, db, monkeypatch):
    monkeypatch.setattr(incoming_facts, "PART_EXPANSIONS", 0)
    with pytest.raises(jobs.ProofError, match="line 2: it is false"):
        jobs.import_facts([write("a.spr", NIMBERS, "0*5+0*6 0")], None, SMALL, db=db, verify=True)


def test_verify_reads_a_proof_once(tmp_path, db):
    jobs.export_proof(tmp_path / "p.jsonl", [6], resources=SMALL, db=db)
    pipe = tmp_path / "pipe.jsonl"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[(tmp_path / "p.jsonl").read_bytes()], daemon=True).start()
    (counts,) = jobs.import_facts([pipe], None, jobs.Resources(threads=1, time_limit=60), db=db, verify=True)
    assert counts.verified
    assert jobs.query([6], db=db)[0].outcome == "loss"
