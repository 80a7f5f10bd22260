"""The formats of files of facts, by name. docs/formats.md describes them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.input_file import InputFile, extension_of
from sprouts.jobs.formats import fact_csv, pack, records, spr
from sprouts.jobs.formats.schema import FactHeader, Record, TextFact
from sprouts.jobs.formats.text_facts import FactColumns


class Format(NamedTuple):
    """`read` gives a header before the facts that fall under it. `write` returns the number of facts written."""

    read: Callable[[InputFile], Iterator[Record]]
    write: Callable[[FactHeader, Iterable[FactColumns], BinaryIO], int]


def _one_by_one(
    write: Callable[[FactHeader, Iterable[TextFact], BinaryIO], int],
    header: FactHeader,
    batches: Iterable[FactColumns],
    output: BinaryIO,
) -> int:
    """For the writers that proofs use too."""
    return write(header, chain.from_iterable(facts.facts(header.game == "choice") for facts in batches), output)


FORMATS = {
    "spr": Format(spr.read, partial(_one_by_one, spr.write)),
    "csv": Format(fact_csv.read, fact_csv.write),
    "jsonl": Format(records.read, partial(_one_by_one, partial(records.write, "jsonl"))),
    "msgpack": Format(records.read, partial(_one_by_one, partial(records.write, "msgpack"))),
}
# A pack is always a proof, so a plain export cannot write one.
READERS = {**{name: each.read for name, each in FORMATS.items()}, "pack": pack.read}


def format_of(path: Path, given: str | None, to_read: bool = False) -> str:
    name, known = given or extension_of(path), READERS if to_read else FORMATS
    if name == "dot":
        raise InputError(f"{path}: a dot file is a picture of a proof, which only `export --proof-of` writes")
    if name == "pack" and not to_read:
        raise InputError(f"{path}: a pack is a proof, which only `export --proof-of` writes")
    if name not in known:
        endings = ", ".join(f".{name}" for name in known)
        raise InputError(f"cannot tell the format of {path}: end its name in one of {endings}, or give --format")
    return name
