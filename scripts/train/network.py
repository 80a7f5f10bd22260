"""The network of solver_core/guess/network.hpp in PyTorch: what it computes, and rounding it for the core."""

import math
import struct
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

OUTPUTS, VALUES, WIN_COST, LOSS_COST = 16, 8, 8, 9
# Typical sizes and their spreads, which keep the inputs of the cost terms near 0.
SIZE_MEANS, SIZE_SPREADS = np.float32([35, 25, 7, 12]), np.float32([20, 15, 2, 6])
MOST_SCORE = 128
# The largest weights and units that the core's integers hold.
LARGEST_VECTOR, LARGEST_WEIGHT, LARGEST_FIRST, LARGEST_HIDDEN = 127 / 32, 4095 / 1024, 255 / 32, 8191 / 256


class Shape(NamedTuple):
    slot_bits: int
    width: int
    land_hidden: int
    hidden: int


SHAPES = {False: Shape(16, 64, 0, 32), True: Shape(17, 128, 64, 128)}
"""By whether play is misère."""


class Sums(NamedTuple):
    """Of the vectors of some examples' features."""

    lands: Tensor
    # The example that each land is in.
    owners: Tensor
    # Of each example's other features.
    rest: Tensor


class Losses(NamedTuple):
    """One number for each example, which is 0 where the example does not tell."""

    value: Tensor
    win_cost: Tensor
    loss_cost: Tensor


def as_floats(array: NDArray[np.generic]) -> Tensor:
    return torch.from_numpy(array.astype(np.float32))


class _FirstUnits(torch.autograd.Function):
    """Half periodic and half rectified. The slopes are written out, to spare autograd its intermediate tensors."""

    @staticmethod
    def forward(context: Any, sums: Tensor) -> Tensor:
        waves = sums.shape[1] // 2
        units = sums.clamp(0, LARGEST_FIRST)
        slopes = torch.eq(units, sums, out=torch.empty_like(sums))
        phases = (sums[:, :waves] / 4).floor_().mul_(-4).add_(sums[:, :waves]).sub_(2)
        heights = phases.abs().neg_().add_(2)
        torch.mul(phases, heights, out=units[:, :waves])
        torch.mul(heights.sub_(1), 2, out=slopes[:, :waves])
        context.save_for_backward(slopes)
        return units

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        slopes: Tensor = context.saved_tensors[0]
        return slopes.mul_(gradients[0])


class TwoLayers(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int, spread: float) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)
        nn.init.normal_(self.first.weight, std=1.2 / math.sqrt(inputs))
        nn.init.normal_(self.second.weight, std=spread / math.sqrt(hidden))

    def forward(self, sums: Tensor) -> Tensor:
        units = _FirstUnits.apply(sums)  # type: ignore[no-untyped-call]
        outputs: Tensor = self.second(nn.functional.hardtanh(self.first(units), 0, LARGEST_HIDDEN))
        return outputs

    def rounded(self, more_bias: float | NDArray[np.float64]) -> list[NDArray[np.generic]]:
        def paired(layer: nn.Linear) -> NDArray[np.int16]:
            weights = (layer.weight.detach().numpy() * 1024).round().astype("<i2")
            return weights.reshape(len(weights), -1, 2).transpose(1, 0, 2)

        return [
            paired(self.first),
            (self.first.bias.detach().numpy() * 2**20).round().astype("<i4"),
            paired(self.second),
            ((self.second.bias.detach().numpy() + more_bias) * 2**18).round().astype("<i4"),
        ]


class Network(nn.Module):
    def __init__(self, shape: Shape, tags: NDArray[np.uint16]) -> None:
        super().__init__()
        self.shape, self.tags = shape, tags
        self.vectors = torch.randn(len(tags), shape.width) * 0.01
        self.vectors[0] = 0
        self.land = TwoLayers(shape.width, shape.land_hidden, shape.width, 0.2) if shape.land_hidden else None
        self.top = TwoLayers(shape.width, shape.hidden, OUTPUTS, 0.85)
        # For the cost of a win and of a loss: a term for each size, for each heap, and for the guessed score.
        self.terms = nn.Parameter(torch.zeros(2, len(SIZE_MEANS) + VALUES + 1))
        with torch.no_grad():
            self.top.second.weight[VALUES:] = 0
            self.top.second.bias[WIN_COST : LOSS_COST + 1] = torch.tensor([1.0, 5.0])
            self.terms[1, : len(SIZE_MEANS)] = 0.7

    def forward(self, sums: Sums) -> Tensor:
        total = sums.rest.index_add(0, sums.owners, self.land(sums.lands)) if self.land else sums.rest
        outputs: Tensor = self.top(total)
        return outputs

    def losses(self, sums: Sums, rows: NDArray[np.void]) -> Losses:
        outputs = self(sums)
        # The surprise at the set of values that the facts leave open.
        logits = outputs[:, :VALUES] * math.log(2)
        ruled_out = 1 - as_floats(rows["open"][:, None] >> np.arange(VALUES) & 1)
        value = logits.logsumexp(1) - (logits - 60 * ruled_out).logsumexp(1)

        heaps = np.minimum(rows["heap"], VALUES - 1)[:, None] == np.arange(VALUES)
        scores = np.minimum(rows["score"], MOST_SCORE) / MOST_SCORE
        inputs = as_floats(np.column_stack([(rows["sizes"] - SIZE_MEANS) / SIZE_SPREADS, heaps, scores]))
        work, odds = as_floats(np.log2(np.maximum(rows["work"], 1))), as_floats(rows["odds"])
        # The work under a couple that is still open is only a lower bound on its cost.
        settled = (odds == 0) | (odds == 1)

        # The costs of wins are added up, so their mean is wanted: this is the exponential distribution's likelihood.
        # Its slope is bounded, since a rare win costs thousands of times the mean.
        excess = (work - outputs[:, WIN_COST] - inputs @ self.terms[0]) * math.log(2)
        bounded = excess.clamp(max=2.5)
        win_cost = bounded.exp() * (1 + excess - bounded) - settled * (excess + 1)

        # The costs of losses are compared, so their median is wanted: they are taken to be log-normal.
        error = (work - outputs[:, LOSS_COST] - inputs[:, :-1] @ self.terms[1, :-1]) / 2
        loss_cost = torch.where(settled, error**2 / 2, -torch.special.log_ndtr(-error))

        return Losses(value, win_cost * (odds < 0.2), loss_cost * (odds > 0.5))

    def rounded(self) -> bytes:
        """The bytes of the core's Network."""
        terms = self.terms.detach().numpy() / np.concatenate([SIZE_SPREADS, np.ones(VALUES), [MOST_SCORE]])
        offsets = np.zeros(OUTPUTS)
        offsets[WIN_COST : LOSS_COST + 1] = -terms[:, : len(SIZE_MEANS)] @ SIZE_MEANS
        arrays = [
            (self.vectors.numpy() * 32).round().astype("i1"),
            self.tags.astype("<u2"),
            # The core rounds a land's code down to 32nds.
            *(self.land.rounded(1 / 64) if self.land else ()),
            *self.top.rounded(offsets),
            terms.astype("<f4"),
        ]
        return struct.pack("<4I48x", *self.shape) + b"".join(array.tobytes() for array in arrays)
