"""The core's values and counts against the outside tables and the pure-Python reference."""

from itertools import pairwise
from random import Random

import pytest

import reference
from core_support import MEMORY, core, outcome, shared_engine, table
from sprouts.solver_core import Flag

SURFACES = [0, 1, 2, -1, -2, -3]


def census(name, spots, surface=0, crossbars=2):
    game = core.Game(name, False)
    return core.census(game, game.start(spots, surface, crossbars), 8 * MEMORY, Flag())[:5]


@pytest.mark.heavy
@pytest.mark.parametrize(("column", "most"), [("normal", 20), ("misere", 12)])
def test_starts(column, most):
    engine = shared_engine(misere=column == "misere")
    for row in table("starts.tsv")[:most]:
        assert engine.outcome(f"0*{row['n']}") == row[column], row


def test_plane_positions():
    for row in table("plane_positions.tsv"):
        assert shared_engine().value(row["position"]) == int(row["nimber"]), row


@pytest.mark.heavy
def test_misere_positions():
    for row in table("misere_positions.tsv"):
        assert shared_engine(misere=True).outcome(row["position"]) == row["misere"], row
        if row["misere_nimber"]:
            assert shared_engine(misere=True).value(row["position"]) == int(row["misere_nimber"]), row


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["surfaces.tsv", "surface_positions.tsv"])
def test_surfaces(name):
    for row in table(name):
        text = row.get("position") or f"0*{row['n']}@{row['surface']}"
        if row["nimber"]:
            assert shared_engine().value(text) == int(row["nimber"]), row
        if row["misere"]:
            assert shared_engine(misere=True).outcome(text) == row["misere"], row


def by_size(row):
    marks = {"5": pytest.mark.heavy, "6": pytest.mark.exhaustive}.get(row["n"], ())
    return pytest.param(row, marks=marks, id=f"{row['n']}@{row['surface']}")


@pytest.mark.parametrize("row", [by_size(row) for row in table("trees.tsv")])
def test_tree_counts(row):
    spots, surface = int(row["n"]), int(row["surface"])
    _, canonical, reduced, shortest, longest = census("sprouts", spots, surface)
    assert (canonical, reduced) == (int(row["canonical_trees"]), int(row["reduced_canonical_trees"]))
    assert surface != 0 or (shortest, longest) == (2 * spots, 3 * spots - 1)


@pytest.mark.parametrize("spots", [1, 2, 3, 4])
def test_brussels_sprouts_has_one_length(spots):
    assert census("brussels", spots)[3:] == (5 * spots - 2, 5 * spots - 2)


def verdict(position, misere):
    game = core.Game("choice", misere)
    position = game.read(position)
    ((key, _),), _ = game.sum_of(position)
    facts = core.unpack_facts(core.retrograde(game, position, MEMORY, Flag()))
    return next({1: "win", 2: "loss", 4: "draw"}[wins] for known, _, wins, _ in facts if known == key)


@pytest.mark.parametrize("row", table("variants.tsv"), ids=lambda row: "-".join(list(row.values())[:4]))
def test_variants(row):
    name, start = row["game"], (int(row["n"]), int(row["surface"]), int(row["crossbars"] or 2))
    position = core.Game(name, False).start(*start)
    if name == "choice":
        assert (verdict(position.text, False), verdict(position.text, True)) == (row["normal"], row["misere"])
        assert census(name, *start)[4] is None
    else:
        assert shared_engine(name).value(position) == int(row["nimber"])
        assert outcome(shared_engine(name, True).value(position)) == row["misere"]
        assert census(name, *start)[3:] == (int(row["shortest"]), int(row["longest"]))


def small_positions(name, surface, count, most_lives):
    rng = Random(f"{name}{surface}")
    found = []
    while len(found) < count:
        spots = rng.randrange(1, 3 if name in ("brussels", "choice") else 5)
        position = reference.random_position(rng, spots, rng.randrange(1, 10), name, surface)
        if 2 <= reference.lives(position) <= most_lives:
            found.append(position)
    return found


@pytest.mark.parametrize("surface", SURFACES)
@pytest.mark.parametrize("name", ["sprouts", "brussels", "arrows"])
def test_trees_and_values_equal_the_reference(name, surface):
    """The reference makes no reductions, so this checks each of ours in each game."""
    for position in small_positions(name, surface, 12, 6 if surface else 8):
        text, game = reference.spell(position), core.Game(name, False)
        trees = len(reference.subtrees(reference.tree(position, name)))
        _, canonical, _, *lengths, _, _ = core.census(game, game.read(text), MEMORY, Flag())
        assert (canonical, *lengths) == (trees, *reference.lengths(position, name)), text
        assert shared_engine(name).value(text) == reference.nimber(position, name), text
        assert shared_engine(name, True).value(text) == reference.misere_nimber(position, name), text


def test_misere_sums_equal_the_reference():
    pieces = small_positions("sprouts", 0, 40, 5)
    for first, second in pairwise(pieces):
        text = f"{reference.spell(first)}+{reference.spell(second)}"
        assert shared_engine(misere=True).value(text) == reference.misere_nimber(reference.parse(text)), text


@pytest.mark.parametrize("surface", [0, 1, -1])
def test_choice_equals_the_reference(surface):
    for position in small_positions("choice", surface, 4, 4):
        for misere in (False, True):
            assert verdict(reference.spell(position), misere) == reference.outcome_with_draws(position, misere)


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["sprouts", "arrows"])
@pytest.mark.parametrize("text", ["0.2", "11", "2222", "2.2.2.2", "1.2.2.2", "0.1"])
def test_spare_genus_changes_no_tree(name, text):
    game = core.Game(name, False)
    for surface in [*range(-12, 0), *range(1, 7)]:
        position = reference.parse(f"{text}@{surface}")
        _, canonical, *_ = core.census(game, game.read(text, surface), MEMORY, Flag())
        assert canonical == len(reference.subtrees(reference.tree(position, name))), surface


def test_a_high_genus_costs_no_more_than_a_useful_one():
    assert census("sprouts", 2, 99) == census("sprouts", 2, 40)
    assert census("sprouts", 2, -99) == census("sprouts", 2, -61)
