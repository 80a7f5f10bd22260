"""`--period`: how the known values of a family, or of a range of starts, repeat. It is observed, and never proved."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, TypeAlias

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.common.family import show_variables
from sprouts.jobs.common.units import show_surface
from sprouts.jobs.reporting import conjectures
from sprouts.jobs.reporting.grids import family_surface
from sprouts.jobs.reporting.repetition import Repetition, repetition
from sprouts.jobs.solving.results import Result

STARTS = "{n}"
_PLURALS = {"outcome": "outcomes", "nimber": "nimbers", "nimbers": "nimbers in both plays"}

Value: TypeAlias = str | int
Point: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Deviation:
    """A member whose value is not the one that the period gives."""

    target: str
    variables: dict[str, int]
    value: Value
    expected: Value


@dataclass(frozen=True)
class Period:
    """What is observed of one family. A range of starts is the family `{n}`. `str()` says it in words.

    `periods` has one for each variable, or None where none is seen. From its value in `from_` on, every known value
    repeats, whatever the other variables are. That is None too if the exceptions go on to the last known value.
    `repeats` counts the values of each variable from there on that were seen to repeat.
    With one variable, `pattern` has the values of one period from there, and None for one that is not known.
    `against_conjecture` lists the starts that do not fit their conjecture, and is None where there is no conjecture.
    """

    family: str
    game: str
    misere: bool
    surface: int
    field: str
    periods: dict[str, int | None]
    from_: dict[str, int | None]
    exceptions: list[Deviation]
    repeats: dict[str, int]
    pattern: list[Value | None]
    members: int
    known: int
    against_conjecture: list[int] | None
    unchecked_sources: list[int]
    proved: bool = False

    def as_json(self) -> dict[str, Any]:
        return {name.rstrip("_"): value for name, value in asdict(self).items()}

    def __str__(self) -> str:
        return "\n".join([*self.summary(), *(f"    {line}" for line in self.exception_lines())])

    def summary(self) -> Iterator[str]:
        name = "n spots" if self.family == STARTS else self.family
        where = (f" ({show_surface(self.surface)})" if self.surface else "") + " in misère play" * self.misere
        yield (
            f"The {_PLURALS[self.field]} of {name}{where}, of which {self.known:,} of {self.members:,} are known. "
            "This is observed, not proved:"
        )
        for variable, period in self.periods.items():
            start, repeats = self.from_[variable], self.repeats[variable]
            reach = "with exceptions to the end" if start is None else f"from {variable} = {start}"
            found = f"period {period} in {variable}, {reach} (repeats seen: {repeats:,})"
            yield f"  {found}" if period else f"  no period in {variable} is seen in these values"
        if self.pattern:
            yield "  the pattern is " + " ".join("?" if value is None else str(value) for value in self.pattern)
        if self.against_conjecture is not None and self.known:
            which, against = "extended conjecture" if self.field == "nimber" else "conjecture", self.against_conjecture
            yield f"  AGAINST THE {which.upper()} at n = {_listed(against)}" if against else f"  they fit the {which}"
        if self.unchecked_sources:
            yield f"  they may rest on unchecked import {_listed(self.unchecked_sources)}"
        if any(self.periods.values()):
            count = len(self.exceptions)
            yield f"  {count:,} exception{'s' * (count > 1)}:" if count else "  no exceptions"

    def exception_lines(self) -> Iterator[str]:
        for each in self.exceptions:
            yield f"{show_variables(each.variables)}: {each.value}, where the period gives {each.expected}"


class _Key(NamedTuple):
    family: str
    game: str
    misere: bool
    surface: int
    field: str
    variables: tuple[str, ...]


@dataclass
class _Members:
    """`known` has the target and the value of each member whose value is known."""

    known: dict[Point, tuple[str, Value]] = field(default_factory=dict)
    unknown: set[Point] = field(default_factory=set)
    unchecked_sources: set[int] = field(default_factory=set)


def periods(results: Iterable[Result], field: str | None = None) -> list[Period]:
    """One for each family among the results, on each surface. Starts that are in no family make one together.

    `field` is "outcome", "nimber", or "nimbers" for those of both plays. That is the default for results that have
    both plays, and the outcome for any other.
    """
    if field not in (None, *_PLURALS):
        raise InputError(f"a period is of one of {', '.join(_PLURALS)}, not of {field!r}")
    families: dict[_Key, _Members] = defaultdict(_Members)
    for result in results:
        if variables := result.variables or (conjectures.is_start(result) and {"n": int(result.target)}):
            name, shown = result.family or STARTS, field or ("nimbers" if result.misere_outcome else "outcome")
            members = families[_Key(name, result.game, result.misere, family_surface(result), shown, (*variables,))]
            value, point = getattr(result, shown), (*variables.values(),)
            if value in (None, "unknown") or "?" in str(value):
                members.unknown.add(point)
            else:
                members.known[point] = result.target, value
                members.unchecked_sources.update(result.unchecked_sources)
    return [_period(key, members) for key, members in families.items()]


def _period(key: _Key, members: _Members) -> Period:
    known = dict(sorted(members.known.items()))
    found = {name: _along(axis, known) for axis, name in enumerate(key.variables)}
    axes = list(found.values())
    expected = _expected(known, axes)
    exceptions = [
        Deviation(target, dict(zip(key.variables, point, strict=True)), value, usual)
        for point, (target, value) in known.items()
        if value != (usual := expected[_class_of(point, axes)])
    ]
    return Period(
        *key[:5],
        periods={name: each and each.period for name, each in found.items()},
        from_={name: each and each.start for name, each in found.items()},
        exceptions=exceptions,
        repeats={name: each.repeats if each else 0 for name, each in found.items()},
        pattern=_pattern(axes[0], expected) if len(axes) == 1 and axes[0] else [],
        members=len(members.unknown | known.keys()),
        known=len(known),
        against_conjecture=_against_conjecture(key, list(known.values())),
        unchecked_sources=sorted(members.unchecked_sources),
    )


def _along(axis: int, known: dict[Point, tuple[str, Value]]) -> Repetition | None:
    lines: dict[Point, list[tuple[int, Value]]] = defaultdict(list)
    for point, (_, value) in known.items():
        lines[point[:axis] + point[axis + 1 :]].append((point[axis], value))
    return repetition(map(tuple, lines.values()))


def _class_of(point: Point, axes: Sequence[Repetition | None]) -> Point:
    return tuple([at % axis.period if axis else at for at, axis in zip(point, axes, strict=True)])


def _expected(known: dict[Point, tuple[str, Value]], axes: Sequence[Repetition | None]) -> dict[Point, Value]:
    """For each class, the commonest value of its members that are past the most starts. Of equals, the later."""
    starts = [(at, axis.start) for at, axis in enumerate(axes) if axis and axis.start is not None]
    votes = Counter(
        (_class_of(point, axes), sum([point[at] >= start for at, start in starts]), value)
        for point, (_, value) in known.items()
    )
    return {where: value for where, _, value in sorted(votes, key=lambda vote: (vote[1], votes[vote]))}


def _pattern(found: Repetition, expected: dict[Point, Value]) -> list[Value | None]:
    first = found.start or 0
    return [expected.get((point % found.period,)) for point in range(first, first + found.period, found.step)]


def _against_conjecture(key: _Key, known: list[tuple[str, Value]]) -> list[int] | None:
    has_conjecture = key.field == "outcome" or (key.field == "nimber" and not key.misere)
    if key.game != "sprouts" or key.surface or not has_conjecture or not all(text.isdecimal() for text, _ in known):
        return None

    def conjectured(spots: int) -> Value:
        """The extended conjecture adds that every win has nimber 1."""
        outcome = conjectures.conjectured(spots, key.misere)
        return outcome if key.field == "outcome" else int(outcome == "win")

    return [int(text) for text, value in known if value != conjectured(int(text))] if known else None


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers))
