"""Families as targets, both plays, and their tables."""

import csv
import tracemalloc
from itertools import product

import pytest

from sprouts import jobs
from support import ENDLESS, rows, start_outcomes

SMALL = jobs.Resources(threads=1, memory="64M")
LOOP = "0*{a}.AB|0*{b}.AB"
GRID = (LOOP, "--for", "a=0-2", "--for", "b=1-5:2")
CELLS = list(product((0, 1, 2), (1, 3, 5)))


def cells(text):
    return list(csv.reader(text.splitlines()))


def members(text, **variables):
    return [(result.target, result.variables) for result in jobs.query(jobs.Family(text, **variables), db="nowhere")]


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    """The grid's nimbers, by play, from positions that are written out."""
    db, texts = tmp_path_factory.mktemp("by_hand"), [LOOP.format(a=a, b=b) for a, b in CELLS]
    solutions = (jobs.solve(texts, jobs.Rules(misere=misere), SMALL, nimber=True, db=db) for misere in (False, True))
    return [[result.nimber for result in solution.results] for solution in solutions]


def test_members_come_in_the_order_of_their_variables(forked, by_hand):
    solved = forked.json("solve", *GRID, "--nimber")
    for results in (solved, forked.json("query", *GRID)):
        assert [result["variables"] for result in results] == [{"a": a, "b": b} for a, b in CELLS]
        assert [result["nimber"] for result in results] == by_hand[0]
        assert (results[1]["target"], results[1]["family"]) == ("0*0.AB|0*3.AB", LOOP)


def test_members_are_searched_from_the_fewest_lives_up(db, monkeypatch):
    monkeypatch.setattr("sprouts.jobs.solving.run.PROGRESS_SECONDS", 0)
    seen = {}
    family = jobs.Family("0*{a}.A|0*{b}.A", a=[7, 4], b=[5, 9])
    jobs.solve([9, family, 3], resources=SMALL, db=db, on_progress=lambda run: seen.update({run.target: None}))
    assert list(filter(None, seen)) == ["9", "0*4.A|0*5.A", "0*7.A|0*5.A", "0*4.A|0*9.A", "0*7.A|0*9.A", "3"]


@pytest.mark.parametrize(
    ("text", "variables", "targets"),
    [
        ("0*{a}.A|0*{a}.A", {"a": "2,1,2"}, ["0*2.A|0*2.A", "0*1.A|0*1.A"]),
        ("{n}", {"n": "3-27:12"}, ["3", "15", "27"]),
        ("0*{ n - a }.A|0*{2a+1}.A", {"n": 5, "a": range(2)}, ["0*5.A|0*1.A", "0*4.A|0*3.A"]),
        ("0*2@{genus}", {"genus": "-1..1"}, ["0*2@-1", "0*2@0", "0*2@1"]),
        ("{n}+ 1({n+1})2 {fine}", {"n": "2-3"}, ["2+ 1(3)2 {fine}", "3+ 1(4)2 {fine}"]),
        ("0*{n}.{1}]!", {"n": 2}, ["0*2.{1}]!"]),
        (["{a}", 7, "0*{b}.1"], {"a": "1-2", "b": 4}, ["1", "2", "7", "0*4.1"]),
    ],
)
def test_what_braces_can_hold(text, variables, targets):
    assert [target for target, _ in members(text, **variables)] == targets


def test_a_file_of_families(tmp_path):
    (tmp_path / "list").write_text("\ufeff{n}  # and {m} is no variable\r\n\r\n0*2.1\r\n0*{n}.1\r\n")
    assert members(tmp_path / "list", n=12) == [("12", {"n": 12}), ("0*2.1", {}), ("0*12.1", {"n": 12})]
    with pytest.raises(jobs.InputError, match=r"list, line 1, .*n is unbound"):
        jobs.query(tmp_path / "list")


