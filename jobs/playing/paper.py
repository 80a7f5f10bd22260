"""The sketch on which a game begins."""

import cmath
from random import Random

import numpy as np

from sprouts.jobs.diagrams.record import Record
from sprouts.jobs.reporting.drawing.picture import neat_sketch
from sprouts.jobs.reporting.drawing.sketch import Sketch

# Between two starting spots there is room for three curves.
SPACING = 5.6
UNEVENNESS = 0.45
# A neat sketch has no room to spare, so one that is to be played on is enlarged.
ENLARGED = 1.4


def sketch_for(record: Record) -> Sketch:
    """Starting spots are a honeycomb, a little uneven as if by hand, and numbered row by row."""
    if record.moves:
        sketch = neat_sketch(record.diagram)
        sketch.points *= ENLARGED
        return sketch
    spots = len(record.diagram.spots)
    span = range(-int(spots**0.5) - 1, int(spots**0.5) + 2)
    comb = [across + up * cmath.rect(1, cmath.pi / 3) for up in reversed(span) for across in span]
    # About a cell, a side or a corner of the honeycomb: whichever makes the tightest cluster.
    clusters = [
        sorted(comb, key=lambda point: abs(point - centre) + 0.01 * abs((point - centre).imag))[:spots]
        for centre in (0, 0.5, 0.5 + 0.29j)
    ]
    cluster = sorted(min(clusters, key=lambda each: round(float(np.var(each)), 6)), key=comb.index)
    rng = Random(spots)
    points = [SPACING * point + cmath.rect(UNEVENNESS * rng.random(), 2 * cmath.pi * rng.random()) for point in cluster]
    return Sketch(spots, np.array(points), [])
