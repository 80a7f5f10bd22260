"""Drives the real coordinator and workers through a random schedule of delays, repeats, crashes and restarts."""

from functools import cache
from itertools import count

from msgspec.structs import replace

from sprouts.cluster.common.protocol import Hello, Setup, encode
from sprouts.cluster.coordinator.coordinator import Coordinator
from sprouts.cluster.coordinator.events import (
    Begin,
    Cancel,
    Forget,
    Grant,
    Joined,
    Keep,
    Lost,
    Reported,
    Steer,
    Stored,
)
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.coordinator.pursuit import Pursuit
from sprouts.cluster.coordinator.steering import Wish
from sprouts.cluster.workers.pool import event_of
from sprouts.cluster.workers.worker import Worker
from sprouts.solver_core import MIN_MEMORY, Flag, Game, Solver, masks, pack_facts, sort_out, unpack_facts

# Leases so short that even small positions are shared.
TINY = Policy(
    first_budget=1,
    lease_cost=0,
    relay_cost=0,
    budget_by_work=0.2,
    recruiting_work=1,
    shared_seconds=60,
    lone_seconds=60,
    walk_moves_by_expansions=20,
    least_shared_walk=50,
)


@cache
def real_solver(misere):
    return Solver(Game("sprouts", misere), 256 << 20, 1, 0)


@cache
def true_mask(misere, node, heap):
    real_solver(misere).search(node, heap, 10**9, 10**9, 10**9, Flag())
    return masks.mask_of(heap, bool(real_solver(misere).state(node, heap)[0] >> heap & 1))


class ModelSolver:
    """Finds the truth when the dice say so, and gives wild proof numbers. Far cheaper to start than the real one."""

    memory_used = 0

    def __init__(self, misere, rng):
        self.misere, self.rng, self.wins, self.facts = misere, rng, {}, []
        self.cache_stats = {"table_evictions": 0}

    def search_with(self, couples, budget, seconds, min_work, stop, seat, tells):
        for node, heap in couples:
            if not stop.is_set() and self.rng.random() < 0.3:
                self.facts.append((*node, true_mask(self.misere, node, heap), 1))
                self.learn(pack_facts(self.facts))
        return 1

    def tell(self, most_bytes):
        return pack_facts([(key, b"", wins, 1) for key, wins in self.wins.items()]) if most_bytes else b""

    def state(self, node, heap):
        return self.wins.get(node[0], 0), *self.rng.choices([0.0, 1.0, 7.0, 1e6, float("inf")], k=2), self.rng.random()

    def steer(self, factors):
        pass

    def keep_only_from(self, work):
        pass

    def outline(self, node, heap, moves):
        return []

    def drain(self):
        facts, self.facts = self.facts, []
        return pack_facts(facts)

    def keep_proof(self, node, stop):
        pass

    def drain_proof(self):
        return b""

    def learn(self, *batches):
        for key, _, wins, _ in unpack_facts(b"".join(batches)):
            self.wins[key] = self.wins.get(key, 0) | wins


class Simulation:
    """`pursuits` has the open targets, by their places in `positions`."""

    def __init__(self, game, misere, positions, rng, workers, nimber=False, faults=0.0, model=False):
        self.model = model
        self.game, self.misere, self.positions, self.rng = game, misere, positions, rng
        self.size, self.nimber, self.faults = workers, nimber, faults
        self.store, self.commands, self.numbers = {}, [], count()
        self.pursuits, self.ended = {}, {}

    def run(self):
        """The answers."""
        self.restart()
        for _ in range(200_000):
            self.turn_over()
            if not self.pursuits:
                return [self.ended[target].goal.answer() for target in range(len(self.positions))]
            assert self.in_flight, "the coordinator waits for nothing"
            self.in_flight.pop(self.rng.randrange(len(self.in_flight)))()
            if self.rng.random() < self.faults:
                self.rng.choices([self.crash_worker, self.repeat, self.restart, self.steer], [5, 20, 2, 5])[0]()
        raise AssertionError("the run does not end")

    def restart(self):
        self.outlines = {target: self.coordinator.outline(target) for target in self.pursuits}
        self.workers, self.in_flight, self.reports, self.news, self.pursuits = {}, [], [], [], {}
        self.coordinator = Coordinator(TINY, lambda nodes: [self.store[key] for key, _ in nodes if key in self.store])
        self.turn_over()
        for _ in range(self.size):
            self.add_worker()

    def turn_over(self):
        """Forgets the targets that have ended, and begins those that there is room for."""
        for target, position in enumerate(self.positions):
            if target not in self.pursuits and target not in self.ended and self.coordinator.has_room:
                self.pursuits[target] = Pursuit(self.game, position, self.nimber, self.outlines.get(target, ()))
                self.tell(Begin(target, self.pursuits[target]))
            if target in self.pursuits and self.coordinator.has_ended(target):
                self.ended[target] = self.pursuits.pop(target)
                self.tell(Forget(target))
                return self.turn_over()

    def add_worker(self):
        number = next(self.numbers)
        worker = self.workers[number] = Worker()
        hello = Hello("here", 1, MIN_MEMORY)
        if self.model:
            worker._solver, worker._hello = ModelSolver(self.misere, self.rng), hello
        else:
            worker.set_up(Setup("sprouts", self.misere, number, 1, MIN_MEMORY))
        self.later(Joined(number, hello))

    def crash_worker(self):
        """Whatever it has in flight still arrives, as from a worker that was only cut off."""
        if joined := [command.worker for command in self.commands if isinstance(command, Grant)]:
            number = self.rng.choice(joined)
            if self.workers.pop(number, None):
                self.tell(Lost(number))
                self.add_worker()

    def repeat(self):
        if self.reports:
            self.later(self.rng.choice(self.reports))

    def steer(self):
        wishes, target = [], self.rng.choice(list(self.pursuits))
        for _ in range(self.rng.randrange(4)):
            line = [self.positions[target]]
            while len(line) < self.rng.randint(2, 4) and (moves := self.game.moves(line[-1])):
                line.append(self.rng.choice(moves))
            wishes += [Wish(line, self.rng.random() < 0.5)] if len(line) > 1 else []
        self.tell(Steer(target, wishes))

    def later(self, event):
        self.in_flight.append(lambda: self.tell(event))

    def tell(self, event):
        commands = self.coordinator.handle(event)
        self.commands += commands
        for command in commands:
            match command:
                case Keep(facts):
                    self.keep(facts)
                case Grant(number, lease):
                    self.in_flight.append(lambda n=number, w=self.workers[number], x=lease: self.work(n, w, x))
                case Cancel(number, lease):
                    self.in_flight.append(lambda w=self.workers[number], x=lease: w.cancel(x))

    def work(self, number, worker, lease):
        shared = [fact for fact in self.store.values() if self.rng.random() < 0.5]
        # News may be missed, come late or come twice.
        heard = [news for news in self.news[-8:] if self.rng.random() < 0.7]
        reply, news = worker.serve(encode(replace(lease, batch=pack_facts(shared))), heard)
        self.news.append(news)
        event = event_of(number, reply)
        assert isinstance(event, Reported)
        facts = unpack_facts(sort_out(event.report.batch)[1])
        self.keep(facts)
        self.reports.append(event)
        self.later(event)
        self.later(Stored(facts))

    def keep(self, facts):
        for key, witness, wins, work in facts:
            self.store[key] = (key, witness, wins | self.store.get(key, (0, 0, 0))[2], work)
