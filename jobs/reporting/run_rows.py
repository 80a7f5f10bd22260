"""A run's state in words, as `status`, the progress display and the report show it."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from sprouts.jobs.common.units import show_count, show_size, show_time

if TYPE_CHECKING:
    from sprouts.jobs.campaigns.tree import TreeNode
    from sprouts.jobs.solving.results import Progress, WorkerProgress


def run_rows(run: Progress) -> dict[str, str]:
    return {
        "target": f"{run.target or '-'} ({run.targets_done}/{run.targets} done)",
        "elapsed": show_time(run.seconds),
        "expansions": f"{run.expansions:,} ({run.expansions_per_second:,.0f}/s)",
        **({"work left": work_left_text(run, run.expansions_per_second)} if run.least_work_left else {}),
        "facts stored": f"{run.facts_stored:,}",
        "root moves settled": f"{run.moves_settled}/{run.moves}" if run.moves else "-",
        "memory": show_size(sum(worker.memory for worker in run.workers)),
        "workers": _workers_text(run.workers),
        "last save": f"{show_time(max(0.0, time.time() - run.last_save))} ago",
    }


def _workers_text(workers: list[WorkerProgress]) -> str:
    used = sum(worker.expansions > 0 for worker in workers)
    return str(len(workers)) + (f" ({used} used so far)" if 0 < used < len(workers) else "")


def work_left_text(search: Progress | TreeNode, per_second: float = 0.0) -> str:
    """A lower bound gets no time, which would be taken for an estimate."""
    if not search.work_left:
        return f"no estimate is possible yet, at least {show_count(search.least_work_left or 0)} expansions"
    text = " to ".join(map(show_count, search.work_left)) + " expansions"
    times = [show_time(each / per_second) for each in search.work_left if per_second]
    return f"{text} ({' to '.join(times)})" if times else text
