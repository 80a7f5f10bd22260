"""Learning a network from the examples that the core makes."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from network import LARGEST_VECTOR, LARGEST_WEIGHT, Losses, Network, Shape, Sums, as_floats

# The struct Example of solver_core/study/study.hpp.
EXAMPLE = np.dtype(
    [
        ("sizes", "<f4", 4),
        ("work", "<f4"),
        ("odds", "<f4"),
        ("open", "<u2"),
        ("features", "<u2"),
        ("heap", "u1"),
        ("score", "u1"),
        ("stands_for", "<u2"),
    ]
)
END_OF_LAND = 1
# A feature that is met less often gets no slot.
LEAST_USES = 5
# New positions have more features that the network does not know. So of those outside the commonest, some are hidden.
NEVER_HIDDEN, HIDDEN_SHARE = 3000, 0.1
BATCH = 2048
DENSE_RATE, VECTOR_RATE = 0.003, 0.2
# The weights in the loss of the costs of a win and of a loss. That of the values is 1.
WIN_WEIGHT, LOSS_WEIGHT = 0.1, 1.0


class Examples(NamedTuple):
    rows: NDArray[np.void]
    features: NDArray[np.uint32]


def choose_tags(features: NDArray[np.uint32], slot_bits: int) -> tuple[NDArray[np.uint16], NDArray[np.bool_]]:
    """Gives each slot to its commonest feature, and says which slots have rare ones."""
    distinct, uses = np.unique(features, return_counts=True)
    rarest_first = distinct[np.argsort(uses, kind="stable")][np.count_nonzero(uses < LEAST_USES) :]
    tags, rare = np.zeros(1 << slot_bits, np.uint16), np.ones(1 << slot_bits, bool)
    tags[rarest_first >> 32 - slot_bits] = rarest_first & 0xFFFF
    rare[rarest_first[-NEVER_HIDDEN:] >> 32 - slot_bits] = False
    return tags, rare


def sum_rows(table: Tensor, places: NDArray[np.integer], starts: NDArray[np.int64]) -> Tensor:
    """For each start, the sum of the table's rows at the places from there up to the next start."""
    return nn.functional.embedding_bag(
        torch.from_numpy(places.astype(np.int32)), table, torch.from_numpy(starts.astype(np.int32)), mode="sum"
    )


class Trainer:
    """Adam for the layers, and Adagrad for the vectors, of which a batch touches only a few."""

    def __init__(self, shape: Shape, examples: Examples) -> None:
        torch.manual_seed(0)
        torch.set_num_threads(1)
        self._random = np.random.default_rng(0)
        tags, self._rare = choose_tags(examples.features, shape.slot_bits)
        self.network = Network(shape, tags)
        self._rows, self._features = examples
        self._ends = np.cumsum(self._rows["features"], dtype=np.int64)
        self._adam = torch.optim.Adam(self.network.parameters(), DENSE_RATE, fused=True)
        self._squares = torch.ones(len(tags))

    def train(self, samples: int) -> Losses:
        """Returns the mean losses over the last tenth of the samples."""
        # The values of costly couples matter most, so they are drawn more often.
        draws = np.where(self._rows["odds"] % 1 == 0, 1 + np.log2(np.maximum(self._rows["work"], 1)) // 3, 1)
        tickets = self._random.permutation(np.repeat(np.arange(len(draws), dtype=np.uint32), draws.astype(int)))
        steps = samples // BATCH
        means = []
        for step in range(steps):
            chosen = np.sort(tickets.take(np.arange(BATCH) + step * BATCH % len(tickets), mode="wrap"))
            losses = self._step(chosen, as_floats(1 / draws[chosen]), rate=1 - step / steps)
            if step >= 0.9 * steps:
                means.append([loss.mean().item() for loss in losses])
        return Losses(*torch.tensor(means).mean(0))

    def _step(self, chosen: NDArray[np.uint32], weights: Tensor, rate: float) -> Losses:
        network, rows = self.network, self._rows.take(chosen)
        counts = rows["features"].astype(np.int64)
        ends = np.cumsum(counts)
        features = self._features.take(np.repeat(self._ends[chosen] - ends, counts) + np.arange(ends[-1]))
        slots = features >> 32 - network.shape.slot_bits
        hidden = self._rare.take(slots) & (self._random.random(len(slots), np.float32) < HIDDEN_SHARE)
        known = np.flatnonzero((network.tags.take(slots) == features.astype(np.uint16)) & ~hidden & (slots != 0))

        # An example's features are a group for each land, and then one for the rest.
        land_ends = np.flatnonzero(features == END_OF_LAND) + 1
        order = np.argsort(np.concatenate([land_ends, ends]), kind="stable")
        group_ends = np.searchsorted(known, np.concatenate([land_ends, ends])[order])
        sizes = np.diff(group_ends, prepend=0)
        slots = slots.take(known)
        sums = sum_rows(network.vectors, slots, group_ends - sizes)[torch.from_numpy(np.argsort(order))]
        lands, rest = (part.requires_grad_() for part in sums.split([len(land_ends), len(rows)]))
        losses = network.losses(Sums(lands, torch.from_numpy(np.searchsorted(ends, land_ends)), rest), rows)

        costs = WIN_WEIGHT * losses.win_cost + LOSS_WEIGHT * losses.loss_cost
        self._adam.zero_grad()
        (losses.value + costs * weights * as_floats(rows["stands_for"])).sum().backward()
        self._adam.param_groups[0]["lr"] = DENSE_RATE * rate
        self._adam.step()
        with torch.no_grad():
            for layer in network.modules():
                if isinstance(layer, nn.Linear):
                    layer.weight.clamp_(-LARGEST_WEIGHT, LARGEST_WEIGHT)
            slopes = torch.cat([part.grad for part in (lands, rest) if part.grad is not None])
            self._move_vectors(slots, np.repeat(order, sizes), slopes, rate)
        return losses

    def _move_vectors(self, slots: NDArray[np.uint32], groups: NDArray[np.int64], slopes: Tensor, rate: float) -> None:
        """Each slot was summed into the group beside it, and `slopes` are the gradients of the groups' sums."""
        uses = np.sort(slots.astype(np.int64) << 32 | groups)
        firsts = np.flatnonzero(np.diff(uses >> 32, prepend=-1))
        used, gradients = torch.from_numpy(uses[firsts] >> 32), sum_rows(slopes, uses & 0xFFFFFFFF, firsts)
        squares = self._squares[used] + torch.linalg.vector_norm(gradients, dim=1).square() * (8 / slopes.shape[1])
        self._squares[used] = squares
        vectors = self.network.vectors.index_select(0, used)
        vectors.addcmul_(gradients, squares.rsqrt()[:, None], value=-VECTOR_RATE * rate)
        self.network.vectors.index_copy_(0, used, vectors.clamp_(-LARGEST_VECTOR, LARGEST_VECTOR))
