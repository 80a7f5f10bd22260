"""The commands that watch and steer runs."""

from __future__ import annotations

import json
import shutil
import sys
import time
from functools import partial

import click

from sprouts import jobs
from sprouts.jobs.cli import display, tree_display
from sprouts.jobs.cli.command_support import (
    examples,
    exit_on_signals,
    flag_on_signals,
    print_item,
    print_items,
    print_note,
    print_text,
)
from sprouts.jobs.cli.options import given, options
from sprouts.jobs.common.settings import LATEST_RUNS, MAX_RUNS, whole_number
from sprouts.jobs.common.stopping import POLL_SECONDS

WATCH_SECONDS = 2.0


@click.command(epilog=examples("status", "status --tree", "status 2 --tree 3 --watch", "status --prune"))
@click.argument("run", type=int, required=False)
@options("--last", "--all", "--prune", "--tree", "--watch", "--db", "--json")
def status(
    run: int | None,
    last: int | None,
    show_all: bool,
    prune: int | None,
    tree: int | None,
    watch: bool,
    db: str | None,
    as_json: bool,
) -> None:
    """Show the latest runs in the store, live or not.

    With --tree, show where one run's work goes: by default the live one, else the latest unfinished. There a move wins
    or loses for the player who makes it. In JSON, its outcome is for the player who then moves.
    """
    choices = ["RUN"] * (run is not None) + given("--last", "--prune") + ["--all"] * show_all
    choices += given("--tree", "--watch") if prune is not None else []
    if len(choices) > 1:
        raise jobs.InputError(f"{choices[0]} and {choices[1]} do not go together: give one")
    if last is not None:
        whole_number("--last", last, 1, MAX_RUNS)
    show = partial(_show, run, last or (MAX_RUNS if show_all or as_json else LATEST_RUNS), tree, db, as_json)
    if not watch:
        exit_on_signals("stopped")
        if prune is None:
            show(fit_screen=False)
        else:
            pruned = jobs.prune_runs(prune, db=db)
            print_text(json.dumps({"pruned": pruned}) if as_json else f"finished runs forgotten: {len(pruned):,}")
        return
    stop = flag_on_signals()
    while not stop.is_set() and show(fit_screen=sys.stdout.isatty()):
        deadline = time.monotonic() + WATCH_SECONDS
        while not stop.is_set() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)


@click.command(
    epilog=examples("steer --prefer '0*16.AB|0*16.AB'", "steer 2 --skip '0*31.1a1a'", "steer --clear", "steer")
)
@click.argument("run", type=int, required=False)
@options("--prefer", "--skip", "--clear", "--db", "--json")
def steer(
    run: int | None, prefer: tuple[str, ...], skip: tuple[str, ...], clear: bool, db: str | None, as_json: bool
) -> None:
    """Order the search of a live or stopped run, and show its steering.

    Name positions as `status --tree` and `moves` print them. Steering can change no result, and it outlasts a resume.
    """
    exit_on_signals("stopped")
    print_item(jobs.steer(run, prefer=prefer, skip=skip, clear=clear, db=db), tree_display.steering_text, as_json)


def _show(number: int | None, last: int, depth: int | None, db: str | None, as_json: bool, fit_screen: bool) -> bool:
    """Says whether a run that it shows is live."""
    runs = [run for run in jobs.status(db) if number in (None, run.run)]
    if number is not None and not runs:
        raise jobs.InputError(f"there is no run {number}")
    nodes = [] if depth is None else jobs.tree(number, depth, db=db)
    runs = [run for run in runs if not nodes or run.run == nodes[0].run]
    live = [run for run in runs if run.state in ("starting", "running")]
    # A live run may be an old one that was resumed.
    hidden = [run for run in runs[:-last] if run not in live]
    runs, is_live = [run for run in runs[:-last] if run in live] + runs[-last:], bool(live)
    if not runs:
        print_note("no runs")
    elif as_json:
        print_items(runs if depth is None else nodes, str, as_json)
    else:
        shown = runs[::-1] if fit_screen else runs  # The latest run must not be cut off.
        text = "\n".join([*map(display.run_text, shown), *([tree_display.tree_text(nodes)] if nodes else [])])
        if hidden:
            unfinished = sum(run.state != "finished" for run in hidden)
            text += f"\nearlier runs: {len(hidden):,}, with {unfinished:,} unfinished; --all shows them"
        if fit_screen:
            click.clear()
        print_text(_cut_to_screen(text) if fit_screen and is_live else text)
    return is_live


def _cut_to_screen(text: str) -> str:
    columns, lines = shutil.get_terminal_size()
    return "\n".join(line[:columns] for line in text.splitlines()[: lines - 1])
