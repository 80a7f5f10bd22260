"""A prover for rewrites of plane Sprouts: may one fragment of a land stand in for another, whatever the rest is?

A fragment is one or more regions. A capital that shows only once in it is a port: a one-life spot shared with the rest
of the land, the context. All that a fragment and its context can do to each other is to kill ports.

`same_nimber` decides the greatest relation R of triples (F, F', c), with c the size of a nim heap, such that:

1. killing a port in both F and F' stays in R;
2. a move in F or F' that uses a non-empty set of ports is answered by a move in the other one that uses the same set,
   landing in R;
3. a move that uses no port, in F, F' or the heap, has a reply that uses no port, in any of the three, landing in R.

For a triple in R and any context H, the sum F.H + F'.H + *c is then lost by the player to move. The opponent keeps the
two copies of H equal and the triple in R: a move in one copy of H is repeated in the other, which kills the same ports
in F and F' (1); a move that uses ports is answered so that both copies of H lose the same ports (2); any other move is
answered without touching H (3). The opponent always has a reply and the game is finite. So the nimber of F.H is that
of F'.H xor c.

`same_tree` has no heap, and answers every move in the other fragment with the same ports. F.H and F'.H then have equal
game trees, so such a rewrite holds in misère play too.

Each step takes away a life or shrinks the heap, so both relations are decided by plain recursion. Both are sufficient
and not necessary: False means that there is no proof of this form.
"""

from collections.abc import Iterator
from functools import cache

from .moves import moves_with_ports
from .notation import parse
from .position import DEAD, Position, corners, replace, tidy
from .values import nimber


def same_nimber(left: str, right: str, xor: int = 0) -> bool:
    """Whether it is proved that putting `right` for `left` in any land changes its nimber by exactly `xor`."""
    return _related(parse(left), parse(right), xor)


def same_tree(left: str, right: str) -> bool:
    """Whether it is proved that putting `right` for `left` in any land keeps its game tree."""
    return _labelled_tree(parse(left)) == _labelled_tree(parse(right))


@cache
def _related(left: Position, right: Position, heap: int) -> bool:
    # By rule 1, a triple in R is still in R with every port dead, where R is just "the sum is lost".
    if _nimber_alone(left) ^ _nimber_alone(right) != heap:
        return False
    ports = _ports(left) | _ports(right)
    if not ports or left == right:
        return True
    return (
        all(_related(_kill(left, port), _kill(right, port), heap) for port in ports)
        and _answers_port_moves(left, right, heap)
        and _answers_port_moves(right, left, heap)
        and all(any(_related(*reply) for reply in _quiet_moves(*move)) for move in _quiet_moves(left, right, heap))
    )


def _answers_port_moves(mover: Position, other: Position, heap: int) -> bool:
    return all(
        any(_related(child, answer, heap) for answer in _moves_using(other, used))
        for used, child in moves_with_ports(mover)
        if used
    )


def _quiet_moves(left: Position, right: Position, heap: int) -> Iterator[tuple[Position, Position, int]]:
    """The moves in a triple that use no port."""
    yield from ((left, right, smaller) for smaller in range(heap))
    yield from ((left, child, heap) for child in _moves_using(right, frozenset()))
    yield from ((child, right, heap) for child in _moves_using(left, frozenset()))


_tree_ids: dict[tuple, int] = {}


@cache
def _labelled_tree(fragment: Position) -> int:
    """A number that two fragments share exactly when they are bisimilar."""
    kills = frozenset((port, _labelled_tree(_kill(fragment, port))) for port in _ports(fragment))
    options = frozenset((used, _labelled_tree(child)) for used, child in moves_with_ports(fragment))
    return _tree_ids.setdefault((kills, options), len(_tree_ids))


@cache
def _moves_using(fragment: Position, ports: frozenset[int]) -> list[Position]:
    return [child for used, child in moves_with_ports(fragment) if used == ports]


@cache
def _nimber_alone(fragment: Position) -> int:
    return nimber(_kill(fragment, *_ports(fragment)))


@cache
def _kill(fragment: Position, *ports: int) -> Position:
    return tidy(replace(fragment, dict.fromkeys(ports, DEAD)))


def _ports(fragment: Position) -> set[int]:
    return {corner for corner in corners(fragment) if corner < 0}
