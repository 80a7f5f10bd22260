"""`report`: one page of a store's results, with no script and nothing to fetch. report.html is its template."""

import os
import time
from collections import defaultdict
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import jinja2

from sprouts.cluster.common.errors import InputError
from sprouts.jobs.common.output_file import binary_output, require_outside
from sprouts.jobs.common.settings import Rules, StorePath, store_path
from sprouts.jobs.common.units import show_count, show_surface, show_time
from sprouts.jobs.reporting import conjectures, heat_map, plots
from sprouts.jobs.reporting.grids import grid_of
from sprouts.jobs.reporting.periods import periods
from sprouts.jobs.reporting.run_rows import run_rows
from sprouts.jobs.reporting.survey import PLANE_RULES, Survey, survey
from sprouts.jobs.solving.results import Result

VERSION = 1
# A plot takes a tenth of a second, so only this many of the latest runs get one.
MOST_RUN_PLOTS = 12
LEAST_PLOTTED_SECONDS = 10
# By whether play is misère. Blue and orange stay apart in every common kind of colour blindness.
PLAY_NAMES = {False: "Normal play", True: "Misère play"}
PLAY_COLOURS = {False: "#2f74d0", True: "#d9730d"}


def report(file: str | os.PathLike[str], *, db: StorePath = None, overwrite: bool = False) -> None:
    """Write a page to a name that ends in `.html`, or just its plot of costs to one that ends in `.svg`."""
    path, folder = Path(file), store_path(db)
    kind = path.suffix.lower()
    if kind not in (".html", ".htm", ".svg"):
        raise InputError(f"cannot tell the format of {path}: end its name in .html, or in .svg for the plot of costs")
    require_outside(path, folder, "write the report to another folder")
    with binary_output(path, overwrite) as output:
        found = survey(folder)
        if kind != ".svg":
            text = _page(found, folder.resolve().name)
        elif costs := _cost_series(found):
            text = plots.cost_plot(costs, 640, 320, paper="white")
        else:
            raise InputError(f"there is nothing to plot: no run in {folder} has recorded work on a start in the plane")
        # A file's name need not be valid UTF-8.
        output.write(f"{text}\n".encode(errors="backslashreplace"))


def _page(found: Survey, store_name: str) -> str:
    folder = files("sprouts.jobs.reporting")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: folder.joinpath(name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        thousands="{:,}".format,
        date=lambda seconds: time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds)),
        duration=show_time,
        rough=show_count,
        file_name=lambda name: Path(name).name,
        surface=show_surface,
    )
    variants = _variants(found)
    return environment.get_template("report.html").render(
        version=VERSION,
        store_name=store_name,
        now=time.time(),
        survey=found,
        plane_rules=PLANE_RULES,
        play_names=PLAY_NAMES,
        variants=variants,
        has_unchecked_variant=any(
            result.unchecked_sources for rows in variants.values() for row in rows.values() for result in row.values()
        ),
        most_variant_spots=max(
            (max(found.starts[each]) for each in found.starts if each not in PLANE_RULES), default=0
        ),
        costs=_cost_series(found),
        plotted_runs=[run.run for run, *_ in found.runs if run.seconds >= LEAST_PLOTTED_SECONDS][-MOST_RUN_PLOTS:],
        conjectures=conjectures,
        plots=plots,
        heat_map=heat_map,
        grid_of=grid_of,
        periods=periods,
        run_rows=run_rows,
    )


def _variants(found: Survey) -> dict[Rules, dict[int, dict[int, Result]]]:
    """By rule set, surface and spots: every game and play that has results beyond plane Sprouts."""
    shown = {(rules.game, rules.misere) for rules in found.starts if rules not in PLANE_RULES}
    variants: dict[Rules, dict[int, dict[int, Result]]] = defaultdict(dict)
    for rules, results in found.starts.items():
        if (rules.game, rules.misere) in shown:
            variants[replace(rules, surface=0)][rules.surface] = results
    return variants


def _cost_series(found: Survey) -> list[plots.CostSeries]:
    series = []
    for rules, spent in found.costs.items():
        solved = found.starts.get(rules, {})
        if costs := [plots.Cost(spots, expansions, spots in solved) for spots, expansions in spent.items()]:
            series.append(plots.CostSeries(PLAY_NAMES[rules.misere], PLAY_COLOURS[rules.misere], costs))
    return series
