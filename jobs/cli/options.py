"""Every command-line option, declared once.

A command's function gets each option as a named parameter, with three exceptions: the options of `RULES` come as one
`rules`, those of `RESOURCES` as one `resources`, and `--json` as `as_json`.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any, TypeAlias

import click

from sprouts.jobs.common import units
from sprouts.jobs.common.family import Family, parse_bindings
from sprouts.jobs.common.settings import GAMES, LATEST_RUNS, LEVELS, PositionText, Resources, Rules, TargetSpec

Command: TypeAlias = Callable[..., None]

_OPTIONS: dict[str, dict[str, Any]] = {
    "--positions": {
        "type": Path,
        "metavar": "FILE",
        "multiple": True,
        "help": "A file with one target a line; - is standard input.",
    },
    "--for": {
        "metavar": "NAME=VALUES",
        "multiple": True,
        "help": "The values of {NAME} in a target, like a=0-20, a=3-27:6 or a=1,2,5. Give one for each variable.",
    },
    "--misere": {"is_flag": True, "help": "The last player to move loses."},
    "--surface": {
        "type": units.parse_surface,
        "metavar": "S",
        "help": "plane (default), sphere, torus, projective, klein, or an integer: g handles, -g crosscaps.",
    },
    "--surfaces": {
        "type": units.parse_surfaces,
        "metavar": "S",
        "help": "plane (default), torus, projective, klein, g handles, -g crosscaps; or a list: torus,klein or -4..4.",
    },
    "--game": {"type": click.Choice(GAMES), "help": "The rule set. Default: sprouts."},
    "--crossbars": {"type": int, "metavar": "M", "help": "With brussels: start from stars of M crossbars (default 2)."},
    "--nimber": {"is_flag": True, "help": "Also find the Grundy value, or with --misere the misère nim value."},
    "--both-plays": {"is_flag": True, "help": "Give the nimber in normal play and in misère play, written like 0^4."},
    "--period": {"is_flag": True, "help": "Say how the known values of a family or a range of starts repeat."},
    "--line": {"is_flag": True, "help": "Play a best line to the end of the game instead."},
    "--seed": {
        "type": int,
        "default": [0],
        "metavar": "N",
        "help": "With one thread, the same seed and store give the same search.",
    },
    "--no-learn": {"is_flag": True, "help": "Search with the network that the run starts with, and train none."},
    "--network": {
        "metavar": "FILE",
        "help": "Start from this network, or from `none` or the `shipped` one. Default: the store's, else shipped.",
    },
    "--threads": {"type": int, "metavar": "N", "help": "Search threads in each worker. Default: its share of CPUs."},
    "--workers": {"type": int, "metavar": "N", "help": "Use N Ray workers: on a private local Ray, or at --address."},
    "--address": {"metavar": "A", "help": "An existing Ray cluster. Default workers: one on each node."},
    "--memory": {
        "type": units.parse_size,
        "metavar": "SIZE",
        "help": "Bound for each worker, like 512M or 8G. Default: half of the memory that is free.",
    },
    "--time-limit": {
        "type": units.parse_time,
        "metavar": "T",
        "help": "Stop with status 75 after 90, 90s, 30m, 2h or 1-12:00:00.",
    },
    "--target-limit": {
        "type": units.parse_time,
        "metavar": "T",
        "help": "Time for each target in the first round. Unfinished ones come round again, with twice as much.",
    },
    "--no-search": {"is_flag": True, "help": "From the store alone, also while a run writes it."},
    "--limit-genus": {"is_flag": True, "help": "Find the genus from which a start's game tree no longer changes."},
    "--table": {"type": click.Choice(["csv", "markdown", "latex"]), "help": "Print a table, at the end."},
    "--field": {"metavar": "NAME", "help": "With --table: the one field to show, such as nimber."},
    "--tree": {
        "type": int,
        "is_flag": False,
        "flag_value": 2,
        "metavar": "[DEPTH]",
        "help": "Show the top of the run's proof graph, by default 2 moves deep.",
    },
    "--last": {"type": int, "metavar": "N", "help": "Show only the latest N runs. Default: 10, but all with --json."},
    "--all": {"is_flag": True, "help": "Show every run."},
    "--prune": {
        "type": int,
        "is_flag": False,
        "flag_value": LATEST_RUNS,
        "metavar": "[KEEP]",
        "help": "Forget the finished runs that are not among the latest KEEP, by default 10. No fact is lost.",
    },
    "--watch": {"is_flag": True, "help": "Refresh every 2 seconds, for as long as a run is live."},
    "--prefer": {"metavar": "POSITION", "multiple": True, "help": "Search this option before its siblings."},
    "--skip": {"metavar": "POSITION", "multiple": True, "help": "Search this option only when no other can decide."},
    "--clear": {"is_flag": True, "help": "First drop all of the run's steering."},
    "--format": {
        "type": click.Choice(["csv", "jsonl", "msgpack", "spr", "pack", "dot"]),
        "help": "Default: by the file's extension. .gz is compressed. pack and dot are for proofs.",
    },
    "--minimise": {
        "is_flag": True,
        "help": "With --proof-of: make the proof smaller, until --time-limit or no more gain.",
    },
    "--proof-of": {"metavar": "TARGET", "multiple": True, "help": "Write only a proof of this target's result."},
    "--source": {"type": int, "metavar": "N", "help": "Only the facts from source N; 0 is the store's own search."},
    "--max-lives": {"type": int, "metavar": "L", "help": "Only the positions with at most this many lives."},
    "--expect": {
        "metavar": "TARGET=OUTCOME",
        "multiple": True,
        "help": "Fail unless the file proves this, like 21=win, under the rule options given.",
    },
    "--part": {
        "type": units.parse_part,
        "metavar": "I/N",
        "help": "Check only the I-th of N shares of the facts, as in a job array. All N must pass.",
    },
    "--verify": {"is_flag": True, "help": "First prove every fact to the independent checker."},
    "--remove": {"type": int, "metavar": "N", "help": "Take out source N, and all that may rest on it."},
    "--yes": {"is_flag": True, "help": "With --remove: do not ask first."},
    "--html": {"metavar": "FILE", "help": "Also write a page that steps through the game, with its drawing."},
    "--text": {"is_flag": True, "help": "Play in the terminal: one move a line, in the players' notation."},
    "--second": {"is_flag": True, "help": "The solver makes the next move."},
    "--two-players": {"is_flag": True, "help": "Two people play, and the solver only advises."},
    "--level": {"type": click.Choice(list(LEVELS)), "help": "Below perfect, the default, it errs on purpose."},
    "--think": {"type": units.parse_time, "metavar": "T", "help": "The solver's time for a move. Default: 5s."},
    "--port": {"type": int, "metavar": "N", "help": "The port on loopback. Default: any that is free."},
    "--no-browser": {"is_flag": True, "help": "Only print the page's address."},
    "--force": {"is_flag": True, "help": "Replace the file if it exists."},
    "--db": {"metavar": "PATH", "help": "The store. Default: $SPROUTS_DB, else ./sprouts.db."},
    "--snapshot": {
        "metavar": "DIR",
        "help": "Keep a copy of the store here, as on shared storage. A new store starts from it.",
    },
    "--json": {"is_flag": True, "help": "Print one JSON object a line."},
}
RULES = ("--misere", "--surface", "--game", "--crossbars")
# For a command that takes several surfaces. They come as `surfaces`, and not in `rules`.
RULES_ON_SURFACES = ("--misere", "--surfaces", "--game", "--crossbars")
RESOURCES = ("--threads", "--workers", "--address", "--memory", "--time-limit")
# These are for a `Printer`.
OUTPUT = ("--table", "--field", "--json")
# The options whose parameters are not named after them.
_DECLARATIONS = {
    "--json": ("--json", "as_json"),
    "--surfaces": ("--surface", "surfaces"),
    "--for": ("--for", "bindings"),
    "--all": ("--all", "show_all"),
}
_POSITION = ("-p", "--position")


def options(*names: str) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        if set(names) & set(RULES):
            command = _gathering("rules", Rules, command)
        if set(names) & set(RESOURCES):
            command = _gathering("resources", Resources, command)
        for name in reversed(names):
            settings = _OPTIONS[name]
            if not settings.get("is_flag") and not settings.get("multiple"):
                settings = {**settings, "multiple": True, "callback": _only_value}
            command = click.option(*_DECLARATIONS.get(name, (name,)), **settings)(command)
        return command

    return decorate


def given(*names: str) -> list[str]:
    """Those of these options that the running command was given."""
    source_of = click.get_current_context().get_parameter_source
    return [name for name in names if source_of(name[2:].replace("-", "_")) == click.core.ParameterSource.COMMANDLINE]


def target_arguments(command: Command) -> Command:
    """For a TargetCommand. Its arguments, `-p`, `--positions` and `--for` come as one list, `targets`."""

    @click.argument("targets", nargs=-1, type=click.UNPROCESSED)
    @click.option(
        *_POSITION, type=PositionText, metavar="TEXT", multiple=True, help="A position, even if it is digits alone."
    )
    @wraps(command)
    def with_targets(
        targets: tuple[str, ...],
        position: tuple[str, ...],
        positions: tuple[Path, ...] = (),
        bindings: tuple[str, ...] = (),
        **others: object,
    ) -> None:
        command(targets=with_variables([*targets, *position, *positions], bindings), **others)

    return with_targets


def with_variables(targets: Sequence[TargetSpec], bindings: Sequence[str]) -> list[TargetSpec]:
    """The targets, as one family if `--for` is given."""
    return [Family(targets, **parse_bindings(bindings))] if bindings else list(targets)


class TargetCommand(click.Command):
    """Keeps each `-p TEXT` in its place among the other targets, which click would not."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        merged: list[str] = []
        for word in args:
            if merged and merged[-1] in _POSITION and not word.startswith("-"):
                merged[-1] = PositionText(word)
            else:
                merged.append(word)
        return super().parse_args(ctx, merged)


def _gathering(parameter: str, kind: type[Rules | Resources], command: Command) -> Command:
    """The command, with the options that are fields of `kind` handed to it as one parameter."""

    @wraps(command)
    def gathered(**values: Any) -> None:
        own = {field.name: values.pop(field.name, None) for field in fields(kind)}
        # A command whose options are declared in two lines is wrapped twice, and the outer wrapper takes them all.
        values.setdefault(parameter, kind(**{name: value for name, value in own.items() if value is not None}))
        command(**values)

    return gathered


def _only_value(_: click.Context, option: click.Parameter, values: tuple[object, ...]) -> object:
    """Left to itself, click would keep the last value of a repeated option and silently drop the others."""
    if len(set(values)) > 1:
        raise click.UsageError(f"{option.opts[0]} is given more than once, with different values: give it once")
    return values[0] if values else None
