"""When a job should stop: on request, or at its time limit."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from sprouts.cluster.common.errors import StoppedError
from sprouts.solver_core import Flag as Flag

POLL_SECONDS = 0.1
# Reading targets may go on for this long after a stop, so that a short list is still saved as a run.
PREPARATION_GRACE_SECONDS = 0.3

T = TypeVar("T")


def stop_condition(stop: Flag | None, time_limit: float | None) -> Callable[[], bool]:
    """The time limit counts from now."""
    deadline = time.monotonic() + (time_limit or math.inf)
    return lambda: (stop is not None and stop.is_set()) or time.monotonic() >= deadline


def preparation_check(should_stop: Callable[[], bool]) -> Callable[[], None]:
    """A check for the loops that prepare a run. It raises StoppedError soon after a stop."""
    deadline = math.inf

    def check() -> None:
        nonlocal deadline
        if should_stop():
            deadline = min(deadline, time.monotonic() + PREPARATION_GRACE_SECONDS)
            if time.monotonic() >= deadline:
                raise StoppedError

    return check


def call_stoppably(call: Callable[[Flag], T], keep_going: Callable[[], bool]) -> T:
    """Run one long call of the core on another thread, since Python takes signals only between calls."""
    stop = Flag()
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(call, stop)
        try:
            while not wait([result], POLL_SECONDS).done and keep_going():
                pass
        finally:
            stop.set()
        return result.result()
