"""A match on paper: what each request of the page does, and what the page is then to show."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Literal, TypeAlias

import msgspec
import numpy as np

from sprouts.jobs.common.errors import InputError, StoppedError
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.diagrams.notation import list_text
from sprouts.jobs.diagrams.record import Record, read_move
from sprouts.jobs.diagrams.record_file import read_only_game
from sprouts.jobs.diagrams.writing import write_move
from sprouts.jobs.playing.match import Match, Terms, start_of
from sprouts.jobs.playing.paper import sketch_for
from sprouts.jobs.playing.words import BASES, hint_text, result_text
from sprouts.jobs.reporting.drawing.adding import Drawn, Stroke, add_routed, add_stroke
from sprouts.jobs.reporting.drawing.picture import PIXELS_PER_UNIT, from_pixels, to_pixels
from sprouts.jobs.reporting.drawing.reading import IllegalCurveError
from sprouts.jobs.reporting.drawing.relax import make_room
from sprouts.jobs.reporting.drawing.sketch import Sketch
from sprouts.jobs.reporting.viewer.view import Frame, View, Viewer, frame_of, last_curve
from sprouts.jobs.solving.targets import MAX_TEXT

MOST_STROKE_POINTS = 4_000
_Pixel: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
_Size: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=1e4)]
_Text: TypeAlias = Annotated[str, msgspec.Meta(max_length=MAX_TEXT)]


class _Request(msgspec.Struct, tag_field="do", tag=str.lower, forbid_unknown_fields=True):
    """`version` is that of the game which the page was showing."""

    version: int


class Draw(_Request):
    """A Stroke, in the picture's pixels."""

    points: Annotated[list[tuple[_Pixel, _Pixel]], msgspec.Meta(min_length=2, max_length=MOST_STROKE_POINTS)]
    radius: _Size
    reach: _Size


class Type(_Request):
    move: _Text


class Ask(_Request):
    what: Literal["answer", "hint", "undo"]


class Verdicts(_Request):
    shown: bool


class New(_Request):
    """`game` is a number of spots, or a record, which sets the play itself."""

    game: int | _Text
    misere: bool
    terms: Terms


Request: TypeAlias = Draw | Type | Ask | Verdicts | New


class Land(msgspec.Struct):
    spots: list[int]
    name: str
    value: str


class Reply(msgspec.Struct):
    """What comes of one request. `frames` lead up to the view's own. `where` is a refused curve's fault."""

    frames: list[Frame] = []
    refusal: str = ""
    where: tuple[float, float] | None = None
    hint: str = ""
    hint_move: str = ""
    hint_curve: Frame | None = None


class State(msgspec.Struct):
    """`game` and `version` count new games and changes. While it is `thinking`, more verdicts are to come."""

    game: int
    version: int
    view: View
    record: str
    turn: Literal["person", "solver", "over"]
    status: str
    can_undo: bool
    verdicts: bool
    thinking: bool
    lands: list[Land]
    terms: Terms
    reply: Reply


