"""The proof builder. It asks an oracle for values, and trusts it only as far as the checker will."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

from ._checker import Rewrite, Rules, Statement

# Positions, and what their values would have to xor to.
Candidate: TypeAlias = tuple[list[str], int]

class FalseAnswer(RuntimeError):
    """The oracle's answers contradict the rules."""

class Oracle(Protocol):
    """Each of the builder's threads calls it."""

    def value(self, position: str, /) -> int: ...
    def hardest(self, couple: Candidate, /) -> int:
        """The place of the one position whose value will not be asked for. They come cheapest to prove first."""
    def choose(self, couple: Candidate, candidate_at: Callable[[int], Candidate], count: int, /) -> int:
        """The place of a true candidate, or -1. They are the options of a couple, cheapest to prove first.

        Few are looked at, so each is spelt only when `candidate_at` is called, which must be before this returns.
        """

class Builder:
    """`work` and `prune` release the GIL, and raise MemoryError past `memory`."""

    def __init__(self, rules: Rules, rewrites: Sequence[Rewrite], claims: Sequence[Statement], memory: int) -> None: ...
    def work(self, oracle: Oracle, thread: int) -> None:
        """Add facts until none lacks support. Threads count from 0; later ones leave early if memory runs short."""
    def prune(self) -> list[Statement]:
        """Once all `work` has returned: the facts, less any that it finds needless, with hints, smallest first."""
    def rewrites(self) -> list[Rewrite]:
        """After `prune`: those that the facts may need."""
    def stop(self) -> None:
        """Make running calls raise RuntimeError. It must follow a failure of `work`, for which others would wait."""
    @property
    def size(self) -> int:
        """The claims and facts so far."""
    @property
    def finished(self) -> int:
        """How many of them have their support."""
    @property
    def tried(self) -> int:
        """How many of them this round of pruning has dealt with."""
