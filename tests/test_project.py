"""The version, the build's guard on rewrite rules, and the test command itself."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import sprouts as package
from support import ROOT

CMAKE = shutil.which("cmake", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")


def test_every_place_that_states_the_version_has_it_from_pyproject(forked, tmp_path):
    (version,) = re.findall(r'(?m)^version = "(.*)"', (ROOT / "pyproject.toml").read_text("utf-8"))
    assert package.__version__ == version
    assert forked.run("--version")[0].split()[-1] == version
    forked.run("export", "proof.jsonl", "--proof-of", 2)
    assert f'"sprouts-{version}+' in (tmp_path / "proof.jsonl").read_text("utf-8")
    assert re.search(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == version


def test_the_citation_has_the_fields_that_its_format_requires():
    fields = re.findall(r"(?m)^([\w-]+):", (ROOT / "CITATION.cff").read_text("utf-8"))
    assert {"cff-version", "message", "title", "authors"} <= set(fields)


def test_no_two_test_files_share_a_name():
    names = Counter(path.name for path in ROOT.glob("tests/**/test_*.py"))
    assert max(names.values()) == 1, names.most_common(1)


@pytest.mark.slow
def test_a_test_of_signals_passes_under_nohup():
    command = ["nohup", sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-k", "a_hang_up"]
    done = subprocess.run([*command, "tests/cluster/store/test_copies.py"], cwd=ROOT, capture_output=True, timeout=200)
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif(CMAKE is None, reason="needs CMake")
def test_the_build_refuses_rules_that_were_proved_under_another_name(tmp_path):
    data = tmp_path / "solver_core/data"
    shutil.copytree(ROOT / "solver_core/data", data, ignore=shutil.ignore_patterns("*.weights"))
    shutil.copy(ROOT / "CMakeLists.txt", tmp_path)
    shutil.copy(data / "normal_search.rules", data / "misere_search.rules")
    done = subprocess.run([CMAKE, "-B", "build"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    assert "misere_search.rules has changed" in " ".join(done.stderr.split())
