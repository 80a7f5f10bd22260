"""Reading a player's strokes, and routing any move through any drawing."""

from contextlib import closing
from itertools import combinations, combinations_with_replacement
from random import Random

import numpy as np
import pytest
import shapely

from drawn_games import check_frame, check_move, check_regions, draw, line, new_match, play_seeded, sampled
from random_games import random_curve, random_record
from sprouts.jobs.diagrams.diagram import Curve, Place
from sprouts.jobs.diagrams.record import Record, read_record
from sprouts.jobs.diagrams.writing import live_part
from sprouts.jobs.playing.match import Terms
from sprouts.jobs.playing.paper import sketch_for
from sprouts.jobs.playing.table import Reply, Table, Type
from sprouts.jobs.reporting.drawing.adding import Stroke, add_routed, add_stroke
from sprouts.jobs.reporting.drawing.picture import flattened, smooth_edges
from sprouts.jobs.reporting.drawing.reading import IllegalCurveError, read_line
from sprouts.jobs.reporting.drawing.route import route
from sprouts.jobs.reporting.drawing.sketch import Sketch
from sprouts.jobs.reporting.viewer.view import frame_of

# Spots 1 to 4 at the corners of a square, anticlockwise, and 5 in its middle.
SQUARE = Sketch(5, np.array([0, 10, 10 + 10j, 10j, 5 + 5j]), [])


def drawn(*strokes, radius=0.4):
    """The record and the sketch after strokes through these points."""
    record, sketch = Record.start(5, False), SQUARE
    for points in strokes:
        curve, sketch = add_stroke(sketch, record.diagram, Stroke(np.array(points, complex), radius, 2 * radius))
        record = record.with_curve(curve)
    return record, sketch


def every_curve(diagram):
    for number, region in enumerate(diagram.regions):
        places = [
            Place(index, at)
            for index, each in enumerate(region)
            for at, corner in enumerate(each)
            if diagram.lives[corner.spot]
        ]
        for start, end in combinations_with_replacement(places, 2):
            curve = Curve(number, start, end)
            one, other = diagram.ends(curve)
            if one != other or diagram.lives[one] > 1:
                others = [index for index in range(len(region)) if index != start.boundary] if curve.splits else []
                for size in range(len(others) + 1):
                    yield from (curve._replace(right=frozenset(right)) for right in combinations(others, size))


def check_route(sketch, diagram, curve):
    read, _ = read_line(sketch, diagram, *route(sketch, diagram, curve))
    assert live_part(diagram.play(read)) == live_part(diagram.play(curve))


@pytest.mark.parametrize(
    ("strokes", "same_as"),
    [
        ([[0.3j, 5 - 1j, 10.5]], "1(6)2"),
        ([[0, 7 + 3j, 7 + 7j, 3 + 7j, 0]], "1(6)1[5]"),
        ([[0, -2 + 1j, -2 - 1j, 0]], "1(6)1"),
        ([[0, 10], [10, 7 + 7j, 3 + 7j, 0]], "1(6)2 1(7)2[5]"),
        ([[0, 10], [10, 13 + 13j, -3 + 13j, 0]], "1(6)2 1(7)2"),
        ([[0, 10], [0, -2 + 12j, 2 + 12j, 0]], "1(6)2 1(7)1[4]"),
        ([[0, 10], [0, 2 + 12j, -2 + 12j, 0]], "1(6)2 1(7)1[4]"),
        ([[0, 10], [0, 5 + 2j, 13 + 2j, 13 - 2j, 5 - 2j, 0]], "1(6)2 1(7)1[2,6]"),
        # A finger slips over the first curve, just beside the spot at which it begins.
        ([[0, 10], [0.6 - 0.2j, 0.6 + 0.3j, 5 + 5j]], "1(6)2 1(7)5"),
    ],
)
def test_a_stroke_is_the_move_that_it_looks_like(strokes, same_as):
    record, sketch = drawn(*strokes)
    check_frame(frame_of(sketch), record.diagram)
    regions = (record.diagram, read_record(f"5+ {same_as}").diagram)
    one, other = (sorted(sorted(each.alive_in(region)) for region in range(len(each.regions))) for each in regions)
    assert one == other


