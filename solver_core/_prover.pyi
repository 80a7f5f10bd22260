"""The proof builder. It asks an oracle for values, and trusts it only as far as the checker will."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

from ._checker import Rules, Statement

# Positions, and what their values would have to xor to.
Candidate: TypeAlias = tuple[list[str], int]

class FalseAnswer(RuntimeError):
    """The oracle's answers contradict the rules."""

class Oracle(Protocol):
    def value(self, position: str, /) -> int: ...
    def choose(self, couple: Candidate, candidates: list[Candidate], costs: list[float], /) -> int:
        """The place of a true candidate, or -1. They are the options of a couple, cheapest to prove first."""
    def report(self, finished: int, facts: int, /) -> None:
        """Called often. It may raise to end the work."""

def prove(rules: Rules, claims: Sequence[Statement], oracle: Oracle, memory: int) -> list[Statement]:
    """The facts that prove the claims, with hints, smallest first. Raises MemoryError past `memory`."""