@pytest.mark.parametrize("command", ["solve", "query", "export a.csv", "export a.jsonl --proof-of"])
@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (f"{LOOP} --for a=0-3", "b is unbound"),
        (LOOP, "a is unbound"),
        ("0*{a} --for a=1 --for b=2", "--for b is unused"),
        (f"{LOOP} --for a=0-1000 --for b=0-999", "1,001,000 members"),
    ],
)
def test_every_command_refuses_a_bad_family(forked, command, args, reason):
    assert reason in forked.refusal(*command.split(), *args.split())


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("5 --for a=1", "unused"),
        ("{n}+ --for m=1", "n has no values"),
        ("0*{a} --for a=0-99999999999999", "million"),
        ("0*{a}+0*{b}+0*{c} --for a=1-80 --for b=1-80 --for c=1-80 --surface 0,1", "million"),
        ("0*{a} --for a=1-251", "for a=251"),
        ("0*{a-2} --for a=0-5", "for a=0"),
        ("0*{a}.0*{a/2} --for a=2", "no sum"),
        ("1-{a} --for a=3", "one target"),
        ("0*{a} --for a=3-1", "low to high"),
        ("0*{a} --for a=1-3:0", "step"),
        ("0*{a} --for a=x", "whole numbers"),
        ("0*{a} --for a", "like a=0-20"),
        ("0*{a} --for 1a=2", "no name"),
        ("0*{a} --for a=1 --for a=2", "twice"),
        ("0*3.1 --period", "--period needs"),
        ("3 --both-plays --misere", "leave --misere out"),
        ("2 --both-plays --game choice", "no nimbers"),
    ],
)
def test_refused_families_and_options(forked, args, reason):
    assert reason in forked.refusal("solve", *args.split())


def test_a_million_members_are_not_read_before_the_first_is_answered(db):
    family = jobs.Family("0*{a}.A|0*{b}.AB|0*{c}.B@{g}", a="0-49", b="0-49", c="0-49", g="0-7")
    tracemalloc.start()
    first = next(jobs.query_each(family, db=db))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (first.variables, peak < 20 << 20) == ({"a": 0, "b": 0, "c": 0, "g": 0}, True)


def test_a_family_gives_each_warning_once(caplog):
    assert len(members("0*{a}.abab", a="1-9")) == 9
    assert caplog.text.count("not planar") == 1


@pytest.mark.parametrize("both_plays", [False, True])
def test_a_stopped_family_is_resumed_as_one(forked, db, by_hand, both_plays):
    stop, family = jobs.Flag(), jobs.Family(LOOP, a="0-2", b="1-5:2")
    options = {"nimber": True, "both_plays": both_plays, "db": db}
    stopped = jobs.solve(family, resources=SMALL, stop=stop, on_result=lambda _: stop.set(), **options)
    assert (stopped.finished, len(stopped.results)) == (False, len(CELLS))
    assert jobs.solve(family, stop=stop, **options).run == stopped.run
    assert jobs.status(db)[0].title.startswith(f"{LOOP} for a=0..2, b=1..5")
    header, *body = cells(forked.run("resume", "--table", "csv")[0])
    values = [f"{normal}^{misere}" if both_plays else str(normal) for normal, misere in zip(*by_hand, strict=True)]
    assert header == ["a\\b", "1", "3", "5"]
    assert body == [[str(a), *values[3 * a : 3 * a + 3]] for a in range(3)]


def test_a_hard_member_leaves_the_others_known(forked):
    args = "solve", "{n}", "--for", f"n={ENDLESS},2,3", "--time-limit", 1, "--threads", 1
    assert [result["outcome"] for result in forked.json(*args, status=75)] == ["unknown", "loss", "win"]


def test_both_plays(forked, by_hand):
    solved = forked.json("solve", *GRID, "--both-plays", "--target-limit", 60)
    solved.sort(key=lambda result: [*result["variables"].values()])
    for results in (solved, forked.json("query", *GRID, "--both-plays")):
        assert [[result[name] for result in results] for name in ("nimber", "misere_nimber")] == by_hand
    starts = forked.json("solve", "1-5", "3- 1(4)2", "0.1a1a", "--both-plays")
    assert [result["misere_outcome"] for result in starts[:5]] == start_outcomes(5, "misere")
    record, position = ((result["nimber"], result["misere_nimber"]) for result in starts[5:])
    assert record == position
    assert forked.run("query", 1, 40, "--both-plays")[0].splitlines() == [
        "1: 0^1, loss in normal play, win in misère play",
        "40: ?^?, unknown in normal play, unknown in misère play",
    ]
    assert "\n1 & $0^1$ & loss & win & " in forked.run("query", 1, "--both-plays", "--table", "latex")[0]


