"""`solve`, `query` and `census`, as commands and as calls."""

import os
import pty
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import reference
from sprouts import jobs
from sprouts.jobs.cli import sprouts as command_group
from sprouts.solver_core import Game
from support import rows, start_outcomes

ONE_THREAD = jobs.Resources(threads=1)


def test_starts_match_and_a_second_run_reuses_them(sprouts):
    first = sprouts.json("solve", "1-26")
    assert [result["outcome"] for result in first] == start_outcomes(26)
    assert [result["winning_move"] is not None for result in first] == [r["outcome"] == "win" for r in first]
    for command in ("solve", "query"):
        again = sprouts.json(command, "1-26")
        assert [(r["outcome"], r["winning_move"] is None) for r in again] == [
            (r["outcome"], r["winning_move"] is None) for r in first
        ]
        assert sum(result["expansions"] for result in again) == 0


def test_the_json_object(sprouts):
    (result,) = sprouts.json("solve", 9)
    assert result.pop("expansions") > 0
    assert result.pop("seconds") >= 0
    assert result.pop("nimber") in (None, 1)
    assert sprouts.json("solve", "-p", result.pop("winning_move"), "--db", "other")[0]["outcome"] == "loss"
    assert result == {
        "target": "9",
        "position": "0*9",
        "game": "sprouts",
        "misere": False,
        "surface": 0,
        "outcome": "win",
    }


