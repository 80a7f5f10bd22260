"""Targets, options and files as people give them. Bad ones get status 2 and change nothing."""

import re

import pytest

from sprouts import jobs
from sprouts.jobs.common import units
from support import contents, rows


@pytest.mark.parametrize("row", rows("bad_positions.tsv"), ids=lambda row: row["text"])
def test_bad_positions_are_refused_with_the_column(forked, row):
    assert "column" in forked.refusal("solve", 3, "-p", row["text"])


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("solve", "no targets"),
        ("solve 251", "250"),
        ("solve 1-99999999999999999999", "250"),
        ("solve 9-3", "low to high"),
        ("solve 3 --crossbars 3", "brussels"),
        ("solve 3 --game brussels --crossbars 0", "--crossbars"),
        ("solve 250 --game brussels --crossbars 9", "lives"),
        ("solve 2 --game choice --nimber", "no nimbers"),
        ("solve 2 --game choice --workers 2", "one process"),
        ("solve 3 --surface donut", "torus"),
        ("solve 3 --surface 100", "99"),
        ("solve 0*3@1 --surface 2", "surface"),
        ("solve 3 --memory lots", "512M"),
        ("solve 3 --memory 1K", "--memory"),
        ("solve 3 --time-limit soon", "30m"),
        ("solve 3 --time-limit 0", "more than zero"),
        ("solve 3 --threads 0", "--threads"),
        ("solve 3 --workers 0", "--workers"),
        ("solve 3 --seed -1", "--seed"),
        ("solve --positions absent.txt", "absent.txt"),
        ("resume", "no run"),
        ("moves 2-3", "one target"),
        ("export out.spr", "no store"),
    ],
)
def test_bad_usage(forked, args, reason):
    assert reason in forked.refusal(*args.split())


def test_unusable_store_paths(forked, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "not a folder" in forked.refusal("solve", 3, "--db", "notes.txt")
    assert "not a folder" in forked.refusal("solve", 3, "--db", "notes.txt/store")
    assert "other files" in forked.refusal("solve", 3, "--db", ".")


def test_targets_keep_their_order_and_meaning(forked):
    results = forked.json("solve", 2, "-p", "22", "3-4", "22!", "0.}]0.0.}]!", "--positions", "-", stdin="12!\n")
    assert [result["target"] for result in results] == ["2", "22!", "3", "4", "22!", "0.}]0.0.}]!", "12!"]
    assert results[1]["position"] == results[4]["position"] != "0*22"
    assert results[-1]["position"] != "0*12"


@pytest.mark.parametrize(
    "content",
    [b"0*3\r\n12!\r\n", b"\xef\xbb\xbf0*3\n12!", b"\n\t0*3\t\n \n\n12!  \n\n", b"0*3\r12!\r", b"0*3\xc2\xa0\n12!\n"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, db, content):
    (tmp_path / "positions").write_bytes(content)
    results = jobs.solve([tmp_path / "positions"], db=db).results
    assert [(result.target, result.outcome) for result in results] == [("0*3", "win"), ("12!", "loss")]


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (b"0*3\r\n\r\n\t0*2.?\r\n", "line 3, column 6"),
        (b"0*3\n0.\xff", "line 2: this is not UTF-8"),
        (b"0." * 40_000, "64 KiB"),
    ],
    ids=["symbol", "encoding", "length"],
)
def test_a_bad_line_is_named(forked, tmp_path, content, place):
    (tmp_path / "positions.txt").write_bytes(content)
    message = forked.refusal("solve", "--positions", "positions.txt")
    assert "positions.txt" in message
    assert place in message


def test_a_position_that_is_not_planar_is_solved_with_a_note(forked):
    out, err = forked.run("solve", "0.abab")
    assert "unknown" not in out
    assert "not planar" in err


def test_units():
    times = {"90": 90, "90s": 90, "30m": 1800, "1.5h": 5400, "2:30": 150, "1:00:05": 3605, "1-12:00:00": 129_600}
    assert {text: units.parse_time(text) for text in times} == times
    assert units.parse_time("1-12") == units.parse_time("1-12:00") == 129_600
    sizes = {"512M": 512 << 20, "8g": 8 << 30, "1.5GiB": 3 << 29, "2 GB": 2 << 30, "4096": 4096}
    assert {text: units.parse_size(text) for text in sizes} == sizes


@pytest.mark.parametrize(
    "line", ["0*2.AB|0*3.AB 1", "0*2.AB|0*3.AB\t2 ", "0*3 1", "0*3,1", "0*3;0", "22! 1", "12 12", "0*3: win", "0.}]! 1"]
)
def test_a_value_after_a_position_is_refused(forked, line):
    assert "line 2, column" in (message := forked.refusal("solve", "--positions", "-", stdin=f"0*2\n{line}\n"))
    assert "value after the position" in message
    with pytest.raises(jobs.InputError, match="value after the position"):
        jobs.query(line)


def test_spaces_around_marks_are_no_value(db):
    spaced = ["0* 2", "0*2 . 1", "0*2@ 1", "0*2 @ - 1", "1 2 !", "1 a 1 a"]
    plain = [text.replace(" ", "") for text in spaced]
    assert [each.position for each in jobs.query(spaced, db=db)] == [each.position for each in jobs.query(plain, db=db)]


