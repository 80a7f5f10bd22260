"""What a proof is, and proofs in files: our records as jsonl or msgpack, packs, or GLOP's and SPOTS's `.spr` lists."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.errors import ProofError
from sprouts.jobs.common.input_file import InputFile, extension_of
from sprouts.jobs.formats import pack, records, spr
from sprouts.jobs.formats.schema import (
    PROOF,
    PROOF_VERSION,
    FactHeader,
    ProofClaim,
    ProofFact,
    ProofHeader,
    ProofRewrite,
    Record,
    TextFact,
    checked,
)
from sprouts.solver_core import LimitError
from sprouts.solver_core._checker import Rewrite, Statement, Statements
from sprouts.solver_core.spelling import in_glop_2, printed

PROOF_FORMATS = ("spr", "jsonl", "msgpack", "pack")
TOO_LARGE = "the proof does not fit in this much memory: give a higher --memory"
# About what these take in memory beside their text, with the checker's forms of them.
REWRITE_BYTES, CLAIM_BYTES = 4_096, 512
# Of the number of the line that a fact is on.
PLACE_BYTES = 8
_START = re.compile(r"0(\*[0-9]+)?(@-?[0-9]+)?!?")


class Setting(NamedTuple):
    """A rule set, and for misère play which lands are trees and which trees are added. See docs/proofs.md."""

    game: str
    misere: bool
    tree_size: int = 0
    sum_depth: int = 0


@dataclass(frozen=True)
class Claim:
    """`outcome` is for the player to move. `nimber`, if given, is claimed too.

    `winning_move` is the position that a winning move leaves. It is checked, but is no part of what is claimed.
    """

    position: str
    outcome: str
    nimber: int | None = None
    winning_move: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "position", printed(in_glop_2(self.position)))
        object.__setattr__(self, "winning_move", self.winning_move and printed(in_glop_2(self.winning_move)))

    def statement(self) -> Statement:
        """A win with no nimber is stated by denying the value 0."""
        denied = self.nimber is None and self.outcome == "win"
        return Statement(self.position, value=self.nimber or 0, denied=denied, move=self.winning_move or "")


class Grounds(NamedTuple):
    """What claims rest on."""

    rewrites: Sequence[Rewrite]
    facts: Statements


class Proof(NamedTuple):
    setting: Setting
    claims: list[Claim]
    grounds: Grounds


def proof_format(path: Path, given: str | None) -> str:
    format = given or extension_of(path)
    if format not in PROOF_FORMATS:
        raise InputError(f"{path}: a proof is .jsonl, .msgpack, .pack or .spr, with or without .gz; or give --format")
    return format


def write_proof(proof: Proof, format: str, output: BinaryIO, written_by: str | None = None) -> None:
    header = checked(
        ProofHeader, {"format": PROOF, "version": PROOF_VERSION, **proof.setting._asdict(), "written_by": written_by}
    )
    facts = (
        ProofFact(
            position=printed(fact.position),
            trees=[*map(printed, fact.trees)] or None,
            value=fact.value,
            hints=fact.hints,
        )
        for fact in proof.grounds.facts
    )
    if format == "spr":
        spr.write(header, facts, output)
        return
    claims = (
        ProofClaim(claim.position, "win" if claim.outcome == "win" else "loss", claim.nimber, claim.winning_move)
        for claim in proof.claims
    )
    rewrites = (ProofRewrite(rewrite.left, rewrite.right, rewrite.heap) for rewrite in proof.grounds.rewrites)
    if format == "pack":
        pack.write(header, chain(claims, rewrites), facts, output)
    else:
        records.write(format, header, chain(claims, rewrites, facts), output)


def claim_in(record: ProofClaim, file: InputFile) -> Claim:
    if record.nimber is not None and (record.nimber == 0) != (record.outcome == "loss"):
        raise ProofError(f"{file.place()}: a position of nimber {record.nimber} is no {record.outcome}")
    return Claim(record.claim, record.outcome, record.nimber, record.winning_move)


class ProofFile:
    """Gathers a proof from the records of a file as they are read, and remembers where each part of it is."""

    def __init__(self, file: InputFile, memory: int) -> None:
        self.file, self._room = file, memory
        self._setting: Setting | None = None
        self._claims: dict[int, Claim] = {}
        self._rewrites: dict[int, Rewrite] = {}
        self._facts, self._fact_places = Statements(), array("Q")
        # Set by an end record that does not match. It is raised after the check, since a false fact says more.
        self.damage: ProofError | None = None

    def read(self) -> None:
        """The whole file. Raises InputError if it is malformed, and ProofError if it is cut off."""
        with self.file.placing_errors(if_cut_off=ProofError):
            for record in self._records():
                self.add(record)
            if not self._claims and not self._facts:
                raise ValueError("the file has no positions, so it proves nothing")

    def add(self, record: Record) -> None:
        at = self.file.at
        match record:
            case ProofHeader():
                setting = Setting(record.game, record.misere, record.tree_size, record.sum_depth)
                if self._setting not in (None, setting):
                    raise ValueError("this has other rules than the first header")
                self._setting = setting
            case ProofClaim():
                self._claims[at] = claim_in(record, self.file)
                self._room -= CLAIM_BYTES + len(record.claim)
            case ProofRewrite():
                self._rewrites[at] = Rewrite(in_glop_2(record.rewrite), in_glop_2(record.to), record.heap)
                self._room -= REWRITE_BYTES + len(record.rewrite) + len(record.to)
            case ProofFact():
                position, trees = in_glop_2(record.position), [*map(in_glop_2, record.trees or ())]
                self._facts.append(Statement(position, trees, record.value, False, record.hints or ()))
                self._fact_places.append(at)
            case _:
                raise ValueError("this is not the header of a proof: `export --proof-of` writes one")
        if self._room < self._facts.bytes + PLACE_BYTES * len(self._fact_places):
            raise LimitError(TOO_LARGE)

    def proof(self) -> Proof:
        assert self._setting is not None
        grounds = Grounds(list(self._rewrites.values()), self._facts)
        return Proof(self._setting, list(self._claims.values()), grounds)

    def place_of(self, statement: int) -> str:
        """Of one of the rewrites, facts and claims, in that order. A later claim is the caller's, and has no line."""
        places = chain(self._rewrites, self._fact_places, self._claims)
        return self.file.place(next(islice(places, statement, None), 0))

    def _records(self) -> Iterator[Record]:
        if self.file.format == "spr":
            return self._spr_records()
        return pack.read(self.file) if self.file.format == "pack" else records.read(self.file, self._altered)

    def _spr_records(self) -> Iterator[Record]:
        """Each line is a fact, and one about a start is a claim too."""
        for record in spr.read(self.file):
            if isinstance(record, FactHeader):
                yield ProofHeader(PROOF, PROOF_VERSION, "sprouts", record.misere, tree_size=0, sum_depth=0)
            elif isinstance(record, TextFact) and record.value is not None:
                yield ProofFact(position=record.position, value=record.value)
                if _START.fullmatch(record.position):
                    yield ProofClaim(record.position, "win" if record.value else "loss", record.value)

    def _altered(self, cause: str) -> None:
        self.damage = self.damage or ProofError(f"{self.file.place()}: {cause}")
