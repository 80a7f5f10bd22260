"""The files that the docs show are true, and are what the program would write."""

import re
import textwrap

import pytest

from sprouts import jobs
from support import ROOT

ONE = jobs.Resources(threads=1, memory="64M")
BLOCK = re.compile(r"^```\w*\n(.*?)^```$|^\n((?: {4}[^\n]*\n)+)", re.MULTILINE | re.DOTALL)
# How each format starts. The tests of the small checker take the certificates.
STARTS = {'{"format"': "jsonl", "position,": "csv", "[Positions": "spr", "[WinLoss": "spr"}


def examples():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        for number, (fenced, indented) in enumerate(BLOCK.findall(page.read_text("utf-8"))):
            text = textwrap.dedent(fenced or indented)
            for start, format in STARTS.items():
                if text.startswith(start):
                    yield pytest.param(format, text, id=f"{page.stem}-{number}.{format}")


@pytest.mark.parametrize(("format", "text"), list(examples()))
def test_a_file_in_the_docs(tmp_path, db, format, text):
    shown, written = tmp_path / f"shown.{format}", tmp_path / f"written.{format}"
    shown.write_text(text, "utf-8")
    (counts,) = jobs.import_facts(shown, None, ONE, db=db, verify=True)
    assert counts.verified and counts.new
    if "sprouts-proof" not in text:
        jobs.export(written, db=db)
        assert written.read_text("utf-8") == text


def test_the_examples_are_found():
    assert {"jsonl", "csv"} <= {example.values[0] for example in examples()}
