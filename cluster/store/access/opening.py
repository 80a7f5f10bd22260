"""A process's one LMDB environment for a store, with transactions that survive the growth of its map.

LMDB lets a process open a store only once. So all the `Store`s of one folder in a process share one `Opening`.
"""

from __future__ import annotations

import fcntl
import mmap
import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import lmdb

from sprouts.cluster.common.errors import StoreError
from sprouts.cluster.store import folder
from sprouts.cluster.store.access import readers
from sprouts.cluster.store.folder import DATA, FIRST_MAP_BYTES, MOST_DATABASES, READERS

if TYPE_CHECKING:
    Transaction: TypeAlias = lmdb.Transaction[bytes]
    Database: TypeAlias = lmdb._Database

# How long a writer waits for this process's readers to close a store that they opened first.
READERS_WAIT_SECONDS = 10.0
# How long a reader waits before it looks again at a table that is full of live readers.
SLOT_WAIT_SECONDS = 0.002
# Pages of the map count as this process's memory once touched, until it is mapped afresh.
MOST_MAPPED_BYTES = 24 << 20

T = TypeVar("T")
# A data file's device and inode. A path would not tell the file from a copy that has replaced it.
FileId: TypeAlias = tuple[int, int]


class Opening:
    """Hold `lock` for every call, since the map must not change while any transaction is open."""

    def __init__(self, path: Path, data: os.stat_result, write: bool, read_ahead: bool) -> None:
        self.path, self.writable, self.file_id = path, write, (data.st_dev, data.st_ino)
        self.lock, self.users = threading.RLock(), 0
        self.is_inherited = self.is_closed = False
        # The transaction of the action that is being run, if any.
        self.transaction: Transaction | None = None
        self._databases: dict[str, Database] = {}
        self._mapped_before = _mapped_bytes()
        # The spare transaction that the library keeps by default would hold on to its slot in the table of readers.
        options = {"max_dbs": MOST_DATABASES, "max_readers": readers.SLOTS, "max_spare_txns": 0, "lib_version": 0}
        with ExitStack() as files:
            # Its path may come to name another file, by a change of folder or by a copy that replaces it.
            self._data = os.open(f"{path}/{DATA}", os.O_RDWR if write else os.O_RDONLY)
            files.callback(os.close, self._data)
            if table := _reader_table(path, write):
                files.callback(table.close)
            self._readers = table
            options |= {"readonly": not write, "lock": table is not None, "readahead": read_ahead}
            self.env = self._attempt(partial(lmdb.open, str(path), data.st_size, **options))  # type: ignore[arg-type]
            if table is None:
                # While this lock is held, a copy that replaces the file keeps the old one for us. It is taken after the
                # opening, since LMDB would drop an earlier lock.
                with suppress(OSError):
                    fcntl.lockf(self._data, fcntl.LOCK_SH | fcntl.LOCK_NB)
            self._files = files.pop_all()

    def close(self) -> None:
        self.is_closed = True
        if self._readers:
            # LMDB frees every slot with this process's id.
            self._readers.take_turn()
        self.env.close()
        self._files.close()

    def database(self, name: str, create: bool) -> Database | None:
        """None if it is not there."""
        if name not in self._databases:
            joined = self.transaction if self.writable else None
            call = partial(self.env.open_db, os.fsencode(name), joined, create=create)
            try:
                self._databases[name] = call() if self.transaction else self._attempt(call, not self.writable)
            except lmdb.NotFoundError:
                return None
        return self._databases[name]

    def transact(self, action: Callable[[Transaction], T], write: bool) -> T:
        """Run an action, perhaps more than once. One that is run by another joins its transaction."""
        if self.transaction:
            return action(self.transaction)
        run = partial(self._run, action, write)
        while self._readers is None:
            # A writer does not know of this reader, and may have used its pages again. If so, it has also committed.
            before = self._last_commit()
            try:
                result = self._attempt(run)
                if self._last_commit() == before:
                    return result
            except (StoreError, lmdb.Error):
                if self._last_commit() == before:
                    raise
        return self._attempt(run, takes_slot=not write)

    def crowded(self) -> bool:
        return _mapped_bytes() - self._mapped_before > MOST_MAPPED_BYTES

    def clear_dead_readers(self) -> None:
        if self._readers:
            self._readers.clear_dead()

    def is_truncated(self) -> bool:
        return (self.env.info()["last_pgno"] + 1) * self.env.stat()["psize"] > self._file_bytes()

    def lengthen_file(self, size: int = 0) -> None:
        """A writer keeps the file as long as the map, sparsely.

        So a file shorter than its pages is surely truncated.
        """
        size = size or self.env.info()["map_size"]
        if self.writable and self._file_bytes() < size:
            os.ftruncate(self._data, size)

    def inherit(self) -> None:
        """Call this in a forked child, which may go on reading until it opens the store for itself."""
        self.is_inherited, self._mapped_before = True, _mapped_bytes()
        if self._readers:
            self._readers.rejoin()

    def _file_bytes(self) -> int:
        return os.fstat(self._data).st_size

    def _remap(self, size: int) -> None:
        self.lengthen_file(size)
        self.env.set_mapsize(size)
        self._mapped_before = _mapped_bytes()

    def _run(self, action: Callable[[Transaction], T], write: bool) -> T:
        if self.crowded():
            self._remap(self.env.info()["map_size"])
        known = len(self._databases)
        try:
            with self.env.begin(write=write) as self.transaction:
                return action(self.transaction)
        except BaseException:
            # LMDB closes the sub-databases that an aborted transaction has opened.
            self._databases = dict(list(self._databases.items())[:known])
            raise
        finally:
            self.transaction = None

    def _attempt(self, call: Callable[[], T], takes_slot: bool = True) -> T:
        """Call LMDB, again as often as it lacks room in its map or in its table of readers."""
        table = self._readers if takes_slot else None
        while True:
            try:
                if table:
                    table.take_turn()
                try:
                    return call()
                finally:
                    if table:
                        table.end_turn()
            except lmdb.MapFullError:
                size = self.env.info()["map_size"]
                self._remap(size + max(4, size >> 22) * FIRST_MAP_BYTES)
            except lmdb.MapResizedError:
                self._remap(self._file_bytes())
            except lmdb.ReadersFullError:
                self.clear_dead_readers()
                time.sleep(SLOT_WAIT_SECONDS)

    def _last_commit(self) -> int:
        return self.env.info()["last_txnid"]


