"""`Position`: the game's rules for a program, with no store and no run."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache

from sprouts import solver_core
from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.settings import PositionText, Rules
from sprouts.jobs.solving.targets.reading import read_one_target
from sprouts.solver_core.spelling import printed

_game = cache(solver_core.Game)


@dataclass(frozen=True, repr=False)
class Position:
    """A position in the notation or as a game record, or a start if `text` is an int.

    Two are equal if they have one canonical spelling and one game. Every command reads that spelling back, and every
    call takes a Position as a target. `surface` is that of the rules that it was made under.
    """

    canonical: str
    game: str
    lives: int = field(compare=False)
    surface: int = field(compare=False)

    def __init__(self, text: str | int, rules: Rules = Rules()) -> None:
        if not isinstance(text, str | int):
            raise InputError(f"a position is text or a number of spots, not {type(text).__name__}")
        target = read_one_target(PositionText(text) if isinstance(text, str) else text, rules, "Position")
        self._become(target.position, rules.game, rules.surface)

    @property
    def lands(self) -> list[Position]:
        """The parts that are played independently. The empty position has none."""
        lands = self.canonical.split("+") if self.lives else []
        return [self._related(_game(self.game, False).read(land)) for land in lands]

    def children(self) -> list[Position]:
        """Every distinct position one move away. Raises LimitError if there are too many to list."""
        game = _game(self.game, False)
        return [self._related(child) for child in game.moves(game.read(self.canonical))]

    def __str__(self) -> str:
        return self.canonical

    def __repr__(self) -> str:
        rules = "" if self.game == "sprouts" else f", Rules({self.game!r})"
        return f"Position({self.canonical!r}{rules})"

    def _become(self, position: solver_core.Position, game: str, surface: int) -> None:
        vars(self).update(canonical=printed(position.text), game=game, lives=position.lives, surface=surface)

    def _related(self, position: solver_core.Position) -> Position:
        other = object.__new__(Position)
        other._become(position, self.game, self.surface)
        return other
