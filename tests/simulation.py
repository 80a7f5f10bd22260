"""Drives the real coordinator and real workers through a random schedule of delays, repeats and crashes."""

from itertools import count

from sprouts.cluster.coordinator import Coordinator, Policy
from sprouts.cluster.events import Cancel, Grant, Joined, Keep, Lost, Recall, Recalled, Reported, Stored
from sprouts.cluster.pool import event_of
from sprouts.cluster.protocol import Setup, encode
from sprouts.cluster.worker import Worker
from sprouts.solver_core import pack_facts, unpack_facts

# Leases so short that even small positions are split.
TINY = Policy(first_budget=1, split_work=1, shared_seconds=60, lone_seconds=60)


class Simulation:
    def __init__(self, game, misere, position, rng, workers, nimber=False, faults=0.0):
        self.game, self.misere, self.position, self.rng = game, misere, position, rng
        self.size, self.nimber, self.faults = workers, nimber, faults
        self.store, self.commands, self.numbers = {}, [], count()
        self.coordinator = None

    def run(self):
        self.restart()
        for _ in range(200_000):
            if self.coordinator.finished:
                return self.coordinator.goal.answer()
            if self.rng.random() < self.faults:
                self.rng.choices([self.crash_worker, self.repeat, self.restart], [5, 20, 1])[0]()
            assert self.in_flight, "the coordinator waits for nothing"
            self.in_flight.pop(self.rng.randrange(len(self.in_flight)))()
        raise AssertionError("the run does not end")

    def restart(self):
        self.workers, self.in_flight, self.reports = {}, [], []
        self.coordinator = Coordinator(self.game, self.position, self.nimber, TINY)
        self.obey(self.coordinator.start())
        for _ in range(self.size):
            self.add_worker()

    def add_worker(self):
        number = next(self.numbers)
        worker = self.workers[number] = Worker()
        self.later(Joined(number, worker.set_up(Setup("sprouts", self.misere, number, 1, 256 << 20))))

    def crash_worker(self):
        """Whatever it has in flight still arrives, as from a worker that was only cut off."""
        if joined := [command.worker for command in self.commands if isinstance(command, Grant)]:
            number = self.rng.choice(joined)
            if self.workers.pop(number, None):
                self.obey(self.coordinator.handle(Lost(number)))
                self.add_worker()

    def repeat(self):
        if self.reports:
            self.later(self.rng.choice(self.reports))

    def later(self, event):
        self.in_flight.append(lambda: self.obey(self.coordinator.handle(event)))

    def obey(self, commands):
        self.commands += commands
        for command in commands:
            match command:
                case Recall(nodes):
                    self.later(Recalled([self.store[key] for key, _ in nodes if key in self.store]))
                case Keep(facts):
                    self.keep(facts)
                case Grant(number, lease):
                    self.in_flight.append(lambda n=number, w=self.workers[number], x=lease: self.work(n, w, x))
                case Cancel(number, lease):
                    self.in_flight.append(lambda w=self.workers[number], x=lease: w.cancel(x))

    def work(self, number, worker, lease):
        shared = [fact for fact in self.store.values() if self.rng.random() < 0.5]
        event = event_of(number, worker.serve(encode(lease._replace(facts=pack_facts(shared)))))
        assert isinstance(event, Reported)
        facts = unpack_facts(event.report.facts)
        self.keep(facts)
        self.reports.append(event)
        self.later(event)
        self.later(Stored(facts))

    def keep(self, facts):
        for key, witness, wins, work in facts:
            self.store[key] = (key, witness, wins | self.store.get(key, (0, 0, 0))[2], work)
