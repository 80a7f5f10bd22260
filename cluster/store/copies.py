"""Copying a store, live or not.

LMDB's own copy holds one transaction throughout, which swells a live store fifty times as fast as its facts do, and it
copies damage unnoticed. So the facts are read in short transactions, and each is checked. The copy has all that was
committed when it began and has not been removed since, and perhaps some more. Its index by cost is built from the
facts copied.
"""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

import lmdb

from sprouts.cluster.common.errors import StoreError
from sprouts.cluster.common.protocol import MOST_COUNT, Word
from sprouts.cluster.store import folder
from sprouts.cluster.store.folder import FIRST_MAP_BYTES, MOST_DATABASES
from sprouts.cluster.store.records import (
    BASE,
    BATCHES,
    COSTS,
    COUNTS,
    FACTS,
    JOURNAL,
    JOURNALED,
    LARGE,
    Commits,
    Row,
    commits_slot,
    cost_slots,
    decode_object,
    encode_object,
    unseal,
)

if TYPE_CHECKING:
    from sprouts.cluster.store.environment import Store, Transaction

OLD_DATA = "old*.mdb"


class Tally:
    """Tells whether a scan of facts or batches that begins now has missed any, though a writer may be at work.

    Within an epoch, a writer either only adds them or, in `sources --remove`, only takes them away.
    """

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._epoch, self._before = store.get("meta", b"epoch", Word), self._count()

    def confirms(self, found: int) -> bool:
        """False if it cannot tell, and the scan must be done again. Raises StoreError if some are lost."""
        is_short = found < min(self._before, self._count())
        if is_short and self._store.get("meta", b"epoch", Word) == self._epoch:
            raise self._store.damaged(f"{self._name} has lost records")
        return not is_short

    def _count(self) -> int:
        # The index counts the same facts, and is written in the same commits.
        return max(self._store.count(self._name), self._store.count(self._name.replace(FACTS, COSTS)))


def copy(
    store: Store,
    target: Path,
    before_replacing: Callable[[], None] = lambda: None,
    check_stop: Callable[[], None] = lambda: None,
) -> None:
    """Replace the store in a folder, whose writer's lock must be held, with a compact and checked copy."""
    with naming_write_failures(target), sparing_readers(target):
        with folder.replacing_data(target) as new:
            while not _write_copy(store, new, check_stop):
                new.unlink()
            before_replacing()
        # On a network filesystem a reader can prevent this removal. The folder then names the old data file, and is
        # ignored.
        shutil.rmtree(target / folder.RECENT, ignore_errors=True)


@contextmanager
def sparing_readers(target: Path) -> Iterator[None]:
    """Keeps the data files that are replaced meanwhile, for as long as a reader has a lock on them.

    An NFS server frees a file when its last name goes, even if another host has it open. So each gets a second name.
    """
    for file in (target / folder.DATA, target / folder.RECENT / folder.DATA):
        with suppress(OSError):
            os.link(file, target / OLD_DATA.replace("*", str(file.stat().st_ino)))
    try:
        yield
    finally:
        for old in target.glob(OLD_DATA):
            if old.stat().st_nlink > 1 or not _has_reader(old):
                old.unlink()


