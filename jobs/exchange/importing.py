"""`import` and `sources`. Every source is read, compared and checked before the store is touched."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from sprouts.cluster.common.errors import InputError, StoreError
from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.records import Commits, Record, commits_slot
from sprouts.cluster.store.sources import Source as Source
from sprouts.cluster.store.sources import SourceTable
from sprouts.jobs.common.errors import ProofError, StoppedError
from sprouts.jobs.common.settings import Resources, Rules, StorePath, store_path
from sprouts.jobs.common.units import shorten
from sprouts.jobs.common.watch import ProofProgress, Watch
from sprouts.jobs.exchange import spot_check
from sprouts.jobs.exchange.incoming_facts import IncomingFacts
from sprouts.jobs.exchange.networks import merge_networks
from sprouts.jobs.exchange.origins import Origin
from sprouts.jobs.exchange.run_histories import merge_runs
from sprouts.jobs.exchange.verifying import verifier_for
from sprouts.jobs.formats.text_facts import OUTCOMES, heaps_in
from sprouts.solver_core import ConflictError, Flag, masks
from sprouts.solver_core._checker import Statement
from sprouts.solver_core._core import FOUND_BY_SEARCH, Comparison
from sprouts.solver_core.records import ImportEntry
from sprouts.solver_core.spelling import in_glop_2, printed

# Messages show this much of a position.
SHOWN = 200

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Imported:
    """The facts of one source. `source` is its number in the store, or None if nothing was written.

    `unused` facts are about sums of large unknown lands, which a store cannot hold. `unchecked` facts were too costly
    to solve afresh, and are taken on trust.
    """

    name: str
    source: int | None
    rules: list[str]
    new: int
    known: int
    conflicting: int
    unused: int
    verified: bool
    unchecked: int


class ImportConflictError(ConflictError):
    def __init__(self, message: str, counts: list[Imported]) -> None:
        super().__init__(message)
        self.counts = counts


def import_facts(
    sources: Iterable[str | os.PathLike[str]],
    rules: Rules | None = None,
    resources: Resources = Resources(),
    *,
    db: StorePath = None,
    format: str | None = None,
    verify: bool = False,
    stop: Flag | None = None,
    on_progress: Callable[[ProofProgress], None] | None = None,
) -> list[Imported] | None:
    """Merge files and other stores, each under the rule set that it states. None if stopped; `verify` then goes on.

    With `rules`, a file of another game or play is refused, and a store gives only those. A few seconds go to solving
    facts afresh; with `verify`, all are proved. Bad input, a conflict or a false fact raises, and changes nothing.
    """
    paths = [Path(sources)] if isinstance(sources, str | os.PathLike) else [Path(source) for source in sources]
    if resources.uses_ray and not verify:
        raise InputError("--workers and --address are for --verify: a plain import is done in one process")
    only, folder = rules and Rules(rules.game, rules.misere), store_path(db)
    watch = Watch(resources, stop, on_progress, may_use_ray=True)
    origins = [Origin(number, path, format, only, watch) for number, path in enumerate(paths)]
    if not origins:
        raise InputError("no sources: give files or stores to import")
    if any(path.resolve() == folder.resolve() for path in paths):
        raise InputError(f"{folder} is the store being imported into: give another --db")
    try:
        return merge(origins, folder, watch, verify=verify)
    except StoppedError:
        return None


def merge(origins: list[Origin], folder: Path, watch: Watch, *, verify: bool) -> list[Imported]:
    """Raises StoppedError if the watch does."""
    try:
        with ExitStack() as stack:
            return _Import(origins, folder, watch, verify, stack).run()
    except OSError as error:
        raise StoreError(f"cannot import on the disk of {folder}: {error.strerror or error}") from error


def sources(db: StorePath = None) -> list[Source]:
    """What has been imported into a store, oldest first."""
    with Store(store_path(db)) as store:
        return SourceTable(store).all()


class _Import:
    def __init__(self, origins: list[Origin], folder: Path, watch: Watch, verify: bool, stack: ExitStack) -> None:
        self._origins, self._folder, self._watch, self._verify, self._stack = origins, folder, watch, verify, stack
        self._incoming: dict[Rules, IncomingFacts] = {}
        # For each rule set, what the spot check left. It stays empty when everything is verified.
        self._doubts: dict[Rules, spot_check.SpotCheck] = {}

    def run(self) -> list[Imported]:
        self._require_writable()
        for origin in self._origins:
            origin.read(self._incoming_for, keep_proof=self._verify)
        # A reader changes no byte of the store, so a refusal comes before it is opened to write.
        with ExitStack() as reading:
            store = reading.enter_context(Store(self._folder)) if Store.exists(self._folder) else None
            compared = _commits(store, store.last_epoch) if store else None
            comparisons = self._compare(store)
        if self._verify:
            self._verify_all()
        else:
            self._doubts = {rules: spot_check.SpotCheck(comparison) for rules, comparison in comparisons.items()}
            self._spot_check()
        with Store(self._folder, write=True) as store:
            is_unchanged = compared == _commits(store, store.epoch - 1)
            if not is_unchanged and any(_table(store, rules).count() for rules in self._incoming):
                comparisons = self._compare(store)
            return self._write(store, comparisons)

    def _require_writable(self) -> None:
        """Fail now, and not after hours of reading and checking."""
        Store.check_writable(self._folder)
        if Store.exists(self._folder):
            with Store(self._folder) as store:
                busy = store.has_writer()
            if busy:
                with Store(self._folder, write=True):
                    pass

    def _incoming_for(self, rules: Rules) -> IncomingFacts:
        if rules not in self._incoming:
            # The store's disk has room for its facts, where the usual temporary folder may be memory.
            folder = next(each for each in (self._folder, *self._folder.absolute().parents) if each.exists())
            try:
                self._incoming[rules] = self._stack.enter_context(closing(IncomingFacts(rules, folder, self._watch)))
            except OSError as error:
                raise StoreError(f"cannot write the store {self._folder}: {error.strerror}") from error
        return self._incoming[rules]

    def _compare(self, store: Store | None) -> dict[Rules, Comparison]:
        comparisons: dict[Rules, Comparison] = {}
        for rules, incoming in self._incoming.items():
            table = _table(store, rules) if store else None
            incoming.settle_sums(table)
            comparisons[rules] = incoming.compare(table, len(self._origins))
        total = sum(tally.conflicting for comparison in comparisons.values() for tally in comparison.tallies)
        for rules, comparison in comparisons.items():
            if comparison.first_conflict:
                text = self._conflict_text(comparison.first_conflict, self._incoming[rules], store)
                which = "1 conflict" if total == 1 else f"{total:,} conflicts, of which this is the first"
                counts = [self._counts(origin, comparisons) for origin in self._origins]
                raise ImportConflictError(f"{text}\nnothing was imported: {which}", counts)
        return comparisons

    def _spot_check(self) -> None:
        for rules, doubts in self._doubts.items():
            incoming = self._incoming[rules]
            try:
                doubts.run(incoming.search, spot_check.SECONDS / len(self._doubts))
            except spot_check.FalseFactError as error:
                saying = self._saying(error.entry, incoming)
                raise ProofError(f"{saying}, but a new search shows that it is false; nothing was imported") from None
            del incoming.search  # Its table makes room for the next one's.
            if doubts.suspects:
                raise InputError(
                    f"{self._place(doubts.suspects[0])}: the last line has no newline, so it may be cut off, and it is "
                    "too costly to check: if the line is whole, end it with a newline"
                )

    def _verify_all(self) -> None:
        """Proofs are checked as they stand, and other facts as their sources put them, so that a list may be a proof.

        A stored fact is either one of these, or follows from a sum and its other lands, which are all among them.
        """
        verifier = self._stack.enter_context(verifier_for(self._folder, self._watch))
        proofs = {origin.number: origin.proof for origin in self._origins if origin.proof}
        for proof in proofs.values():
            verifier.check_proof(proof)
        for rules, incoming in self._incoming.items():
            statements: list[Statement] = []
            entries: list[ImportEntry] = []
            for entry in chain(incoming, incoming.unused):
                self._watch.step("reading", 0, len(statements))
                if entry.origin not in proofs:
                    statements += _statements(entry, incoming)
                    entries += [entry] * (len(statements) - len(entries))
            if entries and (doubt := verifier.check_list(statements, rules)):
                raise ProofError(f"{self._place(entries[doubt.place])}: {doubt.cause}; nothing was imported")

    def _write(self, store: Store, comparisons: dict[Rules, Comparison]) -> list[Imported]:
        """A source is recorded before its facts, so that a killed import leaves none without one."""
        table, counts = SourceTable(store), [self._counts(origin, comparisons) for origin in self._origins]
        numbers = [self._begin_source(store, origin, comparisons) for origin in self._origins]
        if not self._verify and any(incoming.mixes_origins for incoming in self._incoming.values()):
            for source in table.all():
                if source.number in numbers:
                    table.save(replace(source, rests_on=sorted({*source.rests_on, *numbers} - {source.number})))
        for rules, incoming in self._incoming.items():
            incoming.write(_table(store, rules), numbers)
            if any(origin.proof and rules in origin.rule_sets for origin in self._origins):
                self._keep(_table(store, rules), incoming.batches(numbers))
            if incoming.unused:
                place = self._place(incoming.unused[0])
                log.warning("%s is about a sum of large unknown lands: solve all but one, and import it again", place)
        for origin in self._origins:
            if origin.runs:
                merge_runs(store, origin.runs, origin.name)
            if origin.path.is_dir():
                merge_networks(store, origin.path, origin.only)
                self._merge_kept_proofs(store, origin)
        for source in table.all():
            if source.number in numbers:
                table.save(replace(source, complete=True))
        return [
            replace(each, source=number, verified=self._verify) for each, number in zip(counts, numbers, strict=True)
        ]

    def _merge_kept_proofs(self, store: Store, origin: Origin) -> None:
        with Store(origin.path, read_ahead=True) as other:
            for rules in origin.rule_sets:
                theirs = _table(other, rules)
                self._keep(_table(store, rules), (batch.facts for batch in chain(theirs.proofs, theirs.given)))

    def _keep(self, table: FactTable, offered: Iterable[bytes]) -> None:
        """As kept proofs, so that a later `export --proof-of` builds on them. Each batch goes in only once."""
        known = set(map(hash, self._stepping(batch.facts for batch in chain(table.proofs, table.given))))
        table.given.copy_in(batch for batch in self._stepping(offered) if hash(batch) not in known)

    def _stepping(self, batches: Iterable[bytes]) -> Iterator[bytes]:
        for batch in batches:
            self._watch.step("writing")
            yield batch

    def _begin_source(self, store: Store, origin: Origin, comparisons: dict[Rules, Comparison]) -> int:
        table, counts = SourceTable(store), self._counts(origin, comparisons)
        number, new = table.next_number(), counts.new
        fresh = Source(number, origin.name, origin.sha256, time.time(), False, False, 0, {}, epoch=store.epoch)
        source = next((each for each in table.all() if each.sha256 and each.sha256 == origin.sha256), fresh)
        verified = source.verified or self._verify
        lives = {_table(store, rules).rules: self._least_unchecked_lives(origin, rules) for rules in self._doubts}
        unchecked_from = {name: least for name, least in lives.items() if least is not None and not verified}
        may_differ = not source.epoch and any(origin.number in i.ruling_out_of_sums for i in self._incoming.values())
        if counts.unused or may_differ:
            # An earlier import of this file may have stored a fact from such a line, which nothing has checked now.
            unchecked_from = _least_of_each(unchecked_from, source.unchecked_from)
        elif not counts.unchecked:
            source = replace(source, rests_on=[])
        new_from = {
            _table(store, rules).rules: tally.least_new_lives
            for rules, each in comparisons.items()
            if (tally := each.tallies[origin.number]).new
        }
        source = replace(source, facts_from=_least_of_each(source.facts_from, new_from, unchecked_from))
        # An import that was cut short has already counted the facts that it did not get to write.
        facts = source.facts + new if source.complete else max(source.facts, new)
        table.save(replace(source, verified=verified, complete=False, facts=facts, unchecked_from=unchecked_from))
        return source.number

    def _least_unchecked_lives(self, origin: Origin, rules: Rules) -> int | None:
        """Through a sum, a small fact of one origin may rest on a large one of another."""
        least = self._doubts[rules].least_unchecked_lives(origin.number)
        return 0 if least is not None and self._incoming[rules].mixes_origins else least

    def _counts(self, origin: Origin, comparisons: dict[Rules, Comparison]) -> Imported:
        number = origin.number
        tallies = [each.tallies[number] for each in comparisons.values()]
        return Imported(
            name=str(origin.path),
            source=None,
            rules=[str(rules) for rules in origin.rule_sets],
            new=sum(tally.new for tally in tallies),
            known=sum(tally.known for tally in tallies),
            conflicting=sum(tally.conflicting for tally in tallies),
            unused=sum(entry.origin == number for each in self._incoming.values() for entry in each.unused),
            verified=False,
            unchecked=sum(each.unchecked(number) for each in self._doubts.values()),
        )

    def _conflict_text(self, entry: ImportEntry, incoming: IncomingFacts, store: Store | None) -> str:
        other = incoming.contradicted_by(entry, _table(store, incoming.rules) if store else None)
        if other is None:
            return f"{self._saying(entry, incoming)}, but by the rules its value is {entry.offset}"
        if isinstance(other, Record):
            assert store is not None
            names = {source.number: f"from {source.name}" for source in SourceTable(store).all()}
            place = f"the store {self._folder} ({names.get(other.source, 'by its own search')})"
            second = f"{place} says that {_node_claim(other, incoming)}"
        else:
            second = self._saying(other, incoming)
        return f"{self._saying(entry, incoming)}, but {second}"

    def _place(self, entry: ImportEntry) -> str:
        return "a search" if entry.origin == FOUND_BY_SEARCH else self._origins[entry.origin].place(entry.at)

    def _saying(self, entry: ImportEntry, incoming: IncomingFacts) -> str:
        """As its source put it, and then about its node if that reads differently."""
        claims = [_claim(entry.text, _stated_wins(entry), incoming.rules)] if entry.text else []
        if entry.key and (claim := _node_claim(entry, incoming)) not in claims:
            claims.append(f"(that is, {claim})" if claims else claim)
        return f"{self._place(entry)} says that {' '.join(claims)}"


def _table(store: Store, rules: Rules) -> FactTable:
    return FactTable(store, rules.game, rules.misere)


def _least_of_each(*tables: dict[str, int]) -> dict[str, int]:
    return {name: min(table[name] for table in tables if name in table) for name in chain(*tables)}


def _commits(store: Store, epoch: int) -> tuple[int, Commits | None]:
    """If the last epoch and its commits are the same at two times, nothing was written between them."""
    return epoch, store.get("meta", commits_slot(epoch), Commits)


def _stated_wins(entry: ImportEntry) -> int:
    return masks.shifted(entry.wins, entry.offset) if entry.offset else entry.wins


def _statements(entry: ImportEntry, incoming: IncomingFacts) -> list[Statement]:
    text, wins = in_glop_2(entry.text) or incoming.speller.game.spell(entry.node), _stated_wins(entry)
    if (value := masks.value_of(wins)) is not None:
        return [Statement(text, value=value)]
    return [Statement(text, value=heap, denied=True) for heap in heaps_in(wins)]


def _node_claim(fact: ImportEntry | Record, incoming: IncomingFacts) -> str:
    return _claim(incoming.speller.game.spell(fact.node), fact.wins, incoming.rules)


def _claim(position: str, wins: int, rules: Rules) -> str:
    position, kind = shorten(printed(position.removesuffix("!")), SHOWN), "misère value" if rules.misere else "nimber"
    if rules.game == "choice":
        return f"{position} is a {OUTCOMES[wins]}"
    if (value := masks.value_of(wins)) is not None:
        return f"{position} has {kind} {value}"
    return f"{position} does not have {kind} {' or '.join(map(str, heaps_in(wins)))}"
