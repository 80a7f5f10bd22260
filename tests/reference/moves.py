"""Every move of a position: choose two corners of a region, what the curve carries, and where the curve runs."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations_with_replacement, product
from random import Random
from typing import NamedTuple

from .position import DEAD, FIRST_NAME, Boundary, Position, Region, names, replace, start, tidy

Place = tuple[int, int]  # a corner of a region: which boundary, and where on it
Boundaries = tuple[Boundary, ...]


class Marks(NamedTuple):
    """The new corners on the two sides of a curve, both listed from its first end to its second."""

    left: Boundary
    right: Boundary


def moves(position: Position, game: str = "sprouts") -> set[Position]:
    """The positions one move away. One game may be in the set under several spellings."""
    return {child for _, child in moves_with_ports(position, game)}


@cache
def moves_with_ports(position: Position, game: str = "sprouts") -> frozenset[tuple[frozenset[int], Position]]:
    """Each move, as the ports that it uses and the position that it leaves."""
    drawn = set()
    for index, region in enumerate(position):
        for ends in _ends(region):
            ports = frozenset(region.boundaries[b][i] for b, i in ends if region.boundaries[b][i] < 0)
            drawn.update((ports, regions) for regions in _draw(position, index, ends, game, None))
    return frozenset((ports, tidy(regions)) for ports, regions in drawn)


def random_position(rng: Random, spots: int, plies: int, game: str = "sprouts", surface: int = 0) -> Position:
    """The position after `plies` random moves from a start, or fewer if the game ends first."""
    position = start(spots, game, surface)
    for _ in range(plies):
        if not position:
            break
        index, ends = rng.choice([(i, ends) for i, region in enumerate(position) for ends in _ends(region)])
        position = tidy(rng.choice(list(_draw(position, index, ends, game, rng))))
    return position


def _ends(region: Region) -> Iterator[tuple[Place, Place]]:
    """The pairs of corners that have the lives for a curve."""
    places = [((b, i), corner) for b, boundary in enumerate(region.boundaries) for i, corner in enumerate(boundary)]
    for (first, x), (second, y) in combinations_with_replacement(places, 2):
        same_spot = first == second or (x == y and x >= FIRST_NAME)
        if not same_spot or x in (0, 1):
            yield first, second


def _marks(game: str, a: int, b: int) -> list[Marks]:
    """What a move may leave on its curve, given two unused names."""
    return {
        "sprouts": [Marks((a,), (a,))],
        "brussels": [Marks((2,), (2,))],
        "arrows": [Marks((2,), ()), Marks((), (2,))],
        "choice": [Marks((), ()), Marks((a,), (a,)), Marks((a, b), (a, b))],
    }[game]


def _draw(
    position: Position, index: int, ends: tuple[Place, Place], game: str, rng: Random | None
) -> Iterator[Position]:
    """The untidied results of the curves between two corners. With `rng`, only a random few of them."""
    surface, boundaries = position[index]
    (b1, i), (b2, j) = ends
    x, y = boundaries[b1][i], boundaries[b2][j]
    unused = FIRST_NAME + len(names(position))
    if ends[0] == ends[1]:
        new_x = new_y = _spend(x, 2, unused)
    else:
        new_x, new_y = _spend(x, 1, unused), _spend(y, 1, unused + 1)

    # A named spot dies at its other corner too.
    others = replace(position, {spot: DEAD for spot in (x, y) if spot >= FIRST_NAME})
    boundaries = others.pop(index).boundaries
    rest = tuple(boundary for b, boundary in enumerate(boundaries) if b not in (b1, b2))
    first, second = boundaries[b1], boundaries[b2]

    for marks in _marks(game, unused + 2, unused + 3):
        if b1 != b2:
            results = _join(surface, _way_round(first, i, new_x), _way_round(second, j, new_y), marks, rest)
        elif i == j:
            results = _cut(surface, (new_x,), _way_round(first, i, new_x), marks, rest, rng)
        else:
            p = (new_x, *first[i + 1 : j], new_y)
            q = (new_y, *first[j + 1 :], *first[:i], new_x)
            results = _cut(surface, p, q, marks, rest, rng)
        for regions in results:
            yield (*others, *regions)


def _spend(corner: int, used: int, name: int) -> int:
    """What a corner becomes when its spot loses `used` lives. A spot left with one life now shows twice."""
    degree = (corner if corner in (0, 1) else 2) + used
    return name if degree == 2 else degree


def _way_round(boundary: Boundary, i: int, spot: int) -> Boundary:
    """The walk from corner `i`, which is now `spot`, round the boundary and back to it."""
    if boundary == (0,):
        return (spot,)
    return (spot, *boundary[i + 1 :], *boundary[:i], spot)


def _join(surface: int, p: Boundary, q: Boundary, marks: Marks, rest: Boundaries) -> Iterator[list[Region]]:
    """A curve between two boundaries merges them."""
    for way in [q] if surface >= 0 else [q, q[::-1]]:
        yield [Region(surface, (p + marks.left + way + marks.right[::-1], *rest))]


def _cut(
    surface: int, p: Boundary, q: Boundary, marks: Marks, rest: Boundaries, rng: Random | None
) -> Iterator[list[Region]]:
    """A curve from a boundary to itself, where arc `p` runs from its first end to its second and `q` runs back."""
    left, right = p + marks.left[::-1], q + marks.right

    def regions(new_surface: int, bounds: Boundaries, others: Boundaries) -> list[Region]:
        """Where an orientable region comes out of a non-orientable one, the other boundaries take either direction."""
        ways = [(other, other[::-1]) if surface < 0 <= new_surface else (other,) for other in others]
        return [Region(new_surface, bounds + chosen) for chosen in _choices(ways, rng)]

    for sides in _choices([(True, False)] * len(rest), rng):
        with_left = tuple(other for other, side in zip(rest, sides, strict=True) if side)
        with_right = tuple(other for other, side in zip(rest, sides, strict=True) if not side)
        for a, b in _separations(surface):
            yield from map(list, product(regions(a, (left,), with_left), regions(b, (right,), with_right)))

    crosscaps = -surface
    one_sided = left + q[::-1] + marks.right[::-1]
    not_separating = []
    if surface >= 1:
        not_separating += regions(surface - 1, (left, right), rest)
    if crosscaps >= 3:
        not_separating += regions(-(crosscaps - 2), (left, right), rest)
    if crosscaps >= 2 and crosscaps % 2 == 0:
        not_separating += regions((crosscaps - 2) // 2, (left, right[::-1]), rest)
    if crosscaps >= 2:
        not_separating += regions(-(crosscaps - 1), (one_sided,), rest)
    if crosscaps >= 1 and crosscaps % 2 == 1:
        not_separating += regions((crosscaps - 1) // 2, (one_sided,), rest)
    yield from ([region] for region in not_separating)


def _separations(surface: int) -> list[tuple[int, int]]:
    """The surfaces that a separating curve can leave on its two sides."""
    if surface >= 0:
        return [(a, surface - a) for a in range(surface + 1)]
    crosscaps = -surface
    neither_orientable = [(-a, -(crosscaps - a)) for a in range(1, crosscaps)]
    one_orientable = [(a, -(crosscaps - 2 * a)) for a in range((crosscaps + 1) // 2)]
    return neither_orientable + one_orientable + [(b, a) for a, b in one_orientable]


def _choices(options: list[tuple], rng: Random | None) -> list[tuple]:
    """Every way to pick one of each option, or with `rng` a single random way."""
    if rng is not None:
        return [tuple(rng.choice(option) for option in options)]
    return list(product(*map(set, options)))
