"""Keeps the tables of docs/results.md, and the rows in docs/results/ that they are written from.

    .venv/bin/python scripts/bench/results.py record solved.jsonl --db normal.db --proof normal.msgpack.gz
    .venv/bin/python scripts/bench/results.py write

`record` replaces one play's rows. It reads all that `solve --json` and `resume --json` printed for the store, and fails
unless the checker accepts a proof of each outcome.
"""

import csv
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from sprouts import jobs

DOCS = Path(__file__).parents[2] / "docs"
PAGE, STARTS, PROOFS = DOCS / "results.md", DOCS / "results/starts.tsv", DOCS / "results/proofs.tsv"
Row = dict[str, str]


class Spent(NamedTuple):
    outcome: str = "unknown"
    expansions: int = 0
    seconds: float = 0.0


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def replace_play(path: Path, play: str, rows: Sequence[Row]) -> None:
    rows = sorted([*rows, *(row for row in read(path) if row["play"] != play)], key=lambda row: row["play"])
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def totals(results: Iterable[jobs.Result]) -> dict[int, Spent]:
    """Each sitting reports only its own work."""
    starts: dict[int, Spent] = {}
    for result in results:
        before = starts.get(int(result.target), Spent())
        outcome = before.outcome if result.outcome == "unknown" else result.outcome
        starts[int(result.target)] = Spent(
            outcome, before.expansions + result.expansions, before.seconds + result.seconds
        )
    return dict(sorted(starts.items()))


def estimates(db: Path) -> dict[int, tuple[int, int]]:
    """The expansions left for each unfinished start, by the latest run that has an estimate."""
    nodes = (node for run in jobs.status(db) for node in jobs.tree(run.run, 1, db=db))
    return {int(node.target): node.work_left for node in nodes if node.work_left}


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


def start_lines(play: str) -> Iterator[str]:
    yield "| n | outcome | expansions | core-seconds | core-hours left |"
    yield "|--:|---|--:|--:|--:|"
    for row in read(STARTS):
        if row["play"] == play:
            expansions, seconds = int(row["expansions"]), float(row["core_seconds"])
            ends = [int(row[end]) for end in ("least_left", "most_left") if row[end]]
            left = " to ".join(f"{float(f'{end * seconds / expansions / 3600:.2g}'):,g}" for end in ends)
            outcome = row["outcome"].replace("unknown", "unfinished")
            yield f"| {row['n']} | {outcome} | {expansions:,} | {seconds:,.1f} | {left} |"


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
        page, count = re.subn(rf"(?<=## {heading}\n\n)(\|.*\n)*", "\n".join(lines) + "\n", page)
        assert count == 1, f"the page needs one heading '{heading}'"
    return page


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
def write() -> None:
    """Writes the page's tables."""
    PAGE.write_text(with_tables(PAGE.read_text("utf-8")), "utf-8")


@main.command()
@click.argument("printed", type=click.File(encoding="utf-8"))
@click.option("--db", type=Path, required=True)
@click.option("--proof", "proofs", type=Path, multiple=True, required=True)
@click.option("--threads", default=1, help="Of the runs.")
def record(printed: Iterable[str], db: Path, proofs: Sequence[Path], threads: int) -> None:
    """Checks the proofs, and replaces the rows of their play."""
    results = [jobs.Result(**json.loads(line)) for line in printed]
    (play,) = {"misere" if result.misere else "normal" for result in results}
    starts, left = totals(results), estimates(db)
    claimed, proof_rows = zip(*(checked(proof, play, starts) for proof in proofs), strict=True)
    rows = []
    for n, (outcome, expansions, seconds) in starts.items():
        if outcome != "unknown" and not any(n in each for each in claimed):
            raise click.ClickException(f"no proof claims {n} spots")
        least, most = left.get(n, ("", "")) if outcome == "unknown" else ("", "")
        cells = play, n, outcome, expansions, f"{seconds * threads:.1f}", least, most
        names = "play", "n", "outcome", "expansions", "core_seconds", "least_left", "most_left"
        rows.append(dict(zip(names, map(str, cells), strict=True)))
    replace_play(STARTS, play, rows)
    replace_play(PROOFS, play, proof_rows)


if __name__ == "__main__":
    main()