def test_text_goes_to_standard_output_and_progress_to_standard_error(sprouts):
    out, err = sprouts.run("solve", "2-3", "--nimber")
    assert re.fullmatch(r"2: loss, nimber 0.*\n3: win, nimber 1, winning move \S+.*\n\nn mod 6(.*\n){3}", out)
    assert re.search(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d finished: .*facts stored.*last save", err, re.MULTILINE)


def test_a_terminal_gets_a_live_display(sprouts):
    ours, theirs = pty.openpty()
    sprouts.env["TERM"] = "xterm"
    process = sprouts.start("solve", 60, "--time-limit", 1.5, stderr=theirs)
    os.close(theirs)
    screen = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            screen += chunk
    assert process.wait() == 75
    assert b"root moves settled" in screen
    assert b"\x1b[" in screen


@pytest.mark.parametrize(
    ("name", "column", "misere"),
    [("plane_positions.tsv", "nimber", False), ("misere_positions.tsv", "misere_nimber", True)],
    ids=["normal", "misere"],
)
def test_nimbers_and_winning_moves_of_positions(db, name, column, misere):
    rules, game = jobs.Rules(misere=misere), Game("sprouts", misere)
    known = [row for row in rows(name) if game.read(row["position"]).lives <= (14 if misere else 24)]
    assert len(known) >= 100
    texts = [row["position"] + "!" for row in known]
    results = jobs.solve(texts, rules, nimber=True, db=db).results
    assert [result.nimber for result in results] == [int(row[column]) for row in known]
    assert [result.nimber for result in jobs.query(texts, rules, db=db)] == [result.nimber for result in results]
    wins = [result for result in results if result.outcome == "win"]
    assert all(win.winning_move in [move.text for move in game.moves(game.read(win.position))] for win in wins)
    replies = jobs.solve([win.winning_move.rstrip("!") + "!" for win in wins], rules, db=db.with_name("fresh"))
    assert {reply.outcome for reply in replies.results} == {"loss"}


def test_misere_starts_share_a_store_with_normal_ones(sprouts):
    assert [r["outcome"] for r in sprouts.json("solve", "1-10")] == start_outcomes(10)
    assert [r["outcome"] for r in sprouts.json("solve", "1-10", "--misere")] == start_outcomes(10, "misere")
    assert [r["outcome"] for r in sprouts.json("query", "1-10", "--misere")] == start_outcomes(10, "misere")


@pytest.mark.parametrize(("misere", "outcome"), [(False, "loss"), (True, "win")], ids=["normal", "misere"])
def test_a_finished_game_has_no_move(db, misere, outcome):
    solution = jobs.solve(["!"], jobs.Rules(misere=misere), db=db)
    assert (solution.finished, solution.results[0].outcome, solution.results[0].winning_move) == (True, outcome, None)


def test_surfaces(sprouts):
    for name, surface in (("torus", "1"), ("klein", "-2"), ("-1", "-1")):
        known = [row for row in rows("surfaces.tsv") if row["surface"] == surface and int(row["n"]) <= 4]
        results = sprouts.json("solve", *(row["n"] for row in known), "--surface", name, "--nimber")
        assert [(r["surface"], r["nimber"]) for r in results] == [(int(surface), int(row["nimber"])) for row in known]


@pytest.mark.parametrize("play", ["normal", "misere"])
@pytest.mark.parametrize("game", ["brussels", "arrows", "choice"])
def test_variants(db, game, play):
    known = [row for row in rows("variants.tsv") if row["game"] == game and int(row["n"]) <= 2 and row[play]]
    assert known
    for row in known:
        rules = jobs.Rules(game, play == "misere", int(row["surface"]), int(row["crossbars"] or 0) or None)
        (result,) = jobs.solve([row["n"]], rules, db=db).results
        (recalled,) = jobs.query([row["n"]], rules, db=db)
        assert result.outcome == recalled.outcome == row[play], row
        assert (recalled.winning_move is not None) == (row[play] == "win")


def test_a_winning_move_in_choice_leads_to_a_loss(sprouts):
    (result,) = sprouts.json("solve", 1, "--game", "choice")
    assert reference.outcome_with_draws(reference.parse(result["winning_move"])) == "loss"
    assert sprouts.json("solve", 1, "--game", "choice")[0]["expansions"] == 0 < result["expansions"]


def test_census(sprouts, db):
    (counts,) = sprouts.json("census", 4)
    assert [counts[name] for name in ("canonical_trees", "reduced_canonical_trees", "shortest", "longest")] == [
        713,
        35,
        8,
        11,
    ]
    assert sprouts.json("census", 1, "--game", "choice")[0]["longest"] is None
    assert sprouts.run("census", 12, "--time-limit", 0.2, status=75)[0] == ""
    assert not db.exists()


def test_a_query_never_searches_or_creates(sprouts, db):
    assert sprouts.json("query", 12)[0]["outcome"] == "unknown"
    assert sprouts.json("status") == []
    assert not db.exists()


def test_the_environment_names_the_store(sprouts, db):
    sprouts.env["SPROUTS_DB"] = "elsewhere"
    sprouts.run("solve", 6)
    assert not db.exists()
    assert jobs.query([6], db=db.with_name("elsewhere"))[0].outcome == "loss"


def test_one_thread_and_one_seed_give_one_search(tmp_path):
    runs = [jobs.solve([12], resources=ONE_THREAD, seed=5, db=tmp_path / name).results[0] for name in "ab"]
    assert runs[0].expansions == runs[1].expansions > 0


def test_a_larger_start_reuses_stored_facts(tmp_path):
    jobs.solve(["1-12"], resources=ONE_THREAD, db=tmp_path / "warm")
    game = Game("sprouts", False)
    position = max(game.moves(game.start(12)), key=lambda move: len(move.text)).text
    cold, warm = (jobs.solve([position], resources=ONE_THREAD, nimber=True, db=tmp_path / n) for n in ("cold", "warm"))
    assert warm.results[0].nimber == cold.results[0].nimber
    assert warm.results[0].expansions < cold.results[0].expansions


def test_an_in_process_run_imports_neither_ray_nor_rich(sprouts):
    sprouts.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.split("|")[-1].strip() for line in sprouts.run("solve", 6)[1].splitlines()}
    assert "lmdb" in imported
    assert not {"ray", "rich"} & imported


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_within_its_bound(sprouts):
    process = sprouts.start("solve", 33, "--memory", "64M", "--time-limit", 6)
    peaks = []  # The peak that `wait4` gives would include this process's own, through the fork.
    while process.poll() is None:
        peaks += re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
        time.sleep(0.02)
    assert process.returncode in (0, 75)
    assert int(peaks[-1]) <= (64 + 128) * 1024


@pytest.mark.parametrize("name", sorted(command_group.commands))
def test_the_first_example_in_each_help_runs(sprouts, name):
    example = re.search(r"Examples:\s+sprouts (.*)", sprouts.run(name, "--help")[0])[1]
    assert example.startswith(name)
    sprouts.run("solve", 4)
    assert sprouts.run(*example.split())[0]