_openings: dict[FileId, Opening] = {}
_awaited_by_writers: set[FileId] = set()
_changed = threading.Condition()


def join(path: Path, data: os.stat_result, write: bool, read_ahead: bool) -> Opening:
    """`leave` it afterwards. A reader joins any opening. A writer cannot use a reader's, so waits for that to close."""
    file_id = data.st_dev, data.st_ino
    with _changed:
        if (found := _openings.get(file_id)) and found.is_inherited:
            with found.lock:
                _openings.pop(file_id).close()
        elif found and write and not found.writable:
            _wait_for_readers(found)
        while file_id in _awaited_by_writers:
            _changed.wait()
        if file_id not in _openings:
            _openings[file_id] = Opening(path, data, write, read_ahead)
        opening = _openings[file_id]
        opening.users += 1
        return opening


def leave(opening: Opening) -> None:
    with _changed:
        opening.users -= 1
        if not opening.users and not opening.is_closed:
            _openings.pop(opening.file_id).close()
            _changed.notify_all()


def _wait_for_readers(opening: Opening) -> None:
    """New readers wait meanwhile, or a thread that keeps asking could hold the writer off for ever."""
    _awaited_by_writers.add(opening.file_id)
    try:
        if not _changed.wait_for(lambda: opening.is_closed, READERS_WAIT_SECONDS):
            raise StoreError(
                f"cannot write the store {opening.path} while this program reads it: finish any `query_each` first"
            )
    finally:
        _awaited_by_writers.remove(opening.file_id)
        _changed.notify_all()


def _reader_table(path: Path, write: bool) -> readers.ReaderTable | None:
    """A reader does without the table on a network filesystem, on a full disk, and where it may not write."""
    if not write and folder.network_filesystem(path):
        return None
    try:
        return readers.ReaderTable(f"{path}/{READERS}")
    except OSError:
        if write:
            raise
        return None


@cache
def _memory_counts() -> int:
    """A descriptor that stays open, since opening it would cost more than most transactions do."""
    return os.open("/proc/self/statm", os.O_RDONLY)


def _mapped_bytes() -> int:
    return int(os.pread(_memory_counts(), 100, 0).split()[2]) * mmap.PAGESIZE


def _before_fork() -> None:
    """Wait until no thread is inside LMDB: the fork would not have that thread."""
    _changed.acquire()
    for opening in _openings.values():
        opening.lock.acquire()


def _after_fork(is_child: bool) -> None:
    if is_child:
        _awaited_by_writers.clear()
        _memory_counts.cache_clear()
    for opening in _openings.values():
        if is_child:
            opening.inherit()
        opening.lock.release()
    _changed.release()


os.register_at_fork(
    before=_before_fork, after_in_parent=partial(_after_fork, False), after_in_child=partial(_after_fork, True)
)
