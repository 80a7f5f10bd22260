"""The core's search, asked about one position at a time. Its table lasts from move to move, and from game to game."""

import logging
import math
import time
from contextlib import suppress
from pathlib import Path

from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.feed import Feed
from sprouts.cluster.store.sources import UncheckedSources
from sprouts.jobs.common.errors import LimitError, StoppedError, StoreError
from sprouts.jobs.common.settings import Resources
from sprouts.solver_core import MAX_HEAP, Flag, Game, Position, Solver, Sum, masks

MEMORY = 512 << 20
# Python takes signals only between calls of the core.
LONGEST_CALL = 0.25
MOST_EXPANSIONS, KEEP_NO_FACTS = 10**12, 2**32 - 1

log = logging.getLogger(__name__)


class Clock:
    """Some time from now, which a flag can cut short."""

    def __init__(self, seconds: float, stop: Flag) -> None:
        self._deadline, self.stop = time.monotonic() + seconds, stop

    @property
    def left(self) -> float:
        return 0 if self.stop.is_set() else max(0, self._deadline - time.monotonic())

    def check(self) -> None:
        if not self.left:
            raise StoppedError


class Engine:
    """For one thread at a time. A `budget` is in expansions. What is not settled within its limits is None."""

    def __init__(self, misere: bool, resources: Resources, seed: int) -> None:
        self.game, self._memory = Game("sprouts", misere), resources.memory or MEMORY
        self._solver = Solver(self.game, self._memory, resources.threads or 1, seed)

    def read_store(self, path: Path, lives: int, clock: Clock) -> None:
        """Takes the costliest facts, as a reader that is soon gone, so no run has to wait."""
        try:
            if not Store.exists(path):
                return
            with Store(path) as store:
                table = FactTable(store, "sprouts", self.game.misere)
                feed = Feed(table, self._memory, skip_new=False)
                feed.aim(lives)
                while clock.left and not feed.done:
                    batch = feed.next_batch()
                    # This comes after the facts, since an import may be running.
                    if UncheckedSources(table).under():
                        log.warning("playing without the store, since it has imports that nothing has checked")
                        return
                    self._solver.learn(batch)
        except StoreError as error:
            log.warning("playing without the store: %s", error)

    def is_won(self, total: Sum, clock: Clock, budget: float = math.inf) -> bool | None:
        """For the player to move."""
        with suppress(LimitError):
            while True:
                won, needed = self._fold(total)
                if won is not None or budget <= 0 or not clock.left:
                    return won
                place, heap = needed[0]
                limits = int(min(budget, MOST_EXPANSIONS)), min(clock.left, LONGEST_CALL), KEEP_NO_FACTS, clock.stop
                budget -= self._solver.search(total.parts[place], heap, *limits) or 1
                self._solver.drain()
                self._solver.drain_proof()
        return None

    def value(self, position: Position, clock: Clock, budget: float) -> int | None:
        """The nim heap beside which it is lost."""
        parts, offset = self.game.sum_of(position)
        for heap in range(MAX_HEAP):
            if not (won := self.is_won(Sum(parts, offset ^ heap), clock, budget)):
                return None if won is None else heap
        return None

    def outlook(self, total: Sum) -> tuple[float, float]:
        """The estimated chance that it is lost, and the cost of proving that."""
        with suppress(LimitError):
            won, needed = self._fold(total)
            states = [self._solver.state(total.parts[place], heap) for place, heap in needed]
            chance = states[0][3] if len(states) == 1 else 0.25 if states else float(not won)
            return chance, sum(state[2] for state in states)
        return 0, math.inf

    def _fold(self, total: Sum) -> tuple[bool | None, list[tuple[int, int]]]:
        return masks.fold([self._solver.state(part, 0)[0] for part in total.parts], total.offset)
