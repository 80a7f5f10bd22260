"""The conjectures on who wins a start of plane Sprouts, and the layout by n mod 6 that shows them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from sprouts.jobs.common.settings import PERIOD as PERIOD

if TYPE_CHECKING:
    from sprouts.jobs.solving.census import Census
    from sprouts.jobs.solving.results import Result

_WINNING = {False: (3, 4, 5), True: (0, 4, 5)}
_MISERE_EXCEPTIONS = {1: "win", 4: "loss"}
STATEMENTS = {
    False: "the first player wins when n mod 6 is 3, 4 or 5",
    True: "the first player wins when n mod 6 is 0, 4 or 5, but for a win at 1 and a loss at 4",
}


def conjectured(spots: int, misere: bool) -> str:
    if misere and spots in _MISERE_EXCEPTIONS:
        return _MISERE_EXCEPTIONS[spots]
    return "win" if spots % PERIOD in _WINNING[misere] else "loss"


def exceptions(outcomes: Mapping[int, str], misere: bool) -> list[int]:
    """The starts whose known outcome is not the conjectured one."""
    return [spots for spots, outcome in outcomes.items() if outcome not in ("unknown", conjectured(spots, misere))]


def starts_among(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if is_start(result)]


def start_outcomes(starts: Iterable[Result]) -> dict[int, str]:
    """By the number of spots, in order."""
    return dict(sorted((int(start.target), start.outcome) for start in starts))


def unchecked_starts(starts: Iterable[Result]) -> dict[int, list[int]]:
    """By the number of spots, the unchecked imports of those whose outcomes may rest on any."""
    marked = (start for start in starts if start.unchecked_sources and start.outcome != "unknown")
    return {int(start.target): start.unchecked_sources for start in marked}


def sources_of(unchecked: Mapping[int, list[int]], spots: Iterable[int]) -> list[int]:
    """Those that a statement about these starts may rest on."""
    return sorted({source for count in spots for source in unchecked.get(count, ())})


def rows(spots: Iterable[int]) -> list[range]:
    """The rows of six that hold these starts."""
    return [range(first, first + PERIOD) for first in sorted({count - count % PERIOD for count in spots})]


def is_start(result: Result | Census) -> bool:
    """Of at least one spot. A position of digits alone has a final `!`."""
    return result.target.isdecimal() and result.position != "!"
