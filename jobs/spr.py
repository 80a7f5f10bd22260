"""The `.spr` databases of GLOP and SPOTS: a header, then a position a line."""

from collections.abc import Iterable, Iterator

from sprouts.cluster.masks import value_of
from sprouts.solver_core import Fact, Game

NORMAL_HEADER = "[Positions+Nimber]"
MISERE_HEADER = "[WinLoss_Misere:Losing_Position]"
# What makes a misère position of each value a losing one. The land `1` has one move, so it is a nim heap of 1.
_MISERE_COMPLEMENTS: dict[int | None, str] = {0: "", 1: "+1"}


def header(misere: bool) -> str:
    return MISERE_HEADER if misere else NORMAL_HEADER


def lines(facts: Iterable[Fact], misere: bool) -> Iterator[str]:
    """A line for each fact that the format can hold: known nimbers, or in misère play losing positions."""
    game = Game("sprouts", misere)
    for key, witness, wins, _ in facts:
        value = value_of(wins)
        if not misere and value is not None:
            yield f"{game.spell((key, witness))} {value}"
        elif misere and value in _MISERE_COMPLEMENTS:
            yield game.spell((key, witness)) + _MISERE_COMPLEMENTS[value]
