"""`solve`, `query` and `census`, as commands and as calls."""

import os
import pty
import re
import shlex
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import reference
from sprouts import jobs
from sprouts.solver_core import Game
from sprouts.solver_core.spelling import printed
from support import ENDLESS, rows, start_outcomes, wait_for

ONE_THREAD = jobs.Resources(threads=1)


@pytest.mark.parametrize(("last", "play"), [(14, "normal"), (10, "misere")])
def test_starts_match_and_a_second_run_reuses_them(forked, last, play):
    job = [f"1-{last}", *(["--misere"] if play == "misere" else [])]
    first = forked.json("solve", *job)
    assert [result["outcome"] for result in first] == start_outcomes(last, play)
    assert [result["winning_move"] is not None for result in first] == [r["outcome"] == "win" for r in first]
    for command in ("solve", "query"):
        again = forked.json(command, *job)
        assert [(r["outcome"], r["winning_move"] is None) for r in again] == [
            (r["outcome"], r["winning_move"] is None) for r in first
        ]
        assert sum(result["expansions"] for result in again) == 0


def test_the_json_object(forked):
    (result,) = forked.json("solve", 9)
    assert result.pop("expansions") == result.pop("cost") > 0
    assert result.pop("move")
    assert result.pop("seconds") >= 0
    assert (result.pop("nimber"), result.pop("ruled_out")) in ((None, [0]), (1, []))
    assert forked.json("solve", "-p", result.pop("winning_move"), "--db", "other")[0]["outcome"] == "loss"
    assert result == {
        "target": "9",
        "position": "0*9",
        "game": "sprouts",
        "misere": False,
        "surface": 0,
        "outcome": "win",
        "crossbars": None,
        "unchecked_sources": [],
        "family": None,
        "variables": {},
        **dict.fromkeys(("misere_outcome", "misere_nimber", "misere_winning_move", "misere_cost")),
    }


