"""The text and the shade of each cell of a family's heat maps. The shades are classes of report.css."""

from typing import NamedTuple

from sprouts.jobs.common.units import show_count
from sprouts.jobs.reporting.survey import PastFamily
from sprouts.jobs.solving.results import Result

# Larger nimbers share the last shade, and so do costs of more digits.
LAST_NIMBER_SHADE, LAST_COST_SHADE = 5, 7
LEGENDS = {
    "outcome": "W is a win, L a loss and D a draw.",
    "nimber": "Each member's nimber. W is a win whose nimber is not known.",
    "nimbers": "Each member's nimber in normal play, and after ^ in misère play. The colour is that of the first.",
}


class Cell(NamedTuple):
    text: str
    shade: str


_OPEN = Cell("?", "open")


def rules_text(family: PastFamily) -> str:
    return str(family.rules).replace("normal", "both plays") if family.field == "nimbers" else str(family.rules)


def cost(result: Result) -> Cell:
    if not (costs := [each for each in (result.cost, result.misere_cost) if each is not None]):
        return _OPEN
    return Cell(show_count(total := sum(costs)), f"heat-{total and min(len(str(total)), LAST_COST_SHADE)}")


def _outcome(result: Result) -> Cell:
    return _OPEN if result.outcome == "unknown" else Cell(result.outcome[0].upper(), result.outcome)


def _nimber(result: Result) -> Cell:
    if result.nimber is None:
        return _outcome(result)._replace(shade=_OPEN.shade)
    shade = result.outcome if result.nimber <= 1 else f"nimber-{min(result.nimber, LAST_NIMBER_SHADE)}"
    return Cell(str(result.nimber), shade)


def _nimbers(result: Result) -> Cell:
    return _nimber(result)._replace(text=result.nimbers)


VALUES = {"outcome": _outcome, "nimber": _nimber, "nimbers": _nimbers}
