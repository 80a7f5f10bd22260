"""The driver gives the coordinator its clock and its I/O: it carries out commands against a pool and the store."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from msgspec.structs import replace

from sprouts.cluster.attempt import Attempt
from sprouts.cluster.common.errors import ClusterError, HeadLost
from sprouts.cluster.common.protocol import Lease
from sprouts.cluster.coordinator import events
from sprouts.cluster.coordinator.coordinator import Coordinator
from sprouts.cluster.coordinator.outline import Branch
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.coordinator.pursuit import Pursuit
from sprouts.cluster.coordinator.steering import Wish
from sprouts.cluster.store import FactTable, Feed
from sprouts.cluster.store.files.checkpoint import Checkpoint
from sprouts.cluster.store.outlines import SavedOutline
from sprouts.cluster.store.throttle import Throttle
from sprouts.cluster.workers.checkpointing import Checkpointing, Member
from sprouts.cluster.workers.pool import Pool
from sprouts.cluster.workers.relay import Relay
from sprouts.cluster.workers.scheduler import Scheduler
from sprouts.cluster.workers.trainer import Trained
from sprouts.solver_core import Fact, Game, Node, masks, pack_facts, sort_out

# With several workers, leases are short. So we commit once this many facts wait, or workers would idle meanwhile.
SHORT_COMMIT_FACTS = 512
OUTLINE_SECONDS = 2.0
# How many batches of the coordinator's own facts are held for each worker. A target makes a few.
RELAYED_BATCHES = 256

log = logging.getLogger(__name__)


@dataclass
class _Open:
    """An attempt that has begun, and what the store has of its search."""

    attempt: Attempt
    pursuit: Pursuit
    began: float
    outline: SavedOutline[Branch]


class Driver:
    """Solves targets on one pool of workers, which start when the first target needs a search."""

    def __init__(
        self,
        game: Game,
        table: FactTable,
        open_pool: Callable[[], Pool],
        policy: Policy | None = None,
        check_stop: Callable[[], None] = lambda: None,
        clock: Callable[[], float] = time.monotonic,
        run: int = 1,
    ) -> None:
        self.members: dict[int, Member] = {}
        self.expansions = self.reports = 0
        # The most workers, threads and memory that the run has had at once.
        self.most: Sequence[int] = (0, 0, 0)
        # The leading target's outline, as it was last saved.
        self.outline: Sequence[Branch] = ()
        # The largest batch of kept values that any report has had, with its worker's host. The caller may empty it.
        self.sample = ("", b"")
        # The workers have been let go, so nothing more can be solved.
        self.halted = False
        self._game, self._table, self._check_stop = game, table, check_stop
        self._wall_clock, self._coordinator = clock, Coordinator(policy or Policy(), self._recall)
        self._scheduler = Scheduler(open_pool)
        self.checkpoint = Checkpoint(table, run)
        self._checkpointing = Checkpointing(self.checkpoint, self.members, clock)
        self._open: dict[int, _Open] = {}
        self._numbers = count()
        # The oldest open target, or else the last to end.
        self._leading: _Open | None = None
        self._wishes: Sequence[Wish] = ()
        self._own_facts = Relay[bytes](RELAYED_BATCHES)
        self._throttle = Throttle()
        self._startup_seconds = self._next_save = self._worker_seconds = 0.0
        self._saved_reports = 0
        self._has_own = self.checkpoint.exists

    @property
    def trained(self) -> Trained | None:
        return self._scheduler.pool.trained if self._scheduler.pool else None

    @property
    def cpu_seconds(self) -> float:
        return self._worker_seconds + (self._scheduler.pool.learner_seconds if self._scheduler.pool else 0)

    def solve(self, attempts: Iterator[Attempt], keep_going: Callable[[], bool]) -> Iterator[Attempt]:
        """Takes each attempt when there is room for it, and gives it back when it ends.

        `keep_going` is called about ten times a second while workers search, and is the caller's chance to save. If it
        says no, or Ray's head is lost, the driver is `halted` and the open attempts end.
        """
        while self._open or not self.halted:
            if ended := [number for number in self._open if self.halted or self._coordinator.has_ended(number)]:
                yield self._end(ended[0])
            elif self._coordinator.has_room and (attempt := next(attempts, None)):
                self._begin(attempt)
            elif not self._open:
                return
            elif not keep_going() or not self._search():
                self._halt()

    def steer(self, wishes: Sequence[Wish]) -> None:
        """Steers the open targets and later ones. May be called from `keep_going`."""
        self._wishes = wishes
        for number in self._open:
            self._tell(events.Steer(number, wishes))

    def moves_settled(self) -> tuple[int, int]:
        return self._leading.pursuit.goal.moves_settled() if self._leading else (0, 0)

    def close(self) -> None:
        used = sum(member.expansions > 0 for member in self.members.values())
        if 0 < used < len(self.members) and not self.halted:
            log.warning("the job was too small for %d workers, and used %d", len(self.members), used)
        self._scheduler.close()

    def _clock(self) -> float:
        return self._wall_clock() - self._startup_seconds

    def _begin(self, attempt: Attempt) -> None:
        began, text = self._clock(), attempt.position.text
        outline = saved_outline(self._table, text)
        pursuit = Pursuit(self._game, attempt.position, attempt.want_nimber, outline.rows, self._check_stop)
        pursuit.steer(self._wishes)
        number = next(self._numbers)
        self._open[number] = _Open(attempt, pursuit, began, outline)
        self._follow_leader()
        for member in self.members.values():
            self._aim(member)
        self._tell(events.Begin(number, pursuit))

    def _end(self, number: int) -> Attempt:
        self._save_outline(number)
        ending = self._open.pop(number)
        attempt, goal = ending.attempt, ending.pursuit.goal
        self._tell(events.Forget(number))
        self._follow_leader()
        attempt.answer, attempt.seconds = goal.answer(), self._clock() - ending.began
        return attempt

    def _follow_leader(self) -> None:
        if (oldest := next(iter(self._open.values()), self._leading)) and oldest is not self._leading:
            self._leading, self.outline = oldest, [branch._replace(workers=()) for branch in oldest.outline.rows]
            self._next_save = self._clock() + OUTLINE_SECONDS

    def _aim(self, member: Member, is_late: bool = False) -> None:
        member.feed.aim(max(each.attempt.position.lives for each in self._open.values()))
        is_resumed = any(each.pursuit.is_resumed for each in self._open.values())
        if is_late or is_resumed or self._has_own:
            member.feed.restore(self.checkpoint.slices())

    def _search(self) -> bool:
        """Deals with what the workers have sent, and with the clock. False if Ray's head is lost."""
        try:
            self._poll()
        except HeadLost as error:
            log.warning("%s", error)
            return False
        for number, each in self._open.items():
            if self._clock() >= each.began + each.attempt.limit and not each.pursuit.halted:
                self._tell(events.Halt(number))
        if self._clock() >= self._next_save and self.reports > self._saved_reports:
            for number in self._open:
                self._save_outline(number)
            self._next_save, self._saved_reports = self._clock() + OUTLINE_SECONDS, self.reports
        return True

    def _save_outline(self, number: int) -> None:
        each = self._open[number]
        rows = [] if each.pursuit.goal.complete else self._coordinator.outline(number)
        each.outline.save(rows)
        if each is self._leading:
            self.outline = rows

    def _halt(self) -> None:
        """Collect what the workers can still send."""
        self.halted = True
        for number in self._open:
            self._tell(events.Halt(number))
        self._scheduler.call_back(self._take)
        with suppress(ClusterError):
            self._checkpointing.renew_all(self._scheduler, self._take)

    def _poll(self) -> None:
        began = self._wall_clock()
        happened = self._scheduler.poll()
        if not self.members:
            self._startup_seconds += self._wall_clock() - began
        self._take(*happened)

    def _take(self, *happened: events.WorkerEvent) -> None:
        unstored = [found for event in happened if (found := self._note(event))]
        self._tell(*happened)
        # Storing comes last, when the workers already have their next leases.
        for event, facts, entries in unstored:
            if indexed := self._throttle.store(facts, event.report.expansions, self._table):
                self._tell(events.Stored(indexed))
            if len(self.members) > 1 and self._table.waiting >= SHORT_COMMIT_FACTS:
                self._table.commit()
            if event.lease and event.lease.slice:
                self._checkpointing.save(event.lease.slice.number, entries)
        for each in self._open.values():
            each.attempt.expansions = each.pursuit.expansions

    def _note(self, event: events.WorkerEvent) -> tuple[events.Reported, bytes, bytes] | None:
        """Gives a report, with the facts and the slice that are still to be stored."""
        match event:
            case events.Joined(worker, hello):
                self.members[worker] = Member(hello, Feed(self._table, hello.memory, skip_new=not self.expansions))
                self._aim(self.members[worker], is_late=self.expansions > 0)
                self._throttle.threads += hello.threads
                self._own_facts.join(worker)
                memory = sum(each.hello.memory for each in self.members.values())
                self.most = list(map(max, self.most, (len(self.members), self._throttle.threads, memory)))
            case events.Lost(worker):
                self._throttle.threads -= self.members.pop(worker).hello.threads
                self._own_facts.leave(worker)
            case events.Reported(worker, report):
                member, (kept, facts, entries) = self.members[worker], sort_out(report.batch)
                member.expansions += report.expansions
                member.memory, member.evictions = report.memory, report.evictions
                self.reports, self.expansions = self.reports + 1, self.expansions + report.expansions
                self._worker_seconds += report.cpu_seconds
                # The coordinator is about to store the results that rest on these.
                self._table.proofs.add(kept)
                self.sample = (member.hello.host, kept) if len(kept) > len(self.sample[1]) else self.sample
                return event, facts, entries
        return None

    def _recall(self, nodes: list[Node]) -> list[Fact]:
        if facts := self._table.look_up(nodes):
            self._own_facts.append(pack_facts(facts))
        return facts

    def _tell(self, *happened: events.Event) -> None:
        for command in self._coordinator.handle(*happened):
            match command:
                case events.Keep(kept):
                    self._table.add(kept)
                    self._own_facts.append(pack_facts(list(kept)))
                    self._table.proofs.add(pack_facts([fact for fact in kept if masks.value_of(fact.wins) is not None]))
                case events.Grant(worker, lease) if worker in self.members:
                    self._scheduler.send(worker, self._with_facts(worker, lease))
                case events.Cancel(worker, lease_id) if self._scheduler.pool and worker in self.members:
                    self._scheduler.pool.cancel(worker, lease_id)

    def _with_facts(self, worker: int, lease: Lease) -> Lease:
        member, batch = self.members[worker], b"".join(self._own_facts.read(worker))
        if lease.couples and not member.feed.done:
            self._table.commit()  # otherwise what the feed reads would depend on when the run last saved
            batch += member.feed.next_batch()
        if member.feed.is_restoring:
            lease = replace(lease, couples=())
        elif not member.feed.done:
            budget = min(lease.budget, member.feed.budget * member.hello.threads)
            lease = replace(lease, budget=budget, walk_moves=min(lease.walk_moves, member.feed.budget))
        lease = replace(lease, min_work=self._throttle.least_stored_work, kept_work=self._throttle.least_kept_work)
        return replace(lease, batch=batch, slice=self._checkpointing.slice_if_due(member))


def saved_outline(table: FactTable, position: str) -> SavedOutline[Branch]:
    return SavedOutline(table.store, table.rules, position, Branch)
