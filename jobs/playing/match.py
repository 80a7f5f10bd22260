"""A game in progress: its record, who plays each side, and the solver that plays or advises. It has no drawing."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from random import Random

from sprouts.jobs.common.errors import InputError, StoppedError
from sprouts.jobs.common.settings import LEVELS, MOST_SPOTS_TO_PLAY, Resources, Rules, whole_number
from sprouts.jobs.diagrams.diagram import Curve
from sprouts.jobs.diagrams.record import Record
from sprouts.jobs.playing.choosing import Choice, choose
from sprouts.jobs.playing.engine import Clock, Engine
from sprouts.jobs.playing.pondering import Ponderer
from sprouts.jobs.solving.analyse import PLAYERS, GameAnalysis
from sprouts.solver_core import Flag

# A player's turn is pondered for this many times as long as the solver may think on its own.
PONDERING = 6
STORE_SECONDS = 2


@dataclass(frozen=True)
class Brain:
    """What the solver has to work with. `think` is in seconds."""

    resources: Resources
    think: float
    seed: int
    store: Path | None
    stop: Flag


@dataclass(frozen=True)
class Terms:
    """With `second`, the solver makes the next move. With `two_players` it makes none."""

    second: bool = False
    two_players: bool = False
    level: str = "perfect"

    def __post_init__(self) -> None:
        if self.level not in LEVELS:
            raise InputError(f"there is no level {self.level!r}: choose from {', '.join(LEVELS)}")


def start_of(spots: int, rules: Rules) -> Record:
    return Record.start(whole_number("the number of spots", spots, 1, MOST_SPOTS_TO_PLAY), rules.misere)


class Match:
    """One game after another. `solver` is the solver's side, I or II, or None if two people play."""

    def __init__(self, record: Record, terms: Terms, brain: Brain) -> None:
        self._brain, self._rng = brain, Random(brain.seed)
        self._misere: bool | None = None
        self.begin(record, terms)

    def begin(self, record: Record, terms: Terms) -> None:
        start, brain = record.diagrams[0], self._brain
        if len(start.spots) > MOST_SPOTS_TO_PLAY:
            raise InputError(f"a game to play has at most {MOST_SPOTS_TO_PLAY} starting spots")
        if self._misere is not None:
            self.ponderer.pause()
        if self._misere != record.misere:
            self._engine, self._misere = Engine(record.misere, brain.resources, brain.seed), record.misere
            self.ponderer: Ponderer = Ponderer(self._engine)
        if brain.store:
            self._engine.read_store(brain.store, start.position.lives, Clock(STORE_SECONDS, brain.stop))
        self.record, self.terms = record, terms
        self.solver = None if terms.two_players else PLAYERS[(len(record.moves) + (not terms.second)) % 2]

    @property
    def to_move(self) -> str:
        return PLAYERS[len(self.record.moves) % 2]

    @property
    def winner(self) -> str | None:
        """None until the game is over."""
        record = self.record
        return None if record.diagram.position.lives else PLAYERS[(len(record.moves) + (not record.misere)) % 2]

    @property
    def is_solvers_turn(self) -> bool:
        return self.to_move == self.solver and not self.winner

    @property
    def undo_point(self) -> int | None:
        """The number of moves at a person's last turn."""
        earlier = reversed(range(len(self.record.moves)))
        return next((count for count in earlier if PLAYERS[count % 2] != self.solver), None)

    def require_persons_turn(self) -> None:
        if self.winner or self.is_solvers_turn:
            raise InputError("the game is over" if self.winner else "it is the solver's turn")

    def play(self, curve: Curve) -> None:
        self.ponderer.pause()
        self.record = self.record.with_curve(curve)

    def undo(self) -> None:
        if self.undo_point is None:
            raise InputError("there is no move to take back")
        self.ponderer.pause()
        self.record = self.record.cut(self.undo_point)

    def answer(self) -> Choice:
        """The solver's move at its level, which is not yet played."""
        return self._choose(careless=self._rng.random() < LEVELS[self.terms.level])

    def hint(self) -> Choice:
        self.require_persons_turn()
        return self._choose(careless=False)

    def ponder(self, with_values: bool = False) -> None:
        """Until the next call. There is nothing to wait for while the solver is about to move."""
        seconds = 0 if self.is_solvers_turn else PONDERING * self._brain.think
        self.ponderer.begin(self.record, seconds, with_values, with_moves=self.solver is not None)

    def review(self) -> GameAnalysis:
        """What can be judged of the game in the time for one move."""
        self.ponderer.begin(self.record, self._brain.think, with_values=False, with_moves=False)
        self.ponderer.wait()
        return self.ponderer.analysis(self.record)

    def close(self) -> None:
        self.ponderer.pause()

    def _choose(self, careless: bool) -> Choice:
        self.ponderer.pause()
        choice = choose(self._engine, self.record.diagram, self._brain.think, self._brain.stop, self._rng, careless)
        if self._brain.stop.is_set():
            raise StoppedError("the solver was stopped")
        return choice
