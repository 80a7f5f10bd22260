"""An open store: its version and its epochs, its records, and errors that name it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice, takewhile
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

import lmdb

from sprouts.cluster.common import crash_guard
from sprouts.cluster.common.errors import DamagedStore, InputError, StoreError
from sprouts.cluster.common.protocol import Count, Word
from sprouts.cluster.store import copies, folder
from sprouts.cluster.store.access import opening
from sprouts.cluster.store.folder import DATA, FIRST_MAP_BYTES, RECENT
from sprouts.cluster.store.records import (
    BASE,
    COUNTS,
    FACTS,
    JOURNAL,
    LARGE,
    Commits,
    DamagedRecord,
    ImpossibleFact,
    Row,
    commits_slot,
    decode_fact,
    decode_object,
    encode_object,
    mark_slot,
)
from sprouts.solver_core import KEY_VERSION

if TYPE_CHECKING:
    from sprouts.cluster.store.access.opening import Database as Database
    from sprouts.cluster.store.access.opening import Transaction as Transaction

FORMAT_VERSION = 3
# Later formats only add to these. So such a store is read as it is, and its first writer raises its version.
OLDER_FORMATS = (1, 2)
# The sub-database in which stopped runs used to save their tables.
OLD_TABLES = "tables"
# While any transaction is open, the writer cannot use old pages again, and the file swells. So a transaction reads at
# most this many rows.
MOST_ROWS = 2_048
# How often a scan checks the pages that it has touched.
ROWS_PER_CHECK = 256

_DAMAGE = (DamagedRecord, lmdb.CorruptedError, lmdb.PageNotFoundError, lmdb.InvalidError, lmdb.CursorFullError)
_FAILURES = (DamagedRecord, lmdb.Error, OSError)
_VERSIONS = tuple[Word, Word]

P = ParamSpec("P")
T = TypeVar("T")


class Store:
    """One open store, for one thread. Any number of threads and processes may read while one writes.

    Each opening by a writer begins an *epoch*. They are numbered from 1.

    A snapshot may have a `recent` part: see increments.py. `names`, `get`, `count`, `rows` and `slices` give the two as
    one, and `database` and `read` only this part. A writer first makes them one.
    """

    def __init__(self, path: Path, write: bool = False, read_ahead: bool = False, lazy: bool = False) -> None:
        """A writer makes the store if there is none.

        `read_ahead` suits a reader of the whole store. For look-ups it would fill the memory with unwanted pages. A
        `lazy` writer begins its epoch with its first commit, which saves a commit.
        """
        self.path, self.writable, self.epoch = path, write, 0
        self.last_epoch = 0
        self.recent: Store | None = None
        # Whether a writer lists the facts and batches that it commits, for increments.
        self.keeps_journal = False
        self._commits = 0
        # The actions that wait for the next commit, and the values that they put, by sub-database and slot.
        self._later: list[Callable[[Transaction], object]] = []
        self._waiting: dict[tuple[str, bytes], bytes] = {}
        self._last_words = crash_guard.last_words(str(self.damaged("a page cannot be read")))
        if write:
            self.check_writable(path)
        elif not self.exists(path):
            raise InputError(f"there is no store at {path}")
        elif folder.network_filesystem(path):
            self._last_words = crash_guard.last_words(f"the store {path} was replaced while it was read, or is damaged")
        with ExitStack() as resources:
            if write:
                resources.enter_context(folder.writer_lock(path))
                self._make_whole()
            self._opening = self._guard(self._open, read_ahead)
            resources.callback(opening.leave, self._opening)
            self._check()
            if write:
                self._begin_epoch(lazy)
            # The recent part may be of a later epoch than the data file.
            self._own_epoch = self.last_epoch
            if not write and (recent := self._open_recent(resources, read_ahead)):
                self.recent, self.last_epoch = recent, recent.last_epoch
            self._resources = resources.pop_all()

    def __enter__(self) -> Store:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._resources.close()
        if isinstance(error, DamagedRecord):
            raise self.damaged(str(error)) from error

    @staticmethod
    def exists(path: Path) -> bool:
        """Whether there is a store here. Refuses a path where there could not be one."""
        return folder.holds_store(path)

    @staticmethod
    def check_writable(path: Path) -> None:
        folder.holds_store(path)
        if kind := folder.network_filesystem(path):
            raise InputError(
                f"{path} is on a network filesystem ({kind}), where LMDB is not safe: "
                f"give a --db on a local disk, and --snapshot {path} to keep a copy here"
            )

    @property
    def stamp(self) -> tuple[bytes, Commits | None]:
        """Tells this data file from other copies of its store."""
        epoch = self._own_epoch
        return self._own("meta", mark_slot(epoch)), self._own("meta", commits_slot(epoch), Commits)

    def has_writer(self) -> bool:
        return folder.has_writer(self.path)

    def names(self) -> list[str]:
        """The names of the sub-databases."""
        if self.recent:
            return self.recent.names()
        return self.read(lambda transaction: [os.fsdecode(name) for name, _ in transaction.cursor()])

    def database(self, name: str) -> Database | None:
        """A sub-database. A writer creates it; a reader gets None if it is not there."""
        return self._call(self._opening.database, name, self.writable)

    def get(self, name: str, slot: bytes, kind: Any = Any) -> Any:
        """The object in a sub-database, checked against its type; or None."""
        return (self.recent or self)._own(name, slot, kind)

    def put(self, name: str, slot: bytes, content: object) -> None:
        """Commit an object to a sub-database."""
        value = encode_object(slot, content)
        self.write(lambda transaction: transaction.put(slot, value, db=self.database(name)))

    def put_later(self, name: str, slot: bytes, content: object) -> None:
        """Add an object to the next commit, if there is one. Until then only `get` sees it."""
        value = self._waiting[name, slot] = encode_object(slot, content)
        self.write_later(lambda transaction: transaction.put(slot, value, db=self.database(name)))

    def note_in_journal(self, transaction: Transaction, name: str, rows: list[Row]) -> None:
        if self.keeps_journal and rows:
            journal = self.database(JOURNAL)
            slot = transaction.stat(journal)["entries"].to_bytes(8, "big")
            transaction.put(slot, encode_object(slot, (name, rows)), db=journal)

    def count(self, name: str) -> int:
        if self.recent:
            counts: dict[str, int] = self.recent.get("meta", COUNTS, dict[str, Count])
            return counts[name] if name in counts else self.recent.count(name)
        database = self._existing(name)
        return 0 if database is None else self.read(lambda transaction: transaction.stat(database)["entries"])

    def rows(self, name: str, after: bytes, end: bytes | None = None, most: int = MOST_ROWS) -> list[Row]:
        """The next rows whose slots lie strictly between two. Only an empty list means that there are no more."""
        if not self.recent:
            return self.own_rows(name, after, end, most)
        newer = self.recent.rows(name, after, end, most)
        older = self.own_rows(name, after, end, most) if name.startswith(LARGE) else []
        last = min((rows[-1][0] for rows in (older, newer) if rows), default=b"")
        return sorted(row for row in dict(older + newer).items() if row[0] <= last)[:most]

    def own_rows(self, name: str, after: bytes, end: bytes | None = None, most: int = MOST_ROWS) -> list[Row]:
        """The same, without the recent part."""
        database = self._existing(name)

        def scan(transaction: Transaction) -> list[Row]:
            cursor, rows = transaction.cursor(database), list[Row]()
            if not cursor.set_range(after) or (cursor.key() == after and not cursor.next()):
                return rows
            ahead = cursor.iternext() if end is None else takewhile(lambda row: row[0] < end, cursor.iternext())
            while more := list(islice(ahead, min(ROWS_PER_CHECK, most - len(rows)))):
                rows += more
                if len(more) < ROWS_PER_CHECK or self.crowded():
                    break
            return rows

        return [] if database is None else self.read(scan)

    def slices(self, name: str, after: bytes = b"") -> Iterator[list[Row]]:
        """All the rows in order, each slice from its own transaction. A live writer's new rows may be among them."""
        while rows := self.rows(name, after):
            if rows[-1][0] <= after:
                raise self.damaged(f"{name} is out of order")
            yield rows
            after = rows[-1][0]

    def read(self, action: Callable[[Transaction], T]) -> T:
        """Run an action, perhaps more than once."""
        return self._call(self._opening.transact, action, False)

    def write(self, action: Callable[[Transaction], T]) -> T:
        """Commit an action, which may be run again from its start. Reads and writes that it makes are part of it."""
        slot, commits = commits_slot(self.epoch), self._commits + 1

        def counted(transaction: Transaction) -> T:
            transaction.put(slot, encode_object(slot, Commits(commits, commits)), db=self.database("meta"))
            for earlier in self._later:
                earlier(transaction)
            return action(transaction)

        with self._opening.lock:
            if self._opening.is_inherited:
                raise StoreError(f"a fork cannot write the store {self.path} that its parent has open")
            if self._opening.transaction:
                return action(self._opening.transaction)
            result = self._call(self._opening.transact, counted, True)
        self._commits, self._later, self._waiting = commits, [], {}
        return result

    def write_later(self, action: Callable[[Transaction], object]) -> None:
        """Make an action the start of the next commit, if there is one. Inside an action, it is part of that."""
        with self._opening.lock:
            if self._opening.transaction:
                action(self._opening.transaction)
            else:
                self._later.append(action)

    def crowded(self) -> bool:
        """Whether a long action should end its transaction, so that the pages it touched can be let go."""
        return self._opening.crowded()

    def clear_dead_readers(self) -> None:
        """A killed reader's transaction would keep old pages from being used again."""
        self._call(self._opening.clear_dead_readers)

    def damaged(self, problem: str) -> DamagedStore:
        return DamagedStore(f"the store {self.path} is damaged: {problem}")

    @contextmanager
    def naming_failures(self) -> Iterator[None]:
        """Turn what LMDB, the system or a record's checks raise into an error that names the store."""
        try:
            yield
        except _FAILURES as error:
            self._fail(error)

    def _fail(self, error: Exception) -> NoReturn:
        if isinstance(error, _DAMAGE):
            raise self.damaged(str(error)) from error
        # LMDB reports a write that fills the disk halfway as an I/O error.
        if self.writable and shutil.disk_usage(self.path).free < FIRST_MAP_BYTES:
            problem = f"the disk under {self.path} is full; the store is intact: make room and run again"
            raise StoreError(problem) from error
        raise StoreError(f"cannot {'write' if self.writable else 'read'} the store {self.path}: {error}") from error

    def _guard(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        """Call a function, and name the store if it fails or crashes."""
        outer = crash_guard.swap_last_words(self._last_words)
        try:
            return function(*arguments, **options)
        except _FAILURES as error:
            self._fail(error)
        finally:
            crash_guard.swap_last_words(outer)

    def _call(self, method: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        """Call a method of the opening."""
        with self._opening.lock:
            if self._opening.is_closed:
                raise StoreError(f"the store {self.path} is no longer open here: in a fork, begin `query_each` again")
            # Inside an action, a full map must reach the transaction, which starts again with a larger one.
            if self._opening.transaction:
                return method(*arguments, **options)
            return self._guard(method, *arguments, **options)

    def _existing(self, name: str) -> Database | None:
        return self._call(self._opening.database, name, False)

    def _own(self, name: str, slot: bytes, kind: Any = Any) -> Any:
        value = self._waiting.get((name, slot))
        if value is None and (database := self._existing(name)) is not None:
            value = self.read(lambda transaction: transaction.get(slot, db=database))
        return None if value is None else self._guard(decode_object, slot, value, kind)

    def _open(self, read_ahead: bool) -> opening.Opening:
        file = f"{self.path}/{DATA}"
        data = os.stat(file)  # noqa: PTH116
        if not data.st_size:  # LMDB would take it for a new store.
            raise self.damaged(f"{DATA} is empty")
        joined = opening.join(self.path, data, self.writable, read_ahead)
        if os.path.samestat(data, os.stat(file)):  # noqa: PTH116
            return joined
        # A newer copy has just taken its place, so the opening may have parts of both.
        opening.leave(joined)
        return self._open(read_ahead)

    def _open_recent(self, resources: ExitStack, read_ahead: bool) -> Store | None:
        """Opens the recent part, if it belongs to this data file. A newer whole copy may remove it at any time."""
        is_there = partial(os.access, f"{self.path}/{RECENT}/{DATA}", os.F_OK)
        try:
            recent = resources.enter_context(Store(self.path / RECENT, read_ahead=read_ahead)) if is_there() else None
        except (InputError, StoreError, OSError):
            if is_there():
                raise
            return None
        return recent if recent and recent.get("meta", BASE, tuple[bytes, Commits]) == self.stamp else None

    def _make_whole(self) -> None:
        """See that the folder has one data file, with all of the store in it."""
        with self.naming_failures():
            if not (self.path / DATA).exists():
                self._create()
            elif (self.path / RECENT).exists():
                with Store(self.path, read_ahead=True) as store:
                    copies.copy(store, self.path)

    def _create(self) -> None:
        with folder.replacing_data(self.path) as new:
            with lmdb.open(str(new), FIRST_MAP_BYTES, subdir=False, lock=False, max_dbs=1, lib_version=0) as env:
                meta = env.open_db(b"meta")
                with env.begin(write=True) as transaction:
                    for slot, content in ((b"versions", [FORMAT_VERSION, KEY_VERSION]), (b"epoch", 0)):
                        transaction.put(slot, encode_object(slot, content), db=meta)
            os.truncate(new, FIRST_MAP_BYTES)

    def _check(self) -> None:
        # Touching a page past the end of the file would be a bus error.
        if self._call(self._opening.is_truncated):
            raise self.damaged(f"{DATA} is truncated")
        if self._existing("meta") is None:
            raise StoreError(f"{self.path} is an LMDB database, but not a store of this solver")
        versions, self.last_epoch = self._own("meta", b"versions", _VERSIONS), self._own("meta", b"epoch", Word)
        if versions is None or self.last_epoch is None:
            raise self.damaged("its version or its epoch is missing")
        found_format, found_keys = versions
        if found_format not in (*OLDER_FORMATS, FORMAT_VERSION) or found_keys != KEY_VERSION:
            raise StoreError(
                f"the store {self.path} has format {found_format} and keys {found_keys}, but this build has format "
                f"{FORMAT_VERSION} and keys {KEY_VERSION}: use the build that wrote it, or another --db"
            )
        if found_format == 1 and self.count("sources"):
            self._check_old_imports()

    def _check_old_imports(self) -> None:
        """An import into format 1 could store an impossible mask, from which a search would then derive false facts."""
        try:
            for name in self.names():
                for rows in self.slices(name) if name.startswith(FACTS) else ():
                    for slot, value in rows:
                        decode_fact(slot, value)
        except ImpossibleFact as error:
            raise self.damaged(
                f"{error}, from an import by version 0.1, and its results since then may be false: "
                "go back to a copy from before that import, or start a new --db"
            ) from error

    def _begin_epoch(self, lazy: bool) -> None:
        self.clear_dead_readers()
        self._call(self._opening.lengthen_file)
        self.epoch = self.last_epoch = self.last_epoch + 1
        self.put_later("meta", b"versions", [FORMAT_VERSION, KEY_VERSION])
        self.put_later("meta", b"epoch", self.epoch)
        self.put_later("meta", mark_slot(self.epoch), os.urandom(8))
        for name in (JOURNAL, OLD_TABLES):
            if (stale := self._existing(name)) is not None:
                self.write_later(methodcaller("drop", stale, delete=False))
        if not lazy:
            self.write(lambda _: None)
