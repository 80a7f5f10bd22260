"""One move in the players' notation, and which curves it may mean. docs/records.md numbers the steps."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, product
from typing import NamedTuple

from sprouts.jobs.diagrams.diagram import Curve, Diagram, Place


class Notation(NamedTuple):
    """`start!(new@near)!end![listed]`. The marks are its three `!`, in that order."""

    start: int
    new: int
    end: int
    near: int | None = None
    listed: frozenset[int] = frozenset()
    start_mark: bool = False
    end_mark: bool = False
    list_mark: bool = False

    def __str__(self) -> str:
        near = f"@{self.near}" if self.near else ""
        listed = f"[{list_text(self.listed)}]" if self.listed else ""
        ends = f"{self.start}{'!' * self.start_mark}({self.new}{near}){'!' * self.end_mark}{self.end}"
        return ends + "!" * self.list_mark + listed


class Candidate(NamedTuple):
    """A curve, which of its sides is the listed one, and the live spots there other than the curve's own."""

    curve: Curve
    on_left: bool
    side: frozenset[int]


class IllegalMoveError(ValueError):
    """No curve fits the notation. The message is the reason."""


def check_spots(lives: list[int], move: Notation) -> None:
    """What can be checked from the lives alone, however the earlier moves were drawn."""
    if move.new != len(lives):
        raise IllegalMoveError(f"the new spot must be {len(lives)}, not {move.new}")
    named = {move.start, move.end, *move.listed, *([] if move.near is None else [move.near])}
    # The new spot is on both sides of its curve, so it does no harm in a list.
    if move.new not in (move.start, move.end, move.near):
        named.discard(move.new)
    if missing := [spot for spot in sorted(named) if not 0 < spot < len(lives)]:
        raise IllegalMoveError(f"spot {missing[0]} does not exist{' yet' if missing[0] else ''}")
    for spot in (move.start, move.end):
        if not lives[spot]:
            raise IllegalMoveError(f"spot {spot} is dead: it has no lives left")
    if move.start == move.end and lives[move.start] < 2:
        raise IllegalMoveError(f"a loop needs two lives, and {move.start} has one")


def candidates(diagram: Diagram, move: Notation) -> list[Candidate]:
    """Steps 1 to 3: what the list and `@` leave. Raises IllegalMoveError rather than give none."""
    regions = [region for region in diagram.places[move.start] if region in diagram.places[move.end]]
    if not regions:
        raise IllegalMoveError(f"{move.start} and {move.end} share no region")
    if move.near is not None:
        regions = [region for region in regions if region in diagram.places[move.near]]
        if not regions:
            raise IllegalMoveError(f"{move.near} is in no region that {move.start} and {move.end} share")
    found = {region: fitting for region in regions if (fitting := _least(list(_fitting(diagram, region, move))))}
    if not found:
        raise IllegalMoveError(_why_no_side(diagram, regions, move))
    if move.near is None and len(found) == 2:
        alive = {region: diagram.alive_in(region) for region in found}
        found = {
            region: found[region] for region in found if not any(other < alive[region] for other in alive.values())
        }
    return [candidate for fitting in found.values() for candidate in fitting]


def curve_of(diagram: Diagram, move: Notation) -> Curve:
    """The curve of a move that `write_move` gave."""
    return min(candidates(diagram, move), key=lambda each: misfits(diagram, move, each)).curve


def misfits(diagram: Diagram, move: Notation, candidate: Candidate) -> tuple[int, bool]:
    """How many ends go against their marks (step 5), and whether the listed side goes against its mark (step 7)."""
    curve = candidate.curve
    ends = zip(marks(diagram, curve), (move.start_mark, move.end_mark), strict=True)
    return sum(needed is not None and needed != given for needed, given in ends), candidate.on_left != move.list_mark


def marks(diagram: Diagram, curve: Curve) -> tuple[bool | None, bool | None]:
    """Whether each end is the one written with `!`; None where its spot shows only once in the region."""

    def mark(place: Place) -> bool | None:
        boundary = diagram.regions[curve.region][place.boundary]
        if len(diagram.places[boundary[place.corner].spot][curve.region]) == 1:
            return None
        # One who comes at a boundary from its region has the next corner on the left.
        return boundary[(place.corner + 1) % len(boundary)].spot > boundary[place.corner - 1].spot

    return mark(curve.start), mark(curve.end)


def sides(diagram: Diagram, curve: Curve) -> tuple[frozenset[int], frozenset[int]]:
    """The live spots on the left and on the right of a curve, other than its own. Only a split has any."""
    if not curve.splits:
        return frozenset(), frozenset()
    left, right = (set(diagram.alive(arc)) for arc in diagram.arcs(curve))
    for index, boundary in enumerate(diagram.regions[curve.region]):
        if index != curve.start.boundary:
            (right if index in curve.right else left).update(diagram.alive(boundary))
    ends = set(diagram.ends(curve))
    return frozenset(left - ends), frozenset(right - ends)


def _fitting(diagram: Diagram, region: int, move: Notation) -> Iterator[Candidate]:
    """The curves in a region with the listed spots on one side, and every boundary that has none on the other."""
    listed = move.listed - {move.start, move.end, move.new}
    if any(region not in diagram.places[spot] for spot in listed):
        return
    named = frozenset(diagram.places[spot][region][0].boundary for spot in listed)
    for start, end in product(diagram.places[move.start][region], diagram.places[move.end][region]):
        curve = Curve(region, start, end)
        if not curve.splits:
            if not move.listed:
                yield Candidate(curve, move.list_mark, frozenset())
            continue
        unmet = frozenset(range(len(diagram.regions[region]))) - {start.boundary}
        on_cut = {spot for spot in listed if diagram.places[spot][region][0].boundary == start.boundary}
        for on_left, arc in zip((True, False), diagram.arcs(curve), strict=True):
            if on_cut <= {corner.spot for corner in arc}:
                drawn = curve._replace(right=unmet - named if on_left else unmet & named)
                side, other = sides(diagram, drawn)[:: 1 if on_left else -1]
                if move.listed or len(side) <= len(other):
                    yield Candidate(drawn, on_left, side)


def _least(found: list[Candidate]) -> list[Candidate]:
    return [candidate for candidate in found if not any(other.side < candidate.side for other in found)]


def _why_no_side(diagram: Diagram, regions: list[int], move: Notation) -> str:
    start, end = (diagram.places[spot][regions[0]][0] for spot in (move.start, move.end))
    if start.boundary != end.boundary:
        return f"joining {move.start} to {move.end} splits nothing, so the move takes no list"
    for spot in sorted(move.listed - {move.new}):
        if not any(region in diagram.places[spot] for region in regions):
            return f"the listed spot {spot} is not in the region of the curve"
    return "no such curve has all the listed spots on one side"


def list_text(spots: frozenset[int]) -> str:
    """Like `3,4,7-9`."""
    parts = []
    for _, group in groupby(enumerate(sorted(spots)), lambda pair: pair[1] - pair[0]):
        run = [str(spot) for _, spot in group]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return ",".join(parts)
