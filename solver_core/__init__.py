"""The game and the search on one machine. Internal: `_core.pyi` documents it, and `sprouts.jobs` is the public API."""

from typing import TypeAlias

from ._core import (
    KEY_VERSION,
    MAX_HEAP,
    MIN_MEMORY,
    ConflictError,
    Curve,
    Flag,
    Game,
    LimitError,
    NotationError,
    Position,
    Solver,
    census,
    pack_facts,
    retrograde,
    unpack_facts,
    version,
)

# The stub's aliases, which the compiled module does not have at run time.
Node: TypeAlias = tuple[bytes, bytes]
Sum: TypeAlias = tuple[list[Node], int]
Fact: TypeAlias = tuple[bytes, bytes, int, int]

__all__ = [
    "KEY_VERSION",
    "MAX_HEAP",
    "MIN_MEMORY",
    "ConflictError",
    "Curve",
    "Fact",
    "Flag",
    "Game",
    "LimitError",
    "Node",
    "NotationError",
    "Position",
    "Solver",
    "Sum",
    "census",
    "pack_facts",
    "retrograde",
    "unpack_facts",
    "version",
]
