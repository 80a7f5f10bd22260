"""A sketch as it is shown: smooth curves through its points, in pixels, with the y axis pointing down."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sprouts.jobs.diagrams.diagram import Diagram
from sprouts.jobs.reporting.drawing.relax import bends, clearances, columns, relax
from sprouts.jobs.reporting.drawing.sketch import Points, Sketch, first_sketch

PIXELS_PER_UNIT = 34


class Picture(NamedTuple):
    """Spot n is at `spots[n - 1]`. An edge is its first point, and then the three others of each cubic Bézier curve."""

    spots: Points
    edges: list[Points]


def neat_sketch(diagram: Diagram) -> Sketch:
    """Wider than tall. The same diagram always gives the same sketch."""
    if not diagram.spots:
        return Sketch(0, np.zeros(0, complex), [])
    sketch = first_sketch(diagram)
    relax(sketch)
    centred = sketch.points - sketch.points.mean()
    return replace(sketch, points=centred / np.exp(0.5j * np.angle((centred**2).sum())))


def picture_of(sketch: Sketch) -> Picture:
    return Picture(to_pixels(sketch.points[: sketch.spots]), [to_pixels(edge) for edge in smooth_edges(sketch)])


def to_pixels(points: Points) -> Points:
    return points.conj() * PIXELS_PER_UNIT


def from_pixels(points: Points) -> Points:
    return points.conj() / PIXELS_PER_UNIT


def smooth_edges(sketch: Sketch) -> list[Points]:
    """As in a Picture, but in the sketch's units. They stay too near their segments to reach each other."""
    if not sketch.chains:
        return []
    points, size, clearance = sketch.points, len(sketch.points), clearances(sketch)
    before, at, after, smooth = columns(bends(sketch), 4)
    turns = np.angle((points[after] - points[at]) / (points[at] - points[before]))
    # A curve that runs smoothly through a spot must not swing over the third edge there.
    widest = np.full(size, np.pi)
    np.minimum.at(widest, at[smooth == 0], (np.pi - abs(turns[smooth == 0])) / 3)
    swings = np.clip(turns / 2, -widest[at], widest[at]) * smooth

    tails, heads = columns([pair for chain in sketch.chains for pair in pairwise(chain)], 2)
    froms, tos = np.concatenate([tails, heads]), np.concatenate([heads, tails])
    names = froms * size + tos
    order, swing = np.argsort(names), np.zeros(len(names))
    for towards, sign in ((after, -1), (before, 1)):
        np.add.at(swing, order[np.searchsorted(names[order], at * size + towards)], sign * swings)
    arms = (points[tos] - points[froms]) * 0.35
    sideways = abs(arms * np.sin(swing)) + 1e-12
    arms *= np.exp(1j * swing) * np.minimum(1, 0.45 * np.minimum(clearance[froms], clearance[tos]) / sideways)
    pieces = np.column_stack([*(points[froms] + arms).reshape(2, -1), points[heads]])
    cuts = np.cumsum([len(chain) - 1 for chain in sketch.chains[:-1]])
    return [np.append(points[chain[0]], own) for chain, own in zip(sketch.chains, np.split(pieces, cuts), strict=True)]


def flattened(edge: Points, parts: int) -> Points:
    """Points along a smooth edge: its first, and then that many for each of its Bézier curves."""
    t = np.linspace(0, 1, parts + 1)[1:]
    weights = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.append(edge[0], np.column_stack([edge[:-1:3], edge[1::3], edge[2::3], edge[3::3]]) @ weights)
