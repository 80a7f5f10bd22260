"""`facts`: the rows of a csv export, for a program."""

from collections import namedtuple
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from sprouts.cluster.store import FactTable, Store
from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.settings import Rules, StorePath, Targets, store_path
from sprouts.jobs.exchange.selection import Filters, Selection
from sprouts.jobs.formats.fact_csv import outcome_of, spelling_of
from sprouts.jobs.formats.schema import VERSION
from sprouts.jobs.formats.text_facts import fields_of


class Fact(NamedTuple):
    """A row of a csv export, with None for an empty cell."""

    position: str
    value: int | None
    ruled_out: tuple[int, ...] | None
    outcome: str | None
    work: int
    groups: tuple[int, ...] | None
    game: str
    play: str
    version: int
    lives: int
    spelling: str | None

    @property
    def unchecked_sources(self) -> tuple[int, ...]:
        """The unchecked imports that it may rest on. As in the export, this is a field only if some fact has any."""
        return ()


MarkedFact = namedtuple("MarkedFact", [*Fact._fields, "unchecked_sources"])  # type: ignore[misc]


def facts(
    rules: Rules = Rules(),
    *,
    db: StorePath = None,
    source: int | None = None,
    positions: Targets | None = None,
    surface: int | str | None = None,
    max_lives: int | None = None,
) -> Iterator[Fact]:
    """What `export` would write, one fact at a time. `pandas.DataFrame` takes them as they are.

    The store stays open until the last is taken or the iterator is dropped.
    """
    filters, folder = Filters(rules, source, positions, surface, max_lives), store_path(db)
    if not Store.exists(folder):
        raise InputError(f"there is no store at {folder}")
    return _facts(filters, folder)


def _facts(filters: Filters, folder: Path) -> Iterator[Fact]:
    rules = filters.rules
    setting = rules.game, "misere" if rules.misere else "normal", VERSION
    with Store(folder, read_ahead=filters.targets is None) as store:
        selection = Selection(filters, FactTable(store, rules.game, rules.misere), lambda: None)
        has_marks = bool(selection.unchecked_sources())
        for batch in selection.batches(with_groups=True, canonical=True):
            columns = batch.positions, batch.canonical, batch.wins, batch.work, batch.groups, batch.lives
            rows = zip(*columns, batch.unchecked_sources, strict=True)
            for text, canonical, wins, work, groups, lives, marks in rows:
                value, ruled_out, outcome = fields_of(rules.game == "choice", wins)
                known = value, ruled_out, outcome or outcome_of(value, ruled_out) or None
                row = canonical, *known, work, groups, *setting, lives, spelling_of(text, canonical, groups) or None
                # An import may have come in meanwhile.
                yield cast(Fact, MarkedFact._make((*row, marks))) if has_marks or marks else Fact._make(row)
