"""Adds proofs to the library, and keeps the tables of docs/results.md and the rows that they are written from.

\b
    scripts/benchmark results add exported.pack normal-70-92
    scripts/benchmark results record sprouts.db --misere
    scripts/benchmark results write
"""

import csv
import hashlib
import math
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from typing import NamedTuple

import click

from sprouts import jobs
from sprouts.cluster.store import RunTable, Store
from sprouts.jobs.common import library_index
from sprouts.jobs.common.input_file import InputFile
from sprouts.jobs.common.library_index import as_ranges, listed_proofs
from sprouts.jobs.common.settings import PERIOD
from sprouts.jobs.common.units import show_count
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.formats import pack
from sprouts.jobs.formats.proof_file import write_proof
from sprouts.jobs.formats.schema import ProofClaim, ProofFact
from sprouts.jobs.proofs.verify import read_proof
from sprouts.jobs.reporting import plots
from sprouts.jobs.reporting.report import PLAY_COLOURS
from sprouts.jobs.solving.history import start_costs

DOCS = Path(__file__).parents[2] / "docs"
PAGE, STARTS, PLOT = DOCS / "results.md", DOCS / "results/starts.tsv", DOCS / "cost.svg"
PLAYS = {"normal": "normal", "misere": "misère"}
SURFACES = {0: "plane", 1: "torus", -1: "projective plane", -2: "Klein bottle"}
LETTERS = {"win": "W", "loss": "L", "unknown": "?"}
MOST_SPOTS = 250
# Of one core, on the largest starts of either play.
EXPANSIONS_AN_HOUR = 50_000 * 3_600


class Start(NamedTuple):
    play: str
    surface: int
    n: int
    outcome: str
    expansions: int


def read_starts() -> list[Start]:
    with STARTS.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    return [Start(play, int(surface), int(n), outcome, int(spent)) for play, surface, n, outcome, spent in rows]


def starts_of(play: str, surface: int = 0) -> dict[int, Start]:
    return {start.n: start for start in read_starts() if (start.play, start.surface) == (play, surface)}


def start_in(position: str) -> tuple[int, int]:
    """Its surface and its spots."""
    if not (start := re.fullmatch(r"0(?:\*(\d+))?(?:@(-?\d+))?!?", position)):
        raise click.ClickException(f"the library is for the starts of Sprouts, and {position} is none")
    return int(start[2] or 0), int(start[1] or 1)


def claimed_outcomes(file: str) -> dict[int, str]:
    """As a pack states them above its facts. Nothing is checked."""
    head = takewhile(lambda record: not isinstance(record, ProofFact), pack.read(InputFile(Path(file), "pack")))
    return {start_in(record.claim)[1]: record.outcome for record in head if isinstance(record, ProofClaim)}


def library_outcomes(play: str, surface: int = 0) -> dict[int, str]:
    files = [each.file for each in listed_proofs() if (each.misere, each.surface) == (play == "misere", surface)]
    return {n: outcome for file in files for n, outcome in claimed_outcomes(file).items()}


def cost_by_trend(n: int, costs: dict[int, int]) -> float:
    """The work on the starts past the last of `costs`, up to n.

    That is the work on the same starts with six spots fewer, times the growth of the total over the last twelve spots.
    """

    def total(end: int) -> int:
        return sum(cost for start, cost in costs.items() if start <= end)

    last = max(costs)
    return (total(n - PERIOD) - total(last - PERIOD)) * math.sqrt(total(last) / total(last - 2 * PERIOD))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, cells))} |\n" for cells in (header, *rows)]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])


def grid_table(play: str) -> str:
    cells = {
        n: f"{n}: {LETTERS[start.outcome]}, {show_count(start.expansions)}" for n, start in starts_of(play).items()
    }
    rows = ([cells.get(n, "") for n in range(first, first + PERIOD)] for first in range(0, max(cells) + 1, PERIOD))
    return table([f"{rest} modulo {PERIOD}" for rest in range(PERIOD)], filter(any, rows))


def surface_rows() -> Iterator[list[object]]:
    for (play, surface), group in groupby((start for start in read_starts() if start.surface), lambda each: each[:2]):
        starts, plane = {start.n: start for start in group}, library_outcomes(play)
        letters = "".join(LETTERS[starts[n].outcome] if n in starts else "?" for n in range(1, max(starts) + 1))
        others = [n for n, start in starts.items() if plane.get(n, start.outcome) != start.outcome]
        outcomes = " ".join(letters[first : first + PERIOD] for first in range(0, len(letters), PERIOD))
        spent = show_count(sum(start.expansions for start in starts.values()))
        yield [PLAYS[play], SURFACES[surface], as_ranges(starts), f"`{outcomes}`", as_ranges(others) or "none", spent]


