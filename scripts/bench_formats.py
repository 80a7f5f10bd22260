"""Sends facts out of a store and back into a new one, and measures both commands. Linux only.

    .venv/bin/python scripts/bench_formats.py 1000000 --formats msgpack jsonl csv spr
    .venv/bin/python scripts/bench_formats.py 1000000 10000000

The positions are distinct lands of about the length that a search stores. Their values are made up.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice, product
from pathlib import Path

from sprouts.cluster import masks
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs import Rules
from sprouts.jobs.intake import Intake
from sprouts.jobs.text_facts import TextFact

POLL_SECONDS = 0.05


def made_up_facts() -> Iterator[TextFact]:
    """Half of them are partial. A word from `A1` to `2` is no other's mirror image, and the regions' spots differ."""
    words = ["A1" + "".join(spots) + "2" for spots in product("12", repeat=8)]
    shapes = product(range(1, 21), range(21, 41), words, words)
    for number, (few, many, left, right) in enumerate(shapes):
        wins = masks.mask_of(number % 5, won=number % 2 == 1)
        yield TextFact(f"0*{few}.{left}|0*{many}.{right}", wins, number % 1_000)


def fill(db: Path, count: int) -> None:
    with closing(Intake(Rules(), db.parent)) as intake, Store(db, write=True) as store:
        for fact in islice(made_up_facts(), count):
            intake.add(fact, 0, 0)
        table = FactTable(store, "sprouts", False)
        intake.write(table, [0], lambda _: None)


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


def count_equal(first: Path, second: Path, values_only: bool) -> int:
    """How many facts the stores have. Exits unless they are the same, in what the format holds."""
    count = 0
    with Store(first) as one, Store(second) as other:
        sent = (record.fact for record in FactTable(one, "sprouts", False))
        if values_only:
            sent = ((key, witness, wins, 0) for key, witness, wins, _ in sent if masks.value_of(wins) is not None)
        for fact, record in zip(sent, FactTable(other, "sprouts", False), strict=True):
            if fact != record.fact:
                sys.exit(f"{fact} came back as {record.fact}")
            count += 1
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("counts", nargs="+", type=int, help="numbers of facts, up to 26 million")
    parser.add_argument("--formats", nargs="+", default=["msgpack"], help="extensions, such as csv or jsonl.gz")
    parser.add_argument("--folder", default=".", help="for the scratch files: about 500 bytes a fact")
    given = parser.parse_args()
    print("| facts | format | file, MB | out, facts/s | out, MiB | back, facts/s | back, MiB |\n" + "|---" * 7 + "|")
    for count in given.counts:
        with tempfile.TemporaryDirectory(dir=given.folder) as scratch:
            db = Path(scratch, "sent")
            fill(db, count)
            for format in given.formats:
                with tempfile.TemporaryDirectory(dir=scratch) as trip:
                    file, back = Path(trip, f"facts.{format}"), Path(trip, "back")
                    costs = measure("export", file, "--db", db), measure("import", file, "--db", back)
                    moved = count_equal(db, back, values_only=format.startswith("spr"))
                    figures = " | ".join(f"{moved / seconds:,.0f} | {memory}" for seconds, memory in costs)
                    print(f"| {moved:,} | {format} | {file.stat().st_size / 1e6:,.0f} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
