"""The outline of a search: its costliest open couples, as the workers' walks of their tables show them.

It is what `status --tree` shows, and what the estimate rests on. It holds no result.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from sprouts.cluster.common.protocol import Count, Heap, WalkRow
from sprouts.cluster.coordinator.graph import Couple
from sprouts.solver_core import Game, Node

# Keeps a saved outline to about a megabyte.
MOST_BRANCHES = 5_000
COMMON_HEAPS = 4


class Name(NamedTuple):
    """A couple, by the key of its node as the search has rewritten it."""

    key: bytes
    heap: Heap


class Branch(NamedTuple):
    """An open couple. `options` is 0 if they were never counted, and `settled` of them are shown to be wins."""

    name: Name
    work: Count = 0
    # The part of that work which came since the outline was last drawn up.
    recent: Count = 0
    options: Count = 0
    settled: Count = 0
    # The couples under its options that have had much work.
    below: Sequence[Name] = ()
    workers: Sequence[Count] = ()
    # The node's key in the workers' tables. Version 0.2 saved a list of proof numbers here.
    table_key: bytes | Sequence[Any] | None = None
    is_top: bool = False


def inner_name(game: Game, node: Node, heap: int) -> Name:
    inner, offset = game.inner(node)
    return Name(inner.key, heap ^ offset)


class Outline:
    def __init__(self, game: Game, saved: Iterable[Branch] = ()) -> None:
        self._inner_name = lru_cache(4 * MOST_BRANCHES)(partial(inner_name, game))
        self._branches = {branch.name: branch for branch in saved}
        self._work_before = {name: branch.work for name, branch in self._branches.items()}

    def take_walk(self, rows: Sequence[WalkRow]) -> None:
        names = [Name(row.node.key, row.heap) for row in rows]
        below: list[list[Name]] = [[] for _ in rows]
        for name, row in zip(names[1:], rows[1:], strict=True):
            below[row.parent].append(name)
        for name, row, its_below in zip(names, rows, below, strict=True):
            branch = self._branches.get(name) or Branch(name)
            if row.options:
                branch = branch._replace(options=row.options, settled=row.settled, below=its_below)
            self._branches[name] = branch._replace(work=max(branch.work, row.work), table_key=row.table_key)

    def prune(self, tops: Sequence[Couple]) -> None:
        """Forgets the branches that are not under these couples."""
        self._branches = {branch.name: branch for branch, _ in self._costliest_first(map(self._name_of, tops))}

    @property
    def is_overgrown(self) -> bool:
        return len(self._branches) > 2 * MOST_BRANCHES

    def work_at(self, couple: Couple) -> int:
        branch = self._branches.get(self._name_of(couple))
        return branch.work if branch else 0

    def table_keys(self, key: bytes) -> set[bytes]:
        """A node's keys in the workers' tables. Once in a while the search spells a land in a second way."""
        branches = (self._branches.get(Name(key, heap)) for heap in range(COMMON_HEAPS))
        return {key[2:], *(each.table_key for each in branches if each and isinstance(each.table_key, bytes))}

    def draw_up(self, tops: Sequence[Couple], workers_at: Mapping[Couple, list[int]]) -> list[Branch]:
        """The branches under these couples, costliest first. This is called on a timer, so it must not prune."""
        named, drawn = {self._name_of(top): top for top in tops}, dict[Name, Branch]()
        for name, top in named.items():
            if top.work or top in workers_at:
                branch = self._branches.get(name) or Branch(name)
                self._branches[name] = branch._replace(work=max(branch.work, top.work))
        for branch, parent in self._costliest_first(named):
            recent = branch.work - self._work_before.get(branch.name, 0)
            if branch.name in named:
                workers: Sequence[int] = workers_at.get(named[branch.name], [])
            else:
                workers = drawn[parent].workers if recent else []
            drawn[branch.name] = branch._replace(recent=recent, workers=workers, is_top=parent == branch.name)
        self._work_before = {name: branch.work for name, branch in drawn.items()}
        return list(drawn.values())

    def _name_of(self, couple: Couple) -> Name:
        return self._inner_name(couple.vertex.node, couple.heap)

    def _costliest_first(self, tops: Iterable[Name]) -> Iterator[tuple[Branch, Name]]:
        """Each branch once, with its parent, which comes before it. A top is its own parent."""
        met, waiting = set[Name](), list[tuple[int, Name, Name]]()

        def meet(name: Name, parent: Name) -> None:
            if name in self._branches and name not in met:
                met.add(name)
                heapq.heappush(waiting, (-self._branches[name].work, name, parent))

        for top in tops:
            meet(top, top)
        for _ in range(MOST_BRANCHES):
            if not waiting:
                return
            _, name, parent = heapq.heappop(waiting)
            yield self._branches[name], parent
            for child in self._branches[name].below:
                meet(child, name)
