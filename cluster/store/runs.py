"""The runs of a store, numbered from 1. A run's progress is rewritten at every save, and its job is not."""

import hashlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from sprouts.cluster.common.protocol import Count, Word
from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.records import decode_object

if TYPE_CHECKING:
    from sprouts.cluster.store.environment import Transaction

# A slot in `meta`, with the highest run's number and a list of the unfinished runs. It saves reading every run.
_UNFINISHED = b"unfinished runs"


class RunTable:
    def __init__(self, store: Store) -> None:
        self._store = store

    def job(self, run: int) -> Any:
        job = self._store.get("jobs", _slot(run))
        if job is None:
            raise self._store.damaged(f"the targets of run {run} are missing")
        return job

    def progress(self, after: int = 0) -> dict[int, Any]:
        """The last saved progress of every run with a higher number, oldest first."""
        rows = (row for rows in self._store.slices("runs", _slot(after)) for row in rows)
        return {int.from_bytes(slot, "big"): decode_object(slot, value, dict[str, Any]) for slot, value in rows}

    def progress_of(self, run: int) -> Any:
        """None if the run has saved none."""
        return self._store.get("runs", _slot(run), dict[str, Any])

    def unfinished(self) -> dict[int, Any]:
        """Like `progress`, but its cost does not grow with the finished runs, which it leaves out."""
        saved = {run: self.progress_of(run) for run in self._listed()[1]}
        return {run: progress for run, progress in saved.items() if progress and _is_unfinished(progress)}

    def next_number(self) -> int:
        return self._listed()[0] + 1

    def history(self, run: int) -> Any:
        """None if the run has saved none."""
        return self._store.get("histories", _slot(run))

    def save_history(self, run: int, history: object) -> None:
        self._store.put("histories", _slot(run), history)

    def save_job(self, run: int, job: object) -> None:
        """The job is committed with the run's first progress, without which no command lists the run."""
        self._store.put_later("jobs", _slot(run), job)

    def save_progress(self, run: int, progress: dict[str, Any]) -> None:
        def save(_: object) -> None:
            last, unfinished = self._listed()
            unfinished = sorted({*unfinished, run} if _is_unfinished(progress) else {*unfinished} - {run})
            self._store.put("meta", _UNFINISHED, (max(last, run), unfinished))
            self._store.put("runs", _slot(run), progress)

        self._store.write(save)

    def spent(self, rules: str, position: str) -> int | None:
        """The expansions that a target has cost. None if no run has searched for it."""
        cost: int | None = self._store.get("spent", _target_slot(rules, position), Count)
        return cost

    def save_spent(self, rules: str, position: str, cost: int) -> None:
        """The cost is written with the next commit."""
        self._store.put_later("spent", _target_slot(rules, position), cost)

    def remove(self, runs: Sequence[int], then: Callable[[], None]) -> None:
        """Removes finished runs. Their numbers are not used again. `then` is called inside the transaction."""
        databases = [self._store.database(name) for name in ("runs", "jobs", "histories", "steering")]

        def delete(transaction: "Transaction") -> None:
            self._store.put("meta", _UNFINISHED, self._listed())
            for database in databases:
                for run in runs:
                    transaction.delete(_slot(run), db=database)
            then()

        self._store.write(delete)

    def _listed(self) -> tuple[int, list[int]]:
        """The highest number of a run, and the unfinished runs. Formats 1 and 2 kept no list."""
        last, unfinished = self._store.get("meta", _UNFINISHED, tuple[Word, list[Word]]) or (0, [])
        later = self.progress(after=last)
        return max(later, default=last), unfinished + [run for run, saved in later.items() if _is_unfinished(saved)]


def _is_unfinished(progress: dict[str, Any]) -> bool:
    return progress.get("state") != "finished"


def _slot(run: int) -> bytes:
    return run.to_bytes(4, "big")


def _target_slot(rules: str, position: str) -> bytes:
    return hashlib.sha256(f"{rules} {position}".encode()).digest()[:16]
