"""What the coordinator knows of the few sums that it asks about: a target, its moves, and what is steered.

A sum beside a heap is decided by couples (node, k), which the workers search. Results follow from `wins` masks alone.
The numbers only order the work, so a stale or wild one cannot give a wrong value.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from sprouts.cluster.common.protocol import CoupleId, State
from sprouts.solver_core import Fact, Game, Node, Sum, masks


@dataclass(eq=False, slots=True)
class Vertex:
    """A node, and the `edges` that have it as a part."""

    node: Node
    wins: int = 0
    couples: dict[int, Couple] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)

    def couple(self, heap: int) -> Couple:
        if heap not in self.couples:
            self.couples[heap] = Couple(self, heap)
        return self.couples[heap]


@dataclass(eq=False, slots=True)
class Couple:
    vertex: Vertex
    heap: int
    # The estimated work to prove the couple lost, as a worker last gave it.
    loss_number: float = 0.0
    # The expansions spent on it.
    work: int = 0
    was_leased: bool = False

    @property
    def id(self) -> CoupleId:
        return CoupleId(self.vertex.node, self.heap)

    @property
    def solved(self) -> bool:
        wins = self.vertex.wins
        return bool(wins >> self.heap & 1) or masks.value_of(wins) is not None


@dataclass(eq=False, slots=True)
class Edge:
    """A sum plus a heap. While `won` is None, `couples` has one couple for each unknown part, the smallest first."""

    parts: list[Vertex]
    heap: int
    won: bool | None = None
    couples: list[Couple] = field(default_factory=list)

    @property
    def loss_number(self) -> float:
        return sum(couple.loss_number for couple in self.couples)

    def refresh(self) -> None:
        self.won, needed = masks.fold([vertex.wins for vertex in self.parts], self.heap)
        self.couples = [self.parts[index].couple(heap) for index, heap in needed]


class Graph:
    """Nodes and the sums that have them. After each public call, every sum that the facts decide has its outcome."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._vertices: dict[bytes, Vertex] = {}
        self._new_nodes: list[Node] = []
        self._new_facts: dict[Vertex, None] = {}

    def add(self, total: Sum) -> Edge:
        edge = Edge([self._vertex(node) for node in total.parts], total.offset)
        for vertex in edge.parts:
            vertex.edges.append(edge)
        edge.refresh()
        return edge

    def learn(self, facts: Iterable[Fact]) -> None:
        """Take facts that are already in the store."""
        for key, _, wins, _ in facts:
            if vertex := self._vertices.get(key):
                self._merge(vertex, wins)

    def observe(self, states: Iterable[State]) -> None:
        """Take a worker's view."""
        for state in states:
            if vertex := self._vertices.get(state.key):
                vertex.couple(state.heap).loss_number = state.loss
                if self._merge(vertex, state.wins):
                    self._new_facts[vertex] = None

    def note_work(self, key: bytes, heap: int, work: int) -> None:
        """Records work at a couple below the leased one. The count goes into the couple's fact."""
        if (vertex := self._vertices.get(key)) and (couple := vertex.couples.get(heap)):
            couple.work = max(couple.work, work)

    def wins_of(self, key: bytes) -> int:
        vertex = self._vertices.get(key)
        return vertex.wins if vertex else 0

    def take_new_nodes(self) -> list[Node]:
        nodes, self._new_nodes = self._new_nodes, []
        return nodes

    def take_new_facts(self) -> list[Fact]:
        vertices, self._new_facts = self._new_facts, {}
        # A worker counts a node's work for all its heaps together, so a sum would count some of it twice.
        spent = {v: max((couple.work for couple in v.couples.values()), default=0) for v in vertices}
        return [Fact(*v.node, v.wins, math.ceil(spent[v] / masks.expansions_per_work(v.wins))) for v in vertices]

    def _vertex(self, node: Node) -> Vertex:
        if node.key not in self._vertices:
            self._vertices[node.key] = Vertex(node)
            self._new_nodes.append(node)
        return self._vertices[node.key]

    def _merge(self, vertex: Vertex, wins: int) -> bool:
        if not wins & ~vertex.wins:
            return False
        if vertex.wins | wins == masks.CONTRADICTION:
            raise masks.conflict(self._game, vertex.node)
        vertex.wins |= wins
        for edge in vertex.edges:
            if edge.won is None:
                edge.refresh()
        return True
