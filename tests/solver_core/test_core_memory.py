"""The search in too little memory: what it evicts, and that its results stay right."""

import re
import subprocess
import sys

import pytest

from core_support import FOREVER, Engine, core, made_up_nodes, outcome, table
from sprouts.solver_core import MIN_MEMORY, Flag, LimitError

STARTS = {int(row["n"]): row for row in table("starts.tsv")}


def solve(engine, starts, budget=FOREVER, min_work=2**31):
    """Checks each outcome, and returns the expansions."""
    spent = 0
    for spots in starts:
        parts, heap = engine.game.sum_of(engine.game.start(spots))
        for node in parts:
            spent += engine.solver.search(node, heap, budget - spent, FOREVER, min_work, Flag())
            assert spent < budget
            won = engine.solver.state(node, heap)[0] >> heap & 1
            assert outcome(won) == STARTS[spots]["misere" if engine.game.misere else "normal"]
    return spent


def costly_facts(nodes):
    return core.pack_facts([(*node, 0xFFFFFFFE, 1_000) for node in nodes])


@pytest.mark.heavy
@pytest.mark.parametrize(("misere", "starts"), [(False, [27]), (True, [17])])
def test_the_least_memory_is_enough(misere, starts):
    engine = Engine(misere=misere, memory=MIN_MEMORY)
    solve(engine, starts, budget=1_000_000)
    assert engine.solver.cache_stats["table_evictions"] > 0
    assert (engine.solver.cache_stats["forest_evictions"] > 0) == misere
    with pytest.raises(LimitError, match="at least"):
        Engine(memory=MIN_MEMORY - 1)


@pytest.mark.parametrize("threads", [pytest.param(1, marks=pytest.mark.heavy), 4])
@pytest.mark.parametrize(("misere", "starts", "crowd"), [(False, [20, 21], 41_400), (True, [14, 15, 17], 22_500)])
def test_facts_are_true_after_evictions_in_mid_search(misere, starts, crowd, threads):
    engine, roomy = Engine(misere=misere, memory=MIN_MEMORY, threads=threads), Engine(misere=misere)
    # These nearly fill the table, and are worth more than most of the search's own entries.
    engine.solver.learn(costly_facts(made_up_nodes(crowd)))
    assert engine.solver.cache_stats["table_evictions"] == 0
    solve(engine, starts, min_work=1)
    assert engine.solver.cache_stats["table_evictions"] > 0
    assert (engine.solver.cache_stats["forest_evictions"] > 0) == misere
    cheap = [fact for fact in core.unpack_facts(engine.solver.drain()) if fact.work < 10]
    assert len(cheap) > 100
    for key, witness, wins, _ in cheap[:: len(cheap) // 100]:
        value = core.value_of(wins)
        heap = (wins & -wins).bit_length() - 1 if value is None else value
        assert roomy.wins((key, witness), heap) == (value is None)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("starts", "memory"), [([12], MIN_MEMORY), pytest.param(range(1, 19), 32 << 20, marks=pytest.mark.exhaustive)]
)
def test_misere_play_loses_little_in_a_small_memory(starts, memory):
    roomy = solve(Engine(misere=True, memory=2 << 30), starts)
    assert solve(Engine(misere=True, memory=memory), starts, budget=2 * roomy) <= 1.5 * roomy


@pytest.mark.heavy
def test_the_bloom_filter_forgets_evicted_values():
    engine, nodes = Engine(misere=True, memory=MIN_MEMORY), made_up_nodes(100_000)
    engine.solver.learn(costly_facts(nodes))
    solve(engine, [6])
    assert 10_000 < engine.solver.cache_stats["filter_nodes"] < len(nodes) / 3


def test_threads_are_only_as_many_as_the_memory_holds():
    assert Engine(memory=MIN_MEMORY, threads=4).solver.threads == 4
    assert Engine(memory=16 << 20, threads=256).solver.threads < 8
    assert Engine(memory=4 << 30, threads=256).solver.threads == 256


MEASURE_GROWTH = """
import re, sys
from sprouts.solver_core import Flag, Game, Solver
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
game = Game("sprouts", sys.argv[1] == "True")
(node,), heap = game.sum_of(game.start(45))
Solver(game, 8 << 20, 1, 0).search(node, heap, 1, 1e9, 1 << 31, Flag())
before = peak()
Solver(game, int(sys.argv[2]), 1, 0).search(node, heap, int(sys.argv[3]), 1e9, 1 << 31, Flag())
print(peak() - before)
"""


@pytest.mark.heavy
@pytest.mark.parametrize("misere", [False, True])
def test_the_process_grows_by_no_more_than_the_memory_given(misere):
    def growth(memory):
        command = [sys.executable, "-c", MEASURE_GROWTH, str(misere), str(memory), "40000"]
        return int(subprocess.run(command, capture_output=True, check=True).stdout)

    bound = 16 << 20
    assert growth(bound) <= bound < growth(1 << 30)


def test_too_many_moves_says_how_much_memory_would_do():
    def first_expansion(memory, text="0*30.1.12.122.1222.112.1122.11222.1112"):
        engine = Engine(memory=memory)
        (node,), heap = engine.game.sum_of(engine.game.read(text))
        return engine.solver.search(node, heap, 1, FOREVER, 0, Flag())

    with pytest.raises(LimitError, match=r"too many moves.*--memory \d+[MG] would do") as refusal:
        first_expansion(MIN_MEMORY)
    number, unit = re.search(r"--memory (\d+)(.)", str(refusal.value)).groups()
    assert first_expansion(int(number) << {"M": 20, "G": 30}[unit]) == 1
    with pytest.raises(LimitError, match="any amount of memory"):
        first_expansion(MIN_MEMORY, ".".join("1" + "2" * twos for twos in range(1, 30)))


@pytest.mark.heavy
def test_a_full_table_keeps_the_costly_facts():
    engine = Engine(memory=MIN_MEMORY)
    nodes = made_up_nodes(400_000)
    engine.solver.learn(core.pack_facts([(*node, 1, 1000 if i % 100 == 0 else 1) for i, node in enumerate(nodes)]))
    assert all(engine.solver.state(node, 0)[0] == 1 for node in nodes[::100])
