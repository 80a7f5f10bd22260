"""The one encoding: facts, news and checkpoints in a batch, and merging them on several threads."""

import struct

import pytest

from core_support import FOREVER, core, table
from sprouts.solver_core import BORROWED, KEPT, MIN_MEMORY, Flag

STARTS = {int(row["n"]): row for row in table("starts.tsv")}
ALL = 1 << 30
plays = pytest.mark.parametrize(("misere", "spots"), [(False, 14), (True, 11)])


def searched(misere, spots, budget=FOREVER, memory=64 << 20):
    game = core.Game("sprouts", misere)
    (node,), heap = game.sum_of(game.start(spots))
    solver = core.Solver(game, memory, 1, 0)
    solver.search_with([(node, heap)], budget, FOREVER, 1, Flag(), (0, 1), tells=True)
    return game, solver, (node, heap)


def items(batch):
    found = []
    while batch:
        key_size, _, tail_size = struct.unpack_from("<3H", batch)
        found.append(batch[: 16 + key_size + tail_size])
        batch = batch[len(found[-1]) :]
    return sorted(found)


def test_a_fact_is_packed_as_the_stores_of_earlier_versions_have_it():
    assert core.pack_facts([(b"\0\5key", b"witness", 5, 7)]) == struct.pack("<4I", 5, 7, 5, 7) + b"\0\5keywitness"


def test_one_batch_holds_every_kind_and_is_sorted_out_again():
    _, solver, _ = searched(False, 15)
    kept, facts, entries = solver.drain_proof(), solver.drain(), solver.tell(ALL) + solver.checkpoint(0, 1, ALL)
    assert kept and facts and entries
    assert core.sort_out(core.marked(facts, BORROWED) + entries + core.marked(kept, KEPT)) == (kept, facts, entries)
    with pytest.raises(ValueError, match="damaged"):
        core.unpack_facts(entries)


@plays
def test_a_checkpoint_lets_a_solver_of_another_size_go_on(misere, spots):
    game, first, couple = searched(misere, spots, 1_500)
    second = core.Solver(game, 300 << 20, 2, 0)
    slices = [first.checkpoint(number, 5, ALL) for number in range(5)]
    assert items(b"".join(slices)) == items(first.checkpoint(0, 1, ALL))
    second.learn(*slices, *slices)
    assert [items(second.checkpoint(number, 5, ALL)) for number in range(5)] == list(map(items, slices))
    assert second.state(*couple) == first.state(*couple)
    second.search(*couple, FOREVER, FOREVER, 1, Flag())
    assert (second.state(*couple)[0] >> couple[1] & 1) == (STARTS[spots]["misere" if misere else "normal"] == "win")


def test_the_history_of_replies_is_restored_and_does_not_undo_later_work():
    game, first, couple = searched(False, 30, 1_000)
    saved, second = first.caches(ALL), core.Solver(game, MIN_MEMORY, 1, 0)
    second.learn(saved)
    assert second.caches(ALL) == saved != b""
    first.search(*couple, 1_000, FOREVER, 1, Flag())
    later = first.caches(ALL)
    first.learn(saved)
    assert first.caches(ALL) == later != saved


def expansions_to_solve(solver, couple, spots):
    expansions = solver.search(*couple, FOREVER, FOREVER, 1, Flag())
    assert (solver.state(*couple)[0] >> couple[1] & 1) == (STARTS[spots]["misere"] == "win")
    return expansions


def test_restored_trees_are_not_grown_again_and_give_the_same_values():
    game, first, couple = searched(True, 10)
    # This forest numbers its trees in another way, and has some of the same.
    other, facts, spent = searched(True, 7)[1].caches(ALL), core.unpack_facts(first.drain()), []
    whole = first.caches(ALL)
    for batches in ([], [core.costliest_of(whole, len(whole) // 2), other], [other, whole, whole]):
        second = core.Solver(game, 64 << 20, 1, 0)
        second.learn(*batches)
        spent.append(expansions_to_solve(second, couple, 10))
        assert all(second.state(fact.node, 0)[0] | fact.wins != 2**32 - 1 for fact in facts)
    assert spent[0] > spent[1] > spent[2] and spent[0] > 2 * spent[2]


def test_a_forest_takes_no_more_trees_than_leave_it_room():
    game, first, _ = searched(True, 17, 60_000)
    small, ((node,), heap) = core.Solver(game, MIN_MEMORY, 1, 0), game.sum_of(game.start(6))
    small.learn(saved := first.caches(ALL))
    assert len(saved) // 4 < len(small.caches(ALL)) < len(saved) and not small.cache_stats["forest_evictions"]
    expansions_to_solve(small, (node, heap), 6)


def test_a_small_checkpoint_has_the_costliest_and_does_not_undo_later_work():
    game, solver, couple = searched(False, 30, 1_000)
    small, fresh = solver.checkpoint(0, 1, 4_000), core.Solver(game, MIN_MEMORY, 1, 0)
    assert 3_000 < len(small) <= 4_000 and len(core.costliest_of(small, 1_000)) <= 1_000
    fresh.learn(small)
    assert fresh.state(*couple) == solver.state(*couple)
    solver.search(*couple, 1_000, FOREVER, 1, Flag())
    later = solver.state(*couple)
    solver.learn(small)
    assert solver.state(*couple) == later != fresh.state(*couple)


@plays
def test_several_threads_learn_the_same_facts_as_one(misere, spots):
    game, solver, _ = searched(misere, spots + 1)
    facts, several = solver.drain(), core.Solver(game, 64 << 20, 4, 0)
    several.learn(facts)
    assert len(facts) > 16 << 10
    assert all(not fact.wins & ~several.state(fact.node, 0)[0] for fact in core.unpack_facts(facts))


@pytest.mark.parametrize(("place", "byte"), [(6, 5), (7, 64), (15, 0xFF)])
def test_a_damaged_entry_is_refused_and_nothing_is_merged(place, byte):
    game, solver, _ = searched(False, 8)
    sound, fresh = solver.checkpoint(0, 1, ALL), core.Solver(game, MIN_MEMORY, 1, 0)
    with pytest.raises(ValueError, match="damaged"):
        fresh.learn(sound, sound[:place] + bytes([byte]) + sound[place + 1 :])
    assert fresh.checkpoint(0, 1, ALL) == b""
