"""
Turns proofs into certificates. It uses the checker, and nothing of the solver.
"""

from collections.abc import Callable, Sequence

import sprouts.solver_core._checker


def certify(rules: sprouts.solver_core._checker.Rules, rewrites: Sequence[sprouts.solver_core._checker.Rewrite], facts: sprouts.solver_core._checker.Statements, claims: sprouts.solver_core._checker.Statements, memory: int, write: Callable[[bytes], None], report: Callable[[int], None]) -> bool:
    """
    Hands the certificate of a proof of Sprouts to `write`, a piece at a time.

    False, with the text unfinished, if the checker would not accept the proof. `report` is called many times a
    second with the number of facts done. Either may raise to end the work. Raises MemoryError past `memory`.
    """
