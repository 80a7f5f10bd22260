"""Seeded games on paper against random curves, and checks of a drawing that use none of the product's geometry.

Points here are complex numbers of pixels, with the y axis turned to point up.
"""

import cmath
from contextlib import closing
from random import Random

import numpy as np
import shapely

from random_games import random_curve
from sprouts import jobs
from sprouts.jobs.diagrams.record import Record, read_record
from sprouts.jobs.diagrams.writing import live_part
from sprouts.jobs.playing.engine import Clock, Engine
from sprouts.jobs.playing.match import Brain, Match, Terms
from sprouts.jobs.playing.table import Ask, Draw, Reply, Table
from sprouts.jobs.reporting.drawing.adding import add_routed
from sprouts.jobs.reporting.drawing.picture import PIXELS_PER_UNIT
from sprouts.jobs.reporting.drawing.route import route
from sprouts.jobs.solving.analyse import PLAYERS
from support import PATIENCE

_T = np.linspace(0, 1, 9)[1:]
_BERNSTEIN = np.array([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])
SCRIBBLES = 2


def new_match(record, terms=None, think=5.0, seed=0, memory="128M", store=None):
    return Match(record, terms or Terms(), Brain(jobs.Resources(memory=memory), think, seed, store, jobs.Flag()))


def sampled(controls):
    """Points along a chain of cubic Bézier curves."""
    controls = np.asarray(controls)
    pieces = np.column_stack([controls[:-1:3], controls[1::3], controls[2::3], controls[3::3]])
    return np.append(controls[0], pieces @ _BERNSTEIN)


def line(points):
    return shapely.LineString(np.column_stack([points.real, points.imag]))


def points_in(numbers):
    return np.array(numbers[::2]) - 1j * np.array(numbers[1::2])


