"""Records with the remarks that players put in them."""

import re

import pytest

from sprouts import jobs
from sprouts.jobs.diagrams.record import read_record

SMALL = jobs.Resources(threads=1, memory=64 << 20)
MOVES = ["1(5)2", "1(6)1", "3(7)4"]


@pytest.mark.parametrize(
    ("text", "count", "winner"),
    [
        ("4+ (A - B) 1(5)2 N 1(6)1 P 3(7)4 II", 3, "II"),
        ("4+ This is the normal game. 1(5)2 An open move. 1(6)1", 2, None),
        ("4+ 1(5)2\nThen came 1(6)1 3(7)4", 3, None),
        ("\x1b[31m4+ 1(5)2\x1b[0m\n1(6)1", 2, None),
        ("4+ 1(5)2 1(6)1\n4+, what a simple opening!", 2, None),
        ("4+ 1(5)2 1(6)1\n4+ is a simple game", 2, None),
        ("4+ This is the normal game.\n1(5)2\nAn open move, seen on 2010-06-20.\n1(6)1 P II", 2, "II"),
        ("4+ 1(5)2 I think spot 5 is weak! 1(6)1 This wins. 3(7)4 So do I.", 3, None),
        ("4+ 1(5)2 I won't say it's bad \u2014 \u201cbold\u201d 1(6)1 A fine game. 1-0", 2, "I"),
    ],
)
def test_remarks_are_passed_over_and_every_move_is_read(text, count, winner, tmp_path, db):
    file = tmp_path / "game.txt"
    file.write_text(f"{text}\n", "utf-8")
    position = jobs.Position(" ".join(["4+", *MOVES[:count]])).canonical
    for game in (file, text)[: 1 if "\n" in text else 2]:
        analysis = jobs.analyse(game, resources=SMALL, db=db)
        assert ([verdict.move for verdict in analysis.moves], analysis.result) == (MOVES[:count], winner)
        assert [result.position for result in jobs.query(game, db=db)] == [position]


@pytest.mark.parametrize(
    "rest",
    ["1(6", "1 6 1", "1-6-1", "1[6]1", "16)1", "l(6)1", "1(x)1", "1(6)l", "(or 1(6)1)", "{not 1(6)1}", "1(7)1", "[3]"],
)
def test_what_may_be_a_move_is_never_passed_over(rest):
    with pytest.raises(jobs.InputError, match="column"):
        read_record(f"4+ 1(5)2 Then came {rest}")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("4+ 1(5)2\nThen came 1(6", "line 2, column 11"),
        ("4+ 1(5)2\nThen came 1[6]1", "line 2, column 11"),
        ("4+ 1(5)2 Bob resigned.\nIt might have gone on 1(6)1", "after the result"),
        ("4+ (A - B 1(5)2 1(6)1)", "among the players' names"),
        ("It began 1(5)2\n4+ 1(5)3", "line 1: a move comes before"),
        ("4+ 1(5)2\n4+ The return game.\n1(6)1", "line 2: a second game"),
    ],
)
def test_a_file_is_refused_where_a_move_could_be_lost_or_misplaced(text, reason, tmp_path, db):
    (tmp_path / "game.txt").write_text(text)
    with pytest.raises(jobs.InputError, match=reason):
        jobs.analyse(tmp_path / "game.txt", db=db)


def test_a_target_after_a_record_is_not_taken_for_a_remark(tmp_path, db):
    (tmp_path / "list").write_text("4+ 1(5)2\nA good start.\nabab\n5+ The second game.\n1(6)2\nAB | AB\n")
    assert [each.target for each in jobs.query(tmp_path / "list", db=db)] == ["4+ 1(5)2", "abab", "5+ 1(6)2", "AB | AB"]


@pytest.mark.parametrize("text", ["1L1", "2P2", "10L3", "3+ 1L1"])
def test_names_of_openings_are_said_not_to_be_read(text, db):
    with pytest.raises(jobs.InputError, match=re.escape("are not read") + ".*" + re.escape("1L1 is 0.AB|0.AB")):
        jobs.query(text, db=db)


@pytest.mark.parametrize(
    ("text", "is_noted"),
    [("0*2|1a1a", True), ("AB|AB|0.C|0.C", True), ("0*2|2", True), ("0.A|0.B|AB", False), ("0.AB|0.A|B3+0", False)],
)
def test_regions_that_share_no_spot_are_noted(text, is_noted, db, caplog):
    jobs.query(text, db=db)
    assert ("share no spot" in caplog.text) == is_noted


def test_control_characters_reach_no_table_and_no_terminal(forked):
    record = "4+ (Ann\x1b[2J\x07 - Bob\x9b) 1(5)2 # \x08\x7f"
    shown = [forked.run("query", record, "--table", kind)[0] for kind in ("csv", "markdown", "latex")]
    shown += [forked.run(command, record, "--threads", 1)[0] for command in ("solve", "analyse")]
    assert all("Ann" in text and text.replace("\n", "").isprintable() for text in shown)


def test_the_at_sign_of_a_record_is_no_surface(forked, tmp_path):
    record = "3+ 1(4)1[2] 1(5@2)4"
    assert [forked.json(command, record)[0]["surface"] for command in ("solve", "query", "census")] == [0] * 3
    (tmp_path / "list").write_text(record)
    forked.run("export", "out.csv", "--positions", "list", "--surface", "plane")
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 2
