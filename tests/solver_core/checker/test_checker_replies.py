"""With no hints, the checker finds replies by what it remembers of lands. That must find just the real ones."""

from random import Random

import pytest

from core_support import checker, shared_engine

PLAIN = checker.Rules("sprouts", True, 0, 0)


def verdict(rules, facts):
    return checker.check(rules, [], facts, [], 1, 1 << 30, lambda _: None)


@pytest.fixture(scope="module")
def values():
    """Of every position of one misère game."""
    engine, texts, todo = shared_engine("sprouts", True), set(), ["0*3+0"]
    while todo:
        if (text := todo.pop()) not in texts:
            texts.add(text)
            todo += checker.moves(PLAIN, text)
    return {text: engine.value(text) for text in sorted(texts)}


@pytest.mark.parametrize("tree_size", [0, 4])
def test_remembered_replies_prove_every_loss_and_no_win(values, tree_size):
    rules = checker.Rules("sprouts", True, tree_size, 0)
    losses = [checker.Statement(text, value=0) for text, value in values.items() if value == 0]
    assert verdict(rules, losses) is None
    # Losses with as many lives come first. They cannot move to the false fact, and they make its lands remembered.
    lives = {text: checker.measures(PLAIN, text)[0] for text in values}
    for win in Random(tree_size).sample([text for text, value in values.items() if value != 0], 30):
        facts = sorted([*losses, checker.Statement(win, value=0)], key=lambda fact: lives[fact.position])
        assert facts[verdict(rules, facts).statement].position == win


@pytest.mark.parametrize("tree_size", [0, 4])
def test_a_gap_is_found_as_it_is_by_playing_every_move(values, tree_size):
    """A fact with a hint, however useless, has its own moves played and not recalled."""
    rules, rng, faults = checker.Rules("sprouts", True, tree_size, 0), Random(tree_size), 0
    losses = [text for text, value in values.items() if value == 0]
    for _ in range(20):
        kept = rng.sample(losses, len(losses) // rng.randint(2, 6))
        recalled, played = (
            verdict(rules, [checker.Statement(text, hints=hints) for text in kept]) for hints in ([], [0])
        )
        assert (recalled and recalled.statement) == (played and played.statement)
        faults += played is not None
    assert faults > 5


def test_statements_come_back_as_they_were_packed():
    fields = ("position", "trees", "value", "denied", "hints", "move")
    given = [
        ("é" * size, ["0*2", ""] * size, size % 31, size == 1, [0, 127, 128, 2**64 - 1] * size, "1!")
        for size in (0, 1, 9_000)
    ] * 3
    packed = checker.Statements(checker.Statement(*each) for each in given)
    assert [tuple(getattr(each, name) for name in fields) for each in packed] == given
    with pytest.raises(IndexError):
        packed[len(given)]
