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
def test_neither_the_bloom_filter_nor_the_kept_moves_change_a_misere_fact(changes):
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


@pytest.mark.parametrize("seed", range(2))
def test_a_network_that_is_sure_and_wrong_changes_no_value(seed):
    weights = bytearray(networks.installed(misere=False))
    slot_bits, width = struct.unpack_from("<2I", weights)
    weights[64 : 64 + (width << slot_bits)] = random.Random(seed).randbytes(width << slot_bits)
    engine = Engine()
    engine.solver.use_network(bytes(weights))
    assert_right_values(engine)


def test_a_network_for_the_other_play_is_refused():
    with pytest.raises(ValueError, match="other play"):
        Engine().solver.use_network(networks.installed(misere=True))


def test_fatigue_moves_work_from_a_costly_reply_to_its_rivals():
    def lead(fatigue):
        engine = Engine(fatigue=fatigue, fatigue_work=10)
        couple = start(engine, 21)
        for _ in range(20):
            engine.solver.search(*couple, 200, FOREVER, 0, Flag())
        return max(row[4][2] for row in engine.solver.outline(*couple, 1_000)[1:] if row[1] == 0)

    assert lead(fatigue=6) < 0.8 * lead(fatigue=0)


@pytest.mark.parametrize(("misere", "spots"), [(False, 32), (True, 27)])
def test_a_costly_couple_is_scouted_with_fewer_spots_the_fewest_first(misere, spots):
    def work_at_analogues(**options):
        engine = Engine(misere=misere, **options)
        engine.solver.search(*start(engine, spots), 3_000, FOREVER, 0, Flag())
        outlines = [engine.solver.outline(*start(engine, fewer), 1) for fewer in (spots % 6 + 12, spots - 6)]
        return [rows[0][4][2] if rows else 0 for rows in outlines]

    (smallest, largest), (unscouted, _) = work_at_analogues(scout_work=100), work_at_analogues(scout_work=1e9)
    assert smallest > unscouted + 150 and largest == 0


@pytest.mark.heavy
@pytest.mark.parametrize("misere", [False, True])
def test_scouts_change_no_value(misere):
    plain, scouting = Engine(misere=misere, scout_work=1e9), Engine(misere=misere, scout_work=1, scout_share=1)
    texts = ["0*16"] if misere else ["0*16", "0*17", "0*22", "0*16.AB|0*2.AB"]
    assert [scouting.outcome(text) for text in texts] == [plain.outcome(text) for text in texts]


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


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize("shape", [(4, 64, 0, 32), (31, 64, 0, 32), (16, 63, 0, 32), (16, 64, 256, 32), (16, 64, 0, 0)])
def test_weights_that_do_not_fit_their_shape_are_refused(misere, shape):
    game, weights = core.Game("sprouts", misere), networks.installed(misere)
    for damaged in (struct.pack("<4I", *shape) + weights[16:], weights[:-1], weights + b"\0", weights[:9]):
        with pytest.raises(ValueError, match="shape"):
            core.Solver(game, MEMORY, 1, 0, network=damaged)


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


@pytest.mark.heavy
def test_a_trace_is_refused_once_the_table_has_dropped_entries():
    engine = Engine(memory=MIN_MEMORY)
    engine.solver.start_trace()
    engine.solver.search(*start(engine, 8), 10, FOREVER, 0, Flag())
    engine.solver.learn(core.pack_facts([(*node, 1, 1) for node in made_up_nodes(200_000)]))
    with pytest.raises(LimitError, match="trace"):
        engine.solver.waste(*start(engine, 8))
