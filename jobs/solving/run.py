"""One sitting of a run: it solves the targets that it is handed, with saves and progress on a clock."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from sprouts import __version__
from sprouts.cluster.attempt import Attempt
from sprouts.cluster.common.errors import StoreError
from sprouts.cluster.common.protocol import Setup
from sprouts.cluster.common.resources import default_memory
from sprouts.cluster.coordinator.goal import Answer
from sprouts.cluster.coordinator.steering import Wish
from sprouts.cluster.driver import Driver
from sprouts.cluster.store import FactTable, RunTable, Store, steering
from sprouts.cluster.store.files.checkpoint import Checkpoint
from sprouts.cluster.store.records import FACTS
from sprouts.cluster.store.sources import UncheckedSources
from sprouts.cluster.workers.pool import LocalPool, Pool
from sprouts.jobs.common.audit import Audit
from sprouts.jobs.common.run_network import RunNetwork
from sprouts.jobs.common.settings import Resources, Rules
from sprouts.jobs.common.stopping import preparation_check
from sprouts.jobs.common.watch import PROGRESS_SECONDS
from sprouts.jobs.solving.choice import Retrograde
from sprouts.jobs.solving.history import Costs, RunHistory
from sprouts.jobs.solving.job import Job
from sprouts.jobs.solving.query import Knowledge, recall_each
from sprouts.jobs.solving.results import LIVE_STATES, Progress, Result, Sitting, WorkerProgress
from sprouts.jobs.solving.targets import Target
from sprouts.jobs.solving.work_left import Evidence, WorkLeft, evidence_in, work_spent
from sprouts.solver_core import ConflictError, version
from sprouts.solver_core.games import shared_game

SAVE_SECONDS = 2.0
NETWORK_SAVE_SECONDS = 60.0
# Waiting for the disk is most of a tiny run. So one that nobody watches is first saved at this age, or at its end.
FIRST_SAVE_SECONDS = 0.05
# The rate shown is over this many of the latest readings.
RATE_READINGS = 40


class Try(NamedTuple):
    """A target, for at most this long. `place` comes back with its result."""

    place: int
    target: Target
    seconds: float


class Tried(NamedTuple):
    place: int
    result: Result
    is_done: bool


class _Open(NamedTuple):
    """A try that has begun, what its target had cost by then, and the expansions that have been charged since."""

    asked: Try
    earlier_cost: int
    charged: int = 0


class _Reading(NamedTuple):
    time: float
    expansions: int


class Run:
    """Use it in a `with` block, which saves the run however it ends. The caller chooses the targets' order.

    It takes up the steering that is posted to its store, or to its `snapshot`.
    """

    def __init__(
        self,
        store: Store,
        number: int,
        job: Job,
        resources: Resources,
        should_stop: Callable[[], bool],
        on_progress: Callable[[Progress], None] | None,
        snapshot: Path | None = None,
    ) -> None:
        self.number, self.target_limit = number, job.target_limit
        # Whether targets are solved for their nimbers. A session changes it between calls.
        self.nimber = job.nimber
        self.stopped = False
        self.targets_done = 0
        self._store, self._job, self._resources = store, job, resources
        self._should_stop, self._on_progress = should_stop, on_progress
        self._check_stop = preparation_check(should_stop)
        self._runs, self._knowledge = RunTable(store), Knowledge(store, job.rules, self._check_stop)
        self._mailboxes = [store.path, *([snapshot] if snapshot else [])]
        self._history = RunHistory(self._runs, number)
        self._open: dict[Attempt, _Open] = {}
        # `_sitting` has the totals of the engines before this one.
        self._sitting = Sitting(time.time(), __version__, version(), int(job.seed), job.learn, resources.uses_ray)
        earlier = self._runs.progress_of(number)
        self._earlier_sittings = Progress.from_saved(earlier).sittings if earlier else []
        self._checkpoints: dict[Rules, Checkpoint] = {}
        self._audit = Audit()
        self._networks: dict[Rules, RunNetwork] = {}
        # The oldest open target, or else the last to end, and what the store says of its cost.
        self._leader: Target | None = None
        self._evidence: Evidence | None = None
        self._take_up(job.rules)
        self._began = time.monotonic()
        self._next_save = self._next_report = self._began
        self._next_network_save = self._began + NETWORK_SAVE_SECONDS
        self._first_save = self._began + (0 if on_progress else FIRST_SAVE_SECONDS)
        self._readings = deque([_Reading(self._began, 0)], RATE_READINGS)
        self._progress = Progress(
            number,
            "starting",
            job.title,
            job.rules,
            len(job.targets),
            command=job.command,
            target_limit=job.target_limit,
            surfaces=list(job.surfaces),
        )

    def __enter__(self) -> Run:
        self._mark_dead_runs()
        # A network's file must be in the store before the run can be resumed.
        if self._job.network and self._job.network.network:
            self._network()
        self._follow_steering()
        if self._on_progress:
            self._save("starting")
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with closing(self._engine), closing(self._audit):
            if error is None:
                self._save("stopped" if self.stopped else "finished")
                self._save_network()
                if not self.stopped:
                    self._tidy_up()
                self._report()
                return
            # After a contradiction, any fact that waits to be committed may be the false one.
            if isinstance(error, ConflictError):
                self._table.discard()
                for checkpoint in self._checkpoints.values():
                    checkpoint.remove()
            with suppress(StoreError, ConflictError):
                self._save("stopped" if isinstance(error, KeyboardInterrupt | SystemExit) else "failed")
                self._save_network()

    def solve(self, target: Target) -> Result:
        """If the run is stopped first, this gives what is known so far, and `stopped` is true from then on."""
        ended = list(self.attempt([Try(0, target, math.inf)]))
        return ended[0].result if ended else Result.of(target, self._job.rules, Answer())

    def attempt(self, tries: Iterable[Try]) -> Iterator[Tried]:
        """Takes each try when there is room for it, several at once on a cluster. A stop leaves the rest untaken."""
        # A job may have both plays, and an engine knows only one play.
        for rules, alike in groupby(tries, lambda each: each.target.own_rules(self._job.rules)):
            self.stopped |= self._engine.halted
            if self.stopped:
                return
            self._turn_to(rules)
            for attempt in self._engine.solve(self._attempts(alike), self._keep_searching):
                self._charge()
                (place, target, _), earlier_cost, _ = self._open.pop(attempt)
                self._show_leader()
                answer = attempt.answer
                self.targets_done += answer.complete
                self.stopped |= not answer.complete and (self._engine.halted or self._should_stop())
                cost = earlier_cost + attempt.expansions
                result = Result.of(target, rules, answer, self._unchecked, attempt.expansions, attempt.seconds, cost)
                yield Tried(place, result, answer.complete)
            self.stopped |= self._engine.halted and next(alike, None) is not None

    def has_facts(self) -> bool:
        return any(self._store.count(name) for name in self._store.names() if name.startswith(FACTS))

    def look_up(self, target: Target) -> tuple[Result, bool]:
        """The result from the committed facts alone, and whether the target is done."""
        result, is_done = self._knowledge.look_up(target, self.nimber)
        self.targets_done += is_done
        return result, is_done

    def recall(self, target: Target) -> Result:
        """The outcome and the nimber, as far as they are stored. This works after a stop too."""
        self._turn_to(target.own_rules(self._job.rules))
        (answer,) = recall_each(self._rules, self._table, [target.position], with_moves=False)
        return Result.of(target, self._rules, answer, self._unchecked)

    def keep_going(self) -> bool:
        """Saves and reports progress when they are due. Call it often."""
        now, state = time.monotonic(), self._live_state()
        if now >= self._first_save and (now >= self._next_save or state != self._progress.state):
            self._follow_steering()
            self._save(state)
        if self._audit.is_due() and isinstance(self._engine, Driver) and self._engine.sample[1]:
            (host, kept), self._engine.sample = self._engine.sample, ("", b"")
            self._audit.begin(self._rules, kept, host)
        if now >= self._next_network_save:
            self._save_network()
        if time.monotonic() >= self._next_report:
            self._report()
        return not self._should_stop()

    def save_new_facts(self) -> None:
        """For a caller that is about to leave the run idle."""
        if self._table.waiting:
            self._save(self._live_state())

    def _attempts(self, tries: Iterable[Try]) -> Iterator[Attempt]:
        for each in tries:
            if self.stopped or not self.keep_going():
                self.stopped = True
                return
            attempt = Attempt(each.target.position, self.nimber, each.seconds)
            self._open[attempt] = _Open(each, self._costs.of([attempt.position])[0] or 0)
            self._show_leader()
            yield attempt

    def _show_leader(self) -> None:
        if self._open:
            oldest = next(iter(self._open.values())).asked
            if oldest.target is not self._leader:
                self._leader, self._evidence = oldest.target, None
                self._progress = replace(self._progress, target=oldest.target.label)

    def _charge(self) -> None:
        for attempt, each in self._open.items():
            if spent := attempt.expansions - each.charged:
                self._history.charge(attempt.position, self._rules.misere, spent)
                self._costs.record(attempt.position, each.earlier_cost + attempt.expansions)
                self._open[attempt] = each._replace(charged=attempt.expansions)
                if self._rules in self._networks:
                    self._network().note_target(attempt.position.text)

    def _turn_to(self, rules: Rules) -> None:
        if rules != self._rules:
            self._table.commit()
            self._save_network()
            self._sitting = self._measure_sitting()
            self._engine.close()
            self._take_up(rules)
            self._follow_steering()

    def _take_up(self, rules: Rules) -> None:
        self._rules, self._wants_workers = rules, False
        self._marks: list[steering.Mark] = []
        resources = self._resources
        self._game = shared_game(rules.game, rules.misere)
        self._table = FactTable(self._store, rules.game, rules.misere)
        self._unchecked, self._costs = UncheckedSources(self._table), Costs(self._table)
        self._engine: Driver | Retrograde
        if rules.game == "choice":
            self._engine = Retrograde(self._game, self._table, resources.memory or default_memory())
        else:
            self._engine = Driver(self._game, self._table, self._open_pool, None, self._check_stop, run=self.number)
            self._checkpoints[rules] = self._engine.checkpoint

    def _open_pool(self) -> Pool:
        rules, resources, job = self._rules, self._resources, self._job
        setup = Setup(rules.game, rules.misere, int(job.seed), resources.threads, resources.memory, learns=job.learn)
        return open_pool(setup, resources, self._network().begin())

    def _network(self) -> RunNetwork:
        """It is chosen only when a search needs it."""
        rules = self._rules
        if rules not in self._networks:
            self._networks[rules] = RunNetwork(self._store.path, rules, self.number, self._job.network)
            self._sitting.networks["misere" if rules.misere else "normal"] = self._networks[rules].origin
        return self._networks[rules]

    def _tidy_up(self) -> None:
        for network in self._networks.values():
            network.finish()
        for checkpoint in self._checkpoints.values():
            checkpoint.remove(self.number)

    def _save_network(self) -> None:
        if isinstance(self._engine, Driver) and self._engine.trained:
            self._network().save(self._engine.trained)
        self._next_network_save = time.monotonic() + NETWORK_SAVE_SECONDS

    @property
    def _expansions(self) -> int:
        return self._sitting.expansions + self._engine.expansions

    def _keep_searching(self) -> bool:
        """The engine calls this only when the store is not enough, and before it starts its workers."""
        self._wants_workers = True
        return self.keep_going()

    def _live_state(self) -> str:
        """A run is `starting` until it has a worker, or is getting on without one."""
        if isinstance(self._engine, Retrograde) or self._engine.members:
            return "running"
        return "running" if self.targets_done and not self._wants_workers else "starting"

    def _follow_steering(self) -> None:
        for folder in self._mailboxes:
            steering.collect(self._store, folder)
        marks = steering.marks(self._store, self.number)
        if marks != self._marks and isinstance(self._engine, Driver):
            self._marks = marks
            self._engine.steer([Wish(list(map(self._game.read, line)), preferred) for line, preferred in marks])

    def _save(self, state: str) -> None:
        def record() -> None:
            self._progress = replace(measured, state=state, facts_stored=self._table.count(), last_save=time.time())
            self._runs.save_progress(self.number, msgspec.to_builtins(self._progress))
            self._history.save(self._progress)

        self._store.clear_dead_readers()
        self._charge()
        measured = self._measure()
        self._table.commit(then=record)
        self._next_save = time.monotonic() + SAVE_SECONDS

    def _report(self) -> None:
        self._next_report = time.monotonic() + PROGRESS_SECONDS
        self._readings.append(_Reading(time.monotonic(), self._expansions))
        if self._on_progress:
            self._on_progress(self._measure())

    def _measure(self) -> Progress:
        now, engine, oldest = time.monotonic(), self._engine, self._readings[0]
        moves_settled, moves = engine.moves_settled()
        earlier, members, left = self._history.earlier, engine.members.items(), self._work_left()
        return replace(
            self._progress,
            # A line of play finds its targets as it goes.
            targets=max(len(self._job.targets), self.targets_done + self.stopped),
            targets_done=self.targets_done,
            seconds=round(earlier.seconds + now - self._began, 3),
            expansions=earlier.expansions + self._expansions,
            sitting_seconds=round(now - self._began, 3),
            sitting_expansions=self._expansions,
            work_left=left.range,
            least_work_left=left.least,
            expansions_per_second=round((self._expansions - oldest.expansions) / max(now - oldest.time, 1e-6), 1),
            moves_settled=moves_settled,
            moves=moves,
            workers=[
                WorkerProgress(
                    each.hello.host, each.hello.threads, each.expansions, each.memory, number, each.evictions
                )
                for number, each in members
            ],
            sittings=[*self._earlier_sittings, self._measure_sitting()],
        )

    def _measure_sitting(self) -> Sitting:
        sitting = replace(self._sitting, seconds=round(time.monotonic() - self._began, 3), expansions=self._expansions)
        if not isinstance(engine := self._engine, Driver):
            return sitting
        workers, threads, memory = map(max, engine.most, (sitting.workers, sitting.threads, sitting.memory))
        generations = sitting.generations + (engine.trained.generations if engine.trained else 0)
        cpu = round(sitting.cpu_seconds + engine.cpu_seconds, 3)
        return replace(
            sitting, workers=workers, threads=threads, memory=memory, generations=generations, cpu_seconds=cpu
        )

    def _work_left(self) -> WorkLeft:
        if not self._leader or not (spent := work_spent(self._engine.outline)):
            return WorkLeft()
        if self._evidence is None:
            # The costs of this run's own smaller starts are read back from the store.
            self._table.commit()
            self._runs.save_history(self.number, self._history.record)
            self._evidence = evidence_in(self._store, self._rules, self._leader.position, self.nimber)
        return self._evidence.work_left(spent)

    def _mark_dead_runs(self) -> None:
        """We hold the writer's lock, so any run that is saved as live was killed."""
        for number, progress in self._runs.unfinished().items():
            if progress["state"] in LIVE_STATES:
                self._runs.save_progress(number, {**progress, "state": "interrupted"})


def open_pool(setup: Setup, resources: Resources, weights: bytes | None = None) -> Pool:
    """Without `weights`, the workers search with the shipped network."""
    if not resources.uses_ray:
        return LocalPool(setup, weights)
    from sprouts.cluster.workers.remote_pool import RemotePool  # Most runs need none of what it loads.

    return RemotePool(setup, resources.workers, resources.address, weights)
