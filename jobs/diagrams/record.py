"""Plays through a game record.

A move may fit several curves until a later move shows which was meant (step 4 in docs/records.md). So the reader
searches ahead, depth first and likeliest curve first. A record that needs no second thoughts is played just once.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.settings import MAX_SPOTS, Rules
from sprouts.jobs.common.units import printable, shorten
from sprouts.jobs.diagrams.diagram import Curve, Diagram, rotations
from sprouts.jobs.diagrams.notation import (
    Candidate,
    IllegalMoveError,
    Notation,
    candidates,
    check_spots,
    curve_of,
    misfits,
)
from sprouts.jobs.diagrams.record_text import WrittenMove, parse_record
from sprouts.jobs.diagrams.writing import write_move

# The ways to read a faulty record can double with each move. After this many dead ends, it is refused.
MOST_DEAD_ENDS = 3_000
# A move that is typed during a game may leave its new spot out, as in `1-2`, `1 2` or `1()2`.
_NO_NEW_SPOT = re.compile(r"^\s*([0-9]+\s*!?)(?:\s*-\s*|\s*\(\s*\)\s*|\s+)(?=!?[0-9]+\s*(?:$|[\[!#]))")


@dataclass(frozen=True)
class Record:
    """`diagrams` has the start, and then the diagram after each move. `winner` is `I` or `II`, as recorded."""

    misere: bool
    diagrams: tuple[Diagram, ...]
    curves: tuple[Curve, ...] = ()
    moves: tuple[str, ...] = ()
    names: str = ""
    winner: str | None = None

    @staticmethod
    def start(spots: int, misere: bool) -> Record:
        return Record(misere, (Diagram.start(spots),))

    @property
    def diagram(self) -> Diagram:
        return self.diagrams[-1]

    @property
    def opening(self) -> str:
        return f"{len(self.diagrams[0].spots)}{'-' if self.misere else '+'}"

    def __str__(self) -> str:
        return " ".join([self.opening, *self.moves])

    def after(self, move: Notation) -> Record:
        """With one more move, as `write_move` gave it."""
        return self.with_curve(curve_of(self.diagram, move), move)

    def with_curve(self, curve: Curve, move: Notation | None = None) -> Record:
        moves = (*self.moves, str(move or write_move(self.diagram, curve)))
        diagrams = (*self.diagrams, self.diagram.play(curve))
        return replace(self, diagrams=diagrams, curves=(*self.curves, curve), moves=moves, winner=None)

    def cut(self, count: int) -> Record:
        """Its first moves. They are written again, since it may have taken the later ones to tell what they mean."""
        moves = tuple(str(write_move(*step)) for step in zip(self.diagrams, self.curves[:count], strict=False))
        return replace(self, diagrams=self.diagrams[: count + 1], curves=self.curves[:count], moves=moves, winner=None)


def has_records(rules: Rules) -> bool:
    return rules.game == "sprouts" and not rules.surface


def read_record(text: str, rules: Rules = Rules(), first_line: int = 1) -> Record:
    """Raises InputError, which names the move and the reason. The record sets the play, unless `rules` say misère."""
    if not has_records(rules):
        option = "--surface" if rules.surface else f"--game {rules.game}"
        raise InputError(f"game records are for Sprouts in the plane, so they do not fit {option}")
    written = parse_record(text, first_line)
    if rules.misere and not written.misere:
        raise InputError(f"{written.spots}+ is normal play, which does not fit --misere: write {written.spots}-")
    diagrams, curves = [Diagram.start(written.spots)], []
    reader = _Reader(written.moves, diagrams[0])
    for index in range(len(written.moves)):
        curve, after = reader.play(diagrams[-1], index)
        curves.append(curve)
        diagrams.append(after)
    moves = tuple(move.text for move in written.moves)
    return Record(written.misere, tuple(diagrams), tuple(curves), moves, written.names, written.winner)


def read_move(diagram: Diagram, text: str) -> Curve:
    """The next move of a game, as a player types it. Raises InputError with the reason."""
    new = diagram.new_spot
    try:
        written = parse_record(f"{min(new - 1, MAX_SPOTS)}+ ;" + _NO_NEW_SPOT.sub(rf"\1({new})", text)).moves
    except InputError:
        written = []
    if len(written) != 1:
        shown = shorten(printable(text.strip()))
        raise InputError(f"{shown!r} is not one move: write it like 1({new})2, or 1({new})1[2,3]")
    return _Reader(written, diagram, moves_before=diagram.darts // 4).play(diagram, 0)[0]


class _Reader:
    def __init__(self, moves: list[WrittenMove], start: Diagram, moves_before: int = 0) -> None:
        self._moves, self._moves_before = moves, moves_before
        self._last_move_at = {spot: index for index, (_, move) in enumerate(moves) for spot in (move.start, move.end)}
        self._readable: dict[Hashable, bool] = {}
        self._dead_ends = 0
        # The furthest move at which any reading failed, and why.
        self._failure = (-1, "")
        # The search stops short of a move that no reading can save, so that an earlier fault is named first.
        self._stop, self._stop_reason = _first_impossible(moves, start)

    def play(self, diagram: Diagram, index: int) -> tuple[Curve, Diagram]:
        """Steps 4 to 7."""
        if index == self._stop:
            raise self._refusal(index, self._stop_reason)
        move = self._moves[index].notation
        for _, group in groupby(self._ranked(diagram, index), lambda each: misfits(diagram, move, each)[0]):
            # For each position, the likeliest curve after which the rest can be read.
            left: dict[str, tuple[Candidate, Diagram]] = {}
            for candidate in group:
                after = diagram.play(candidate.curve)
                if after.position.text not in left and self._can_read(after, index + 1):
                    left[after.position.text] = candidate, after
            if len(left) > 1 and self._stop_reason:  # That move, once it is put right, may settle this one.
                raise self._refusal(self._stop, self._stop_reason)
            if len(left) > 1:
                spelled = [write_move(diagram, each.curve, each.side) for each, _ in left.values()]
                spelled.sort(key=lambda each: (len(each.listed), each.near or 0))
                raise self._refusal(index, f"it is ambiguous: write {' or '.join(map(str, spelled))}")
            for candidate, after in left.values():
                return candidate.curve, after
        raise self._refusal(*self._failure)

    def _ranked(self, diagram: Diagram, index: int) -> list[Candidate]:
        move = self._moves[index].notation
        try:
            return sorted(candidates(diagram, move), key=lambda each: misfits(diagram, move, each))
        except IllegalMoveError as error:
            if index > self._failure[0]:
                self._failure = index, str(error)
            return []

    def _can_read(self, diagram: Diagram, index: int) -> bool:
        """Whether the moves from `index` on fit any curves at all. The stack is a list, since games can be long."""
        path: list[tuple[Hashable, Diagram, Iterator[Candidate]]] = []
        while True:
            at = index + len(path)
            key = self._key(diagram, at)
            if at == self._stop or self._readable.get(key):
                self._readable.update((step[0], True) for step in path)
                return True
            if key not in self._readable:
                path.append((key, diagram, iter(self._ranked(diagram, at))))
            while path and (candidate := next(path[-1][2], None)) is None:
                self._readable[path.pop()[0]] = False
                self._dead_ends += 1
            if self._dead_ends > MOST_DEAD_ENDS:
                raise self._refusal(self._failure[0], f"{self._failure[1]}, in each reading that was tried")
            if not path or candidate is None:
                return False
            diagram = path[-1][1].play(candidate.curve)

    def _key(self, diagram: Diagram, index: int) -> Hashable:
        """All that decides whether the rest can be read: the regions that it may use, each in either mirror image."""
        regions = []
        for region in diagram.regions:
            walks = [[corner.spot for corner in boundary] for boundary in region]
            if any(self._last_move_at.get(spot, -1) >= index for walk in walks for spot in walk):
                images = (sorted(tuple(min(rotations(walk[::way]))) for walk in walks) for way in (1, -1))
                regions.append(tuple(min(images)))
        return index, tuple(sorted(regions))

    def _refusal(self, index: int, reason: str) -> InputError:
        return InputError(f"move {self._moves_before + index + 1}, {self._moves[index].text}: {reason}")


def _first_impossible(moves: list[WrittenMove], start: Diagram) -> tuple[int, str]:
    lives = list(start.lives)
    for index, (_, move) in enumerate(moves):
        try:
            check_spots(lives, move)
        except IllegalMoveError as error:
            return index, str(error)
        lives[move.start] -= 1
        lives[move.end] -= 1
        lives.append(1)
    return len(moves), ""
