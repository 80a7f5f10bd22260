"""A target as a job has it, and as a run saves it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from sprouts.jobs.common.family import Variables
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.common.units import shorten, show_surface
from sprouts.jobs.diagrams.record import Record, has_records, read_record
from sprouts.jobs.diagrams.record_text import is_record
from sprouts.solver_core import Game, NotationError, Position
from sprouts.solver_core.games import shared_game
from sprouts.solver_core.spelling import printed

_STATED_SURFACE = re.compile(r"[@{] *(-?) *0*([0-9]{1,2})")


class Target(NamedTuple):
    """What was asked, as it was given and as it was read. A start of plane Sprouts has a `record` of no moves.

    `surface` is the one that it was read on, where a job has several. Only a start has a `text` of digits alone.
    A member of a `family` has the values of its `variables`. `is_misere` is set where a job asks for both plays.
    """

    text: str
    position: Position
    record: Record | None = None
    surface: int = 0
    family: str | None = None
    variables: Variables | None = None
    is_misere: bool | None = None

    @staticmethod
    def of(position: Position) -> "Target":
        return Target(printed(position.text), position)

    def own_rules(self, rules: Rules) -> Rules:
        """A record sets its own play."""
        misere = rules.misere or bool(self.record and self.record.misere) if self.is_misere is None else self.is_misere
        return rules if misere == rules.misere else replace(rules, misere=misere)

    def surface_under(self, rules: Rules) -> int:
        return self.surface or rules.surface or (0 if self.record else surface_stated_in(self.text))

    @property
    def label(self) -> str:
        surface = f" on {show_surface(self.surface)}" if self.surface else ""
        return shorten(self.text) + surface + (" in misère play" if self.is_misere else "")

    @property
    def saved(self) -> list[Any]:
        """As `saved_targets` reads it: the fields but for the record, as far as any is set."""
        row = [self.text, self.position.text, self.surface, self.family, self.variables, self.is_misere]
        return row[: 6 if self.is_misere is not None else 5 if self.family else 3 if self.surface else 2]


def surface_stated_in(text: str) -> int:
    """The surface that a position's regions make together. Beside any crosscap, a handle counts as two."""
    if "@" not in text and "{" not in text:
        return 0
    stated = [int(sign + genus) for sign, genus in _STATED_SURFACE.findall(text)]
    handles, crosscaps = sum(each for each in stated if each > 0), -sum(each for each in stated if each < 0)
    return -(crosscaps + 2 * handles) if crosscaps else handles


def saved_targets(
    saved: Iterable[list[Any]], rules: Rules, check_stop: Callable[[], None] = lambda: None
) -> Iterator[Target]:
    """The targets of an earlier run, with their records again."""
    game = shared_game(rules.game, rules.misere)
    for text, position, *rest in saved:
        check_stop()
        on_surface = replace(rules, surface=rest[0]) if rest and rest[0] else rules
        yield Target(*_saved(game, text, game.read(position), on_surface)[:3], *rest)


def saved_member(row: list[Any]) -> tuple[str, Variables, bool | None]:
    """A saved target's family or "", its variables and `is_misere`, without the work of reading its position."""
    return (row[3] or "", row[4] or {}, row[5] if row[5:] else None) if row[3:] else ("", {}, None)


def _saved(game: Game, text: str, position: Position, rules: Rules) -> Target:
    if is_record(text):
        return Target(text, position, read_record(text, rules))
    # Versions up to 0.2 saved a position of digits alone with no final mark.
    with suppress(NotationError):
        if not text.isdecimal() or game.read(text, rules.surface).text == position.text:
            return Target(printed(text), position)
    return Target(text, position, Record.start(int(text), rules.misere) if has_records(rules) else None)
