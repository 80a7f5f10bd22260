"""A region of a sketch, cut into triangles.

It is a conforming Delaunay triangulation: a segment that the triangulation lacks is split, until it has them all.
"""

import math
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import shapely

from sprouts.jobs.diagrams.diagram import Corner, Region
from sprouts.jobs.reporting.drawing.reading import points_of, xy
from sprouts.jobs.reporting.drawing.sketch import Points, Sketch

# A directed side of the triangle that is on its left. It also names that triangle's *wedge*, or angle, at its tail.
Side: TypeAlias = tuple[int, int]

# A frame of points, at least this far out, stands for the edge of the paper.
FRAME = 4.5
# GEOS can leave a flat triangle where three points are in a line, so it is given each point a little out of place.
JITTER = 1e-8


class Mesh:
    """Its points have the sketch's numbers, and then some more."""

    def __init__(self, sketch: Sketch, region: Region) -> None:
        self._sketch = sketch
        self.points: list[complex] = sketch.points.tolist()
        used = {point for boundary in region for point in sketch.walk(boundary)}
        walls = {_sorted(side) for boundary in region for corner in boundary for side in pairwise(sketch.along(corner))}
        self.points += _frame(sketch.points[list(used)]).tolist()
        # Where each segment has been split.
        self._middles: dict[Side, int] = {}
        while True:
            self.apex = self._triangulate([*used, *range(len(sketch.points), len(self.points))])
            if not (missing := [wall for wall in walls if wall not in self.apex]):
                break
            for wall in missing:
                middle = self._middles[wall] = len(self.points)
                self.points.append(self._middle(*wall))
                walls ^= {wall, (wall[0], middle), (wall[1], middle)}
        self._walls = walls | {wall[::-1] for wall in walls}

    def is_open(self, side: Side) -> bool:
        """Whether a curve may cross it."""
        return side not in self._walls and side[::-1] in self.apex

    def after(self, side: Side) -> Side:
        """The next side of its triangle, anticlockwise."""
        return side[1], self.apex[side]

    def before(self, side: Side) -> Side:
        return self.apex[side], side[0]

    def sides(self, side: Side) -> tuple[Side, Side, Side]:
        return side, self.after(side), self.before(side)

    def fan(self, corner: Corner) -> list[Side]:
        """The wedges that make up a corner, anticlockwise from the edge by which a walk leaves it."""
        spot, *rest = self._sketch.along(corner)
        first = (spot, rest[0]) if rest else next(side for side in self.apex if side[0] == spot)
        while _sorted(first) in self._middles:
            first = spot, self._middles[_sorted(first)]
        fan = [first]
        while self.is_open(side := self.before(fan[-1])) and side[::-1] != first:
            fan.append(side[::-1])
        return fan

    def _triangulate(self, used: list[int]) -> dict[Side, int]:
        shifts = np.random.default_rng(0).uniform(-JITTER, JITTER, (len(used), 2)) @ [1, 1j]
        number = dict(zip((np.array(self.points)[used] + shifts).tolist(), used, strict=True))
        rings = points_of(shapely.delaunay_triangles(shapely.multipoints(xy(np.array(list(number)))))).reshape(-1, 4)
        is_clockwise = ((rings[:, 1] - rings[:, 0]).conj() * (rings[:, 2] - rings[:, 0])).imag < 0
        rings[is_clockwise] = rings[is_clockwise, ::-1]
        apex = {}
        for one, two, three, _ in rings.tolist():
            a, b, c = number[one], number[two], number[three]
            apex[a, b], apex[b, c], apex[c, a] = c, a, b
        assert len(apex) == 3 * len(rings), "triangles overlap"
        return apex

    def _middle(self, low: int, high: int) -> complex:
        """Splits are at a power of two from the older end, or segments that meet sharply could be split for ever."""
        segment = self.points[high] - self.points[low]
        return self.points[low] + segment / abs(segment) * 2.0 ** round(math.log2(abs(segment) / 2))


def _frame(points: Points) -> Points:
    """On an ellipse, so that no triangle along the frame is flat."""
    low, high = xy(points).min(axis=0), xy(points).max(axis=0)
    wide, tall = (high - low) / math.sqrt(2) + FRAME
    angles = np.linspace(0, math.tau, int(math.pi * (wide + tall) / FRAME) + 1, endpoint=False)
    return np.asarray(complex(*(low + high) / 2) + wide * np.cos(angles) + 1j * tall * np.sin(angles))


def _sorted(side: Side) -> Side:
    return min(side), max(side)
