"""The outline of each unfinished target's search. To the store, it is a list of plain rows."""

import hashlib
from collections.abc import Sequence
from typing import Generic, TypeVar

from sprouts.cluster.store.environment import Store

BRANCHES = "branches"

T = TypeVar("T")


class SavedOutline(Generic[T]):
    """`kind` is the type of a row, against which each is checked when it is read."""

    def __init__(self, store: Store, rules: str, position: str, kind: type[T]) -> None:
        self._store = store
        self._slot = hashlib.sha256(f"{rules} {position}".encode()).digest()
        self.rows: Sequence[T] = store.get(BRANCHES, self._slot, list[kind]) or []  # type: ignore[valid-type]

    def save(self, rows: Sequence[T]) -> None:
        """An empty outline takes no record."""
        if rows == self.rows:
            return
        if rows:
            self._store.put(BRANCHES, self._slot, rows)
        else:
            database = self._store.database(BRANCHES)
            self._store.write(lambda transaction: transaction.delete(self._slot, db=database))
        self.rows = rows
