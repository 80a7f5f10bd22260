"""`report`: what it gathers, and the page as a real browser lays it out."""

import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from math import log10
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sprouts import jobs
from sprouts.cluster.store import RunTable, Store
from sprouts.jobs.common.units import show_count
from sprouts.jobs.reporting import plots
from sprouts.jobs.reporting.run_rows import run_rows
from sprouts.jobs.reporting.survey import survey
from sprouts.jobs.solving import history
from support import PATIENCE, contents, plant_nimber, start_outcomes

SMALL = jobs.Resources(threads=1, memory=64 << 20)
NORMAL, MISERE = jobs.Rules(), jobs.Rules(misere=True)
MARKUP = '<img src=x onerror="alert(1)">&amp;' + "w" * 80
FAMILY = jobs.Family("0*{a}.AB|0*{b}.AB", a="0-3", b="0-4")
LONG_RECORD = "15+ " + " ".join(f"{2 * move - 1}({15 + move}){2 * move}" for move in range(1, 8))
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
BROWSER_OPTIONS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
WIDTHS = (1280, 340)
# Frames hold the page at each width, and this takes their measure.
MEASURE = """
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, all = query => [...page.querySelectorAll(query)];
  const boxes = query => all(query).map(each => each.getBoundingClientRect());
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    grid_rows: new Set(boxes(".grid").map(box => Math.round(box.top))).size,
    cells: all(".grid").map(grid => [...grid.querySelectorAll(".win, .loss")]
      .map(cell => cell.innerText.split("\\n").slice(0, 2).join(""))),
    costs: [...all(".grid")[0].querySelectorAll("small")].map(cost => cost.innerText),
    maps: all(".map").map(map => [...map.querySelectorAll("td")].map(cell => cell.innerText)),
    shades: new Set(all(".map")[0].querySelectorAll("td").values()
      .map(cell => getComputedStyle(cell).backgroundColor)).size,
    lists_fit: all(".list").filter(list => list.innerText.includes("1(16)2"))
      .map(list => list.offsetWidth <= list.parentElement.offsetWidth),
    colours: new Set(all(".grid .win, .grid .loss").map(cell => getComputedStyle(cell).backgroundColor)).size,
    surfaces: all(".surfaces th:first-child").map(cell => cell.textContent),
    labels_fit: boxes("text").filter(box => box.width)
      .every(box => box.left >= 0 && box.right <= frame.width && box.height >= 11),
    dots: all("#costs .dot").filter(dot => dot.getBoundingClientRect().width)
      .map(dot => [dot.textContent, dot.getBoundingClientRect().top]),
    run_plots: boxes("#runs path[style*='2f74d0']").filter(box => box.width > 50 && box.height > 20).length,
    active: all("script, img, link, iframe, object, [src], [href]").length,
    text: page.body.innerText,
  };
}));
"""


def _stopped():
    stop = jobs.Flag()
    stop.set()
    return stop


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """A store, and the results of its run in normal play."""
    folder = tmp_path_factory.mktemp("report")
    db = folder / f"db{MARKUP}"
    results = jobs.solve(["1-11"], NORMAL, SMALL, db=db).results
    jobs.solve(["1-7"], MISERE, SMALL, db=db)
    jobs.solve(["1-4"], jobs.Rules(surface=1), SMALL, db=db)
    jobs.solve([2], jobs.Rules("choice"), SMALL, db=db)
    jobs.solve(["0*2.AB|0.AB"], NORMAL, SMALL, db=db)
    jobs.solve(FAMILY, NORMAL, SMALL, nimber=True, db=db)
    jobs.solve(LONG_RECORD, NORMAL, SMALL, db=db, stop=_stopped())
    (folder / f"{MARKUP}.spr").write_text("[Positions+Nimber]\n0*4@-1 1\n")
    plant_nimber(db, "0*14", 0)
    plant_nimber(db, "0*20@1", 1)
    jobs.import_facts([folder / f"{MARKUP}.spr"], db=db)
    with Store(db, write=True) as store:
        runs = RunTable(store)
        runs.save_progress(4, runs.progress()[4] | {"title": f"title{MARKUP}"})
        runs.save_progress(1, runs.progress()[1] | {"seconds": 60})
    return db, results


@pytest.fixture(scope="module")
def views(solved, tmp_path_factory):
    """The page's measures, wide and narrow."""
    if BROWSER is None:
        pytest.skip("needs Chromium")
    folder = tmp_path_factory.mktemp("browser")
    jobs.report(folder / "report.html", db=solved[0])
    page = html.escape((folder / "report.html").read_text("utf-8"))
    frames = "".join(f'<iframe width="{width}" srcdoc="{page}"></iframe>' for width in WIDTHS)
    (folder / "frames.html").write_text(
        f'<!DOCTYPE html><meta charset="utf-8"><script>{MEASURE}</script>{frames}', "utf-8"
    )
    command = [BROWSER, *BROWSER_OPTIONS, f"--user-data-dir={folder / 'user'}", "--dump-dom", folder / "frames.html"]
    dump = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=PATIENCE).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dump, re.DOTALL)[1]))


