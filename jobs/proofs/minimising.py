"""`export --minimise`: runs the prover's minimiser, and keeps its best proof in the journal."""

import logging
import time
from collections.abc import Sequence
from functools import partial

from sprouts.cluster.workers.trimmer import Solvers
from sprouts.jobs.common.stopping import call_stoppably
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.proofs.building import Building
from sprouts.solver_core import LimitError, _checker, _prover
from sprouts.solver_core._checker import Statement, Statements

# The best proof so far is saved this often.
ROUND_SECONDS = 30.0

log = logging.getLogger(__name__)


def shrink(building: Building, claims: Sequence[Statement], facts: Statements, watch: Watch, deadline: float) -> bool:
    """Whether it has found a smaller proof by the deadline. If so, `building` has been restarted with its facts."""
    # Its searches are too short to share between threads.
    solvers, first_size = Solvers(building.plan, 1, max(0, watch.memory - facts.bytes), building.weights), len(facts)
    minimiser, size, may_gain = None, first_size, True

    def keep_going() -> bool:
        watch.step("minimising", minimiser.least if minimiser else size, first_size)
        return True

    while may_gain and (seconds := min(ROUND_SECONDS, deadline - time.monotonic())) > 0:
        minimiser = minimiser or _prover.Minimiser(
            solvers.rules, solvers.rewrites, solvers.oracle, Statements(claims), facts, solvers.room
        )
        is_full = False
        try:
            may_gain = call_stoppably(partial(minimiser.improve, seconds), keep_going)
        except MemoryError:
            is_full = True
        except (LimitError, _checker.Refusal) as error:
            log.warning("minimising ends here: %s", error)
            may_gain = False
        finally:
            if minimiser.least < size:
                size = minimiser.least
                building.restart(minimiser.best())
        solvers.own.drain()
        if is_full:
            # It forgets the moves that it has seen, and goes on from the best proof, if that is a new one.
            if size == len(facts):
                log.warning("minimising ends here: it needs a higher --memory")
                break
            facts = Statements(Statement(text, trees, value) for _, text, trees, value, _ in minimiser.best())
            minimiser = None
    return size < first_size
