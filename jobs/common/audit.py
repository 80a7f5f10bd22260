"""Has a sample of a run's values proved afresh to the independent checker, so that a bad core or bad memory shows soon.

A process of its own does that, in `jobs/proofs/sample.py`. So it takes no part in the search, and the run never waits.
"""

import logging
import os
import subprocess
import time
from contextlib import suppress

from sprouts.cluster.common import processes
from sprouts.jobs.common.settings import Rules
from sprouts.solver_core import ConflictError, pack_facts, unpack_facts

# The first sample is taken after this long. The pauses double, up to the second.
FIRST_SECONDS, MOST_PAUSE_SECONDS = 60.0, 300.0
# A sample is checked for this long, from its smallest positions up.
SAMPLE_FACTS, CHECK_SECONDS = 256, 2.0
FOUND_FALSE = 3

log = logging.getLogger(__name__)


class Audit:
    def __init__(self) -> None:
        self._pause, self._due = FIRST_SECONDS, time.monotonic() + FIRST_SECONDS
        self._process: subprocess.Popen[bytes] | None = None
        self._host = ""

    def is_due(self) -> bool:
        """Raises ConflictError if the last sample has proved false."""
        if self._process is not None and self._process.poll() is not None:
            process, self._process = self._process, None
            assert process.stderr is not None
            with process:
                words = processes.last_words(os.fsdecode(process.stderr.read()), process.returncode)
            if process.returncode == FOUND_FALSE:
                raise ConflictError(
                    f"the worker on {self._host} gave a value that the checker refutes: {words}\n"
                    "An unchecked import, this build or some memory is at fault. Do not trust the store's results."
                )
            if process.returncode:
                log.warning("a sample of the run's values could not be checked: %s", words)
        return self._process is None and time.monotonic() >= self._due

    def begin(self, rules: Rules, kept: bytes, host: str) -> None:
        self._pause = min(2 * self._pause, MOST_PAUSE_SECONDS)
        self._due, self._host = time.monotonic() + self._pause, host
        arguments = rules.game, int(rules.misere), CHECK_SECONDS
        self._process = processes.start_helper("sprouts.jobs.proofs.sample", "check_sample", *arguments)
        assert self._process.stdin is not None
        with suppress(BrokenPipeError), self._process.stdin as pipe:
            pipe.write(pack_facts(unpack_facts(kept)[-SAMPLE_FACTS:]))

    def close(self) -> None:
        if self._process is not None:
            with self._process:
                self._process.kill()
