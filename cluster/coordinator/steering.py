"""A user's steering, as factors on how dear options look. It only orders the search.

The search knows an option by its largest land and the heap beside that, so a factor is tied to those. To prefer an
option is also to prefer those that lead to it, for as long as all of them are open.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from sprouts.cluster.coordinator.graph import Couple, Edge, Graph
from sprouts.solver_core import Game, Position, Sum, masks

# Far enough from 1 to outweigh any difference in proof numbers.
PREFER, SKIP = 1e-15, 1e15

# A node's key, and the heap beside it. The heap is None while other lands of the option have unknown values.
Handle: TypeAlias = tuple[bytes, int | None]
Factors: TypeAlias = Mapping[Handle, float]


class Wish(NamedTuple):
    """`line` goes from a target down to the position that is preferred, or else skipped."""

    line: Sequence[Position]
    preferred: bool


def inner_sum(game: Game, total: Sum) -> Sum:
    """A sum in the search's form, after the rewrite rules that the keys lack."""
    parts, offset = [], total.offset
    for node, difference in map(game.inner, total.parts):
        parts.append(node)
        offset ^= difference
    return Sum(sorted(parts), offset)


def option_keys(before: Sum, after: Sum) -> list[bytes]:
    """The keys by which the search knows a move: of the nodes that it makes, those with the most lives."""
    made = [node.key for node in after.parts if node not in before.parts]
    most = max(map(masks.lives_of, made), default=0)
    return [key for key in made if masks.lives_of(key) == most]


def factor_of(edge: Edge, factors: Factors) -> float:
    """The steering factor of an undecided edge."""
    largest = edge.couples[-1]
    key, heap = largest.vertex.node.key, largest.heap if len(edge.couples) == 1 else None
    return factors.get((key, heap)) or factors.get((key, None), 1.0)


class _Step(NamedTuple):
    """A move of a wish's line."""

    keys: list[bytes]
    edge: Edge

    @property
    def handles(self) -> list[Handle]:
        if len(self.edge.couples) > 1:
            return [(key, None) for key in self.keys]
        return [(couple.vertex.node.key, couple.heap) for couple in self.edge.couples]


class Steering:
    def __init__(self, game: Game, graph: Graph, wishes: Sequence[Wish]) -> None:
        self._named: list[tuple[_Step, float]] = []
        self._ways: list[list[_Step]] = []
        for line, preferred in wishes:
            sums = [game.sum_of(position) for position in (line if preferred else line[-2:])]
            # The target's own moves are in the graph as they are, and all other options as the search has them.
            inner = [inner_sum(game, total) for total in sums]
            for form in [sums] if inner == sums else [sums, inner]:
                steps = [_Step(option_keys(before, after), graph.add(after)) for before, after in pairwise(form)]
                self._named.append((steps[-1], PREFER if preferred else SKIP))
                if preferred:
                    self._ways.append(steps)

    def factors(self) -> Factors:
        """A position that the user named overrides one that only leads to a named one.

        Later wishes override earlier.
        """
        on_the_way = [(step, PREFER) for step in self._open_ways()]
        return {handle: factor for step, factor in on_the_way + self._named for handle in step.handles}

    def watched(self) -> list[Couple]:
        """The couples whose settling changes the factors."""
        steps = self._open_ways() + [step for step, _ in self._named]
        return list(dict.fromkeys(couple for step in steps for couple in step.edge.couples))

    def _open_ways(self) -> list[_Step]:
        return [step for way in self._ways if all(each.edge.won is None for each in way) for step in way]
