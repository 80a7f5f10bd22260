"""The estimate of the work left."""

import pytest

from sprouts import jobs
from sprouts.cluster.store import RunTable, Store
from support import ROOT, plant_nimber

SMALL = jobs.Resources(threads=1, memory=64 << 20)


def begin(target, db, misere=False, **options):
    """The run and its target's node, after a few thousand expansions."""
    stop = jobs.Flag()

    def on_progress(run):
        if run.sitting_expansions > 3_000:
            stop.set()

    jobs.solve(target, jobs.Rules(misere=misere), SMALL, db=db, stop=stop, on_progress=on_progress, **options)
    return jobs.status(db)[-1], jobs.tree(depth=0, db=db)[0]


def plant_costs(db, costs, misere=False):
    """As if a first run had spent so much on these starts."""
    jobs.solve(1, jobs.Rules(misere=misere), SMALL, db=db)
    with Store(db, write=True) as store:
        runs = RunTable(store)
        runs.save_history(1, runs.history(1) | {"costs": {f"0*{spots}": cost for spots, cost in costs.items()}})


@pytest.mark.parametrize("spots", [63, 250])
def test_a_start_far_out_of_reach_gets_no_range(spots, forked, db, tmp_path):
    for shown in begin(spots, db):
        assert shown.work_left is None
        assert shown.least_work_left > 0
    jobs.report(tmp_path / "report.html", db=db)
    for text in (forked.run("status")[0], forked.run("status", "--tree")[0], (tmp_path / "report.html").read_text()):
        assert "no estimate is possible yet, at least" in text


def test_a_smaller_start_raises_the_lower_bound_but_gives_no_range_from_afar(db):
    plant_costs(db, {39: 8 * 10**6, 45: 145 * 10**6, 46: 10**12})
    for spots in (39, 45):
        plant_nimber(db, f"0*{spots}", 1)
    for shown in begin(63, db):
        assert shown.work_left is None
        assert 144 * 10**6 < shown.least_work_left < 145 * 10**6


@pytest.mark.parametrize("is_solved", [True, False])
def test_the_next_start_of_a_solved_trend_gets_a_range(is_solved, forked, db):
    plant_costs(db, {51: 10**6, 57: 10**7})
    for spots in (51, 57)[: 1 + is_solved]:
        plant_nimber(db, f"0*{spots}", 1)
    for shown in begin(63, db):
        assert shown.work_left[0] < 10**8 < shown.work_left[1] if is_solved else shown.work_left is None
    assert ("33M to 500M expansions" in forked.run("status")[0]) == is_solved


def test_a_costly_start_of_an_erratic_class_is_no_evidence_for_the_next(db):
    """In the run that these costs are from, 71 spots took 133,294 expansions."""
    plant_costs(db, {59: 1_894, 65: 4_279_329})
    for spots in (59, 65):
        plant_nimber(db, f"0*{spots}", 1)
    for shown in begin(71, db):
        assert shown.work_left is None
        assert shown.least_work_left < 133_294


def test_the_bounds_hold_on_the_recorded_runs():
    from sprouts.jobs.solving.work_left import evidence_of_start

    rows = [line.split("\t") for line in (ROOT / "docs/results/starts.tsv").read_text().splitlines()[1:]]
    ranges = 0
    for play in ("normal", "misere"):
        starts = [row[2:] for row in rows if row[:2] == [play, "0"]]
        costs = {int(n): int(spent) for n, _, spent in starts}
        solved = {int(n) for n, outcome, _ in starts if outcome != "unknown"}
        for spots, cost in costs.items():
            evidence = evidence_of_start(spots, costs, solved.__contains__, misere=play == "misere")
            for spent in (cost * percent // 100 for percent in (1, 10, 50, 90)):
                least, most = evidence.work_left(spent)
                assert spots not in solved or (least or 0) <= cost - spent
                assert most is None or most >= cost - spent
                ranges += most is not None
    assert ranges


def test_a_range_that_an_earlier_version_saved_is_not_shown(db):
    jobs.solve(1, resources=SMALL, db=db)
    with Store(db, write=True) as store:
        runs = RunTable(store)
        saved = {name: value for name, value in runs.progress()[1].items() if name != "least_work_left"}
        runs.save_progress(1, saved | {"work_left": [5, 45]})
    assert jobs.status(db)[0].work_left is None
