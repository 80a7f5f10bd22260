"""The coordinator: a state machine that solves targets by leasing their couples to workers.

It splits each target into couples, shares the workers out among the targets, and gives each a seat among those on the
same couple. Below that, the core's one policy chooses where each worker goes.

It has no clock or threads, and no I/O of its own, so the same code runs in-process, on Ray and under simulation.
Reports carry their own keys and facts only accumulate, so a late, repeated or reordered report is harmless.
"""

from collections.abc import Callable
from dataclasses import dataclass

from sprouts.cluster.common.protocol import Lease, Report, Seat
from sprouts.cluster.coordinator import events
from sprouts.cluster.coordinator.events import Cancel, Command, Event, Grant, Keep
from sprouts.cluster.coordinator.graph import Couple
from sprouts.cluster.coordinator.outline import Branch
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.coordinator.pursuit import Pursuit
from sprouts.cluster.coordinator.seating import reseat
from sprouts.solver_core import Fact, Node, masks


@dataclass
class _ActiveLease:
    """A lease that is out, with its couple for each of its targets. A probe, which only reads states, has None."""

    id: int
    couples: dict[int, Couple | None]
    # The lease was sized for a lone worker and another has joined, or the steering has changed.
    outdated: bool = False
    cancelled: bool = False


class Coordinator:
    def __init__(self, policy: Policy, look_up: Callable[[list[Node]], list[Fact]]) -> None:
        """`look_up` gives what the store knows of some nodes."""
        self._policy, self._look_up, self._next_lease = policy, look_up, 0
        self._pursuits: dict[int, Pursuit] = {}
        self._threads: dict[int, int] = {}
        self._idle: list[int] = []
        self._out: dict[int, _ActiveLease] = {}
        self._teams: dict[int, list[int]] = {}
        # How many workers each target wanted when the teams were last formed. None once the workers have changed.
        self._wanted: dict[int, int] | None = None

    @property
    def has_room(self) -> bool:
        """Whether another target can begin."""
        return len(self._pursuits) < self._policy.targets_at_once(len(self._threads), sum(self._threads.values()))

    def has_ended(self, target: int) -> bool:
        """Whether the target's goal is complete or halted, and none of its leases is out."""
        pursuit = self._pursuits[target]
        return pursuit.is_over and not any(target in out.couples for out in self._out.values())

    def outline(self, target: int) -> list[Branch]:
        """The target's outline. A branch's `recent` work is the work done since the last call."""
        workers_at: dict[Couple, list[int]] = {}
        for worker, out in self._out.items():
            if couple := out.couples.get(target):
                workers_at.setdefault(couple, []).append(worker)
        pursuit = self._pursuits[target]
        return pursuit.outline.draw_up(pursuit.goal.open_couples(), workers_at)

    def handle(self, *happened: Event) -> list[Command]:
        for event in happened:
            self._take(event)
        return [*self._follow_goals(), *self._cancellations(), *self._grants()]

    def _take(self, event: Event) -> None:
        match event:
            case events.Begin(target, pursuit):
                self._pursuits[target] = pursuit
                if pursuit.is_resumed:  # The store may already settle some of its moves.
                    pursuit.watch_moves(self._policy.most_watched)
            case events.Halt(target):
                self._pursuits[target].halted = True
            case events.Forget(target):
                del self._pursuits[target]
            case events.Joined(worker, hello) if worker not in self._threads:
                for out in self._out.values():
                    out.outdated |= len(self._threads) == 1
                self._threads[worker], self._wanted = hello.threads, None
                self._idle.append(worker)
            case events.Lost(worker) if worker in self._threads:
                self._lose(worker)
            case events.Reported(worker, report):
                self._take_report(worker, report)
            case events.Stored(facts):
                for pursuit in self._pursuits.values():
                    pursuit.graph.learn(facts)
            case events.Steer(target, wishes):
                self._pursuits[target].steer(wishes)

    def _lose(self, worker: int) -> None:
        del self._threads[worker]
        self._wanted = None
        if worker not in self._out:
            self._idle.remove(worker)
            return
        for target, couple in self._out.pop(worker).couples.items():
            if couple is None and target in self._pursuits:
                self._pursuits[target].probed = False

    def _take_report(self, worker: int, report: Report) -> None:
        for pursuit in self._pursuits.values():
            pursuit.graph.observe(report.states)
        if worker not in self._out or self._out[worker].id != report.lease:
            return
        couples = self._out.pop(worker).couples
        # A worker that has proved a win is served first, since it most likely has the move in its table.
        has_proved = any(state.wins >> state.heap & 1 for state in report.states[: len(couples)])
        self._idle.insert(0 if has_proved else len(self._idle), worker)
        for place, (target, couple) in enumerate(couples.items()):
            if couple is None or target not in self._pursuits:
                continue
            pursuit = self._pursuits[target]
            # The couples had equal shares of the threads.
            expansions = (report.expansions + place) // len(couples)
            couple.work += expansions
            pursuit.expansions += expansions
            if place < len(report.walks):
                pursuit.take_walk(report.walks[place])
            if not couple.solved and not pursuit.halted:
                pursuit.watch_moves(self._policy.most_watched)

    def _follow_goals(self) -> list[Command]:
        commands: list[Command] = []
        for target, pursuit in self._pursuits.items():
            while nodes := pursuit.nodes_to_recall():
                pursuit.graph.learn(self._look_up(nodes))
            if pursuit.follow_steering():
                for out in self._out.values():
                    out.outdated |= target in out.couples
            if facts := pursuit.graph.take_new_facts():
                commands.append(Keep(facts))
        return commands

    def _cancellations(self) -> list[Cancel]:
        """Call back each lease that is outdated, or has a couple which is solved or no longer wanted."""
        wanted = {target for target, pursuit in self._pursuits.items() if not pursuit.is_over}
        cancels = []
        for worker, out in self._out.items():
            is_spent = any(target not in wanted or (each and each.solved) for target, each in out.couples.items())
            if not out.cancelled and (out.outdated or is_spent):
                out.cancelled = True
                cancels.append(Cancel(worker, out.id))
        return cancels

    def _grants(self) -> list[Grant]:
        if not self._idle:
            return []
        self._seat_workers()
        probing = {target for out in self._out.values() for target, couple in out.couples.items() if couple is None}
        grants = []
        for worker in self._idle.copy():
            own = [target for target, team in self._teams.items() if worker in team and target not in probing]
            ready = {target: self._pursuits[target] for target in own}
            if unprobed := [target for target, each in ready.items() if each.goal.needs_move and not each.probed]:
                probing.add(unprobed[0])
                grants.append(self._probe(worker, unprobed[0]))
            elif ready:
                grants.append(self._lease(worker, dict(list(ready.items())[: self._threads[worker]])))
        return grants

    def _seat_workers(self) -> None:
        threads = max(self._threads.values())
        wanted = {
            target: min(len(self._threads), self._policy.workers_wanted(each.earlier_work + each.expansions, threads))
            for target, each in self._pursuits.items()
            if not each.is_over
        }
        if wanted != self._wanted:
            self._teams, self._wanted = reseat(self._teams, wanted, self._threads), wanted

    def _probe(self, worker: int, target: int) -> Grant:
        pursuit = self._pursuits[target]
        pursuit.probed = True
        watch = [couple.id for couple in pursuit.goal.move_couples()]
        return self._grant(worker, {target: None}, Lease(self._next_lease, watch=watch))

    def _lease(self, worker: int, pursuits: dict[int, Pursuit]) -> Grant:
        """A lease on each target's next couple. A worker with several targets is the only worker on each of them."""
        policy, threads = self._policy, self._threads[worker]
        couples = {target: pursuit.next_couple() for target, pursuit in pursuits.items()}
        target, first = next(iter(couples.items()))
        seat = Seat(self._teams[target].index(worker), len(self._teams[target]))
        is_lone, searching = len(self._threads) == 1, min(len(self._threads), sum(map(len, self._teams.values())))
        if is_lone:
            budget = policy.lone_budget(first.work, threads, masks.lives_of(first.vertex.node.key))
        else:
            budget = policy.shared_budget(first.work, threads * seat.seats, searching)
        # Every worker on a couple has the top of the search in its table, so only the first seat reports on that.
        lookouts = () if seat.place else pursuits.values()
        lease = Lease(
            self._next_lease,
            [couple.id for couple in couples.values()],
            budget * threads,
            policy.lone_seconds if is_lone else policy.shared_seconds * max(1, budget / policy.most_shared_budget),
            seat,
            watch=[couple.id for pursuit in lookouts for couple in pursuit.watched(policy.most_watched)],
            steering=[factor for pursuit in pursuits.values() for factor in pursuit.steering_for_tables()],
            walk_moves=0 if seat.place else self._walk_moves(pursuits[target], budget) // len(couples),
            news_bytes=0 if is_lone else policy.news_bytes(budget, threads, searching),
        )
        return self._grant(worker, dict(couples), lease)

    def _walk_moves(self, pursuit: Pursuit, budget: int) -> int:
        pursuit.walk_allowance += self._policy.walk_moves_by_expansions * budget
        if len(self._threads) > 1 and pursuit.walk_allowance < self._policy.least_shared_walk:
            return 0
        moves, pursuit.walk_allowance = int(pursuit.walk_allowance), 0.0
        return moves

    def _grant(self, worker: int, couples: dict[int, Couple | None], lease: Lease) -> Grant:
        self._idle.remove(worker)
        self._out[worker] = _ActiveLease(lease.id, couples)
        self._next_lease += 1
        return Grant(worker, lease)
