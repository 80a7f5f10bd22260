"""scripts/bench/interfaces.py keeps up with the commands and calls that it times."""

import subprocess
import sys

import pytest

from support import ROOT


def table(folder, *arguments):
    command = [sys.executable, ROOT / "scripts/bench/interfaces.py", *arguments]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in ended.stdout.splitlines() if "| " in line]


@pytest.mark.slow
def test_a_row_has_its_target_its_gap_and_the_other_builds_figure(tmp_path):
    header, cells = table(tmp_path, "solve tiny,", "--against", sys.executable)
    row = dict(zip(header, cells, strict=True))
    figure = float(row["figure"].removesuffix(" ms each").replace(",", ""))
    assert float(row["gap"]) == pytest.approx(figure / float(row["target"]), rel=0.05)
    assert float(row["gain"]) == pytest.approx(float(row["other"].replace(",", "")) / figure, rel=0.05, abs=0.01)
    assert not list(tmp_path.iterdir())


@pytest.mark.exhaustive
def test_every_small_row_runs(tmp_path):
    assert len(table(tmp_path, "small")) > 50
