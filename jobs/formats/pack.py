"""A proof as a pack: its facts sorted, each line given by how it differs from the last, and all of it in bzip2.

That is about 8% smaller than the same lines in xz. It lists no hints, so the checker finds the replies again. Unpacking
only joins pieces of text, so it depends on nothing that a later build could change. docs/proofs.md has the format.
"""

import bz2
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import msgspec

from sprouts.jobs.common.input_file import InputFile
from sprouts.jobs.formats import records
from sprouts.jobs.formats.schema import MAX_VALUE, PROOF, ProofClaim, ProofFact, ProofHeader, Record, checked

NAME, VERSION = "sprouts-pack", 1
_VALUES = {str(value): value for value in range(MAX_VALUE + 1)}


def write(header: ProofHeader, head: Iterable[Record], facts: Iterable[ProofFact], output: BinaryIO) -> None:
    """`head` is the claims and the rewrites."""
    lines = sorted(map(_line, facts))
    with bz2.open(output, "wt", encoding="utf-8", newline="\n") as text:
        text.write(f"{NAME} {VERSION}\n{msgspec.json.Encoder().encode_lines([header, *head]).decode()}")
        last = ""
        for line in lines:
            kept = len(os.path.commonprefix([last, line]))  # noqa: RUF071
            text.write(f"{len(last) - kept} {line[kept:]}\n")
            last = line


def _line(fact: ProofFact) -> str:
    """Spaces mean nothing in a position, so here they can part one from the next."""
    positions = ("".join(position.split()) for position in (fact.position, *(fact.trees or ())))
    return f"{' '.join(positions)} {fact.value}"


def read(file: InputFile) -> Iterator[Record]:
    last, has_claim, lines = "", False, file.lines()
    yield _header(next(lines, ""), lines)
    for line in lines:
        if line[0] == "{":
            fields = records.parse_record(line)
            record = checked(records.kind_in_proof(fields), fields)
            has_claim |= isinstance(record, ProofClaim)
            yield record
        elif line.startswith(NAME):
            last = ""
            yield _header(line, lines)
        else:
            dropped, _, added = line.rstrip().partition(" ")
            if not (dropped.isdecimal() and len(dropped) < 10 and int(dropped) <= len(last)):
                raise ValueError("expected how many characters to drop from the last fact, a space and the new ones")
            last = last[: len(last) - int(dropped)] + added
            *positions, value = last.split() or [""]
            if not positions or value not in _VALUES:
                raise ValueError(f"a fact must be a position, any trees, and a value from 0 to {MAX_VALUE}")
            yield ProofFact(position=positions[0], trees=positions[1:], value=_VALUES[value])
    if not has_claim:
        raise ValueError("the proof has no claims, so it proves nothing")


def _header(first_line: str, lines: Iterator[str]) -> ProofHeader:
    name, _, version = first_line.strip().partition(" ")
    if name != NAME:
        raise ValueError(f"this is not a pack, which starts with {NAME}" if first_line else "the file is empty")
    if version != str(VERSION):
        raise ValueError(f"the pack has version {version!r:.20}, and this program reads up to version {VERSION}")
    fields = records.parse_record(next(lines, "{}"))
    if fields.get("format") != PROOF:
        raise ValueError("expected the header of a proof")
    return checked(ProofHeader, fields)
