"""A worker's part in building a proof: the prover's trimmer and its two solvers, behind the wire protocol."""

import math

from sprouts.cluster.common.protocol import (
    Fields,
    Lease,
    Plan,
    ProofUpdate,
    Report,
    Support,
    Supported,
    Task,
    decode_update,
)
from sprouts.solver_core import KEPT, MIN_MEMORY, Flag, Game, LimitError, Solver, _checker, _prover, marked, sort_out

# Shares of a worker's memory: for the kept proofs and its own searches, and for the store's indexed facts. The rest
# holds the proof as it grows.
OWN_SHARE, GUIDE_SHARE = 0.3, 0.1


class Solvers:
    """The two solvers that answer the prover's questions: see `prover/oracle.hpp`."""

    def __init__(self, plan: Plan, threads: int, memory: int, weights: bytes | None) -> None:
        game, options = Game(plan.game, plan.misere), {"proof_work": math.inf}
        self.own, self.guide = (
            Solver(game, max(MIN_MEMORY, int(memory * share)), threads, 0, options, weights)
            for share in (OWN_SHARE, GUIDE_SHARE)
        )
        self.oracle = _prover.Oracle(game, self.own, self.guide, bool(plan.rewrites))
        self.rules = _checker.Rules(plan.game, plan.misere, plan.tree_size, plan.sum_depth)
        self.rewrites = [_checker.Rewrite(*rewrite) for rewrite in plan.rewrites]
        self.room = int(memory * (1 - OWN_SHARE - GUIDE_SHARE))


class Trimmer:
    """Supports a proof's entries. Facts marked as kept go to the oracle's own solver, and the others to the guide."""

    def __init__(self, plan: Plan, threads: int, memory: int, weights: bytes | None) -> None:
        self._solvers = solvers = Solvers(plan, threads, memory, weights)
        self._trimmer = _prover.Trimmer(solvers.rules, solvers.rewrites, solvers.oracle, threads, solvers.room)
        self._updates_applied = 0

    def work(self, lease: Lease, task: Task, stop: Flag) -> Report:
        own, guide, oracle = self._solvers.own, self._solvers.guide, self._solvers.oracle
        self._learn(lease.batch)
        # A worker that was late and has joined again is told everything a second time.
        for update in map(decode_update, task.updates[self._updates_applied - task.first_update :]):
            self._trimmer.share(update.entries)
            self._learn(update.batch)
            self._updates_applied += 1
        try:
            finished, found, rewrites = self._trimmer.support(
                task.numbers, lease.budget, lease.seconds, task.patience, task.has_guide, stop
            )
        except _prover.FalseAnswer as error:
            return Report(lease.id, 0, (), support=Support(false_answer=str(error)))
        except _checker.Refusal as error:
            raise LimitError(str(error)) from error
        support = Support(
            ProofUpdate(found, marked(own.drain(), KEPT) + guide.drain()),
            [Supported(number, *fields_of(statement)) for number, statement in finished if statement],
            [number for number, statement in finished if not statement],
            [(rewrite.left, rewrite.right, rewrite.heap) for rewrite in rewrites],
            oracle.wants_guide,
        )
        return Report(lease.id, oracle.expansions, (), support=support)

    def _learn(self, batch: bytes) -> None:
        kept, others, _ = sort_out(batch)
        self._solvers.own.learn(kept)
        self._solvers.guide.learn(others)


def fields_of(statement: _checker.Statement) -> Fields:
    return statement.position, statement.trees, statement.value, statement.denied, statement.hints, statement.move
