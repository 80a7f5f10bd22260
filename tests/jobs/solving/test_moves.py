"""`moves`: its outcomes, its lines, and that its words tell how to draw each move."""

import re
from itertools import pairwise
from random import Random
from unittest import mock

import pytest

import reference
from reference.moves import _draw
from reference.position import tidy
from sprouts import jobs
from sprouts.jobs.solving.move_words import Narrator
from sprouts.solver_core import Game
from sprouts.solver_core.spelling import printed

SMALL = jobs.Resources(threads=1, memory=64 << 20)
OPPOSITE = {"win": "loss", "loss": "win", "draw": "draw"}


def words_of(text, name="sprouts"):
    """For each move's words, the position that it leaves."""
    game = Game(name, False)
    position = game.read(text)
    narrator = Narrator(position.text, name)
    return {narrator.describe(curve): curve.leads_to for curve in game.curves(position)}


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize(
    ("name", "surface", "target"),
    [("sprouts", 0, "0.1a1a+12"), ("sprouts", -1, 2), ("sprouts", 1, 2), ("brussels", -1, 1), ("arrows", 0, 2)],
)
def test_every_move_has_the_references_value(db, name, surface, target, misere):
    analysis = jobs.moves(target, jobs.Rules(name, misere, surface), SMALL, nimber=True, db=db)
    value, game = reference.misere_nimber if misere else reference.nimber, Game(name, misere)
    children = reference.moves(reference.parse(analysis.result.position), name)
    expected = {printed(game.read(reference.spell(child)).text): value(child, name) for child in children}
    assert sorted((move.position, move.nimber) for move in analysis.moves) == sorted(expected.items())
    assert [move.outcome for move in analysis.moves] == sorted("win" if k else "loss" for k in expected.values())


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize(
    ("name", "surface", "target"),
    [
        ("sprouts", 0, 6),
        ("sprouts", -2, 3),
        ("brussels", 0, 2),
        ("arrows", 0, 3),
        ("choice", 0, 2),
        ("choice", 1, 1),
        ("choice", 0, "0+0"),
    ],
)
def test_a_line_is_legal_gives_nothing_away_and_ends(db, name, surface, target, misere):
    rules, game = jobs.Rules(name, misere, surface), Game(name, misere)
    analysis = jobs.moves(target, rules, SMALL, line=True, db=db)
    *earlier, last = steps = [analysis.result, *analysis.moves]
    for before, after in pairwise(steps):
        assert after.position in [printed(move.text) for move in game.moves(game.read(before.position))]
        assert after.outcome == OPPOSITE[before.outcome]
    if last.outcome == "draw":
        assert last.position in [step.position for step in earlier]
    else:
        assert (last.position, last.outcome) == ("!", "win" if misere else "loss")
    assert [(run.state, run.targets_done == run.targets) for run in jobs.status(db)] == [("finished", True)]


@pytest.mark.parametrize(
    ("name", "text", "words", "leaves"),
    [
        ("sprouts", "0*3", "join two isolated spots", "0.1a1a"),
        ("sprouts", "0*5", "draw a loop at an isolated spot, enclosing 1 isolated spot", "0.AB|0*3.AB"),
        ("sprouts", "0*2.1", "draw a loop at 1 (column 5), enclosing nothing", "0*2.2"),
        ("sprouts", "0*2.2", "join 2 (column 5) to an isolated spot", "0.12"),
        (
            "sprouts",
            "0*2@1",
            "draw a loop at an isolated spot, by a curve round a handle that leaves the region plane",
            "0.zy.zy",
        ),
        (
            "sprouts",
            "0*2@-1",
            "draw a loop at an isolated spot, by a one-sided curve that leaves the region plane",
            "0.abab",
        ),
        ("choice", "0*2", "join two isolated spots, adding no spot", "11"),
        ("choice", "0*2", "join two isolated spots, adding two spots", "1ab1ba"),
    ],
)
def test_some_moves_in_words(name, text, words, leaves):
    assert words_of(text, name)[words] == Game(name, False).read(leaves).text


@pytest.mark.parametrize("surface", [0, 2, -1, -4])
@pytest.mark.parametrize("name", ["sprouts", "brussels", "arrows", "choice"])
def test_words_tell_moves_apart_and_name_the_true_ends(name, surface):
    """The reference draws the curves between the columns that are named, and one of them must give the position."""
    game, random, checked = Game(name, False), Random(surface), 0
    for plies in (2, 3, 4):
        start = reference.random_position(random, 2 if name == "brussels" else 4, plies, name, surface)
        position = game.read(reference.spell(start))
        described = words_of(position.text, name)
        assert list(described.values()) == [move.text for move in game.moves(position)]
        for words, leaves in random.sample(sorted(described.items()), min(5, len(described))):
            if len(columns := re.findall(r"column (\d+)", words.split(",")[0])) == 2:
                assert leaves in drawn_between(position.text, [int(column) for column in columns], name)
                checked += 1
    assert checked


def drawn_between(text, columns, name):
    with mock.patch("reference.notation.tidy", tuple):  # So that everything stays in the order of the text.
        regions = reference.parse(text)
    ends = []
    for column in columns:
        *earlier, region = re.split(r"[|+]", text[: column - 1])
        *boundaries, corners = re.sub(r"0\*(\d+)", lambda zeros: ".".join("0" * int(zeros[1])), region).split(".")
        ends.append((len(boundaries), len(corners)))
    drawn = _draw(regions, len(earlier), tuple(ends), name, None)
    return {Game(name, False).read(reference.spell(tidy(each))).text for each in drawn}


def test_the_command(sprouts):
    heading, *lines = sprouts.run("moves", 3, "--nimber")[0].splitlines()
    assert heading == "0*3: win, nimber 1; winning moves: 2 of 3"
    assert [line.split()[0] for line in lines] == ["wins", "wins", "loses"]
    assert [move["outcome"] for move in sprouts.json("moves", 3)] == ["loss", "loss", "win"]
    assert sprouts.run("moves", 2, "--line")[0].endswith("!\nNo move is left: the second player wins.\n")
    assert "one target" in sprouts.refusal("moves", "1-3")


@pytest.mark.parametrize("line", [False, True])
def test_a_stopped_analysis_claims_nothing(db, line):
    stop = jobs.Flag()
    stop.set()
    analysis = jobs.moves(9, resources=SMALL, line=line, db=db, stop=stop)
    assert (analysis.finished, analysis.result.outcome) == (False, "unknown")
    assert [move.outcome for move in analysis.moves] == ([] if line else ["unknown"] * 6)


def test_the_empty_position_has_no_moves(db):
    analysis = jobs.moves("!", jobs.Rules(misere=True), SMALL, line=True, db=db)
    assert (analysis.finished, analysis.result.outcome, analysis.moves) == (True, "win", [])
