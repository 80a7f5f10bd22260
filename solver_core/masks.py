"""The core's rules for `wins` masks. Bit k of a mask is set when the couple (node, k) is proved a win."""

from sprouts.solver_core._core import (
    CONTRADICTION,
    WIN_DISCOUNT,
    Game,
    contradict,
    first_open,
    fold,
    is_valid,
    mask_of,
    shifted,
    value_of,
)
from sprouts.solver_core.records import ConflictError, Node
from sprouts.solver_core.spelling import printed

__all__ = [
    "CONTRADICTION",
    "conflict",
    "contradict",
    "expansions_per_work",
    "first_open",
    "fold",
    "is_valid",
    "lives_of",
    "mask_of",
    "shifted",
    "value_of",
]


def conflict(game: Game, node: Node) -> ConflictError:
    return ConflictError(f"facts about {printed(game.spell(node))} contradict each other")


def expansions_per_work(wins: int) -> int:
    """How many of the expansions that went into a fact with this mask count as one of its `work`."""
    return WIN_DISCOUNT if value_of(wins) is None else 1


def lives_of(key: bytes) -> int:
    return int.from_bytes(key[:2], "big")
