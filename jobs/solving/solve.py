"""`solve` and `resume`. Resuming is the ordinary start: the store says what is left to do."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from sprouts.cluster.common.errors import InputError
from sprouts.cluster.store import RunTable, Store
from sprouts.cluster.store.snapshots import open_with_snapshots
from sprouts.jobs.common.errors import StoppedError
from sprouts.jobs.common.run_network import Asked, asked_network
from sprouts.jobs.common.settings import (
    Resources,
    Rules,
    StorePath,
    Surfaces,
    Targets,
    positive_time,
    store_path,
    surface_list,
)
from sprouts.jobs.common.stopping import preparation_check, stop_condition
from sprouts.jobs.solving.batch import Batch, OnResult
from sprouts.jobs.solving.job import Job, in_plays
from sprouts.jobs.solving.results import Progress, Solution
from sprouts.jobs.solving.run import Run
from sprouts.jobs.solving.status import chosen_run, status
from sprouts.jobs.solving.targets import each_target, saved_targets
from sprouts.solver_core import Flag


def solve(
    targets: Targets,
    rules: Rules = Rules(),
    resources: Resources = Resources(),
    *,
    surfaces: Surfaces = None,
    nimber: bool = False,
    both_plays: bool = False,
    seed: int = 0,
    learn: bool = True,
    network: str | os.PathLike[str] | None = None,
    target_limit: float | str | None = None,
    db: StorePath = None,
    snapshot: StorePath = None,
    stop: Flag | None = None,
    on_result: OnResult | None = None,
    on_early: OnResult | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Solution:
    """Solve each target, reusing the store and adding to it. Setting `stop`, from any thread, saves and returns.

    With `surfaces`, each target is solved on each. `target_limit` is the time for each target in the first round.
    `both_plays` finds each target's nimber in normal and in misère play.
    `snapshot` is a folder, which may be on shared storage, that keeps a copy of the store. A new store starts from it.
    `network` is a file, "none" or "shipped", to start from in place of the store's. With `learn`, the run trains it.
    """
    should_stop = stop_condition(stop, resources.time_limit)
    limit, several = positive_time("--target-limit", target_limit), surface_list(surfaces, rules)
    if len(several) == 1:
        rules, several = replace(rules, surface=several[0]), []
    try:
        read = each_target(targets, rules, preparation_check(should_stop), several or None)
        batch = Batch(in_plays(read, rules, both_plays), rules, on_result, on_early)
    except StoppedError:
        return Solution(run=0, finished=False, results=[])
    if all(result.misere for result in batch.results):
        rules = replace(rules, misere=True)
    asked = asked_network(network, rules)
    job = Job(batch.targets, rules, bool(nimber or both_plays), seed, "solve", several, limit, bool(learn), asked)
    job.check(resources)
    copy = Path(snapshot) if snapshot else None
    with ExitStack() as stack:
        try:
            store = stack.enter_context(open_with_snapshots(store_path(db), copy, preparation_check(should_stop)))
        except StoppedError:
            return Solution(run=0, finished=False, results=[])
        with Run(store, job.number_in(RunTable(store)), job, resources, should_stop, on_progress, copy) as run:
            batch.solve(run)
        return batch.solution(run)


def resume(
    run: int | None = None,
    resources: Resources = Resources(),
    *,
    learn: bool = True,
    target_limit: float | str | None = None,
    db: StorePath = None,
    snapshot: StorePath = None,
    stop: Flag | None = None,
    on_result: OnResult | None = None,
    on_early: OnResult | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Solution:
    """Continue a run with its saved targets and rules: by default the latest unfinished `solve`, else the latest.

    It learns unless it was asked not to, or `learn` is false for this sitting.
    """
    should_stop = stop_condition(stop, resources.time_limit)
    limit = positive_time("--target-limit", target_limit)
    path, copy = store_path(db), Path(snapshot) if snapshot else None
    chosen = _run_to_resume(run, copy if copy and not Store.exists(path) else path)
    rules = chosen.rules
    Job([], rules, nimber=False, seed=0).check(resources)
    with ExitStack() as stack:
        try:
            store = stack.enter_context(open_with_snapshots(path, copy, preparation_check(should_stop)))
            saved = RunTable(store).job(chosen.run)
            read = saved_targets(saved["targets"], rules, preparation_check(should_stop))
            batch = Batch(read, rules, on_result, on_early)
        except StoppedError:
            return Solution(chosen.run, finished=False, results=[])
        limit = limit or chosen.target_limit
        job = Job(batch.targets, rules, saved["nimber"], saved["seed"], chosen.command, chosen.surfaces, limit)
        asked = Asked(saved["network"]) if "network" in saved else None
        job = job._replace(learn=bool(learn) and saved.get("learn", True), network=asked)
        with Run(store, chosen.run, job, resources, should_stop, on_progress, copy) as sitting:
            batch.solve(sitting)
        return batch.solution(sitting)


def _run_to_resume(number: int | None, store: Path) -> Progress:
    runs = status(store)
    # A look at some moves in the middle of a study must not take the study's place.
    fitting = [run for run in runs if number is not None or run.command == "solve"]
    if runs and not fitting:
        hint = "to continue a `moves`, an `analyse` or a session, give the same command again"
        raise InputError(f"there is no run to resume in {store}: {hint}")
    return chosen_run(fitting, number, store, "to resume")
