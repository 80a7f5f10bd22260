"""The compiled core.

A *node* is what the search and the store name: a land in normal play; in misère play, the large lands and the trees of
a whole position. Its *value* is the k for which the node plus a nim heap of k is lost. What is proved about it is the
mask `wins`: bit k is set when the couple (node, k) is a win, so value v is `0xFFFFFFFF ^ (1 << v)`. Masks merge by OR,
and all 32 bits set is a contradiction.
"""

from enum import Enum
from typing import TypeAlias

KEY_VERSION: int
MAX_HEAP: int
MIN_MEMORY: int

# (key, witness). The key is the node's identity; its first two bytes are its lives, big-endian. The witness lets
# another process rebuild a misère node's trees. It is empty in normal play, and any witness of a key will do.
Node: TypeAlias = tuple[bytes, bytes]
# (parts, offset), smallest part first. Its value is the xor of the offset and the parts' values, in either play.
Sum: TypeAlias = tuple[list[Node], int]
# (key, witness, wins, work), where work is the expansions that the fact cost.
Fact: TypeAlias = tuple[bytes, bytes, int, int]

class NotationError(ValueError):
    """Text that is no position, or is past a limit. The message gives the column and the reason."""

class LimitError(RuntimeError):
    """The job does not fit: too many moves from one position, a value over MAX_HEAP, or too little memory."""

class ConflictError(RuntimeError):
    """Facts that contradict each other. The message spells the position."""

class Flag:
    """Asks a running call to return, from any thread. It does so within 100 ms."""

    def __init__(self) -> None: ...
    def set(self) -> None: ...
    def is_set(self) -> bool: ...

class Position:
    """A real position, reduced and in canonical form."""

    @property
    def text(self) -> str: ...
    @property
    def lives(self) -> int: ...
    @property
    def drawable(self) -> bool:
        """False if some region could not be drawn on the surface that it states, like `0.abab`."""

class Curve:
    """How to draw a move. Regions, boundaries and corners count from 0 in the position's text, without isolated spots.

    The *inside* of a curve from a boundary to itself is the side of the corners written between its ends.
    """

    leads_to: str
    region: int
    ends: list[int]  # two corners; -1 is an isolated spot
    joins: bool  # two boundaries
    one_sided: bool
    marks: list[int]  # how many new corners are on its left or inside, and on its other side
    surfaces: list[int]  # the region's afterwards; or if it is parted, the inside's and the outside's
    zeros_inside: int
    inside: list[int]  # boundaries that it does not meet
    reversed: list[int]  # boundaries

class Game:
    """A rule set: `sprouts`, `brussels`, `arrows` or `choice`, in normal or misère play. Thread-safe."""

    def __init__(self, name: str, misere: bool) -> None: ...
    def read(self, text: str, surface: int = 0) -> Position: ...
    def start(self, spots: int, surface: int = 0, crossbars: int = 2) -> Position: ...
    def moves(self, position: Position) -> list[Position]:
        """Every distinct position one move away, in a fixed order."""
    def curves(self, position: Position) -> list[Curve]:
        """A curve for each of `moves`."""
    def sum_of(self, position: Position) -> Sum:
        """The nodes that decide a position. In misère play and in `choice` there is at most one."""
    def rewrites(self) -> list[tuple[str, str, int]]:
        """The search's rules: a fragment, its replacement, and the nim heap that makes up the difference."""
    def spell(self, node: Node) -> str:
        """A real position with the node's value. In normal play, its sum is this very node with offset 0."""

class Without(Enum):
    """A technique to leave out, for benchmarks. `estimates` takes `network` with it, which takes `analogy`."""

    nothing = 0
    analogy = 1
    network = 2
    estimates = 3
    rewrites = 4
    early_exit = 5
    kept_children = 6
    prefetch = 7
    vectors = 8

class Solver:
    """A table and the threads that search with it. One call at a time; each releases the GIL."""

    def __init__(self, game: Game, memory: int, threads: int, seed: int, without: Without = ...) -> None: ...
    def search(self, node: Node, heap: int, budget: int, seconds: float, min_work: int, stop: Flag) -> int:
        """Work on a couple until it is solved, or `budget` expansions or `seconds` are spent. Returns the expansions.

        Facts that cost at least `min_work`, and the couple's own, are kept for `drain`.
        """
    def state(self, node: Node, heap: int) -> tuple[int, float, float, float]:
        """The node's `wins`, the estimated cost of proving the couple a win and a loss, and the odds of a loss."""
    def children(self, node: Node) -> list[Sum]:
        """The distinct sums one move away, for this node and no heap."""
    def drain(self) -> bytes:
        """The facts proved since the last call, packed."""
    def learn(self, facts: bytes) -> None:
        """Take packed facts as proved. They do not come back from `drain`."""
    def examples(self, facts: bytes) -> bytes:
        """A row of training data for each packed fact, laid out as network.hpp says."""
    @property
    def memory_used(self) -> int: ...

def pack_facts(facts: list[Fact]) -> bytes:
    """Packed batches may be concatenated."""

def unpack_facts(packed: bytes, min_work: int = 0) -> list[Fact]: ...
def census(
    game: Game, position: Position, memory: int, stop: Flag
) -> tuple[int, int | None, int | None, int, int | None] | None:
    """Positions, canonical trees, reduced trees, shortest and longest game; None where play can be endless.

    Returns None if stopped.
    """

def retrograde(game: Game, position: Position, memory: int, stop: Flag) -> bytes | None:
    """Solves `choice`: a packed fact for each position in reach, with `wins` 1 (win), 2 (loss) or 4 (draw).

    Returns None if stopped.
    """

def version() -> str:
    """A digest of the core's sources, for workers' handshake."""
