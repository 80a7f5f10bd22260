"""The search under budgets, threads and shared facts."""

from threading import Timer

import pytest

from core_support import FOREVER, Engine, core, table
from sprouts.solver_core import ConflictError, Flag, masks

STARTS = {int(row["n"]): row for row in table("starts.tsv")}


def root(engine, spots):
    (node,), heap = engine.game.sum_of(engine.game.start(spots))
    return node, heap


@pytest.mark.parametrize(("misere", "spots"), [(False, 13), (False, 16), (True, 10), (True, 11)])
def test_threads_agree(misere, spots):
    assert Engine(misere=misere, threads=4).outcome(f"0*{spots}") == STARTS[spots]["misere" if misere else "normal"]


def test_a_seed_fixes_the_search():
    def facts(seed):
        engine = Engine(seed=seed)
        engine.wins(*root(engine, 12), min_work=0)
        return engine.solver.drain()

    assert facts(1) == facts(1) != facts(2)


def test_heaps_that_differ_by_four_do_not_share_their_odds():
    engine = Engine()
    node, heap = root(engine, 20)
    for searched in (heap, heap + 4, heap):
        engine.solver.search(node, searched, 100, FOREVER, 0, Flag())
        assert engine.solver.state(node, heap)[3] > 0.5 > engine.solver.state(node, heap + 4)[3]


def test_a_search_keeps_to_its_budget_and_goes_on():
    engine = Engine()
    node, heap = root(engine, 12)
    assert engine.solver.search(node, heap, 100, FOREVER, 0, Flag()) == 100
    wins, to_win, to_lose, _ = engine.solver.state(node, heap)
    assert (wins, to_win > 0, to_lose > 0) == (0, True, True)
    assert not engine.wins(node, heap)


@pytest.mark.parametrize("misere", [False, True])
def test_an_endless_search_returns_when_told_to(misere):
    engine, stop = Engine(misere=misere, threads=2), Flag()
    node, heap = root(engine, 99)
    Timer(0.2, stop.set).start()
    engine.solver.search(node, heap, FOREVER, FOREVER, 0, stop)
    assert stop.is_set()
    engine.solver.search(node, heap, FOREVER, 0.1, 0, Flag())
    assert engine.solver.state(node, heap)[0] == 0


@pytest.mark.parametrize("misere", [False, True])
def test_facts_carry_over_to_another_solver(misere):
    first, second = Engine(misere=misere), Engine(misere=misere, seed=5)
    won = first.wins(*root(first, 8), min_work=0)
    facts = core.unpack_facts(first.solver.drain())
    for key, witness, wins, _ in facts[::25]:
        assert not wins >> second.node_value((key, witness)) & 1
    second.solver.learn(core.pack_facts(facts))
    second.expansions = 0
    assert (second.wins(*root(second, 8)), second.expansions) == (won, 0)


def test_a_contradiction_names_the_position():
    engine = Engine()
    node, heap = root(engine, 6)
    assert not engine.wins(node, heap)
    with pytest.raises(ConflictError, match=r"0\*6"):
        engine.solver.learn(core.pack_facts([(*node, 1 << heap, 1)]))


def test_a_cut_off_batch_is_refused():
    engine = Engine()
    with pytest.raises(ValueError, match="cut"):
        engine.solver.learn(core.pack_facts([(*root(engine, 6)[0], 2, 1)])[:-1])


@pytest.mark.parametrize(("misere", "spots"), [(False, 12), (True, 10)])
def test_the_kept_values_are_a_whole_proof(misere, spots):
    game, never = core.Game("sprouts", misere), Flag()
    (node,), heap = game.sum_of(game.start(spots))
    first, second = (core.Solver(game, 64 << 20, 1, 0, {"proof_work": 100}) for _ in range(2))
    first.search(node, heap, 10**9, 10**9, 1, never)
    proof = first.drain_proof()
    kept, proved = core.unpack_facts(proof), core.unpack_facts(first.drain())
    assert 0 < len(kept) == len({fact.key for fact in kept}) < len(proved)
    # A table with just those values finds the same proof again, by expanding each of them and its children.
    second.learn(proof)
    second.search(node, heap, 10**9, 10**9, 1, never)
    second.keep_proof(node, never)
    assert len(core.unpack_facts(second.drain_proof())) > 0
    values = {fact.key for fact in core.unpack_facts(second.drain()) if core.value_of(fact.wins) is not None}
    assert values <= {node.key}
    first.keep_proof(node, never)
    assert first.drain_proof() == b""


def test_a_contradiction_names_a_position_of_digits_so_that_it_reads_back():
    engine = Engine(rewrites=0)
    (node,), _ = engine.game.sum_of(engine.game.read("1111"))
    facts = [(*node, masks.mask_of(value, won=False), 1) for value in (0, 1)]
    with pytest.raises(ConflictError, match="about 1111! contradict"):
        engine.solver.learn(core.pack_facts(facts))