@pytest.mark.parametrize(
    ("strokes", "reason", "where"),
    [
        ([[2 + 2j, 10]], "must begin at a spot", 2 + 2j),
        ([[0, 7]], "must end at a spot", 7),
        ([[0, 10], [10j, 2 + 2j, 2 - 2j, 8 - 2j, 8 + 2j, 10 + 10j]], "may not cross another", 2),
        ([[0, 6, 4 + 2j, 4 - 2j, 10]], "may not cross itself", 4),
        ([[0, 10 + 10j]], "may not run through", 5 + 5j),
        ([[0, 5 + 5.1j, 10 + 10j]], "may not run through spot 5", 5 + 5j),
        ([[0, 10], [10j, 2 + 0.001j, 5 + 5j]], "may not touch", 2),
        ([[0, 10], [0, 10j], [0, 5 + 5j], [10 + 10j, 12 - 2j, 0]], "spot 1 is dead", 0),
        ([[0, 10], [0, 10j], [0, -2, -2j, 0]], "a loop needs two lives", 0),
        ([[0, 0.2, 0.1j]], "too small", 0),
        ([[0, -400j, 10]], "so much line", 10),
    ],
)
def test_an_illegal_stroke_is_refused_with_its_reason_and_place(strokes, reason, where):
    drawn(*strokes[:-1])
    with pytest.raises(IllegalCurveError, match=reason) as caught:
        drawn(*strokes)
    assert abs(caught.value.where - where) < 0.01


def test_a_stroke_is_judged_by_the_smooth_curves_that_are_shown():
    """Inside a small loop, this one crosses a straight segment of the sketch, but not the curve that stands for it."""
    record = read_record("1+ 1(2)1")
    ring = np.exp(1j * np.pi / 3 * np.array([0, 3, 1, 2, 4, 5]))
    sketch = Sketch(2, 1.3 * ring, [[0, 2, 3, 1], [1, 4, 5, 0]])
    bulge = flattened(smooth_edges(sketch)[0], 2)[3]
    assert abs(bulge) > 1.25
    add_stroke(sketch, record.diagram, Stroke(np.array([1.3, 0.95 * bulge, -1.3]), 0.05, 0.1))
    with pytest.raises(IllegalCurveError, match="cross another"):
        add_stroke(sketch, record.diagram, Stroke(np.array([1.3, 0.3j, 1.03 * bulge, -0.2 + 0.3j, -1.3]), 0.05, 0.1))


def test_every_move_is_routed_through_a_tight_spiral():
    """The spiral winds in to spot 5 with gaps of a pixel, and nothing is relaxed."""
    turns = np.linspace(0, 3, 150)
    spiral = 5 + 5j + (1 - 0.03 * turns) * np.exp(2j * np.pi * (turns + 0.6))
    record, sketch = drawn([0, *spiral, 5 + 5j], radius=0.05)
    curves = list(every_curve(record.diagram))
    assert len(curves) == 95
    for curve in curves[::3]:
        check_route(sketch, record.diagram, curve)


@pytest.mark.parametrize("seed", range(3))
def test_every_move_of_a_pasted_game_is_routed(seed):
    words = random_record(seed + 4, 7).split()
    record = read_record(" ".join(words[: 2 + len(words) // 4]))
    sketch, curves = sketch_for(record), list(every_curve(record.diagram))
    for curve in Random(seed).sample(curves, min(60, len(curves))):
        check_route(sketch, record.diagram, curve)


@pytest.mark.parametrize("seed", [3, 6, 9])
def test_a_whole_game_is_routed_with_no_room_made(seed):
    """Its gaps come to be far smaller than a pixel."""
    rng, record = Random(seed), Record.start(8, False)
    sketch = sketch_for(record)
    sketch.points /= 10
    while curve := random_curve(record.diagram, rng):
        curve, sketch = add_routed(sketch, record.diagram, curve)
        record = record.with_curve(curve)
    edges = [sampled(edge) for edge in smooth_edges(sketch)]
    assert shapely.MultiLineString([line(edge) for edge in edges]).is_simple
    check_regions(dict(enumerate(sketch.points[: sketch.spots], 1)), edges, record.diagram)


def test_curves_make_room_where_it_is_needed_and_else_stay():
    with closing(new_match(Record.start(7, False), Terms(two_players=True))) as match:
        table = Table(match)
        frame, spots = table.state(Reply()).view.frame, table.sketch.points * 34
        # From 1 to 2, three pixels from spot 4.
        frame = check_move(table, draw(table, [spots[0], spots[3] + 3j, spots[1]], radius=2), frame)
        moved = table.sketch.points * 34
        assert abs(moved[7:] - moved[3]).min() > 40
        assert (moved[5:7] == spots[5:7]).all()
        check_move(table, table.handle(Type(table.version, "1-2[4]")), frame)


@pytest.mark.parametrize("seed", range(4))
def test_a_seeded_game_against_random_curves(seed):
    match = new_match(Record.start(1, False), think=60)
    play_seeded(seed, 6, match)
    assert match.winner