def test_comments_are_skipped(forked):
    results = forked.json("solve", "--positions", "-", stdin="# Möbius, 3 spots\n0*3@-1  # is 1\n  #\n12!#\n")
    assert [result["target"] for result in results] == ["0*3@-1", "12!"]


@pytest.mark.parametrize("command", ["solve", "query", "census"])
def test_the_canonical_position_is_shown_where_it_differs(forked, command):
    assert "[read as 0*2.1]" in forked.run(command, "0.13.0")[0]
    assert not any("read as" in forked.run(command, target)[0] for target in ("2", "0*2.1", "0*2.1!"))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("3+3", ["0*3+0*3", "3+3!"]),
        ("1 + 2", ["0*1+0*2", "1 + 2!"]),
        ("12+12+3", ["0*12+0*12+0*3", "12+12+3!"]),
        ("4+4", ["0*4+0*4"]),
        ("10+0*3", ["0*10+0*3"]),
    ],
)
def test_counts_added_up_are_not_guessed_at(forked, text, advice):
    assert re.findall(r"write (.*?)(?:\. |\n)", forked.refusal("solve", text)) == advice


def test_lands_of_digits_are_read_where_no_start_is_meant(forked):
    results = forked.json("query", "1+22!", "-p", "1+22", "0+0*2", "1+2222", "--positions", "-", stdin="1+2222\n")
    assert [result["position"].count("+") for result in results] == [1] * 5


@pytest.mark.parametrize(("text", "column"), [("0.0.AB/AB", 7), ("1a,1a", 3), ("AB.0/AB", 5), ("AB@1;AB", 5)])
def test_a_stray_character_is_blamed_and_not_the_letter(db, text, column):
    with pytest.raises(jobs.InputError, match=f"column {column}: '{text[column - 1]}' is not expected"):
        jobs.query(text, db=db)


def test_json_gives_the_surface_that_a_position_states(forked):
    surfaces = {"0*3@-2": -2, "0*2@50": 50, "0.0.{1}]!": 1, "0@1+0@2": 3, "0@1+0@-1": -3, "0*3": 0}
    assert {result["target"]: result["surface"] for result in forked.json("query", *surfaces)} == surfaces
    assert forked.json("census", "0*2@-2")[0]["surface"] == -2


@pytest.mark.parametrize(("option", "crossbars"), [([], 2), (["--crossbars", 3], 3)])
def test_json_gives_the_crossbars(forked, option, crossbars):
    for command in ("solve", "query", "census"):
        assert forked.json(command, 1, "--game", "brussels", *option)[0]["crossbars"] == crossbars


@pytest.mark.parametrize(
    "args",
    [
        "solve 3 --surface torus --surface klein",
        "query 3 --game arrows --game choice",
        "status --db a --db=b",
        "moves 3 --seed 1 --seed 2",
        "export a --format csv --format spr",
    ],
)
def test_a_repeated_option_drops_no_value(forked, args):
    assert "more than once" in forked.refusal(*args.split())


def test_an_option_may_be_repeated_with_one_value(forked):
    assert forked.json("query", 3, "--surface", "torus", "--surface", 1)[0]["surface"] == 1


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_as_the_cause(forked, tmp_path, encoding):
    (tmp_path / "list").write_text("0*3\n" * 3000 + "0*4\N{NO-BREAK SPACE}\n", encoding)
    line = 1 if encoding == "utf-16" else 3001
    assert f"list, line {line}: this is not UTF-8" in forked.refusal("solve", "--positions", "list")


def test_the_api_takes_what_the_command_line_does(db):
    assert jobs.Rules(surface="torus") == jobs.Rules(surface="1") == jobs.Rules(surface=1)
    assert jobs.Resources(memory="1G", time_limit="2m") == jobs.Resources(memory=1 << 30, time_limit=120)
    assert [result.outcome for result in jobs.solve(5, db=db).results + jobs.query(5, db=db)] == ["win", "win"]
    (db.parent / "list").write_text("0*5\n")
    assert jobs.query(db.parent / "list", db=db)[0].outcome == "win"


@pytest.mark.parametrize(
    "call",
    [
        lambda: jobs.Rules(surface="donut"),
        lambda: jobs.Rules(surface=1.5),
        lambda: jobs.Rules(misere="no"),
        lambda: jobs.Resources(memory="lots"),
        lambda: jobs.Resources(time_limit=[1]),
        lambda: jobs.Resources(threads="many"),
        lambda: jobs.solve(None),
        lambda: jobs.solve(2.0),
        lambda: jobs.solve(b"12"),
        lambda: jobs.solve(3, seed="x"),
    ],
)
def test_the_api_refuses_other_values_as_bad_input(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(jobs.InputError):
        call()
    assert not contents(tmp_path)


def test_the_limit_on_moves_grows_with_memory(forked):
    job = ("solve", "0*100.1.12.122.1222.112.1122", "--threads", 1)
    assert "too many moves" in forked.run(*job, "--memory", "8M", "--time-limit", 10, status=1)[1]
    assert forked.json(*job, "--memory", "8G", "--time-limit", 1, status=75)[0]["outcome"] == "unknown"


def test_the_limit_on_listing_moves(forked, db):
    assert "too many moves to list" in forked.run("moves", "0*200.1.12.122.1222.112.1122.11222", status=1)[1]
    assert not db.exists()
