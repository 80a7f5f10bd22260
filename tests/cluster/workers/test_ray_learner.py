"""The care of the learner on Ray, with a stand-in for its actor and a clock that the test moves."""

from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from sprouts.cluster.workers import ray_learner
from sprouts.cluster.workers.ray_learner import BYTES_PER_SECOND, PATIENCE_SECONDS, LearnerSupervisor
from sprouts.cluster.workers.trainer import MOST_WAITING, Trained


class Cluster:
    def __init__(self):
        self.now, self.starts, self.killed, self.warnings, self.calls = 1.0, [], [], [], []
        self.supervisor = LearnerSupervisor(Trained(b"first"), self.spawn, self.killed.append, self.warnings.append)

    def spawn(self, start):
        self.starts.append(start)
        return SimpleNamespace(learn=SimpleNamespace(remote=self.call))

    def call(self, batches, may_publish):
        self.calls.append(SimpleNamespace(batches=batches, may_publish=may_publish, answer=Future()))
        return SimpleNamespace(future=lambda: self.calls[-1].answer)

    def step(self, seconds=1.0, workers=1, threads=1):
        self.now += seconds
        for worker in range(workers):
            if self.supervisor.wants_examples:
                self.supervisor.add(worker, threads)
        return self.supervisor.advance(workers)


@pytest.fixture
def cluster(monkeypatch):
    cluster = Cluster()
    monkeypatch.setattr(ray_learner, "time", SimpleNamespace(monotonic=lambda: cluster.now))
    return cluster


def test_no_learner_starts_before_there_are_examples(cluster):
    assert not cluster.supervisor.advance(4)
    assert cluster.starts == []


def test_a_large_cluster_is_sampled_and_gets_networks_at_a_bounded_rate(cluster):
    published = 0
    for _ in range(1_000):
        published += cluster.step(workers=1_000)
        call = cluster.calls[-1]
        call.answer.set_result((Trained(bytes(1 << 20)) if call.may_publish else None, 1.0))
    assert max(len(call.batches) for call in cluster.calls) == MOST_WAITING
    assert 5 < published <= 1 + 1_000 * BYTES_PER_SECOND / (1_000 << 20)
    assert len(cluster.starts) == 1


def test_few_lots_are_taken_from_workers_of_many_threads(cluster):
    cluster.step(workers=16, threads=64)
    assert len(cluster.calls[-1].batches) == 2


@pytest.mark.parametrize("fault", ["died", "does not answer"])
def test_a_lost_learner_is_replaced_from_the_last_network(cluster, fault):
    cluster.step()
    cluster.calls[-1].answer.set_result((Trained(b"second", 3), 1.0))
    assert cluster.step()
    if fault == "died":
        cluster.calls[-1].answer.set_exception(RuntimeError())
    cluster.step(1.0 if fault == "died" else PATIENCE_SECONDS + 1)
    cluster.step()
    assert cluster.starts == [Trained(b"first"), Trained(b"second", 3)]
    assert len(cluster.killed) == 1 and [fault in each for each in cluster.warnings] == [True]
