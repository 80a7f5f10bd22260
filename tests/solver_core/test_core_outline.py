"""The outline of a search, restoring it into a fresh table, and steering."""

import pytest

from core_support import FOREVER, Engine, table
from sprouts.solver_core import MIN_MEMORY, Flag

# Far beyond every budget here, whatever the search.
HARD = 63
STARTS = {int(row["n"]): row for row in table("starts.tsv")}
plays = pytest.mark.parametrize("misere", [False, True], ids=["normal", "misere"])


def root(engine, spots):
    (node,), heap = engine.game.sum_of(engine.game.start(spots))
    return node, heap


def search(engine, couple, budget):
    return engine.solver.search(*couple, budget, FOREVER, 0, Flag())


def work_by_key(engine, couple):
    return {node.key: effort[-1] for node, _, _, _, effort in engine.solver.outline(*couple, 10**5)}


def table_key(child):
    return child.parts[-1].key[2:]


@plays
def test_an_outline_is_a_bounded_tree_of_open_couples(misere):
    engine = Engine(misere=misere)
    couple = root(engine, HARD)
    assert engine.solver.outline(*couple, 1000) == []
    search(engine, couple, 1000)
    rows = engine.solver.outline(*couple, 5000)
    assert rows[0][:3] == (couple[0], 0, len(engine.solver.children(couple[0])))
    assert len(rows) > 1
    assert sum(options for _, _, options, _, _ in rows) <= 5000
    for place, (node, parent, options, settled, (_, heap, *_)) in enumerate(rows[1:], 1):
        assert parent < place
        assert settled <= options
        assert not engine.solver.state(node, heap)[0] >> heap & 1
    assert len(engine.solver.outline(*couple, 1)) == 1


def test_a_walk_leaves_the_search_as_it_was():
    def facts(moves):
        engine = Engine()
        couple = root(engine, 12)
        while search(engine, couple, 50):
            engine.solver.outline(*couple, moves)
        return engine.solver.drain()

    assert facts(0) == facts(10_000)


@plays
def test_the_search_goes_where_it_is_steered_at_any_depth(misere):
    engine = Engine(misere=misere, memory=8 * MIN_MEMORY)
    couple = root(engine, HARD)
    path = [couple[0]]
    for _ in range(2):
        children = [child.parts[0] for child in engine.solver.children(path[-1]) if len(child.parts) == 1]
        path.append(max(children))
    engine.solver.steer([(node.key[2:], None, 1e-15) for node in path[1:]])
    spent = search(engine, couple, 1000)
    assert work_by_key(engine, couple)[path[-1].key] > 0.9 * spent


def test_a_skipped_option_gets_no_work_while_another_is_open():
    engine = Engine()
    couple = root(engine, HARD)
    search(engine, couple, 300)
    moves = [
        (effort[-1], node, effort) for node, parent, _, _, effort in engine.solver.outline(*couple, 10**4) if not parent
    ]
    work, favourite, (key, heap, *_) = max(moves[1:])
    engine = Engine()
    engine.solver.steer([(key, heap, 1e15)])
    search(engine, couple, 300)
    assert work > 0
    assert favourite.key not in work_by_key(engine, couple)
    engine = Engine()
    engine.solver.steer([(key, heap + 1, 1e15)])
    search(engine, couple, 300)
    assert work_by_key(engine, couple)[favourite.key] == work


@plays
@pytest.mark.parametrize("factor", [1e-15, 1e15])
@pytest.mark.parametrize("spots", [7, 8, 9])
def test_no_steering_changes_a_value(misere, factor, spots):
    engine = Engine(misere=misere)
    children = engine.solver.children(root(engine, spots)[0])
    replies = [reply for child in children for reply in engine.solver.children(child.parts[-1]) if reply.parts]
    engine.solver.steer([(table_key(option), None, factor) for option in children[1:] + replies[::7]])
    assert engine.outcome(f"0*{spots}") == STARTS[spots]["misere" if misere else "normal"]
