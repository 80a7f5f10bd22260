"""The members of a family, as targets."""

import os
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from pathlib import Path

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.family import Family, Template, Variables, show_variables
from sprouts.jobs.common.settings import PositionText
from sprouts.jobs.common.units import shorten
from sprouts.jobs.solving.targets.lines import Line, target_lines
from sprouts.jobs.solving.targets.target import Target


def members(
    family: Family, read: Callable[[str, Line | None], Iterable[Target]], surfaces: int, check_stop: Callable[[], None]
) -> Iterator[Target]:
    """All that can be checked without reading every member is checked before the first is given.

    `read` gives a text's target on each of the `surfaces`. It takes the text as a line of a file if it is told which.
    """

    def member(template: Template, variables: Variables, text: str, line: Line | None) -> list[Target]:
        """It is read as on the command line, so `{n}` is a start in a file too."""
        check_stop()
        try:
            found = list(read(PositionText(text) if isinstance(template.text, PositionText) else text, None))
            if len(found) > surfaces:
                raise InputError(f"{shorten(text)} is a range, and a member must be one target")
        except InputError as error:
            where = f"{line}, " if line else ""
            raise InputError(f"{where}for {shorten(show_variables(variables))}: {error}") from error
        return [Target(*target[:4], template.name, variables) for target in found]

    texts = [each for spec in family.specs for each in _texts(spec, check_stop)]
    templates = family.templates((text for text, _ in texts), surfaces)
    for template, (_, line) in zip(templates, texts, strict=True):
        for variables, text in template.corners() if template.variables else ():
            member(template, variables, text, line)
    for template, (_, line) in zip(templates, texts, strict=True):
        if not template.variables:
            yield from read(template.text, line)
            continue
        for variables, text in template.members():
            yield from member(template, variables, text, line)


def _texts(spec: object, check_stop: Callable[[], None]) -> Iterator[tuple[str, Line | None]]:
    if isinstance(spec, os.PathLike):
        for text, line in target_lines(Path(spec), check_stop):
            yield text if "\n" in text else text.partition("#")[0], line
    elif isinstance(spec, str | Integral) and not isinstance(spec, bool):
        yield spec if isinstance(spec, str) else str(spec), None
    else:
        raise InputError(f"a family is made of texts and files, not of {shorten(repr(spec))}")
