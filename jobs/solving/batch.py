"""The order in which a run takes its targets, so that a hard one does not hold up the others."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from sprouts.jobs.common.errors import StoppedError
from sprouts.jobs.common.stopping import preparation_check
from sprouts.jobs.solving.results import Result, Solution
from sprouts.jobs.solving.run import Run, Try
from sprouts.jobs.solving.targets import Target

OnResult = Callable[[Result], None]


class Batch:
    """Fills in `results`, which has an unknown one for each target.

    Without a target limit, `on_result` gets them in the targets' order, and `on_early` gets at once those that are
    known but whose turn has not come. With a limit, `on_result` gets each as it is found.
    """

    def __init__(
        self,
        run: Run,
        targets: list[Target],
        results: list[Result],
        on_result: OnResult | None,
        on_early: OnResult | None,
    ) -> None:
        self._run, self._targets, self._results = run, targets, results
        self._on_result, self._on_early = on_result or _ignore, on_early or _ignore
        self._done = [False] * len(targets)
        self._turn = 0

    def solve(self) -> Solution:
        """The results that a stop leaves are handed on only once the run is saved."""
        run = self._run
        with run:
            self._answer_from_store()
            self._search_in_rounds()
        for place in range(self._turn, len(self._results)):
            if not (run.target_limit and self._done[place]):
                self._on_result(self._results[place])
        return Solution(run.number, not run.stopped, self._results)

    def _answer_from_store(self) -> None:
        if not self._run.has_facts():
            return
        check_stop = preparation_check(lambda: not self._run.keep_going())
        with suppress(StoppedError):
            for place, target in enumerate(self._targets):
                check_stop()
                self._results[place], is_done = self._run.look_up(target)
                if is_done and self._turn < place and not self._run.target_limit:
                    self._on_early(self._results[place])
                if is_done:
                    self._finish(place)

    def _search_in_rounds(self) -> None:
        run, limit = self._run, self._run.target_limit or math.inf
        while not run.stopped and (waiting := [place for place, is_done in enumerate(self._done) if not is_done]):
            for place, result, is_done in run.attempt(self._try(place, limit) for place in waiting):
                if result.outcome != "unknown" or result.expansions or is_done:
                    earlier = self._results[place]
                    seconds = round(earlier.seconds + result.seconds, 4)
                    self._results[place] = replace(
                        result, expansions=earlier.expansions + result.expansions, seconds=seconds
                    )
                if is_done and self._turn < place and not run.target_limit:
                    self._on_early(self._results[place])
                if is_done:
                    self._finish(place)
            limit *= 2

    def _try(self, place: int, limit: float) -> Try:
        is_last = self._run.targets_done == len(self._targets) - 1
        return Try(place, self._targets[place], math.inf if is_last else limit)

    def _finish(self, place: int) -> None:
        self._done[place] = True
        if self._run.target_limit:
            self._on_result(self._results[place])
            return
        while self._turn < len(self._done) and self._done[self._turn]:
            self._on_result(self._results[self._turn])
            self._turn += 1


def _ignore(_: Result) -> None:
    pass
