"""With no hints, the checker finds replies by what it remembers of lands. That must find just the real ones."""

from random import Random

import pytest

from core_support import checker, shared_engine


def verdict(rules, facts):
    return checker.check(rules, [], facts, [], 1, 1 << 30, lambda _: None)


@pytest.mark.parametrize("tree_size", [0, 4])
def test_remembered_replies_prove_every_loss_and_no_win(tree_size):
    rules, engine = checker.Rules("sprouts", True, tree_size, 0), shared_engine("sprouts", True)
    plain, texts, todo = checker.Rules("sprouts", True, 0, 0), set(), ["0*3+0"]
    while todo:
        if (text := todo.pop()) not in texts:
            texts.add(text)
            todo += checker.moves(plain, text)
    values = {text: engine.value(text) for text in sorted(texts)}
    losses = [checker.Statement(text, value=0) for text, value in values.items() if value == 0]
    assert verdict(rules, losses) is None
    # Losses with as many lives come first. They cannot move to the false fact, and they make its lands remembered.
    lives = {text: checker.measures(plain, text)[0] for text in texts}
    for win in Random(tree_size).sample([text for text, value in values.items() if value != 0], 30):
        facts = sorted([*losses, checker.Statement(win, value=0)], key=lambda fact: lives[fact.position])
        assert facts[verdict(rules, facts).statement].position == win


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
