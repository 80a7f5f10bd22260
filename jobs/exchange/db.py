"""`db check` and `db backup`."""

import logging
import os
from pathlib import Path

from sprouts.cluster.common.errors import DamagedStore, InputError
from sprouts.cluster.store import RunTable, Store, check, comparison, copies, files, folder, steering
from sprouts.jobs.common.settings import StorePath, store_path

log = logging.getLogger(__name__)


def check_store(db: StorePath = None) -> int:
    """Read every record, and raise StoreError at any damage. Returns the number of facts. Works while a run writes."""
    with Store(store_path(db), read_ahead=True) as store:
        return check.check(store)


def backup(target: str | os.PathLike[str], *, db: StorePath = None, overwrite: bool = False) -> None:
    """Write a compact and checked copy of the store into a folder. Works while a run writes.

    With `overwrite` it replaces a store that is there, unless that is larger or newer and has work that this one lacks.
    """
    source, path = store_path(db), Path(target)
    if path.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{path} is inside the store: back up to another folder")
    if Store.exists(path) and not overwrite:
        raise InputError(f"{path} holds a store: give --force to replace it")
    with Store(source, read_ahead=True) as store, folder.writer_lock(path):
        note = _what_is_replaced(store, path) if Store.exists(path) else None
        with steering.carrying(source, path):
            copies.copy(store, path)
        files.copy(source, path, exact=True)
    if note:
        log.warning("%s", note)


def _what_is_replaced(store: Store, path: Path) -> str | None:
    """A note, if anything is lost with the store in this folder. Raises InputError if that would be too much."""
    try:
        old = Store(path, read_ahead=True)
    except DamagedStore as damage:
        return f"{damage}, and it has been replaced"
    with old:
        ours, theirs = comparison.fact_count(store), comparison.fact_count(old)
        note = f"{path} held {theirs:,} facts, and now holds the {ours:,} of {store.path}"
        if comparison.has_work_of(store, old):
            # It can have more only from before a source was removed.
            return note if theirs > ours else None
        if theirs > ours or comparison.are_related(store, old) or _last_save(old) > _last_save(store):
            raise InputError(
                f"{path} holds a {'larger' if theirs > ours else 'newer'} store, with work that {store.path} lacks "
                f"({theirs:,} facts against {ours:,}): back up to another folder, or delete {path} first"
            )
        return note


def _last_save(store: Store) -> float:
    return max((progress.get("last_save") or 0.0 for progress in RunTable(store).progress().values()), default=0.0)
