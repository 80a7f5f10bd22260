"""All that the page shows of a game. The page knows no rules, so it is told the lives, the words and the curves."""

from __future__ import annotations

from collections.abc import Mapping

import msgspec

from sprouts.jobs.diagrams.record import Record, read_move
from sprouts.jobs.reporting.drawing.adding import add_routed
from sprouts.jobs.reporting.drawing.picture import picture_of
from sprouts.jobs.reporting.drawing.reading import xy
from sprouts.jobs.reporting.drawing.sketch import Points, Sketch
from sprouts.jobs.reporting.viewer.words import losing_move, losing_text, name_of, standing_text, verdict_text
from sprouts.jobs.solving.analyse import PLAYERS, GameAnalysis


class Frame(msgspec.Struct):
    """A Picture, with x and y in turn. Move n has the edges 2n - 2 and 2n - 1."""

    spots: list[float]
    edges: list[list[float]]


class Step(msgspec.Struct):
    """The paper after a move, or at the start. `better` is the curve that would have kept a win."""

    move: str
    player: str
    lives: tuple[int, ...]
    text: str
    remark: str = ""
    winner: str = ""
    mistake: bool = False
    better: Frame | None = None


class View(msgspec.Struct):
    """Every step is a part of the last one's frame, so that nothing moves between them."""

    heading: str
    misere: bool
    frame: Frame
    steps: list[Step]
    summary: str
    losing_step: int | None


def frame_of(sketch: Sketch) -> Frame:
    spots, edges = picture_of(sketch)
    return Frame(_numbers(spots), [_numbers(edge) for edge in edges])


def last_curve(sketch: Sketch) -> Frame:
    frame = frame_of(sketch)
    return Frame(frame.spots[-2:], frame.edges[-2:])


class Viewer:
    """For one sketch. It keeps the curves that it has routed."""

    def __init__(self) -> None:
        self._better: dict[int, Frame] = {}

    def view(
        self,
        record: Record,
        sketch: Sketch,
        game: GameAnalysis | None,
        names: Mapping[str, str] = {},
        remarks: Mapping[int, str] = {},
    ) -> View:
        """With no `game`, it gives no verdict away. `remarks` are on moves, by their numbers."""
        rule = f"Whoever makes the last move {'loses' if record.misere else 'wins'}."
        steps = [Step(record.opening, "", record.diagrams[0].lives[1:], f"The start. {rule}")]
        for number, move in enumerate(record.moves, 1):
            side, remark = PLAYERS[(number - 1) % 2], remarks.get(number, "")
            text = f"Move {number}: {name_of(side, names)} played {move}{f' ({remark})' if remark else ''}."
            steps.append(Step(move, _brief(side, names), record.diagrams[number].lives[1:], text, remark))
        spots = len(record.diagrams[0].spots)
        play = "misère" if record.misere else "normal play"
        view = View(f"{spots} spot{'s' * (spots > 1)}, {play}", record.misere, frame_of(sketch), steps, "", None)
        if game is None:
            return view
        steps[0].text += f" {standing_text(game.winner, names)}"
        steps[0].winner = _brief(game.winner, names)
        for step, verdict in zip(steps[1:], game.moves, strict=True):
            step.text += f" {verdict_text(verdict, names, is_over=not record.diagrams[verdict.number].position.lives)}"
            step.winner, step.mistake = _brief(verdict.winner, names), bool(verdict.mistake)
            step.remark = {True: "mistake", False: step.remark, None: step.remark or "not judged"}[verdict.mistake]
            if verdict.better:
                step.better = self._better_curve(record, sketch, verdict.number, verdict.better)
        view.summary = losing_text(game)
        view.losing_step = losing.number if (losing := losing_move(game)) else None
        return view

    def _better_curve(self, record: Record, sketch: Sketch, number: int, move: str) -> Frame:
        if number not in self._better:
            diagram = record.diagrams[number - 1]
            self._better[number] = last_curve(
                add_routed(sketch.part(diagram), diagram, read_move(diagram, move)).sketch
            )
        return self._better[number]


def _brief(side: str | None, names: Mapping[str, str]) -> str:
    return names.get(side, side).removeprefix("the ") if side else "?"


def _numbers(points: Points) -> list[float]:
    numbers: list[float] = xy(points).ravel().round(2).tolist()
    return numbers
