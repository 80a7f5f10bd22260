"""`sources --remove`: takes an import out of a store, with every fact that may rest on it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.files.checkpoint import Checkpoint
from sprouts.cluster.store.records import FACTS, OUR_SEARCH
from sprouts.cluster.store.sources import Source, SourceTable, least_lives, suspicion_of
from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.settings import GAMES, Resources, StorePath, store_path, whole_number
from sprouts.jobs.common.watch import ProofProgress, Watch
from sprouts.jobs.formats.schema import MAX_COUNT
from sprouts.solver_core import Flag
from sprouts.solver_core._core import givers_of, without

BATCH = 2_048


@dataclass(frozen=True)
class Removal:
    """What goes with a source: its own `facts`, and the `later_facts` that may rest on them.

    `kept` facts stay. One that loses only a part counts on both sides.
    `work` is the expansions that the costliest of the later facts took.
    """

    source: int
    name: str
    facts: int
    later_facts: int
    work: int
    kept: int
    removed: bool


def remove_source(
    number: int,
    resources: Resources = Resources(),
    *,
    db: StorePath = None,
    dry_run: bool = False,
    stop: Flag | None = None,
    on_progress: Callable[[ProofProgress], None] | None = None,
) -> Removal:
    """Take out an import and all that may rest on it. With `dry_run`, only count that.

    Raises StoppedError if stopped. The source is then still listed, and the same call finishes the removal.
    """
    whole_number("--remove", number, 0, MAX_COUNT)
    path, watch = store_path(db), Watch(resources, stop, on_progress)
    # A reader changes no byte of the store, so a refusal comes before it is opened to write.
    with Store(path) as store:
        source = _source(store, number)
        if dry_run:
            return _sweep(store, source, watch)[0]
    with Store(path, write=True) as store:
        table, source = SourceTable(store), _source(store, number)
        # It goes last, so that no fact is ever left without the source that it rests on.
        table.save(replace(source, complete=False))
        removal, left = _sweep(store, source, watch)
        for other in table.all():
            if other.complete and other.facts != left[other.number]:
                table.save(replace(other, facts=left[other.number]))
        table.remove(number)
    return removal


def _source(store: Store, number: int) -> Source:
    if number == OUR_SEARCH:
        raise InputError("source 0 is the store's own search: only an import can be removed")
    for source in SourceTable(store).all():
        if source.number == number:
            return source
    raise InputError(f"there is no source {number} in {store.path}: `sprouts sources` lists them")


def _sweep(store: Store, source: Source, watch: Watch) -> tuple[Removal, Counter[int]]:
    """Counts the facts that go, and for each source those that stay. Removes them if the store is open to write."""
    sources, tables = SourceTable(store).all(), list(tables_of(store))
    total, left = sum(table.count() for table in tables), Counter[int]()
    own = later = work = seen = kept = 0
    for table in tables:
        if store.writable:
            Checkpoint(table, run=0).remove()
            table.given.remove_since(source.epoch)
        if store.writable and least_lives(source.facts_from, table.rules) is not None:
            table.proofs.remove_since(source.epoch)
            table.appended.remove_since(source.epoch)
        records, suspicion = iter(table), suspicion_of(source, sources, table.rules, unchecked=False)
        while batch := list(islice(records, BATCH)):
            watch.step("removing" if store.writable else "reading", seen, total)
            pairs = [(record, without(record, suspicion)) for record in batch]
            if store.writable:
                table.replace([(record, rest) for record, rest in pairs if rest != record])
            staying = [rest for _, rest in pairs if rest]
            left.update(number for rest in staying for number in set(givers_of(rest)))
            losing = [record for record, rest in pairs if not rest or rest.wins != record.wins]
            derived = [record.work for record in losing if record.source != source.number]
            own, later, work = own + len(losing) - len(derived), later + len(derived), max([work, *derived])
            seen, kept = seen + len(batch), kept + len(staying)
    return Removal(source.number, source.name, own, later, work, kept, store.writable), left


def tables_of(store: Store) -> Iterator[FactTable]:
    names = store.names()
    for game, (misere, play) in product(GAMES, ((False, "normal"), (True, "misere"))):
        if f"{FACTS}{game}/{play}" in names:
            yield FactTable(store, game, misere)
