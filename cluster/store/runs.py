"""The runs of a store, numbered from 1. A run's job is written once; its progress is rewritten at every save."""

from typing import Any

from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.records import decode_object, encode_object


class RunTable:
    def __init__(self, store: Store) -> None:
        self._store = store

    def job(self, run: int) -> Any:
        jobs, slot = self._store.database("jobs"), _slot(run)
        return decode_object(slot, self._store.read(lambda transaction: transaction.get(slot, b"", db=jobs)))

    def progress(self) -> dict[int, Any]:
        """Every run's last saved progress, oldest first."""
        runs = self._store.database("runs")
        rows = [] if runs is None else self._store.read(lambda transaction: list(transaction.cursor(runs)))
        return {int.from_bytes(slot, "big"): decode_object(slot, value) for slot, value in rows}

    def history(self, run: int) -> Any:
        """None if the run has saved none."""
        histories, slot = self._store.database("histories"), _slot(run)
        value = None if histories is None else self._store.read(lambda txn: txn.get(slot, db=histories))
        return decode_object(slot, value) if value else None

    def save_history(self, run: int, history: object) -> None:
        self._put("histories", run, history)

    def save_job(self, run: int, job: object) -> None:
        self._put("jobs", run, job)

    def save_progress(self, run: int, progress: object) -> None:
        self._put("runs", run, progress)

    def _put(self, name: str, run: int, content: object) -> None:
        database, slot = self._store.database(name), _slot(run)
        self._store.write(lambda transaction: transaction.put(slot, encode_object(slot, content), db=database))


def _slot(run: int) -> bytes:
    return run.to_bytes(4, "big")
