"""Checks a proof on workers. Each is sent all of it, and checks a share of its facts."""

import math
from collections import Counter
from collections.abc import Sequence

from sprouts.cluster.common.protocol import Check, Fault, Lease, Plan, Share
from sprouts.cluster.coordinator.events import Joined, Lost, Reported, WorkerEvent
from sprouts.cluster.workers.scheduler import Tasks
from sprouts.cluster.workers.trimmer import fields_of
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.formats.proof_file import Grounds, Setting
from sprouts.jobs.proofs.building import run_tasks
from sprouts.solver_core._checker import Statement

STATEMENTS_PER_LEASE = 20_000


def first_fault_on_workers(
    setting: Setting, grounds: Grounds, claims: Sequence[Statement], watch: Watch, numbers: range
) -> Fault | None:
    plan = Plan(*setting, 0, [(rewrite.left, rewrite.right, rewrite.heap) for rewrite in grounds.rewrites])
    check = _SharedCheck(plan, grounds, claims, watch, numbers)
    run_tasks(Tasks(check.is_done, check.lease_for, check.take), plan, watch.resources, weights=b"")
    return min(filter(None, check.verdicts.values()), default=None)


class _SharedCheck:
    """Each share reads every fact, so there is just one for each worker that is there at the start.

    A share has no deadline. Instead, a worker with nothing left to do repeats an unfinished one.
    """

    def __init__(self, plan: Plan, grounds: Grounds, claims: Sequence[Statement], watch: Watch, numbers: range) -> None:
        self.verdicts: dict[Share, Fault | None] = {}
        self._plan, self._facts, self._claims, self._watch, self._numbers = plan, grounds.facts, claims, watch, numbers
        self._sent: dict[int, int] = {}
        self._handed_out = Counter[Share]()

    def is_done(self) -> bool:
        self._watch.step("checking", sum(len(range(*share)) for share in self.verdicts), len(self._numbers))
        return bool(self._handed_out) and self.verdicts.keys() == self._handed_out.keys()

    def lease_for(self, worker: int, idle: int) -> Lease | None:
        facts, claims, first = self._facts, self._claims, self._sent[worker]
        end = self._sent[worker] = min(first + STATEMENTS_PER_LEASE, len(facts) + len(claims))
        fields = [fields_of(facts[at] if at < len(facts) else claims[at - len(facts)]) for at in range(first, end)]
        share = self._next_share() if end == len(facts) + len(claims) else None
        return Lease(0, seconds=math.inf if share else 0, check=Check(self._plan, len(facts), first, fields, share))

    def take(self, event: WorkerEvent) -> None:
        match event:
            case Joined(worker):
                self._sent[worker] = 0
            case Lost(worker):
                del self._sent[worker]
            case Reported(_, report) if report.verdict and report.verdict.share in self._handed_out:
                self.verdicts[report.verdict.share] = report.verdict.fault

    def _next_share(self) -> Share:
        if not self._handed_out:
            parts = (self._numbers[part :: len(self._sent)] for part in range(len(self._sent)))
            self._handed_out.update({(part.start, part.stop, part.step): 0 for part in parts})
        share = min((each for each in self._handed_out if each not in self.verdicts), key=self._handed_out.__getitem__)
        self._handed_out[share] += 1
        return share
