"""What is not known, not checked or not saved is said to be so, wherever it is shown."""

import re

import pytest

from sprouts import jobs
from sprouts.jobs.exchange import spot_check
from support import ENDLESS

SMALL = jobs.Resources(threads=1, memory=64 << 20)


def report_of(db):
    jobs.report(db.parent / "report.html", db=db, overwrite=True)
    return (db.parent / "report.html").read_text("utf-8")


@pytest.fixture
def trusting(db, monkeypatch):
    """A store that has taken on trust that 9 spots is a loss, which is false, and a start on the torus."""
    jobs.solve("1-8", resources=SMALL, db=db)
    monkeypatch.setattr(spot_check, "SECONDS", 0)
    (db.parent / "a.spr").write_text("[Positions+Nimber]\n0*9 0\n0*12@1 0\n0*10.1a1a 0\n")
    jobs.import_facts([db.parent / "a.spr"], db=db)


def test_the_report_marks_what_may_rest_on_an_unchecked_import(trusting, db):
    page = report_of(db)
    assert re.findall(r"<b>([0-9]+)</b>[a-z]+\*", page) == ["9"]
    assert "Against the conjecture at n = 9 (may rest on unchecked import 1)" in page
    assert ">L*</td>" in page


def test_the_terminal_marks_it_too(trusting, forked):
    out, err = forked.run("solve", "7-9")
    assert re.findall(r"([0-9]) [a-zA-Z!]+\*", out) == ["9"]
    assert re.search(r"DO NOT FIT.*unchecked import 1", out)
    assert re.search(r"AGAINST THE CONJECTURE.*unchecked import 1", err)
    assert re.search(r"wins .*0\*10\.1a1a.*unchecked import 1", forked.run("moves", 12, "--no-search")[0])
    forked.run("solve", "-p", "0*9")
    assert re.search(r"target 0\*9: loss.*unchecked import 1", forked.run("status", 3, "--tree", 0)[0])


def test_a_move_that_is_not_judged_does_not_look_sound(forked, tmp_path):
    options = ("--time-limit", 0.3, "--threads", 1, "--html", "game.html")
    out, _ = forked.run("analyse", f"{ENDLESS}+ 1({ENDLESS + 1})2", *options, status=75)
    assert "not judged" in out.splitlines()[1]
    assert (tmp_path / "game.html").read_text("utf-8").count("not judged") == 2


def test_the_report_says_whose_outcome_it_shows(db):
    jobs.solve("4+ 1(5)2", resources=SMALL, db=db)
    page = report_of(db)
    assert "Outcomes are for the first player" not in page
    assert "for the player to move" in page


@pytest.mark.parametrize(
    ("search", "dot"),
    [
        (lambda **options: jobs.analyse("4+ 1(5)2", **options), "Normal play, n = 4"),
        (lambda **options: jobs.solve("0*5", **options), "Normal play, n = 5"),
        (lambda **options: jobs.solve(["1", "5-"], **options), "Misère play, n = 5"),
    ],
    ids=["analyse", "position", "record"],
)
def test_work_on_a_start_is_plotted_however_it_was_asked_for(search, dot, db):
    search(resources=SMALL, db=db)
    assert dot in report_of(db)


@pytest.mark.parametrize("command", ["solve", "moves"])
def test_a_stopped_run_of_choice_does_not_say_that_its_work_is_saved(forked, command):
    _, err = forked.run(command, 9, "--game", "choice", "--time-limit", 0.3, status=75)
    assert "work saved" not in err
    assert "afresh" in err
