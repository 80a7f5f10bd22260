"""The search's moves on graphs of regions, against those that are made corner by corner."""

import random

import pytest

from core_support import FOREVER, Engine, core
from sprouts.solver_core import MIN_MEMORY, Flag


def lands_in(game, texts):
    return tuple(sorted(land for text in texts for land in game.read(text).text.split("+") if land != "!"))


def assert_same_children(engine, position):
    """Without rewrites, and with a genus that is never spare, the search's children are the real ones."""
    game = engine.game
    for node in game.sum_of(position).parts:
        found = {lands_in(game, map(game.spell, parts)) for parts, _ in engine.solver.children(node)}
        assert found == {lands_in(game, [child.text]) for child in game.moves(game.read(game.spell(node)))}


@pytest.mark.parametrize("surface", [0, 1, -1])
@pytest.mark.parametrize(("name", "spots"), [("sprouts", 9), ("arrows", 7), ("brussels", 3)])
def test_the_children_along_random_games(name, spots, surface):
    engine, rng = Engine(name, rewrites=0), random.Random(surface)
    for _ in range(8):
        position = engine.game.start(spots, surface, 2)
        while children := engine.game.moves(position):
            assert_same_children(engine, position)
            position = engine.game.read(rng.choice(children).text.split("+")[0])


@pytest.mark.parametrize(
    "text",
    [
        "ABCD|ABCD",
        "ABCDEF|0.ABC|0.DEF",
        "A.B.C|1A|1B|0.C",
        "AB.CD.EF|AB|0.CD|EF",
        # More symmetries than a region keeps.
        "A.B.C.D.E.F|1A|1B|1C|0.D|2E|2F",
    ],
)
def test_the_children_of_symmetric_positions(text):
    engine = Engine(rewrites=0)
    assert_same_children(engine, engine.game.read(text))


def test_the_children_of_a_land_with_more_letters_than_a_token_can_number():
    engine, rng = Engine(rewrites=0), random.Random(1)
    chain = "|".join(f"0*{rng.randint(1, 5)}.Z({link})Z({link + 1})" for link in range(1, 62))
    position = engine.game.read(f"0*7.Z(1)|{chain}|0*8.Z(62)")
    assert engine.game.spell(engine.game.sum_of(position).parts[0]).count("|") == 62
    assert_same_children(engine, position)


def test_the_search_finds_the_facts_that_it_is_given_under_their_exact_keys():
    first, second = Engine(), Engine()
    (node,), heap = first.game.sum_of(first.game.start(14))
    first_cost = first.solver.search(node, heap, FOREVER, FOREVER, 1, Flag())
    facts = [fact for fact in core.unpack_facts(first.solver.drain()) if fact.work < 100]
    second.solver.learn(core.pack_facts(facts))
    assert second.solver.search(node, heap, FOREVER, FOREVER, 1, Flag()) < first_cost / 10


def test_the_search_goes_on_when_it_has_to_forget_its_regions():
    assert Engine(memory=MIN_MEMORY).outcome("0*22") == "win"
