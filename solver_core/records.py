"""What the core takes and gives, in pure Python, so that the proof checker's callers need not load the core."""

from collections.abc import Sequence
from typing import NamedTuple

MIN_MEMORY = 8 << 20


class Node(NamedTuple):
    """What the search and the store name: a land in normal play; in misère play, a position's large lands and trees.

    The key is its identity, and starts with its lives as two bytes, big-endian. The witness lets another process
    rebuild a misère node's trees. It is empty in normal play, and any witness of a key will do.
    """

    key: bytes
    witness: bytes


class Sum(NamedTuple):
    """Its value is the xor of the offset and the parts' values, in either play. The smallest part comes first."""

    parts: Sequence[Node]
    offset: int


class Fact(NamedTuple):
    """What is proved about a node, as a mask (see `masks`), and the expansions that it cost."""

    key: bytes
    witness: bytes
    wins: int
    work: int

    @property
    def node(self) -> Node:
        return Node(self.key, self.witness)


class Record(NamedTuple):
    """A fact as the store keeps it."""

    key: bytes
    witness: bytes
    wins: int
    work: int
    source: int
    # Which opening of the store last changed its mask.
    epoch: int
    # Which part of the mask each source gave, as the core packs that. Empty if all came from `source` in `epoch`.
    credits: bytes = b""

    @property
    def fact(self) -> Fact:
        return Fact(self.key, self.witness, self.wins, self.work)

    @property
    def node(self) -> Node:
        return Node(self.key, self.witness)


class ImportEntry(NamedTuple):
    """An import's fact about a node, and where it was said: of `text`, whose value is the node's xor `offset`.

    A position that reduces to no node is a nim heap, whose value the rules give. Its entry has an empty key.
    """

    key: bytes
    witness: bytes
    origin: int
    at: int
    wins: int
    work: int = 0
    text: str = ""
    offset: int = 0
    # The fewest lives of a position that may come to rest on it. The core fills this in.
    lives: int = 0

    @property
    def node(self) -> Node:
        return Node(self.key, self.witness)


class Flag:
    """Asks a running call to return, from any thread or a signal handler. The core does so within 100 ms."""

    def __init__(self) -> None:
        self._byte = bytearray(1)  # The core's threads read this without the interpreter's lock.

    def set(self) -> None:
        self._byte[0] = 1

    def is_set(self) -> bool:
        return bool(self._byte[0])


class NotationError(ValueError):
    """Text that is no position, or is past a limit. The message gives the column and the reason."""


class LimitError(RuntimeError):
    """The job does not fit: too many moves from one position, too large a value, or too little memory."""


class ConflictError(RuntimeError):
    """Facts that contradict each other. The message spells the position."""
