"""`status`: the runs in a store, and pruning them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sprouts.cluster.common.errors import InputError
from sprouts.cluster.store import RunTable, Store
from sprouts.jobs.common.settings import LATEST_RUNS, MAX_RUNS, StorePath, store_path, whole_number
from sprouts.jobs.solving.history import RunHistory, forget_runs
from sprouts.jobs.solving.results import LIVE_STATES, Progress


def status(db: StorePath = None) -> list[Progress]:
    """Every run as of its last save, oldest first. Works while a run writes."""
    path = store_path(db)
    if not Store.exists(path):
        return []
    with Store(path) as store:
        # Asked before and after, since a run may start or end while its progress is read.
        live = store.has_writer()
        table = RunTable(store)
        runs = [_with_totals(saved, table) for saved in table.progress().values()]
        live = live or store.has_writer()
    return [replace(run, state="interrupted") if run.state in LIVE_STATES and not live else run for run in runs]


def prune_runs(keep: int = LATEST_RUNS, *, db: StorePath = None) -> list[int]:
    """Forget the finished runs that are not among the latest `keep` runs, and give their numbers. No fact is lost."""
    keep, path = whole_number("--prune", keep, 0, MAX_RUNS), store_path(db)
    if not Store.exists(path):
        return []
    with Store(path, write=True, lazy=True) as store:
        table = RunTable(store)
        runs = list(map(Progress.from_saved, table.progress().values()))
        if pruned := [run for run in runs[: max(0, len(runs) - keep)] if run.state == "finished"]:
            forget_runs(table, pruned)
    return [run.run for run in pruned]


def chosen_run(runs: list[Progress], number: int | None, store: Path, purpose: str) -> Progress:
    """By default the live one, else the latest unfinished `solve`, else the latest. Imported runs come last."""
    fitting = [run for run in runs if number in (None, run.run)]
    if not fitting:
        raise InputError(f"there is no run {purpose if number is None else number} in {store}")

    def rank(run: Progress) -> tuple[bool, bool, bool, int]:
        is_study = run.command == "solve" and run.state != "finished"
        return run.state in LIVE_STATES, run.imported_from is None, is_study, run.run

    return max(fitting, key=rank)


def _with_totals(saved: dict[str, Any], table: RunTable) -> Progress:
    """Version 0.1 saved the counts of the latest sitting, and the totals only in the history."""
    run = Progress.from_saved(saved)
    if "sitting_seconds" in saved:
        return run
    run = replace(run, sitting_seconds=run.seconds, sitting_expansions=run.expansions)
    totals = RunHistory(table, run.run).earlier
    return replace(run, seconds=max(run.seconds, totals.seconds), expansions=max(run.expansions, totals.expansions))
