"""The messages between the coordinator and its workers. Facts ride in them as the core's packed batches.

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
    masks,
    unpack_facts,
    version,
)

PROTOCOL_VERSION = 10
MOST_COUNT = 2**63 - 1

Count: TypeAlias = Annotated[int, Meta(ge=0, le=MOST_COUNT)]
Positive: TypeAlias = Annotated[int, Meta(ge=1, le=MOST_COUNT)]
Word: TypeAlias = Annotated[int, Meta(ge=0, le=2**32 - 1)]
Threads: TypeAlias = Annotated[int, Meta(ge=1, le=2**16)]
Heap: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_HEAP)]
# May be infinite, but never NaN.
Amount: TypeAlias = Annotated[float, Meta(ge=0)]
Odds: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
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
    # The estimated costs of proving the couple a win and a loss.
    win: Amount
    loss: Amount
    # That it is a loss.
    odds: Odds


class Effort(NamedTuple):
    """What a worker's table holds on an open couple, as another table can take it back."""

    table_key: Annotated[bytes, Meta(max_length=2**16 - 1)]
    heap: Heap
    win: Amount
    loss: Amount
    odds: Odds
    work: Count


class WalkRow(NamedTuple):
    """A costly open couple that a worker found under its lease's. See `Solver.outline`."""

    node: Node
    parent: Count
    options: Count
    settled: Count
    effort: Effort


class EntryKind(IntEnum):
    """An entry of a proof is a fact, or a claim whose answer is to be found. See `prover/ledger.hpp`."""

    FACT = 0
    TEST = 1
    OUTCOME = 2
    NIMBER = 3


# Its kind, position, trees, value and lives.
Entry: TypeAlias = tuple[Annotated[int, Meta(ge=0, le=3)], str, list[str], Heap, Word]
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


class News(NamedTuple):
    """What every worker on a proof must hear: new entries, and the facts that its two solvers have found."""

    entries: Sequence[Entry] = []
    facts: bytes = b""
    guide_facts: bytes = b""


class Task(NamedTuple):
    """Hear the encoded `news`, of which the first has this number, then support the entries with these `numbers`."""

    plan: Plan | None
    first_news: Count
    news: Sequence[bytes]
    numbers: Sequence[Word]
    # The expansions that a node gets before the guide is asked, and whether that has been told the store's facts.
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

    news: News = News()
    supported: Sequence[Supported] = ()
    # Entries that say the same as earlier ones.
    repeats: Sequence[Word] = ()
    rewrites: Sequence[Rule] = ()
    wants_guide: bool = False
    # If the solver's answers contradict the rules, where.
    false_answer: str = ""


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
    """Learn `facts`, search `couples` until any is solved or a bound is met, then report on them and on `watch`."""

    id: Count
    couples: Sequence[CoupleId] = ()
    budget: Count = 0
    seconds: Amount = 0.0
    seat: Seat = Seat()
    watch: Sequence[CoupleId] = ()
    min_work: Word = 0
    facts: bytes = b""
    # Before the search: the factors for `Solver.steer`, and efforts to restore.
    steering: Sequence[tuple[bytes, Heap | None, Factor]] = ()
    efforts: Sequence[Effort] = ()
    # After it: how many moves the walk under each couple may generate, and how much news it may tell other workers.
    walk_moves: Count = 0
    news_bytes: Count = 0
    # More facts to learn: from the store, and those whose proofs are kept already.
    stored: bytes = b""
    proof: bytes = b""
    # In place of couples: work on a proof.
    task: Task | None = None
    # A table that `Solver.save` gave in an earlier sitting, and how many bytes of its own the report should have.
    table: bytes = b""
    table_bytes: Count = 0


class Report(_Message, frozen=True):
    """The end of a lease. If walks were wanted there is one for each couple, which is empty if that is solved."""

    lease: Count
    expansions: Count
    states: Sequence[State]
    facts: bytes = b""
    memory: Count = 0
    cpu_seconds: Amount = 0.0
    walks: Sequence[Sequence[WalkRow]] = ()
    # The values under the costly facts and the states, less those sent before.
    proof: bytes = b""
    support: Support | None = None
    table: bytes = b""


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


def decode_news(data: bytes) -> News:
    return msgspec.msgpack.decode(data, type=News)


def check_facts(packed: bytes) -> None:
    """Raises ValueError for a damaged batch."""
    # No fact has this much work, so no list is built.
    unpack_facts(packed, min_work=MOST_COUNT)


def _check_game_values(message: Message) -> None:
    """The checks that the types above cannot state. Raises ValueError."""
    if isinstance(message, Lease | Report):
        check_facts(message.facts)
        check_facts(message.proof)
    if isinstance(message, Lease):
        check_facts(message.stored)
        if message.seat.place >= message.seat.seats:
            raise ValueError("a lease has no seat")
    if isinstance(message, Report):
        if not all(masks.is_valid(state.wins) for state in message.states):
            raise ValueError("a state has an impossible set of ruled-out values")
        rows = (each for walk in message.walks for each in enumerate(walk))
        if not all(row.parent <= place and row.settled <= row.options for place, row in rows):
            raise ValueError("a walk of the table is not a tree")
