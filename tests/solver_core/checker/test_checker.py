"""The checker's own rules, against the reference and against values from outside."""

import re
from random import Random

import pytest

import reference
from core_support import checker
from sprouts import jobs
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.formats.proof_file import Grounds, Setting
from sprouts.jobs.proofs.checking import first_fault
from sprouts.solver_core import Game
from sprouts.solver_core._checker import Statement
from support import rows

GAMES = [("sprouts", 0), ("sprouts", 2), ("sprouts", -3), ("sprouts", -4)]
GAMES += [(game, surface) for game in ("arrows", "brussels") for surface in (0, 1, -2)]
# With these, every position of the tests becomes one tree, so that a claim needs no facts.
PLAYED_OUT = (32, 32)


def fault(setting, facts=(), claims=()):
    facts, claims = ([Statement(text, [], value, False, []) for text, value in each] for each in (facts, claims))
    return first_fault(setting, Grounds([], facts), claims, Watch(jobs.Resources(threads=2)))


def form(game, text, name="sprouts"):
    """The solver's spelling, with the one merger that only the checker makes: a region `22x` is `1x`."""
    parts = re.split("([|+])", game.read(text).text)
    if name == "sprouts":
        parts = [re.sub("^22([2A-Y])$|^2([A-Y])2$|^([A-Y])22$", r"1\1\2\3", part) for part in parts]
    return game.read("".join(parts)).text


@pytest.mark.parametrize(("name", "surface"), GAMES)
def test_its_moves_are_the_solvers(name, surface):
    rng, game, rules = Random(surface), Game(name, False), checker.Rules(name, False, 0, 0)
    for _ in range(12):
        position = game.start(3 if name == "brussels" else rng.randint(3, 6), surface)
        while moves := game.moves(position):
            found = {form(game, text, name) for text in checker.moves(rules, position.text)}
            assert found == {form(game, move.text, name) for move in moves}, position.text
            position = game.read(form(game, rng.choice(moves).text, name))


@pytest.mark.parametrize(("name", "surface"), GAMES)
def test_its_trees_have_the_references_misere_values(name, surface):
    rng = Random(surface)
    positions = [reference.random_position(rng, 2, rng.randint(2, 4), name, surface) for _ in range(5)]
    claims = [(reference.spell(position), reference.misere_nimber(position, name)) for position in positions]
    setting = Setting(name, True, *PLAYED_OUT)
    assert fault(setting, claims=claims) is None
    assert all(fault(setting, claims=[(text, value ^ 1)]) for text, value in claims)


def test_its_trees_have_glops_misere_values():
    game = Game("sprouts", True)
    small = [row for row in rows("misere_positions.tsv") if game.read(row["position"]).lives <= 12]
    claims = [(row["position"], int(row["misere_nimber"])) for row in small if row["misere_nimber"]]
    assert len(claims) > 100
    assert fault(Setting("sprouts", True, *PLAYED_OUT), claims=claims) is None


@pytest.mark.parametrize("surface", [0, 1, -2])
def test_lands_are_one_exactly_when_the_solvers_keys_are(surface):
    rng, game, texts = Random(surface), Game("sprouts", False), []
    for _ in range(30):
        position = game.read(reference.spell(reference.random_position(rng, 5, rng.randint(2, 7), surface=surface)))
        lands = [land for move in game.moves(position) for land in move.text.split("+") if land != "!"]
        texts += [reference.respell(reference.parse(land), rng) for land in lands for _ in range(2)]
    numbers = {}
    expected = [numbers.setdefault(form(game, text), len(numbers)) for text in texts]
    assert len(numbers) > 100
    assert checker.number_lands("sprouts", texts) == expected


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("12A.12B|0.AB", "12A.21B|0.AB", False),
        ("12A.12B|0.AB", "21A.21B|0.AB", True),
        ("12A.12B@1|0.AB", "12A.21B@1|0.AB", False),
        ("12A.12B@-1|0.AB", "12A.21B@-1|0.AB", True),
    ],
)
def test_a_boundary_mirrors_alone_only_among_crosscaps(one, other, same):
    assert checker.number_lands("sprouts", [one, other]) == [0, 0 if same else 1]


def test_texts_that_are_no_position_are_refused():
    for row in rows("bad_positions.tsv"):
        found = fault(Setting("sprouts", False), [(row["text"], 0)])
        assert found.malformed, row
        assert "column" in found.cause
    assert fault(Setting("brussels", False), [("0*2", 0)]).malformed


def measure_by_hand(name, text):
    """As docs/proofs.md defines it."""
    if name != "brussels":
        return Game(name, False).read(text).lives
    total = 0
    for region in re.findall("[^+!]+", text):
        boundaries, _, surface = region.partition("@")
        genus = max(2 * int(surface or 0), -int(surface or 0))
        total += boundaries.count("2") + len(boundaries.split(".")) + genus - 2
    return total


@pytest.mark.parametrize("trees", [False, True])
@pytest.mark.parametrize(("name", "surface"), GAMES)
def test_every_move_lowers_the_measure(name, surface, trees):
    rng, game = Random(surface), Game(name, trees)
    rules = checker.Rules(name, trees, *((6, 5) if trees else (0, 0)))
    # Some keep the lives, and some add a heap.
    rewrites = [checker.Rewrite(*rule) for rule in game.rewrites()[::5]]
    for _ in range(3):
        text = game.start(2 if name == "brussels" else 4, surface).text
        while moves := checker.moves(checker.Rules(name, False, 0, 0), text):
            own, *after = checker.measures(rules, text, rewrites)
            assert all((0, 0) <= each < own and min(each) >= 0 for each in after), text
            assert trees or own == (measure_by_hand(name, text), 0), text
            text = rng.choice(moves)
