"""Reads a whole store, looking for damage. This says nothing of whether its facts are true: `verify` does that.

It reads in short transactions, so that it does not swell a live store. What runs for each fact is a loop of `map`, of
LMDB's or of the core's, and not of Python's.
"""

from __future__ import annotations

from functools import partial
from itertools import repeat
from operator import itemgetter, lt
from typing import TYPE_CHECKING

from sprouts.cluster.store.copies import Tally
from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.files import networks
from sprouts.cluster.store.records import BATCHES, COSTS, FACTS, cost_slots, decode_batch, decode_object

if TYPE_CHECKING:
    from sprouts.cluster.store.environment import Database, Transaction


def check(store: Store) -> int:
    """The number of facts. Raises StoreError at any damage."""
    if damage := networks.damage(store.path):
        raise store.damaged(damage)
    names = store.names()
    counts = {name: _check_table(store, name) for name in names if store.database(name) is not None}
    if store.recent:
        for name in names:
            _check_table(store.recent, name, is_indexed=False)
        counts = {name: sum(map(len, store.slices(name))) for name in names if name.startswith(FACTS)}
        if any(count != store.count(name) for name, count in counts.items()):
            raise store.damaged("its facts and its recent ones do not add up")
    return sum(count for name, count in counts.items() if name.startswith(FACTS))


def _check_table(store: Store, name: str, is_indexed: bool = True) -> int:
    """Checks one sub-database, and returns its count of rows.

    The index by cost must have as many rows as there are facts, and each fact must be in it. So it has no others.
    """
    kind, rules = name[: len(FACTS)], name[len(FACTS) :]
    twin_name = {FACTS: COSTS + rules, COSTS: FACTS + rules}.get(kind, name) if is_indexed else name
    database, twin = store.database(name), store.database(twin_name)
    disagreement = store.damaged(f"{name} and {twin_name} disagree")

    def commit_and_count(transaction: Transaction) -> tuple[int, int]:
        count = transaction.stat(database)["entries"]
        # A writer creates the two one after the other.
        if count != (0 if twin is None else transaction.stat(twin)["entries"]):
            raise disagreement
        return transaction.id(), count

    def check_slice(last: bytes, transaction: Transaction) -> list[bytes]:
        """Gives the slots of the rows that it has checked."""
        rows = store.own_rows(name, last)
        slots, values = list(map(itemgetter(0), rows)), list(map(itemgetter(1), rows))
        if not all(map(lt, [last, *slots], slots)):
            raise store.damaged(f"{name} is out of order")
        if kind == COSTS or not rows:
            return slots
        # Reading in sequence passes by the branch pages' keys, which every look-up uses.
        if _look_up(transaction, database, slots) != values:
            raise store.damaged(f"{name} has a record that cannot be looked up")
        if kind == FACTS:
            indexed = cost_slots(rows)
            if is_indexed and (twin is None or _look_up(transaction, twin, indexed) != values):
                raise disagreement
        else:
            for slot, value in rows:
                (decode_batch if name.startswith(BATCHES) else decode_object)(slot, value)
        return slots

    tally, before, found, last = Tally(store, name), store.read(commit_and_count), 0, b""
    while slots := store.read(partial(check_slice, last)):
        found, last = found + len(slots), slots[-1]
    if before == store.read(commit_and_count):
        if found != before[1]:
            raise store.damaged(f"{name} has lost or gained records")
    elif kind == FACTS and not tally.confirms(found):
        return _check_table(store, name, is_indexed)
    return found


def _look_up(transaction: Transaction, database: Database | None, slots: list[bytes]) -> list[bytes | None]:
    """Looks each slot up from the root of the tree. A cursor would skip the branch pages."""
    return list(map(transaction.get, slots, repeat(None), repeat(database)))
