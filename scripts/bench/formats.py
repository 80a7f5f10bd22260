"""Exports a store's facts, imports the file into a new store, and measures both commands. Linux only.

    .venv/bin/python scripts/bench/formats.py 1000000 --formats msgpack jsonl csv spr
    .venv/bin/python scripts/bench/formats.py 1000000 --facts normal misere --stores kept

`normal` and `misere` facts are all that a search of a large start proves, until there are enough. `made-up` ones are
about distinct lands, and too costly for the import's spot check to refute. That check adds 3 seconds to each import.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import islice, product
from pathlib import Path

from bench_support import FOREVER, print_header, print_row
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs.common.input_file import extension_of
from sprouts.jobs.common.output_file import binary_output
from sprouts.jobs.formats.registry import FORMATS
from sprouts.jobs.formats.schema import FACTS, VERSION, FactHeader
from sprouts.jobs.formats.text_facts import FactColumns
from sprouts.solver_core import Fact, Flag, Game, Solver, masks, unpack_facts

POLL_SECONDS = 0.1
BATCH = 2_048
# No search finishes these starts here.
SPOTS = {"normal": 51, "misere": 27}


def made_up_facts(values_only: bool) -> Iterator[Fact]:
    """A word from `A1` to `2` is no other's mirror image, and the two regions' isolated spots differ."""
    game = Game("sprouts", False)
    words = ["A1" + "".join(spots) + "2" for spots in product("12", repeat=8)]
    shapes = product(range(1, 21), range(21, 41), words, words)
    for number, (few, many, left, right) in enumerate(shapes):
        (node,), _ = game.sum_of(game.read(f"0*{few}.{left}|0*{many}.{right}"))
        yield Fact(*node, masks.mask_of(number % 5, won=not values_only and number % 2 == 1), number % 1_000)


def searched_facts(play: str) -> Iterator[Fact]:
    game = Game("sprouts", play == "misere")
    solver, ((node,), _) = Solver(game, 1 << 30, 1, 0), game.sum_of(game.start(SPOTS[play]))
    while solver.search(node, 0, 5_000, FOREVER, 0, Flag()):
        yield from unpack_facts(solver.drain())
        solver.drain_proof()


def write(file: Path, facts: Iterable[Fact]) -> None:
    """Facts of normal play, in the order given."""
    game, rest = Game("sprouts", False), iter(facts)

    def columns(batch: list[Fact]) -> FactColumns:
        rows = ((game.spell(fact.node), fact) for fact in batch)
        return FactColumns.of([(text, f.wins, f.work, None, (), text, masks.lives_of(f.key)) for text, f in rows])

    with binary_output(file, overwrite=False) as output:
        header = FactHeader(format=FACTS, version=VERSION, game="sprouts", misere=False)
        FORMATS[extension_of(file)].write(header, map(columns, iter(lambda: list(islice(rest, BATCH)), [])), output)


def fill(db: Path, kind: str, count: int) -> None:
    facts = made_up_facts(values_only=False) if kind == "made-up" else searched_facts(kind)
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", kind == "misere")
        while table.count() < count and (more := list(islice(facts, min(20_000, count - table.count())))):
            table.add(more)
            table.commit()


def fingerprint(db: Path, misere: bool, format: str) -> tuple[int, int]:
    """The count and a sum of hashes of the facts that the format can hold."""
    count = total = 0
    with Store(db) as store:
        for record in FactTable(store, "sprouts", misere):
            if format != "spr" or masks.value_of(record.wins) in range(2 if misere else 31):
                count += 1
                total += hash((record.key, record.wins, 0 if format == "spr" else record.work))
    return count, total


def measure(*arguments: object) -> tuple[float, int]:
    """A command's CPU seconds, and its peak anonymous memory in MiB: the store's mapped pages are not its own."""
    command = [sys.executable, "-m", "sprouts.jobs", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        peak = 0
        while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
            if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = max(peak, int(found[1]))
            time.sleep(POLL_SECONDS)
    if ended[1]:
        sys.exit(f"failed: {' '.join(command)}")
    return ended[2].ru_utime + ended[2].ru_stime, peak >> 10


def round_trip(sent: Path, misere: bool, extension: str, folder: Path) -> list[object]:
    """Figures for the table. Exits unless the new store has the facts that went out."""
    file, db = folder / f"facts.{extension}", folder / "db"
    format = extension_of(file)
    out_seconds, out_memory = measure("export", file, "--db", sent, *["--misere"] * misere)
    in_seconds, in_memory = measure("import", file, "--db", db)
    written = fingerprint(sent, misere, format)
    # A misère .spr has no groups, so some of its facts come back under other keys.
    if fingerprint(db, misere, format) != written and not (misere and format == "spr"):
        sys.exit(f"the facts came back changed from {extension}")
    with Store(sent) as store:
        stored = FactTable(store, "sprouts", misere).count()
    rates = f"{stored / out_seconds:,.0f}", out_memory, f"{written[0] / in_seconds:,.0f}", in_memory
    return [extension, f"{written[0]:,}", f"{file.stat().st_size / 1e6:,.1f}", *rates]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("counts", nargs="+", type=int, help="numbers of facts; made-up ones go up to 26 million")
    parser.add_argument("--facts", nargs="+", default=["made-up"], choices=["made-up", *SPOTS])
    parser.add_argument("--formats", nargs="+", default=["msgpack"], help="extensions, such as csv or jsonl.gz")
    parser.add_argument("--folder", default=".", help="for the scratch files: about 700 bytes a fact")
    parser.add_argument("--stores", help="a folder in which the stores to export are kept for the next time")
    given = parser.parse_args()
    print_header(
        "facts", "format", "rows", "file, MB", "export, facts/s", "export, MiB", "import, facts/s", "import, MiB"
    )
    for count, kind in product(given.counts, given.facts):
        with tempfile.TemporaryDirectory(dir=given.folder) as scratch:
            sent = Path(given.stores or scratch) / f"{kind}-{count}"
            if not Store.exists(sent):
                fill(sent, kind, count)
            for extension in given.formats:
                with tempfile.TemporaryDirectory(dir=scratch) as folder:
                    print_row(kind, *round_trip(sent, kind == "misere", extension, Path(folder)))


if __name__ == "__main__":
    main()
