"""How facts travel: the log, the throttle and the wire."""

import pytest

from sprouts.cluster.common.protocol import Lease, Setup, decode, encode
from sprouts.cluster.store.throttle import LEAST_WORK, Throttle
from sprouts.cluster.workers.relay import Relay
from sprouts.cluster.workers.worker import Worker
from sprouts.solver_core import MIN_MEMORY, ConflictError, Game, masks, pack_facts, sort_out, unpack_facts

GAME = Game("sprouts", False)


def test_each_worker_reads_what_others_wrote_once():
    log = Relay(10)
    log.append(b"store ")
    for worker in (0, 1):
        log.join(worker)
    log.append(b"zero ", 0)
    log.append(b"one ", 1)
    assert [log.read(0), log.read(0), log.read(1)] == [[b"store ", b"one "], [], [b"store ", b"zero "]]


def test_a_lagging_worker_misses_only_the_oldest_batches():
    log = Relay(3)
    log.join(0)
    for digit in b"12345":
        log.append(digit)
    assert log.read(0) == list(b"345")


def test_the_throttle_keeps_everything_at_first_then_the_costliest_at_its_rate():
    batch = pack_facts([(b"\0\5%d" % n, b"", 1, 2000 // n) for n in range(1, 1001)])
    throttle = Throttle(free=2000)
    kept = [throttle.select(batch, seconds=1, rate=50) for _ in range(100)]
    assert len(kept[0]) == len(kept[1]) == 1000
    assert 0.5 * 50 * 80 <= sum(map(len, kept[20:])) <= 1.1 * 50 * 80
    assert all(facts[0].work == 2000 for facts in kept)
    for _ in range(100):
        throttle.select(b"", seconds=1, rate=50)
    assert throttle.min_work == LEAST_WORK


@pytest.fixture
def worker():
    worker = Worker()
    assert decode(worker.serve(encode(Setup("sprouts", False, 0, 1, MIN_MEMORY))).reply).threads == 1
    return worker


def test_many_threads_keep_only_the_costlier_values_of_their_proofs():
    def kept_among(threads):
        worker, throttle = Worker(), Throttle()
        worker.set_up(Setup("sprouts", False, 0, 1, 64 << 20))
        throttle.threads, ((node,), heap) = threads, GAME.sum_of(GAME.start(18))
        report = worker.work(Lease(0, [(node, heap)], 10**9, 10**6, kept_work=throttle.least_kept_work), [])
        return len(unpack_facts(sort_out(report.batch)[0]))

    assert kept_among(1) == kept_among(32) > 10 * kept_among(1_024) > 0


def test_a_cancel_may_overtake_its_lease(worker):
    (node,), _ = GAME.sum_of(GAME.start(60))
    worker.cancel(7)
    report = decode(worker.serve(encode(Lease(7, [(node, 0)], 10**12, 10**6))).reply)
    assert (report.lease, report.states[0].wins) == (7, 0)


def test_a_workers_conflict_crosses_the_wire(worker):
    (node,), _ = GAME.sum_of(GAME.start(6))
    facts = pack_facts([(*node, masks.mask_of(value, False), 1) for value in (0, 1)])
    with pytest.raises(ConflictError):
        decode(worker.serve(encode(Lease(0, batch=facts))).reply)
