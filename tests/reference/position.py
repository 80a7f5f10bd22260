"""Positions as nested tuples, and the little tidying that lets them be memoised.

A position is a tuple of regions, a region is a surface and a tuple of boundaries, and a boundary is the cycle of its
corners. A corner is a number:

    0, 1, 2     a spot of that degree, so with 3, 2 or 1 lives, that shows once
    3           a dead spot, until `tidy` drops it
    4 and up    the name of a one-life spot that shows twice
    negative    a port: a one-life spot whose other corner is outside the position (see `fragments`)

Equal tuples are the same game, but one game may be several tuples: `tidy` is not a canonical form.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

DEAD = 3
FIRST_NAME = 4

Boundary = tuple[int, ...]


class Region(NamedTuple):
    surface: int  # g handles, or -g crosscaps
    boundaries: tuple[Boundary, ...]


Position = tuple[Region, ...]


def start(n: int, game: str = "sprouts", surface: int = 0, crossbars: int = 2) -> Position:
    """The start of `n` spots, or of `n` stars in Brussels Sprouts."""
    boundary = (2,) * (2 * crossbars) if game == "brussels" else (0,)
    return tidy([Region(surface, (boundary,) * n)])


def corners(regions: Iterable[Region]) -> list[int]:
    return [corner for region in regions for boundary in region.boundaries for corner in boundary]


def names(regions: Iterable[Region]) -> set[int]:
    return {corner for corner in corners(regions) if corner >= FIRST_NAME}


def lives(position: Iterable[Region]) -> int:
    found = corners(position)
    named = {corner for corner in found if not 0 <= corner <= DEAD}
    return len(named) + sum(DEAD - corner for corner in found if 0 <= corner <= DEAD)


def lands(position: Position) -> list[Position]:
    """The groups of regions that share no spot with each other."""
    groups: list[list[Region]] = []
    for region in position:
        touching = [group for group in groups if names(group) & names([region])]
        groups = [group for group in groups if group not in touching]
        groups.append([other for group in touching for other in group] + [region])
    return [tidy(group) for group in groups]


def replace(regions: Iterable[Region], changes: dict[int, int]) -> list[Region]:
    """The same regions with some corners changed."""
    return [
        Region(surface, tuple(tuple([changes.get(corner, corner) for corner in boundary]) for boundary in boundaries))
        for surface, boundaries in regions
    ]


def rotations(boundary: Boundary) -> Iterator[Boundary]:
    return (boundary[i:] + boundary[:i] for i in range(len(boundary)))


def tidy(regions: Iterable[Region]) -> Position:
    """Drop dead spots, empty boundaries and regions with no move; then sort, and name spots in order of appearance."""
    playable = [region for region in map(_without_dead, regions) if _has_move(region)]
    shown = Counter(corners(playable))
    playable = replace(playable, {name: 2 for name, times in shown.items() if name >= FIRST_NAME and times == 1})
    ordered = [region for _, region in sorted(map(_sorted_region, playable))]
    in_order = dict.fromkeys(corner for corner in corners(ordered) if corner >= FIRST_NAME)
    return tuple(replace(ordered, {name: FIRST_NAME + i for i, name in enumerate(in_order)}))


@cache
def _without_dead(region: Region) -> Region:
    alive = (tuple(corner for corner in boundary if corner != DEAD) for boundary in region.boundaries)
    return Region(region.surface, tuple(boundary for boundary in alive if boundary))


@cache
def _has_move(region: Region) -> bool:
    return lives([region]) >= 2


@cache
def _sorted_region(region: Region) -> tuple[tuple, Region]:
    """The region turned, mirrored and sorted by shape, after that shape."""
    forwards = [_least_rotation(boundary) for boundary in region.boundaries]
    backwards = [_least_rotation(boundary[::-1]) for boundary in region.boundaries]
    orientable = region.surface >= 0
    images = [sorted(forwards), sorted(backwards)] if orientable else [sorted(map(min, forwards, backwards))]
    shapes, boundaries = min(tuple(zip(*image, strict=True)) for image in images)
    return (region.surface, shapes), Region(region.surface, boundaries)


@cache
def _least_rotation(boundary: Boundary) -> tuple[Boundary, Boundary]:
    return min((_shape(turned), turned) for turned in rotations(boundary))


def _shape(boundary: Boundary) -> Boundary:
    """The boundary with each name replaced by where it first shows, so that renaming leaves it unchanged."""
    return tuple(corner if corner < FIRST_NAME else FIRST_NAME + boundary.index(corner) for corner in boundary)
