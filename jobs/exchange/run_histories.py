"""Carries the runs of an imported store over, so that a report still has their costs and their targets."""

from typing import Any, NamedTuple

from sprouts.cluster.store import RunTable, Store
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.solving.history import RunHistory
from sprouts.jobs.solving.results import LIVE_STATES, Progress


class SavedRun(NamedTuple):
    identity: str
    expansions: int
    job: Any
    progress: dict[str, Any]
    history: dict[str, Any]


def saved_runs(store: Store, only: Rules | None = None) -> dict[int, SavedRun]:
    """By number. With `only`, those of that game and play."""
    table, found = RunTable(store), {}
    for number, saved in table.progress().items():
        progress, history = Progress.from_saved(saved), RunHistory(table, number)
        if only in (None, Rules(progress.rules.game, progress.rules.misere)):
            expansions = max(progress.expansions, history.earlier.expansions)
            found[number] = SavedRun(history.identity, expansions, table.job(number), saved, history.record)
    return found


def merge_runs(store: Store, runs: list[SavedRun], name: str) -> None:
    """A run that the store has already, as when a copy is merged back, is kept once: as the one that went further."""
    table, ours = RunTable(store), saved_runs(store)
    numbers = {run.identity: number for number, run in ours.items()}
    for run in runs:
        number = numbers.setdefault(run.identity, table.next_number())
        known = ours.get(number)
        if known and _advance(known) >= _advance(run):
            continue
        state = "interrupted" if run.progress["state"] in LIVE_STATES else run.progress["state"]
        origin = known.progress.get("imported_from") if known else run.progress.get("imported_from") or name
        # Its progress is written last, since that is what makes it a run of this store.
        table.save_job(number, run.job)
        table.save_history(number, run.history)
        table.save_progress(number, {**run.progress, "run": number, "state": state, "imported_from": origin})
        ours[number] = run


def _advance(run: SavedRun) -> tuple[int, bool]:
    return run.expansions, run.progress["state"] == "finished"
