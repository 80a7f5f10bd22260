"""`choice` can go on for ever, so it is solved by retrograde analysis of the whole graph, in one process."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from sprouts.cluster.attempt import Attempt
from sprouts.cluster.coordinator.goal import Answer
from sprouts.cluster.store import FactTable
from sprouts.jobs.common.stopping import call_stoppably
from sprouts.jobs.formats.text_facts import OUTCOMES
from sprouts.solver_core import Game, Position, retrograde, unpack_facts

if TYPE_CHECKING:
    from sprouts.cluster.coordinator.outline import Branch
    from sprouts.cluster.workers.checkpointing import Member

# Facts stored between chances to stop.
SLICE = 10_000


class Retrograde:
    """Solves targets of `choice` for a run, through the same methods as the `Driver` of the other games."""

    outline: Sequence[Branch] = ()

    def __init__(self, game: Game, table: FactTable, memory: int) -> None:
        self.members: dict[int, Member] = {}
        self.expansions = 0
        self.halted = False
        self._game, self._table, self._memory = game, table, memory

    def solve(self, attempts: Iterator[Attempt], keep_going: Callable[[], bool]) -> Iterator[Attempt]:
        while not self.halted and (attempt := next(attempts, None)):
            began, before = time.monotonic(), self.expansions
            attempt.answer = self._answer(attempt.position, keep_going, attempt.limit)
            attempt.expansions, attempt.seconds = self.expansions - before, time.monotonic() - began
            yield attempt

    def _answer(self, position: Position, keep_going: Callable[[], bool], seconds: float) -> Answer:
        def may_go_on(deadline: float = math.inf) -> bool:
            self.halted = not keep_going()
            return not self.halted and time.monotonic() < deadline

        answer = recall(self._game, self._table, position)
        if answer.complete:
            return answer
        analyse = partial(retrograde, self._game, position, self._memory)
        facts = unpack_facts(call_stoppably(analyse, partial(may_go_on, time.monotonic() + seconds)) or b"")
        self.expansions += len(facts)
        for first in range(0, len(facts), SLICE):
            self._table.add(facts[first : first + SLICE])
            if not may_go_on():
                break
        return recall(self._game, self._table, position)

    def moves_settled(self) -> tuple[int, int]:
        return 0, 0

    def close(self) -> None:
        """There are no workers to end."""


def recall(game: Game, table: FactTable | None, position: Position, with_move: bool = True) -> Answer:
    """What the store alone says."""
    outcome = stored_outcome(game, table, position)
    if not with_move:
        return Answer(outcome)
    moves = game.moves(position) if outcome == "win" else []
    move = next((move for move in moves if stored_outcome(game, table, move) == "loss"), None)
    return Answer(outcome, None, move, complete=outcome != "unknown" and (move is not None or not moves))


def stored_outcome(game: Game, table: FactTable | None, position: Position) -> str:
    parts, offset = game.sum_of(position)
    if not parts:
        return "win" if offset else "loss"
    key = parts[0].key
    record = table.records([key]).get(key) if table else None
    return OUTCOMES[record.wins] if record else "unknown"
