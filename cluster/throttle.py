"""Chooses which facts are worth storing.

Workers prove facts far faster than Python can store them, and most are quicker to prove again than to look up. So a run
stores everything at first, and after that only facts above a threshold of work, which moves to hold the rate.
"""

from sprouts.solver_core import Fact, unpack_facts

FREE_FACTS = 50_000
FACTS_PER_SECOND = 2_000
# Credit saved up beyond this many seconds' worth lowers the threshold instead.
SAVED_SECONDS = 2


class Throttle:
    def __init__(self, now: float, free: int = FREE_FACTS, rate: int = FACTS_PER_SECOND) -> None:
        self.min_work = 0
        self._rate = rate
        self._credit = float(free)
        self._last = now

    def select(self, packed: bytes, now: float) -> list[Fact]:
        earned = (now - self._last) * self._rate
        self._last = now
        self._credit += earned
        facts = unpack_facts(packed, self.min_work)
        while len(facts) > max(self._credit, earned, 1):
            self.min_work += 1 + self.min_work // 2
            facts = [fact for fact in facts if fact[3] >= self.min_work]
        self._credit -= len(facts)
        if self.min_work and self._credit > SAVED_SECONDS * self._rate:
            self.min_work = self.min_work * 2 // 3
            self._credit = float(self._rate)
        return facts