def test_text_goes_to_standard_output_and_progress_to_standard_error(forked):
    out, err = forked.run("solve", "2-3", "--nimber")
    assert re.fullmatch(r"2: loss, nimber 0.*\n3: win, nimber 1, winning move \S+.*\n\nn mod 6(.*\n){3}", out)
    assert re.search(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d finished: .*facts stored.*last save", err, re.MULTILINE)


def test_a_terminal_gets_a_live_display(sprouts):
    ours, theirs = pty.openpty()
    sprouts.env["TERM"] = "xterm"
    process = sprouts.start("solve", ENDLESS, "--threads", 1, stderr=theirs)
    os.close(theirs)
    screen = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while b"root moves settled" not in screen:
            screen += terminal.read(4096)
        process.terminate()
        while terminal.read(4096):
            pass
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
    known = [row for row in rows(name) if game.read(row["position"]).lives <= (11 if misere else 20)]
    assert len(known) >= 100
    texts = [row["position"] + "!" for row in known]
    results = jobs.solve(texts, rules, nimber=True, db=db).results
    assert [result.nimber for result in results] == [int(row[column]) for row in known]
    assert [result.nimber for result in jobs.query(texts, rules, db=db)] == [result.nimber for result in results]
    wins = [result for result in results if result.outcome == "win"]
    assert all(win.winning_move in [printed(move.text) for move in game.moves(game.read(win.position))] for win in wins)
    replies = jobs.solve([win.winning_move.rstrip("!") + "!" for win in wins], rules, db=db.with_name("fresh"))
    assert {reply.outcome for reply in replies.results} == {"loss"}


def test_misere_starts_share_a_store_with_normal_ones(forked):
    assert [r["outcome"] for r in forked.json("solve", "1-7")] == start_outcomes(7)
    assert [r["outcome"] for r in forked.json("solve", "1-7", "--misere")] == start_outcomes(7, "misere")
    assert [r["outcome"] for r in forked.json("query", "1-7", "--misere")] == start_outcomes(7, "misere")


@pytest.mark.parametrize(("misere", "outcome"), [(False, "loss"), (True, "win")], ids=["normal", "misere"])
def test_a_finished_game_has_no_move(db, misere, outcome):
    solution = jobs.solve(["!"], jobs.Rules(misere=misere), db=db)
    assert (solution.finished, solution.results[0].outcome, solution.results[0].winning_move) == (True, outcome, None)


def test_surfaces(forked):
    for name, surface in (("torus", "1"), ("klein", "-2"), ("-1", "-1")):
        known = [row for row in rows("surfaces.tsv") if row["surface"] == surface and int(row["n"]) <= 4]
        results = forked.json("solve", *(row["n"] for row in known), "--surface", name, "--nimber")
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


def test_a_winning_move_in_choice_leads_to_a_loss(forked):
    (result,) = forked.json("solve", 1, "--game", "choice")
    assert reference.outcome_with_draws(reference.parse(result["winning_move"])) == "loss"
    assert forked.json("solve", 1, "--game", "choice")[0]["expansions"] == 0 < result["expansions"]


def test_census(forked, db):
    (counts,) = forked.json("census", 4)
    assert [counts[name] for name in ("canonical_trees", "reduced_canonical_trees", "shortest", "longest")] == [
        713,
        35,
        8,
        11,
    ]
    assert forked.json("census", 1, "--game", "choice")[0]["longest"] is None
    assert forked.run("census", 12, "--time-limit", 0.2, status=75)[0] == ""
    assert not db.exists()


def test_a_query_never_searches_or_creates(forked, db):
    assert forked.json("query", 12)[0]["outcome"] == "unknown"
    assert forked.json("status") == []
    assert not db.exists()


def test_the_environment_names_the_store(forked, db):
    forked.env["SPROUTS_DB"] = "elsewhere"
    forked.run("solve", 6)
    assert not db.exists()
    assert jobs.query([6], db=db.with_name("elsewhere"))[0].outcome == "loss"


def test_one_thread_and_one_seed_give_one_search(tmp_path):
    runs = [jobs.solve([12], resources=ONE_THREAD, seed=5, db=tmp_path / name).results[0] for name in "ab"]
    assert runs[0].expansions == runs[1].expansions > 0


def test_other_targets_reuse_stored_facts(tmp_path):
    """Every move from a lost start is proved on the way, though only the start itself is a target."""
    jobs.solve([12], resources=ONE_THREAD, db=tmp_path / "warm")
    game = Game("sprouts", False)
    moves = [move.text for move in game.moves(game.start(12))]
    cold, warm = (jobs.solve(moves, resources=ONE_THREAD, db=tmp_path / name).results for name in ("cold", "warm"))
    assert {result.outcome for result in cold + warm} == {"win"}
    assert sum(result.expansions for result in warm) < sum(result.expansions for result in cold)


def test_an_in_process_run_imports_no_heavy_library(sprouts):
    sprouts.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.split("|")[-1].strip() for line in sprouts.run("solve", 6)[1].splitlines()}
    assert "lmdb" in imported
    assert not {"ray", "rich", "matplotlib", "jinja2"} & imported


@pytest.mark.parametrize("play", [[], ["--misere"]], ids=["normal", "misere"])
def test_memory_stays_within_its_bound(sprouts, play):
    process = sprouts.start("solve", 45, *play, "--memory", "32M", "--threads", 1)
    wait_for(lambda: process.poll() is not None or psutil.Process(process.pid).cpu_times().user > 2.5)
    # The peak that `wait4` gives would include this process's own, through the fork.
    (peak,) = re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    process.terminate()
    sprouts.finish(process, 75)
    assert int(peak) <= (32 + 128) * 1024


@pytest.mark.parametrize("name", ["census", "db", "export", "query", "resume", "solve", "status"])
def test_the_first_example_in_a_help_runs(forked, name):
    example = re.search(r"Examples:\s+sprouts (.*)", forked.run(name, "--help")[0])[1]
    forked.run("solve", 4)
    assert forked.run(*shlex.split(example))[0]