def unfinished_rows() -> Iterator[list[object]]:
    for play, name in PLAYS.items():
        starts = starts_of(play)
        solved = {n: start.expansions for n, start in starts.items() if start.outcome != "unknown"}
        classes = (range(first, MOST_SPOTS, PERIOD) for first in range(1, PERIOD + 1))
        for n in sorted(next(n for n in each if n not in solved) for each in classes):
            alike = {m: cost for m, cost in solved.items() if play == "misere" or (m % 3 == 0) == (n % 3 == 0)}
            trend = cost_by_trend(n, {m: cost for m, cost in alike.items() if m < n})
            spent = starts[n].expansions if n in starts else 0
            left = max(trend - spent, spent)
            hours = f"{float(f'{left / EXPANSIONS_AN_HOUR:.1g}'):,.10g}"
            yield [name, n, show_count(spent), show_count(trend), show_count(left), hours]


def proof_rows() -> Iterator[list[object]]:
    for proof in listed_proofs():
        link = f"[{proof.name}](../jobs/proofs/library/{proof.name}.pack)"
        yield [link, as_ranges(proof.starts), f"{proof.facts:,}", f"{proof.bytes / 1e6:.1f}", f"`{proof.sha256[:16]}`"]


def with_tables(page: str) -> str:
    """The page, with a fresh table at the top of each section that has one."""
    tables = {
        "Normal play": grid_table("normal"),
        "Misère play": grid_table("misere"),
        "Surfaces": table(["play", "surface", "starts", "outcomes", "unlike the plane", "expansions"], surface_rows()),
        "Unfinished starts": table(["play", "n", "spent", "by the trend", "left", "core-hours"], unfinished_rows()),
        "The library": table(["name", "starts", "facts", "MB", "SHA-256"], proof_rows()),
    }
    for heading, text in tables.items():
        page, found = re.subn(rf"(?<=## {heading}\n\n)(\|.*\n)*", text, page)
        assert found == 1, f"the page needs one heading '{heading}'"
    return page


def cost_series(play: str) -> plots.CostSeries:
    costs = [plots.Cost(n, each.expansions, each.outcome != "unknown") for n, each in starts_of(play).items()]
    colour = PLAY_COLOURS[play == "misere"]
    return plots.CostSeries(PLAYS[play], colour, [cost for cost in costs if cost.expansions])


def write_page() -> None:
    PAGE.write_text(with_tables(PAGE.read_text("utf-8")), "utf-8")
    PLOT.write_text(plots.cost_plot([cost_series(play) for play in PLAYS], 640, 320, paper="white"), "utf-8")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
def write() -> None:
    """Writes the page's tables, and the README's plot."""
    write_page()


@main.command()
@click.argument("proof", type=Path)
@click.argument("name")
def add(proof: Path, name: str) -> None:
    """Packs a proof of starts, checks the pack, and puts it in the library, its index and the page."""
    if not re.fullmatch(r"(normal|misere)(-\w+)+", name) or name in [each.name for each in listed_proofs()]:
        raise click.ClickException("give a new name like normal-64-68: the history keeps every file for ever")
    whole = read_proof(proof, None, Watch(jobs.Resources())).proof()
    claimed = [start_in(claim.position) for claim in whole.claims]
    # One spot is the same game on every surface, and is spelled with none.
    surfaces, starts = {surface for surface, n in claimed if n > 1} or {0}, {n for _, n in claimed}
    if len(surfaces) > 1:
        raise click.ClickException(f"{proof} has several surfaces: export a proof for each")
    play = name.partition("-")[0]
    if whole.setting[:2] != ("sprouts", play == "misere"):
        raise click.ClickException(f"{proof} is not for {play} play of sprouts")
    with tempfile.TemporaryDirectory() as folder:
        packed = Path(folder) / f"{name}.pack"
        with packed.open("wb") as output:
            write_proof(whole, "pack", output)
        facts, content = jobs.verify(packed).positions, packed.read_bytes()
        shutil.copy(packed, library_index.FOLDER)
    digest = hashlib.sha256(content).hexdigest()
    row = name, play, *surfaces, " ".join(map(str, sorted(starts))), facts, len(content), digest
    with (library_index.FOLDER / library_index.INDEX).open("a", encoding="utf-8") as index:
        print(*row, sep="\t", file=index)
    write_page()


@main.command()
@click.argument("store", type=click.Path(exists=True, path_type=Path))
@click.option("--misere", is_flag=True)
@click.option("--surface", default=0)
def record(store: Path, misere: bool, surface: int) -> None:
    """Replaces the rows of one play and surface by what a store's runs have spent.

    A start counts as unfinished until the library has a proof of it.
    """
    play = "misere" if misere else "normal"
    claimed, rows = library_outcomes(play, surface), []
    with Store(store) as opened:
        spent = {} if surface else start_costs(RunTable(opened))[misere]
    for result in jobs.query(range(1, MOST_SPOTS + 1), jobs.Rules(misere=misere, surface=surface), db=store):
        n = int(result.target)
        if n in claimed and result.outcome != claimed[n]:
            raise click.ClickException(f"the library says that {n} spots is a {claimed[n]}, and the store does not")
        if n in claimed or n in spent:
            rows.append(Start(play, surface, n, claimed.get(n, "unknown"), spent.get(n) or result.cost or 0))
    rows += [start for start in read_starts() if (start.play, start.surface) != (play, surface)]
    rows.sort(key=lambda start: ([*PLAYS].index(start.play), [*SURFACES].index(start.surface), start.n))
    with STARTS.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([Start._fields, *rows])
    write_page()


if __name__ == "__main__":
    main()
