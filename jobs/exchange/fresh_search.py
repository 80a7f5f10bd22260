"""Short searches from an empty table, which take nothing from the store or from the files being imported."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sprouts.jobs.common.settings import Rules
from sprouts.jobs.common.stopping import POLL_SECONDS, call_stoppably
from sprouts.jobs.formats.text_facts import heaps_in
from sprouts.solver_core import Flag, Game, LimitError, Node, Solver, masks, retrograde, unpack_facts

MEMORY = 128 << 20
KEEP_NO_FACTS = 0xFFFFFFFF


class FreshSearch:
    """Budgets count expansions. `on_step` is called ten times a second at least, and may raise to end the work."""

    def __init__(self, rules: Rules, game: Game, on_step: Callable[[], None]) -> None:
        self._game, self._on_step = game, on_step
        self._solver = None if rules.game == "choice" else Solver(game, MEMORY, 1, 0)
        self._choice_wins: dict[bytes, int] = {}
        # In this process's CPU time, so that a busy machine checks as much as an idle one.
        self.deadline = math.inf

    def has_time(self) -> bool:
        self._on_step()
        return time.process_time() < self.deadline

    def value_of(self, node: Node, budget: int) -> int | None:
        def next_heap(known: int) -> int | None:
            return masks.first_open(known) if masks.value_of(known) is None else None

        return masks.value_of(self._search(node, next_heap, budget))

    def is_true(self, node: Node, wins: int, budget: int) -> bool | None:
        """Whether a mask is true of a node; None if that takes more than the budget or the time."""
        value = masks.value_of(wins)

        def next_heap(known: int) -> int | None:
            if known | wins in (known, masks.CONTRADICTION):
                return None
            return heaps_in(wins & ~known)[0] if value is None else value

        known = self._solve_choice(node) if self._solver is None else self._search(node, next_heap, budget)
        if known and masks.contradict(known, wins, has_draws=self._solver is None):
            return False
        return True if known | wins == known else None

    def _search(self, node: Node, next_heap: Callable[[int], int | None], budget: int) -> int:
        """The node's mask after searching the couples that `next_heap` asks for, given the mask so far."""
        assert self._solver is not None
        known = 0
        with suppress(LimitError):
            while True:
                known, *_ = self._solver.state(node, 0)
                heap = next_heap(known)
                if heap is None or budget <= 0 or not self.has_time():
                    break
                budget -= max(1, self._solver.search(node, heap, budget, POLL_SECONDS, KEEP_NO_FACTS, Flag()))
                self._solver.drain()
        return known

    def _solve_choice(self, node: Node) -> int:
        if node.key not in self._choice_wins:
            analyse = partial(retrograde, self._game, self._game.read(self._game.spell(node)), MEMORY)
            with suppress(LimitError):
                facts = unpack_facts(call_stoppably(analyse, self.has_time) or b"")
                self._choice_wins.update((fact.key, fact.wins) for fact in facts)
        return self._choice_wins.get(node.key, 0)
