"""Chooses which facts are worth storing.

Workers prove facts far faster than Python can store them, and most are quicker to prove again than to look up. So a run
indexes every value at first, and after that only facts above a threshold of work, which moves to hold the rate. A run
with more threads than the index can keep up with appends the next costliest facts in batches.
Its clock is the count of expansions, so one search leaves one store, on any machine.
"""

from sprouts.cluster.store.facts import FactTable
from sprouts.solver_core import Fact, cheaper_facts, unpack_facts

FREE_FACTS = 50_000
# What counts as a second of one search thread.
EXPANSIONS_PER_SECOND = 50_000
# A fact with less work is a win that one expansion shows again. A fact that gives a value has at least this much.
LEAST_WORK = 1
# Rates for each second of one search thread, which keep the store under 5% of the CPU. A fact takes about 15 µs to
# store while commits share pages, and 40 µs or more in a large store, where each has its own.
FACTS_PER_SECOND = 1_000
LARGE_STORE_FACTS = 100_000
LARGE_STORE_FACTS_PER_SECOND = 400
# The coordinator has one core, however many the workers have.
MOST_THREADS_COUNTED = 4
# Appending keeps up the same rate for each thread, up to this many threads: about 100,000 facts a second.
MOST_THREADS_APPENDING = 256
# More threads than this would all wait while the free facts are indexed.
MOST_THREADS_FREE = 64
# A run of up to MOST_THREADS_KEEPING threads keeps every value of its proofs. About 10 / w of those values have work
# above w. So a larger run keeps only values with work >= threads / THREADS_PER_KEPT_WORK, which holds the rate steady.
MOST_THREADS_KEEPING, THREADS_PER_KEPT_WORK = 32, 4
# Storing less than the rate earns credit. Once there is this many seconds' worth, the threshold is lowered.
SAVED_SECONDS = 2


def affordable_rate(threads: int, stored: int) -> int:
    rate = FACTS_PER_SECOND if stored < LARGE_STORE_FACTS else LARGE_STORE_FACTS_PER_SECOND
    return rate * min(max(1, threads), MOST_THREADS_COUNTED)


class Throttle:
    def __init__(self, free: int = FREE_FACTS) -> None:
        self.min_work = LEAST_WORK
        # The threads of all the workers together.
        self.threads = 0
        self._free, self._credit = free, 0.0

    @property
    def least_stored_work(self) -> int:
        """The least work of a fact worth sending.

        The number of facts with work above w is about proportional to 1/w.
        """
        appending = min(max(self.threads, MOST_THREADS_COUNTED), MOST_THREADS_APPENDING)
        return max(LEAST_WORK, self.threads // MOST_THREADS_FREE, self.min_work * MOST_THREADS_COUNTED // appending)

    @property
    def least_kept_work(self) -> int:
        return self.threads // THREADS_PER_KEPT_WORK if self.threads > MOST_THREADS_KEEPING else 0

    def store(self, packed: bytes, expansions: int, table: FactTable) -> list[Fact]:
        """Queues the facts of a worker's batch that are worth storing, and gives the facts that go into the index."""
        rate = affordable_rate(self.threads, table.count())
        seconds = expansions / EXPANSIONS_PER_SECOND / max(1, self.threads)
        threshold, facts = self.min_work, self.select(packed, seconds, rate)
        if self.threads > MOST_THREADS_COUNTED:
            table.appended.add(cheaper_facts(packed, max(threshold, self.min_work)))
        table.add(facts)
        return facts

    def select(self, packed: bytes, seconds: float, rate: int) -> list[Fact]:
        """The facts worth storing from a batch that took `seconds` of search. `rate` is the facts allowed a second."""
        earned = seconds * rate
        self._credit += earned + (self._free if self.threads <= MOST_THREADS_FREE else 0)
        self._free = 0
        facts = unpack_facts(packed, self.min_work)
        while len(facts) > max(self._credit, earned, 1):
            self.min_work += 1 + self.min_work // 2
            facts = [fact for fact in facts if fact.work >= self.min_work]
        self._credit -= len(facts)
        if self.min_work > LEAST_WORK and self._credit > SAVED_SECONDS * rate:
            self.min_work = max(LEAST_WORK, self.min_work * 2 // 3)
            self._credit = float(rate)
        return facts
