"""What jobs give back."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from sprouts.cluster.common.protocol import Amount, Count
from sprouts.cluster.coordinator.goal import Answer
from sprouts.cluster.store.records import checked
from sprouts.cluster.store.sources import UncheckedSources
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.common.units import printable, show_size, show_time
from sprouts.jobs.diagrams.writing import move_to
from sprouts.jobs.formats.text_facts import wins_shown
from sprouts.jobs.solving.targets import Target
from sprouts.solver_core.spelling import printed

LIVE_STATES = ("starting", "running")
# The fields of a result that have a twin for misère play.
_OF_EACH_PLAY = ("outcome", "nimber", "winning_move", "cost")


@dataclass(frozen=True)
class Result:
    """One target's answer. `outcome` is for the player to move: win, loss, draw or unknown.

    `winning_move` is the position to move to. For a start or a record, `move` is that move in the players' notation.
    While `nimber` is unknown, `ruled_out` has the values that it is proved not to have.
    `unchecked_sources` numbers the imports that it may rest on and that nothing has checked.
    `expansions` are those of this call, and `cost` those that proving the result took, whenever that was.
    A member of a `family` has the values of its `variables`. If both plays were asked for, the fields that begin with
    `misere_` are of misère play, and the others of normal play.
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
    cost: int | None = None
    family: str | None = None
    variables: dict[str, int] = field(default_factory=dict, hash=False)
    misere_outcome: str | None = None
    misere_nimber: int | None = None
    misere_winning_move: str | None = None
    misere_cost: int | None = None

    @property
    def nimbers(self) -> str:
        """Those of both plays as players write them, like `0^4`, with `?` for one that is not known."""
        return "^".join("?" if value is None else str(value) for value in (self.nimber, self.misere_nimber))

    def updated(self, later: Result) -> Result:
        """With what a later try at the target has found, in either of the plays that were asked for."""
        if not (self.expansions or self.seconds or self.misere_outcome):
            return later
        changes: dict[str, Any] = {"expansions": self.expansions + later.expansions}
        changes["seconds"] = round(self.seconds + later.seconds, 4)
        if not self.misere_outcome:
            return replace(later, **changes)
        changes["unchecked_sources"] = sorted({*self.unchecked_sources, *later.unchecked_sources})
        for name in _OF_EACH_PLAY:
            changes[f"misere_{name}"] = getattr(later, name) if later.misere else getattr(self, f"misere_{name}")
        return replace(self if later.misere else later, **changes)

    @staticmethod
    def of(
        target: Target,
        rules: Rules,
        answer: Answer,
        unchecked: UncheckedSources | None = None,
        expansions: int = 0,
        seconds: float = 0.0,
        cost: int | None = None,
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
            cost=None if answer.outcome == "unknown" else cost,
            family=target.family,
            variables=target.variables or {},
            misere_outcome="unknown" if target.is_misere is False else None,
            misere_nimber=None,
            misere_winning_move=None,
            misere_cost=None,
        )
        return result


@dataclass(frozen=True)
class Solution:
    """A result for each target, in order. A run that is not `finished` was stopped and can be resumed.

    If it was stopped while a long list of targets was still being read, there are no results. A `solve` has then made
    no run, and `run` is 0. `nimber` says whether the run was asked for nimbers.
    """

    run: int
    finished: bool
    results: list[Result]
    nimber: bool = False


@dataclass(frozen=True)
class WorkerProgress:
    host: str
    threads: Count
    expansions: Count
    memory: Count
    # As in a tree's `workers`.
    number: Count = 0
    # How many times its table has been full, and has dropped entries.
    evictions: Count = 0


@dataclass(frozen=True)
class Sitting:
    """How one sitting of a run was made. `workers`, `threads` and `memory` are the most that it had, in all.

    `networks` says for each play where its network came from. `generations` are those that the sitting has added.
    `cpu_seconds` is the time of the workers and the learner.
    """

    # Seconds since the epoch.
    began: Amount
    version: str
    build: str
    seed: Count
    learn: bool
    on_ray: bool
    networks: dict[str, str] = field(default_factory=dict)
    generations: Count = 0
    workers: Count = 0
    threads: Count = 0
    memory: Count = 0
    seconds: Amount = 0.0
    cpu_seconds: Amount = 0.0
    expansions: Count = 0

    def __str__(self) -> str:
        words = [f"version {self.version}", f"build {self.build}", f"seed {self.seed}"]
        if self.workers:
            words += [f"Ray workers {self.workers}"] if self.on_ray else []
            words += [f"threads {self.threads}", f"memory {show_size(self.memory)}"]
        words += [f"{play} network: {origin}" for play, origin in self.networks.items()]
        words += [f"generations learned {self.generations}" if self.learn else "no learning"] if self.networks else []
        words += [f"{self.expansions:,} expansions in {show_time(self.seconds)}"]
        return printable("; ".join(words))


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
    # Oldest first. Versions 0.1 and 0.2 recorded none.
    sittings: list[Sitting] = field(default_factory=list)

    @staticmethod
    def from_saved(saved: dict[str, Any]) -> Progress:
        # Version 0.2 saved ranges for which there was no evidence.
        return checked(saved if "least_work_left" in saved else {**saved, "work_left": None}, Progress)
