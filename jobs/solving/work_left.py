"""How much work a search has left, as far as there is evidence for it.

A search cannot tell from the inside: cheap options settle first, so one that will take years looks half done within a
minute. The evidence is what smaller starts have cost. In normal play, the starts of 3 modulo 6 spots have grown by much
the same factor each time, which gives a range. In misère play, a start has cost no less than a costly one with six
spots fewer. The other starts of normal play can be thirty times cheaper than that one, so it is no evidence.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from sprouts.cluster.coordinator.outline import Branch
from sprouts.cluster.store import RunTable, Store
from sprouts.jobs.common.settings import PERIOD, Rules
from sprouts.jobs.solving.history import isolated_spots, start_costs
from sprouts.jobs.solving.query import Knowledge
from sprouts.jobs.solving.targets import read_one_target
from sprouts.solver_core import Position

# A search that is shorter than this says too little.
LEAST_WORK = 1_000
# A search needs this share of its work again at any time but in its last eleventh.
LEAST_SHARE_LEFT = 0.1
# A start that cost fewer expansions than this is no guide to larger ones, which are often cheaper.
COSTLY = 100_000
LEAST_GROWTH = 2.0
# The class modulo 6 whose costs grow steadily in normal play.
STEADY_CLASS = 3
# The range of a start's cost, as multiples of what the trend gives.
BELOW_TREND, ABOVE_TREND = 1 / 3, 5.0


class WorkLeft(NamedTuple):
    """In expansions. `most` is None where no estimate is possible, and `least` too if the search has hardly begun."""

    least: int | None = None
    most: int | None = None

    @property
    def range(self) -> tuple[int, int] | None:
        return (self.least, self.most) if self.least and self.most else None


class Evidence(NamedTuple):
    """A start's cost is at least `floor`, and about `trend` if that is known."""

    floor: int = 0
    trend: float | None = None

    def work_left(self, spent: int) -> WorkLeft:
        if spent < LEAST_WORK:
            return WorkLeft()
        least = max(spent * LEAST_SHARE_LEFT, self.floor - spent, (self.trend or 0) * BELOW_TREND - spent)
        most = (self.trend or 0) * ABOVE_TREND - spent
        return WorkLeft(round(least), round(most) if most > least + 1 else None)


def work_spent(outline: Sequence[Branch]) -> int:
    return sum(branch.work for branch in outline if branch.is_top)


def evidence_in(store: Store, rules: Rules, position: Position, nimber: bool) -> Evidence:
    """From all the store's runs. There is none but for a start of plane Sprouts."""
    if rules.game != "sprouts" or not (spots := isolated_spots(position.text)):
        return Evidence()
    plane = Rules(misere=rules.misere)
    knowledge, costs = Knowledge(store, plane), start_costs(RunTable(store))[plane.misere]

    def is_solved(fewer: int) -> bool:
        return knowledge.value(read_one_target(fewer, plane, "status")).outcome != "unknown"

    return evidence_of_start(spots, costs, is_solved, rules.misere, nimber)


def evidence_of_start(
    spots: int, costs: Mapping[int, int], is_solved: Callable[[int], bool], misere: bool, nimber: bool = False
) -> Evidence:
    """`costs` are by spots. A smaller start that is not solved has cost only a part of what it will."""
    floor = max((costs.get(fewer, 0) for fewer in range(spots - PERIOD, 0, -PERIOD)), default=0)
    if floor < COSTLY or not (misere or spots % PERIOD == STEADY_CLASS):
        return Evidence()
    smaller = spots - PERIOD, spots - 2 * PERIOD
    last, before = (costs.get(fewer, 0) for fewer in smaller)
    has_trend = not (misere or nimber) and last == floor and 0 < before * LEAST_GROWTH <= last
    return Evidence(floor, last * last / before if has_trend and all(map(is_solved, smaller)) else None)
