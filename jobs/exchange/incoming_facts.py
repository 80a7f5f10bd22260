"""The incoming facts of one rule set, on their way to the store: re-keyed, sorted, compared, and only then written."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property, partial, reduce
from itertools import chain, takewhile
from operator import xor
from pathlib import Path
from typing import NamedTuple, TypeAlias

from sprouts.cluster.store import FactTable
from sprouts.cluster.store.batches import FACTS_PER_BATCH
from sprouts.cluster.store.records import Record
from sprouts.cluster.store.sources import UncheckedSources
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.common.units import shorten
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.exchange import spot_check
from sprouts.jobs.exchange.fresh_search import FreshSearch
from sprouts.jobs.formats.text_facts import Speller
from sprouts.solver_core import MAX_HEAP, Game, Node, masks, pack_facts
from sprouts.solver_core._core import FOUND_BY_SEARCH, Comparison, Intake, SortedEntries
from sprouts.solver_core.records import ImportEntry

BATCH = 2_048
# Each is written in a commit or more, and every commit waits for the disk.
WRITTEN_BATCH = 16_384
# For each rule set, this much is sorted in memory at a time.
SORT_BYTES = 32 << 20
# For the nimber of one land of a sum: a fraction of a second.
PART_EXPANSIONS = 20_000

# A fact's place in its file, its position, its mask and its work; and its node, if the position does not tell that.
Stated: TypeAlias = tuple[int, str, int, int | None, Node | None]


class Refusal(NamedTuple):
    at: int
    cause: str


class IncomingFacts:
    """Its methods raise OSError if the disk fails it."""

    def __init__(self, rules: Rules, folder: Path, watch: Watch) -> None:
        self.rules, self.speller, self._watch = rules, Speller(rules), watch
        # It has no name, so nothing is left behind however the process ends.
        self._file = tempfile.TemporaryFile(dir=folder, prefix=".sprouts-", suffix=".sort")  # noqa: SIM115
        self._entries = SortedEntries(self._file.fileno(), SORT_BYTES)
        self._intake = Intake(self.speller.game, self._entries)
        # Those that no thread is using.
        self._idle = [self._intake]
        # Facts about several lands, which the store cannot hold as they are.
        self._sums: list[tuple[list[Node], ImportEntry]] = []
        # Those of them that stayed so.
        self.unused: list[ImportEntry] = []
        # The origins that only rule values out of some sum. Another import may draw another fact from such a line.
        self.ruling_out_of_sums: set[int] = set()
        # Whether a fact of one origin may rest on a value that another gave to a land of a sum.
        self.mixes_origins = False
        # The origin and place of each last line that may be cut short.
        self.maybe_cut: list[tuple[int, int]] = []

    def close(self) -> None:
        self._file.close()

    @cached_property
    def search(self) -> FreshSearch:
        return FreshSearch(self.rules, self.speller.game, lambda: self._watch.step("solving", 0, self._entries.count))

    def __iter__(self) -> Iterator[ImportEntry]:
        """By key, and for each key in the order of origin and place."""
        return chain.from_iterable(iter(partial(self._entries.reader().entries, BATCH), []))

    def add(self, origin: int, facts: list[Stated]) -> Refusal | None:
        """Several threads may call this at once."""
        try:
            intake = self._idle.pop()
        except IndexError:
            intake = Intake(Game(self.rules.game, self.rules.misere), self._entries)
        sums, refusal = intake.add_texts(origin, facts)
        self._idle.append(intake)
        self._sums.extend(sums)
        if refusal is None:
            return None
        index, cause, is_in_position = refusal
        at, position, *_ = facts[index]
        return Refusal(at, f"position {shorten(position)!r}, {cause}" if is_in_position else cause)

    def add_records(self, origin: int, records: list[Record]) -> None:
        self._intake.add_records(origin, records)

    def settle_sums(self, table: FactTable | None) -> None:
        """Turn each fact about a sum into one about its last unknown land, or else count it as unused.

        The other lands' nimbers come from the sources, from the store unless they may rest on an unchecked import, or
        from a short search.
        """
        unchecked, self._idle = UncheckedSources(table), [self._intake]
        self._sums.sort(key=lambda each: (each[1].origin, each[1].at))
        # For each land, the first entry that gives its nimber.
        stated: dict[bytes, ImportEntry] = {}
        # Nimbers that no source states. Those that a sum uses become entries, so that `--verify` checks them too.
        found: dict[Node, int | None] = {}

        def note(entry: ImportEntry) -> None:
            if masks.value_of(entry.wins) is not None:
                stated.setdefault(entry.key, entry)

        def add(entry: ImportEntry) -> None:
            self._intake.add(entry)
            note(entry)

        def stored_value(part: Node) -> int | None:
            record = table.about([part]).get(part.key) if table else None
            return masks.value_of(unchecked.sure_wins(record)) if record else None

        def value_of(part: Node, origin: int) -> int | None:
            if entry := stated.get(part.key):
                self.mixes_origins |= entry.origin not in (origin, FOUND_BY_SEARCH)
                return masks.value_of(entry.wins)
            if part not in found:
                value = stored_value(part)
                found[part] = value = self.search.value_of(part, PART_EXPANSIONS) if value is None else value
                if value is not None:
                    add(ImportEntry(*part, FOUND_BY_SEARCH, 0, masks.mask_of(value, won=False)))
            return found[part]

        for entry in self._about({part.key for parts, _ in self._sums for part in parts}):
            note(entry)
        for done, (parts, entry) in enumerate(self._sums):
            self._watch.step("comparing", done, len(self._sums))
            if masks.value_of(entry.wins) is None:
                self.ruling_out_of_sums.add(entry.origin)
            *others, last = sorted(parts, key=lambda part: part.key not in stated and stored_value(part) is None)
            values = [value for part in others if (value := value_of(part, entry.origin)) is not None]
            offset = reduce(xor, values, 0)
            if len(values) == len(others) and (wins := _shifted(entry.wins, offset)) is not None:
                add(entry._replace(key=last.key, witness=last.witness, wins=wins, offset=offset ^ entry.offset))
            else:
                self.unused.append(entry)
        self._sums = []

    def compare(self, table: FactTable | None, origins: int) -> Comparison:
        unchecked, sizes = UncheckedSources(table).suspicions, (spot_check.MOST_SMALLEST, spot_check.SAMPLE_SIZE)
        comparison = Comparison(self._entries, self.rules.game == "choice", origins, unchecked, self.maybe_cut, *sizes)
        has_facts, done = table and table.count(), 0
        while size := comparison.advance(BATCH):
            self._watch.step("comparing", done, self._entries.count)
            comparison.judge(list(table.about(comparison.nodes()).values()) if table and has_facts else [])
            done += size
        return comparison

    def contradicted_by(self, entry: ImportEntry, table: FactTable | None) -> ImportEntry | Record | None:
        """For the first conflicting entry: a record of the store, an earlier entry, or if None the rules."""
        if not entry.key:
            return None
        sides: list[ImportEntry | Record] = list(table.about([entry.node]).values()) if table else []
        sides += [each for each in self._about({entry.key}) if (each.origin, each.at) <= (entry.origin, entry.at)]
        has_draws = self.rules.game == "choice"
        return next((side for side in sides if masks.contradict(side.wins, entry.wins, has_draws)), sides[0])

    def write(self, table: FactTable, sources: Sequence[int]) -> None:
        """`sources` has the store's number for each origin."""
        reader, done = self._entries.reader(), 0
        while records := reader.records(WRITTEN_BATCH, sources, table.store.epoch):
            self._watch.step("writing", done, self._entries.count)
            table.put(records)
            done += len(records)

    def batches(self, sources: Sequence[int]) -> Iterator[bytes]:
        """The values that `write` stores, packed as the store keeps proofs."""
        reader = self._entries.reader()
        while records := reader.records(FACTS_PER_BATCH, sources, 0):
            yield pack_facts([record.fact for record in records if masks.value_of(record.wins) is not None])

    def _about(self, keys: set[bytes]) -> Iterator[ImportEntry]:
        """The entries about these keys, in order, but for those that add nothing to the ones before them."""
        if not keys:
            return
        entries, last, known = iter(self), max(keys), dict.fromkeys(keys, 0)
        for done, entry in enumerate(takewhile(lambda entry: entry.key <= last, entries)):
            if done % BATCH == 0:
                self._watch.step("comparing", done, self._entries.count)
            if entry.wins & ~known.get(entry.key, masks.CONTRADICTION):
                known[entry.key] |= entry.wins
                yield entry


def _shifted(wins: int, offset: int) -> int | None:
    """None if the value would be out of range."""
    if offset == 0:
        return wins
    value = masks.value_of(wins)
    return None if value is not None and value ^ offset > MAX_HEAP else masks.shifted(wins, offset)
