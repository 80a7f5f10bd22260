"""Files of records, as jsonl or msgpack: a header, a body, and an end record with their count and checksum.

Exports and proofs are framed alike, and several may be joined end to end.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NoReturn, TypeAlias

import msgspec

from sprouts.jobs.common.input_file import CutOffError, InputFile
from sprouts.jobs.formats.schema import (
    FACTS,
    PROOF,
    End,
    FactHeader,
    ProofClaim,
    ProofFact,
    ProofHeader,
    ProofRewrite,
    Record,
    TextFact,
    checked,
)

Fields: TypeAlias = dict[str, Any]
# Records are encoded this many at a time, so that it is `map` that loops and not Python.
BATCH = 64

_encode = msgspec.msgpack.Encoder().encode
_encode_lines = msgspec.json.Encoder().encode_lines
_decode_json = msgspec.json.Decoder().decode


class _Tally:
    """The count and checksum of records, which depend on neither the format nor its spacing."""

    def __init__(self) -> None:
        self.count, self._digest = 0, hashlib.sha256()

    def add(self, records: list[Fields]) -> None:
        self.count += len(records)
        self._digest.update(_packed(map(sorted, map(dict.items, records))))

    def end(self) -> End:
        return End(self.count, self._digest.hexdigest())


def write(format: str, header: Record, body: Iterable[Record], output: BinaryIO) -> int:
    """Returns the number of records in the body."""
    encode: Callable[[list[Record]], bytes] = _packed if format == "msgpack" else _encode_lines
    tally, records = _Tally(), chain([header], body)
    while batch := list(islice(records, BATCH)):
        tally.add(msgspec.to_builtins(batch))
        output.write(encode(batch))
    output.write(encode([tally.end()]))
    return tally.count - 1


def _packed(objects: Iterable[object]) -> bytes:
    return b"".join(map(_encode, objects))


def _refuse(cause: str) -> NoReturn:
    raise ValueError(f"{cause}; to edit facts, export them as csv")


def read(file: InputFile, on_altered: Callable[[str], None] = _refuse) -> Iterator[Record]:
    """The headers and bodies. `on_altered` is given the cause when an end record does not match."""
    maps, has_proof, has_claim = _maps(file), False, False
    for header in maps:
        if header.get("format") not in (FACTS, PROOF):
            raise ValueError("expected a header: this is not the header of a proof or an export")
        is_proof, tally = header["format"] == PROOF, _Tally()
        has_proof |= is_proof
        yield checked(ProofHeader, header) if is_proof else checked(FactHeader, header)
        untallied = [header]
        for fields in maps:
            if "format" in fields:
                raise CutOffError("a new header starts here, and the file above it is cut off: it has no end record")
            if "end" in fields:
                break
            has_claim = has_claim or "claim" in fields
            yield checked(kind_in_proof(fields) if is_proof else TextFact, fields)
            untallied.append(fields)
            if len(untallied) == BATCH:
                tally.add(untallied)
                untallied.clear()
        else:
            raise CutOffError("the file is cut off: it has no end record")
        tally.add(untallied)
        if (end := checked(End, fields)) != tally.end():
            on_altered(f"the file has been altered: its {'checksum' if end.end == tally.count else 'count'} is wrong")
    if has_proof and not has_claim:
        raise ValueError("the proof has no claims, so it proves nothing")


def kind_in_proof(fields: Fields) -> type[Record]:
    if "claim" in fields:
        return ProofClaim
    return ProofRewrite if "rewrite" in fields else ProofFact


def _maps(file: InputFile) -> Iterator[Fields]:
    fields = None
    for fields in map(_as_record, file.objects()) if file.format == "msgpack" else map(parse_record, file.lines()):
        yield fields
    if fields is None:
        raise ValueError("the file is empty")


def _as_record(fields: object) -> Fields:
    if not isinstance(fields, dict):
        raise ValueError("this is not a record")
    return fields


def parse_record(line: str) -> Fields:
    line = line.strip()
    try:
        return _as_record(_decode_json(line))
    except msgspec.DecodeError as error:
        if line.startswith("{") and "}" not in line:
            raise CutOffError("the file is cut off inside this record") from error
        raise ValueError(f"not JSON ({error})") from error
