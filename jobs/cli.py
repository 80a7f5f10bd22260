"""The `sprouts` command. Each subcommand declares its options and makes one call to the API."""

import json
import logging
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any, NoReturn

import click

from sprouts import jobs
from sprouts.jobs import display
from sprouts.jobs.options import RESOURCES, RULES, TargetCommand, options, settings_from, target_arguments, targets_from

FAILED, BAD_INPUT, STOPPED = 1, 2, 75
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)


def _examples(*commands: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  sprouts {command}" for command in commands)


@click.group(epilog=_examples("solve 12", "solve --help"), context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sprouts-solver")
def sprouts() -> None:
    """Solve the game of Sprouts and its variants."""


@sprouts.command(
    cls=TargetCommand,
    epilog=_examples("solve 1-12", "solve '0*3.AB|0*4.AB' --nimber", "solve 5 --misere --surface torus"),
)
@target_arguments
@options("--positions", *RULES, "--nimber", "--seed", *RESOURCES, "--db", "--json")
def solve(**given: Any) -> None:
    """Solve targets, reusing the store and adding to it.

    A target is a number of starting spots, a range of them, or a position. The outcome is for the player to move. Run
    again, the command continues where it stopped.
    """
    rules = settings_from(jobs.Rules, given)
    _search(partial(jobs.solve, targets_from(given), rules, nimber=given["nimber"], seed=given["seed"]), given)


@sprouts.command(epilog=_examples("resume", "resume 1 --memory 2G --time-limit 2h"))
@click.argument("run", type=int, required=False)
@options(*RESOURCES, "--db", "--json")
def resume(run: int | None, **given: Any) -> None:
    """Continue an unfinished run, by default the latest."""
    _search(partial(jobs.resume, run), given)


@sprouts.command(epilog=_examples("status", "status --json"))
@options("--db", "--json")
def status(**given: Any) -> None:
    """Show the runs in the store, live or not."""
    runs = jobs.status(given["db"])
    for run in runs:
        _print(run, display.run_text, given)
    if not runs:
        click.echo("no runs", err=True)


@sprouts.command(cls=TargetCommand, epilog=_examples("query 1-12", "query -p 22 --json"))
@target_arguments
@options("--positions", *RULES, "--db", "--json")
def query(**given: Any) -> None:
    """Say what the store knows about targets, without searching."""
    for result in jobs.query(targets_from(given), settings_from(jobs.Rules, given), db=given["db"]):
        _print(result, display.result_text, given)


@sprouts.command(cls=TargetCommand, epilog=_examples("census 4", "census 2 --game brussels --surface klein"))
@target_arguments
@options(*RULES, "--memory", "--time-limit", "--db", "--json")
def census(**given: Any) -> None:
    """Count a game's positions and trees, and measure its length.

    Takes one target. The counts are the same in both plays, and no store is used.
    """
    targets = targets_from(given)
    if len(targets) != 1:
        raise jobs.InputError("a census takes one target")
    rules, resources = settings_from(jobs.Rules, given), settings_from(jobs.Resources, given)
    stop = jobs.Flag()
    _handle_stop_signals(lambda *_: stop.set())
    counts = jobs.census(targets[0], rules, resources, stop=stop)
    if counts is None:
        _exit(STOPPED, "stopped before the census was complete")
    _print(counts, display.census_text, given)


@sprouts.command(epilog=_examples("export nimbers.spr", "export losses.spr.gz --misere"))
@click.argument("file")
@options("--misere", "--game", "--format", "--force", "--db", "--json")
def export(file: str, **given: Any) -> None:
    """Write the solved positions of one rule set to a file."""
    _handle_stop_signals(lambda *_: _exit(STOPPED, f"stopped; {file} was not written"))
    rules = settings_from(jobs.Rules, given)
    count = jobs.export(file, rules, db=given["db"], format=given["format"], overwrite=given["force"])
    click.echo(json.dumps({"file": file, "positions": count}) if given["json"] else f"{file}: {count:,} positions")


def _search(call: Callable[..., jobs.Solution], given: dict[str, Any]) -> None:
    progress = display.ProgressDisplay()
    stop, started = jobs.Flag(), False

    def on_progress(latest: jobs.Progress) -> None:
        nonlocal started
        started = True
        progress.update(latest)

    def on_signal(*_: object) -> None:
        if not started:  # Perhaps waiting on standard input, which a flag would not end.
            _exit(STOPPED, "stopped before the search began")
        stop.set()

    def on_result(result: jobs.Result) -> None:
        progress.clear()
        _print(result, display.result_text, given)

    _handle_stop_signals(on_signal)
    resources = settings_from(jobs.Resources, given)
    try:
        solution = call(resources=resources, db=given["db"], stop=stop, on_result=on_result, on_progress=on_progress)
    finally:
        progress.clear()
    if not solution.finished:
        _exit(STOPPED, f"stopped with the work saved; `sprouts resume {solution.run}` on this store continues")


def _handle_stop_signals(handler: Callable[..., None]) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, handler)


def _print(item: Any, as_text: Callable[[Any], str], given: dict[str, Any]) -> None:
    click.echo(json.dumps(asdict(item)) if given["json"] else as_text(item))


def _exit(code: int, message: str) -> NoReturn:
    click.echo(f"sprouts: {message}", err=True)
    sys.exit(code)


def main() -> None:
    logging.basicConfig(format="sprouts: %(message)s")
    try:
        sprouts(prog_name="sprouts")
    except jobs.InputError as error:
        _exit(BAD_INPUT, str(error))
    except (jobs.StoreError, jobs.ClusterError, jobs.ConflictError, jobs.LimitError, OSError) as error:
        _exit(FAILED, str(error))
    except MemoryError:
        _exit(FAILED, "out of memory: give a lower --memory")
