"""Thinking during a player's turn: about the verdicts on the game so far, and then about the moves that may come."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count, pairwise

from sprouts.jobs.common.errors import LimitError, StoppedError
from sprouts.jobs.diagrams.diagram import Diagram
from sprouts.jobs.diagrams.record import Record
from sprouts.jobs.diagrams.writing import curve_to, write_move
from sprouts.jobs.playing.choosing import GROWTH, children_of, winning_child
from sprouts.jobs.playing.engine import Clock, Engine
from sprouts.jobs.solving.analyse import GameAnalysis, analysis_of
from sprouts.solver_core import Flag

# In expansions, for each question of the first round. Possible moves get less, since there are many.
FIRST_BUDGET, MOVES_IN_BUDGET = 2_000, 16
_OUTCOMES = {True: "win", False: "loss", None: "unknown"}


class Ponderer:
    """It has the engine from `begin` until `pause`. Its findings may be read at any time."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._thread, self._stop = engine, ThreadPoolExecutor(1), Flag()
        self._work: Future[None] | None = None
        self._won: dict[Diagram, bool] = {}
        self._winning_moves: dict[Diagram, str] = {}
        # By the text of each land.
        self.values: dict[str, int] = {}
        self.has_verdicts_to_come = False

    def begin(self, record: Record, seconds: float, with_values: bool, with_moves: bool) -> None:
        self.pause()
        self._won = {each: self._won[each] for each in record.diagrams if each in self._won}
        self._winning_moves = {each: move for each, move in self._winning_moves.items() if each in self._won}
        lands = record.diagram.lands() if with_values else []
        self.values = {text: self.values[text] for land in lands if (text := land.position.text) in self.values}
        self._stop, self.has_verdicts_to_come = Flag(), True
        self._work = self._thread.submit(self._ponder, record, lands, with_moves, Clock(seconds, self._stop))

    def wait(self) -> None:
        work, self._work = self._work, None
        if work:
            work.result()

    def pause(self) -> None:
        self._stop.set()
        self.wait()

    def analysis(self, record: Record) -> GameAnalysis:
        """Of the record that it began with."""
        won = [self._won.get(diagram) for diagram in record.diagrams]
        moves = (self._winning_moves.get(diagram) for diagram in record.diagrams[:-1])
        better = {number: move for number, move in enumerate(moves, 1) if move and won[number]}
        return analysis_of(record, [_OUTCOMES[each] for each in won], better, [[]] * len(won), None not in won)

    def _ponder(self, record: Record, lands: list[Diagram], with_moves: bool, clock: Clock) -> None:
        engine, unsettled = self._engine, None
        try:
            with suppress(LimitError, StoppedError):
                for budget in (FIRST_BUDGET * GROWTH**turn for turn in count()):
                    self.has_verdicts_to_come = not self._judge(record, lands, clock, budget)
                    if unsettled is None:
                        children = children_of(engine, record.diagram.position, clock) if with_moves else []
                        unsettled = [child.total for child in children]
                    share = budget // MOVES_IN_BUDGET
                    unsettled = [each for each in unsettled if clock.left and engine.is_won(each, clock, share) is None]
                    if not clock.left or not (unsettled or self.has_verdicts_to_come):
                        break
        finally:
            self.has_verdicts_to_come = False

    def _judge(self, record: Record, lands: list[Diagram], clock: Clock, budget: int) -> bool:
        """From the last position to the first. Gives whether all is now known."""
        engine, won = self._engine, self._won
        found = None
        for diagram in reversed(record.diagrams):
            clock.check()
            # The move to a lost position wins.
            found = True if found is False else won.get(diagram)
            if found is None:
                found = engine.is_won(engine.game.sum_of(diagram.position), clock, budget)
            if found is not None:
                won[diagram] = found
        for land in lands:
            if (value := engine.value(land.position, clock, budget)) is not None:
                self.values[land.position.text] = value
        for diagram, after in reversed(list(pairwise(record.diagrams))):
            if won.get(diagram) and won.get(after) and diagram not in self._winning_moves:
                child, wins = winning_child(engine, children_of(engine, diagram.position, clock), clock)
                if wins:
                    curve = curve_to(diagram, child.position, clock.check)
                    self._winning_moves[diagram] = str(write_move(diagram, curve))
        return len(won) == len(record.diagrams) and all(land.position.text in self.values for land in lands)
