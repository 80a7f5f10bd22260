"""Prints results or censuses in the form that the options ask for: as text, as JSON, or as a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from sprouts import jobs
from sprouts.jobs.cli import display
from sprouts.jobs.cli.command_support import print_items, print_text


class Printer:
    """Making one checks the options. `grid_field` is the default field of a table with surfaces across."""

    def __init__(
        self,
        kind: type[jobs.Result | jobs.Census | jobs.LimitGenus],
        surfaces: Sequence[int] | None,
        table: str | None,
        field: str | None,
        as_json: bool,
        grid_field: str | None = None,
    ) -> None:
        if table and as_json:
            raise jobs.InputError("--table and --json both take standard output: give one")
        if field is not None and not table:
            raise jobs.InputError("--field chooses what a table shows: give --table too")
        if table:
            from sprouts.jobs.reporting.tables import check_field

            check_field(kind, field)
        self.table, self.as_json, self.with_surface = table, as_json, len(surfaces or ()) > 1
        self._field, self._grid_field = field, grid_field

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
            field = self._field or (self._grid_field if self.with_surface else None)
            print_text(jobs.table(items, self.table, field=field, by_surface=self.with_surface).removesuffix("\n"))
        else:
            print_items(items, self.text_of, self.as_json)

    def print_each(self, items: Iterable[Any]) -> None:
        """Each as it comes. A table is printed at the end, or at a stop with the rows that it has."""
        if not self.table:
            for item in items:
                self.print_one(item)
            return
        found: list[Any] = []
        try:
            found.extend(items)
        except jobs.StoppedError:
            if found:
                self.print_all(found)
            raise
        self.print_all(found)
