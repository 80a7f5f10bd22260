"""What jobs give back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from sprouts.cluster.common.protocol import Amount, Count
from sprouts.cluster.coordinator.goal import Answer
from sprouts.cluster.store.records import checked
from sprouts.cluster.store.sources import UncheckedSources
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.diagrams.writing import move_to
from sprouts.jobs.formats.text_facts import wins_shown
from sprouts.jobs.solving.targets import Target
from sprouts.solver_core.spelling import printed

LIVE_STATES = ("starting", "running")


@dataclass(frozen=True)
class Result:
    """One target's answer. `outcome` is for the player to move: win, loss, draw or unknown.

    `winning_move` is the position to move to. For a start or a record, `move` is that move in the players' notation.
    While `nimber` is unknown, `ruled_out` has the values that it is proved not to have.
    `unchecked_sources` numbers the imports that it may rest on and that nothing has checked.
    """

    target: str
    position: str
    game: str
    misere: bool
    surface: int
    outcome: str
    nimber: int | None
    winning_move: str | None
    expansions: int
    seconds: float
    crossbars: int | None = None
    move: str | None = None
    unchecked_sources: list[int] = field(default_factory=list, hash=False)
    ruled_out: list[int] = field(default_factory=list, hash=False)

    @staticmethod
    def of(
        target: Target,
        rules: Rules,
        answer: Answer,
        unchecked: UncheckedSources | None = None,
        expansions: int = 0,
        seconds: float = 0.0,
    ) -> Result:
        """`unchecked` may be left out only if the answer is unknown."""
        assert unchecked or answer.outcome == "unknown"
        child, move = answer.winning_move, None
        marks: list[int] = []
        if unchecked and unchecked.suspicions:
            wins = wins_shown(rules.game == "choice", answer.outcome, answer.nimber, answer.ruled_out)
            marks, child = unchecked.behind_result(target.position, wins, child, answer.alike)
        if child and target.record:
            move, child = move_to(target.record.diagram, child.text)
        # The constructor of a frozen dataclass would take a third of a query's time.
        result = object.__new__(Result)
        vars(result).update(
            target=target.text,
            position=printed(target.position.text),
            game=rules.game,
            misere=target.own_rules(rules).misere,
            surface=target.surface_under(rules),
            outcome=answer.outcome,
            nimber=answer.nimber,
            winning_move=printed(child.text) if child else None,
            expansions=expansions,
            seconds=round(seconds, 4),
            crossbars=rules.start_crossbars,
            move=str(move) if move else None,
            unchecked_sources=marks,
            ruled_out=list(answer.ruled_out),
        )
        return result


@dataclass(frozen=True)
class Solution:
    """A result for each target, in order. A run that is not `finished` was stopped and can be resumed.

    If it was stopped while a long list of targets was still being read, there are no results. A `solve` has then made
    no run, and `run` is 0.
    """

    run: int
    finished: bool
    results: list[Result]


@dataclass(frozen=True)
class WorkerProgress:
    host: str
    threads: Count
    expansions: Count
    memory: Count
    # As in a tree's `workers`.
    number: Count = 0


@dataclass(frozen=True)
class Progress:
    """A run. `seconds` and `expansions` are totals over all its sittings.

    `state` is starting (it has no worker yet), running, finished, stopped, failed, or interrupted if it was killed.
    `target` probably still needs `least_work_left` expansions or more. `work_left` is the least and the most, only
    where the costs of smaller starts allow an estimate.
    """

    run: Count
    state: str
    title: str
    rules: Rules
    targets: Count
    targets_done: Count = 0
    target: str = ""
    seconds: Amount = 0.0
    expansions: Count = 0
    expansions_per_second: Amount = 0.0
    facts_stored: Count = 0
    moves_settled: Count = 0
    moves: Count = 0
    workers: list[WorkerProgress] = field(default_factory=list)
    # Seconds since the epoch.
    last_save: Amount = 0.0
    command: str = "solve"
    sitting_seconds: Amount = 0.0
    sitting_expansions: Count = 0
    work_left: tuple[Count, Count] | None = None
    target_limit: Amount | None = None
    # If it has several. Otherwise the one is in `rules`.
    surfaces: list[int] = field(default_factory=list)
    # The store that it was run in, if it came with an import.
    imported_from: str | None = None
    least_work_left: Count | None = None

    @staticmethod
    def from_saved(saved: dict[str, Any]) -> Progress:
        # Version 0.2 saved ranges for which there was no evidence.
        return checked(saved if "least_work_left" in saved else {**saved, "work_left": None}, Progress)
