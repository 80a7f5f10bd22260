"""Proofs in files: our records as jsonl or msgpack, and the `.spr` lists of GLOP and SPOTS."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

import msgpack

from sprouts.cluster.errors import InputError
from sprouts.jobs import proof_records, spr
from sprouts.jobs.proof import Claim, Proof, ProofError, Setting, Watch
from sprouts.jobs.proof_records import Record, Tally
from sprouts.solver_core._checker import Statement

PROOF_FORMATS = ("spr", "jsonl", "msgpack")
_START = re.compile(r"0(\*[0-9]+)?(@-?[0-9]+)?")


def proof_format(path: Path, given: str | None) -> str:
    format = given or Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    if format not in PROOF_FORMATS:
        raise InputError(f"{path}: a proof is .jsonl, .msgpack or .spr, each with or without .gz; or give --format")
    return format


def write_proof(proof: Proof, format: str, output: BinaryIO) -> None:
    if format == "spr":
        misere = proof.setting.misere
        lines = (fact.position if misere else f"{fact.position} {fact.value}" for fact in proof.facts)
        output.writelines(f"{line}\n".encode() for line in (spr.header(misere), *lines))
    elif format == "jsonl":
        texts = (json.dumps(record, separators=(",", ":")) for record in proof_records.records_of(proof))
        output.writelines(f"{text}\n".encode() for text in texts)
    else:
        output.writelines(msgpack.packb(record) for record in proof_records.records_of(proof))


class ProofFile:
    """A proof as read, and where each part of it is. Raises InputError if malformed, and ProofError if cut off.

    `damage` is an end record that does not match. It waits, since a false fact that it hides says more.
    """

    def __init__(self, path: Path, format: str, watch: Watch) -> None:
        self._path, self._watch = path, watch
        self._unit = "record" if format == "msgpack" else "line"
        self._at = 0
        self._setting: Setting | None = None
        self._claims: dict[int, Claim] = {}
        self._facts: dict[int, Statement] = {}
        self.damage: ProofError | None = None
        try:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                self._read(cast(BinaryIO, file), format)
        except EOFError as error:
            raise ProofError(f"{self._place(self._at)}: the file is cut off") from error
        except (OSError, zlib.error) as error:
            raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
        except (ValueError, OverflowError, RecursionError, msgpack.UnpackException) as error:
            raise InputError(f"{self._place(self._at)}: {str(error) or 'this is not a record'}") from error
        if self._setting is None:
            raise InputError(f"{path} is empty")
        self.proof: Proof = Proof(self._setting, list(self._claims.values()), list(self._facts.values()))

    def place_of(self, statement: int) -> str:
        """Of one of the facts followed by the claims."""
        return self._place([*self._facts, *self._claims][statement])

    def _place(self, number: int) -> str:
        return f"{self._path}, {self._unit} {number}"

    def _read(self, file: BinaryIO, format: str) -> None:
        if format == "spr":
            self._read_spr(file)
        elif format == "jsonl":
            self._read_records(map(_json_record, self._lines(file)))
        else:
            self._read_records(self._unpack(file))

    def _lines(self, file: BinaryIO) -> Iterator[str]:
        with io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace") as lines:
            for self._at, line in enumerate(lines, 1):
                self._watch.step("reading", 0, len(self._facts))
                # A file joined to the end of another brings its byte-order mark along.
                if text := line.lstrip("\ufeff").strip():
                    yield text

    def _unpack(self, file: BinaryIO) -> Iterator[object]:
        self._at = 1
        unpacker = msgpack.Unpacker(file)
        for record in unpacker:
            self._watch.step("reading", 0, len(self._facts))
            yield record
            self._at, whole = self._at + 1, unpacker.tell()
        if self._at > 1 and whole != file.tell():
            raise EOFError

    def _begin(self, setting: Setting) -> None:
        if self._setting not in (None, setting):
            raise ValueError("this header has other rules than the first")
        self._setting = setting

    def _read_spr(self, file: BinaryIO) -> None:
        for line in self._lines(file):
            if line in (spr.NORMAL_HEADER, spr.MISERE_HEADER):
                self._begin(Setting("sprouts", line == spr.MISERE_HEADER))
            elif line.startswith("[") and "Rct" in line:
                raise ValueError("this is one of GLOP's files of misère trees, whose numbers mean nothing outside it")
            elif line.startswith("[") or self._setting is None:
                raise ValueError(f"expected the header {spr.NORMAL_HEADER} or {spr.MISERE_HEADER}")
            else:
                position, value = (line, 0) if self._setting.misere else _split_nimber(line)
                self._facts[self._at] = proof_records.fact_from({"position": position, "value": value})
                if _START.fullmatch(position):
                    self._claims[self._at] = Claim.of_value(position, value)

    def _read_records(self, records: Iterator[object]) -> None:
        tally: Tally | None = None
        for record in records:
            if not isinstance(record, dict):
                raise ValueError("this is not a record")
            if tally is None:
                self._begin(proof_records.setting_from(record))
                tally = Tally()
            elif "end" in record:
                self._compare(record, tally.end())
                tally = None
                continue
            elif "claim" in record:
                self._claims[self._at] = proof_records.claim_from(record)
            else:
                self._facts[self._at] = proof_records.fact_from(record)
            tally.add(record)
        if tally is not None:
            raise EOFError

    def _compare(self, end: Record, expected: Record) -> None:
        if end != expected and self.damage is None:
            cause = "its count" if end["end"] != expected["end"] else "its checksum"
            self.damage = ProofError(f"{self._place(self._at)}: the file has been altered: {cause} does not match")


def _json_record(line: str) -> object:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        if line.startswith("{") and not line.endswith("}"):
            raise EOFError from error
        raise ValueError(f"column {error.colno}: not JSON ({error.msg})") from error


def _split_nimber(line: str) -> tuple[str, int]:
    *position, nimber = line.split()
    if not position or not re.fullmatch("[0-9]{1,9}", nimber):
        raise ValueError("expected a position and then its nimber")
    return " ".join(position), int(nimber)
