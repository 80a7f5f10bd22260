"""The check that every import gets: a few seconds of solving its facts afresh. What that leaves stays an assumption."""

import time
from random import Random

from sprouts.jobs.exchange.fresh_search import FreshSearch
from sprouts.solver_core._core import Comparison
from sprouts.solver_core.records import ImportEntry

# Of CPU time, for a whole import.
SECONDS = 3.0
# More than the time allows for.
MOST_SMALLEST, SAMPLE_SIZE = 50_000, 1_000
# Expansions for one fact. They rise in rounds, so that one hard fact cannot use up the time of many easy ones.
FIRST_BUDGET, LATER_BUDGETS = 1_000, (10_000, 100_000)


class FalseFactError(Exception):
    def __init__(self, entry: ImportEntry) -> None:
        self.entry = entry


class SpotCheck:
    """Of the doubtful facts that a comparison has found in one rule set."""

    def __init__(self, comparison: Comparison) -> None:
        self._smallest, self._sample, self._tallies = comparison.smallest, comparison.sample, comparison.tallies
        self._random = Random(0)
        self._confirmed: set[ImportEntry] = set()
        # Those from a last line that may be cut short. They are checked first.
        self.suspects = comparison.suspects

    def run(self, search: FreshSearch, seconds: float) -> None:
        """Raises FalseFactError."""
        self._try(self.suspects, search, max(LATER_BUDGETS), time.process_time() + seconds)
        began = time.process_time()
        self._try(self._smallest, search, FIRST_BUDGET, began + seconds / 2)
        self._try(self._sample_of_the_rest(), search, FIRST_BUDGET, began + seconds * 3 / 4)
        for budget in LATER_BUDGETS:
            self._try(self._smallest, search, budget, began + seconds)
        self.suspects = [entry for entry in self.suspects if entry not in self._confirmed]

    def unchecked(self, origin: int) -> int:
        """How many of an origin's facts stay assumptions."""
        doubted = sum(entry.origin == origin for entry in self._smallest) + self._tallies[origin].larger
        return doubted - sum(entry.origin == origin for entry in self._confirmed)

    def least_unchecked_lives(self, origin: int) -> int | None:
        """The fewest lives of a position that may come to rest on one of those."""
        left = (entry.lives for entry in self._smallest if entry.origin == origin and entry not in self._confirmed)
        return min([*left, self._tallies[origin].least_larger_lives]) if self.unchecked(origin) else None

    def _sample_of_the_rest(self) -> list[ImportEntry]:
        left = [entry for entry in self._smallest if entry not in self._confirmed]
        sample = self._sample + self._random.sample(left, min(len(left), SAMPLE_SIZE))
        self._random.shuffle(sample)
        return sample

    def _try(self, entries: list[ImportEntry], search: FreshSearch, budget: int, deadline: float) -> None:
        search.deadline = deadline
        for entry in entries:
            if entry in self._confirmed:
                continue
            if not search.has_time():
                return
            is_true = search.is_true(entry.node, entry.wins, budget)
            if is_true is False:
                raise FalseFactError(entry)
            if is_true:
                self._confirmed.add(entry)
