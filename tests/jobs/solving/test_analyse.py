"""`analyse`: its verdicts, and the files that it reads."""

import time

import pytest

from random_games import TOURNAMENT_GAMES, random_record
from sprouts import jobs
from support import ENDLESS, json_lines

SMALL = jobs.Resources(threads=1, memory=64 << 20)
GAME = "4+ 1(5)2 1(6)1 3(7)4 3(8)4"


def outcome(record, db):
    return jobs.solve([record], resources=SMALL, db=db).results[0].outcome


@pytest.mark.parametrize("seed", range(8))
def test_the_verdicts_agree_with_solving_each_position(seed, tmp_path):
    start, *moves = random_record(seed, 6).split()
    game = jobs.analyse(" ".join([start, *moves]), resources=SMALL, db=tmp_path / "a")
    records = [" ".join([start, *moves[:count]]) for count in range(len(moves) + 1)]
    results = jobs.solve(records, resources=SMALL, db=tmp_path / "b").results
    assert [(verdict.number, verdict.move) for verdict in game.moves] == list(enumerate(moves, 1))
    for verdict, before, after in zip(game.moves, results, results[1:], strict=False):
        assert (verdict.position, verdict.outcome) == (after.position, after.outcome)
        assert (verdict.winner == verdict.player) == (after.outcome == "loss")
        assert verdict.mistake == (before.outcome == after.outcome == "win") == (verdict.better is not None)
        if verdict.mistake:
            assert outcome(f"{before.target} {verdict.better}", tmp_path / "b") == "loss"
    last_mover = game.moves[-1].player
    assert (game.moves[-1].winner == last_mover) == start.endswith("+")


@pytest.mark.exhaustive
@pytest.mark.parametrize("opening", TOURNAMENT_GAMES[:2], ids=range(2))
def test_a_whole_game_of_14_spots_from_an_empty_store(opening, tmp_path, db):
    """A tournament game, played out from where it was resigned."""
    record = jobs.moves(opening, resources=SMALL, line=True, db=tmp_path / "other").moves[-1].record
    began = time.process_time()
    game = jobs.analyse(record, resources=jobs.Resources(threads=1), html=tmp_path / "a.html", db=db)
    print(f"{game.start}: {len(game.moves)} moves in {time.process_time() - began:.1f} CPU seconds")
    assert (game.finished, game.moves[-1].position, game.moves[-1].winner) == (True, "!", "II")
    assert time.process_time() - began < 30


def test_a_stop_leaves_only_the_opening_unknown(tmp_path, db):
    """Each move walls off three spots and closes the wall, so the end is easy and the start is out of reach."""
    moves, new = [], ENDLESS + 1
    for spot in range(1, ENDLESS - 3, 4):
        moves += [f"{spot}({new}){spot}[{spot + 1}-{spot + 3}]", f"{spot}({new + 1}@{spot + 1}){new}"]
        new += 2
    stop = jobs.Flag()

    def on_progress(progress):
        if progress.targets_done >= 3:
            stop.set()

    record = " ".join([f"{ENDLESS}+", *moves])
    game = jobs.analyse(record, resources=SMALL, html=tmp_path / "a.html", db=db, stop=stop, on_progress=on_progress)
    known = [verdict.outcome != "unknown" for verdict in game.moves]
    assert known == sorted(known)
    assert (game.finished, game.winner, known[0], known[-3]) == (False, None, False, True)
    assert (game.moves[0].mistake, game.moves[0].better) == (None, None)
    assert "The analysis was stopped" in (tmp_path / "a.html").read_text("utf-8")


def test_the_command(forked):
    rows = forked.json("analyse", GAME, "--threads", 1)
    assert [(row["winner"], row["mistake"]) for row in rows] == [("II", True), ("I", True)] * 2
    assert {"number", "move", "position", "outcome", "mistake", "better"} <= rows[0].keys()
    assert [row["outcome"] for row in forked.json("analyse", "-", stdin=GAME)] == [row["outcome"] for row in rows]
    out, _ = forked.run(
        "analyse", f"{ENDLESS}+ 1({ENDLESS + 1})2", "--time-limit", 2, "--threads", 1, "--json", status=75
    )
    assert [(row["outcome"], row["mistake"]) for row in json_lines(out)] == [("unknown", None)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffSpring match, game 2\r\n\r\n4+ (A* - B)\r\n1.\t1(5)2\r\n2.\t1(6)1\r\n3.\t3(7)4\r\n4.\t3(8)4\r\nII\r\n",
        "2010-06-20\n4+ (Ann -\nBob) 1(5)2 1(6)1\n\nNow the fun begins!\n\n3(7)\n4 3(8)4 II\nIt was close.\n",
        "# 3+ 1(4)2\nGame 2: 4+\nMove 1: 1(5)2\nMove 2: 1(6)1 # not 1(6)2\n3(7)4 3(8)4\nResult: II",
    ],
)
def test_files_as_people_write_them(text, tmp_path, db):
    (tmp_path / "game.txt").write_bytes(text.encode())
    game = jobs.analyse(tmp_path / "game.txt", resources=SMALL, db=db)
    assert ([game.start, *(verdict.move for verdict in game.moves)], game.result) == (GAME.split(), "II")


@pytest.mark.parametrize(
    ("content", "arguments", "reason"),
    [
        (b"", ["game.txt"], "no game record"),
        (b"3+ 1(4)2\n\n3- 1(4)2", ["game.txt"], "line 3: a second game"),
        (b"Title\n3+ 1(4)2\nBetter was 1(4)1", ["game.txt"], "line 3, column 12: this remark has a move"),
        (b"Title\n3+ 1(4)2\n1(5", ["game.txt"], "line 3, column 1"),
        ("3+ 1(4)2".encode("utf-16"), ["game.txt"], "UTF-8"),
        (b"3+" + b"\n" * 70_000, ["game.txt"], "64 KiB"),
        (b"", ["gone.txt"], "neither a file nor a game record"),
        (b"", [GAME, "--html", "game.txt"], "end its name in .html"),
        (b"", [GAME, "--html", "gone/a.html"], "cannot write"),
    ],
    ids=range(9),
)
def test_refusals(forked, tmp_path, content, arguments, reason):
    (tmp_path / "game.txt").write_bytes(content)
    assert reason in forked.refusal("analyse", *arguments)
