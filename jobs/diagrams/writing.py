"""Writes moves in the players' notation."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from sprouts.jobs.diagrams.curves import curves
from sprouts.jobs.diagrams.diagram import PLANE_SPROUTS, Curve, Diagram, rotations
from sprouts.jobs.diagrams.notation import IllegalMoveError, Notation, candidates, curve_of, marks, misfits, sides
from sprouts.solver_core import Position

_ONE_LIFE = r"([2A-Y]|Z\([0-9]+\))"
_TWO_TWOS_AND_ONE_MORE = re.compile(rf"(?<![^|+])(?:{_ONE_LIFE}22|2{_ONE_LIFE}2|22{_ONE_LIFE})(?![^|+])")


class Option(NamedTuple):
    """A move of a diagram, and the position that it leaves."""

    move: Notation
    position: Position


def moves_to(
    diagram: Diagram, children: Iterable[str], check_stop: Callable[[], None] = lambda: None
) -> dict[str, Option]:
    """A move for each of these canonical texts, which are the core's children of the diagram's position.

    Where no curve leads to the very text, it is one that leads to the same game: see `same_game`.
    """
    missing = set(children)
    found: dict[str, tuple[Curve, Position]] = {}
    stand_ins: dict[tuple[str, ...], tuple[Curve, Position]] = {}
    for curve in curves(diagram):
        if not missing:
            break
        check_stop()
        position = diagram.play(curve).position
        stand_ins.setdefault(same_game(position.text), (curve, position))
        if position.text in missing:
            missing.remove(position.text)
            found[position.text] = curve, position
    found.update((text, stand_ins[same_game(text)]) for text in missing)
    options = {}
    for text, (curve, position) in found.items():
        check_stop()
        options[text] = Option(write_move(diagram, curve), position)
    return options


@lru_cache(256)
def move_to(diagram: Diagram, child: str) -> Option:
    """The same for one child. The starts are asked about again and again, so the latest answers are kept."""
    return moves_to(diagram, [child])[child]


def curve_to(diagram: Diagram, child: Position, check_stop: Callable[[], None] = lambda: None) -> Curve:
    """The curve of a move to one of the core's children."""
    return curve_of(diagram, moves_to(diagram, [child.text], check_stop)[child.text].move)


def same_game(text: str) -> tuple[str, ...]:
    """A position's lands, with those that differ only by the order of the core's reductions spelled alike.

    The core writes a boundary `22` as `1`, and merges the boundaries of a region that has three lives. So the paper may
    leave a region `A22` where the core leaves `A1`, or a land `AB|AB` where it leaves `1`, or the other way round.
    """
    respelled = _TWO_TWOS_AND_ONE_MORE.sub(lambda region: f"{region[1] or region[2] or region[3]}1", text)
    lands = (text if respelled == text else PLANE_SPROUTS.read(respelled).text).split("+")
    return tuple(sorted("1" if land == "AB|AB" else land for land in lands))


def write_move(diagram: Diagram, curve: Curve, side: frozenset[int] | None = None) -> Notation:
    """The plainest notation that can mean only this curve, whatever moves follow. `side` is the one to list."""
    drawn = live_part(diagram.play(curve))
    for move in _spellings(diagram, curve, side):
        try:
            found = candidates(diagram, move)
        except IllegalMoveError:
            continue
        best = min(misfits(diagram, move, each)[0] for each in found)
        found = [each for each in found if misfits(diagram, move, each)[0] == best]
        after = [diagram.play(each.curve) for each in found]
        chosen = [result for each, result in zip(found, after, strict=True) if not misfits(diagram, move, each)[1]]
        if len({result.position.text for result in after}) == 1 and all(
            live_part(result) == drawn for result in chosen or after
        ):
            return move
    raise AssertionError(f"no notation singles out {curve} in {diagram}")


def _spellings(diagram: Diagram, curve: Curve, side: frozenset[int] | None) -> Iterator[Notation]:
    """Plainest first. A listed side that is on the left comes to the right when the ends are swapped.

    So no move needs the `!` before a list, whose official meaning is not known.
    """
    start, end = diagram.ends(curve)
    rivals = (diagram.places[start].keys() & diagram.places[end].keys()) - {curve.region}
    only_here = [diagram.alive_in(curve.region) - diagram.alive_in(rival) for rival in rivals]
    nears = [None, *(min(spots) for spots in only_here if spots)]
    lists = sorted(set(sides(diagram, curve)), key=lambda spots: (spots != side, len(spots), sorted(spots)))
    for listed, near, (start_mark, end_mark) in product(lists, nears, [(False, False), marks(diagram, curve)]):
        yield Notation(start, diagram.new_spot, end, near, listed, bool(start_mark), bool(end_mark))
        yield Notation(end, diagram.new_spot, start, near, listed, bool(end_mark), bool(start_mark))


def live_part(diagram: Diagram) -> list[list[list[int]]]:
    """All that later moves depend on: the boundaries of live spots, in the regions where there is still a move."""
    return sorted(
        sorted(min(rotations(spots)) for boundary in region if (spots := diagram.alive(boundary)))
        for number, region in enumerate(diagram.regions)
        if sum(diagram.lives[spot] for spot in diagram.alive_in(number)) > 1
    )
