"""The examples that searches give, and the networks that a learner trains on them."""

import math
import struct
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

from core_support import FOREVER, MEMORY, Engine, core, table
from sprouts.solver_core import MIN_MEMORY, Flag, networks

Learner = core.Learner
HEAD = struct.Struct("<4f3fH4BH")
END_OF_LAND = 1
LEARNER_MEMORY = 256 << 20
# More than any wait for a training.
MANY_EXPANSIONS = 10**9


class Example(NamedTuple):
    sizes: tuple
    earlier_work: float
    work: float
    odds: float
    open: int
    heap: int
    output: int
    stands_for: int
    features: tuple
    is_held_back: bool
    packed: bytes


def examples_in(batch):
    at = 0
    while at < len(batch):
        *sizes, earlier, work, odds, count, allowed, heap, output, stands_for, lot = HEAD.unpack_from(batch, at)
        features, end = struct.unpack_from(f"<{count}I", batch, at + HEAD.size), at + HEAD.size + 4 * count
        yield Example(
            sizes, earlier, work, odds, allowed, heap, output, stands_for, features, lot % 16 == 0, batch[at:end]
        )
        at = end


def start(game, spots, surface=0):
    (node,), heap = game.sum_of(game.start(spots, surface))
    return node, heap


def search(solver, couple, budget):
    return solver.search(*couple, budget, FOREVER, 2**32 - 1, Flag())


@cache
def gathered(misere, spots, budget, threads=1, memory=MEMORY):
    game = core.Game("sprouts", misere)
    solver = core.Solver(game, memory, threads, 0)
    solver.gathers_examples = True
    return search(solver, start(game, spots), budget), solver.drain_examples()


def trained(game, batch, network=b"", seed=0):
    learner = Learner(game, LEARNER_MEMORY, seed, network)
    learner.add(batch, MANY_EXPANSIONS)
    assert learner.is_due
    return learner, learner.train(Flag())


def test_the_last_example_is_of_the_couple_that_was_asked():
    expansions, batch = gathered(False, 12, 10**6)
    *_, last = examples_in(batch)
    assert (last.sizes[0], last.work, last.odds, last.open, last.heap) == (36, expansions, 1, 1, 0)


@pytest.mark.parametrize("misere", [False, True])
def test_examples_agree_with_themselves(misere):
    found = list(examples_in(gathered(misere, 15, 4_000)[1]))
    assert {each.odds for each in found} > {0, 1}
    for each in found:
        assert each.earlier_work < each.work
        if each.odds == 1:
            assert each.open == 1 << each.output
        elif each.output < 7:
            assert bool(each.open >> each.output & 1) == (each.odds > 0)


def test_a_solver_gathers_no_examples_unless_asked():
    engine = Engine()
    engine.wins(*start(engine.game, 10))
    assert engine.solver.drain_examples() == b""


def test_threads_in_a_small_memory_give_a_bounded_batch_that_teaches():
    _, batch = gathered(False, 27, 8_000, threads=3, memory=MIN_MEMORY)
    assert 0 < len(batch) < MIN_MEMORY / 50
    assert trained(core.Game("sprouts", False), batch)[1]


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "misere", "surface", "spots"),
    [("sprouts", False, -2, 14), ("sprouts", True, 0, 12), ("brussels", False, -1, 9)],
)
def test_a_search_with_no_network_teaches_the_values_of_nodes_that_are_not_trained_on(name, misere, surface, spots):
    game = core.Game(name, misere)
    solver = core.Solver(game, MEMORY, 1, 0, network=b"")
    solver.gathers_examples = True
    search(solver, start(game, spots, surface), 40_000)
    batch = solver.drain_examples()
    learner, is_new = trained(game, batch)
    unseen = [each for each in examples_in(batch) if each.odds == 1 and each.is_held_back]
    assert is_new and len(unseen) > 20
    guessed = np.array(core.predictions(learner.weights(), b"".join(each.packed for each in unseen)))[:, :8].argmax(1)
    values = np.array([each.output for each in unseen])
    assert np.mean(guessed == values) > np.bincount(values).max() / len(values) + 0.1


def test_new_networks_between_searches_change_no_value():
    engine, count = Engine(), 0
    learned = trained(engine.game, gathered(False, 15, 4_000)[1])[0].weights()
    for row in table("plane_positions.tsv")[::40]:
        position = engine.game.read(row["position"])
        parts, heap = engine.game.sum_of(position)
        if parts and position.lives <= 20:
            for weights in (learned, b"", networks.installed(False)):
                search(engine.solver, (parts[0], heap), 3)
                engine.solver.use_network(weights)
            assert engine.value(row["position"]) == int(row["nimber"])
            count += 1
    assert count > 5


