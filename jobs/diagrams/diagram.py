"""A diagram: what is on the paper in a game of plane Sprouts, dead spots and all.

A move draws two edges, one on each side of its new spot. Edge e has two directions, the *darts* 2e and 2e + 1. A
boundary is the cycle of corners that one meets on walking round it with its region on the left.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from sprouts.solver_core import Game, Position

LIVES = 3
PLANE_SPROUTS = Game("sprouts", False)


class Corner(NamedTuple):
    """A spot as a walk meets it, and the dart by which the walk leaves. An isolated spot has none."""

    spot: int
    dart: int | None = None


Boundary: TypeAlias = tuple[Corner, ...]
Region: TypeAlias = tuple[Boundary, ...]


class Place(NamedTuple):
    """Where a corner is in its region."""

    boundary: int
    corner: int


class Curve(NamedTuple):
    """A move. One from a boundary to itself splits the region, and has the other boundaries `right` on its right."""

    region: int
    start: Place
    end: Place
    right: frozenset[int] = frozenset()

    @property
    def splits(self) -> bool:
        return self.start.boundary == self.end.boundary


@dataclass(frozen=True)
class Diagram:
    """Spots count from 1, and `lives[0]` is not used."""

    regions: tuple[Region, ...]
    lives: tuple[int, ...]

    @staticmethod
    def start(spots: int) -> Diagram:
        return Diagram((tuple((Corner(spot),) for spot in range(1, spots + 1)),), (0, *[LIVES] * spots))

    @property
    def spots(self) -> range:
        return range(1, len(self.lives))

    @property
    def new_spot(self) -> int:
        return len(self.lives)

    @property
    def darts(self) -> int:
        return sum(LIVES - lives for lives in self.lives[1:])

    @cached_property
    def places(self) -> dict[int, dict[int, list[Place]]]:
        """For each spot, the regions in which it shows, and where."""
        found: dict[int, dict[int, list[Place]]] = {spot: {} for spot in self.spots}
        for number, region in enumerate(self.regions):
            for index, boundary in enumerate(region):
                for offset, corner in enumerate(boundary):
                    found[corner.spot].setdefault(number, []).append(Place(index, offset))
        return found

    @cached_property
    def position(self) -> Position:
        """What the search knows this diagram as."""
        texts = (".".join([text for boundary in region if (text := self._spell(boundary))]) for region in self.regions)
        return PLANE_SPROUTS.read("|".join(filter(None, texts)) or "!")

    def alive(self, corners: Iterable[Corner]) -> list[int]:
        return [corner.spot for corner in corners if self.lives[corner.spot]]

    def alive_in(self, region: int) -> set[int]:
        return {spot for boundary in self.regions[region] for spot in self.alive(boundary)}

    def lands(self) -> list[Diagram]:
        """The parts that no move can join, and that still have a move. Each has only its own regions."""
        groups: list[set[int]] = []
        for spot in self.spots:
            if self.lives[spot]:
                own = set(self.places[spot])
                groups = [*(each for each in groups if not each & own), own.union(*(g for g in groups if g & own))]
        lands = (Diagram(tuple(self.regions[number] for number in sorted(group)), self.lives) for group in groups)
        return [land for land in lands if land.position.lives]

    def ends(self, curve: Curve) -> tuple[int, int]:
        region = self.regions[curve.region]
        return region[curve.start.boundary][curve.start.corner].spot, region[curve.end.boundary][curve.end.corner].spot

    def arcs(self, curve: Curve) -> tuple[Boundary, Boundary]:
        """The old corners on the left and on the right of a curve that splits. A loop has them all on its left."""
        walk = _walk_from(self.regions[curve.region], curve.start)
        cut = (curve.end.corner - curve.start.corner) % len(walk) if walk else 0
        return walk[cut:], walk[:cut]

    def play(self, curve: Curve) -> Diagram:
        """The left side of a split keeps the region's number, and the right side becomes the last region."""
        (start, end), new, dart = self.ends(curve), self.new_spot, self.darts
        forth = (Corner(start, dart), Corner(new, dart + 2))
        back = (Corner(end, dart + 3), Corner(new, dart + 1))
        regions, old = list(self.regions), self.regions[curve.region]
        unmet = [index for index in range(len(old)) if index not in (curve.start.boundary, curve.end.boundary)]
        left = [old[index] for index in unmet if index not in curve.right]
        if curve.splits:
            left_arc, right_arc = self.arcs(curve)
            regions[curve.region] = (forth + left_arc, *left)
            regions.append((back + right_arc, *(old[index] for index in sorted(curve.right))))
        else:
            regions[curve.region] = (forth + _walk_from(old, curve.end) + back + _walk_from(old, curve.start), *left)
        lives = [*self.lives, 1]
        lives[start] -= 1
        lives[end] -= 1
        return Diagram(tuple(regions), tuple(lives))

    def _spell(self, boundary: Boundary) -> str:
        """Its live spots in the core's notation. Each one-life spot is named by its own number."""
        spots, text = self.alive(boundary), ""
        for spot in spots:
            if self.lives[spot] > 1:
                text += str(LIVES - self.lives[spot])
            else:
                text += f"m({spot})" if spots.count(spot) == 2 else f"Z({spot})"
        return text


def rotations(spots: list[int]) -> Iterator[list[int]]:
    return (spots[first:] + spots[:first] for first in range(len(spots)))


def _walk_from(region: Region, place: Place) -> Boundary:
    """Once round a boundary. There is no way round an isolated spot."""
    boundary = region[place.boundary]
    return () if boundary[0].dart is None else boundary[place.corner :] + boundary[: place.corner]