def check_regions(spots, edges, diagram):
    """A probe just left of a boundary's edge, or on an isolated spot, is in the face of that boundary's region."""
    faces = shapely.get_parts(shapely.polygonize([line(points) for points in edges]))

    def face_at(corner):
        probe = spots[corner.spot]
        if corner.dart is not None:
            points = edges[corner.dart // 2][:: -1 if corner.dart % 2 else 1]
            assert abs(points[0] - probe) < 1e-6
            before, after = points[len(points) // 2 - 1 : len(points) // 2 + 1]
            probe = (before + after) / 2 + 1e-7j * (after - before) / abs(after - before)
        return tuple(np.flatnonzero(shapely.contains_xy(faces, probe.real, probe.imag)))

    found = [{face_at(corner) for boundary in region for corner in boundary} for region in diagram.regions]
    assert all(len(each) == 1 for each in found)
    assert len(set.union(*found)) == len(found) == len(faces) + 1
    # Round a spot, a walk leaves by the edge that is next clockwise from the one that it came by.
    heading = {
        2 * at + way: cmath.phase(np.diff(points[:: 1 - 2 * way][:2])[0])
        for at, points in enumerate(edges)
        for way in (0, 1)
    }
    for boundary in (boundary for region in diagram.regions for boundary in region if boundary[0].dart is not None):
        for (_, came), (spot, leaves) in zip(boundary[-1:] + boundary, boundary, strict=False):
            darts = [
                diagram.regions[region][place.boundary][place.corner].dart
                for region, places in diagram.places[spot].items()
                for place in places
            ]
            assert leaves == max(darts, key=lambda dart: (heading[dart] - heading[came ^ 1]) % cmath.tau)


def check_frame(frame, diagram):
    """The smooth curves that the page shows cross nothing, and are that diagram."""
    spots, edges = dict(enumerate(points_in(frame.spots), 1)), [sampled(points_in(edge)) for edge in frame.edges]
    assert (len(spots), 2 * len(edges)) == (len(diagram.spots), diagram.darts)
    assert shapely.MultiLineString([line(points) for points in edges]).is_simple
    check_regions(spots, edges, diagram)


def check_move(table, reply, before):
    """`before` is the frame that was shown. Gives the one that is shown now."""
    state, diagram = table.state(reply), table.match.record.diagram
    assert not reply.refusal, reply.refusal
    frames = [*reply.frames, state.view.frame]
    for frame in (frames[0], frames[len(frames) // 4], frames[-1]):
        check_frame(frame, diagram)
    reread = read_record(state.record).diagram
    assert (reread.position.text, live_part(reread)) == (diagram.position.text, live_part(diagram))
    # No spot jumps: the film begins where the spots were, and moves each by a few pixels a frame.
    spots = np.array([points_in(frame.spots) for frame in frames])
    assert (spots[0, :-1] == points_in(before.spots)).all()
    assert abs(np.diff(spots, axis=0)).max() < 10
    return frames[-1]


def draw(table, points, radius=14.0, reach=22.0):
    return table.handle(Draw(table.version, [(point.real, -point.imag) for point in points], radius, reach))


def neat_stroke(table, curve):
    sketch = add_routed(table.sketch, table.match.record.diagram, curve).sketch
    return sketch.points[sketch.chains[-2] + sketch.chains[-1][1:]] * PIXELS_PER_UNIT


def shaky_stroke(table, curve, rng):
    """It strays to one side, or to both, by up to nine tenths of the way to the nearest thing."""
    sketch = table.sketch
    taut = line(route(sketch, table.match.record.diagram, curve).line).segmentize(0.4)
    points = shapely.get_coordinates(taut) @ [1, 1j]
    things = shapely.GeometryCollection(
        [line(sketch.points[chain]) for chain in sketch.chains]
        + [shapely.Point(spot.real, spot.imag) for spot in sketch.points[: sketch.spots]]
    )
    room = shapely.distance(things, shapely.points(points.real, points.imag))
    across = 1j * np.exp(1j * np.angle(np.gradient(points)))
    sway = np.sin(rng.uniform(0, 7) + rng.choice([0, 0.1, 0.5]) * np.arange(len(points)))
    return (points + across * np.minimum(room, 2) * rng.uniform(0, 0.9) * sway) * PIXELS_PER_UNIT


def scribble(table, rng):
    """A smooth line between two spots that takes no notice of the drawing."""
    diagram, spots = table.match.record.diagram, table.sketch.points * PIXELS_PER_UNIT
    start, end = (spots[rng.choice([spot for spot in diagram.spots if diagram.lives[spot]]) - 1] for _ in "ab")
    size = rng.choice([60, 200, 600])
    one, other = (spot + cmath.rect(size * rng.random(), rng.uniform(0, 7)) for spot in (start, end))
    t = np.linspace(0, 1, 40)
    return (1 - t) ** 3 * start + 3 * t * (1 - t) ** 2 * one + 3 * t**2 * (1 - t) * other + t**3 * end


def draw_at_random(table, rng):
    """A scribble that happens to be legal, or else any legal move by a shaky hand, zoomed far in."""
    record = table.match.record
    for _ in range(SCRIBBLES):
        if not (reply := draw(table, scribble(table, rng))).refusal:
            return reply
        assert table.match.record is record
    curve = random_curve(record.diagram, rng)
    reply = draw(table, shaky_stroke(table, curve, rng), 0.5, 1)
    if reply.refusal:
        reply = draw(table, neat_stroke(table, curve), 0.5, 1)
        assert live_part(table.match.record.diagram) == live_part(record.diagram.play(curve)), reply.refusal
    return reply


def play_seeded(seed, most_spots, match):
    """One game in `match`, checked at each move. Odd seeds are misère. Gives whether the solver won."""
    rng = Random(seed)
    match.begin(Record.start(rng.randint(1, most_spots), seed % 2 == 1), Terms(second=rng.random() < 0.5))
    with closing(match):
        table = Table(match)
        frame = table.state(Reply()).view.frame
        while not match.winner:
            reply = table.handle(Ask(table.version, "answer")) if match.is_solvers_turn else draw_at_random(table, rng)
            match.ponderer.pause()
            frame = check_move(table, reply, frame)
    record = match.record
    if match.winner != match.solver:
        oracle = Engine(record.misere, jobs.Resources(), seed)
        for diagram in record.diagrams[PLAYERS.index(match.solver) :: 2]:
            assert oracle.is_won(oracle.game.sum_of(diagram.position), Clock(PATIENCE, jobs.Flag())) is False, record
    return match.winner == match.solver
