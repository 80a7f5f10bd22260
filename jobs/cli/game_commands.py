"""The commands for players: a game against the solver, the verdicts on a recorded game, and drawings."""

from __future__ import annotations

import json
import sys

import click

from sprouts import jobs
from sprouts.jobs.cli.command_support import (
    BAD_INPUT,
    STOPPED,
    examples,
    exit_on_signals,
    exit_with,
    flag_on_signals,
    print_item,
    print_items,
    print_note,
    print_text,
)
from sprouts.jobs.cli.display import unchecked_text
from sprouts.jobs.cli.options import RESOURCES, RULES, TargetCommand, given, options, target_arguments
from sprouts.jobs.cli.search_watch import watched_search
from sprouts.jobs.common.settings import Resources, Rules, TargetSpec


@click.command(epilog=examples("play", "play 12 --misere --second", "play '4+ 1(5)2' --text"))
@click.argument("words", metavar="[START|RECORD|FILE]", nargs=-1)
@options("--text", "--misere", "--second", "--two-players", "--level", "--think", "--port", "--no-browser")
@options("--seed", "--threads", "--memory", "--db", "--json")
def play(
    words: tuple[str, ...],
    text: bool,
    rules: Rules,
    second: bool,
    two_players: bool,
    level: str | None,
    think: float | None,
    port: int | None,
    no_browser: bool,
    seed: int,
    resources: Resources,
    db: str | None,
    as_json: bool,
) -> None:
    """Play against the solver, or against another person, in a browser or in the terminal.

    The game begins from a number of spots, by default 5, or goes on from a record. The page is served on loopback
    until Ctrl-C. The solver has one thread and 512M unless it is given more, and it only reads the store.
    """
    from sprouts.jobs.solving.targets import STANDARD_INPUT, numbered_lines

    last: jobs.PlayEvent | None = None

    def show(event: jobs.PlayEvent) -> None:
        """Standard output gets only the address and the solver's moves."""
        nonlocal last
        last = event
        if as_json:
            print_item(event, str, as_json)
        elif event.kind == "address":
            print_text(event.text)
            print_note("Open that address to play. Ctrl-C ends the game.")
        else:
            if event.kind == "answer":
                print_text(str(event.move))
            if event.text:
                print_note(event.text)

    if text:
        exit_on_signals("stopped; `sprouts play` goes on from the record")
    record = None
    try:
        record = jobs.play(
            " ".join(words) if words else None,
            rules,
            resources,
            lines=(line for _, line in numbered_lines(STANDARD_INPUT, "standard input")) if text else None,
            second=second,
            two_players=two_players,
            level=level or "perfect",
            think=think,
            port=port,
            browser=not no_browser,
            seed=seed if given("--seed") else None,
            db=db,
            stop=None if text else flag_on_signals(),
            on_event=show,
        ).record
    finally:
        if last:
            print_note(f"The record: {record or last.record}")
    if last and last.kind == "refusal" and not sys.stdin.isatty():
        exit_with(BAD_INPUT, "the last move was refused")


@click.command(epilog=examples("analyse '4+ 1(5)2 1(6)2[3] 3(7)3'", "analyse game.txt --html game.html"))
@click.argument("words", metavar="RECORD|FILE", nargs=-1, required=True)
@options("--html", "--force", *RULES, "--seed", *RESOURCES, "--db", "--json")
def analyse(
    words: tuple[str, ...],
    html: str | None,
    force: bool,
    rules: Rules,
    resources: Resources,
    seed: int,
    db: str | None,
    as_json: bool,
) -> None:
    """Say who is winning after each move of a game, and which moves threw the win away.

    The game is a record in the players' notation, or a file that holds one; - is standard input. The last moves are
    judged first, so a time limit leaves only the opening unknown.
    """
    with watched_search(resources) as watch:
        game = jobs.analyse(
            " ".join(words),
            rules,
            resources,
            html=html,
            overwrite=force,
            seed=seed,
            db=db,
            stop=watch.stop,
            on_progress=watch.on_progress,
        )
    if as_json:
        print_items(game.moves, str, as_json)
    else:
        print_text(_game_text(game))
    if html:
        print_note(f"wrote {html}")
    if not game.finished:
        exit_with(
            STOPPED, f"stopped with the work saved; the same command{', with --force,' if html else ''} continues"
        )


@click.command(
    cls=TargetCommand, epilog=examples("draw '4+ 1(5)2 1(6)2[3]' game.svg", "draw '0*3.AB|0*4.AB' position.svg")
)
@target_arguments
@click.argument("file")
@options("--force", *RULES, "--db", "--json")
def draw(targets: list[TargetSpec], file: str, force: bool, rules: Rules, db: str | None, as_json: bool) -> None:
    """Draw a target as SVG, with numbered spots and their lives.

    The target is a number of spots, a game record, a file that holds a record, or a position. A position is drawn as
    some diagram that reduces to it. No store is used.
    """
    if len(targets) != 1:
        raise jobs.InputError("`draw` takes one target, in quotes if it has spaces, and then the file to write")
    exit_on_signals(f"stopped; {file} was not written")
    jobs.draw(targets[0], file, rules, overwrite=force)
    print_text(json.dumps({"file": file}) if as_json else f"wrote {file}")


def _game_text(game: jobs.GameAnalysis) -> str:
    def standing(winner: str | None) -> str:
        return f"{winner} is winning" if winner else "unknown"

    lines = [f"{game.start}{f' ({game.names})' if game.names else ''}: {standing(game.winner)}"]
    lines[0] += unchecked_text(game.unchecked_sources)
    width = max((len(verdict.move) for verdict in game.moves), default=0)
    for verdict in game.moves:
        remark = {True: "mistake", False: "", None: "not judged: it may be a mistake"}[verdict.mistake]
        remark += f": {verdict.better} keeps the win" if verdict.better else ""
        played = f"{verdict.number:>3}. {verdict.player:<2}  {verdict.move:<{width}}"
        lines.append(f"{played}  {standing(verdict.winner):<13}  {remark}".rstrip())
        lines[-1] += unchecked_text(verdict.unchecked_sources)
    return "\n".join(lines + ([f"The record says that {game.result} won."] if game.result else []))
