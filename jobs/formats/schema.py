"""Every record that a file can hold, with the range of each of its numbers. Every reader checks through `checked`.

docs/formats.md and docs/proofs.md say what the fields mean. Files of every version so far must go on being read.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta

FACTS, VERSION = "sprouts-facts", 1
# Version 2 only adds `written_by` and `winning_move`.
PROOF, PROOF_VERSION = "sprouts-proof", 2
# The solver's MAX_HEAP. It is stated again because checking a proof must not load the solver.
MAX_VALUE = 30
MAX_COUNT = 2**63 - 1
MAX_GROUP = 1_000
# Of the numbers in a list of a fact.
MAX_LIST = 1_024
# Far beyond what pays. It bounds how deep a file can make the checker recurse.
MAX_TREE_SIZE = 32

Value = Annotated[int, Meta(ge=0, le=MAX_VALUE)]
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Group = Annotated[int, Meta(ge=1, le=MAX_GROUP)]
TreeSize = Annotated[int, Meta(ge=0, le=MAX_TREE_SIZE)]
Outcome = Literal["win", "loss", "draw"]

# What each field must be, in the words of a refusal.
_EXPECTED = {
    **dict.fromkeys(("value", "nimber", "heap"), f"a whole number from 0 to {MAX_VALUE}"),
    **dict.fromkeys(("work", "end", "version"), f"a whole number from 0 to {MAX_COUNT}"),
    **dict.fromkeys(("hints", "unchecked_sources"), f"a list of whole numbers from 0 to {MAX_COUNT}"),
    **dict.fromkeys(("tree_size", "sum_depth"), f"a whole number from 0 to {MAX_TREE_SIZE}"),
    **dict.fromkeys(("position", "claim", "rewrite", "to", "sha256", "written_by", "winning_move"), "text"),
    "ruled_out": f"a list of up to {MAX_LIST} whole numbers from 0 to {MAX_VALUE}",
    "groups": f"a list of up to {MAX_LIST} whole numbers from 1 to {MAX_GROUP}",
    "trees": "a list of positions",
    "outcome": "win or loss, or for a fact of choice, draw",
    "game": "sprouts, brussels, arrows or, for facts, choice",
    "misere": "true or false",
}


class Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An unknown field is refused, since it may have been meant to change what the record says."""


class FactHeader(Record, kw_only=True):
    format: str
    version: int
    game: Literal["sprouts", "brussels", "arrows", "choice"]
    misere: bool
    unchecked_sources: list[Count] = []


class TextFact(Record, gc=False):
    """A fact about a position in the notation, so that it outlives any change to the solver's keys.

    It must have exactly one of `value`, `ruled_out` and `outcome`, which `text_facts.wins_of` checks.
    """

    position: str
    value: Value | None = None
    ruled_out: Annotated[tuple[Value, ...], Meta(max_length=MAX_LIST)] | None = None
    outcome: Outcome | None = None
    work: Count | None = None
    groups: Annotated[tuple[Group, ...], Meta(max_length=MAX_LIST)] | None = None


class ProofHeader(Record):
    format: str
    version: int
    game: Literal["sprouts", "brussels", "arrows"]
    misere: bool
    tree_size: TreeSize
    sum_depth: TreeSize
    written_by: str | None = None


class ProofClaim(Record, omit_defaults=False):
    claim: str
    outcome: Literal["win", "loss"]
    nimber: Value | None = None
    winning_move: Annotated[str, Meta(min_length=1)] | None = None


class ProofRewrite(Record):
    rewrite: str
    to: str
    heap: Value


class ProofFact(Record, kw_only=True):
    position: str
    trees: list[str] | None = None
    value: Value
    hints: list[Count] | None = None


class End(Record):
    end: Count
    sha256: str = ""


R = TypeVar("R", bound=Record)


def checked(kind: type[R], fields: Mapping[str, object]) -> R:
    """Raises ValueError, naming the field that is wrong."""
    if "version" in fields:
        what, newest = ("proof", PROOF_VERSION) if kind is ProofHeader else ("file", VERSION)
        if (version := fields["version"]) not in range(1, newest + 1):
            raise ValueError(f"the {what} has version {version!r:.20}, and this program reads up to version {newest}")
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise ValueError(_cause(str(error), fields)) from error


def _cause(message: str, fields: Mapping[str, object]) -> str:
    field = re.search(r" - at `\$\.(\w+)[^`]*`$", message)
    if field is None or field[1] not in _EXPECTED:
        return message.replace("Object missing", "Object is missing").replace("Object", "the record", 1)[:200]
    name, given = field[1], f"{fields.get(field[1])!r:.40}"
    if re.match(r"Expected `int` [<>]=", message):
        return f"the {name} {given} is out of range: it must be {_EXPECTED[name]}"
    return f"the {name} must be {_EXPECTED[name]}, not {given}"
