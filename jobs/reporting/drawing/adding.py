"""Adds a move to a sketch: by a line that is routed, or by a player's stroke."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from sprouts.jobs.diagrams.diagram import Curve, Diagram
from sprouts.jobs.diagrams.writing import live_part
from sprouts.jobs.reporting.drawing.picture import flattened, smooth_edges
from sprouts.jobs.reporting.drawing.reading import IllegalCurveError, ink, points_of, read_line, xy
from sprouts.jobs.reporting.drawing.relax import LONGEST, shape_last_curve
from sprouts.jobs.reporting.drawing.route import route
from sprouts.jobs.reporting.drawing.sketch import Points, Sketch

# A stroke that comes this near a curve touches it.
TOUCH = 0.02
# A stroke is thinned out to within the first of these distances that keeps its meaning.
TOLERANCES = (0.05, 0.01, 0.002, 0)
# These bound the time and the memory that a move takes.
LONGEST_STROKE, MOST_BEADS, MOST_POINTS = 600, 800, 12_000
# A new spot has room enough this far from everything else.
ROOMY = 2.5


class Drawn(NamedTuple):
    """A move as it was really drawn, and the sketch with it."""

    curve: Curve
    sketch: Sketch


class Stroke(NamedTuple):
    """The path of a pointer. A spot is shown as a disc of `radius`, and can be hit from as far away as `reach`."""

    points: Points
    radius: float
    reach: float


def add_routed(sketch: Sketch, diagram: Diagram, curve: Curve, any_isolated: bool = False) -> Drawn:
    """Nothing else moves. With `any_isolated`, the move is the handiest of those that differ only by isolated spots."""
    start, line, end = route(sketch, diagram, curve, any_isolated)
    added = _with_line(sketch, start, read_line(sketch, diagram, start, line, end)[1], end)
    shape_last_curve(added)
    drawn, _ = read_line(sketch, diagram, start, added.points[added.chains[-2] + added.chains[-1][1:]], end)
    wanted, got = diagram.play(curve), diagram.play(drawn)
    is_right = wanted.position.text == got.position.text if any_isolated else live_part(wanted) == live_part(got)
    assert is_right, f"{drawn} was drawn in place of {curve}"
    return Drawn(drawn, added)


def add_stroke(sketch: Sketch, diagram: Diagram, stroke: Stroke) -> Drawn:
    """Raises IllegalCurveError."""
    points = stroke.points
    if abs(np.diff(points)).sum() > LONGEST_STROKE or len(sketch.points) > MOST_POINTS:
        raise IllegalCurveError("the paper cannot hold so much line: draw a shorter one, or type the move", points[-1])
    start, end = _spot_at(sketch, stroke, 0, "begin"), _spot_at(sketch, stroke, -1, "end")
    sketch = _as_seen(sketch, points)
    try:
        return _add_trimmed(sketch, diagram, stroke, start, end, stroke.radius)
    except IllegalCurveError as error:
        # A finger hides what is under it, so a slip that is near the spot is forgiven.
        if min(abs(error.where - sketch.points[spot - 1]) for spot in (start, end)) > stroke.reach:
            raise
        try:
            return _add_trimmed(sketch, diagram, stroke, start, end, stroke.reach)
        except IllegalCurveError:
            raise error from None


def _spot_at(sketch: Sketch, stroke: Stroke, tip: int, verb: str) -> int:
    distances = abs(sketch.points[: sketch.spots] - stroke.points[tip])
    if distances.min() > stroke.reach:
        raise IllegalCurveError(f"a curve must {verb} at a spot", stroke.points[tip])
    return int(distances.argmin()) + 1


def _as_seen(sketch: Sketch, stroke: Points) -> Sketch:
    """The player sees smooth curves. So each segment that the stroke comes near gets more beads, on its curve."""
    near = shapely.LineString(xy(stroke))
    points, chains = sketch.points.tolist(), []
    for chain, edge in zip(sketch.chains, smooth_edges(sketch), strict=True):
        inner = flattened(edge, 4)[1:].reshape(-1, 4)[:, :3]
        sag = abs(inner[:, 1] - (sketch.points[chain[:-1]] + sketch.points[chain[1:]]) / 2)
        is_near = (sag > 0.02) & (shapely.distance(near, shapely.points(xy(inner[:, 1]))) < 3 * sag)
        chains.append(chain[:1])
        for beads, wanted, head in zip(inner.tolist(), is_near, chain[1:], strict=True):
            chains[-1] += [*range(len(points), len(points) + 3 * wanted), head]
            points += beads if wanted else []
    finer = replace(sketch, points=np.array(points), chains=chains)
    return finer if ink(finer).is_simple else sketch


def _add_trimmed(sketch: Sketch, diagram: Diagram, stroke: Stroke, start: int, end: int, trim: float) -> Drawn:
    """Within `trim` of its two spots, the stroke gives way to straight lines from their centres."""
    points, spots = stroke.points, sketch.points[: sketch.spots]
    if start != end:
        trim = min(trim, 0.45 * abs(spots[start - 1] - spots[end - 1]))
    for spot in (start, end):
        away = abs(points - spots[spot - 1])
        lingering = np.logical_and.accumulate(away <= min(stroke.reach, 2 * trim))
        points = points[np.flatnonzero(lingering & (away <= trim)).max(initial=-1) + 1 :][::-1]
    if start == end and (len(points) < 2 or abs(points - spots[start - 1]).max() < 1.5 * stroke.radius):
        raise IllegalCurveError("that loop is too small to see: draw a larger one, or zoom in", spots[start - 1])
    whole = shapely.remove_repeated_points(
        shapely.LineString(xy(np.r_[spots[start - 1], points, spots[end - 1]])), 1.5 * TOUCH
    )
    line = points_of(whole)
    curve, _ = read_line(sketch, diagram, start, line, end)
    _check_gaps(sketch, line, (start, end), stroke.radius)
    for tolerance in TOLERANCES:
        try:
            thin_curve, thin = read_line(sketch, diagram, start, points_of(whole.simplify(tolerance)), end)
            _check_gaps(sketch, thin, (start, end), 0)
        except IllegalCurveError:
            continue
        if thin_curve == curve and len(thin) <= MOST_BEADS:
            return Drawn(curve, _with_line(sketch, start, thin, end))
    raise IllegalCurveError("that curve is too tangled to follow: draw a plainer one", line[len(line) // 2])


def _check_gaps(sketch: Sketch, line: Points, ends: tuple[int, int], radius: float) -> None:
    """Where the eye cannot tell on which side the line goes, it is refused."""
    whole = shapely.LineString(xy(line))
    gaps = shapely.distance(whole, shapely.points(xy(sketch.points[: sketch.spots])))
    for spot in np.flatnonzero(gaps < radius / 2) + 1:
        if spot not in ends:
            raise IllegalCurveError(f"a curve may not run through spot {spot}", sketch.points[spot - 1])
    inner = shapely.LineString(xy(line[1:-1])) if len(line) > 3 else shapely.multipoints(xy(line[1:-1]))
    for link in (shapely.shortest_line(inner, ink(sketch)), shapely.minimum_clearance_line(whole)):
        if len(tips := points_of(link)) and abs(tips[1] - tips[0]) < TOUCH:
            raise IllegalCurveError("a curve may not touch another, or itself", tips[0])


def _with_line(sketch: Sketch, start: int, line: Points, end: int) -> Sketch:
    """The new spot goes where there is room, near the middle. Each half of a loop needs two beads to be round."""
    least = 3 if start == end else 2
    spacing = min(0.8 * LONGEST, abs(np.diff(line)).sum() / (2 * least))
    pieces = (
        np.linspace(a, b, int(np.ceil(abs(b - a) / spacing - 1e-9)) or 1, endpoint=False) for a, b in pairwise(line)
    )
    line = np.concatenate([*pieces, line[-1:]])
    along = np.cumsum(abs(np.diff(line, prepend=line[0])))
    room = np.minimum(ROOMY, abs(line[:, None] - sketch.points).min(axis=1))
    merit = room - 3 * ROOMY * abs(along / along[-1] - 0.5)
    return sketch.with_curve(start - 1, line, end - 1, least + int(merit[least:-least].argmax()))
