"""Which move a line on the paper is. The players' lines and the solver's are all read here."""

import cmath
import math

import numpy as np
import shapely
from numpy.typing import NDArray

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.diagrams.diagram import Curve, Diagram, Place
from sprouts.jobs.reporting.drawing.sketch import Numbers, Points, Sketch


class IllegalCurveError(InputError):
    """The message is the reason, and `where` is the place at which the line went wrong."""

    def __init__(self, reason: str, where: complex) -> None:
        super().__init__(reason)
        self.where = complex(where)


def xy(points: Points) -> Numbers:
    return np.column_stack([points.real, points.imag])


def points_of(shape: shapely.Geometry | NDArray[np.object_]) -> Points:
    x, y = shapely.get_coordinates(shape).T
    return np.asarray(x + 1j * y)


def ink(sketch: Sketch) -> shapely.MultiLineString:
    return shapely.MultiLineString([xy(sketch.points[chain]) for chain in sketch.chains])


def read_line(sketch: Sketch, diagram: Diagram, start: int, line: Points, end: int) -> tuple[Curve, Points]:
    """The move of a line from the centre of spot `start` to that of `end`, and the line in that move's direction."""
    for spot, where in ((start, line[0]), (end, line[-1])):
        if not diagram.lives[spot]:
            raise IllegalCurveError(f"spot {spot} is dead: it has three lines already", where)
    if start == end and diagram.lives[start] < 2:
        raise IllegalCurveError(f"a loop needs two lives, and spot {start} has one", line[0])
    _check_crossings(sketch, line)
    (region, first, first_angle), (other, last, last_angle) = (
        _corner(sketch, diagram, spot, towards) for spot, towards in ((start, line[1]), (end, line[-2]))
    )
    assert region == other, "a line that crosses nothing stays in one region"
    curve, boundaries = Curve(region, first, last), diagram.regions[region]
    if not curve.splits:
        return curve, line
    if start == end and diagram.lives[start] == 2 and first_angle < last_angle:
        line = line[::-1]  # A diagram's loop has the old edge on its left.
    # The rim of the left side goes anticlockwise if that side is its inside.
    rim = np.concatenate([line[:-1], sketch.points[sketch.walk(diagram.arcs(curve)[0])], line[:1]])
    rim_is_anticlockwise = (rim[:-1].conj() * rim[1:]).imag.sum() > 0

    def is_right(point: complex) -> bool:
        is_inside = abs(np.angle((rim[1:] - point) / (rim[:-1] - point)).sum()) > math.pi
        return bool(is_inside != rim_is_anticlockwise)

    others = {
        index: sketch.points[each[0].spot - 1] for index, each in enumerate(boundaries) if index != first.boundary
    }
    return curve._replace(right=frozenset(index for index, point in others.items() if is_right(point))), line


def _check_crossings(sketch: Sketch, line: Points) -> None:
    """The first fault along the line is the one to show."""
    drawn = shapely.LineString(xy(line))
    faults = [(point, "a curve may not cross another") for point in points_of(drawn.intersection(ink(sketch)))]
    spots = sketch.points[: sketch.spots]
    faults += [(spot, "a curve may not run through a spot") for spot in spots[shapely.intersects_xy(drawn, xy(spots))]]
    faults = [fault for fault in faults if fault[0] not in (line[0], line[-1])]
    if not drawn.is_simple:
        faults.append((points_of(shapely.get_parts(shapely.node(drawn))[0])[-1], "a curve may not cross itself"))
    if faults:
        where, reason = min(faults, key=lambda fault: drawn.project(shapely.Point(fault[0].real, fault[0].imag)))
        raise IllegalCurveError(reason, where)


def _corner(sketch: Sketch, diagram: Diagram, spot: int, towards: complex) -> tuple[int, Place, float]:
    """The region and the corner by which a line leaves a spot, and its angle anticlockwise from that corner's edge."""
    centre, found = sketch.points[spot - 1], []
    for region, places in diagram.places[spot].items():
        for place in places:
            edge = sketch.along(diagram.regions[region][place.boundary][place.corner])
            angle = cmath.phase((towards - centre) / (sketch.points[edge[1]] - centre)) if len(edge) > 1 else 0
            found.append((region, place, angle % math.tau))
    return min(found, key=lambda each: each[2])
