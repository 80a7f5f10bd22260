"""Families: targets with variables, as in `0*{a}.AB|0*{b}.AB`. This is text alone, so `verify` can use it too."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, product
from numbers import Integral
from typing import TypeAlias

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.units import printable, shorten

MAX_MEMBERS = 1_000_000
# Only this many of a family's corners are tried before its members are read in order.
MOST_CORNERS = 64

# Text like "0-20", "3-27:6" or "1,2,5-8", one integer, or the integers one by one.
Values: TypeAlias = str | int | Iterable[int]
Variables: TypeAlias = dict[str, int]

_NAME = r"[A-Za-z][A-Za-z0-9_]*"
_NUMBER = r"-?[0-9]{1,18}"
_RANGE = re.compile(rf"\s*({_NUMBER})\s*(?:(?:-|\.\.)\s*({_NUMBER})\s*(?::\s*([0-9]{{1,18}})\s*)?)?")
# In GLOP 1's notation braces hold a surface, which has no letter.
_BRACES = re.compile(r"(\{[^{}A-Za-z]*[A-Za-z][^{}]*\})")
_TERM = re.compile(rf"([+-]) *(?:(?:([0-9]{{1,9}}) *(?:\* *)?)?({_NAME})|([0-9]{{1,9}})) *")


class Family:
    """Each target once for every choice of values of its variables: `Family("0*{a}.AB|0*{b}.AB", a="0-9", b=[1, 7])`.

    `targets` is a text, the Path of a file of them, or a list of those. Braces may hold a sum, like `{n-a}` or
    `{6k+3}`. The members come with the last variable changing fastest.
    """

    def __init__(self, targets: object, /, **variables: Values) -> None:
        if not variables:
            raise InputError("a family needs the values of a variable, like a='0-20'")
        self.specs = list(targets) if isinstance(targets, Iterable) and not isinstance(targets, str) else [targets]
        self.variables = {name: _values(name, given) for name, given in variables.items()}

    def __repr__(self) -> str:
        return f"Family({self.specs!r}, {', '.join(f'{name}={each}' for name, each in self.variables.items())})"

    def texts(self) -> Iterator[str]:
        """Each member's, for a caller that reads positions by itself and takes no files or records."""
        for template in self.templates(map(str, self.specs)):
            template.require_bound()
            yield from (text for _, text in template.members())

    def templates(self, texts: Iterable[str], copies: int = 1) -> list["Template"]:
        """Refuses a variable that no text uses, and too many members. Each member is asked for `copies` times."""
        found = [Template(text, self.variables) for text in texts]
        if unused := [name for name in self.variables if not any(name in each.variables for each in found)]:
            unbound = "".join(f", and {name} has no values" for each in found[:1] for name in each.unbound[:1])
            raise InputError(f"--for {unused[0]} is unused: no target has {{{unused[0]}}}{unbound}")
        if (size := copies * sum(math.prod(map(len, each.variables.values())) for each in found)) > MAX_MEMBERS:
            raise _too_many(size)
        return found