def _has_reader(file: Path) -> bool:
    try:
        with file.open("r+b") as opened:
            fcntl.lockf(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def naming_write_failures(target: Path) -> Iterator[None]:
    try:
        yield
    except (lmdb.Error, OSError) as error:
        raise StoreError(f"cannot write {target / folder.DATA}: {error}") from error


def _write_copy(store: Store, file: Path, check_stop: Callable[[], None]) -> bool:
    """False if it must be done again: a rule set or a source came meanwhile, and the copy might not record it."""
    names = store.names()
    small, counts = small_tables(store)
    small["meta"][JOURNALED] = encode_object(JOURNALED, counts.pop(JOURNAL, 0))
    with new_data(file, [*small, *counts], small) as env:
        for name in large(counts):
            tally, copied = Tally(store, name), 0
            for rows in store.slices(name):
                check_stop()
                copied += (_copy_facts if name.startswith(FACTS) else _copy_batches)(store, name, rows, env)
            if not tally.confirms(copied):
                return False
        add(env, "meta", _commits_copied(store, small["meta"]), append=False)
    sources = dict(row for rows in store.slices("sources") for row in rows)
    return large(store.names()) == large(names) and sources == small.get("sources", {})


def large(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith((FACTS, *BATCHES))]


@contextmanager
def new_data(file: Path, names: list[str], small: dict[str, dict[bytes, bytes]]) -> Iterator[lmdb.Environment]:
    """A data file with these sub-databases, of which the small ones are filled."""
    options = {"subdir": False, "lock": False, "sync": False, "max_dbs": MOST_DATABASES, "lib_version": 0}
    with lmdb.open(str(file), FIRST_MAP_BYTES, **options) as env:  # type: ignore[arg-type]
        for name in names:
            add(env, name, sorted(small.get(name, {}).items()), append=True)
        yield env
        size = _used_bytes(env)
    # LMDB does not write free pages at the end, and a file shorter than its pages is taken for truncated.
    os.truncate(file, size)


def small_tables(store: Store) -> tuple[dict[str, dict[bytes, bytes]], dict[str, int]]:
    """The rows of the small sub-databases, and the count of rows in each large one, all as of one commit."""
    store = store.recent or store

    def read(transaction: Transaction) -> tuple[dict[str, dict[bytes, bytes]], dict[str, int]] | None:
        if sum(1 for _ in transaction.cursor()) != len(databases):  # The writer has just added one.
            return None
        counts = {name: transaction.stat(database)["entries"] for name, database in databases.items()}
        small = {name: dict(iter(transaction.cursor(databases[name]))) for name in counts if not name.startswith(LARGE)}
        for name, table in small.items():
            if len(table) != counts.pop(name):
                raise store.damaged(f"{name} has lost or gained records")
            for slot, value in table.items():
                unseal(slot, value)
        for slot in (BASE, COUNTS):
            small["meta"].pop(slot, None)
        return small, counts

    while True:
        databases = {name: store.database(name) for name in store.names()}
        if tables := store.read(read):
            return tables


def _copy_facts(store: Store, name: str, rows: list[Row], env: lmdb.Environment) -> int:
    with store.naming_failures():
        by_cost = list(zip(cost_slots(rows), map(itemgetter(1), rows), strict=True))
    copied = add(env, name, rows, append=True)
    add(env, name.replace(FACTS, COSTS), by_cost, append=False)
    return copied


def _copy_batches(store: Store, name: str, rows: list[Row], env: lmdb.Environment) -> int:
    with store.naming_failures():
        for slot, value in rows:
            unseal(slot, value)
    return add(env, name, rows, append=True)


def _commits_copied(store: Store, meta: dict[bytes, bytes]) -> list[Row]:
    """The record of how far the writer went while the facts were copied. `meta` is from before that."""
    epoch = decode_object(b"epoch", meta[b"epoch"])
    slot = commits_slot(epoch)
    if slot not in meta:
        return []
    at_most = store.get("meta", slot, Commits).at_most
    if store.get("meta", b"epoch", Word) != epoch:
        at_most = MOST_COUNT
    return [(slot, encode_object(slot, decode_object(slot, meta[slot], Commits)._replace(at_most=at_most)))]


def add(env: lmdb.Environment, name: str, rows: list[Row], append: bool) -> int:
    """Adds rows, and returns how many. With `append`, a row that is out of order is skipped."""
    room = 16 * FIRST_MAP_BYTES
    while True:
        with suppress(lmdb.MapFullError), env.begin(write=True) as transaction:
            database = env.open_db(os.fsencode(name), txn=transaction)
            added: int = transaction.cursor(database).putmulti(rows, append=append)[1]
            return added
        # The map is kept small, since mapping afresh takes the pages already written out of this process's memory.
        env.set_mapsize(_used_bytes(env) + room)
        room *= 2


def _used_bytes(env: lmdb.Environment) -> int:
    return (env.info()["last_pgno"] + 1) * env.stat()["psize"]
