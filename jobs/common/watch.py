"""The limits of one job on files or proofs, and its reports of progress."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from sprouts.cluster.common.errors import InputError
from sprouts.cluster.common.resources import default_memory, usable_cpus
from sprouts.jobs.common.errors import StoppedError
from sprouts.jobs.common.settings import Resources
from sprouts.jobs.common.stopping import stop_condition
from sprouts.solver_core import Flag

PROGRESS_SECONDS = 0.25


@dataclass(frozen=True)
class ProofProgress:
    """`state` names the step, such as reading, solving, checking or writing. `facts` may still be growing."""

    state: str
    seconds: float
    done: int
    facts: int


class Watch:
    """Every loop of the job calls `step` many times a second. The time limit counts from now."""

    def __init__(
        self,
        resources: Resources,
        stop: Flag | None = None,
        on_progress: Callable[[ProofProgress], None] | None = None,
        may_use_ray: bool = False,
    ) -> None:
        if resources.uses_ray and not may_use_ray:
            raise InputError("this is done in one process, so it takes no --workers or --address")
        self.resources = resources
        self.threads = resources.threads or usable_cpus()
        self.memory = resources.memory or default_memory()
        self._should_stop, self._on_progress = stop_condition(stop, resources.time_limit), on_progress
        self._began = self._next_report = time.monotonic()

    def step(self, state: str, done: int = 0, facts: int = 0) -> None:
        """Reports progress if that is due. Raises StoppedError if the job must stop."""
        if self._should_stop():
            raise StoppedError("stopped before the work was complete")
        now = time.monotonic()
        if self._on_progress and now >= self._next_report:
            self._next_report = now + PROGRESS_SECONDS
            self._on_progress(ProofProgress(state, now - self._began, done, facts))