def test_a_grid_in_each_format(forked):
    small = LOOP, "--for", "a=0-1", "--for", "b=1-2", "--table"
    assert forked.run("solve", *small, "markdown")[0].splitlines() == [
        r"| a\\b | 1 | 2 |",
        "| --- | --- | --- |",
        "| 0 | win | win |",
        "| 1 | loss | loss |",
    ]
    assert forked.run("query", *small, "latex")[0].splitlines()[2:6] == [
        r"a\textbackslash{}b & 1 & 2 \\",
        r"\hline",
        r"0 & win & win \\",
        r"1 & loss & loss \\",
    ]
    assert r"1 & \texttt{0*1.AB\textbar{}0*1.AB} & " in forked.run("query", *small, "latex", "--field", "target")[0]


def test_tables_of_other_shapes(forked):
    three = "0*{a}+0*{b}+0*{c}", "--for", "a=1,3", "--for", "b=2", "--for", "c=2-3"
    assert cells(forked.run("solve", *three, "--nimber", "--table", "csv")[0]) == [
        ["a", "b\\c", "2", "3"],
        ["1", "2", "0", "1"],
        ["3", "2", "1", "0"],
    ]
    known = {(row["n"], row["surface"]): row["nimber"] for row in rows("surfaces.tsv")}
    sums = "0*{a+b}", "--for", "a=1", "--for", "b=1-2", "--surface", "torus,klein"
    assert cells(forked.run("solve", *sums, "--nimber", "--table", "csv")[0]) == [
        ["surface", "a\\b", "1", "2"],
        ["torus", "1", known["2", "1"], known["3", "1"]],
        ["Klein bottle", "1", known["2", "-2"], known["3", "-2"]],
    ]
    for family, start in (("{n}", ["n", "outcome"]), ("0*{n}", ["n", "target"]), ("{2n}", ["n", "target"])):
        assert cells(forked.run("query", family, "--for", "n=1-2", "--table", "csv")[0])[0][:2] == start


def test_a_family_is_exported_and_proved(forked, tmp_path, by_hand):
    forked.run("solve", *GRID, "--nimber")
    forked.run("export", "grid.csv", *GRID)
    exported = csv.DictReader((tmp_path / "grid.csv").read_text().splitlines())
    spelled = [str(jobs.Position(LOOP.format(a=a, b=b))) for a, b in CELLS]
    nimbers = dict(zip(spelled, by_hand[0], strict=True))
    assert {row["position"]: int(row["value"]) for row in exported} == nimbers
    forked.run("export", "grid.jsonl", "--proof-of", *GRID, "--nimber")
    claims = jobs.verify(tmp_path / "grid.jsonl").claims
    assert {str(jobs.Position(claim.position)): claim.nimber for claim in claims} == nimbers
    forked.run("verify", "grid.jsonl", "--expect", f"{LOOP}=win", "--for", "a=0", "--for", "b=1,5")
    forked.run("verify", "grid.jsonl", "--expect", f"{LOOP}=win", "--for", "a=0", "--for", "b=1,3", status=1)
    assert "b is unbound" in forked.refusal("verify", "grid.jsonl", "--expect", f"{LOOP}=win", "--for", "a=0")


@pytest.mark.parametrize("misere", [False, True])
def test_a_result_keeps_its_cost(db, tmp_path, misere):
    rules, targets = jobs.Rules(misere=misere), [7, "0*4.AB|0*5.AB"]
    first = jobs.solve(targets, rules, SMALL, db=db).results
    assert first[0].cost == first[0].expansions > 0
    more = jobs.solve(targets, rules, SMALL, nimber=True, db=db).results
    costs = [earlier.cost + later.expansions for earlier, later in zip(first, more, strict=True)]
    for results in (more, jobs.query(targets, rules, db=db), jobs.solve(targets, rules, db=db).results):
        assert [result.cost for result in results] == costs
    assert [row[-1] for row in cells(jobs.table(jobs.query([7, 40], rules, db=db), "csv"))] == [
        "cost",
        f"{costs[0]}",
        "",
    ]
    jobs.import_facts([db], resources=SMALL, db=tmp_path / "other")
    assert 0 < jobs.query(7, rules, db=tmp_path / "other")[0].cost <= costs[0] + 16
