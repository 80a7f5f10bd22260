"""Smooths a sketch, as if its curves were springy wires that shrink and keep their distance.

The points move under forces, with momentum. None moves by half its distance to the nearest segment in one step, nor a
segment by half its distance to the nearest point, so nothing ever crosses. Beads are added where a curve
stretches, and taken out where it has shrunk.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sprouts.jobs.reporting.drawing.sketch import Indices, Numbers, Points, Sketch

# A larger drawing gets another round for every two further spots.
ROUNDS, MOST_SPOTS_IN_ROUNDS = 60, 80
NEW_CURVE_ROUNDS, GENTLE_ROUNDS = 4, 4
STEPS, STEPS_IN_FRAME = 12, 3
LONGEST_STEP = 0.09
# Two things that start this far apart cannot meet within a round.
ROUND_MARGIN = 2 * STEPS * LONGEST_STEP
# The last rounds let the wires come to rest, with the beads that they have.
CALM_MOMENTUM = 0.6
MOBILITY = 0.035

# Segments outside these lengths are split or merged.
SHORTEST, LONGEST = 0.7, 1.45
# The distances from which things push: a segment and a bead, a spot, or the next point along.
BEAD_REACH, SPOT_REACH, NEIGHBOUR_REACH = 1.3, 1.6, 0.7
PUSH = 2.2
STIFFNESS = 2.0
# Of the angles beside a curve that ends on another.
BRANCH_STIFFNESS = 0.7


class _Manner(NamedTuple):
    """Spots push each other from `spots_reach`, and `gravity` gathers them. A force below `friction` moves nothing."""

    spots_reach: float
    tension: float
    gravity: float
    friction: float
    momentum: float
    calm_rounds: int


_AFRESH = _Manner(spots_reach=2.5, tension=0.3, gravity=0.1, friction=0, momentum=0.93, calm_rounds=4)
_NEW_CURVE = _Manner(spots_reach=3.1, tension=0.3, gravity=0, friction=0, momentum=0.88, calm_rounds=1)
# What a player has drawn keeps its shape and its place, unless it has a kink or is in the way.
_GENTLY = _Manner(spots_reach=3.1, tension=0.12, gravity=0, friction=0.16, momentum=0.85, calm_rounds=1)


def relax(sketch: Sketch) -> None:
    """Moves the sketch's points as far as it takes."""
    deque(_steps(sketch, _AFRESH, ROUNDS + max(0, sketch.spots - MOST_SPOTS_IN_ROUNDS) // 2), 0)


def shape_last_curve(sketch: Sketch) -> None:
    """Moves only the last two edges, and the spot between them."""
    deque(_steps(sketch, _NEW_CURVE, NEW_CURVE_ROUNDS, len(sketch.chains) - 2), 0)


def make_room(sketch: Sketch) -> list[Sketch]:
    """The frames of a short film, from this sketch to one with more even gaps."""
    moved = replace(sketch)
    steps = islice(_steps(moved, _GENTLY, GENTLE_ROUNDS), STEPS_IN_FRAME - 1, None, STEPS_IN_FRAME)
    return [sketch, *(replace(moved) for _ in steps)]


def clearances(sketch: Sketch) -> Numbers:
    """For each point, how near a point and a segment come there, up to NEIGHBOUR_REACH."""
    return _Wires(sketch, _AFRESH, margin=NEIGHBOUR_REACH).forces(sketch.points)[1]


def _steps(sketch: Sketch, manner: _Manner, rounds: int, fixed_chains: int | None = None) -> Iterator[None]:
    """Gives the sketch new lists and arrays, and changes no old one. With `fixed_chains`, old spots are fixed too."""
    speeds = np.zeros_like(sketch.points)
    for left in reversed(range(rounds)):
        is_free = np.full(len(speeds), fixed_chains is None)
        if fixed_chains is not None:
            is_free[[sketch.spots - 1, *(bead for chain in sketch.chains[fixed_chains:] for bead in chain[1:-1])]] = (
                True
            )
        wires = _Wires(sketch, manner, is_free)
        momentum = manner.momentum if left >= manner.calm_rounds else CALM_MOMENTUM
        for _ in range(STEPS):
            forces, clearance = wires.forces(sketch.points)
            if manner.friction:
                forces *= np.maximum(0, 1 - manner.friction / (abs(forces) + 1e-12))
            speeds = momentum * speeds + MOBILITY * forces * is_free
            speeds *= np.minimum(1, np.minimum(LONGEST_STEP, 0.4 * clearance) / (abs(speeds) + 1e-12))
            sketch.points = sketch.points + speeds
            yield
        if left >= 1.5 * manner.calm_rounds:
            speeds = _rethread(sketch, speeds, wires.forces(sketch.points)[1], fixed_chains or 0)


def bends(sketch: Sketch) -> list[tuple[int, int, int, bool]]:
    """Each three points in a row, and whether the curve runs smoothly through the middle one.

    At a spot, the smooth pair of edges is a loop if there is one, or else the two that were drawn first.
    """
    found = [
        (chain[at - 1], chain[at], chain[at + 1], True) for chain in sketch.chains for at in range(1, len(chain) - 1)
    ]
    leaving: dict[int, list[list[int]]] = {}
    for chain in sketch.chains:
        for way in (chain, chain[::-1]):
            leaving.setdefault(way[0], []).append(way)
    for spot, ways in leaving.items():
        pairs = sorted(combinations(ways, 2), key=lambda pair: pair[0][-1] != pair[1][-1])
        found += [(one[1], spot, other[1], rank == 0) for rank, (one, other) in enumerate(pairs)]
    return found


class _Wires:
    """Which things act on each other. This holds for one round, in which nothing moves far."""

    def __init__(
        self, sketch: Sketch, manner: _Manner, is_free: NDArray[np.bool_] | None = None, margin: float = ROUND_MARGIN
    ) -> None:
        points, size = sketch.points, len(sketch.points)
        self._spots, self._manner = sketch.spots, manner
        self._tails, self._heads = columns([pair for chain in sketch.chains for pair in pairwise(chain)], 2)
        self._before, self._at, self._after, smooth = columns(bends(sketch), 4)
        self._stiffness = np.where(smooth, STIFFNESS, BRANCH_STIFFNESS)

        tails, heads = points[self._tails], points[self._heads]
        point, segment = _near(points, (tails + heads) / 2, margin + abs(heads - tails).max(initial=0) / 2)
        tail, head = self._tails[segment], self._heads[segment]
        gaps = abs(_offsets(points[point], tails[segment], heads[segment])[0])
        kept = (point != tail) & (point != head) & (gaps < margin)
        if is_free is not None:
            kept &= is_free[point] | is_free[tail] | is_free[head]
        self._point, self._tail, self._head = point[kept], tail[kept], head[kept]
        joined = np.sort(np.concatenate([self._tails * size + self._heads, self._heads * size + self._tails]))
        pairs = self._point * size + np.stack([self._tail, self._head])
        next_to = (joined.take(np.searchsorted(joined, pairs), mode="clip") == pairs).any(axis=0)
        self._reach = np.select([next_to, self._point < sketch.spots], [NEIGHBOUR_REACH, SPOT_REACH], BEAD_REACH)
        spot, other = _near(points[: sketch.spots], points[: sketch.spots], manner.spots_reach + 1)
        self._spot, self._other = spot[spot < other], other[spot < other]

    def forces(self, points: Points) -> tuple[Points, Numbers]:
        """The force on each point, and its clearance."""
        away, along = _offsets(points[self._point], points[self._tail], points[self._head])
        close = np.flatnonzero(abs(away) < self._reach)
        point, tail, head = self._point[close], self._tail[close], self._head[close]
        away, along = away[close], along[close]
        push = _push(away, self._reach[close])
        clearance = np.full(len(points), NEIGHBOUR_REACH)
        np.minimum.at(clearance, np.concatenate([point, tail, head]), np.tile(abs(away), 3))

        part = _push(points[self._spot] - points[self._other], self._manner.spots_reach)
        pull = self._manner.tension * (points[self._heads] - points[self._tails])

        # Each angle is straightened by a push across each of its arms.
        back, forth = points[self._before] - points[self._at], points[self._after] - points[self._at]
        torque = 1j * self._stiffness * np.angle(-forth / back)
        on_back, on_forth = (torque * arm / np.maximum(abs(arm), 0.5) ** 2 for arm in (back, -forth))

        total = np.zeros_like(points)
        spots = points[: self._spots]
        total[: self._spots] = (spots.mean() - spots) * (self._manner.gravity / np.sqrt(len(spots)))
        for where, force in (
            (point, push),
            (tail, -push * (1 - along)),
            (head, -push * along),
            (self._spot, part),
            (self._other, -part),
            (self._tails, pull),
            (self._heads, -pull),
            (self._before, on_back),
            (self._after, on_forth),
            (self._at, -on_back - on_forth),
        ):
            np.add.at(total, where, force)
        return total, clearance


def _rethread(sketch: Sketch, speeds: Points, clearance: Numbers, fixed_chains: int) -> Points:
    """Adds and removes beads, and gives the speeds of the new list of points."""
    old, room = sketch.points.tolist(), clearance.tolist()
    # Each new point is midway between two old ones, which may be the same.
    parents = [(spot, spot) for spot in range(sketch.spots)]
    edges = Counter(frozenset((chain[0], chain[-1])) for chain in sketch.chains)
    chains = []
    for number, chain in enumerate(sketch.chains):
        is_free = number >= fixed_chains
        # Two edges between the same spots need two beads each, to make a round loop.
        kept, spare = [chain[0]], len(chain) - (4 if edges[frozenset((chain[0], chain[-1]))] > 1 else 3)
        for before, bead, after in zip(chain, chain[1:], chain[2:], strict=False):
            chord, arm = old[after] - old[before], old[bead] - old[before]
            unwanted = is_free and spare > 0 and kept[-1] == before and abs(arm) + abs(chord - arm) < 2 * SHORTEST
            # The shortcut must not pass over any point.
            if unwanted and abs((arm * chord.conjugate()).imag) < 0.5 * room[bead] * abs(chord):
                spare -= 1
            else:
                kept.append(bead)
        first = len(parents)
        for tail, head in pairwise([*kept, chain[-1]]):
            parents += [(tail, head)] * (is_free and abs(old[head] - old[tail]) > LONGEST) + [(head, head)]
        del parents[-1]
        chains.append([chain[0], *range(first, len(parents)), chain[-1]])
    one, other = columns(parents, 2)
    sketch.points, sketch.chains = (sketch.points[one] + sketch.points[other]) / 2, chains
    return np.asarray((speeds[one] + speeds[other]) / 2)


def _offsets(points: Points, tails: Points, heads: Points) -> tuple[Points, Numbers]:
    """From the nearest place on each segment to its point, and how far along the segment that place is."""
    segments, arms = heads - tails, points - tails
    along = np.clip((arms / segments).real, 0, 1)
    return arms - along * segments, along


def _push(away: Points, reach: Numbers | float) -> Points:
    """Nothing at `reach`, and without bound at a touch."""
    gaps = abs(away)
    return away * (PUSH * np.maximum(reach / gaps - 1, 0) / gaps)


def _near(ones: Points, others: Points, radius: float) -> tuple[Indices, Indices]:
    """The indices of the pairs within that distance. Only neighbouring squares of a grid are compared.

    SciPy's KDTree does this too, but importing it takes longer than a whole drawing.
    """
    column = 1 << 20
    wanted, squares = (each.real // radius * column + each.imag // radius for each in (ones, others))
    order = np.argsort(squares, kind="stable")
    # In that order, the three squares in each of the three columns round a point are one run.
    middles = (wanted[:, None] + [-column, 0, column]).ravel()
    firsts, ends = np.searchsorted(squares[order], [middles - 1, middles + 2])
    run = np.repeat(np.arange(len(middles)), ends - firsts)
    one, other = run // 3, order[np.arange(len(run)) + (ends - np.cumsum(ends - firsts))[run]]
    close = abs(ones[one] - others[other]) < radius
    return one[close], other[close]


def columns(rows: Sequence[tuple[int, ...]], width: int) -> Indices:
    return np.array(rows, np.intp).reshape(-1, width).T
