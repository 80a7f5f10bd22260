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
STARTS, PROOFS = SCRIPT["read"](SCRIPT["STARTS"]), listed_proofs()
PLAYS = ("normal", "misere")


def test_the_page_is_what_the_script_writes():
    page = SCRIPT["PAGE"].read_text("utf-8")
    assert SCRIPT["with_tables"](page) == page, "run scripts/bench/results.py write"
    assert all(proof.sha256[:16] in page for proof in PROOFS)


def test_sittings_add_up_and_a_found_outcome_stays():
    def sitting(target, outcome, expansions, threads=1):
        return jobs.Result(target, f"0*{target}", "sprouts", False, 0, outcome, None, None, expansions, 1.5), threads

    printed = [sitting("9", "unknown", 10), sitting("2", "loss", 1), sitting("9", "win", 5, threads=2)]
    printed += [sitting("9", "unknown", 1), sitting("10", "unknown", 0)]
    assert SCRIPT["totals"](printed) == {2: ("loss", 1, 1.5), 9: ("win", 16, 6.0)}
    assert as_ranges([1, 2, 3, 5, 7, 8]) == "1-3 5 7-8"


def test_the_trend_carries_on_the_last_six_spots():
    spent, left = SCRIPT["Spent"], SCRIPT["left_by_trend"]
    costs = {3: 10, 9: 90}
    starts = {n: spent("win", costs.get(n, 0)) for n in range(1, 15)} | {15: spent("unknown", 7), 16: spent("win", 1)}
    assert (left(15, starts), left(21, starts)) == (1_000 - 107, 10_000 - 108)
    assert left(15, starts | {15: spent("unknown", 2_000)}) is left(33, starts) is None
    assert SCRIPT["core_hours"](1_234_567 * 3_600, spent("unknown", 10, 10.0)) == "1,200,000"


def test_the_outcomes_agree_with_the_published_ones():
    published = {(play, row["n"]): row[play] for row in rows("starts.tsv") for play in ("normal", "misere")}
    pairs = [(start["outcome"], published.get((start["play"], start["n"]))) for start in STARTS]
    agreed = [ours == theirs for ours, theirs in pairs if {ours, theirs} <= {"win", "loss"}]
    assert len(agreed) >= 60 and all(agreed)


def test_the_index_agrees_with_the_files():
    assert {Path(proof.file) for proof in PROOFS} == set(FOLDER.glob("*.pack"))
    for proof in PROOFS:
        content = Path(proof.file).read_bytes()
        assert (len(content), hashlib.sha256(content).hexdigest()) == (proof.bytes, proof.sha256)
        assert sorted(SCRIPT["claimed_outcomes"](proof.file)) == proof.starts
    assert sum(proof.bytes for proof in PROOFS) <= 25_000_000


@pytest.mark.parametrize("play", PLAYS)
def test_the_library_has_every_outcome_of_the_tables(play):
    found = {int(row["n"]): row["outcome"] for row in STARTS if row["play"] == play and row["outcome"] != "unknown"}
    assert len(found) > 20 and found.items() <= SCRIPT["library_outcomes"](play).items()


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
    results = jobs.solve(proof.starts, jobs.Rules(misere=proof.misere), db=db).results
    assert {int(each.target): each.outcome for each in results} == SCRIPT["claimed_outcomes"](proof.file)
    assert all(each.expansions == 0 and bool(each.winning_move) == (each.outcome == "win") for each in results)
