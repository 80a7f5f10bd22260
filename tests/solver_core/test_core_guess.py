"""The options and networks, which may change the work but never a value, and what a traced search tells of them."""

import random
import struct

import pytest

from core_support import FOREVER, MEMORY, Engine, core, made_up_nodes, table
from sprouts.solver_core import MIN_MEMORY, Flag, LimitError, masks, networks

TECHNIQUES = ["network", "estimates", "rewrites", "early_exit", "kept_children", "prefetch", "vectors", "history"]


def start(engine, spots):
    (node,), heap = engine.game.sum_of(engine.game.start(spots))
    return node, heap


def assert_right_values(engine):
    for row in table("plane_positions.tsv")[::20]:
        if engine.game.read(row["position"]).lives <= 18:
            assert engine.value(row["position"]) == int(row["nimber"]), row
    assert engine.outcome("0*7") == "loss"


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_no_technique_changes_a_value(technique):
    assert_right_values(Engine(**{technique: 0}))


@pytest.mark.parametrize("changes", [{"early_exit": 0}, {"memory": MIN_MEMORY}], ids=str)
def test_neither_the_sieve_nor_the_kept_moves_change_a_misere_fact(changes):
    # With the least memory, the ring of kept moves goes round many times.
    usual, changed = Engine(misere=True), Engine(misere=True, **changes)
    assert usual.wins(*start(usual, 12), min_work=1)
    facts = [fact for fact in core.unpack_facts(usual.solver.drain()) if masks.value_of(fact.wins) is not None]
    assert len(facts) > 100
    for fact in facts:
        assert not changed.wins(fact.node, masks.value_of(fact.wins))


@pytest.mark.parametrize("seed", range(4))
def test_no_options_change_a_value(seed):
    rng = random.Random(seed)
    assert_right_values(
        Engine(**{name: value * rng.uniform(0.3, 3) for name, value in core.default_options(False).items()})
    )


def test_a_network_that_is_sure_and_wrong_changes_no_value():
    engine = Engine()
    engine.solver = core.Solver(engine.game, MEMORY, 1, 0, network=networks.installed(misere=True))
    assert_right_values(engine)


def test_long_work_under_a_likely_loss_sets_a_floor_to_its_loss_number():
    def loss_number(overrun_work):
        engine = Engine(overrun_work=overrun_work, overrun_cost=1e9)
        couple = start(engine, 26)
        for budget in (2_000, 1):
            engine.solver.search(*couple, budget, FOREVER, 0, Flag())
        _, _, loss, odds = engine.solver.state(*couple)
        assert 0.5 < odds < 1
        return loss

    assert loss_number(overrun_work=1_000) > 900 * 1e9 > loss_number(overrun_work=3_000)


def test_an_unknown_option_is_refused():
    with pytest.raises(ValueError, match="no option called trsut"):
        Engine(trsut=1)


@pytest.mark.parametrize(("misere", "spots"), [(False, 13), (True, 10)])
def test_a_search_is_the_same_with_and_without_vector_instructions(misere, spots):
    def facts(vectors):
        engine = Engine(misere=misere, vectors=vectors)
        engine.wins(*start(engine, spots), min_work=0)
        return engine.solver.drain()

    assert facts(0) == facts(1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-1], "checksum"),
        (lambda content: content[:999] + bytes([content[999] ^ 1]) + content[1000:], "checksum"),
        (lambda content: content[:16] + struct.pack("<I", 9) + content[20:], "format version 9"),
        (lambda content: content[44:], "not a network"),
        (lambda content: b"", "not a network"),
    ],
)
def test_a_damaged_network_is_refused_by_name(tmp_path, damage, cause):
    path = tmp_path / "own.weights"
    networks.write(path, networks.installed(False))
    assert networks.read(path) == networks.installed(False)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(networks.NetworkError, match=f"own.weights.*{cause}"):
        networks.read(path)


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize("shape", [(4, 64, 0, 32), (31, 64, 0, 32), (16, 63, 0, 32), (16, 64, 256, 32), (16, 64, 0, 0)])
def test_weights_that_do_not_fit_their_shape_are_refused(misere, shape):
    game, weights = core.Game("sprouts", misere), networks.installed(misere)
    for damaged in (struct.pack("<4I", *shape) + weights[16:], weights[:-1], weights + b"\0", weights[:9]):
        with pytest.raises(ValueError, match="shape"):
            core.Solver(game, MEMORY, 1, 0, network=damaged)