def test_the_page_fits_wide_and_narrow(views):
    assert [(view["overflow"], view["labels_fit"], view["grid_rows"]) for view in views] == [(0, True, 1), (0, True, 2)]


def test_the_page_shows_the_results(views):
    normal, misere = (
        [f"{n}{outcome}" for n, outcome in enumerate(start_outcomes(*play), 1)] for play in [(11,), (7, "misere")]
    )
    for view in views:
        assert view["cells"] == [[*normal, "14loss"], misere]
        assert view["colours"] == 2
        assert {"torus", "projective plane", "choice, normal"} <= set(view["surfaces"])
        assert "0*2.AB|0.AB\t" in view["text"]
        assert view["run_plots"] == 1


def test_stored_results_show_their_costs_as_text(views, solved):
    assert views[0]["costs"][:11] == [show_count(result.expansions) for result in solved[1]]


def test_a_family_is_a_heat_map(views, solved):
    members = jobs.query(FAMILY, db=solved[0])
    for view in views:
        assert view["maps"] == [[str(each.nimber) for each in members], [show_count(each.cost) for each in members]]
        assert view["shades"] == len({each.nimber for each in members}) > 2


def test_a_long_record_wraps_and_its_stopped_run_shows_its_state(views, solved):
    state = run_rows(jobs.status(solved[0])[-1])
    del state["last save"]
    for view in views:
        assert view["lists_fit"] == [True]
        assert "\n".join(f"{name}\n{value}" for name, value in state.items()) in view["text"]


def test_the_costs_are_on_a_log_scale(views):
    dots = sorted(
        (log10(int(re.search(r": ([\d,]+)", note)[1].replace(",", ""))), top) for note, top in views[0]["dots"]
    )
    (low, bottom), *middle, (high, top) = dots
    assert high > low + 1
    assert top < bottom
    assert [place for _, place in middle] == pytest.approx(
        [bottom + (top - bottom) * (cost - low) / (high - low) for cost, _ in middle], abs=1
    )


def test_users_text_stays_text(views):
    assert views[0]["active"] == 0
    assert all(text in views[0]["text"] for text in (f"db{MARKUP}", f"title{MARKUP}", f"{MARKUP}.spr"))


def test_users_text_is_escaped_in_the_file(solved, tmp_path):
    """This needs no browser, so it runs in any clone."""
    jobs.report(tmp_path / "a.html", db=solved[0])
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "<img" not in page
    assert all(text in html.unescape(page) for text in (f"db{MARKUP}", f"title{MARKUP}", f"{MARKUP}.spr"))


def test_no_line_leads_to_an_unsolved_start():
    costs = [plots.Cost(spots, 10 * spots, solved=spots < 4) for spots in range(1, 5)]
    drawing = plots.cost_plot([plots.CostSeries("play", "#123456", costs)], 400, 300)
    line = re.search(r'<path d="([^"]*)"[^>]*stroke: #123456', drawing)[1]
    assert (line.count("L"), drawing.count('class="dot"')) == (2, 4)


def test_costs_are_those_that_solve_gave(solved):
    db, results = solved
    assert survey(db).costs[NORMAL] == {int(each.target): each.expansions for each in results if each.expansions}


def test_a_history_adds_up_sittings_and_stays_small(db):
    progress = jobs.Progress(1, "running", "", NORMAL, 1)
    with Store(db, write=True) as store, pytest.MonkeyPatch.context() as patch:
        patch.setattr(history, "MOST_SAMPLES", 10)
        for _ in range(2):
            sitting = history.RunHistory(RunTable(store), 1)
            for second in range(31):
                total = sitting.earlier.seconds + second
                sitting.save(replace(progress, seconds=total, expansions=round(7 * total)))
        samples = history.RunHistory(RunTable(store), 1).samples
    assert 5 <= len(samples) <= 10
    assert (samples[0].seconds, samples[-1].seconds) == (0, 60)
    assert samples == sorted(samples)
    assert all(sample.expansions == 7 * sample.seconds for sample in samples)


def test_a_result_against_the_conjecture_is_marked(tmp_path, db):
    plant_nimber(db, "0*9", 0)
    jobs.report(tmp_path / "a.html", db=db)
    assert "Against the conjecture at n = 9." in (tmp_path / "a.html").read_text("utf-8")
    with pytest.raises(jobs.InputError, match="nothing to plot"):
        jobs.report(tmp_path / "a.svg", db=db)


def test_the_plot_alone_is_a_picture(solved, tmp_path):
    jobs.report(tmp_path / "cost.svg", db=solved[0])
    dots = ElementTree.parse(tmp_path / "cost.svg").findall(".//{*}g[@class='dot']")
    assert len(dots) == sum(map(len, survey(solved[0]).costs.values())) > 5


@pytest.mark.parametrize(
    ("name", "reason"), [("a.pdf", "end its name in"), ("a.html", "no store"), ("mine.html", "--force")]
)
def test_refused_reports(tmp_path, db, name, reason):
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(jobs.InputError, match=reason):
        jobs.report(tmp_path / name, db=db)
    assert contents(tmp_path) == {Path("mine.html"): b"mine"}
