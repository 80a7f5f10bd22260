"""Solves each target from an empty store, and measures the export of its proof and both checks of it.

\b
    scripts/benchmark proofs 33 '20 --misere'
    scripts/benchmark proofs --load 10000000

Times are CPU seconds on one thread. `--load N` measures only what `verify` takes to hold N made-up facts, in each play.
"""

import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import click

from bench_support import measure, measure_program, print_header, print_row
from sprouts.jobs.formats import records
from sprouts.jobs.formats.schema import PROOF, PROOF_VERSION, ProofClaim, ProofFact, ProofHeader
from sprouts.jobs.proofs.verify import MOST_PARTS

SMALL_CHECKER = Path(__file__).resolve().parents[1] / "check_certificate.cpp"
LOAD_SHARE = f"1/{MOST_PARTS}"


def proof_row(arguments: str, memory: str, checker: Path) -> list[object]:
    target, *rules = shlex.split(arguments)
    limits = ["--threads", 1, "--memory", memory]
    with tempfile.TemporaryDirectory(dir=checker.parent) as folder:
        proof, certificate, db = (Path(folder, name) for name in ("proof.msgpack", "certificate.txt", "store"))
        solve = measure("solve", target, *rules, *limits, "--db", db, "--json")
        export = measure("export", proof, "--proof-of", target, *rules, *limits, "--db", db)
        claim = f"{target}={solve.results()[0]['outcome']}"
        verify = measure("verify", proof, "--expect", claim, *rules, *limits, "--json")
        certify = measure("certify", proof, certificate, *limits)
        with certificate.open() as text:
            check = measure_program([checker], text)
        sizes = f"{verify.results()[0]['positions']:,}", f"{certificate.stat().st_size / 1e6:,.0f}"
    times = (f"{cost.cpu_seconds:.1f}" for cost in (solve, export, verify, certify, check))
    return [f"`{arguments}`", *times, *sizes]


def write_load(file: Path, facts: int, misere: bool) -> None:
    """A file that is as hard to hold as a proof of this many facts, of which only the share `LOAD_SHARE` passes.

    Each fact has a land of its own, of 17 corners, and 60 hints. Those of the proof of misère 21 have 45 hints, and
    share a land with three others.
    """
    true = ProofFact(position="1!", value=int(not misere))
    hints, trees = [7 * turn * turn % 1_000 for turn in range(60)], ["0*2+0*2"] if misere else None

    def fact(number: int) -> ProofFact:
        if number % MOST_PARTS == 0:
            return true
        a, b, c, d = (1 + number // 70**place % 70 for place in range(4))
        position = f"0*{a}.AB.C|0*{b}.1a1a.AB|0*{c}.C.DE|0*{d}.DE2F|F2"
        return ProofFact(position=position, trees=trees, value=number % 2, hints=hints)

    header = ProofHeader(PROOF, PROOF_VERSION, "sprouts", misere, 11 * misere, 12 * misere)
    claim = ProofClaim(true.position, "win" if true.value else "loss")
    with file.open("wb") as output:
        records.write("msgpack", header, chain([claim], map(fact, range(facts))), output)


def load_row(facts: int, misere: bool, memory: str, folder: Path) -> list[object]:
    file = folder / "load.msgpack"
    write_load(file, facts, misere)
    cost = measure("verify", file, "--part", LOAD_SHARE, "--threads", 1, "--memory", memory)
    return ["misère" if misere else "normal", f"{facts:,}", f"{cost.cpu_seconds:.1f}", cost.mebibytes]


@click.command(help=__doc__)
@click.argument("targets", nargs=-1)
@click.option("--load", type=int, metavar="N", help="A number of facts, in place of targets.")
@click.option("--memory", default="4G")
def main(targets: Sequence[str], load: int | None, memory: str) -> None:
    if bool(load) == bool(targets):
        raise click.UsageError("give either targets or --load")
    with tempfile.TemporaryDirectory(dir=".") as folder:
        if load:
            print_header("play", "facts", "verify, s", "verify, MiB")
            for misere in (False, True):
                print_row(*load_row(load, misere, memory, Path(folder)))
            return
        checker = Path(folder, "check_certificate").absolute()
        subprocess.run(["c++", "-std=c++20", "-O2", SMALL_CHECKER, "-o", checker], check=True)
        print_header("target", "solve", "export", "verify", "certify", "small checker", "facts", "certificate, MB")
        for target in targets:
            print_row(*proof_row(target, memory, checker))


if __name__ == "__main__":
    main()
