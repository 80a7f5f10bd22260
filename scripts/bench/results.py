"""Keeps the tables of docs/results.md, and the rows in docs/results/ that they are written from.

    .venv/bin/python scripts/bench/results.py strip exported.msgpack.gz docs/results/kept.msgpack.gz
    .venv/bin/python scripts/bench/results.py record --printed solved.jsonl 1 --proof normal.msgpack.gz
    .venv/bin/python scripts/bench/results.py write

`record` replaces one play's rows. It reads all that `solve --json` and `resume --json` printed for the store, and fails
unless the checker accepts a proof of each outcome.
"""

import csv
import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from sprouts import jobs
from sprouts.jobs.common.input_file import InputFile
from sprouts.jobs.common.output_file import binary_output
from sprouts.jobs.formats import records
from sprouts.jobs.formats.schema import ProofFact

DOCS = Path(__file__).parents[2] / "docs"
PAGE, STARTS, PROOFS = DOCS / "results.md", DOCS / "results/starts.tsv", DOCS / "results/proofs.tsv"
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


def as_ranges(numbers: Sequence[int]) -> str:
    """As targets are typed: `1-3 5`."""
    firsts = [n for n in numbers if n - 1 not in numbers]
    lasts = [n for n in numbers if n + 1 not in numbers]
    return " ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def checked(proof: Path, play: str, starts: dict[int, Spent]) -> tuple[dict[int, str], Row]:
    """The outcomes that the proof claims, and its row. No run may have found another outcome."""
    proved = jobs.verify(proof)
    claims = {int(claim.position.removeprefix("0*")) or 1: claim.outcome for claim in proved.claims}
    agrees = all(starts.get(n, Spent()).outcome in (outcome, "unknown") for n, outcome in claims.items())
    if (proved.game, proved.misere) != ("sprouts", play == "misere") or not agrees:
        raise click.ClickException(f"{proof} does not agree with the runs")
    data = proof.read_bytes()
    return claims, {
        "play": play,
        "file": proof.name,
        "starts": as_ranges(sorted(claims)),
        "facts": str(proved.positions),
        "bytes": str(len(data)),
        "sha256": hashlib.sha256(data).hexdigest()[:16],
    }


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
    yield "| play | starts | file | facts | MB | SHA-256 |"
    yield "|---|---|---|--:|--:|---|"
    for row in read(PROOFS):
        name = row["file"]
        file = f"[{name}](results/{name})" if (STARTS.parent / name).exists() else "not kept"
        figures = f"{int(row['facts']):,} | {int(row['bytes']) / 1e6:.1f}"
        play = row["play"].replace("misere", "misère")
        yield f"| {play} | {row['starts']} | {file} | {figures} | `{row['sha256']}` |"


def with_tables(page: str) -> str:
    """The page, with a fresh table at the top of each section that has one."""
    tables = {"Normal play": start_lines("normal"), "Misère play": start_lines("misere"), "Proofs": proof_lines()}
    for heading, lines in tables.items():
        page, found = re.subn(rf"(?<=## {heading}\n\n)(\|.*\n)*", "\n".join(lines) + "\n", page)
        assert found == 1, f"the page needs one heading '{heading}'"
    return page


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
def write() -> None:
    """Writes the page's tables."""
    PAGE.write_text(with_tables(PAGE.read_text("utf-8")), "utf-8")


@main.command()
@click.argument("proof", type=Path)
@click.argument("stripped", type=Path)
def strip(proof: Path, stripped: Path) -> None:
    """Copies a msgpack proof without its hints, which are most of its bytes and only speed up a check."""
    read = records.read(InputFile(proof, "msgpack"))
    body = (msgspec.structs.replace(each, hints=None) if isinstance(each, ProofFact) else each for each in read)
    with binary_output(stripped, overwrite=False) as output:
        records.write("msgpack", next(body), body, output)


@main.command()
@click.option(
    "--printed", type=(click.File(encoding="utf-8"), int), multiple=True, required=True, metavar="FILE THREADS"
)
@click.option("--proof", "proofs", type=Path, multiple=True, required=True)
def record(printed: Sequence[tuple[Iterable[str], int]], proofs: Sequence[Path]) -> None:
    """Checks the proofs, and replaces the rows of their play."""
    results = [(jobs.Result(**json.loads(line)), threads) for lines, threads in printed for line in lines]
    (play,) = {"misere" if result.misere else "normal" for result, _ in results}
    starts = totals(results)
    claimed, proof_rows = zip(*(checked(proof, play, starts) for proof in proofs), strict=True)
    rows = []
    for n, (outcome, expansions, seconds) in starts.items():
        if outcome != "unknown" and not any(n in each for each in claimed):
            raise click.ClickException(f"no proof claims {n} spots")
        cells = play, n, outcome, expansions, f"{seconds:.1f}"
        names = "play", "n", "outcome", "expansions", "core_seconds"
        rows.append(dict(zip(names, map(str, cells), strict=True)))
    replace_play(STARTS, play, rows)
    replace_play(PROOFS, play, proof_rows)


if __name__ == "__main__":
    main()
