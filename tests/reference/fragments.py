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

`same_in_misere` has a heap of at most 1, and asks more of a move that uses no port: it is answered by such a move on
the other side (F' and the heap, or F), or else undone by a second move on its own side, and both land in R. Should
one side have no move at all, the other must be a misère win by itself. By induction the options of F.H and of
F'.H + *c then play alike in any misère sum, but for some that can be reversed, so by Conway's theorem these do too.
Heaps on the two sides cancel, since *1 + *1 = 0.

Each step takes away a life or shrinks the heap, so both relations are decided by plain recursion. Both are sufficient
and not necessary: False means that there is no proof of this form.
"""

from collections.abc import Iterator
from functools import cache

from .moves import moves_with_ports
from .notation import parse
from .position import DEAD, Position, corners, replace, tidy
from .values import nimber

# A fragment beside a nim heap.
Side = tuple[Position, int]


def same_nimber(left: str, right: str, xor: int = 0) -> bool:
    """Whether it is proved that putting `right` for `left` in any land changes its nimber by exactly `xor`."""
    return _related(parse(left), parse(right), xor)


def same_in_misere(left: str, right: str, xor: int = 0) -> bool:
    """Whether it is proved that any land with `left` plays in any sum as with `right` and a heap of `xor`."""
    return xor <= 1 and _alike(parse(left), parse(right), xor)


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


@cache
def _alike(left: Position, right: Position, heap: int) -> bool:
    if _nimber_alone(left) ^ _nimber_alone(right) != heap:
        return False
    ports = _ports(left) | _ports(right)
    return left == right or (
        all(_alike(_kill(left, port), _kill(right, port), heap) for port in ports)
        and _is_matched((left, 0), (right, heap))
        and _is_matched((right, heap), (left, 0))
    )


def _is_matched(side: Side, other: Side) -> bool:
    """Whether every move of one side is answered by the other, or can be undone."""

    def has_move_like(mover: Side, used: frozenset[int], goal: Side) -> bool:
        return any(_alike(goal[0], end[0], goal[1] ^ end[1]) for ports, end in _options(mover) if ports == used)

    return bool(_options(other) or _wins_misere(side)) and all(
        has_move_like(other, used, end) or (not used and has_move_like(end, used, other))
        for used, end in _options(side)
    )


@cache
def _options(side: Side) -> list[tuple[frozenset[int], Side]]:
    fragment, heap = side
    in_heap = [(frozenset(), (fragment, 0))] * heap
    return in_heap + [(used, (child, heap)) for used, child in moves_with_ports(fragment)]


@cache
def _wins_misere(side: Side) -> bool:
    return not _options(side) or not all(_wins_misere(end) for _, end in _options(side))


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
