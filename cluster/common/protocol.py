"""The messages between the coordinator and its workers. Each carries at most one of the core's batches.

Every number has its range in its type, and `decode` refuses a message that breaks one.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Annotated, NamedTuple, TypeAlias

import msgspec
from msgspec import Meta

from sprouts.cluster.common.errors import ClusterError
from sprouts.solver_core import (
    KEY_VERSION,
    MAX_HEAP,
    ConflictError,
    LimitError,
    Node,
    check_batch,
    masks,
    version,
)

PROTOCOL_VERSION = 11
MOST_COUNT = 2**63 - 1
SLICES = 16

Count: TypeAlias = Annotated[int, Meta(ge=0, le=MOST_COUNT)]
Positive: TypeAlias = Annotated[int, Meta(ge=1, le=MOST_COUNT)]
Word: TypeAlias = Annotated[int, Meta(ge=0, le=2**32 - 1)]
Threads: TypeAlias = Annotated[int, Meta(ge=1, le=2**16)]
Heap: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_HEAP)]
# May be infinite, but never NaN.
Amount: TypeAlias = Annotated[float, Meta(ge=0)]
Factor: TypeAlias = Annotated[float, Meta(ge=1e-20, le=1e20)]


def build_id() -> str:
    """Equal only between processes that may exchange facts."""
    return f"core {version()}, keys {KEY_VERSION}, protocol {PROTOCOL_VERSION}"


class CoupleId(NamedTuple):
    """Names a couple: a node beside a nim heap."""

    node: Node
    heap: Heap


class Seat(NamedTuple):
    """A worker's place among those that search the same couples."""

    place: Word = 0
    seats: Threads = 1


class State(NamedTuple):
    """What one worker's table says of a couple."""

    key: bytes
    heap: Heap
    wins: Word
    # The estimated cost of proving the couple a loss.
    loss: Amount


class Slice(NamedTuple):
    """One of the SLICES of a checkpoint, and the most bytes that it may take."""

    number: Annotated[int, Meta(ge=0, lt=SLICES)]
    size: Word


class WalkRow(NamedTuple):
    """A costly open couple that a worker found under its lease's. See `Solver.outline`."""

    node: Node
    parent: Count
    options: Count
    settled: Count
    # The couple under the table's own key, and the work that the table has counted there.
    table_key: bytes
    heap: Heap
    work: Count


class EntryKind(IntEnum):
    """An entry of a proof is a fact, or a claim whose answer is to be found. See `prover/ledger.hpp`."""

    FACT = 0
    TEST = 1
    OUTCOME = 2
    NIMBER = 3


# An entry's kind, position, trees, value and lives.
ProofEntry: TypeAlias = tuple[Annotated[int, Meta(ge=0, le=3)], str, list[str], Heap, Word]
# A fragment, its replacement and the heap beside that.
Rule: TypeAlias = tuple[str, str, Heap]


class Plan(NamedTuple):
    """The terms in which a proof is built: its header, the most lives of a claim, and the rewrites that it may use."""

    game: str
    misere: bool
    tree_size: Word
    sum_depth: Word
    lives: Word
    rewrites: Sequence[Rule]


class ProofUpdate(NamedTuple):
    """What every worker on a proof must hear: new entries, and what its solvers have found. See `Trimmer`."""

    entries: Sequence[ProofEntry] = []
    batch: bytes = b""


class Task(NamedTuple):
    """Apply the encoded `updates`, numbered from `first_update`, and then support the entries with these `numbers`."""

    plan: Plan | None
    first_update: Count
    updates: Sequence[bytes]
    numbers: Sequence[Word]
    # The expansions that a node gets before the guide is asked, and whether the guide has been given the store's facts.
    patience: Count | None
    has_guide: bool


class Supported(NamedTuple):
    """An entry's number, and the fields of its statement."""

    number: Word
    position: str
    trees: list[str]
    value: Heap
    denied: bool
    hints: list[Count]
    move: str


class Support(NamedTuple):
    """The answer to a Task. Entries that it does not name are unfinished."""

    update: ProofUpdate = ProofUpdate()
    supported: Sequence[Supported] = ()
    # Entries that say the same as earlier ones.
    repeats: Sequence[Word] = ()
    rewrites: Sequence[Rule] = ()
    wants_guide: bool = False
    # If the solver's answers contradict the rules, where.
    false_answer: str = ""


