"""docs/results.md is what its script writes, and the library bears out that page and the README."""

import hashlib
import re
import runpy
from pathlib import Path

import pytest

from sprouts import jobs
from sprouts.jobs.common.library_index import FOLDER, as_ranges, listed_proofs
from support import ROOT, rows

SCRIPT = runpy.run_path(str(ROOT / "scripts/bench/results.py"))
STARTS, PROOFS = SCRIPT["read_starts"](), listed_proofs()
PLAYS = ("normal", "misere")


def test_the_page_is_what_the_script_writes():
    page = SCRIPT["PAGE"].read_text("utf-8")
    assert SCRIPT["with_tables"](page) == page, "run scripts/benchmark results write"
    assert all(proof.sha256[:16] in page for proof in PROOFS)


def test_ranges_are_written_as_targets_are_typed():
    assert as_ranges([1, 2, 3, 5, 7, 8]) == "1-3 5 7-8"


def test_the_trend_carries_on_the_last_twelve_spots():
    costs = {3: 10, 9: 90, 15: 800, 18: 100}
    assert [round(SCRIPT["cost_by_trend"](n, costs)) for n in (21, 24)] == [8_000, 9_000]


def test_the_outcomes_agree_with_the_published_ones():
    published = {(play, 0, int(row["n"])): row[play] for row in rows("starts.tsv") for play in PLAYS}
    pairs = [(start.outcome, published.get(start[:3])) for start in STARTS]
    agreed = [ours == theirs for ours, theirs in pairs if {ours, theirs} <= {"win", "loss"}]
    assert len(agreed) >= 90 and all(agreed)


def test_the_index_agrees_with_the_files():
    assert {Path(proof.file) for proof in PROOFS} == set(FOLDER.glob("*.pack"))
    for proof in PROOFS:
        content = Path(proof.file).read_bytes()
        assert (len(content), hashlib.sha256(content).hexdigest()) == (proof.bytes, proof.sha256)
        assert sorted(SCRIPT["claimed_outcomes"](proof.file)) == proof.starts
    assert sum(proof.bytes for proof in PROOFS) <= 40_000_000


@pytest.mark.parametrize("surface", SCRIPT["SURFACES"])
@pytest.mark.parametrize("play", PLAYS)
def test_the_tables_have_just_the_outcomes_of_the_library(play, surface):
    found = {n: start.outcome for n, start in SCRIPT["starts_of"](play, surface).items() if start.outcome != "unknown"}
    assert len(found) >= 18 and found == SCRIPT["library_outcomes"](play, surface)


@pytest.mark.parametrize("play", PLAYS)
def test_the_library_has_every_start_that_the_readme_claims(play):
    """The README's first paragraph of results gives the misère starts, and then those of normal play in a sentence."""
    results = (ROOT / "README.md").read_text("utf-8").partition("## Results")[2].split("\n\n")[1]
    misere, normal = re.fullmatch(r"(.*?)normal play(.*?)\.\s.*", results, re.DOTALL).groups()
    claimed = {int(n) for n in re.findall(r"\d+", normal if play == "normal" else misere)}
    claimed |= set(range(1, min(claimed)))  # Each list begins with "every" start up to some number.
    assert len(claimed) > 20 and claimed <= SCRIPT["library_outcomes"](play).keys()


@pytest.mark.exhaustive
@pytest.mark.parametrize("proof", PROOFS, ids=lambda proof: proof.name)
def test_after_a_load_a_proofs_starts_take_no_search(proof, db):
    jobs.load_library(proof.name, db=db)
    results = jobs.solve(proof.starts, jobs.Rules(misere=proof.misere, surface=proof.surface), db=db).results
    assert {int(each.target): each.outcome for each in results} == SCRIPT["claimed_outcomes"](proof.file)
    assert all(each.expansions == 0 and bool(each.winning_move) == (each.outcome == "win") for each in results)
