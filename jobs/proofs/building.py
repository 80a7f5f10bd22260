"""Builds a proof from its claims down, by leasing its open entries to workers and noting what they find in a journal.

An entry is a claim or a fact. A worker *supports* one by finding the facts that it needs, and those that are new become
open entries in their turn. Every worker hears of every entry, so that it can use that fact and not ask for another.
"""

import heapq
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from enum import IntEnum

import msgspec

from sprouts.cluster.common.errors import ClusterError, HeadLost
from sprouts.cluster.common.protocol import (
    MOST_COUNT,
    Hello,
    Lease,
    Plan,
    ProofEntry,
    ProofUpdate,
    Report,
    Setup,
    Support,
    Supported,
    Task,
    decode_update,
)
from sprouts.cluster.coordinator.events import Joined, Lost, Reported, WorkerEvent
from sprouts.cluster.store import FactTable, Feed
from sprouts.cluster.workers.scheduler import Scheduler, Tasks
from sprouts.cluster.workers.trimmer import GUIDE_SHARE, OWN_SHARE
from sprouts.jobs.common.errors import ProofError, StoppedError
from sprouts.jobs.common.settings import Resources
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.formats.proof_file import TOO_LARGE, Grounds
from sprouts.jobs.proofs.journal import Frame, Kind, ProofJournal
from sprouts.jobs.solving.run import open_pool
from sprouts.solver_core import LimitError
from sprouts.solver_core._checker import Rewrite, Statement, Statements

# A search of its own gives a smaller proof than the store, whose facts lean on those of other targets. So that is tried
# first, for this many expansions.
FRESH_BUDGET = 10_000
# The expansions that a node gets before the store's indexed facts are asked.
UNAIDED_BUDGET = 50_000
# A lease has this many entries for each thread, and more in a cluster of over this many workers.
ENTRIES_PER_THREAD, MOST_WORKERS_ON_SHORT_LEASES = 64, 8
# A lease that is held up by searches ends after this long, which saves what they have found.
LEASE_SECONDS = 2.0
MOST_UPDATE_BYTES = 4 << 20

log = logging.getLogger(__name__)


class Need(IntEnum):
    """How much of the store the workers are given."""

    NOTHING = 0
    KEPT_PROOFS = 1
    ALL = 2


@dataclass
class _Member:
    hello: Hello
    kept: Feed | None
    guide: Feed | None
    updates_sent: int = 0
    # Its entries, each as its place in the heap of open ones. Those that it leaves unfinished stay with it, since its
    # table has their searches.
    held: list[tuple[int, int]] = field(default_factory=list)


