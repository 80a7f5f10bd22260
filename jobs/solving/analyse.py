"""Judges each move of a recorded game."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sprouts.cluster.store import RunTable
from sprouts.cluster.store.snapshots import open_with_snapshots
from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.settings import Resources, Rules, StorePath, store_path
from sprouts.jobs.common.units import shorten
from sprouts.jobs.diagrams.diagram import PLANE_SPROUTS
from sprouts.jobs.diagrams.record import Record
from sprouts.jobs.diagrams.record_file import read_only_game
from sprouts.jobs.diagrams.record_text import is_record
from sprouts.jobs.diagrams.writing import move_to
from sprouts.jobs.solving.job import Job
from sprouts.jobs.solving.results import Progress
from sprouts.jobs.solving.run import Run
from sprouts.jobs.solving.targets import MAX_TEXT, STANDARD_INPUT, Target, numbered_lines, read_record_target
from sprouts.solver_core.spelling import printed

PLAYERS = ("I", "II")


@dataclass(frozen=True)
class Verdict:
    """One move, the first being number 1. `position` is after it, and `outcome` is for the player who then moves.

    A `mistake` throws a win away, and `better` is a move that keeps it. `player` made the move, and `winner` wins after
    it with best play: each is I or II. What a stop left unknown is None.
    """

    number: int
    move: str
    position: str
    outcome: str
    mistake: bool | None
    better: str | None
    player: str
    winner: str | None
    unchecked_sources: list[int] = field(default_factory=list, hash=False)


@dataclass(frozen=True)
class GameAnalysis:
    """`start` is like `14+`. `winner` wins from there with best play, and `result` is the winner on the record."""

    start: str
    names: str
    winner: str | None
    result: str | None
    finished: bool
    moves: list[Verdict]
    unchecked_sources: list[int] = field(default_factory=list, hash=False)


def judge(
    record: Record,
    resources: Resources,
    seed: int,
    db: StorePath,
    should_stop: Callable[[], bool],
    on_progress: Callable[[Progress], None] | None,
) -> GameAnalysis:
    """Solves the positions from the last to the first, so that a stop leaves only the opening unknown."""
    targets = [Target.of(diagram.position) for diagram in record.diagrams]
    targets[-1] = targets[-1]._replace(text=str(record), record=record)  # This names the run.
    job = Job(targets[::-1], Rules(misere=record.misere), nimber=False, seed=seed, command="analyse")
    job.check(resources)
    outcomes: list[str] = []
    marks: list[list[int]] = []
    better: dict[int, str] = {}
    with (
        open_with_snapshots(store_path(db), None) as store,
        Run(store, job.number_in(RunTable(store)), job, resources, should_stop, on_progress) as run,
    ):
        for count in reversed(range(len(targets))):
            if outcomes[-1:] == ["loss"]:  # The move that was played wins, so there is nothing to search for.
                outcomes.append("win")
                marks.append(marks[-1])
                run.targets_done += 1
                continue
            result = run.solve(targets[count])
            if result.outcome == "unknown":
                result = run.recall(targets[count])
            outcomes.append(result.outcome)
            marks.append(result.unchecked_sources)
            if result.winning_move and count < len(record.moves):
                child = PLANE_SPROUTS.read(result.winning_move).text
                better[count + 1] = str(move_to(record.diagrams[count], child).move)
    outcomes.reverse()
    marks.reverse()
    return analysis_of(record, outcomes, better, marks, finished=not run.stopped)


def analysis_of(
    record: Record, outcomes: list[str], better: dict[int, str], marks: list[list[int]], finished: bool
) -> GameAnalysis:
    """`outcomes` and their unchecked sources, `marks`, are for each diagram. `better` is by the number of the move."""
    verdicts = [
        Verdict(
            number=number,
            move=move,
            position=printed(record.diagrams[number].position.text),
            outcome=outcomes[number],
            mistake=_is_mistake(outcomes[number - 1], outcomes[number]),
            better=better.get(number),
            player=PLAYERS[(number - 1) % 2],
            winner=_winner(number, outcomes[number]),
            unchecked_sources=sorted({*marks[number - 1], *marks[number]}),
        )
        for number, move in enumerate(record.moves, 1)
    ]
    winner = _winner(0, outcomes[0])
    return GameAnalysis(record.opening, record.names, winner, record.winner, finished, verdicts, marks[0])


def _is_mistake(before: str, after: str) -> bool | None:
    """A mistake goes from a win for the mover to a win for the opponent."""
    if "loss" in (before, after):
        return False
    return None if "unknown" in (before, after) else True


def _winner(moves_made: int, outcome: str) -> str | None:
    return None if outcome == "unknown" else PLAYERS[(moves_made + (outcome == "loss")) % 2]


def read_game(game: str | os.PathLike[str], rules: Rules) -> Record:
    """From the file of that name, from standard input for `-`, or else from the text itself."""
    text = os.fspath(game)
    if isinstance(game, str) and not is_file(text):
        if not is_record(text):
            raise InputError(f"{shorten(text)!r} is neither a file nor a game record, such as '3+ 1(4)2 1(5)3'")
        return read_record_target(text, rules)
    name = "standard input" if Path(text) == STANDARD_INPUT else text
    lines, size = [], 0
    for _, line in numbered_lines(Path(text), name):
        if (size := size + len(line) + 1) > MAX_TEXT:
            raise InputError(f"{name}: over the limit of 64 KiB of text")
        lines.append(line)
    try:
        return read_only_game(lines, rules)
    except InputError as error:
        raise InputError(f"{name}, {error}") from error


def is_file(text: str) -> bool:
    # Path.exists would raise an error for a record that is too long to be a name.
    return Path(text) == STANDARD_INPUT or os.path.exists(text)  # noqa: PTH110
