"""Searches in company: several couples at once, seats, news between tables, and the simulator."""

import struct

import pytest

from core_support import FOREVER, Engine, core, table
from sprouts.solver_core import ConflictError, Flag

CHARGES = [2e-6, 2e-6, 5e-7, 1e-7]
OUTCOMES = {int(row["n"]): row for row in table("starts.tsv")}


def start(engine, spots):
    (node,), heap = engine.game.sum_of(engine.game.start(spots))
    return node, heap


def outcome(engine, couple):
    won, _ = core.fold([engine.solver.state(*couple)[0]], couple[1])
    return {True: "win", False: "loss", None: None}[won]


def lease(engine, couples, budget, seat=(0, 1)):
    return engine.solver.search_with(couples, budget, FOREVER, 2**31, Flag(), seat, tells=True)


def in_rounds(engines, spots, seated=True):
    """The outcome, and the expansions of all."""
    couple, news, spent = start(engines[0], spots), [b""] * len(engines), 0
    while not any(outcome(engine, couple) for engine in engines):
        for place, engine in enumerate(engines):
            engine.solver.learn(*news[:place], *news[place + 1 :])
            spent += lease(engine, [couple], 100, (place, len(engines)) if seated else (0, 1))
        news = [engine.solver.tell(1 << 30) for engine in engines]
    return next(filter(None, (outcome(engine, couple) for engine in engines))), spent


@pytest.mark.parametrize(("play", "spots"), [("normal", 13), ("normal", 11), ("misere", 9), ("misere", 10)])
def test_tables_that_hear_each_other_agree_with_the_published_outcome(play, spots):
    engines = [Engine(misere=play == "misere", memory=16 << 20, threads=2, seed=seed) for seed in range(3)]
    assert in_rounds(engines, spots)[0] == OUTCOMES[spots][play]


def test_seats_keep_workers_apart():
    seated, unseated = (in_rounds([Engine() for _ in range(4)], 14, seated)[1] for seated in (True, False))
    assert seated < 0.7 * unseated


def test_news_is_cut_to_the_costliest_and_told_once():
    teller, listener = Engine(), Engine()
    couple = start(teller, 12)
    lease(teller, [couple], FOREVER)
    news = teller.solver.tell(300)
    assert 100 < len(news) <= 300
    assert teller.solver.tell(1 << 30) == b""
    listener.solver.learn(news)
    assert outcome(listener, couple) == "loss"


def test_a_value_that_another_workers_proof_needs_is_walked_where_it_was_proved():
    prover, user = Engine(proof_work=1e9), Engine()
    couple = start(prover, 8)
    lease(prover, [couple], FOREVER)
    user.solver.learn(prover.solver.tell(1 << 30))
    lease(user, [couple], 1)
    user.solver.keep_proof(couple[0], Flag())
    assert len(core.unpack_facts(user.solver.drain_proof())) == 1
    prover.solver.learn(user.solver.tell(1 << 30))
    lease(prover, [couple], 1)
    assert len(core.unpack_facts(prover.solver.drain_proof())) > 20


def test_damaged_or_contradicting_news_is_refused():
    teller, listener = Engine(), Engine()
    node, heap = start(teller, 6)
    lease(teller, [(node, heap)], FOREVER)
    news = teller.solver.tell(1 << 30)
    with pytest.raises(ValueError, match="cut short"):
        listener.solver.learn(news[:-1])
    assert outcome(listener, (node, heap)) is None
    listener.solver.learn(core.pack_facts([(*node, core.mask_of(heap, won=True), 1)]))
    with pytest.raises(ConflictError):
        listener.solver.learn(news)


def test_threads_share_several_couples_until_one_is_solved():
    engine = Engine(threads=4)
    hard, easy = start(engine, 60), start(engine, 9)
    lease(engine, [hard, easy], FOREVER)
    assert (outcome(engine, hard), outcome(engine, easy)) == (None, "win")


def test_work_past_32_bits_is_still_counted():
    engine = Engine()
    node, heap = start(engine, 30)
    lease(engine, [(node, heap)], 1)
    news = engine.solver.tell(1 << 30)
    engine.solver.learn(news[:12] + struct.pack("<f", 2**43) + news[16:])
    assert engine.solver.outline(node, heap, 1)[0][4][-1] == pytest.approx(2**43, rel=1e-8)


def simulated(threads, cores):
    engine, simulator = Engine(threads=threads), core.Simulator(CHARGES, cores, 1e-3)
    simulator.adopt(engine.solver)
    assert engine.outcome("0*14") == "loss"
    return engine, simulator


def test_the_simulator_runs_the_real_search_and_accounts_for_its_time():
    real = Engine()
    real.outcome("0*14")
    engine, simulator = simulated(1, 1)
    assert engine.expansions == real.expansions
    alone = simulator.take_seconds()
    assert alone == pytest.approx(simulator.seconds_searching, rel=0.05)
    assert 0.2 * alone < simulator.seconds_in_proof(engine.solver, start(engine, 14)[0]) < alone
    assert alone / 16 < simulated(8, 8)[1].take_seconds() < alone / 4 < simulated(8, 2)[1].take_seconds()