class Table:
    """For one thread at a time. A request that is refused changes nothing."""

    def __init__(self, match: Match) -> None:
        self.match, self.version, self._games, self._verdicts = match, 0, 0, False
        # On the solver's moves, by their numbers.
        self._remarks: dict[int, str] = {}
        self._lay_out()
        match.ponder()

    def handle(self, request: Request) -> Reply:
        if request.version != self.version:
            return Reply(refusal="that was not done, since the game had changed meanwhile")
        self.match.ponderer.pause()
        try:
            return self._handle(request)
        except IllegalCurveError as error:
            where = to_pixels(np.array(error.where))
            return Reply(refusal=str(error), where=(float(where.real), float(where.imag)))
        except (InputError, StoppedError) as error:
            return Reply(refusal=str(error))
        finally:
            self.match.ponder(with_values=self._verdicts)

    def state(self, reply: Reply) -> State:
        match = self.match
        record, winner = match.record, match.winner
        # This is read first, so that the page asks again if a verdict comes meanwhile.
        thinking = match.ponderer.has_verdicts_to_come and (self._verdicts or bool(winner))
        analysis = match.ponderer.analysis(record) if self._verdicts or winner else None
        names = {side: "the solver" if side == match.solver else "you" for side in ("I", "II") if match.solver}
        view = self._viewer.view(record, self.sketch, analysis, names, self._remarks)
        if not winner:  # Nobody has lost yet.
            view.summary, view.losing_step = "", None
        return State(
            game=self._games,
            version=self.version,
            view=view,
            record=str(record),
            turn="over" if winner else "solver" if match.is_solvers_turn else "person",
            status=_status(match),
            can_undo=match.undo_point is not None,
            verdicts=self._verdicts,
            thinking=thinking,
            lands=self._lands() if self._verdicts else [],
            terms=match.terms,
            reply=reply,
        )

    def _handle(self, request: Request) -> Reply:
        match, diagram = self.match, self.match.record.diagram
        match request:
            case Draw(points=points, radius=radius, reach=reach):
                match.require_persons_turn()
                path = from_pixels(np.array([complex(*point) for point in points]))
                stroke = Stroke(path, radius / PIXELS_PER_UNIT, reach / PIXELS_PER_UNIT)
                return self._play(add_stroke(self.sketch, diagram, stroke))
            case Type(move=move):
                match.require_persons_turn()
                return self._play(add_routed(self.sketch, diagram, read_move(diagram, move)))
            case Ask(what="answer"):
                if not match.is_solvers_turn:
                    raise InputError("it is not the solver's turn")
                curve, basis, _ = match.answer()
                reply = self._play(add_routed(self.sketch, diagram, curve, any_isolated=True))
                self._remarks[len(match.record.moves)] = BASES[basis]
                return reply
            case Ask(what="hint"):
                curve, _, wins = match.hint()
                curve, sketch = add_routed(self.sketch, diagram, curve, any_isolated=True)
                move = str(write_move(diagram, curve))
                return Reply(hint=hint_text(move, wins), hint_move=move, hint_curve=last_curve(sketch))
            case Ask(what="undo"):
                match.undo()
                self._remarks = {
                    number: text for number, text in self._remarks.items() if number <= len(match.record.moves)
                }
                self._change(self.sketch.part(match.record.diagram))
            case Verdicts(shown=shown):
                self._verdicts = shown
            case New(game=game, misere=misere, terms=terms):
                match.begin(_record_of(game, misere), terms)
                self._lay_out()
        return Reply()

    def _lay_out(self) -> None:
        self._games, self._remarks = self._games + 1, {}
        self._change(sketch_for(self.match.record))

    def _play(self, drawn: Drawn) -> Reply:
        *frames, last = make_room(drawn.sketch)
        self.match.play(drawn.curve)
        self._change(last)
        return Reply([frame_of(frame) for frame in frames])

    def _change(self, sketch: Sketch) -> None:
        self.sketch, self.version, self._viewer = sketch, self.version + 1, Viewer()

    def _lands(self) -> list[Land]:
        found = []
        for land in self.match.record.diagram.lands():
            spots = frozenset().union(*map(land.alive_in, range(len(land.regions))))
            value = self.match.ponderer.values.get(land.position.text)
            found.append(Land(sorted(spots), list_text(spots), "?" if value is None else f"*{value}"))
        return sorted(found, key=lambda land: land.spots)


def _status(match: Match) -> str:
    if match.winner:
        return result_text(match.winner, match.solver)
    if match.is_solvers_turn:
        return "The solver is thinking…"
    turn = "Your move" if match.solver else f"Player {match.to_move} to move"
    return f"{turn}." if len(match.record.moves) > 1 else f"{turn}: draw a curve."


def _record_of(game: int | str, misere: bool) -> Record:
    if isinstance(game, int):
        return start_of(game, Rules(misere=misere))
    return replace(read_only_game(game.removeprefix("\ufeff").splitlines(), Rules()), winner=None)
