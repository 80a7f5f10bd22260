"""The process that checks a sample of a run's values. See `jobs/common/audit.py`."""

import sys

from sprouts.jobs.common.audit import FOUND_FALSE
from sprouts.jobs.common.errors import LimitError, ProofError, StoppedError
from sprouts.jobs.common.settings import Resources, Rules
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.proofs.prove import check_values
from sprouts.solver_core import Game, masks, unpack_facts
from sprouts.solver_core._checker import Statement

MEMORY = 64 << 20
FIRST_GROUP = 16


def check_sample(game: str, misere: str, seconds: str) -> None:
    """The values come as a batch on standard input. Groups of them double, so that some are done in time."""
    rules, watch = Rules(game, misere == "1"), Watch(Resources(1, memory=MEMORY, time_limit=float(seconds)))
    facts, speller, size = sorted(unpack_facts(sys.stdin.buffer.read())), Game(rules.game, rules.misere), FIRST_GROUP
    try:
        while group := facts[:size]:
            statements = [Statement(speller.spell(fact.node), value=masks.first_open(fact.wins)) for fact in group]
            if (doubt := check_values(statements, rules, watch)) and doubt.is_false:
                raise ProofError(doubt.cause)
            facts, size = facts[size:], 2 * size
    except (StoppedError, LimitError):
        pass
    except ProofError as error:
        print(error, file=sys.stderr)
        sys.exit(FOUND_FALSE)
