"""The commands `verify`, `certify`, `library` and `export --proof-of`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from sprouts import jobs
from sprouts.jobs.cli.command_support import STOPPED, examples, exit_with, flag_on_signals, print_item
from sprouts.jobs.cli.options import RESOURCES, RULES_ON_SURFACES, given, options
from sprouts.jobs.cli.progress import ProgressDisplay
from sprouts.jobs.common.family import Family, parse_bindings
from sprouts.jobs.common.library_index import as_ranges
from sprouts.jobs.common.output_file import is_standard_output
from sprouts.jobs.common.settings import Resources, Rules, TargetSpec


@click.command(epilog=examples("verify proof.jsonl", "verify glop.spr --expect 11=win --threads 8"))
@click.argument("file")
@options("--expect", "--for", "--part", *RULES_ON_SURFACES, "--format", *RESOURCES, "--db", "--json")
def verify(
    file: str,
    expect: tuple[str, ...],
    bindings: tuple[str, ...],
    part: tuple[int, int] | None,
    rules: Rules,
    surfaces: tuple[int, ...] | None,
    format: str | None,
    resources: Resources,
    db: str | None,
    as_json: bool,
) -> None:
    """Check a proof with the independent checker.

    It prints what is proved, or names the first line that is false or unsupported and exits 1. No store is used.
    """
    if not expect and (misfits := ["--surface"] if surfaces else given("--crossbars")):
        raise jobs.InputError(f"{misfits[0]} is for --expect: a proof's positions state their own")
    if not all("=" in each for each in expect):
        raise jobs.InputError("--expect takes a target, = and an outcome, like 21=win")
    if bindings:
        expect = tuple(Family(expect, **parse_bindings(bindings)).texts())
    try:
        with ProgressDisplay() as progress:
            settings: dict[str, Any] = {
                "expect": [(target, outcome) for target, _, outcome in (each.rpartition("=") for each in expect)],
                "rules": rules if given(*RULES_ON_SURFACES) else None,
                "surfaces": surfaces,
                "format": format,
                "stop": flag_on_signals(),
                "on_progress": progress.show_proof,
            }
            passed = (
                jobs.verify_part(file, *part, resources, **settings)
                if part
                else jobs.verify(file, resources, **settings)
            )
    except jobs.StoppedError:
        exit_with(STOPPED, f"stopped before {file} was checked")
    print_item(passed, _share_text if part else _proved_text, as_json)


@click.command(epilog=examples("certify proof.jsonl certificate.txt", "certify proof.msgpack.gz -"))
@click.argument("proof")
@click.argument("file")
@options("--format", "--threads", "--memory", "--time-limit", "--force", "--json")
def certify(proof: str, file: str, format: str | None, resources: Resources, force: bool, as_json: bool) -> None:
    """Turn a proof into a certificate, for the small checker.

    A certificate is plain text that spells out every step of a proof of Sprouts, on any surfaces. FILE may be - for
    standard output, to pipe it into a build of scripts/check_certificate.cpp. No store is used.
    """
    try:
        with ProgressDisplay() as progress:
            certified = jobs.certify(
                proof,
                file,
                resources,
                format=format,
                overwrite=force,
                stop=flag_on_signals(),
                on_progress=progress.show_proof,
            )
    except jobs.StoppedError:
        exit_with(STOPPED, f"stopped before {proof} was certified")
    if file != "-" and not is_standard_output(Path(file)):
        print_item(certified, _certified_text, as_json)


@click.group(invoke_without_command=True, epilog=examples("library", "library load"))
@options("--db", "--json")
def library(db: str | None, as_json: bool) -> None:
    """List the proofs that come with the package, or load them into the store."""
    if click.get_current_context().invoked_subcommand is None:
        for proof in jobs.library(db):
            print_item(proof, _library_text, as_json)
    elif db or as_json:
        raise jobs.InputError("give the options after `load`")


@library.command(epilog=examples("library load", "library load normal misere-21 --time-limit 5m"))
@click.argument("names", nargs=-1)
@options(*RESOURCES, "--db", "--json")
def load(names: tuple[str, ...], resources: Resources, db: str | None, as_json: bool) -> None:
    """Check proofs with the independent checker, and put them in the store.

    A name is one that `sprouts library` lists; normal or misere, for the plane; or surfaces. With none, it loads them
    all, which takes some minutes.
    """

    def show(proof: jobs.LibraryProof) -> None:
        progress.clear()
        print_item(proof, _library_text, as_json)

    try:
        with ProgressDisplay() as progress:
            stop = flag_on_signals()
            jobs.load_library(names, resources, db=db, stop=stop, on_loaded=show, on_progress=progress.show_proof)
    except jobs.StoppedError:
        exit_with(STOPPED, "stopped before the library was loaded: give the same command again to go on")


def export_proof(
    file: str,
    targets: list[TargetSpec],
    rules: Rules,
    resources: Resources,
    *,
    surfaces: tuple[int, ...] | None,
    nimber: bool,
    minimise: bool,
    format: str | None,
    force: bool,
    db: str | None,
    as_json: bool,
) -> None:
    with ProgressDisplay() as progress:
        proved = jobs.export_proof(
            file,
            targets,
            rules,
            resources,
            surfaces=surfaces,
            nimber=nimber,
            minimise=minimise,
            format=format,
            overwrite=force,
            db=db,
            stop=flag_on_signals(),
            on_progress=progress.show_proof,
        )
    if proved is None:
        exit_with(STOPPED, f"stopped; {file} was not written: give the same command again to go on")
    if not is_standard_output(Path(file)):
        print_item(proved, _proved_text, as_json)


def _proved_text(proved: jobs.Proved) -> str:
    heading = f"{proved.file}: {proved.positions:,} positions, all proved ({_rules_text(proved.game, proved.misere)})"
    return _with_claims(heading, proved.claims)


def _share_text(share: jobs.CheckedShare) -> str:
    heading = (
        f"{share.file}: share {share.part} of {share.parts} passed, {share.checked:,} of {share.positions:,} positions "
        f"({_rules_text(share.game, share.misere)})\n"
        f"This is only a share. These claims hold if all {share.parts} shares pass:"
    )
    return _with_claims(heading, share.claims_if_all_pass)


def _certified_text(certified: jobs.Certified) -> str:
    size = f"{certified.positions:,} positions, {certified.bytes:,} bytes of text"
    heading = f"{certified.file}: a certificate of {size} ({_rules_text('sprouts', certified.misere)})"
    return _with_claims(heading, certified.claims)


def _library_text(proof: jobs.LibraryProof) -> str:
    starts = f"{'misère' if proof.misere else 'normal'} starts {as_ranges(proof.starts)}"
    starts += f" on surface {proof.surface}" if proof.surface else ""
    state = "checked and loaded" if proof.loaded else "not loaded"
    return f"{proof.name}: {starts}; {proof.facts:,} facts, {proof.bytes / 1e6:.1f} MB; {state}"


def _rules_text(game: str, misere: bool) -> str:
    return f"{game}, {'misère' if misere else 'normal'} play"


def _with_claims(heading: str, claims: list[jobs.Claim]) -> str:
    lines = [heading]
    for claim in claims:
        lines.append(f"  {claim.position}: {claim.outcome}" + (f", nimber {claim.nimber}" if claim.nimber else ""))
        if claim.winning_move:
            lines.append(f"    winning move: to {claim.winning_move}")
    return "\n".join(lines)
