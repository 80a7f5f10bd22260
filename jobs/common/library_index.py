"""The index of the proofs that come with the package. It is only a hint: no result is ever taken from it."""

import csv
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "proofs/library"
INDEX = "index.tsv"

# The command line shows its notes. A program that wants them sets its level to INFO.
log = logging.getLogger("sprouts.library")


@dataclass(frozen=True)
class LibraryProof:
    """A proof of these `starts` of Sprouts on a `surface`. It is `loaded` if the store has checked and taken it in."""

    name: str
    misere: bool
    surface: int
    starts: list[int]
    facts: int
    bytes: int
    sha256: str
    file: str
    loaded: bool = False

    def position(self, spots: int) -> str:
        """The canonical text of one of its starts."""
        return ("0" if spots == 1 else f"0*{spots}") + (f"@{self.surface}" if self.surface else "")


def listed_proofs() -> list[LibraryProof]:
    with (FOLDER / INDEX).open(encoding="utf-8", newline="") as file:
        return [
            LibraryProof(
                name=row["name"],
                misere=row["play"] == "misere",
                surface=int(row["surface"]),
                starts=[int(start) for start in row["starts"].split()],
                facts=int(row["facts"]),
                bytes=int(row["bytes"]),
                sha256=row["sha256"],
                file=str(FOLDER / f"{row['name']}.pack"),
            )
            for row in csv.DictReader(file, delimiter="\t")
        ]


def as_ranges(numbers: Iterable[int]) -> str:
    """As targets are typed: `1-3 5`."""
    among = set(numbers)
    firsts, lasts = (sorted(n for n in among if n + step not in among) for step in (-1, 1))
    return " ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def mention_library(game: str, unknown: Iterable[tuple[bool, str]]) -> None:
    """Notes which of these positions the library proves. Each is its play, true for misère, and its canonical text."""
    if game != "sprouts" or not log.isEnabledFor(logging.INFO):
        return
    wanted = {(misere, text.removesuffix("!")) for misere, text in unknown if len(text) <= len("0*250@-99")}
    found = {
        proof.name: starts
        for proof in (listed_proofs() if wanted else ())
        if (starts := [n for n in proof.starts if (proof.misere, proof.position(n)) in wanted])
    }
    if found:
        starts_text = as_ranges(n for starts in found.values() for n in starts)
        log.info("the library has a proof of %s: `sprouts library load %s` stores it", starts_text, " ".join(found))
