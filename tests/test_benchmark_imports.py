"""Most benchmarks are too long for a test to run, so this at least finds an import that a move has left behind."""

import ast

import pytest

from support import ROOT

FOLDER = ROOT / "scripts/bench"


@pytest.mark.parametrize("file", sorted(FOLDER.rglob("*.py")), ids=lambda file: str(file.relative_to(FOLDER)))
def test_every_import_resolves(file, monkeypatch):
    monkeypatch.syspath_prepend(file.parent)
    monkeypatch.syspath_prepend(FOLDER)
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            exec(ast.unparse(node), {})
