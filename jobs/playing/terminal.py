"""A game in lines of text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.diagrams.notation import list_text
from sprouts.jobs.diagrams.record import read_move
from sprouts.jobs.diagrams.writing import write_move
from sprouts.jobs.playing.choosing import Basis
from sprouts.jobs.playing.match import Match
from sprouts.jobs.playing.words import BASES, hint_text, result_text
from sprouts.jobs.reporting.viewer.words import losing_text
from sprouts.jobs.solving.targets import MAX_TEXT
from sprouts.solver_core import Flag

HELP = "Type a move, such as 1({new})2, or just 1-2; or one of hint, undo, show and quit."


@dataclass(frozen=True)
class PlayEvent:
    """Something to tell the player, in `text`. `record` is the game after it. An `answer` is the solver's `move`."""

    kind: Literal["address", "note", "move", "answer", "hint", "refusal", "end"]
    text: str
    record: str
    move: str | None = None
    basis: Basis | None = None
    winner: str | None = None

    def __str__(self) -> str:
        return f"{self.move} {self.text}".strip() if self.kind in ("move", "answer") else self.text


def play_lines(match: Match, lines: Iterable[str], tell: Callable[[PlayEvent], None], stop: Flag) -> None:
    """Until the game or the lines end. A line is read only when it is a person's turn."""
    waiting = iter(lines)
    tell(PlayEvent("note", f"{match.record}. {_help(match)}", str(match.record)))
    while not match.winner and not stop.is_set():
        if match.is_solvers_turn:
            curve, basis, _ = match.answer()
            match.play(curve)
            tell(PlayEvent("answer", f"({BASES[basis]})", str(match.record), match.record.moves[-1], basis))
            continue
        match.ponder()
        line = next(waiting, "quit")
        typed = line.partition("#")[0].strip()
        if typed.lower() in ("quit", "exit"):
            return
        try:
            if len(line) > MAX_TEXT:
                raise InputError("the line is over the limit of 64 KiB of text")
            if typed:
                tell(_obey(match, typed))
        except InputError as error:
            tell(PlayEvent("refusal", str(error), str(match.record)))
    if match.winner:
        text = f"{result_text(match.winner, match.solver)} {losing_text(match.review())}"
        tell(PlayEvent("end", text.strip(), str(match.record), winner=match.winner))


def _obey(match: Match, typed: str) -> PlayEvent:
    command = typed.lower()
    if command == "hint":
        curve, basis, wins = match.hint()
        move = str(write_move(match.record.diagram, curve))
        return PlayEvent("hint", hint_text(move, wins), str(match.record), move, basis)
    if command == "undo":
        match.undo()
    if command in ("undo", "show"):
        return PlayEvent("note", "\n".join([str(match.record), *_regions(match)]), str(match.record))
    if command in ("help", "?"):
        return PlayEvent("note", _help(match), str(match.record))
    match.play(read_move(match.record.diagram, typed))
    return PlayEvent("move", "", str(match.record), match.record.moves[-1])


def _help(match: Match) -> str:
    return HELP.format(new=match.record.diagram.new_spot)


def _regions(match: Match) -> list[str]:
    """The live spots of each region that has a move, by their lives."""
    diagram, lines = match.record.diagram, []
    for spots in map(diagram.alive_in, range(len(diagram.regions))):
        if sum(diagram.lives[spot] for spot in spots) > 1:
            groups = {lives: frozenset(spot for spot in spots if diagram.lives[spot] == lives) for lives in (3, 2, 1)}
            parts = (
                f"{list_text(own)} with {lives} {'lives' if lives > 1 else 'life'}"
                for lives, own in groups.items()
                if own
            )
            lines.append(f"  a region: {'; '.join(parts)}")
    return lines