class Building:
    """`claims` are the first entries. `on_claim` is given each one's answer, also those from an earlier sitting."""

    def __init__(
        self,
        plan: Plan,
        claims: Sequence[ProofEntry],
        journal: ProofJournal,
        watch: Watch,
        on_claim: Callable[[Supported], None] = lambda _: None,
        weights: bytes | None = None,
    ) -> None:
        self.plan, self.journal, self.weights = plan, journal, weights
        self._claims, self._watch, self._on_claim = claims, watch, on_claim
        self._table: FactTable | None = None
        self._members: dict[int, _Member] = {}
        if not journal.frames:
            self.restart([])

    def restart(self, facts: Sequence[ProofEntry]) -> None:
        """Begins the proof again, with these facts."""
        self.journal.append(Kind.RESTART, msgspec.msgpack.encode(ProofUpdate([*self._claims, *facts])))

    def run(self, resources: Resources, table: FactTable | None) -> None:
        """Supports every entry. Raises StoppedError if the watch does, once the work is in the journal."""
        self._replay()
        if self._done == len(self._is_done):
            return
        self._members, self._table = {}, table
        run_tasks(Tasks(self._is_built, self._lease, self._handle), self.plan, resources, self.weights)

    def proof(self) -> tuple[list[Statement], Grounds]:
        """After `run`: the claims, and what they rest on."""
        claims: dict[int, Statement] = {}
        facts = Statements()
        rewrites: set[tuple[str, str, int]] = set()
        for support in self._supports():
            rewrites.update(support.rewrites)
            for number, *fields in support.supported:
                statement = Statement(*fields)  # type: ignore[arg-type]
                if number < len(self._claims):
                    claims[number] = statement
                else:
                    facts.append(statement)
            if facts.bytes > self._watch.memory:
                raise LimitError(TOO_LARGE)
        return [claims[number] for number in sorted(claims)], Grounds([Rewrite(*r) for r in sorted(rewrites)], facts)

    def _supports(self) -> Iterator[Support]:
        for done, frame in enumerate(self.journal.frames):
            self._watch.step("reading", done, len(self.journal.frames))
            if frame.kind == Kind.SUPPORT:
                yield msgspec.msgpack.decode(self.journal.read(frame), type=Support)

    def _replay(self) -> None:
        self._updates: list[Frame] = []
        # The largest entry comes first, so that the facts that it needs are there for the smaller ones to use.
        self._open: list[tuple[int, int]] = []
        self._is_done, self._done = bytearray(), 0
        self._need, self.expansions = self.journal.last_number(Kind.NEED), 0
        for frame in self.journal.frames:
            self._watch.step("reading", 0, len(self._is_done))
            if frame.kind in (Kind.RESTART, Kind.UPDATE):
                self._note_update(frame, decode_update(self.journal.read(frame)))
        for support in self._supports():
            self._note_support(support)

    def _note_update(self, frame: Frame, update: ProofUpdate) -> None:
        self._updates.append(frame)
        for *_, lives in update.entries:
            heapq.heappush(self._open, (-lives, len(self._is_done)))
            self._is_done.append(False)

    def _note_support(self, support: Support) -> None:
        for number in (*(each.number for each in support.supported), *support.repeats):
            self._is_done[number] = True
            self._done += 1
        for each in support.supported:
            if each.number < len(self._claims):
                self._on_claim(each)

    def _is_built(self) -> bool:
        self._watch.step("building", self._done, len(self._is_done))
        return self._done == len(self._is_done)

    def _handle(self, event: WorkerEvent) -> None:
        match event:
            case Joined(worker, hello):
                kept = self._feed(hello.memory * OWN_SHARE, proofs=True)
                guide = self._feed(hello.memory * GUIDE_SHARE, proofs=False)
                self._members[worker] = _Member(hello, kept, guide)
            case Lost(worker):
                for place in self._members.pop(worker).held:
                    heapq.heappush(self._open, place)
            case Reported(_, report):
                self._take(report)

    def _feed(self, memory: float, proofs: bool) -> Feed | None:
        if self._table is None:
            return None
        feed = Feed(self._table, int(memory), skip_new=False, proofs=proofs, facts=not proofs)
        feed.aim(self.plan.lives)
        return feed

    def _take(self, report: Report) -> None:
        if (support := report.support) is None:
            raise ClusterError("a worker answered a task with no support")
        if support.false_answer:
            raise ProofError(f"the store or the solver has a false value: {support.false_answer}")
        # New facts go first, since the statements are of no use without them.
        if support.update != ProofUpdate():
            self._note_update(self.journal.append(Kind.UPDATE, msgspec.msgpack.encode(support.update)), support.update)
        # The entries of a late worker were handed on, and may be done twice.
        fresh = Support(
            supported=[each for each in support.supported if not self._is_done[each.number]],
            repeats=[number for number in support.repeats if not self._is_done[number]],
            rewrites=support.rewrites,
        )
        if fresh.supported or fresh.repeats or fresh.rewrites:
            self.journal.append(Kind.SUPPORT, msgspec.msgpack.encode(fresh))
            self._note_support(fresh)
        self.expansions += report.expansions
        need = Need.ALL if support.wants_guide else Need.KEPT_PROOFS if self.expansions >= FRESH_BUDGET else 0
        if need > self._need:
            self._need = need
            self.journal.note_number(Kind.NEED, need)

    def _lease(self, worker: int, idle: int) -> Lease | None:
        """A worker gets entries only once it knows all that it should. None if there is nothing for it yet."""
        member, table = self._members[worker], self._table
        first, updates, size = member.updates_sent, [], 0
        while member.updates_sent < len(self._updates) and size < MOST_UPDATE_BYTES:
            updates.append(self.journal.read(self._updates[member.updates_sent]))
            member.updates_sent, size = member.updates_sent + 1, size + len(updates[-1])
        proof = member.kept.next_batch() if member.kept and self._need >= Need.KEPT_PROOFS else b""
        stored = member.guide.next_batch() if member.guide and self._need == Need.ALL else b""
        is_ready = member.updates_sent == len(self._updates) and not proof and not stored
        numbers = self._hand_out(member, idle) if is_ready else []
        if is_ready and not numbers and not updates:
            return None
        patience = UNAIDED_BUDGET if table and table.count() else None
        task = Task(None if first else self.plan, first, updates, numbers, patience, self._need == Need.ALL)
        budget = MOST_COUNT if self._need else FRESH_BUDGET - self.expansions
        return Lease(0, (), budget, LEASE_SECONDS, batch=proof + stored, task=task)

    def _hand_out(self, member: _Member, idle: int) -> list[int]:
        held = member.held = [place for place in member.held if not self._is_done[place[1]]]
        most = ENTRIES_PER_THREAD * member.hello.threads * max(1, len(self._members) // MOST_WORKERS_ON_SHORT_LEASES)
        # Only the first can have been held up. The others may be waited for elsewhere.
        while len(held) > member.hello.threads:
            heapq.heappush(self._open, held.pop())
        most = min(most, len(held) + -(-len(self._open) // idle))
        while self._open and len(held) < most:
            if not self._is_done[(place := heapq.heappop(self._open))[1]]:
                held.append(place)
        return [number for _, number in held]


def run_tasks(tasks: Tasks, plan: Plan, resources: Resources, weights: bytes | None) -> None:
    """Raises StoppedError if the tasks do, once they have the workers' last reports; or if Ray's head is lost."""
    setup = Setup(plan.game, plan.misere, 0, resources.threads, resources.memory)
    with closing(Scheduler(lambda: open_pool(setup, resources, weights))) as scheduler:
        try:
            scheduler.run(tasks)
        except HeadLost as error:
            log.warning("%s", error)
            raise StoppedError from error
        except MemoryError as error:
            raise LimitError(TOO_LARGE) from error
        except StoppedError:
            scheduler.call_back(tasks.take)
            raise
