"""The commands that search, or say what searches found."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import replace
from typing import Any

import click

from sprouts import jobs
from sprouts.jobs.cli import analysis_display
from sprouts.jobs.cli.command_support import (
    STOPPED,
    examples,
    exit_on_signals,
    exit_with,
    flag_on_signals,
    print_items,
    print_note,
    print_text,
)
from sprouts.jobs.cli.options import (
    OUTPUT,
    RESOURCES,
    RULES,
    RULES_ON_SURFACES,
    TargetCommand,
    options,
    target_arguments,
)
from sprouts.jobs.cli.printer import Printer
from sprouts.jobs.cli.search_watch import watched_search
from sprouts.jobs.common.settings import PositionText, Resources, Rules, TargetSpec
from sprouts.jobs.reporting import conjectures

# A stopped run lists at most this many of the targets that it left open, since listing takes time too.
MOST_OPEN_LISTED = 100_000


@click.command(
    cls=TargetCommand,
    epilog=examples(
        "solve 1-12",
        "solve '0*3.AB|0*4.AB' --nimber",
        "solve 5 --misere --surface torus",
        "solve 3-27:6 --target-limit 10m",
        "solve 1-6 --surface -2..2 --table latex",
        "solve '0*{a}.AB|0*{b}.AB' --for a=0-12 --for b=0-12 --table markdown --period",
        "solve 1-9 --both-plays",
    ),
)
@target_arguments
@options("--positions", "--for", *RULES_ON_SURFACES, "--nimber", "--both-plays", "--period", "--seed", *RESOURCES)
@options("--target-limit", "--db", "--snapshot", "--no-learn", "--network", *OUTPUT)
def solve(
    targets: list[TargetSpec],
    rules: Rules,
    surfaces: tuple[int, ...] | None,
    resources: Resources,
    nimber: bool,
    both_plays: bool,
    seed: int,
    no_learn: bool,
    network: str | None,
    target_limit: float | None,
    db: str | None,
    snapshot: str | None,
    **output: Any,
) -> None:
    """Solve targets, reusing the store and adding to it.

    A target is a number of starting spots, a range of them such as 1-20 or 3-27:6, a position, or a game record such as
    '4+ 1(5)2'. With --for, a target that has {a} in it is a family. The outcome is for the player to move. Run again,
    the command continues where it stopped.
    """
    printer = _result_printer(targets, surfaces, output)
    with watched_search(resources, printer) as watch:
        solution = jobs.solve(
            targets,
            rules,
            resources,
            surfaces=surfaces,
            nimber=nimber,
            both_plays=both_plays,
            seed=seed,
            learn=not no_learn,
            network=network,
            target_limit=target_limit,
            db=db,
            snapshot=snapshot,
            stop=watch.stop,
            on_result=watch.on_result,
            on_early=watch.on_early,
            on_progress=watch.on_progress,
        )
    _conclude(solution, watch.held_back, printer, snapshot)


@click.command(epilog=examples("resume", "resume 1 --memory 2G --time-limit 2h"))
@click.argument("run", type=int, required=False)
@options(*RESOURCES, "--target-limit", "--no-learn", "--db", "--snapshot", "--period", *OUTPUT)
def resume(
    run: int | None,
    resources: Resources,
    no_learn: bool,
    target_limit: float | None,
    db: str | None,
    snapshot: str | None,
    **output: Any,
) -> None:
    """Continue an unfinished run, by default the latest `solve`."""
    printer = Printer(jobs.Result, None, **output)
    with watched_search(resources, printer) as watch:
        solution = jobs.resume(
            run,
            resources,
            learn=not no_learn,
            target_limit=target_limit,
            db=db,
            snapshot=snapshot,
            stop=watch.stop,
            on_result=watch.on_result,
            on_early=watch.on_early,
            on_progress=watch.on_progress,
        )
    _conclude(solution, watch.held_back, printer, snapshot)


@click.command(
    cls=TargetCommand,
    epilog=examples(
        "query 1-12",
        "query -p 22 --json",
        "query 1-9 --surface torus,klein --table csv",
        "query '0*{a}.A|0*{b}.A' --for a=0-12 --for b=0-12 --nimber --period",
    ),
)
@target_arguments
@options("--positions", "--for", *RULES_ON_SURFACES, "--nimber", "--both-plays", "--period", "--db", *OUTPUT)
def query(
    targets: list[TargetSpec],
    rules: Rules,
    surfaces: tuple[int, ...] | None,
    both_plays: bool,
    db: str | None,
    **output: Any,
) -> None:
    """Say what the store knows about targets, without searching.

    With --nimber, a grid or a period is of nimbers and not of outcomes.
    """
    exit_on_signals("stopped before the last target")
    printer = _result_printer(targets, surfaces, output)
    printer.print_each(jobs.query_each(targets, rules, surfaces=surfaces, both_plays=both_plays, db=db))


@click.command(
    cls=TargetCommand,
    epilog=examples("moves 5", "moves '0.AB|0*2.AB' --nimber", "moves 3 --misere --line", "moves 9 --no-search"),
)
@target_arguments
@options("--line", "--no-search", *RULES, "--nimber", "--seed", *RESOURCES, "--db", "--json")
def moves(
    targets: list[TargetSpec],
    rules: Rules,
    resources: Resources,
    line: bool,
    no_search: bool,
    nimber: bool,
    seed: int,
    db: str | None,
    as_json: bool,
) -> None:
    """List every distinct move with its outcome, winning ones first.

    Takes one target. The words name spots by their column in the position as it is printed above them. In JSON, the
    outcome is for the player who then moves.
    """
    with watched_search(resources) as watch:
        analysis = jobs.moves(
            _only(targets),
            rules,
            resources,
            nimber=nimber,
            line=line,
            search=not no_search,
            seed=seed,
            db=db,
            stop=watch.stop,
            on_progress=watch.on_progress,
        )
    if as_json:
        print_items(analysis.moves, str, as_json)
    else:
        as_text = analysis_display.line_text if line else analysis_display.moves_text
        print_text(as_text(analysis, nimber))
    if analysis.stopped and not (analysis.moves or line):
        exit_with(STOPPED, "stopped while the moves were still being listed")
    if analysis.stopped:
        exit_with(STOPPED, "stopped" if no_search else _stop_text(rules.game, "the same command"))


@click.command(
    cls=TargetCommand,
    epilog=examples(
        "census 4",
        "census 2 --game brussels --surface klein",
        "census 1-3 --surface -2..2 --table markdown",
        "census 3 --limit-genus",
    ),
)
@target_arguments
@options("--limit-genus", *RULES_ON_SURFACES, "--memory", "--time-limit", "--db", *OUTPUT)
def census(
    targets: list[TargetSpec],
    limit_genus: bool,
    rules: Rules,
    surfaces: tuple[int, ...] | None,
    resources: Resources,
    db: str | None,
    **output: Any,
) -> None:
    """Count each game's positions and trees, and measure its length.

    The counts are the same in both plays, and no store is used. Two positions with one `tree` are the same game. With
    one `reduced tree`, they play alike in every sum, in both plays.
    """
    stop, printer = flag_on_signals(), Printer(jobs.LimitGenus if limit_genus else jobs.Census, surfaces, **output)
    if limit_genus and surfaces:
        raise jobs.InputError("--limit-genus goes through the surfaces by itself: leave --surface out")
    try:
        if limit_genus:
            printer.print_each(jobs.limit_genus(targets, rules, resources, stop=stop))
        else:
            printer.print_each(jobs.census_each(targets, rules, resources, surfaces=surfaces, stop=stop))
    except jobs.StoppedError as error:
        exit_with(STOPPED, str(error))


@click.command(epilog=examples("report results.html", "report cost.svg --force"))
@click.argument("file")
@options("--force", "--db", "--json")
def report(file: str, force: bool, db: str | None, as_json: bool) -> None:
    """Write one self-contained page of the store's results and plots.

    A name that ends in .svg gets just the plot of cost against n.
    """
    exit_on_signals(f"stopped; {file} was not written")
    jobs.report(file, db=db, overwrite=force)
    print_text(json.dumps({"file": file}) if as_json else f"wrote {file}")


def _result_printer(targets: list[TargetSpec], surfaces: tuple[int, ...] | None, output: dict[str, Any]) -> Printer:
    def is_one_position(target: TargetSpec) -> bool:
        return isinstance(target, PositionText) or (isinstance(target, str) and bool(re.search(r"[^-0-9:\s]", target)))

    if output["period"] and targets and all(map(is_one_position, targets)) and "{" not in str(targets):
        raise jobs.InputError("--period needs a range of starts like 1-20, or a family with --for")
    return Printer(jobs.Result, surfaces, **output)


def _conclude(solution: jobs.Solution, held_back: list[jobs.Result], printer: Printer, snapshot: str | None) -> None:
    if not solution.results:
        exit_with(STOPPED, "stopped before the search began")
    printer.nimber = solution.nimber
    # A result that is known is always listed.
    room = iter(range(MOST_OPEN_LISTED))
    results = solution.results if printer.table else held_back
    listed = [result for result in results if result.outcome != "unknown" or next(room, None) is not None]
    printer.print_all(listed)
    if unlisted := len(results) - len(listed):
        print_note(f"sprouts: {unlisted:,} more targets were not reached, and are not listed")
    starts = conjectures.starts_among(solution.results[: len(solution.results) - unlisted])
    if printer.with_surface:
        starts = [start for start in starts if not start.surface]
    elif not (printer.as_json or printer.table) and (table := analysis_display.range_text(starts)):
        print_text(table)
    printer.print_periods(solution.results)
    twins = [replace(start, misere=True, outcome=start.misere_outcome) for start in starts if start.misere_outcome]
    for alarm in analysis_display.alarms(starts) + analysis_display.alarms(twins):
        print_note(click.style(alarm, fg="red", bold=True))
    if not solution.finished:
        # A store that has a snapshot may be on a disk that is about to be wiped.
        where = f" --snapshot {shlex.quote(snapshot)}` on this store or a new one" if snapshot else "` on this store"
        exit_with(STOPPED, _stop_text(solution.results[0].game, f"`sprouts resume {solution.run}{where}"))


def _stop_text(game: str, command: str) -> str:
    if game == "choice":
        return f"stopped; choice keeps no work on an unfinished target, so {command} starts that one afresh"
    return f"stopped with the work saved; {command} continues"


def _only(targets: list[TargetSpec]) -> TargetSpec:
    if len(targets) != 1:
        raise jobs.InputError(f"`{click.get_current_context().info_name}` takes one target")
    return targets[0]
