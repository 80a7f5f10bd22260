"""The solver as a player: its moves against the slow reference, its limits, and the store."""

from contextlib import closing
from functools import cache
from random import Random

import pytest

from drawn_games import new_match
from random_games import random_game
from sprouts import jobs
from sprouts.jobs.diagrams.record import Record, read_record
from sprouts.jobs.exchange import spot_check
from sprouts.jobs.playing.choosing import choose
from sprouts.jobs.playing.engine import Clock, Engine
from sprouts.jobs.playing.match import Terms
from sprouts.solver_core import Game
from support import ENDLESS, PATIENCE, contents, plant_nimber

GAME = Game("sprouts", False)
SMALL = jobs.Resources(threads=1, memory="64M")


@cache
def answers(text):
    return [child.text for child in GAME.moves(GAME.read(text))]


@cache
def is_won(text, misere):
    """By plain recursion, with none of the search."""
    return any(not is_won(child, misere) for child in answers(text)) if answers(text) else misere


def winning_answers(text, misere):
    return sum(not is_won(child, misere) for child in answers(text)) if answers(text) else float("inf")


@pytest.mark.parametrize("misere", [False, True])
def test_it_wins_if_it_can_and_else_leaves_the_fewest_winning_answers(misere):
    engine, seen = Engine(misere, SMALL, 0), set()
    for diagram in (diagram for seed in range(25) for diagram in random_game(seed, 4)[0][:-1]):
        curve, basis, wins = choose(engine, diagram, PATIENCE, jobs.Flag(), Random(0))
        before, after = diagram.position.text, diagram.play(curve).position.text
        assert (basis, wins) == ("proved", is_won(before, misere))
        if wins:
            assert not is_won(after, misere)
        else:
            counts = {winning_answers(child, misere) for child in answers(before)}
            assert winning_answers(after, misere) == min(counts)
            seen.add(len(counts) > 1)
    assert True in seen


@pytest.mark.parametrize(("level", "least", "most"), [("perfect", 0, 0), ("hard", 1, 12), ("easy", 20, 40)])
def test_easier_levels_err_on_purpose(level, least, most):
    start = Record.start(4, False)
    with closing(new_match(start, Terms(second=True, level=level), think=PATIENCE)) as match:
        choices = [match.answer() for _ in range(50)]
    errs = [is_won(start.diagram.play(choice.curve).position.text, False) for choice in choices]
    assert errs == [choice.basis == "careless" for choice in choices]
    assert least <= sum(errs) <= most


def test_a_move_that_is_out_of_reach_is_called_a_guess():
    with closing(new_match(Record.start(57, True), Terms(second=True), think=0.2)) as match:
        curve, basis, wins = match.answer()
        match.play(curve)
    assert (basis, wins, len(match.record.moves)) == ("guess", None, 1)


def test_pondering_settles_the_players_moves_and_ends_by_itself():
    with closing(new_match(Record.start(7, False), think=PATIENCE)) as match:
        engine, no_time = match._engine, Clock(0, jobs.Flag())
        totals = [engine.game.sum_of(child) for child in GAME.moves(GAME.start(7))]
        assert all(engine.is_won(total, no_time) is None for total in totals)
        match.ponder()
        match.ponderer.wait()
        assert all(engine.is_won(total, no_time) for total in totals)
    with closing(new_match(Record.start(57, True), think=0.02)) as match:
        match.ponder()
        match.ponderer.wait()
        assert match.ponderer.analysis(match.record).winner is None


def test_its_verdicts_are_those_of_analyse(db):
    text = "4+ 1(5)2 1(6)1 3(7)4 3(8)4"
    with closing(new_match(read_record(text), think=PATIENCE)) as match:
        found, wanted = match.review(), jobs.analyse(text, resources=SMALL, db=db)
    assert [(each.winner, each.mistake, bool(each.better)) for each in found.moves] == [
        (each.winner, each.mistake, bool(each.better)) for each in wanted.moves
    ]


def knows(match):
    engine = match._engine
    return engine.is_won(engine.game.sum_of(match.record.diagram.position), Clock(0, jobs.Flag()))


def test_it_reads_the_store_and_leaves_it_to_runs(sprouts, db):
    jobs.solve([11], resources=SMALL, db=db)
    before = contents(db)
    with closing(new_match(Record.start(11, False), store=db)) as match:
        assert knows(match) is True
        assert contents(db) == before
        run = sprouts.start("solve", 3, ENDLESS, "--threads", 1, "--memory", "64M")
        assert "win" in run.stdout.readline()
        match.begin(Record.start(11, True), Terms())
        match.begin(Record.start(11, False), Terms())
        assert knows(match) is True
        assert run.poll() is None


def test_it_proves_nothing_by_an_unchecked_import(tmp_path, db, caplog, monkeypatch):
    monkeypatch.setattr(spot_check, "SECONDS", 0)
    plant_nimber(tmp_path / "other.db", "0*40", 0)
    jobs.export(tmp_path / "facts.csv", db=tmp_path / "other.db")
    jobs.import_facts([tmp_path / "facts.csv"], resources=SMALL, db=db)
    with closing(new_match(Record.start(40, False), store=db)) as match:
        assert knows(match) is None
    assert "imports that nothing has checked" in caplog.text