def test_the_handshake_covers_the_networks(monkeypatch, tmp_path):
    before = core.version()
    networks.write(tmp_path / "other.weights", b"another")
    monkeypatch.setattr(networks, "path_for", lambda misere: tmp_path / "other.weights")
    monkeypatch.setattr(networks, "checksums", networks.checksums.__wrapped__)
    assert core.version() != before


@pytest.mark.parametrize(("misere", "spots"), [(False, 14), (True, 12)])
def test_the_waste_meter_accounts_for_every_expansion(misere, spots):
    engine = Engine(misere=misere)
    engine.solver.start_trace()
    engine.wins(*start(engine, spots))
    in_proof, detours = engine.solver.waste(*start(engine, spots))
    wasted = sum(expansions for _, _, _, expansions, _ in detours)
    assert in_proof > 0 and wasted > 0 and in_proof + wasted == engine.expansions
    for node, heap, _, _, odds in detours:
        if odds in (0, 1):
            assert engine.wins(node, heap) == (odds == 0)


def test_examples_cover_the_traced_work():
    engine = Engine()
    engine.solver.start_trace()
    engine.wins(*start(engine, 12))
    rows, features = engine.solver.examples()
    rows = list(struct.iter_unpack("<4fffHHBBH", rows))
    lives, _, _, _, work, odds, *_ = rows[0]
    assert (lives, work, odds) == (36, engine.expansions, 1)
    assert sum(row[7] for row in rows) == len(features) // 4


def lessons(rows, features):
    for *sizes, _, _, allowed, count, _, _, stands_for in struct.iter_unpack("<4fffHHBBH", rows):
        yield (*sizes, allowed, features[: 4 * count]), stands_for
        features = features[4 * count :]


@pytest.mark.parametrize("misere", [False, True])
def test_a_fact_gives_the_example_that_its_search_gave_but_teaches_no_cost(misere):
    engine = Engine(misere=misere)
    engine.solver.start_trace()
    engine.wins(*start(engine, 8), min_work=1)
    (root, _), *_ = lessons(*engine.solver.examples())
    stored = dict(lessons(*Engine(misere=misere).solver.examples_of(engine.solver.drain(), 2**32 - 1)))
    assert root in stored and set(stored.values()) == {0}


def test_the_examples_from_the_children_of_facts_allow_their_true_values():
    engine = Engine(misere=True)
    engine.wins(*start(engine, 10), min_work=1)
    facts = engine.solver.drain()
    own, with_children = (
        {lesson for lesson, _ in lessons(*engine.solver.examples_of(facts, work))} for work in (2**32 - 1, 0)
    )
    sums = (child for fact in core.unpack_facts(facts) for child in engine.solver.children(fact.node))
    children = {node for parts, _ in sums for node in parts if int.from_bytes(node.key[:2], "big") <= 16}
    for node in sorted(children):
        next(heap for heap in range(30) if not engine.wins(node, heap))
    values = core.pack_facts([(*node, engine.solver.state(node, 0)[0], 1) for node in children])
    truths = {}
    for (*_, allowed, features), _ in lessons(*engine.solver.examples_of(values, 2**32 - 1)):
        truths[features] = truths.get(features, 0) | allowed
    checked = [allowed & truths[features] for *_, allowed, features in with_children - own if features in truths]
    assert len(checked) > 5 and all(checked)


@pytest.mark.heavy
def test_a_trace_is_refused_once_the_table_has_dropped_entries():
    engine = Engine(memory=MIN_MEMORY)
    engine.solver.start_trace()
    engine.solver.search(*start(engine, 8), 10, FOREVER, 0, Flag())
    engine.solver.learn(core.pack_facts([(*node, 1, 1) for node in made_up_nodes(200_000)]))
    with pytest.raises(LimitError, match="trace"):
        engine.solver.examples()
