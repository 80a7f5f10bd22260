"""The progress of searches, proofs and imports, on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sprouts import jobs
from sprouts.jobs.cli.command_support import print_note, silence
from sprouts.jobs.common.units import show_time
from sprouts.jobs.reporting.run_rows import run_rows

if TYPE_CHECKING:
    from rich.live import Live

# A job shorter than this shows no live table, and so never waits for rich to load.
QUIET_SECONDS = 0.5
# Log lines come at doubling intervals, up to this one.
MOST_LOG_SECONDS = 60.0


class ProgressDisplay:
    """A live table on a terminal, and timestamped lines anywhere else. Leaving a `with` block clears the table."""

    def __init__(self) -> None:
        self._live: Live | None = None
        self._next_line = QUIET_SECONDS

    def __enter__(self) -> ProgressDisplay:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def show_run(self, run: jobs.Progress) -> None:
        self._show(run.state, run.sitting_seconds, run_rows(run), is_last=run.state not in ("starting", "running"))

    def show_proof(self, proof: jobs.ProofProgress) -> None:
        rows = {"elapsed": show_time(proof.seconds), "facts": f"{proof.done:,}/{proof.facts:,}"}
        self._show(proof.state, proof.seconds, rows)

    def clear(self) -> None:
        """Take the live table off the screen until the next update."""
        if self._live is not None:
            with _ignoring_hangup():
                self._live.stop()
            self._live = None

    def _show(self, state: str, seconds: float, rows: dict[str, str], is_last: bool = False) -> None:
        if sys.stderr.isatty():
            if seconds >= QUIET_SECONDS:
                with _ignoring_hangup():
                    self._draw({"state": state, **rows})
        elif seconds >= self._next_line or is_last:
            self._next_line = seconds + min(seconds, MOST_LOG_SECONDS)
            text = "; ".join(f"{name} {value}" for name, value in rows.items())
            print_note(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {state}: {text}")

    def _draw(self, rows: dict[str, str]) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.table import Table

        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim")
        for name, value in rows.items():
            table.add_row(name, value)
        if self._live is None:
            console = Console(stderr=True, markup=False)
            self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
        self._live.update(table, refresh=True)


@contextmanager
def _ignoring_hangup() -> Iterator[None]:
    """Writing to a terminal fails once its connection drops, and the run must still be saved."""
    try:
        yield
    except OSError:
        silence(sys.stderr)
