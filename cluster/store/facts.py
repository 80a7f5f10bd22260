"""The facts of one rule set: by key for look-up, and again by cost for feeding workers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from sprouts.cluster.common.errors import StoreError
from sprouts.cluster.store.batches import Batches
from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.records import (
    APPENDED,
    COSTS,
    FACTS,
    GIVEN,
    OUR_SEARCH,
    PROOFS,
    Record,
    Row,
    cost_slot,
    decode_facts,
    reading_facts,
    slot_of,
)
from sprouts.solver_core import Fact, Node, masks
from sprouts.solver_core._core import PLAIN_KEY_BYTES, changed_rows, merged, renamed, rewritten
from sprouts.solver_core.games import shared_game

if TYPE_CHECKING:
    from sprouts.cluster.store.environment import Transaction

# These bound the memory taken by facts that wait for a commit, and by a transaction's changed pages.
MOST_PENDING = 20_000
MOST_PER_TRANSACTION = 2_048
# How often a transaction checks the pages that it has touched. The kernel maps many for each one read.
CROWDING_STRIDE = 64

T = TypeVar("T")
U = TypeVar("U")


class FactTable:
    def __init__(self, store: Store, game: str, misere: bool) -> None:
        self.store = store
        self.game = shared_game(game, misere)
        self.rules = rules = f"{game}/{'misere' if misere else 'normal'}"
        self._by_key, self._by_cost = store.database(FACTS + rules), store.database(COSTS + rules)
        self.proofs, self.appended = Batches(store, PROOFS + rules), Batches(store, APPENDED + rules)
        # The kept proofs of imported stores.
        self.given = Batches(store, GIVEN + rules)
        self._recent = FactTable(store.recent, game, misere) if store.recent else None
        self._pending: dict[bytes, Record] = {}
        # Whether the store may have had facts before this table added any.
        self.had_facts = not store.writable or self.count() > 0

    @property
    def waiting(self) -> int:
        return len(self._pending)

    def count(self) -> int:
        """Facts committed."""
        return self.store.count(FACTS + self.rules)

    def add(self, facts: Iterable[Fact], source: int = OUR_SEARCH) -> None:
        """Queue facts for the next commit."""
        for fact in facts:
            record = Record(*fact, source, self.store.epoch)
            if not masks.is_valid(record.wins):
                raise StoreError(f"a fact with an impossible set of ruled-out values was not put in {self.store.path}")
            waiting = self._pending.get(record.key)
            self._pending[record.key] = merged(self.game, waiting, record) if waiting else record
            if len(self._pending) >= MOST_PENDING:
                self.commit()

    def commit(self, then: Callable[[], None] | None = None) -> None:
        """`then` is called inside the transaction that writes the last facts."""
        # A result is stored after what it rests on, so a kill between the two loses no part of its proof.
        later = bool(self._pending or then)
        self.proofs.commit(later)
        self.appended.commit(later)
        if self._pending:
            self.put(sorted(self._pending.values()), then)
            self._pending.clear()
        elif then:
            self.store.write(lambda _: then())

    def put(self, records: list[Record], then: Callable[[], None] | None = None) -> None:
        """Commits records about distinct nodes, given in the order of their keys, and no more than MOST_PENDING."""

        def is_past_the_end(transaction: Transaction) -> bool:
            return not transaction.cursor(self._by_key).set_range(records[0].key[:PLAIN_KEY_BYTES])

        # Records past the last key fill page after page, so they touch few pages. They go in one stride, which sorts
        # them all by slot, as appending needs.
        append = len(records) > CROWDING_STRIDE and self.store.read(is_past_the_end)
        stride = len(records) if append else CROWDING_STRIDE
        self._in_slices(self.store.write, records, partial(self._put, append=append), stride, then)

    def replace(self, changes: list[tuple[Record, Record | None]]) -> None:
        """Commits the removal of records that are in the store as they are given, each for a weaker one or for none."""

        def change(transaction: Transaction, some: list[tuple[Record, Record | None]]) -> list[Row]:
            for record, _ in some:
                slot = slot_of(record.key)
                transaction.delete(slot, db=self._by_key)
                transaction.delete(cost_slot(slot, record.work), db=self._by_cost)
            return self._put(transaction, [weaker for _, weaker in some if weaker])

        self._in_slices(self.store.write, changes, change)

    def discard(self) -> None:
        self.proofs.discard()
        self.appended.discard()
        self._pending.clear()

    def look_up(self, nodes: Iterable[Node]) -> list[Fact]:
        return [record.fact for record in self.about(nodes).values()]

    def about(self, nodes: Iterable[Node]) -> dict[bytes, Record]:
        """All that is known of these nodes, by their keys.

        The search has more rewrite rules than the keys do, and stores what it proves on the way under the rewritten,
        *inner* node. So a node whose own record gives no value is looked up under that name too.
        """
        by_key = {node.key: node for node in nodes}
        found = self.records(by_key)
        unsolved = [node for key, node in by_key.items() if key not in found or masks.value_of(found[key].wins) is None]
        inner = rewritten(self.game, unsolved) if unsolved else []
        inside = self.records(key for _, key, _ in inner) if inner else {}
        for node, key, offset in inner:
            if key in inside and (record := renamed(inside[key], node, offset)).wins:
                self._merge_into(found, record)
        return found

    def records(self, keys: Iterable[bytes]) -> dict[bytes, Record]:
        """The records under exactly these keys, committed or not."""
        keys = list(keys)
        found = self._recent.records(keys) if self._recent else {}

        def fetch(transaction: Transaction, some: list[bytes]) -> list[Row]:
            found.update({record.key: record for record in decode_facts(self._rows(transaction, some))})
            return []

        if self._by_key is not None:
            self._in_slices(self.store.read, [key for key in keys if key not in found] if found else keys, fetch)
        for key in self._pending.keys() & keys:
            self._merge_into(found, self._pending[key])
        return found

    def for_each(self, items: list[T], action: Callable[[T, Callable[[bytes], int]], U]) -> list[U]:
        """The action's result for each item. It gets a function that gives the mask under exactly one key, or 0."""
        if self._recent or self._pending or self._by_key is None:
            return [action(item, self._wins_of) for item in items]
        found: dict[int, U] = {}

        def act(transaction: Transaction, places: list[int]) -> list[Row]:
            get = transaction.cursor(self._by_key).get

            def wins_of(key: bytes) -> int:
                value = get(slot := slot_of(key))
                return 0 if value is None else decode_facts(((slot, value),))[0].wins

            found.update({place: action(items[place], wins_of) for place in places})
            return []

        # Each action may look up dozens of keys.
        self._in_slices(self.store.read, list(range(len(items))), act, stride=16)
        return list(found.values())

    def __iter__(self) -> Iterator[Record]:
        """Committed facts by key, so by lives."""
        return chain.from_iterable(self.slices())

    def slices(self) -> Iterator[list[Record]]:
        """The same, a few thousand at a time."""
        return map(decode_facts, self.store.slices(FACTS + self.rules))

    def by_cost(self, level: int, after: bytes | None, most_lives: int, count: int) -> list[Row]:
        """Up to `count` rows of a cost level in the index by cost, after a slot. Fewer does not mean the end."""
        prefix = bytes([level])
        return self.store.rows(COSTS + self.rules, after or prefix, prefix + (most_lives + 1).to_bytes(2, "big"), count)

    def cost_levels(self) -> list[int]:
        """The cost levels in use, costliest first."""

        def find(transaction: Transaction) -> list[int]:
            cursor, levels = transaction.cursor(self._by_cost), [-1]
            while cursor.set_range(bytes([levels[-1] + 1])):
                levels.append(cursor.key()[0])
            return levels[:0:-1]

        return [] if self._by_cost is None else self.store.read(find)

    def _in_slices(
        self,
        transact: Callable[[Callable[[Transaction], int]], int],
        items: list[T],
        action: Callable[[Transaction, list[T]], list[Row]],
        stride: int = CROWDING_STRIDE,
        then: Callable[[], None] | None = None,
    ) -> None:
        """Do an action for each few items, in as many transactions as it takes to stay within memory.

        An action that writes facts gives their rows, for the journal.
        """

        def run(first: int, transaction: Transaction) -> int:
            written = []
            for end in range(first + stride, first + max(stride, MOST_PER_TRANSACTION) + 1, stride):
                written += action(transaction, items[end - stride : end])
                if end >= len(items) or self.store.crowded():
                    break
            self.store.note_in_journal(transaction, FACTS + self.rules, written)
            if then and end >= len(items):
                then()
            return end

        done = 0
        while done < len(items):
            done = transact(partial(run, done))

    def _wins_of(self, key: bytes) -> int:
        record = self.records([key]).get(key)
        return record.wins if record else 0

    def _rows(self, transaction: Transaction, keys: Iterable[bytes]) -> list[Row]:
        """The rows for those of the keys that the store has, in the same order."""
        return transaction.cursor(self._by_key).getmulti(list(map(slot_of, keys)))

    def _put(self, transaction: Transaction, records: list[Record], append: bool = False) -> list[Row]:
        old = [] if append else self._rows(transaction, [record.key for record in records])
        by_key, by_cost, stale = reading_facts(changed_rows, self.game, records, old)
        for slot in stale:
            transaction.delete(slot, db=self._by_cost)
        transaction.cursor(self._by_key).putmulti(by_key, append=append)
        transaction.cursor(self._by_cost).putmulti(by_cost)
        return by_key

    def _merge_into(self, found: dict[bytes, Record], record: Record) -> None:
        known = found.get(record.key)
        found[record.key] = merged(self.game, known, record) if known else record
