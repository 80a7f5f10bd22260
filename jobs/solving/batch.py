"""The order in which a run takes its targets, so that they share work and a hard one does not hold up the rest."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import groupby

from sprouts.cluster.coordinator.goal import Answer
from sprouts.jobs.common.errors import StoppedError
from sprouts.jobs.common.library_index import mention_library
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.common.stopping import preparation_check
from sprouts.jobs.solving.job import plays_of
from sprouts.jobs.solving.results import Result, Solution
from sprouts.jobs.solving.run import Run, Try
from sprouts.jobs.solving.targets import Target

OnResult = Callable[[Result], None]


class Batch:
    """Solves targets in a run. Making one takes a while for a long list, since a stop has no time to make its results.

    Without a target limit, `on_result` gets the results in the targets' order, and `on_early` gets at once those that
    are known but whose turn has not come. With a limit, `on_result` gets each as it is found.
    """

    def __init__(
        self, targets: Iterable[Target], rules: Rules, on_result: OnResult | None, on_early: OnResult | None
    ) -> None:
        self.targets: list[Target] = []
        self.results: list[Result] = []
        unknown = Answer()
        for target in targets:
            self.targets.append(target)
            if not target.is_misere:
                self.results.append(Result.of(target, rules, unknown))
        self._on_result, self._on_early = on_result or _ignore, on_early or _ignore
        self._plays = plays_of(self.targets)
        self._waiting = dict.fromkeys(search_order(self.targets))
        # Whether each result has been handed to `on_result`, and the first that has not.
        self._is_handed, self._turn = [False] * len(self.results), 0

    def solve(self, run: Run) -> None:
        self._answer_from_store(run)
        waiting = (self.results[place // self._plays] for place in self._waiting)
        mention_library(self.results[0].game, ((r.misere, r.position) for r in waiting if r.outcome == "unknown"))
        limit = run.target_limit or math.inf
        while self._waiting and not run.stopped:
            for place, result, is_done in run.attempt(self._try(place, limit) for place in list(self._waiting)):
                if result.outcome != "unknown" or result.expansions or is_done:
                    self._note(run, place, result, is_done)
            limit *= 2

    def solution(self, run: Run) -> Solution:
        """Hands on the results that a stop has left. Call it once the run is saved."""
        for number in range(self._turn, len(self.results)):
            if not self._is_handed[number]:
                self._on_result(self.results[number])
        return Solution(run.number, not self._waiting, self.results, run.nimber)

    def _answer_from_store(self, run: Run) -> None:
        if not run.has_facts():
            return
        check_stop = preparation_check(lambda: not run.keep_going())
        with suppress(StoppedError):
            for place, target in enumerate(self.targets):
                check_stop()
                self._note(run, place, *run.look_up(target))

    def _try(self, place: int, limit: float) -> Try:
        return Try(place, self.targets[place], math.inf if len(self._waiting) == 1 else limit)

    def _note(self, run: Run, place: int, result: Result, is_done: bool) -> None:
        number = place // self._plays
        self.results[number] = self.results[number].updated(result)
        if is_done:
            del self._waiting[place]
        if not self._is_complete(number):
            return
        if run.target_limit:
            self._hand_on(number)
        elif self._turn < number:
            self._on_early(self.results[number])
        while not run.target_limit and self._turn < len(self.results) and self._is_complete(self._turn):
            self._hand_on(self._turn)
            self._turn += 1

    def _is_complete(self, number: int) -> bool:
        first = number * self._plays
        return first not in self._waiting and first + self._plays - 1 not in self._waiting

    def _hand_on(self, number: int) -> None:
        self._is_handed[number] = True
        self._on_result(self.results[number])


def search_order(targets: Sequence[Target]) -> list[int]:
    """The targets' places. Other targets keep their order, but a stretch of members of families is sorted.

    A member's search meets the members with fewer lives and their like, so those come first. A stop then leaves the
    small corner of the family known. Each play comes in one piece, since the workers start afresh for the other.
    """
    order: list[int] = []
    for _, places in groupby(range(len(targets)), lambda place: bool(targets[place].family)):
        order += sorted(places, key=lambda place: targets[place].position.lives if targets[place].family else 0)
    return sorted(order, key=lambda place: bool(targets[place].is_misere))


def _ignore(_: Result) -> None:
    pass