# The fields of a statement, the bounds of a range of facts, and a fault's statement, cause and whether it is malformed.
Fields: TypeAlias = tuple[str, list[str], int, bool, list[int], str]
Share: TypeAlias = tuple[Count, Count, Positive]
Fault: TypeAlias = tuple[Count, str, bool]


class Check(NamedTuple):
    """Take these statements of a proof, from number `first` on. Claims follow its `facts`. Then check any `share`."""

    plan: Plan
    facts: Count
    first: Count
    statements: Sequence[Fields]
    share: Share | None


class Verdict(NamedTuple):
    share: Share
    fault: Fault | None


class _Message(msgspec.Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    """Change a field with `msgspec.structs.replace`."""


class Setup(_Message, frozen=True):
    """Starts a worker. Threads and memory left at None are a share of what its host has, among `neighbours` workers."""

    game: str
    misere: bool
    seed: Count
    threads: Threads | None
    memory: Positive | None
    neighbours: Positive = 1
    learns: bool = False


class Hello(_Message, frozen=True):
    """A worker's answer to Setup. `memory` is for its search, and `learner_memory` is 0 if nothing is learned."""

    host: str
    threads: Threads
    memory: Positive
    learner_memory: Count = 0


class Lease(_Message, frozen=True):
    """Learn `batch`, search `couples` until any is solved or a bound is met, then report on them and on `watch`."""

    id: Count
    couples: Sequence[CoupleId] = ()
    budget: Count = 0
    seconds: Amount = 0.0
    seat: Seat = Seat()
    watch: Sequence[CoupleId] = ()
    min_work: Word = 0
    batch: bytes = b""
    # Before the search: the factors for `Solver.steer`.
    steering: Sequence[tuple[bytes, Heap | None, Factor]] = ()
    # After the search: how many moves each couple's outline walk may generate, and how much news may be sent.
    walk_moves: Count = 0
    news_bytes: Count = 0
    # The slice of the checkpoint that the report should carry.
    slice: Slice | None = None
    # In place of couples: work on a proof.
    task: Task | None = None
    check: Check | None = None
    # Proofs are kept only down to the values that took this much work.
    kept_work: Word = 0


class Report(_Message, frozen=True):
    """The end of a lease. If walks were wanted, there is one for each couple, and a solved couple's is empty."""

    lease: Count
    expansions: Count
    states: Sequence[State]
    # New facts, the values that have joined the kept proofs, and any slice. `sort_out` parts them.
    batch: bytes = b""
    memory: Count = 0
    # How many times the worker's table has been full.
    evictions: Count = 0
    cpu_seconds: Amount = 0.0
    walks: Sequence[Sequence[WalkRow]] = ()
    support: Support | None = None
    verdict: Verdict | None = None


class Failure(_Message, frozen=True):
    """An expected error, sent in place of an answer."""

    kind: str
    message: str


Message: TypeAlias = Setup | Hello | Lease | Report | Failure
FORWARDED_ERRORS = (ConflictError, LimitError, MemoryError)
_DECODER = msgspec.msgpack.Decoder[Message](Message)


def encode(message: Message) -> bytes:
    return msgspec.msgpack.encode(message)


def decode(data: bytes) -> Message:
    """The message. A Failure is raised as the error that it stands for."""
    try:
        message = _DECODER.decode(data)
        _check_game_values(message)
    except (msgspec.DecodeError, ValueError) as error:
        raise ClusterError(f"a message between a worker and the coordinator is damaged: {error}") from error
    if isinstance(message, Failure):
        kinds = {kind.__name__: kind for kind in FORWARDED_ERRORS}
        raise kinds.get(message.kind, ClusterError)(message.message)
    return message


def decode_update(data: bytes) -> ProofUpdate:
    return msgspec.msgpack.decode(data, type=ProofUpdate)


def _check_game_values(message: Message) -> None:
    """The checks that the types above cannot state. Raises ValueError."""
    if isinstance(message, Lease | Report):
        check_batch(message.batch)
    if isinstance(message, Lease) and message.seat.place >= message.seat.seats:
        raise ValueError("a lease has no seat")
    if isinstance(message, Report):
        if not all(masks.is_valid(state.wins) for state in message.states):
            raise ValueError("a state has an impossible set of ruled-out values")
        rows = (each for walk in message.walks for each in enumerate(walk))
        if not all(row.parent <= place and row.settled <= row.options for place, row in rows):
            raise ValueError("a walk of the table is not a tree")
