"""Prints results or censuses in the form that the options ask for: as text, as JSON, or as a table."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from sprouts import jobs
from sprouts.jobs.cli import display
from sprouts.jobs.cli.command_support import print_items, print_note, print_text


class Printer:
    """Making one checks the options. With `nimber`, grids and periods are of nimbers and not of outcomes."""

    def __init__(
        self,
        kind: type[jobs.Result | jobs.Census | jobs.LimitGenus],
        surfaces: Sequence[int] | None,
        table: str | None,
        field: str | None,
        as_json: bool,
        nimber: bool = False,
        period: bool = False,
    ) -> None:
        if table and as_json:
            raise jobs.InputError("--table and --json both take standard output: give one")
        if field is not None and not table:
            raise jobs.InputError("--field chooses what a table shows: give --table too")
        if table:
            from sprouts.jobs.reporting.tables import check_field

            check_field(kind, field)
        self.table, self.as_json, self.with_surface = table, as_json, len(surfaces or ()) > 1
        self.nimber, self.period, self._field = nimber, period, field

    def text_of(self, item: Any) -> str:
        if isinstance(item, jobs.Result):
            return display.result_text(item, self.with_surface)
        if isinstance(item, jobs.Census):
            return display.census_text(item, self.with_surface)
        return display.limit_genus_text(item)

    def print_one(self, item: Any) -> None:
        print_items([item], self.text_of, self.as_json)

    def print_all(self, items: Sequence[Any]) -> None:
        if self.table:
            from sprouts.jobs.reporting.tables import is_grid

            field = self._field or (self._value_of(items[0]) if self.with_surface or is_grid(items) else None)
            print_text(jobs.table(items, self.table, field=field, by_surface=self.with_surface).removesuffix("\n"))
        else:
            print_items(items, self.text_of, self.as_json)

    def print_each(self, items: Iterable[Any]) -> None:
        """Each as it comes, and then any periods."""
        printed = self._tabled(items) if self.table else self._one_by_one(items)
        self.print_periods(printed)
        deque(printed, maxlen=0)

    def print_periods(self, results: Iterable[jobs.Result]) -> None:
        """If they were asked for. A table has standard output to itself."""
        if not self.period:
            return
        first = next(rest := iter(results))
        found = jobs.periods(chain([first], rest), self._value_of(first))
        if not found:
            print_note("sprouts: there is no period, since no target is a start or a member of a family")
        for period in found:
            if self.as_json:
                print_text(json.dumps(period.as_json()))
            else:
                (print_note if self.table else print_text)(f"\n{period}")

    def _value_of(self, item: Any) -> str | None:
        return "nimber" if self.nimber and not item.misere_outcome else None

    def _one_by_one(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.print_one(item)
            yield item

    def _tabled(self, items: Iterable[Any]) -> Iterator[Any]:
        """A table is printed at the end, or at a stop with the rows that it has."""
        found: list[Any] = []
        try:
            found.extend(items)
        except jobs.StoppedError:
            if found:
                self.print_all(found)
            raise
        self.print_all(found)
        return iter(found)
