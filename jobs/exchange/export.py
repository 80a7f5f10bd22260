"""`export`: the facts of one rule set, as a file."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sprouts.cluster.common.errors import InputError
from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.sources import Source, SourceTable
from sprouts.jobs.common.output_file import binary_output, require_outside
from sprouts.jobs.common.settings import Resources, Rules, StorePath, Targets, store_path
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.exchange.selection import Filters, Selection
from sprouts.jobs.formats.registry import FORMATS, format_of
from sprouts.jobs.formats.schema import FACTS, VERSION, FactHeader, checked
from sprouts.jobs.formats.text_facts import FactColumns
from sprouts.solver_core import Flag

log = logging.getLogger(__name__)


class Exported(int):
    """The number of positions written. `unchecked_sources` numbers the unchecked imports that they may rest on."""

    unchecked_sources: list[int]


def export(
    file: str | os.PathLike[str],
    rules: Rules = Rules(),
    resources: Resources = Resources(),
    *,
    db: StorePath = None,
    format: str | None = None,
    overwrite: bool = False,
    source: int | None = None,
    positions: Targets | None = None,
    surface: int | str | None = None,
    max_lives: int | None = None,
    stop: Flag | None = None,
) -> Exported:
    """Write what the store has for a game and play, on every surface. Raises StoppedError, with no file, if stopped.

    With `source`, only the facts that came from the source of that number; 0 is the store's own search. With
    `positions`, only one fact for each of those. With `surface` or `max_lives`, only the positions that fit.
    A .spr file cannot mark the facts that may rest on an unchecked import, so it gets none of them.
    """
    path, folder, step = Path(file), store_path(db), partial(Watch(resources, stop).step, "writing")
    format = format_of(path, format)
    if format == "spr" and rules.game != "sprouts":
        raise InputError(
            f"a .spr file cannot hold {rules.game}, since GLOP and SPOTS would read its positions as Sprouts: "
            "use .csv, .jsonl or .msgpack"
        )
    require_outside(path, folder)
    filters, seen = Filters(rules, source, positions, surface, max_lives), _Seen()
    with Store(folder, read_ahead=positions is None) as store, binary_output(path, overwrite, step) as output:
        if source and source not in (known.number for known in SourceTable(store).all()):
            raise InputError(f"there is no source {source} in {folder}: `sprouts sources` lists them")
        table, sources = FactTable(store, rules.game, rules.misere), SourceTable(store).all()
        selection, can_mark = Selection(filters, table, step), format != "spr"
        assumed = selection.unchecked_sources() if can_mark else []
        fields = {"format": FACTS, "version": VERSION, "game": rules.game, "misere": rules.misere}
        header = checked(FactHeader, {**fields, "unchecked_sources": assumed})
        batches = selection.batches(with_groups=format != "spr", canonical=format == "csv")
        count = Exported(FORMATS[format].write(header, seen.noting(batches, can_mark), output))
        if _doubts(SourceTable(store).all()) != _doubts(sources) or (can_mark and not seen.sources <= set(assumed)):
            raise InputError(f"the unchecked facts in {folder} changed meanwhile: export again")
    if seen.unmarkable:
        log.warning(
            "left out %s facts that may rest on unchecked import %s, which .spr cannot mark; "
            ".csv, .jsonl and .msgpack can",
            f"{seen.unmarkable:,}",
            ", ".join(map(str, sorted(seen.sources))),
        )
    if count < seen.offered:
        left = f"{seen.offered - count:,}"
        log.warning("left out %s facts that .spr cannot hold; .csv, .jsonl and .msgpack can", left)
    if format == "spr" and seen.has_surfaces and surface is None:
        log.warning("this file has positions on other surfaces, which SPOTS cannot use: for it, give --surface plane")
    count.unchecked_sources = assumed
    return count


def _doubts(sources: list[Source]) -> dict[int, object]:
    return {each.number: (each.unchecked_from, each.rests_on) for each in sources if each.unchecked_from}


@dataclass
class _Seen:
    """Of the facts on their way to the file."""

    offered: int = 0
    unmarkable: int = 0
    has_surfaces: bool = False
    # The unchecked imports that they may rest on.
    sources: set[int] = field(default_factory=set)

    def noting(self, batches: Iterable[FactColumns], can_mark: bool) -> Iterator[FactColumns]:
        for facts in batches:
            self.sources.update(*set(facts.unchecked_sources))
            if not can_mark and any(facts.unchecked_sources):
                self.unmarkable += sum(map(bool, facts.unchecked_sources))
                facts = facts.only([not marks for marks in facts.unchecked_sources])
            self.offered += len(facts)
            self.has_surfaces |= "@" in "".join(facts.positions)
            yield facts
