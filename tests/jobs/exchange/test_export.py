"""`export`, and the care taken over output files."""

import csv
import fcntl
import gzip
import os
import resource
import stat
import subprocess
import sys

import pytest

import reference
from sprouts import jobs
from sprouts.cluster.store import Store
from sprouts.jobs.common.output_file import binary_output
from support import PATIENCE, ROOT, json_lines

SMALL = jobs.Resources(threads=1, memory=64 << 20)


def small(texts):
    positions = [(text, reference.parse(text)) for text in texts]
    chosen = {text: position for text, position in positions if reference.lives(position) <= 7}
    assert len(chosen) >= 5
    return chosen


def test_exported_nimbers_are_the_references(sprouts, tmp_path, db):
    jobs.solve(["1-8"], resources=SMALL, db=db)
    (summary,) = sprouts.json("export", "out.spr")
    header, *lines = (tmp_path / "out.spr").read_text().splitlines()
    nimbers = dict(line.split() for line in lines)
    assert (header, len(nimbers)) == ("[Positions+Nimber]", summary["positions"])
    assert nimbers["0*8"] == "0"
    assert all(reference.nimber(position) == int(nimbers[text]) for text, position in small(nimbers).items())
    jobs.export(tmp_path / "out.spr.gz", db=db)
    assert gzip.decompress((tmp_path / "out.spr.gz").read_bytes()) == (tmp_path / "out.spr").read_bytes()


def test_a_store_that_has_a_writer_exports_the_same_bytes(sprouts, tmp_path, db):
    name = "out.msgpack.gz"
    jobs.solve([6], resources=SMALL, db=db)
    jobs.export(tmp_path / f"idle.{name}", db=db)
    with Store(db, write=True):
        sprouts.run("export", name)
    assert (tmp_path / name).read_bytes() == (tmp_path / f"idle.{name}").read_bytes()


def test_a_misere_export_lists_losing_positions(tmp_path, db):
    misere = jobs.Rules(misere=True)
    jobs.solve(["1-8"], misere, SMALL, db=db)
    jobs.export(tmp_path / "out.spr", misere, db=db)
    header, *lines = (tmp_path / "out.spr").read_text().splitlines()
    assert header == "[WinLoss_Misere:Losing_Position]"
    assert "0*8" in lines
    again = jobs.solve(lines, misere, SMALL, db=tmp_path / "fresh")
    assert {result.outcome for result in again.results} == {"loss"}


def test_an_existing_file_is_replaced_only_when_asked(sprouts, tmp_path, db):
    jobs.solve([3], resources=SMALL, db=db)
    (tmp_path / "out.spr").write_text("mine")
    assert "--force" in sprouts.refusal("export", "out.spr")
    assert (tmp_path / "out.spr").read_text() == "mine"
    sprouts.run("export", "out.spr", "--force")
    assert (tmp_path / "out.spr").read_text().startswith("[Positions")


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("out.txt", ".spr"),
        ("absent/out.spr", "cannot write"),
        ("out.spr --game arrows", "cannot hold"),
        ("sprouts.db/data.mdb --format spr --force", "inside the store"),
    ],
)
def test_refused_exports(sprouts, db, args, reason):
    jobs.solve([3], resources=SMALL, db=db)
    assert reason in sprouts.refusal("export", *args.split())


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.spr"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), binary_output(path, overwrite=True) as output:
        output.write(b"half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.spr", "old")]


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_link_is_followed_and_its_files_mode_kept(tmp_path, db, monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    jobs.solve([3], resources=SMALL, db=db)
    (tmp_path / "disk").mkdir()
    target, link = tmp_path / "disk/kept.spr", tmp_path / "link.spr"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to("disk/kept.spr")
    jobs.export(link, db=db, overwrite=True)
    assert link.is_symlink()
    assert target.read_text().startswith("[Positions")
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert list(target.parent.iterdir()) == [target]


def test_standard_output_gets_the_file_and_nothing_else(sprouts, forked, tmp_path, db):
    jobs.solve([3], resources=SMALL, db=db)
    jobs.export(tmp_path / "a.csv", db=db)
    (tmp_path / "link.csv").symlink_to("/dev/stdout")
    # One has a pipe there, and the other a file.
    for command in (sprouts, forked):
        out, err = command.run("export", "link.csv", "--force")
        assert out == (tmp_path / "a.csv").read_text()
        assert "positions" in err
    out, _ = forked.run("export", "link.csv", "--format", "jsonl", "--proof-of", 3)
    assert "end" in json_lines(out)[-1]


def test_a_killed_export_leaves_no_partial_file_for_long(tmp_path):
    script = """
import os, sys
from pathlib import Path
from sprouts.jobs.common.output_file import binary_output
if sys.argv[1] == "named":
    vars(os).pop("O_TMPFILE", None)
with binary_output(Path("out.spr"), overwrite=False):
    os.kill(os.getpid(), 9)
"""
    for kind in ("unnamed", "named"):
        assert subprocess.run([sys.executable, "-c", script, kind], cwd=tmp_path, timeout=PATIENCE).returncode == -9
    assert len(list(tmp_path.glob(".*.part"))) == 1
    with (tmp_path / ".sprouts-live.part").open("w") as live:
        fcntl.flock(live, fcntl.LOCK_EX)
        with binary_output(tmp_path / "out.spr", overwrite=False) as output:
            output.write(b"whole")
    assert sorted(file.name for file in tmp_path.iterdir()) == [".sprouts-live.part", "out.spr"]


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_a_failed_write_names_the_file(tmp_path, name):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=f"cannot write .*{name}: File too large"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, limits[1]))
            with binary_output(tmp_path / name, overwrite=False) as output:
                output.write(os.urandom(2_000))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


def test_query_answers_every_misere_row(tmp_path, db):
    misere = jobs.Rules(misere=True)
    jobs.solve(["1-12"], misere, SMALL, db=db)
    jobs.import_facts(ROOT / "tests/data/released/misere.jsonl.gz", db=db)  # It has many rows with groups.
    jobs.export(tmp_path / "out.csv", misere, db=db)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert sum(bool(row["groups"]) for row in rows) >= 5
    for row, result in zip(rows, jobs.query([row["position"] for row in rows], misere, db=db), strict=True):
        if row["value"]:
            assert result.nimber == int(row["value"]), row
        elif row["ruled_out"].startswith("[0"):
            assert result.outcome == "win", row
