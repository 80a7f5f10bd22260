"""A slow and obvious Sprouts, written from the rules: the oracle that the compiled core is tested against.

It shares no code with the solver and uses none of its reductions, so it also tests those.
"""

from .fragments import same_in_misere, same_nimber
from .moves import moves, random_position
from .notation import parse, respell, spell
from .position import Position, lands, lives, start
from .values import lengths, misere_nimber, nimber, outcome_with_draws, subtrees, tree

__all__ = [
    "Position",
    "lands",
    "lengths",
    "lives",
    "misere_nimber",
    "moves",
    "nimber",
    "outcome_with_draws",
    "parse",
    "random_position",
    "respell",
    "same_in_misere",
    "same_nimber",
    "spell",
    "start",
    "subtrees",
    "tree",
]
