"""Finds a line for any move in any sketch.

A curve that joins two boundaries is a shortest path through the triangles of its region. One that splits a region runs
beside one arc of its boundary. The boundaries that belong on that side are first tied to the arc by a tree of
*tethers*, so the curve goes round them too. Tethers always exist, since a tree cuts nothing off, and a walk beside a
tree cannot cross itself. The walk is then pulled taut within the triangles that it passes.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sprouts.jobs.diagrams.diagram import Boundary, Corner, Curve, Diagram
from sprouts.jobs.reporting.drawing.mesh import Mesh, Side
from sprouts.jobs.reporting.drawing.sketch import Points, Sketch

# How far a taut line keeps from what it goes round, where there is room.
BERTH = 1.8
# A gap of this width doubles the cost of a step through it.
NARROW = 1.5
EMPTY_LOOP = 2.6
_FROM_ROOT, _FROM_TETHER = -1, -2


class Route(NamedTuple):
    """A line from the centre of the spot `start` to that of `end`."""

    start: int
    line: Points
    end: int


class _Crossing(NamedTuple):
    """A line leaves the triangle of `side` through it. Of the lines through one side, low ranks are near its tail."""

    side: Side
    rank: int = 0


def route(sketch: Sketch, diagram: Diagram, curve: Curve, any_isolated: bool = False) -> Route:
    """Dead boundaries fall on whichever side is handy. With `any_isolated`, isolated spots may stand in for others."""
    region = diagram.regions[curve.region]
    mesh = Mesh(sketch, region)
    start, end = (region[place.boundary][place.corner] for place in (curve.start, curve.end))
    if any_isolated and start.dart is None and not curve.splits:
        start, end = end, start
    pool = [each for each in region if any_isolated and each[0].dart is None and each[0] != start]
    if not curve.splits:
        return _joining(mesh, start, [each[0] for each in pool] if (end,) in pool else [end])
    found = []
    for on_right, arc in enumerate(diagram.arcs(curve)):
        own = [
            boundary
            for index, boundary in enumerate(region)
            if index != curve.start.boundary and (index in curve.right) == on_right and diagram.alive(boundary)
        ]
        quotas = [([each], 1) for each in own if each not in pool] + [(pool, sum(each in pool for each in own))]
        if on_right:
            found.append(_beside(mesh, start, arc, end, quotas))
        else:
            found.append(_beside(mesh, end, arc, start, quotas)[::-1])
    return Route(start.spot, min(found, key=lambda line: float(abs(np.diff(line)).sum())), end.spot)


def _joining(mesh: Mesh, start: Corner, ends: list[Corner]) -> Route:
    tree = _Tethers(mesh, mesh.fan(start))
    first, sides, last = tree.tie({wedge for end in ends for wedge in mesh.fan(end)})
    return Route(start.spot, _taut(mesh, first[0], [_Crossing(side) for side in sides], last[0]), last[0] + 1)


def _beside(mesh: Mesh, start: Corner, arc: Boundary, end: Corner, quotas: list[tuple[list[Boundary], int]]) -> Points:
    """A line that has the arc on its right, and from each list of boundaries, so many."""
    fan = mesh.fan(start)
    if not arc and not any(count for _, count in quotas):
        return _empty_loop(mesh, fan)
    first, last = fan[0], mesh.fan(end)[0]
    wedges = list(_wedges(mesh, first, last))
    tree = _Tethers(mesh, [wedge for wedge in wedges if wedge[0] not in (first[0], last[0])] if arc else fan)
    wanted: dict[Side, tuple[int, list[Side]]] = {}
    for number, (boundaries, count) in enumerate(quotas):
        for boundary in boundaries if count else ():
            own = mesh.fan(boundary[0])
            own = own if boundary[0].dart is None else list(_wedges(mesh, own[0], own[0]))
            wanted.update(dict.fromkeys(own, (number, own)))
    counts = [count for _, count in quotas]
    while wanted:
        root, _, tip = tree.tie(set(wanted))
        if not arc and len(tree.spokes) == 2:  # A loop leaves its spot beside the first tether, and comes back by it.
            first = last = root
            tree.roots.clear()
        number, own = wanted[tip]
        counts[number] -= 1
        wanted = {wedge: each for wedge, each in wanted.items() if each[1] is not own and counts[each[0]]}
        tree.roots += own
    line = _taut(mesh, first[0], list(tree.walk(first, last, is_loop=not arc)), last[0])
    # A loop that has all else on its right shrinks to nothing.
    return line if len(line) > 2 or start != end else _empty_loop(mesh, fan)[::-1]


def _wedges(mesh: Mesh, first: Side, last: Side) -> Iterator[Side]:
    """Those that touch a boundary, on the way along it from one wedge to another."""
    wedge = first
    while True:
        wedge = mesh.after(wedge[::-1] if mesh.is_open(wedge) else wedge)
        yield wedge
        if wedge == last:
            return


def _empty_loop(mesh: Mesh, fan: list[Side]) -> Points:
    """Clockwise, in the roomiest wedge."""
    centre = mesh.points[fan[0][0]]

    def loop_in(wedge: Side) -> tuple[float, complex, complex]:
        arms = (mesh.points[point] - centre for point in (wedge[1], mesh.apex[wedge]))
        one, other = (arm * min(0.7, EMPTY_LOOP / abs(arm)) for arm in arms)
        return (one.conjugate() * other).imag, 0.85 * other + 0.15 * one, 0.85 * one + 0.15 * other

    _, first, second = max(map(loop_in, fan), key=lambda each: each[0])
    return np.array([centre, centre + first, centre + second, centre])


class _Tethers:
    """A forest that grows from some wedges, by Prim's method. A tether runs through the middles of triangles.

    `spokes` are the wedges at which tethers end, and `crossed` the sides through which they pass.
    """

    def __init__(self, mesh: Mesh, roots: list[Side]) -> None:
        self._mesh, self.roots = mesh, list(roots)
        self.spokes: set[Side] = set()
        self.crossed: set[Side] = set()

    def tie(self, tips: set[Side]) -> tuple[Side, list[Side], Side]:
        """Adds the shortest tether to any of these wedges. Gives where it begins, the sides it crosses, and its tip."""
        mesh, points = self._mesh, self._mesh.points
        # A side of a triangle or a tip, whether it is a tip, the entry that it came from, and where it was reached.
        entries: list[tuple[Side, bool, int, complex]] = []
        queue: list[tuple[float, int]] = []

        def push(cost: float, side: Side, is_tip: bool, parent: int, at: complex) -> None:
            heapq.heappush(queue, (cost, len(entries)))
            entries.append((side, is_tip, parent, at))

        # A triangle that has a tether already is reached first by that one, so no ring can form.
        for side in self.spokes | self.crossed:
            push(0, side, False, _FROM_TETHER, sum(points[each[0]] for each in mesh.sides(side)) / 3)
        for wedge in self.roots:
            push(0, wedge, False, _FROM_ROOT, points[wedge[0]])
        reached: set[Side] = set()
        while True:
            cost, number = heapq.heappop(queue)
            side, is_tip, _, at = entries[number]
            if is_tip:
                break
            if side in reached:
                continue
            reached.update(sides := mesh.sides(side))
            for each in sides:
                tail, head = points[each[0]], points[each[1]]
                if each in tips:
                    push(cost + abs(tail - at), each, True, number, tail)
                if mesh.is_open(each) and each[::-1] not in reached:
                    middle = (tail + head) / 2
                    step = abs(middle - at) * (1 + (NARROW / abs(head - tail)) ** 2)
                    push(cost + step, each[::-1], False, number, middle)
        tip, path = side, []
        while (number := entries[number][2]) >= 0:
            path.append(entries[number])
        root, _, kind, _ = path.pop()
        passed = [entry[0][::-1] for entry in reversed(path)]
        self.spokes.update([tip, root] if kind == _FROM_ROOT else [tip])
        self.crossed.update(passed, (each[::-1] for each in passed))
        return root, passed, tip

    def walk(self, first: Side, last: Side, is_loop: bool) -> Iterator[_Crossing]:
        """With the boundaries and the tethers on its right. A loop starts up the spoke `first`, and ends down it."""
        mesh, wedge, is_on_tether = self._mesh, first, is_loop
        while True:
            if is_on_tether:
                # It turns clockwise about the middle of a triangle, to the next tether or spoke.
                wedge = mesh.before(wedge)
                if wedge in self.crossed:
                    yield _Crossing(wedge, 2)
                    wedge = wedge[::-1]
                is_on_tether = wedge not in self.spokes
            else:
                # It turns clockwise about a point of a boundary, or goes along a wall to the next point.
                if mesh.is_open(wedge):
                    yield _Crossing(wedge, 0)
                    wedge = wedge[::-1]
                wedge = mesh.after(wedge)
                is_on_tether = wedge in self.spokes
            if wedge == last and not is_on_tether:
                return


def _taut(mesh: Mesh, start: int, walk: list[_Crossing], end: int) -> Points:
    """The shortest line that crosses the same sides, less the crossings that it can do without.

    Where it crosses a side several times, each crossing has a lane of its own, so the line stays clear of itself.
    """
    crossings: list[_Crossing] = []
    for crossing in walk:
        if crossings and crossings[-1].side == crossing.side[::-1]:
            crossings.pop()
        elif crossings or start not in crossing.side:
            crossings.append(crossing)
    while crossings and end in crossings[-1].side:
        crossings.pop()
    ranks = defaultdict(list)
    for side, rank in crossings:
        ranks[side].append(rank)
        ranks[side[::-1]].append(3 - rank)
    gates = []
    for side, rank in crossings:
        right, across = mesh.points[side[0]], mesh.points[side[1]] - mesh.points[side[0]]
        lanes, lane = len(ranks[side]), sorted(ranks[side]).index(rank)
        berth = min(BERTH / abs(across), 0.9 / (lanes + 1))
        # Two lanes share the gap between them.
        width = (1 - berth * (lanes + 1)) / lanes
        near = berth + lane * (width + berth)
        gates.append((right + across * (near + width), right + across * near))
    return np.array(_through(mesh.points[start], [*gates, (mesh.points[end],) * 2]))


def _through(start: complex, gates: list[tuple[complex, complex]]) -> list[complex]:
    """The shortest path between the left and the right post of each gate, by the funnel method."""
    path, first = [start], 0
    while first < len(gates):
        apex, left, right = path[-1], first, first
        post, bend = gates[-1][0], len(gates)
        for number in range(first + 1, len(gates)):
            new_left, new_right = gates[number]
            if not _is_left(gates[right][1] - apex, new_right - apex):
                if _is_left(new_right - apex, gates[left][0] - apex):
                    post, bend = gates[left][0], left
                    break
                right = number
            if not _is_left(new_left - apex, gates[left][0] - apex):
                if _is_left(gates[right][1] - apex, new_left - apex):
                    post, bend = gates[right][1], right
                    break
                left = number
        path.append(post)
        first = bend + 1
    return path


def _is_left(one: complex, other: complex) -> bool:
    return (other.conjugate() * one).imag > 0