class Template:
    """One text of a family. `variables` are those that it uses, and `unbound` those that it names with no values."""

    def __init__(self, text: str, variables: Mapping[str, Sequence[int]]) -> None:
        self.text, self.name, self.unbound = text, printable(text).strip(), list[str]()
        self._unread: list[str] = []
        # The terms of each sum that is filled in: a factor, and a variable or none.
        self._sums: list[list[tuple[int, str | None]]] = []
        pieces = _BRACES.split(text)
        self._format = "".join(self._piece(piece, place % 2 == 1, variables) for place, piece in enumerate(pieces))
        used = {name for terms in self._sums for _, name in terms}
        self.variables = {name: values for name, values in variables.items() if name in used}

    def require_bound(self) -> None:
        """For any text but a game record, where words in braces are remarks."""
        where = f"target {shorten(self.text)!r}"
        if self.unbound:
            name = shorten(self.unbound[0])
            raise InputError(f"{where}: the variable {name} is unbound. Give its values, as in --for {name}=0-20")
        if self._unread:
            raise InputError(f"{where}: {shorten(self._unread[0])} is no variable, and no sum like {{n-a}} or {{6k+3}}")

    def members(self) -> Iterator[tuple[Variables, str]]:
        return self._filled(product(*self.variables.values()))

    def corners(self) -> Iterator[tuple[Variables, str]]:
        """The members with extreme values. If any member is past a limit, one of these nearly always is."""
        ends = (sorted({min(values), max(values)}, reverse=True) for values in self.variables.values())
        return self._filled(islice(product(*ends), MOST_CORNERS))

    def _filled(self, choices: Iterable[tuple[int, ...]]) -> Iterator[tuple[Variables, str]]:
        for choice in choices:
            values = dict(zip(self.variables, choice, strict=True))
            sums = [sum([factor * values[name] if name else factor for factor, name in terms]) for terms in self._sums]
            yield values, self._format.format(*sums)

    def _piece(self, piece: str, is_in_braces: bool, variables: Mapping[str, object]) -> str:
        """As a part of a format string."""
        if is_in_braces and (terms := _terms(piece[1:-1])):
            if not (unbound := [name for _, name in terms if name and name not in variables]):
                self._sums.append(terms)
                return "{}"
            self.unbound += unbound
        elif is_in_braces:
            self._unread.append(piece)
        return piece.replace("{", "{{").replace("}", "}}")


def parse_bindings(texts: Iterable[str]) -> dict[str, str]:
    """The values of each variable, from texts like `a=0-20`."""
    bound: dict[str, str] = {}
    for text in texts:
        name, equals, values = (part.strip() for part in text.partition("="))
        if not equals or "=" in values:
            raise InputError(f"--for {shorten(text)}: give one variable and its values to each --for, like a=0-20")
        if bound.setdefault(name, values) != values:
            raise InputError(f"--for {shorten(name)} is given twice: list all its values once, like a=0-5,9")
    return bound


def show_variables(variables: Variables) -> str:
    return ", ".join(f"{name}={value}" for name, value in variables.items())


def _terms(text: str) -> list[tuple[int, str | None]]:
    """Empty if the text is no sum."""
    signed = text.strip() if text.strip().startswith("-") else "+" + text.strip()
    if _TERM.sub("", signed):
        return []
    return [
        (int(sign + (factor or number or "1")), name or None) for sign, factor, name, number in _TERM.findall(signed)
    ]


def _values(name: str, given: Values) -> list[int]:
    """Each is kept once, in the order given."""
    if not re.fullmatch(_NAME, name):
        raise InputError(f"--for: {shorten(name)!r} is no name of a variable, which is a letter or a word, like a")
    items: Iterable[object]
    if isinstance(given, str):
        ranges = [_range(item, f"--for {shorten(f'{name}={given}')}") for item in given.split(",")]
        if (size := max(map(len, ranges))) > MAX_MEMBERS:
            raise _too_many(size)
        items = chain.from_iterable(ranges)
    else:
        items = given if isinstance(given, Iterable) else [given]
    values = []
    for item in islice(items, MAX_MEMBERS + 1):
        if type(item) is not int and (isinstance(item, bool) or not isinstance(item, Integral)):
            raise InputError(f"the values of {name} must be whole numbers, not {shorten(repr(item))}")
        values.append(int(item))
    if len(values) > MAX_MEMBERS:
        raise _too_many(len(values))
    if not values or max(map(abs, values)) >= 10**18:
        raise InputError(f"the variable {name} needs at least one value, and none of over 18 digits")
    return list(dict.fromkeys(values))


def _range(text: str, where: str) -> range:
    if not (match := _RANGE.fullmatch(text)):
        raise InputError(f"{where}: the values are whole numbers and ranges, like 0-20, 3-27:6 or 1,2,5")
    first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
    if first > last:
        raise InputError(f"{where}: a range goes from low to high")
    if not step:
        raise InputError(f"{where}: the step of a range is at least 1")
    return range(first, last + 1, step)


def _too_many(size: int) -> InputError:
    return InputError(f"the family has at least {size:,} members, which is over the limit of a million")