@pytest.mark.parametrize("misere", [False, True])
def test_one_seed_and_one_batch_give_one_network(misere):
    game, (_, batch) = core.Game("sprouts", misere), gathered(misere, 15, 1_000)
    first, again, other = (trained(game, batch, seed=seed)[0].weights() for seed in (1, 1, 2))
    assert first == again != other


def test_a_network_that_does_worse_on_held_back_examples_is_not_taken_up():
    def with_false_lessons(example):
        false = example.packed[:24] + struct.pack("<fHB", 0, len(example.features), 0x80) + example.packed[31:]
        return example.packed if example.is_held_back else false

    batch = b"".join(map(with_false_lessons, examples_in(gathered(False, 15, 4_000)[1])))
    learner, is_new = trained(core.Game("sprouts", False), batch * 10, network=None)
    assert not is_new and learner.weights() == networks.installed(False)


def test_training_is_due_by_expansions_and_later_with_a_network():
    game, (_, batch) = core.Game("sprouts", False), gathered(False, 15, 4_000)
    without, with_one = Learner(game, LEARNER_MEMORY, 0, b""), Learner(game, LEARNER_MEMORY, 0)
    for expansions, are_due in [(4_000, (False, False)), (20_000, (True, False)), (200_000, (True, True))]:
        for learner in (without, with_one):
            learner.add(batch, expansions)
        assert (without.is_due, with_one.is_due) == are_due


def test_a_stop_ends_a_training_with_no_new_network():
    learner, stop = Learner(core.Game("sprouts", False), LEARNER_MEMORY, 0, b""), Flag()
    learner.add(gathered(False, 15, 4_000)[1], MANY_EXPANSIONS)
    stop.set()
    assert not learner.train(stop) and learner.weights() == b""


@pytest.mark.parametrize(
    "damage",
    [
        lambda batch: batch[:-1],
        lambda batch: batch[:-4],
        lambda batch: batch[:20] + struct.pack("<f", math.nan) + batch[24:],
        lambda batch: batch[:30] + b"\0" + batch[31:],
        lambda batch: batch[:32] + b"\x08" + batch[33:],
    ],
)
def test_damaged_examples_are_refused(damage):
    with pytest.raises(ValueError, match="examples is damaged"):
        Learner(core.Game("sprouts", False), LEARNER_MEMORY, 0).add(damage(gathered(False, 12, 10**6)[1]), 1)


@pytest.mark.parametrize("misere", [False, True])
def test_a_learner_gets_at_most_half_of_the_memory_or_none(misere):
    assert Learner.memory_for(MIN_MEMORY, misere) == 0
    assert all(0 < Learner.memory_for(size << 20, misere) <= size << 19 for size in (512, 4_000, 10**6))


