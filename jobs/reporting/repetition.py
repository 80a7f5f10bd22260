"""Finds the period of values along one variable, where some values are unknown and the first ones may be exceptions.

Any finite list is periodic from its last value on, so a period needs evidence. A *repeat* is a value of the variable
whose results all equal the next known ones a whole number of periods later. A period is accepted if its repeats begin
in the first half of the values and cover most of one period. The one with the most repeats is taken, which is never a
multiple of another.

Exceptions may also come late, as on the diagonal of a grid. So if no period is accepted, one is still taken if two
periods of values are known, and few results differ from the commonest of their class.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

LEAST_REPEATS, LEAST_SHARE_REPEATED = 3, 2 / 3
# The rest are for late exceptions. An exception weighs as much as this many values of a longer pattern.
MOST_SHARE_EXCEPTED, EXCEPTION_WEIGHT = 1 / 10, 4
# Results that are nearly all the same fit any period. So the others must be this many more than twice the exceptions.
LEAST_EXPLAINED = 6

# The known results while the other variables are fixed: the variable's values, rising, each with its result.
Line: TypeAlias = tuple[tuple[int, Hashable], ...]


class Repetition(NamedTuple):
    """The period is a multiple of the `step` between the known values.

    No exception lies at or after `start`, which is None if the exceptions go on to the last value.
    `repeats` counts those from there on, or else all.
    """

    period: int
    step: int
    start: int | None
    repeats: int


def repetition(lines: Iterable[Line]) -> Repetition | None:
    """One that holds on all the lines."""
    alike = Counter(lines)
    points = sorted({point for line in alike for point, _ in line})
    if len(points) <= LEAST_REPEATS:
        return None
    step = math.gcd(*(point - points[0] for point in points))
    found = [each for steps in range(1, len(points)) if (each := _after_start(alike, points, steps, step))]
    return max(found, key=lambda each: each.repeats) if found else _with_late_exceptions(alike, points, step)


def _after_start(lines: Iterable[Line], points: Sequence[int], steps: int, step: int) -> Repetition | None:
    period, skipped, repeated = steps * step, 0, set[int]()
    for line in lines:
        latest: dict[int, tuple[int, Hashable]] = {}
        for point, result in line:
            if (earlier := latest.get(point % period)) and earlier[1] == result:
                repeated.add(earlier[0])
            elif earlier:
                skipped = max(skipped, bisect_right(points, earlier[0]))
            latest[point % period] = point, result
        if skipped > len(points) / 2:
            return None
    repeats = sum(point >= points[skipped] for point in repeated)
    return Repetition(period, step, points[skipped], repeats) if repeats >= _repeats_needed(steps) else None


def _repeats_needed(steps: int) -> float:
    return max(LEAST_REPEATS, steps * LEAST_SHARE_REPEATED)


def _with_late_exceptions(lines: Counter[Line], points: Sequence[int], step: int) -> Repetition | None:
    results = Counter[Hashable]()
    for line, copies in lines.items():
        results.update({result: count * copies for result, count in Counter(result for _, result in line).items()})
    others = results.total() - max(results.values())
    most_exceptions = min(results.total() * MOST_SHARE_EXCEPTED, (others - LEAST_EXPLAINED) / 2)
    weighed: list[tuple[int, Repetition]] = []
    for steps in range(1, len(points) // 2 + 1):
        exceptions, skipped, repeated = 0, 0, set[int]()
        for line, copies in lines.items():
            usual, odd = _by_class(line, steps * step)
            exceptions += copies * len(odd)
            skipped = max([skipped, *(bisect_right(points, point) for point in odd)])
            repeated.update(point for members in usual for point in members[:-1])
            if exceptions > most_exceptions:
                break
        if exceptions <= most_exceptions and len(repeated) >= max(LEAST_REPEATS, steps):
            start = points[skipped] if skipped < len(points) else None
            found = Repetition(steps * step, step, start, sum(start is None or point >= start for point in repeated))
            weighed.append((steps * lines.total() + EXCEPTION_WEIGHT * exceptions, found))
    return min(weighed, key=lambda each: each[0])[1] if weighed else None


def _by_class(line: Line, period: int) -> tuple[list[list[int]], list[int]]:
    """For each class modulo the period, the points with its commonest result; and all the other points."""
    classes: dict[int, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
    for point, result in line:
        classes[point % period][result].append(point)
    ranked = [sorted(each.values(), key=lambda points: (len(points), points[-1])) for each in classes.values()]
    return [each[-1] for each in ranked], [point for each in ranked for points in each[:-1] for point in points]
