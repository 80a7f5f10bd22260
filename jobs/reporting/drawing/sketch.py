"""A sketch, which is a drawing in straight segments; and a first one of any diagram, uneven but with no crossing.

The diagram is a planar embedding already, once unseen edges connect the boundaries of each region. NetworkX draws that
on a grid with straight lines, by the method of Chrobak and Payne.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

import networkx
import numpy as np
from numpy.typing import NDArray

from sprouts.jobs.diagrams.diagram import Boundary, Corner, Diagram

# Points of the plane are complex numbers. The unit is about the gap that curves keep from each other.
Points: TypeAlias = NDArray[np.complex128]
Numbers: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

AREA_PER_POINT = 3.0


@dataclass
class Sketch:
    """The spots are the first points, from 0. Each edge is a chain of points, whose inner ones are called *beads*.

    Chain e is the diagram's edge e, in the direction of dart 2e. The y axis points up.
    """

    spots: int
    points: Points
    chains: list[list[int]]

    def with_curve(self, start: int, line: Points, end: int, middle: int) -> Sketch:
        """With a line from one of its points to another, whose point number `middle` is a new spot."""
        first = len(self.points)
        beads = list(range(first, first + len(line) - 2))
        chains = [*self.chains, [start, *beads[:middle]], [*beads[middle - 1 :], end]]
        return _renumbered(np.concatenate([self.points, line[1:-1]]), [*range(self.spots), beads[middle - 1]], chains)

    def part(self, diagram: Diagram) -> Sketch:
        """What was on the paper at an earlier diagram of the game."""
        return _renumbered(self.points, list(range(len(diagram.spots))), self.chains[: diagram.darts // 2])

    def along(self, corner: Corner) -> list[int]:
        """The points of the edge by which a walk leaves a corner, or an isolated spot alone."""
        spot, dart = corner
        return [spot - 1] if dart is None else self.chains[dart // 2][:: -1 if dart % 2 else 1]

    def walk(self, corners: Boundary) -> list[int]:
        """The points on the way from the first of these corners to the one after the last, without that one."""
        return [point for corner in corners for point in self.along(corner)[:-1] or [corner.spot - 1]]


def _renumbered(points: Points, spots: list[int], chains: list[list[int]]) -> Sketch:
    kept = [*spots, *(bead for chain in chains for bead in chain[1:-1])]
    number = dict(zip(kept, count()))
    return Sketch(len(spots), points[kept], [[number[point] for point in chain] for chain in chains])


def first_sketch(diagram: Diagram) -> Sketch:
    spots = len(diagram.spots)
    fresh = count(spots)
    spot_of = {dart: spot - 1 for region in diagram.regions for walk in region for spot, dart in walk}
    chains = [[spot_of[dart], next(fresh), next(fresh), spot_of[dart + 1]] for dart in range(0, diagram.darts, 2)]
    drawn = spots + diagram.darts
    unplaced = Sketch(spots, np.zeros(drawn, complex), chains)
    faces = [_bridged([unplaced.walk(boundary) for boundary in region]) for region in diagram.regions]
    # NetworkX puts the longest face outside, so the chosen one gets a tail, which is left out afterwards.
    outside = faces[_outside(diagram)]
    tail = [next(fresh) for _ in range((max(map(len, faces)) - len(outside)) // 2 + 3)]
    outside[:1] = [outside[0], *tail, *tail[-2::-1], *outside[:1] * (len(outside) > 1)]
    grid = networkx.combinatorial_embedding_to_pos(_embedding(faces))
    points = np.array([complex(*grid[point]) for point in range(drawn)])
    return Sketch(spots, points * np.sqrt(AREA_PER_POINT * drawn) / len(grid), chains)


def _outside(diagram: Diagram) -> int:
    """Any region may be the one that reaches the edge of the paper. The least nesting makes for the shortest curves.

    The first region is the one that players leave outside, so it is preferred.
    """
    graph = networkx.Graph((region, -spot) for spot, regions in diagram.places.items() for region in regions)

    def nesting(region: int) -> float:
        steps = networkx.single_source_shortest_path_length(graph, region)
        return sum(steps[-spot] for spot in diagram.spots) * (1.25 if region else 1)

    return min(range(len(diagram.regions)), key=nesting)


def _bridged(walks: list[list[int]]) -> list[int]:
    """One walk round all of a region's boundaries. The others hang from the longest by unseen edges, evenly spaced."""
    main, *others = sorted(walks, key=len, reverse=True)
    visits = [[point] for point in main]
    for index, walk in enumerate(others):
        visit = visits[index * len(main) // len(others)]
        visit += [*walk, *walk[:1] * (len(walk) > 1), visit[0]]
    found = [point for visit in visits for point in visit]
    return found[:-1] if len(main) == 1 and others else found


def _embedding(faces: list[list[int]]) -> networkx.PlanarEmbedding[int]:
    """A walk that has its face on the left leaves each point by the next edge clockwise."""
    turns: dict[int, dict[int, int]] = {}
    for face in faces:
        for at, after in enumerate(face):
            turns.setdefault(face[at - 1], {})[face[at - 2]] = after
    clockwise = {}
    for point, turn in turns.items():
        clockwise[point] = [min(turn)]
        while len(clockwise[point]) < len(turn):
            clockwise[point].append(turn[clockwise[point][-1]])
    embedding: networkx.PlanarEmbedding[int] = networkx.PlanarEmbedding()
    embedding.set_data(clockwise)
    return embedding
