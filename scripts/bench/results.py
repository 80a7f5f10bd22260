"""Adds proofs to the library, and keeps the tables of docs/results.md and the rows that they are written from.

    .venv/bin/python scripts/bench/results.py add exported.pack normal-64-68
    .venv/bin/python scripts/bench/results.py record --printed solved.jsonl 1
    .venv/bin/python scripts/bench/results.py write

`record` replaces one play's rows. It reads all that `solve --json` and `resume --json` printed for the store, and fails
unless the library has a proof of each outcome.
"""

import csv
import hashlib
import json
import math
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import click

from sprouts import jobs
from sprouts.jobs.common import library_index
from sprouts.jobs.common.input_file import InputFile
from sprouts.jobs.common.library_index import as_ranges, listed_proofs
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.formats import pack
from sprouts.jobs.formats.proof_file import write_proof
from sprouts.jobs.formats.schema import ProofClaim, ProofFact
from sprouts.jobs.proofs.verify import read_proof

DOCS = Path(__file__).parents[2] / "docs"
PAGE, STARTS = DOCS / "results.md", DOCS / "results/starts.tsv"
Row = dict[str, str]
PERIOD = 6  # of the outcomes and of the costs, in spots
MOST_PERIODS = 3  # that one ratio is carried on for


class Spent(NamedTuple):
    outcome: str = "unknown"
    expansions: int = 0
    seconds: float = 0.0  # of one core


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def replace_play(path: Path, play: str, rows: Sequence[Row]) -> None:
    rows = sorted([*rows, *(row for row in read(path) if row["play"] != play)], key=lambda row: row["play"])
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def totals(results: Iterable[tuple[jobs.Result, int]]) -> dict[int, Spent]:
    """From results and their threads. A sitting reports only its own work, and lists the starts it did not reach."""
    starts: dict[int, Spent] = {}
    for result, threads in results:
        if result.outcome == "unknown" and not result.expansions:
            continue
        before = starts.get(int(result.target), Spent())
        outcome = before.outcome if result.outcome == "unknown" else result.outcome
        starts[int(result.target)] = Spent(
            outcome, before.expansions + result.expansions, before.seconds + result.seconds * threads
        )
    return dict(sorted(starts.items()))


def spots_of(position: str) -> int:
    if not (start := re.fullmatch(r"0(?:\*(\d+))?!?", position)):
        raise click.ClickException(f"the library is for the starts of plane Sprouts, and {position} is none")
    return int(start[1] or 1)


def claimed_outcomes(file: str) -> dict[int, str]:
    """As a pack states them above its facts. Nothing is checked."""
    head = takewhile(lambda record: not isinstance(record, ProofFact), pack.read(InputFile(Path(file), "pack")))
    return {spots_of(record.claim): record.outcome for record in head if isinstance(record, ProofClaim)}


def library_outcomes(play: str) -> dict[int, str]:
    files = [proof.file for proof in listed_proofs() if proof.misere == (play == "misere")]
    return {n: outcome for file in files for n, outcome in claimed_outcomes(file).items()}


def left_by_trend(n: int, starts: dict[int, Spent]) -> float | None:
    """The expansions left for the starts to n, if their total grows with each six spots as it did with the last six
    of the unbroken solved range. None once more than that has been spent, or if n is too far ahead."""

    def total(last: int) -> int:
        return sum(spent.expansions for start, spent in starts.items() if start <= last)

    solved = next(start for start in count() if starts.get(start + 1, Spent()).outcome == "unknown")
    periods = math.ceil((n - solved) / PERIOD)
    growth = total(solved) / total(solved - PERIOD)
    left = total(n - periods * PERIOD) * growth**periods - total(n)
    return left if left > 0 and periods <= MOST_PERIODS else None


def core_hours(expansions: float, spent: Spent) -> str:
    """To two figures, at the rate of what was spent."""
    return f"{float(f'{expansions * spent.seconds / spent.expansions / 3600:.2g}'):,.10g}"


