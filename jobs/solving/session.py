"""`Session`: many calls in one run, with the store and the workers' tables open between them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

from sprouts.cluster.store import RunTable
from sprouts.cluster.store.snapshots import open_with_snapshots
from sprouts.jobs.common.errors import InputError, StoppedError
from sprouts.jobs.common.settings import (
    Resources,
    Rules,
    StorePath,
    Surfaces,
    Targets,
    TargetSpec,
    positive_time,
    store_path,
)
from sprouts.jobs.common.stopping import preparation_check, stop_condition
from sprouts.jobs.solving.batch import Batch, OnResult
from sprouts.jobs.solving.job import Job, in_plays
from sprouts.jobs.solving.moves import Analysis, Source, StoreAlone, moves_of
from sprouts.jobs.solving.query import Knowledge
from sprouts.jobs.solving.results import Progress, Result, Solution
from sprouts.jobs.solving.run import SAVE_SECONDS, Run
from sprouts.jobs.solving.targets import Target, each_target, read_one_target
from sprouts.solver_core import Flag


class Session:
    """Use it in a `with` block, or `close` it. It is the store's one writer, and is for one thread.

    Its calls are the functions of the same names, under its rules. Each has the time limit of `resources` to itself,
    and saves its facts before it returns. After a stop or an error, the next call begins a new sitting of the run.
    """

    def __init__(
        self,
        rules: Rules = Rules(),
        resources: Resources = Resources(),
        *,
        seed: int = 0,
        learn: bool = True,
        db: StorePath = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self.rules, self._resources, self._on_progress = rules, resources, on_progress
        self._job = Job([], rules, False, seed, "session", learn=bool(learn))
        self._job.check(resources)
        # That of the call that is searching, if any.
        self._should_stop: Callable[[], bool] | None = None
        self._unfinished: set[tuple[str, bool | None]] = set()
        self._run: Run | None = None
        self._targets_done, self._next_job_save = 0, 0.0
        self._is_closed = False
        self._whole, self._sitting = ExitStack(), ExitStack()
        self._store = self._whole.enter_context(open_with_snapshots(store_path(db), None))
        self._knowledge = Knowledge(self._store, rules)
        # The number that its run has, from the first call that may search.
        self.run = RunTable(self._store).next_number()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Saves the run, and lets the workers and the store go."""
        self._is_closed = True
        with self._whole:
            self._end_sitting()

    def solve(
        self,
        targets: Targets,
        *,
        surfaces: Surfaces = None,
        nimber: bool = False,
        both_plays: bool = False,
        target_limit: float | str | None = None,
        stop: Flag | None = None,
        on_result: OnResult | None = None,
        on_early: OnResult | None = None,
    ) -> Solution:
        should_stop, limit = self._begin_call(stop), positive_time("--target-limit", target_limit)
        try:
            read = each_target(targets, self.rules, preparation_check(should_stop), surfaces)
            batch = Batch(in_plays(read, self.rules, both_plays), self.rules, on_result, on_early)
        except StoppedError:
            return Solution(self.run, finished=False, results=[])
        with self._searching(batch.targets, nimber or both_plays, should_stop) as run:
            run.target_limit = limit
            batch.solve(run)
        return batch.solution(run)

    def query(
        self, targets: Targets, *, surfaces: Surfaces = None, both_plays: bool = False, moves: bool = True
    ) -> list[Result]:
        self._begin_call(None)
        read = in_plays(each_target(targets, self.rules, surfaces=surfaces), self.rules, both_plays)
        return list(self._knowledge.each_result(read, with_moves=moves, with_costs=moves))

    def moves(
        self,
        target: TargetSpec,
        *,
        nimber: bool = False,
        line: bool = False,
        search: bool = True,
        stop: Flag | None = None,
    ) -> Analysis:
        should_stop, root = self._begin_call(stop), read_one_target(target, self.rules, "moves")
        if root.own_rules(self.rules) != self.rules:
            raise InputError("the record is of misère play, and the session is of normal play")

        def source(targets: list[Target]) -> AbstractContextManager[Source]:
            if search:
                return self._searching(targets, nimber, should_stop)
            return nullcontext(StoreAlone(self._store, self.rules, should_stop))

        return moves_of(root, self.rules, nimber, line, should_stop, source)

    def _begin_call(self, stop: Flag | None) -> Callable[[], bool]:
        if self._is_closed:
            raise InputError("the session is closed")
        return stop_condition(stop, self._resources.time_limit)

    @contextmanager
    def _searching(self, targets: list[Target], nimber: bool, should_stop: Callable[[], bool]) -> Iterator[Run]:
        self._job._replace(nimber=nimber).check(self._resources)
        if self._should_stop:
            raise InputError("a session cannot begin a search from a callback of another")
        self._job.targets.extend(targets)
        # Saving all the targets at every call would take quadratic time.
        if time.monotonic() >= self._next_job_save:
            self._save_job()
        asked = {(target.position.text, target.is_misere) for target in targets}
        self._should_stop = should_stop
        self._unfinished |= asked
        try:
            run = self._run or self._begin_sitting()
            run.nimber = bool(nimber)
            yield run
            if not run.stopped:
                self._unfinished -= asked
            # Workers that were stopped have been let go.
            if run.stopped or should_stop():
                self._end_sitting()
            else:
                run.save_new_facts()
        except BaseException as error:
            self._end_sitting(type(error), error, error.__traceback__)
            raise
        finally:
            self._should_stop = None

    def _begin_sitting(self) -> Run:
        run = Run(self._store, self.run, self._job, self._resources, self._is_stopped, self._on_progress)
        run.targets_done = self._targets_done
        self._run = self._sitting.enter_context(run)
        return run

    def _is_stopped(self) -> bool:
        return self._should_stop is not None and self._should_stop()

    def _end_sitting(self, *error: Any) -> None:
        run, self._run = self._run, None
        if run:
            self._targets_done = run.targets_done
            run.stopped |= bool(self._unfinished)
            self._save_job()
            self._sitting.__exit__(*(error or (None, None, None)))

    def _save_job(self) -> None:
        RunTable(self._store).save_job(self.run, self._job.saved)
        self._next_job_save = time.monotonic() + SAVE_SECONDS
