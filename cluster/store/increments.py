"""Brings a large copy of a live store up to date, at a cost that goes by what is new.

The copy's data file stays as it is. Its folder `recent` gets a small store, with every small table and the facts and
batches that the live store's journal has listed since that file was written. It has no index by cost. Readers see the
two as one. Each increment replaces the last whole, and names the file that it belongs to, so a kill leaves nothing half
done. A store that is made from a copy begins its journal with that copy's recent part, and so can extend it in turn.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING

import lmdb

from sprouts.cluster.common.protocol import Count, Word
from sprouts.cluster.store import copies, folder
from sprouts.cluster.store.environment import FORMAT_VERSION, Store
from sprouts.cluster.store.records import (
    BASE,
    COUNTS,
    FACTS,
    JOURNAL,
    JOURNALED,
    Commits,
    Row,
    encode_object,
    unseal,
)

if TYPE_CHECKING:
    from sprouts.cluster.store.environment import Transaction

# Rows are sorted this many at a time, so that they go into the file nearly in order.
ROWS_PER_SORT = 1 << 20
SLICES_PER_COMMIT = 32
# A slot of `meta`: the epoch that began with a copy of a snapshot, and the stamp of that snapshot's data file.
FOLLOWS = b"follows"


def follow(copy: Store, store: Store, check_stop: Callable[[], None]) -> None:
    """Lets a store that has just been made from a copy extend it. A copy of an older format must be replaced."""

    def note(entries: list[tuple[str, list[Row]]], transaction: Transaction) -> None:
        for entry in entries:
            store.note_in_journal(transaction, *entry)

    if copy.get("meta", b"versions")[0] != FORMAT_VERSION or store.epoch != copy.last_epoch + 1:
        return
    if recent := copy.recent:
        entries = (
            (name, rows if name.startswith(FACTS) else [(slot, b"") for slot, _ in rows])
            for name in copies.large(recent.names())
            for rows in recent.slices(name)
        )
        while some := list(islice(entries, SLICES_PER_COMMIT)):
            check_stop()
            store.write(partial(note, some))
    store.put("meta", FOLLOWS, (store.epoch, copy.stamp))


def can_extend(copy: Store, store: Store) -> bool:
    """Whether the store's journal, which covers only its present epoch, has all that the copy's data file lacks."""
    return _is_followed(copy, store) or copy.stamp[0] == store.stamp[0]


def _is_followed(copy: Store, store: Store) -> bool:
    return bool(store.get("meta", FOLLOWS, tuple[Word, tuple[bytes, Commits | None]]) == (store.last_epoch, copy.stamp))


def extend(copy: Store, store: Store, before_replacing: Callable[[], None]) -> None:
    """The lock of the copy's writer must be held."""
    first = 0 if _is_followed(copy, store) else copy.get("meta", JOURNALED, Count)
    small, counts = copies.small_tables(store)
    end = counts.pop(JOURNAL, 0)
    # Where the data file's part of the journal ends does not change.
    for slot, content in ((BASE, copy.stamp), (COUNTS, counts), (JOURNALED, first)):
        small["meta"][slot] = encode_object(slot, content)
    target = copy.path / folder.RECENT
    with copies.naming_write_failures(target), copies.sparing_readers(copy.path):
        target.mkdir(exist_ok=True)
        with folder.replacing_data(target) as new:
            with copies.new_data(new, [*small, *counts], small) as env:
                _add_entries(store, _journal(store, first, end), env)
            before_replacing()


def _journal(store: Store, first: int, end: int) -> Iterator[tuple[str, list[Row]]]:
    """For each commit, a sub-database and the rows that it wrote there. A batch's value is left empty."""
    for number in range(first, end):
        if (entry := store.get(JOURNAL, number.to_bytes(8, "big"), tuple[str, list[Row]])) is None:
            raise store.damaged("its journal has lost records")
        yield entry


def _add_entries(store: Store, entries: Iterable[tuple[str, list[Row]]], env: lmdb.Environment) -> None:
    facts: dict[str, dict[bytes, bytes]] = defaultdict(dict)
    for name, rows in entries:
        if name.startswith(FACTS):
            facts[name].update(rows)
            if len(facts[name]) >= ROWS_PER_SORT:
                _add_facts(name, facts.pop(name), env)
        else:
            copies.add(env, name, _fetch(store, name, [slot for slot, _ in rows]), append=False)
    for name, table in facts.items():
        _add_facts(name, table, env)


def _add_facts(name: str, table: dict[bytes, bytes], env: lmdb.Environment) -> None:
    copies.add(env, name, sorted(table.items(), key=itemgetter(0)), append=False)


def _fetch(store: Store, name: str, slots: list[bytes]) -> list[Row]:
    database = store.database(name)

    def fetch(transaction: Transaction) -> list[Row]:
        rows = [(slot, transaction.get(slot, db=database) or b"") for slot in slots]
        for slot, value in rows:
            unseal(slot, value)
        return rows

    return store.read(fetch)