def start_lines(play: str) -> Iterator[str]:
    yield "| n | outcome | expansions | core-seconds | core-hours left, by the trend |"
    yield "|--:|---|--:|--:|--:|"
    rows = {int(row["n"]): row for row in read(STARTS) if row["play"] == play}
    starts = {n: Spent(row["outcome"], int(row["expansions"]), float(row["core_seconds"])) for n, row in rows.items()}
    costliest = max(starts.values(), key=lambda spent: spent.expansions)
    for n, spent in starts.items():
        left = left_by_trend(n, starts) if spent.outcome == "unknown" else None
        by_trend = core_hours(left, costliest) if left else ""
        outcome = spent.outcome.replace("unknown", "unfinished")
        yield f"| {n} | {outcome} | {spent.expansions:,} | {spent.seconds:,.1f} | {by_trend} |"


def proof_lines() -> Iterator[str]:
    yield "| name | play | starts | facts | MB | SHA-256 |"
    yield "|---|---|---|--:|--:|---|"
    for proof in listed_proofs():
        link, play = f"[{proof.name}](../jobs/proofs/library/{proof.name}.pack)", "misère" if proof.misere else "normal"
        figures = f"{proof.facts:,} | {proof.bytes / 1e6:.1f}"
        yield f"| {link} | {play} | {as_ranges(proof.starts)} | {figures} | `{proof.sha256[:16]}` |"


def with_tables(page: str) -> str:
    """The page, with a fresh table at the top of each section that has one."""
    tables = {"Normal play": start_lines("normal"), "Misère play": start_lines("misere"), "Proofs": proof_lines()}
    for heading, lines in tables.items():
        page, found = re.subn(rf"(?<=## {heading}\n\n)(\|.*\n)*", "\n".join(lines) + "\n", page)
        assert found == 1, f"the page needs one heading '{heading}'"
    return page


def write_page() -> None:
    PAGE.write_text(with_tables(PAGE.read_text("utf-8")), "utf-8")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
def write() -> None:
    """Writes the page's tables."""
    write_page()


@main.command()
@click.argument("proof", type=Path)
@click.argument("name")
def add(proof: Path, name: str) -> None:
    """Packs a proof of starts, checks the pack, and puts it in the library, its index and the page."""
    if not re.fullmatch(r"(normal|misere)(-\w+)+", name) or name in [each.name for each in listed_proofs()]:
        raise click.ClickException("give a new name like normal-64-68: the history keeps every file for ever")
    whole = read_proof(proof, None, Watch(jobs.Resources())).proof()
    starts, play = sorted({spots_of(claim.position) for claim in whole.claims}), name.partition("-")[0]
    if whole.setting[:2] != ("sprouts", play == "misere"):
        raise click.ClickException(f"{proof} is not for {play} play of sprouts")
    with tempfile.TemporaryDirectory() as folder:
        packed = Path(folder) / f"{name}.pack"
        with packed.open("wb") as output:
            write_proof(whole, "pack", output)
        facts, content = jobs.verify(packed).positions, packed.read_bytes()
        shutil.copy(packed, library_index.FOLDER)
    row = name, play, " ".join(map(str, starts)), facts, len(content), hashlib.sha256(content).hexdigest()
    with (library_index.FOLDER / library_index.INDEX).open("a", encoding="utf-8") as index:
        print(*row, sep="\t", file=index)
    write_page()


@main.command()
@click.option(
    "--printed", type=(click.File(encoding="utf-8"), int), multiple=True, required=True, metavar="FILE THREADS"
)
def record(printed: Sequence[tuple[Iterable[str], int]]) -> None:
    """Replaces the rows of a play."""
    results = [(jobs.Result(**json.loads(line)), threads) for lines, threads in printed for line in lines]
    (play,) = {"misere" if result.misere else "normal" for result, _ in results}
    claimed, rows = library_outcomes(play), []
    for n, (outcome, expansions, seconds) in totals(results).items():
        if outcome not in ("unknown", claimed.get(n)):
            raise click.ClickException(f"the library has no proof that {n} spots is a {outcome}")
        cells = play, n, outcome, expansions, f"{seconds:.1f}"
        names = "play", "n", "outcome", "expansions", "core_seconds"
        rows.append(dict(zip(names, map(str, cells), strict=True)))
    replace_play(STARTS, play, rows)


if __name__ == "__main__":
    main()
