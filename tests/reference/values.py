"""Values of positions, straight from their definitions. Only `outcome_with_draws` copes with the cycles of `choice`."""

from collections.abc import Iterable
from functools import cache, reduce
from itertools import count
from operator import xor

from .moves import moves
from .position import Position, lands

_tree_ids: dict[frozenset[int], int] = {}
_tree_options: list[frozenset[int]] = []


def nimber(position: Position, game: str = "sprouts") -> int:
    """The Grundy value in normal play: 0 if the player to move loses."""
    return reduce(xor, (_land_nimber(land, game) for land in lands(position)), 0)


@cache
def misere_nimber(position: Position, game: str = "sprouts") -> int:
    """The k for which the position plus a nim heap of k is lost in misère play: 0 if the player to move loses.

    With no move left, a heap of 1 is the loss. Otherwise a heap of k is lost when neither a move beside that heap nor
    a smaller heap is, which is the mex rule. Sums are played out whole, since these values do not add.
    """
    if not position:
        return 1
    return _mex(misere_nimber(child, game) for child in moves(position, game))


@cache
def tree(position: Position, game: str = "sprouts") -> int:
    """A number that two positions share exactly when their game trees are equal once equal branches are merged."""
    options = frozenset(tree(child, game) for child in moves(position, game))
    if options not in _tree_ids:
        _tree_ids[options] = len(_tree_options)
        _tree_options.append(options)
    return _tree_ids[options]


@cache
def subtrees(root: int) -> frozenset[int]:
    """The distinct trees at or under a result of `tree`."""
    return frozenset([root]).union(*map(subtrees, _tree_options[root]))


@cache
def lengths(position: Position, game: str = "sprouts") -> tuple[int, int]:
    """The number of moves in the shortest game and in the longest."""
    if not position:
        return 0, 0
    shortest, longest = zip(*(lengths(child, game) for child in moves(position, game)), strict=True)
    return 1 + min(shortest), 1 + max(longest)


def outcome_with_draws(position: Position, misere: bool = False, game: str = "choice") -> str:
    """The outcome for the player to move, by retrograde analysis: what is never settled as a win or loss is a draw."""
    children: dict[Position, set[Position]] = {}
    waiting = [position]
    while waiting:
        node = waiting.pop()
        if node not in children:
            children[node] = moves(node, game)
            waiting.extend(children[node])

    outcomes: dict[Position, str] = {(): "win" if misere else "loss"}
    settled = 0
    while settled != len(outcomes):
        settled = len(outcomes)
        for node in children.keys() - outcomes.keys():
            replies = {outcomes.get(child) for child in children[node]}
            if "loss" in replies:
                outcomes[node] = "win"
            elif replies == {"win"}:
                outcomes[node] = "loss"
    return outcomes.get(position, "draw")


@cache
def _land_nimber(land: Position, game: str) -> int:
    return _mex(nimber(child, game) for child in moves(land, game))


def _mex(values: Iterable[int]) -> int:
    taken = set(values)
    return next(k for k in count() if k not in taken)
