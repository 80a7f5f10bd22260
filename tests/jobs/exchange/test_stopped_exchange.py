"""Imports, exports and checks obey their time limit and SIGTERM, whatever their files hold."""

import gzip
import os
import signal
import time

import pytest

from sprouts import jobs
from support import ENDLESS

# Generous, for a busy machine. Reading all the blank lines would take many minutes.
MOST_SECONDS = 15
HEADERS = {
    "spr": "[Positions+Nimber]\n",
    "csv": "position,value,game,play,version\n",
    "jsonl": '{"format":"sprouts-proof","version":1,"game":"sprouts","misere":false,"tree_size":0,"sum_depth":0}\n',
}


def assert_stops(forked, *arguments):
    before, began = set(forked.folder.iterdir()), time.monotonic()
    forked.run(*arguments, "--time-limit", 0.2, status=75)
    assert time.monotonic() - began < MOST_SECONDS
    assert set(forked.folder.iterdir()) == before or "--verify" in arguments


def write_blank_lines(path, header):
    path.write_bytes(gzip.compress(header.encode()) + 3_000 * gzip.compress(b"\n" * 1_000_000))


@pytest.mark.parametrize(
    ("command", "format"), [*(("import", format) for format in HEADERS), ("verify", "spr"), ("verify", "jsonl")]
)
def test_gigabytes_of_blank_lines_obey_the_time_limit(forked, tmp_path, command, format):
    write_blank_lines(tmp_path / f"a.{format}.gz", HEADERS[format])
    assert_stops(forked, command, f"a.{format}.gz")


@pytest.mark.parametrize("arguments", ["import a.spr.gz", "verify a.spr.gz", f"export p.spr --proof-of {ENDLESS}"])
def test_sigterm_stops_them(sprouts, tmp_path, arguments):
    write_blank_lines(tmp_path / "a.spr.gz", "")
    process = sprouts.start(*arguments.split(), "--threads", 1)
    assert "elapsed" in process.stderr.readline()
    process.send_signal(signal.SIGTERM)
    process.wait(MOST_SECONDS)
    sprouts.finish(process, status=75)
    assert {file.name for file in tmp_path.iterdir()} - {"p.spr.unfinished"} == {"a.spr.gz"}


@pytest.mark.parametrize("command", ["import", "verify", "export"])
def test_a_pipe_with_nobody_at_its_other_end_obeys_the_time_limit(forked, tmp_path, db, command):
    jobs.solve([2], resources=jobs.Resources(threads=1), db=db)
    os.mkfifo(tmp_path / "a.jsonl")
    assert_stops(forked, command, "a.jsonl")


def test_a_fact_with_a_billion_moves_obeys_the_time_limit(forked, tmp_path):
    (tmp_path / "a.spr").write_text(f"[Positions+Nimber]\n{'.'.join(['12'] * 28)} 0\n")
    assert_stops(forked, "import", "a.spr", "--verify", "--threads", 1)
    assert jobs.query([".".join(["12"] * 28)], db=tmp_path / "sprouts.db")[0].outcome == "unknown"


def test_a_stopped_export_raises_and_leaves_no_file(tmp_path, db):
    jobs.solve([2], resources=jobs.Resources(threads=1), db=db)
    stop = jobs.Flag()
    stop.set()
    with pytest.raises(jobs.StoppedError):
        jobs.export(tmp_path / "a.csv.gz", db=db, stop=stop)
    assert list(tmp_path.iterdir()) == [db]
