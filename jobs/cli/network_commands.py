"""The commands `network` and `network export`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

import click

from sprouts import jobs
from sprouts.jobs.cli.command_support import examples, exit_on_signals, print_item, print_note, print_text
from sprouts.jobs.cli.options import RULES, options
from sprouts.jobs.common.output_file import is_standard_output
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.common.units import printable

MOST_TARGETS_SHOWN = 8


@click.group(invoke_without_command=True, epilog=examples("network", "network export mine.weights --misere"))
@options("--db", "--json")
def network(db: str | None, as_json: bool) -> None:
    """List the networks that runs have trained in the store, or export one."""
    if click.get_current_context().invoked_subcommand:
        if db or as_json:
            raise jobs.InputError("give the options after `network export FILE`")
        return
    exit_on_signals("stopped")
    found = jobs.networks(db)
    for each in found:
        print_item(each, _network_text, as_json)
    if not found:
        print_note("no run has trained a network in this store")


@network.command(epilog=examples("network export mine.weights", "network export stars.weights --game brussels"))
@click.argument("file")
@options(*RULES, "--force", "--db", "--json")
def export(file: str, rules: Rules, force: bool, db: str | None, as_json: bool) -> None:
    """Write the store's network for a game and play, for `solve --network FILE`. It covers every surface."""
    exit_on_signals(f"stopped; {file} was not written")
    written = jobs.export_network(file, rules, db=db, overwrite=force)
    show = print_note if is_standard_output(Path(file)) else print_text
    show(json.dumps({"file": file, **asdict(written)}) if as_json else f"{file}: {_network_text(written)}")


def _network_text(network: jobs.Network) -> str:
    hidden = len(network.targets[:-MOST_TARGETS_SHOWN])
    rows = {
        "examples": f"{network.examples:,}",
        "held-back loss": "-" if network.held_back_loss is None else f"{network.held_back_loss:.4f}",
        "started from": network.started_from,
        "trained on": ", ".join(network.targets[hidden:]) + (f" and {hidden} more, which --json lists" * (hidden > 0)),
    }
    heading = f"{Rules(network.game, network.misere)}: generation {network.generation}"
    return "\n".join([heading, *(f"  {name:<15} {printable(value)}" for name, value in rows.items())])
