"""The commands that look after a store and a cluster: `db`, `node` and `template`."""

import json
import signal

import click

from sprouts import jobs
from sprouts.jobs.cli.command_support import (
    STOPPED,
    examples,
    exit_on_signals,
    exit_with,
    flag_on_signals,
    print_item,
    print_text,
)
from sprouts.jobs.cli.options import options
from sprouts.jobs.cli.progress import ProgressDisplay
from sprouts.jobs.common.settings import Resources, store_path


@click.group(epilog=examples("db check", "db backup copy.db", "db compact"))
def db() -> None:
    """Check, back up or compact a store."""


@db.command(epilog=examples("db check", "db check --db copy.db --json"))
@options("--db", "--json")
def check(db: str | None, as_json: bool) -> None:
    """Read every record of the store, and fail at any damage."""
    exit_on_signals("stopped before the check was complete")
    path, facts = store_path(db), jobs.check_store(db)
    print_text(json.dumps({"store": str(path), "facts": facts}) if as_json else f"{path}: sound, {facts:,} facts")


@db.command(epilog=examples("db backup copy.db"))
@click.argument("folder", metavar="DIR")
@click.option("--force", is_flag=True, help="Replace the store in DIR, unless it is larger or newer.")
@options("--db", "--json")
def backup(folder: str, force: bool, db: str | None, as_json: bool) -> None:
    """Write a compact and checked copy of the store into DIR, which is then a store itself."""
    exit_on_signals(f"stopped; {folder} was not written")
    jobs.backup(folder, db=db, overwrite=force)
    print_text(json.dumps({"store": folder}) if as_json else f"{folder}: backed up")


@db.command(epilog=examples("db compact", "db compact --db study.db --memory 8G"))
@options("--memory", "--time-limit", "--db", "--json")
def compact(resources: Resources, db: str | None, as_json: bool) -> None:
    """Take out of the kept proofs their repeats, and the cheap values under replies that the search gave up."""
    try:
        with ProgressDisplay() as progress:
            done = jobs.compact(resources, db=db, stop=flag_on_signals(), on_progress=progress.show_proof)
    except jobs.StoppedError:
        exit_with(STOPPED, "stopped before the store was compact; run it again to finish")
    text = (
        f"{store_path(db)}: {done.kept:,} values kept; {done.repeats:,} repeats and {done.unused:,} unused ones removed"
    )
    print_item(done, lambda _: text, as_json)


@click.command(
    context_settings={"ignore_unknown_options": True},
    epilog=examples("node --head --node-ip-address 10.0.0.1", "node --address 10.0.0.1:6379"),
)
@click.argument("arguments", metavar="RAY_START_OPTIONS...", nargs=-1, required=True, type=click.UNPROCESSED)
def node(arguments: tuple[str, ...]) -> None:
    """Run a node of a Ray cluster until it is stopped.

    This is `ray start` in the foreground, with no dashboard or usage reports, and within the CPUs that this process may
    use. It listens only at its --node-ip-address, which a head must give. Every node needs the same token in
    RAY_AUTH_TOKEN or ~/.ray/auth_token.
    """
    # A node that is started with SIGTERM ignored goes on ignoring it, as it does SIGHUP under nohup.
    ignored = [signal.SIGTERM] if signal.getsignal(signal.SIGTERM) == signal.SIG_IGN else []
    stop = flag_on_signals()
    for number in ignored:
        signal.signal(number, signal.SIG_IGN)
    from sprouts.cluster.workers.node import run

    run(arguments, stop, ignored)


@click.command(epilog=examples("template slurm >slurm.sbatch", "template kuberay >kuberay.yaml"))
@click.argument("name", type=click.Choice(["slurm", "kuberay"], case_sensitive=False))
@options("--json")
def template(name: str, as_json: bool) -> None:
    """Print a SLURM batch script, or a manifest for KubeRay."""
    text = jobs.template(name)
    print_text(json.dumps({"template": name, "text": text}) if as_json else text.removesuffix("\n"))
