"""The commands `library` and `library load`."""

from __future__ import annotations

import click

from sprouts import jobs
from sprouts.jobs.cli.command_support import STOPPED, examples, exit_with, flag_on_signals, print_item
from sprouts.jobs.cli.options import RESOURCES, options
from sprouts.jobs.cli.progress import ProgressDisplay
from sprouts.jobs.common.library_index import as_ranges
from sprouts.jobs.common.settings import Resources


@click.group(invoke_without_command=True, epilog=examples("library", "library load"))
@options("--db", "--json")
def library(db: str | None, as_json: bool) -> None:
    """List the proofs that come with the package, or load them into the store."""
    if click.get_current_context().invoked_subcommand is None:
        for proof in jobs.library(db):
            print_item(proof, _proof_text, as_json)
    elif db or as_json:
        raise jobs.InputError("give the options after `load`")


@library.command(epilog=examples("library load", "library load normal misere-21 --time-limit 5m"))
@click.argument("names", nargs=-1)
@options(*RESOURCES, "--db", "--json")
def load(names: tuple[str, ...], resources: Resources, db: str | None, as_json: bool) -> None:
    """Check proofs with the independent checker, and put them in the store.

    A name is one that `sprouts library` lists, or normal or misere. With none, it loads them all, which takes minutes.
    """

    def show(proof: jobs.LibraryProof) -> None:
        progress.clear()
        print_item(proof, _proof_text, as_json)

    try:
        with ProgressDisplay() as progress:
            stop = flag_on_signals()
            jobs.load_library(names, resources, db=db, stop=stop, on_loaded=show, on_progress=progress.show_proof)
    except jobs.StoppedError:
        exit_with(STOPPED, "stopped before the library was loaded: give the same command again to go on")


def _proof_text(proof: jobs.LibraryProof) -> str:
    starts = f"{'misère' if proof.misere else 'normal'} starts {as_ranges(proof.starts)}"
    state = "checked and loaded" if proof.loaded else "not loaded"
    return f"{proof.name}: {starts}; {proof.facts:,} facts, {proof.bytes / 1e6:.1f} MB; {state}"
