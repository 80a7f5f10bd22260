"""The report's plots, as SVG. Importing this loads matplotlib, which takes longer than most commands do."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from xml.etree import ElementTree

from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sprouts.jobs.reporting.conjectures import PERIOD
from sprouts.jobs.solving.history import Sample

COST_TITLE = "Expansions spent on each start"
RUN_COLOUR = "#2f74d0"
# A figure's units are points. Ours are shown as pixels.
_POINTS_PER_INCH = 72
_SECONDS_IN = {"days": 86_400, "hours": 3_600, "minutes": 60}
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sprouts",
    "font.size": 12,
    "axes.grid": True,
    "axes.linewidth": 0,
    "grid.color": "#80889944",
    "legend.frameon": False,
    **dict.fromkeys(("xtick.bottom", "ytick.left"), False),
}
_SVG = "http://www.w3.org/2000/svg"
ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


class Cost(NamedTuple):
    spots: int
    expansions: int
    solved: bool


class CostSeries(NamedTuple):
    name: str
    colour: str
    costs: Sequence[Cost]


def cost_plot(series: Sequence[CostSeries], width: int, height: int, paper: str = "none") -> str:
    """Expansions against spots. Pointing at a dot shows its numbers."""
    notes: dict[str, str] = {}
    with _axes(width, height) as axes:
        for name, colour, costs in series:
            # What an unsolved start has had so far is not its cost, so no line leads to it.
            line = [cost for cost in costs if cost.solved]
            axes.plot([cost.spots for cost in line], [cost.expansions for cost in line], color=colour, label=name)
            for spots, expansions, solved in costs:
                dot = f"dot-{len(notes)}"
                notes[dot] = f"{name}, n = {spots}: {expansions:,} expansions"
                axes.plot(spots, expansions, "o", color=colour, markerfacecolor=colour if solved else "none", gid=dot)
        most_spots = max(cost.spots for each in series for cost in each.costs)
        step = PERIOD * (1 + most_spots // (10 * PERIOD))
        axes.set(xlabel="starting spots, n", ylabel="expansions, log scale", yscale="log")
        axes.set_xticks(range(0, most_spots + step, step))
        axes.set_ylim(0.7, 3 * max(4, *(cost.expansions for each in series for cost in each.costs)))
        axes.minorticks_off()
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0, handlelength=1)
        return _as_svg(axes, COST_TITLE, notes, paper)


def run_plot(run: int, samples: Sequence[Sample]) -> str:
    """A run's expansions against its time."""
    unit = next((name for name, size in _SECONDS_IN.items() if samples[-1].seconds >= 3 * size), "seconds")
    samples = [Sample(), *samples]  # A short run is saved only at its end.
    times = [sample.seconds / _SECONDS_IN.get(unit, 1) for sample in samples]
    with _axes(330, 150) as axes:
        axes.plot(times, [sample.expansions for sample in samples], color=RUN_COLOUR)
        axes.set(xlabel=unit, ylabel="expansions", xlim=(0, None), ylim=(0, None))
        axes.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5]))
        axes.yaxis.set_major_locator(ticker.MaxNLocator(3, steps=[1, 2, 5], integer=True))
        return _as_svg(axes, f"Progress of run {run}", {}, "none")


@contextmanager
def _axes(width: int, height: int) -> Iterator[Axes]:
    """In our own style, whatever the user's matplotlibrc says."""
    with style.context(["default", _STYLE]):
        figure = Figure(figsize=(width / _POINTS_PER_INCH, height / _POINTS_PER_INCH), layout="constrained")
        yield figure.add_subplot(facecolor="none")


def _as_svg(axes: Axes, label: str, notes: Mapping[str, str], paper: str) -> str:
    """One `svg` element, in which each group named in `notes` has its note as a tooltip."""
    axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    figure, text = axes.figure, io.StringIO()
    assert isinstance(figure, Figure)
    figure.savefig(text, format="svg", facecolor=paper, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    root = ElementTree.fromstring(text.getvalue())
    root.attrib.update({"role": "img", "aria-label": label})
    for group in root.iter(f"{{{_SVG}}}g"):
        # Every figure has the same names for its groups, and a page must not repeat an id.
        if note := notes.get(group.attrib.pop("id", "")):
            group.set("class", "dot")
            ElementTree.SubElement(group, f"{{{_SVG}}}title").text = note
    return ElementTree.tostring(root, encoding="unicode")
