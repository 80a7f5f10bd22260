"""Which facts an export writes."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress

from sprouts.cluster.store import FactTable, RunTable
from sprouts.cluster.store.records import OUR_SEARCH, Record
from sprouts.cluster.store.sources import UncheckedSources
from sprouts.jobs.common.settings import Rules, Targets, whole_number
from sprouts.jobs.diagrams.record_text import is_record
from sprouts.jobs.formats.schema import MAX_COUNT
from sprouts.jobs.formats.text_facts import FactColumns, Speller, wins_shown
from sprouts.jobs.solving.query import Knowledge
from sprouts.jobs.solving.targets import Target, read_targets, saved_member, surface_stated_in
from sprouts.solver_core import masks
from sprouts.solver_core.spelling import printed

log = logging.getLogger(__name__)


class Filters:
    """Making one reads and checks what is asked. A fact must pass every filter that is given."""

    def __init__(
        self,
        rules: Rules,
        source: int | None,
        positions: Targets | None,
        surface: int | str | None,
        max_lives: int | None,
    ) -> None:
        self.source = source
        self.surface = None if surface is None else Rules(surface=surface).surface
        self.rules = rules if self.surface is None else replace(rules, surface=self.surface)
        self.max_lives = MAX_COUNT if max_lives is None else whole_number("--max-lives", max_lives, 0, MAX_COUNT)
        self.targets = None if positions is None else read_targets(positions, self.rules)


class Selection:
    """The store's facts in the order of their keys, and then each target of its runs that has no row among those.

    With listed positions, only one fact for each of them.
    """

    def __init__(self, filters: Filters, table: FactTable, step: Callable[[], None]) -> None:
        self._filters, self._table, self._step = filters, table, step
        self._speller, self.unchecked = Speller(filters.rules), UncheckedSources(table)
        # The keys of the facts that a target's row stands in for.
        self._replaced: set[bytes] = set()
        self._targets = self._facts_about(self._run_targets() if filters.targets is None else filters.targets)

    def unchecked_sources(self) -> list[int]:
        """The numbers of the unchecked imports that the facts may rest on."""
        possible = self.unchecked.under(self._filters.max_lives)
        if not possible or (self._filters.targets is None and self._table.store.has_writer()):
            return possible
        found: set[int] = set()
        for facts in self.batches(only_marked=True):
            found.update(*facts.unchecked_sources)
            if found.issuperset(possible):
                break
        return sorted(found)

    def batches(
        self, with_groups: bool = False, canonical: bool = False, only_marked: bool = False
    ) -> Iterator[FactColumns]:
        filters = self._filters
        is_bounded = filters.max_lives < MAX_COUNT
        for records in self._table.slices() if filters.targets is None else ():
            self._step()
            # In normal play a key starts with the lives of its position, so no later one fits either.
            if not filters.rules.misere and masks.lives_of(records[0].key) > filters.max_lives:
                break
            if filters.source is not None:
                records = [record for record in records if record.source == filters.source]
            if self._replaced:
                records = [record for record in records if record.key not in self._replaced]
            marks = self.unchecked.behind_each(records)
            if only_marked:
                records, marks = list(compress(records, marks)), list(filter(None, marks))
            facts = self._speller.spell(records, marks, with_groups)
            if canonical or is_bounded:
                self._speller.make_canonical(facts, records)
            if is_bounded:
                facts = facts.only([lives <= filters.max_lives for lives in facts.lives])
            if filters.surface is not None:
                facts = facts.only([surface_stated_in(text) == filters.surface for text in facts.positions])
            yield facts
        yield self._targets

    def _run_targets(self) -> list[Target]:
        """Those whose own row would be missing, or would say less than `query` does. Fewest lives first."""
        runs, rules, game = RunTable(self._table.store), self._filters.rules, self._speller.game
        texts: set[str] = set()
        for job in map(runs.job, runs.progress()):
            if job["rules"]["game"] == rules.game:
                # A record sets its own play, and so does each target of a job in both plays.
                is_alike = job["rules"]["misere"] == rules.misere
                texts.update(row[1] for row in job["targets"] if is_alike or saved_member(row)[2] or is_record(row[0]))
        lacking = []
        for text in texts:
            self._step()
            position = game.read(text)
            parts, offset = game.sum_of(position)
            record = self._table.records([parts[0].key]).get(parts[0].key) if len(parts) == 1 and not offset else None
            if record and game.read(spelled := game.spell(record.node)).text == text:
                if spelled == text and self._table.about([record.node])[record.key].wins == record.wins:
                    continue
                if self._filters.source is None:
                    self._replaced.add(record.key)
            lacking.append(Target(text, position))
        return sorted(lacking, key=lambda target: (target.position.lives, target.text))

    def _facts_about(self, targets: Iterable[Target]) -> FactColumns:
        """One for each position itself, in the order given, and not for the nodes that it comes to."""
        filters, knowledge = self._filters, Knowledge(self._table.store, self._filters.rules)
        rows, unknown = [], 0
        for text, target in {target.position.text: target for target in targets}.items():
            self._step()
            records = list(self._table.about(self._speller.game.sum_of(target.position).parts).values())
            if not self._fits(target, records):
                continue
            result = knowledge.value(target)
            if wins := wins_shown(filters.rules.game == "choice", result.outcome, result.nimber, result.ruled_out):
                work, marks = min(sum(record.work for record in records), MAX_COUNT), tuple(result.unchecked_sources)
                rows.append((printed(text), wins, work, None, marks, printed(text), target.position.lives))
            else:
                unknown += 1
        if unknown and filters.targets is not None:
            log.warning("left out %s of the positions, since the store knows nothing of them", f"{unknown:,}")
        return FactColumns.of(rows)

    def _fits(self, target: Target, records: list[Record]) -> bool:
        filters = self._filters
        # What the rules alone give counts as the store's own.
        sources = {record.source for record in records} or {OUR_SEARCH}
        # A listed position is read on the surface that is asked for, and a run's states its own.
        surface = target.surface_under(filters.rules) if filters.targets else surface_stated_in(target.text)
        return (
            (filters.source is None or sources == {filters.source})
            and target.position.lives <= filters.max_lives
            and filters.surface in (None, surface)
        )
