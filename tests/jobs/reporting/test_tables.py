"""`--table`."""

import csv
from dataclasses import replace

import pytest

from sprouts import jobs
from support import rows

HOSTILE = r"=[A&B_$1%#{}~^\input|<b>*`] " + "\n"


def cells(text):
    return list(csv.reader(text.splitlines()))


def test_surfaces_go_across(forked):
    known = {(row["n"], row["surface"]): row["nimber"] for row in rows("surfaces.tsv")}
    header, *body = cells(forked.run("solve", "2-4", "--surface", "-2,-1,1", "--nimber", "--table", "csv")[0])
    assert header == ["n", "Klein bottle", "projective plane", "torus"]
    assert body == [[n, *(known[n, surface] for surface in ("-2", "-1", "1"))] for n in "234"]
    assert forked.run("query", 2, 40, "--surface", "torus,klein", "--table", "markdown")[0] == (
        "| n | torus | Klein bottle |\n| --- | --- | --- |\n| 2 | loss | win |\n| 40 | unknown | unknown |\n"
    )


def test_a_census_table(forked):
    known = {(row["n"], row["surface"]): row for row in rows("trees.tsv")}
    for field, option in (("canonical_trees", []), ("reduced_canonical_trees", ["--field", "reduced_canonical_trees"])):
        _, *body = cells(forked.run("census", "2-3", "--surface", "-1..1", "--table", "csv", *option)[0])
        assert body == [[n, *(known[n, surface][field] for surface in ("-1", "0", "1"))] for n in "23"]


def test_a_stopped_run_still_prints_its_table(forked):
    (two,) = jobs.solve(2, db=forked.folder / "sprouts.db").results
    out, _ = forked.run("solve", 99, 2, "--table", "latex", "--time-limit", 0.3, "--threads", 1, status=75)
    assert out.splitlines()[2:6] == [
        r"n & outcome & nimber & ruled out & winning move & cost \\",
        r"\hline",
        r"99 & unknown &  &  &  &  \\",
        rf"2 & loss & 0 &  &  & {two.expansions} \\",
    ]


@pytest.mark.parametrize(
    ("format", "cell"),
    [
        ("csv", "'" + HOSTILE.strip()),
        ("markdown", r"| =\[A\&B\_\$1%#{}\~^\\input\|\<b\>\*\`\] |"),
        (
            "latex",
            r"\texttt{=[A\&B\_\$1\%\#\{\}\textasciitilde{}\textasciicircum{}\textbackslash{}input\textbar{}"
            r"\textless{}b\textgreater{}*`]} &",
        ),
    ],
)
@pytest.mark.parametrize("by_surface", [False, True])
def test_users_text_stays_text(db, format, cell, by_surface):
    result = replace(jobs.query(2, db=db)[0], target=HOSTILE)
    assert f"\n{cell}" in jobs.table([result], format, by_surface=by_surface)


def test_a_table_says_what_rests_on_trust(db):
    result = replace(jobs.query(2, db=db)[0], outcome="loss", unchecked_sources=[2])
    assert cells(jobs.table([result], "csv", field="outcome")) == [
        ["n", "outcome", "unchecked_sources"],
        ["2", "loss", "2"],
    ]
    assert "loss (unchecked)" in jobs.table([result], "csv", by_surface=True)
