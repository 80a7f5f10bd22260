"""What a command does while its call searches: it takes signals, and shows results and progress."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from sprouts import jobs
from sprouts.jobs.cli.command_support import STOPPED, exit_with, handle_stop_signals, print_note
from sprouts.jobs.cli.printer import Printer
from sprouts.jobs.cli.progress import ProgressDisplay
from sprouts.jobs.common.settings import Resources

# A search that has not begun this long after its time limit is given up.
LATE_START_SECONDS = 1.0
LONGEST_ALARM_SECONDS = 1e8
MOST_EARLY_NOTES = 100


class SearchWatch:
    """The `stop` and the callbacks of a call that searches."""

    def __init__(self, progress: ProgressDisplay, printer: Printer | None) -> None:
        self.stop = jobs.Flag()
        # The results that follow a stop are printed afterwards, all together, which is far quicker.
        self.held_back: list[jobs.Result] = []
        self._progress, self._printer = progress, printer
        self._state: str | None = None
        self._early = 0

    def on_result(self, result: jobs.Result) -> None:
        if self._state == "stopped" or not self._printer or self._printer.table:
            self.held_back.append(result)
        else:
            self._progress.clear()
            self._printer.print_one(result)

    def on_early(self, result: jobs.Result) -> None:
        """Standard output keeps the targets' order, so a result that waits for its turn is noted beside it.

        Most members of a family wait, so they get no note.
        """
        if result.family:
            return
        self._early += 1
        if self._printer and self._early <= MOST_EARLY_NOTES:
            self._progress.clear()
            more = "; `query` gives any others" if self._early == MOST_EARLY_NOTES else ""
            how = "found early" if result.expansions else "already known"
            print_note(f"{how}: {self._printer.text_of(result)}{more}")

    def on_progress(self, run: jobs.Progress) -> None:
        self._state = run.state
        if self._printer and run.surfaces:
            self._printer.with_surface = True
        self._progress.show_run(run)

    def on_signal(self) -> None:
        # Until the search begins there is nothing to save, and a flag would not end a wait on standard input.
        if self._state is None:
            exit_with(STOPPED, "stopped before the search began")
        self.stop.set()


@contextmanager
def watched_search(resources: Resources, printer: Printer | None = None) -> Iterator[SearchWatch]:
    with ProgressDisplay() as progress:
        watch = SearchWatch(progress, printer)
        handle_stop_signals(watch.on_signal)
        if resources.time_limit:
            signal.signal(signal.SIGALRM, lambda *_: watch.on_signal())
            signal.setitimer(signal.ITIMER_REAL, min(resources.time_limit + LATE_START_SECONDS, LONGEST_ALARM_SECONDS))
        try:
            yield watch
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
