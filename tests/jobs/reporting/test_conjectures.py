"""The table that ends a range, and the alarm for a result against a conjecture."""

import pytest

from sprouts import jobs
from sprouts.jobs.cli.analysis_display import alarms, range_text
from sprouts.jobs.reporting import conjectures
from support import plant_nimber, rows

SMALL = jobs.Resources(threads=1, memory=64 << 20)


@pytest.mark.parametrize("play", ["normal", "misere"])
def test_the_conjectures_give_every_published_result(play):
    published = {int(row["n"]): row[play] for row in rows("starts.tsv") if row[play] in ("win", "loss")}
    assert len(published) >= 20
    assert {spots: conjectures.conjectured(spots, play == "misere") for spots in published} == published


def test_a_range_ends_with_a_table(db):
    results = jobs.solve(["2-7"], resources=SMALL, db=db).results
    assert range_text(results).splitlines()[1:] == [
        "n mod 6     0         1         2         3         4         5",
        "                                2 loss    3 win     4 win     5 win",
        "            6 loss    7 loss",
        "The results fit the conjecture: the first player wins when n mod 6 is 3, 4 or 5.",
    ]
    assert not alarms(results)


@pytest.mark.parametrize("rules", [jobs.Rules(surface=-1), jobs.Rules("brussels"), jobs.Rules("choice")])
def test_other_games_have_a_table_and_no_conjecture(db, rules):
    results = jobs.solve(["1-2"], rules, SMALL, db=db).results
    assert range_text(results).splitlines()[-1].split() == ["1", results[0].outcome, "2", results[1].outcome]
    assert not alarms(results)


def test_positions_of_digits_are_not_starts(tmp_path, db):
    (tmp_path / "list").write_text("1!\n2!\n")
    results = jobs.solve([tmp_path / "list"], resources=SMALL, db=db).results
    assert (results[0].outcome, conjectures.starts_among(results)) == ("win", [])


def test_unknown_results_are_not_said_to_fit(db):
    assert "conjecture" not in range_text(jobs.query(["20-21"], db=db))


def test_a_result_against_the_conjecture_is_loud(sprouts, db):
    plant_nimber(db, "0*5", 0)
    out, err = sprouts.run("solve", "4-5")
    assert "5 LOSS!" in out
    assert "DO NOT FIT" in out
    assert "AGAINST THE CONJECTURE: 5 spots is a loss" in err
    assert "AGAINST THE CONJECTURE" in sprouts.run("solve", 5, "--json")[1]