class Weights:
    """A network's numbers as guess/network.hpp lays them out, and the place of each array in its bytes."""

    def __init__(self, content):
        self.content, self._at, self.places = content, 64, []
        self.slot_bits, width, land_hidden, hidden = struct.unpack_from("<4I", content)
        self.vectors = self._take("i1", width << self.slot_bits).reshape(-1, width) / 32
        self.tags = self._take("<u2", 1 << self.slot_bits)
        self.land = self._layers(width, land_hidden, width) if land_hidden else []
        self.top = self._layers(width, hidden, 16)
        self.terms = self._take("<f4", 26).reshape(2, 13).astype(float)

    def _take(self, kind, count):
        array = np.frombuffer(self.content, kind, count, self._at)
        self.places.append(self._at)
        self._at += array.nbytes
        return array

    def _layers(self, inputs, hidden, outputs):
        arrays = []
        for rows, columns, bits in [(inputs, hidden, 20), (hidden, outputs, 18)]:
            pairs = self._take("<i2", rows * columns).reshape(rows // 2, columns, 2)
            arrays += [pairs.transpose(0, 2, 1).reshape(rows, columns) / 1024, self._take("<i4", columns) / 2**bits]
        return arrays

    def slots(self, features):
        slots = [feature >> 32 - self.slot_bits for feature in features]
        return [slot for slot, feature in zip(slots, features, strict=True) if self.tags[slot] == feature & 0xFFFF]


@pytest.mark.parametrize("misere", [False, True])
def test_the_gradient_of_the_first_biases_is_the_slope_of_the_misfit(misere):
    # The cost of a win has a term for the odds, in whole steps. Examples of losses leave that out.
    batch = b"".join(each.packed for each in examples_in(gathered(misere, 15, 1_000)[1]) if each.odds > 0.5)
    weights = Weights(networks.installed(misere))
    gradient = np.frombuffer(core.gradients(weights.content, batch)[1][2], "<f4")
    step = np.round(gradient / np.abs(gradient).max() * 2**10).astype("<i4")

    def misfit(sign):
        content = bytearray(weights.content)
        np.frombuffer(content, "<i4", len(step), weights.places[3])[:] += sign * step
        return core.gradients(bytes(content), batch)[0]

    assert (misfit(1) - misfit(-1)) / 2 == pytest.approx(gradient @ step / 2**20, rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("misere", [False, True])
def test_gradients_and_rounding_agree_with_pytorch(misere):
    torch = pytest.importorskip("torch", reason="PyTorch comes with the `train` extra")
    examples = list(examples_in(gathered(misere, 15, 1_000)[1]))[-150:]
    batch, weights = b"".join(each.packed for each in examples), Weights(networks.installed(misere))
    vectors, *layers, terms = (
        torch.tensor(array, requires_grad=True)
        for array in (weights.vectors, *weights.land, *weights.top, weights.terms)
    )

    def two_layers(sums, first, first_bias, second, second_bias):
        waves, rest = sums.chunk(2)
        phases = waves % 4 - 2
        units = torch.cat([phases * (2 - phases.abs()), rest.clamp(0, 255 / 32)])
        return (units @ first + first_bias).clamp(0, 8191 / 256) @ second + second_bias

    def predict(example, rows):
        total, land = 0, []
        for feature in example.features:
            land.append(feature)
            if feature == END_OF_LAND:
                total, land = total + two_layers(rows(land), *layers[:4]) - 1 / 64, []
        outputs = two_layers(total + rows(land), *layers[-4:])
        surprises = -(outputs[:8] * math.log(2)).log_softmax(0).detach()
        odds = math.exp(-surprises[example.output])
        # The core's logarithm is linear between powers of 2.
        mantissa, exponent = math.frexp(odds)
        score = min(int(-16 * (exponent + 2 * mantissa - 2)), 128)
        heaps = [float(heap == min(example.heap, 7)) for heap in range(8)]
        inputs = torch.tensor([[*example.sizes, *heaps, score], [*example.sizes, *heaps, 0]], dtype=torch.double)
        return torch.cat([outputs[:8], outputs[8:10] + (terms * inputs).sum(1)])

    def misfit(example, outputs):
        def surprise(values):
            return -logs[[value for value in range(8) if values >> value & 1]].logsumexp(0)

        def tail(work, sign=1):
            return torch.nn.functional.softplus(sign * (math.log2(work) - outputs[9]) / 1.2)

        logs, own, settled = (outputs[:8] * math.log(2)).log_softmax(0), 1 << example.output, example.odds in (0, 1)
        total = surprise(example.open)
        if not settled and example.open & ~own:
            total = example.odds * surprise(own) + (1 - example.odds) * surprise(example.open & ~own)
        if example.odds < 0.2:
            excess = (math.log2(example.work - example.earlier_work) - outputs[8]) * math.log(2)
            bounded = excess.clamp(max=3.6 * math.log(2))
            total = total + 0.1 * example.stands_for * (bounded.exp() * (1 + excess - bounded) - settled * (excess + 1))
        if example.odds > 0.5:
            total = total + tail(example.work) + settled * tail(example.work, -1)
            total = total - (tail(example.earlier_work) if example.earlier_work else 0)
        return total

    used = sorted({slot for each in examples for slot in weights.slots(each.features) if slot})
    some, places = vectors[used], {slot: place for place, slot in enumerate(used)}

    def rows(features):
        return some[[places[slot] for slot in weights.slots(features) if slot]].sum(0)

    predictions = [predict(each, rows) for each in examples]
    total = sum(map(misfit, examples, predictions))
    total.backward()
    own_total, (*own_gradients, own_terms) = core.gradients(weights.content, batch)
    assert own_total == pytest.approx(total.item(), rel=1e-3)
    for own, theirs in zip(own_gradients, (vectors, *layers), strict=True):
        wanted = theirs.grad.numpy().ravel()
        assert np.linalg.norm(np.frombuffer(own, "<f4") - wanted) < 0.01 * np.linalg.norm(wanted)
    by_heap = np.frombuffer(own_terms, "<f4").reshape(2, 13)[:, 4:12]
    assert by_heap == pytest.approx(terms.grad.numpy()[:, 4:12], rel=0.01, abs=0.01)

    errors = np.abs(np.array(core.predictions(weights.content, batch)) - torch.stack(predictions).detach().numpy())
    assert errors.mean() < (0.15 if misere else 0.02)
