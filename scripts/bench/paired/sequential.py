"""A confidence interval that may be looked at after every pair, and the rule for stopping by it.

An ordinary interval is wrong far more often than it claims if one stops when it looks good. This is the asymptotic
confidence sequence of Waudby-Smith and others (Annals of Statistics, 2024): it holds at all sample sizes at once.
"""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

ERROR_RATE = 0.05
# The variance is too poorly known before this many pairs.
FEWEST_PAIRS = 20
# The interval is tightest at about ten times this many.
PRIOR_PAIRS = 10


class Ratio(NamedTuple):
    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.2f} ({self.low:.2f} to {self.high:.2f})"


def ratio_of(log_ratios: Sequence[float]) -> Ratio:
    """The geometric mean, of at least two pairs."""
    pairs, mean = len(log_ratios), fmean(log_ratios)
    spread = (pairs + PRIOR_PAIRS) * math.log((pairs + PRIOR_PAIRS) / (PRIOR_PAIRS * ERROR_RATE**2))
    radius = stdev(log_ratios) * math.sqrt(spread) / pairs
    return Ratio(math.exp(mean), math.exp(mean - radius), math.exp(mean + radius))


def verdict(log_ratios: Sequence[float], margin: float) -> str | None:
    """Of the second side against the first, or None while more pairs are needed."""
    if len(log_ratios) < FEWEST_PAIRS:
        return None
    _, low, high = ratio_of(log_ratios)
    if low > 1 or high < 1:
        return "worse" if low > 1 else "better"
    return "no difference" if 1 / margin < low and high < margin else None
