"""The game and the search on one machine. Internal: `sprouts.jobs` is the public API.

The compiled core, which `bindings/` documents, is loaded when one of its names is first used. So a process that only
checks proofs never loads it.
"""

import importlib
from typing import TYPE_CHECKING

from sprouts.solver_core.records import MIN_MEMORY, ConflictError, Fact, Flag, LimitError, Node, NotationError, Sum

if TYPE_CHECKING:
    from sprouts.solver_core._core import (
        BORROWED,
        KEPT,
        KEY_VERSION,
        MAX_HEAP,
        Curve,
        Game,
        Learner,
        Position,
        Solver,
        batches_by_work,
        census,
        cheaper_facts,
        check_batch,
        check_network,
        costliest_of,
        default_options,
        marked,
        pack_facts,
        retrograde,
        sort_out,
        tree_digests,
        unpack_facts,
        version,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        globals()[name] = getattr(importlib.import_module(f"{__name__}._core"), name)
        return globals()[name]


__all__ = [
    "BORROWED",
    "KEPT",
    "KEY_VERSION",
    "MAX_HEAP",
    "MIN_MEMORY",
    "ConflictError",
    "Curve",
    "Fact",
    "Flag",
    "Game",
    "Learner",
    "LimitError",
    "Node",
    "NotationError",
    "Position",
    "Solver",
    "Sum",
    "batches_by_work",
    "census",
    "cheaper_facts",
    "check_batch",
    "check_network",
    "costliest_of",
    "default_options",
    "marked",
    "pack_facts",
    "retrograde",
    "sort_out",
    "tree_digests",
    "unpack_facts",
    "version",
]
