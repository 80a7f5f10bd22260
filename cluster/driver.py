"""The driver gives the coordinator its clock and its I/O: it carries out commands against a pool and the store."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from msgspec.structs import replace

from sprouts.cluster.attempt import Attempt
from sprouts.cluster.common.errors import ClusterError, HeadLost
from sprouts.cluster.common.protocol import Hello, Lease, Report, build_id
from sprouts.cluster.coordinator import events
from sprouts.cluster.coordinator.coordinator import Coordinator
from sprouts.cluster.coordinator.outline import Branch
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.coordinator.pursuit import Pursuit
from sprouts.cluster.coordinator.steering import Wish
from sprouts.cluster.store import FactTable, Feed
from sprouts.cluster.store.outlines import BRANCHES, TABLES, SavedOutline
from sprouts.cluster.store.throttle import Throttle
from sprouts.cluster.workers.pool import Pool
from sprouts.cluster.workers.relay import Relay
from sprouts.cluster.workers.trainer import Trained
from sprouts.solver_core import Game, masks, pack_facts

POLL_SECONDS = 0.1
# How long a halted run waits for its workers' last facts.
GRACE_SECONDS = 1.5
# And then for a table.
TABLE_SECONDS = 1.0
# Leases are kept to this many expansions a thread until the worker has the stored facts, or it would prove them again.
FEEDING_BUDGET = 2_000
# With several workers, leases are short. So we commit once this many facts wait, or workers would idle meanwhile.
SHORT_COMMIT_FACTS = 512
OUTLINE_SECONDS = 2.0
# Of the coordinator's own facts, for each worker. A target makes a few batches.
RELAYED_BATCHES = 256
# A stopped run saves this much of a lone worker's table, if that is small enough to sift at once. A larger one has
# filled during a long sitting, beside which little is lost.
SAVED_TABLE_BYTES, MOST_SIFTED_BYTES = 24 << 20, 2 << 30
# A saved table is copied several times on its way. So a worker gets it only if it is no larger than these bytes and
# this share of the worker's memory.
SMALL_TABLE_BYTES, TABLE_SHARE = 8 << 20, 1 / 16

log = logging.getLogger(__name__)


@dataclass
class Member:
    """A live worker."""

    hello: Hello
    feed: Feed
    expansions: int = 0
    memory: int = 0


@dataclass
class _Open:
    """An attempt that has begun, and what the store has of its search."""

    attempt: Attempt
    pursuit: Pursuit
    began: float
    outline: SavedOutline[Branch]
    # By the build that saved it, since no other can read it.
    table: SavedOutline[tuple[str, bytes]]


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
    ) -> None:
        self.members: dict[int, Member] = {}
        self.expansions = self.reports = 0
        # The most workers, threads and memory that it has had at once.
        self.most: Sequence[int] = (0, 0, 0)
        # That of the leading target, as it was last saved.
        self.outline: Sequence[Branch] = ()
        # The workers have been let go, so nothing more can be solved.
        self.halted = False
        self._game, self._table, self._open_pool, self._check_stop = game, table, open_pool, check_stop
        self._wall_clock, self._coordinator = clock, Coordinator(policy or Policy())
        self._pool: Pool | None = None
        self._open: dict[int, _Open] = {}
        self._numbers = count()
        # The oldest open target, or else the last to end.
        self._leading: _Open | None = None
        self._wishes: Sequence[Wish] = ()
        self._own_facts = Relay[bytes](RELAYED_BATCHES)
        self._throttle = Throttle()
        self._unsent_table = b""
        self._startup_seconds = self._next_save = self._worker_seconds = 0.0
        self._saved_reports = 0

    @property
    def trained(self) -> Trained | None:
        return self._pool.trained if self._pool else None

    @property
    def cpu_seconds(self) -> float:
        return self._worker_seconds + (self._pool.learner_seconds if self._pool else 0)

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
        """For the open targets and later ones. May be called from `keep_going`."""
        self._wishes = wishes
        for number in self._open:
            self._tell(events.Steer(number, wishes))

    def moves_settled(self) -> tuple[int, int]:
        return self._leading.pursuit.goal.moves_settled() if self._leading else (0, 0)

    def close(self) -> None:
        used = sum(member.expansions > 0 for member in self.members.values())
        if 0 < used < len(self.members) and not self.halted:
            log.warning("the job was too small for %d workers, and used %d", len(self.members), used)
        if self._pool is not None:
            self._pool.close()

    def _clock(self) -> float:
        return self._wall_clock() - self._startup_seconds

    def _begin(self, attempt: Attempt) -> None:
        began, text = self._clock(), attempt.position.text
        outline = saved_outline(self._table, text)
        table = SavedOutline(self._table.store, self._table.rules, text, tuple[str, bytes], TABLES)
        pursuit = Pursuit(self._game, attempt.position, attempt.want_nimber, outline.rows, self._check_stop)
        pursuit.steer(self._wishes)
        number = next(self._numbers)
        self._open[number] = _Open(attempt, pursuit, began, outline, table)
        self._unsent_table = dict(table.rows).get(build_id(), self._unsent_table)
        self._follow_leader()
        for member in self.members.values():
            self._aim(member.feed)
        self._tell(events.Begin(number, pursuit))

    def _end(self, number: int) -> Attempt:
        self._save_outline(number)
        ending = self._open.pop(number)
        attempt, goal = ending.attempt, ending.pursuit.goal
        if goal.complete:
            ending.table.save([])
        elif self.halted and not self._open and self._coordinator.has_ended(number) and (table := self._fetch_table()):
            # It has marks for the kept proofs, so those must be stored first.
            self._table.commit()
            ending.table.save([(build_id(), table)])
        self._tell(events.Forget(number))
        self._follow_leader()
        attempt.answer, attempt.seconds = goal.answer(), self._clock() - ending.began
        return attempt

    def _follow_leader(self) -> None:
        if (oldest := next(iter(self._open.values()), self._leading)) and oldest is not self._leading:
            self._leading, self.outline = oldest, [branch._replace(workers=()) for branch in oldest.outline.rows]
            self._next_save = self._clock() + OUTLINE_SECONDS

    def _aim(self, feed: Feed) -> None:
        feed.aim(max(each.attempt.position.lives for each in self._open.values()))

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
        if self._pool is not None:
            self._pool.wind_down()
        for number in self._open:
            self._tell(events.Halt(number))
        deadline = time.monotonic() + GRACE_SECONDS
        with suppress(ClusterError):
            while not all(map(self._coordinator.has_ended, self._open)) and time.monotonic() < deadline:
                self._poll()

    def _fetch_table(self) -> bytes:
        """That of a lone worker which has searched. Empty if it does not come in time."""
        if self._pool is None or len(self.members) != 1 or self._unsent_table:
            return b""
        [(worker, member)] = self.members.items()
        if not member.expansions or member.memory > MOST_SIFTED_BYTES:
            return b""
        deadline = time.monotonic() + TABLE_SECONDS
        self._pool.send(worker, Lease(self._coordinator.next_lease, table_bytes=SAVED_TABLE_BYTES))
        with suppress(ClusterError):
            while time.monotonic() < deadline:
                for event in self._pool.poll(POLL_SECONDS):
                    return event.report.table if isinstance(event, events.Reported) else b""
        return b""

    def _poll(self) -> None:
        began = self._wall_clock()
        self._pool = self._pool or self._open_pool()
        happened = self._pool.poll(POLL_SECONDS)
        if not self.members:
            self._startup_seconds += self._wall_clock() - began
        for event in happened:
            self._note(event)
        self._tell(*happened)
        # Storing comes last, when the workers already have their next leases.
        for event in happened:
            if isinstance(event, events.Reported):
                self._store(event.report)
        for each in self._open.values():
            each.attempt.expansions = each.pursuit.expansions

    def _store(self, report: Report) -> None:
        if facts := self._throttle.store(report.facts, report.expansions, self._table):
            self._tell(events.Stored(facts))
        if len(self.members) > 1 and self._table.waiting >= SHORT_COMMIT_FACTS:
            self._table.commit()

    def _note(self, event: events.WorkerEvent) -> None:
        match event:
            case events.Joined(worker, hello):
                feed = Feed(self._table, hello.memory, skip_new=not self.expansions)
                self._aim(feed)
                self.members[worker] = Member(hello, feed)
                self._throttle.threads += hello.threads
                self._own_facts.join(worker)
                memory = sum(each.hello.memory for each in self.members.values())
                self.most = list(map(max, self.most, (len(self.members), self._throttle.threads, memory)))
            case events.Lost(worker):
                self._throttle.threads -= self.members.pop(worker).hello.threads
                self._own_facts.leave(worker)
            case events.Reported(worker, report):
                self.reports += 1
                self._worker_seconds += report.cpu_seconds
                self.expansions += report.expansions
                self.members[worker].expansions += report.expansions
                self.members[worker].memory = report.memory
                self._table.proofs.add(report.proof)

    def _tell(self, *happened: events.Event) -> None:
        queue = deque(self._coordinator.handle(*happened))
        while queue:
            match queue.popleft():
                case events.Recall(target, nodes):
                    if facts := self._table.look_up(nodes):
                        self._own_facts.append(pack_facts(facts))
                    queue += self._coordinator.handle(events.Recalled(target, facts))
                case events.Keep(kept):
                    self._table.add(kept)
                    self._own_facts.append(pack_facts(list(kept)))
                    self._table.proofs.add(pack_facts([fact for fact in kept if masks.value_of(fact.wins) is not None]))
                case events.Grant(worker, lease) if self._pool and worker in self.members:
                    self._pool.send(worker, self._with_facts(worker, lease))
                case events.Cancel(worker, lease_id) if self._pool and worker in self.members:
                    self._pool.cancel(worker, lease_id)

    def _with_facts(self, worker: int, lease: Lease) -> Lease:
        member = self.members[worker]
        if not lease.couples:
            return replace(lease, facts=b"".join(self._own_facts.read(worker)))
        if not member.feed.done and self._table.waiting:
            self._table.commit()  # Or what it reads would depend on when the run last saved.
        proof, stored = member.feed.next_proofs(), member.feed.next_facts()
        if not member.feed.done:
            budget = min(lease.budget, FEEDING_BUDGET * member.hello.threads)
            lease = replace(lease, budget=budget, walk_moves=min(lease.walk_moves, FEEDING_BUDGET))
        if len(self._unsent_table) <= SMALL_TABLE_BYTES + member.hello.memory * TABLE_SHARE:
            lease = replace(lease, table=self._unsent_table)
        self._unsent_table = b""
        facts = b"".join(self._own_facts.read(worker))
        return replace(lease, facts=facts, stored=stored, proof=proof, min_work=self._throttle.least_stored_work)


def saved_outline(table: FactTable, position: str) -> SavedOutline[Branch]:
    return SavedOutline(table.store, table.rules, position, Branch, BRANCHES)
