"""The commands `export`, `import` and `sources`."""

from __future__ import annotations

import json
import sys
import time
from dataclasses import replace
from pathlib import Path

import click

from sprouts import jobs
from sprouts.jobs.cli.command_support import (
    STOPPED,
    examples,
    exit_on_signals,
    exit_with,
    flag_on_signals,
    print_item,
    print_note,
    print_text,
)
from sprouts.jobs.cli.display import unchecked_text
from sprouts.jobs.cli.options import RESOURCES, given, options, with_variables
from sprouts.jobs.cli.progress import ProgressDisplay
from sprouts.jobs.cli.proof_commands import export_proof
from sprouts.jobs.common.output_file import is_standard_output
from sprouts.jobs.common.settings import Resources, Rules

# What `export` takes only with --proof-of.
PROOF_OPTIONS = ("--crossbars", "--nimber", "--minimise", "--threads", "--workers", "--address", "--memory")
# And only without it.
FILTERS = ("--source", "--positions", "--max-lives")


@click.command(
    epilog=examples(
        "export nimbers.spr",
        "export all.jsonl.gz --misere",
        "export small.csv --surface torus --max-lives 12",
        "export grid.csv '0*{a}.AB|0*{b}.AB' --for a=0-9 --for b=0-9",
        "export proof.jsonl --proof-of 20",
        "export small.spr --proof-of 11 --minimise --time-limit 1m",
    )
)
@click.argument("file")
@click.argument("targets", nargs=-1)
@options("--misere", "--game", "--surfaces", "--format", "--force", *FILTERS, "--proof-of", *PROOF_OPTIONS)
@options("--for", "--time-limit", "--db", "--json")
def export(
    file: str,
    targets: tuple[str, ...],
    bindings: tuple[str, ...],
    rules: Rules,
    surfaces: tuple[int, ...] | None,
    resources: Resources,
    format: str | None,
    force: bool,
    source: int | None,
    positions: tuple[Path, ...],
    max_lives: int | None,
    proof_of: tuple[str, ...],
    nimber: bool,
    minimise: bool,
    db: str | None,
    as_json: bool,
) -> None:
    """Write the solved positions of one rule set to a file, or a proof of a result.

    Any targets, --positions, --surface and --max-lives each keep only the positions that fit. With --for, a target or
    a --proof-of is a family.
    """
    if proof_of:
        if misfits := given(*FILTERS):
            raise jobs.InputError(f"{misfits[0]} does not fit --proof-of: a proof has every fact that it needs")
        if targets:
            raise jobs.InputError("each target of a proof needs its own --proof-of")
        export_proof(
            file,
            with_variables(proof_of, bindings),
            rules,
            resources,
            surfaces=surfaces,
            nimber=nimber,
            minimise=minimise,
            format=format,
            force=force,
            db=db,
            as_json=as_json,
        )
        return
    if misfits := given(*PROOF_OPTIONS):
        raise jobs.InputError(f"{misfits[0]} is for --proof-of: a plain export writes what the store has")
    if surfaces and len(surfaces) > 1:
        raise jobs.InputError("several surfaces are for --proof-of: a plain export has one, or with no --surface all")
    try:
        stop = flag_on_signals()
        count = jobs.export(
            file,
            replace(rules, surface=surfaces[0]) if surfaces else rules,
            resources,
            db=db,
            format=format,
            source=source,
            positions=with_variables([*targets, *positions], bindings) or None,
            surface=surfaces[0] if surfaces else None,
            max_lives=max_lives,
            overwrite=force,
            stop=stop,
        )
    except jobs.StoppedError:
        exit_with(STOPPED, f"stopped; {file} was not written")
    summary = {"file": file, "positions": count, "unchecked_sources": count.unchecked_sources}
    text = f"{file}: {count:,} positions{unchecked_text(count.unchecked_sources)}"
    show = print_note if is_standard_output(Path(file)) else print_text
    show(json.dumps(summary) if as_json else text)


