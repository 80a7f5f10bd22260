"""A worker's part in checking a proof: it gathers the statements, and has the checker accept a share of them."""

from contextlib import suppress

from sprouts.cluster.common.protocol import Check, Verdict
from sprouts.solver_core import Flag, _checker
from sprouts.solver_core._checker import Statement, Statements


class _Cancelled(Exception):
    pass


class ShareChecker:
    def __init__(self, threads: int, memory: int) -> None:
        self._threads, self._memory = threads, memory
        self._facts, self._claims = Statements(), Statements()

    def work(self, check: Check, stop: Flag) -> Verdict | None:
        """None if no share was checked."""
        # A worker that was late and has joined again is told everything a second time.
        for fields in check.statements[len(self._facts) + len(self._claims) - check.first :]:
            (self._facts if len(self._facts) < check.facts else self._claims).append(Statement(*fields))
        if check.share is None:
            return None

        def on_step(_: int) -> None:
            if stop.is_set():
                raise _Cancelled

        plan, limits = check.plan, (self._threads, self._memory, on_step)
        rules = _checker.Rules(plan.game, plan.misere, plan.tree_size, plan.sum_depth)
        rewrites = [_checker.Rewrite(*rule) for rule in plan.rewrites]
        with suppress(_Cancelled):
            fault = _checker.check(rules, rewrites, self._facts, self._claims, *limits, *check.share)
            return Verdict(check.share, (fault.statement, fault.cause, fault.malformed) if fault else None)
        return None
