"""
The proof builder. It asks the solver for values, and the checker has the last word.
"""

from collections.abc import Callable, Sequence

import sprouts.solver_core._checker
import sprouts.solver_core._core


class FalseAnswer(RuntimeError):
    """The solver's answers contradict the rules."""

class Oracle:
    """Two solvers, as prover/oracle.hpp describes them."""

    def __init__(self, game: sprouts.solver_core._core.Game, own: sprouts.solver_core._core.Solver, guide: sprouts.solver_core._core.Solver, rewriting: bool) -> None: ...

    @property
    def expansions(self) -> int:
        """The expansions of the last round."""

    @property
    def wants_guide(self) -> bool:
        """Whether the last round ended for lack of the guide."""

class Trimmer:
    """
    An entry is its kind (see prover/ledger.hpp), position, trees, value and lives.
    """

    def __init__(self, rules: sprouts.solver_core._checker.Rules, rewrites: Sequence[sprouts.solver_core._checker.Rewrite], oracle: Oracle, threads: int, memory: int) -> None: ...

    def share(self, entries: Sequence[tuple[int, str, Sequence[str], int, int]]) -> None:
        """Appends entries to the proof. They are numbered from 0."""

    def support(self, numbers: Sequence[int], budget: int, seconds: float, patience: int | None, has_guide: bool, stop: object) -> tuple[list[tuple[int, sprouts.solver_core._checker.Statement | None]], list[tuple[int, str, list[str], int, int]], list[sprouts.solver_core._checker.Rewrite]]:
        """
        One round, which ends early after `budget` expansions or `seconds`. Gives the entries that it finished,
        each with its statement or None if it is a repeat; the new entries that they need, which must be shared;
        and more rewrites that they use. Raises MemoryError past `memory`.
        """

class Minimiser:
    """Looks for fewer facts that prove the same claims."""

    def __init__(self, rules: sprouts.solver_core._checker.Rules, rewrites: Sequence[sprouts.solver_core._checker.Rewrite], oracle: Oracle, claims: sprouts.solver_core._checker.Statements, facts: sprouts.solver_core._checker.Statements, memory: int) -> None: ...

    def improve(self, seconds: float, stop: object) -> bool:
        """
        Works for this long. False once there seems to be no more to gain. Raises MemoryError past `memory`.
        """

    @property
    def least(self) -> int:
        """The size of the smallest proof so far. Any thread may ask."""

    def best(self) -> list[tuple[int, str, list[str], int, int]]:
        """
        The entries of the smallest proof, if that is smaller than the one given.
        """

def citations(rules: sprouts.solver_core._checker.Rules, rewrites: Sequence[sprouts.solver_core._checker.Rewrite], facts: sprouts.solver_core._checker.Statements, claims: sprouts.solver_core._checker.Statements, on_step: Callable[[], None]) -> list[set[int]]:
    """
    For each fact and then each claim of a proof that the trimmer built: the numbers of the facts that it
    uses. `on_step` is called often, and may raise to end the work.
    """
