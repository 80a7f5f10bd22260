"""Keeps a copy of a live store on shared storage, for a run on another node to start from.

A process of its own makes each copy. So the run does not wait for it, and outlives a crash on a damaged page.
"""

from __future__ import annotations

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from sprouts.cluster.common import crash_guard, processes
from sprouts.cluster.common.errors import InputError, StoreError
from sprouts.cluster.store import comparison, copies, files, folder, increments
from sprouts.cluster.store.environment import Store

LEAST_PAUSE_SECONDS = 15.0
# A large store is copied less often, so that copying takes a small share of the time.
PAUSE_PER_SECOND_COPYING = 20
# A snapshot of at least LEAST_EXTENDED_BYTES is extended instead of copied afresh, until its recent part is
# MOST_RECENT_SHARE of its data file.
LEAST_EXTENDED_BYTES, MOST_RECENT_SHARE = 64 << 20, 0.125

log = logging.getLogger(__name__)


@contextmanager
def open_with_snapshots(
    path: Path, target: Path | None, check_stop: Callable[[], None] = lambda: None
) -> Iterator[Store]:
    """The store, open for writing. A new one starts from the snapshot in `target`, and any end takes a last one.

    `check_stop` may raise while that snapshot is being copied.
    """
    if target is None:
        with Store(path, write=True, lazy=True) as store:
            yield store
        return
    here, there = path.resolve(), target.resolve()
    if here.is_relative_to(there) or there.is_relative_to(here):
        raise InputError(f"--snapshot {target} and the store {path} must be separate folders")
    Store.check_writable(path)
    folder.holds_store(target)
    with folder.writer_lock(target):
        is_restored = _restore(target, path, check_stop)
        if Store.exists(path) and not is_restored:
            with Store(path) as store:
                _refuse_to_lose_work(store, target)
        with Store(path, write=True) as store:
            store.keeps_journal = True
            if is_restored:
                with Store(target, read_ahead=True) as snapshot:
                    increments.follow(snapshot, store, check_stop)
            copier = _Copier(path, target)
            try:
                yield store
            except BaseException:
                if problem := copier.take_last():
                    log.warning("the last snapshot failed, so %s keeps the one before: %s", target, problem)
                raise
            if problem := copier.take_last():
                raise StoreError(f"the last snapshot of {path} failed, so {target} keeps the one before: {problem}")


def _restore(target: Path, path: Path, check_stop: Callable[[], None]) -> bool:
    """Makes the store from the snapshot, if only that exists."""
    if Store.exists(path) or not Store.exists(target):
        return False
    with Store(target, read_ahead=True) as snapshot, folder.writer_lock(path):
        if Store.exists(path):  # Another run was quicker.
            return False
        copies.copy(snapshot, path, check_stop=check_stop)
        files.copy(target, path)
    return True


def _refuse_to_lose_work(store: Store, target: Path) -> None:
    if not Store.exists(target):
        return
    with Store(target, read_ahead=True) as snapshot:
        if comparison.has_work_of(store, snapshot):
            return
        problem = f"the snapshot in {target} has work that the store {store.path} lacks"
        if comparison.has_work_of(snapshot, store):
            raise InputError(f"{problem}: give a new --db to start from it, or another --snapshot")
        raise InputError(
            f"{problem}, and the store has work that the snapshot lacks: keep this --db and give another --snapshot, "
            f"after `sprouts import {target} --db {store.path}` to bring its facts in"
        )


class _Copier:
    """Takes snapshots from now on, with pauses between."""

    def __init__(self, path: Path, target: Path) -> None:
        self._path, self._target = path, target
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping, self._starting = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._repeat, name="snapshots", daemon=True)
        self._thread.start()

    def take_last(self) -> str:
        """End the periodic copies, even one that is under way, and make one more. Says what went wrong, if anything."""
        with self._starting:
            self._stopping.set()
            if self._process is not None:
                self._process.kill()
        self._thread.join()
        return self._finish(self._start("last"))

    def _repeat(self) -> None:
        pause = LEAST_PAUSE_SECONDS
        while not self._stopping.wait(pause):
            began = time.monotonic()
            with self._starting:
                if self._stopping.is_set():
                    return
                self._process = self._start("periodic")
            if (problem := self._finish(self._process)) and not self._stopping.is_set():
                log.warning("a snapshot failed, and will be tried again: %s", problem)
            # A whole copy that takes long is followed by quick increments.
            is_whole = not problem and not (self._target / folder.RECENT).exists()
            pause = max(LEAST_PAUSE_SECONDS, 0 if is_whole else PAUSE_PER_SECOND_COPYING * (time.monotonic() - began))

    def _start(self, kind: str) -> subprocess.Popen[bytes]:
        return processes.start_helper(__name__, "copy_for_run", self._path, self._target, kind)

    def _finish(self, process: subprocess.Popen[bytes]) -> str:
        with process:
            assert process.stderr is not None
            output = os.fsdecode(process.stderr.read())
        with suppress(OSError):
            folder.remove_unfinished(self._target)
        return processes.last_words(output, process.returncode) if process.returncode else ""


def take(store: Store, target: Path, is_last: bool = False) -> None:
    """The store's writer must keep a journal, and hold the lock on `target`. The last snapshot must be quick."""
    # Damage can take a store back to an earlier commit, and a lease can be lost to another run.
    check = partial(_refuse_to_lose_work, store, target)
    files = target / folder.DATA, target / folder.RECENT / folder.DATA
    whole, recent = (file.stat().st_size if file.exists() else 0 for file in files)
    if whole >= LEAST_EXTENDED_BYTES and (is_last or recent < whole * MOST_RECENT_SHARE):
        with Store(target) as copy:
            if increments.can_extend(copy, store):
                increments.extend(copy, store, check)
                return
    copies.copy(store, target, check)


def copy_for_run(path: str, target: str, kind: str) -> None:
    """The copying process. It ends with the run, which holds the lock on `target` for it."""

    def end_with_the_run() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=end_with_the_run, daemon=True).start()
    crash_guard.install()
    try:
        with Store(Path(path), read_ahead=True) as store:
            take(store, Path(target), is_last=kind == "last")
        files.copy(Path(path), Path(target))
    except (InputError, StoreError, OSError) as error:
        sys.exit(str(error))