@click.command("import", epilog=examples("import facts.msgpack.gz other.db", "import glop.spr --verify"))
@click.argument("sources", nargs=-1, required=True)
@options("--verify", "--misere", "--game", "--format", *RESOURCES, "--db", "--json")
def import_(
    sources: tuple[str, ...],
    rules: Rules,
    resources: Resources,
    verify: bool,
    format: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Merge exported files, GLOP's and SPOTS's, or other stores.

    Each source states its own rule set; with --game or --misere, only that one is taken. A few seconds go to
    solving facts afresh, and the rest are taken on trust, unless --verify proves them all, within --memory.
    Bad input, a conflict or a false fact changes nothing.
    """
    from sprouts.jobs.exchange.importing import ImportConflictError

    try:
        with ProgressDisplay() as progress:
            counts = jobs.import_facts(
                sources,
                rules if given("--game", "--misere") else None,
                resources,
                db=db,
                format=format,
                verify=verify,
                stop=flag_on_signals(),
                on_progress=progress.show_proof,
            )
    except ImportConflictError as error:
        for each in error.counts:
            print_item(each, _imported_text, as_json)
        raise
    if counts is None:
        exit_with(STOPPED, "stopped before the import was complete; run it again to finish")
    for each in counts:
        print_item(each, _imported_text, as_json)


@click.command(epilog=examples("sources", "export theirs.csv --source 1", "sources --remove 1"))
@options("--remove", "--yes", "--time-limit", "--db", "--json")
def sources(remove: int | None, yes: bool, resources: Resources, db: str | None, as_json: bool) -> None:
    """List what has been imported into the store, or take an import out.

    --remove says how much would go, and asks before it removes that.
    """
    if remove is not None:
        _remove_source(remove, yes, resources, db, as_json)
        return
    if yes:
        raise jobs.InputError("--yes is for --remove N")
    known = jobs.sources(db)
    for source in known:
        print_item(source, _source_text, as_json)
    if not known:
        print_note("nothing has been imported")


def _remove_source(number: int, yes: bool, resources: Resources, db: str | None, as_json: bool) -> None:
    def sweep(dry_run: bool) -> jobs.Removal:
        try:
            with ProgressDisplay() as progress:
                return jobs.remove_source(
                    number, resources, db=db, dry_run=dry_run, stop=flag_on_signals(), on_progress=progress.show_proof
                )
        except jobs.StoppedError:
            exit_with(STOPPED, f"stopped before source {number} was removed; run it again to finish")

    if not yes:
        print_item(sweep(dry_run=True), _removal_text, as_json)
        exit_on_signals("stopped; nothing was removed")
        print_note("Remove that? [y/N]")
        if not sys.stdin or sys.stdin.buffer.readline(80).strip().lower() not in (b"y", b"yes"):
            raise jobs.InputError("nothing was removed: answer y, or give --yes")
    print_item(sweep(dry_run=False), _removal_text, as_json)


def _removal_text(removal: jobs.Removal) -> str:
    cost = f" (the costliest took {removal.work:,} expansions)" if removal.later_facts else ""
    return (
        f"{'removed' if removal.removed else 'would remove'} source {removal.source}, {removal.name}: its "
        f"{removal.facts:,} facts, and {removal.later_facts:,} later ones that may rest on them{cost}; "
        f"{removal.kept:,} facts stay"
    )


def _imported_text(counts: jobs.Imported) -> str:
    words = [f"{counts.new:,} new", f"{counts.known:,} known", f"{counts.conflicting:,} conflicting"]
    words += [f"{counts.unused:,} unused"] if counts.unused else []
    words += [f"{counts.unchecked:,} unchecked and taken on trust"] if counts.unchecked else []
    words += ["all verified"] if counts.verified else []
    return f"{counts.name} ({'; '.join(counts.rules) or 'no facts'}): {', '.join(words)}"


def _source_text(source: jobs.Source) -> str:
    words = [f"{source.facts:,} facts", "verified" if source.verified else "not verified"]
    words += ["some taken on trust"] if source.unchecked_from else [] if source.verified else ["none taken on trust"]
    words += [] if source.complete else ["cut short"]
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(source.imported))
    return f"source {source.number}: {source.name}, {when}: {', '.join(words)}"
