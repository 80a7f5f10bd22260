"""Tells whether one store has all the work of another, and so may replace it."""

from __future__ import annotations

from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.records import COSTS, FACTS, JOURNAL, Commits, commits_slot, decode_fact, mark_slot
from sprouts.cluster.store.sources import LAST_SOURCE

if TYPE_CHECKING:
    from sprouts.cluster.store.environment import Transaction

# Sub-databases that follow from others, that go with a run's record, or that only order a search.
_NO_WORK = ("meta", COSTS, JOURNAL, "jobs", "histories", "spent", "branches", "tables", "steering", "outlines")


def has_work_of(store: Store, other: Store) -> bool:
    """Whether the other store could be replaced by this one with no loss."""
    epoch = other.last_epoch
    if store.get("meta", mark_slot(epoch)) == other.get("meta", mark_slot(epoch)):
        ours, theirs = (each.get("meta", commits_slot(epoch), Commits) for each in (store, other))
        if ours and theirs and ours.whole >= theirs.at_most:
            return True
    # The other may be further on and yet have nothing new, as after a `solve` of what it knew. Only its records tell.
    if other.get("meta", LAST_SOURCE) not in (None, store.get("meta", LAST_SOURCE)):
        return False
    return all(_has_table_of(store, other, name) for name in other.names())


def are_related(store: Store, other: Store) -> bool:
    """Whether they are copies of one store, however far each has gone since."""
    return bool(store.get("meta", mark_slot(1)) == other.get("meta", mark_slot(1)))


def fact_count(store: Store) -> int:
    return sum(store.count(name) for name in store.names() if name.startswith(FACTS))


def _has_table_of(store: Store, other: Store, name: str) -> bool:
    if name.startswith(_NO_WORK):
        return True
    if name.startswith(FACTS):
        return store.count(name) >= other.count(name) and _has_facts_of(store, other, name)
    ours, theirs = (chain.from_iterable(each.slices(name)) for each in (store, other))
    if name == "runs":
        return all(_has_run_of(store, other, slot) for slot, _ in theirs)
    # Both are in order, so each search goes on from where the last one ended.
    return all(row in ours for row in theirs)


def _has_run_of(store: Store, other: Store, slot: bytes) -> bool:
    ours, theirs = ((each.get("runs", slot, dict[str, Any]) or {}).get("expansions", 0) for each in (store, other))
    return not theirs or (ours >= theirs and store.get("jobs", slot) == other.get("jobs", slot))


def _has_facts_of(store: Store, other: Store, name: str) -> bool:
    def lacking(part: Store, wanted: dict[bytes, int], transaction: Transaction) -> dict[bytes, int]:
        found = ((slot, wins, transaction.get(slot, db=part.database(name))) for slot, wins in wanted.items())
        return {slot: wins for slot, wins, value in found if not value or wins & ~decode_fact(slot, value).wins}

    parts = [part for part in (store, store.recent) if part and part.database(name) is not None]
    for rows in other.slices(name):
        with other.naming_failures():
            wanted = {slot: decode_fact(slot, value).wins for slot, value in rows}
        for part in parts:
            wanted = part.read(partial(lacking, part, wanted))
        if wanted:
            return False
    return True
