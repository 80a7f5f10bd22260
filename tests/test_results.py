"""docs/results.md is what its script writes, and the proofs that are kept in docs/results/ bear it out."""

import hashlib
import runpy

import pytest

from sprouts import jobs
from support import ROOT, rows

SCRIPT = runpy.run_path(str(ROOT / "scripts/bench/results.py"))
STARTS, LISTED = (SCRIPT["read"](SCRIPT[name]) for name in ("STARTS", "PROOFS"))
PROOFS = sorted((ROOT / "docs/results").glob("*.msgpack.gz"))
CLAIMS = {"misere-21.msgpack.gz": {21: "loss"}, "misere-22-23.msgpack.gz": {22: "win", 23: "win"}}
needs_proofs = pytest.mark.skipif((ROOT / "PKG-INFO").exists(), reason="the sdist leaves the proofs out")


@needs_proofs
def test_the_page_is_what_the_script_writes():
    page = SCRIPT["PAGE"].read_text("utf-8")
    assert SCRIPT["with_tables"](page) == page, "run scripts/bench/results.py write"
    assert all(proof["sha256"] in page for proof in LISTED)


def test_sittings_add_up_and_a_found_outcome_stays():
    def sitting(target, outcome, expansions, threads=1):
        return jobs.Result(target, f"0*{target}", "sprouts", False, 0, outcome, None, None, expansions, 1.5), threads

    printed = [sitting("9", "unknown", 10), sitting("2", "loss", 1), sitting("9", "win", 5, threads=2)]
    printed += [sitting("9", "unknown", 1), sitting("10", "unknown", 0)]
    assert SCRIPT["totals"](printed) == {2: ("loss", 1, 1.5), 9: ("win", 16, 6.0)}
    assert SCRIPT["as_ranges"]([1, 2, 3, 5, 7, 8]) == "1-3 5 7-8"


def test_the_trend_carries_on_the_last_six_spots():
    spent, left = SCRIPT["Spent"], SCRIPT["left_by_trend"]
    costs = {3: 10, 9: 90}
    starts = {n: spent("win", costs.get(n, 0)) for n in range(1, 15)} | {15: spent("unknown", 7), 16: spent("win", 1)}
    assert (left(15, starts), left(21, starts)) == (1_000 - 107, 10_000 - 108)
    assert left(15, starts | {15: spent("unknown", 2_000)}) is left(33, starts) is None
    assert SCRIPT["core_hours"](1_234_567 * 3_600, spent("unknown", 10, 10.0)) == "1,200,000"


def test_a_proof_without_its_hints_proves_the_same(tmp_path, db):
    proof, stripped = tmp_path / "9.msgpack", tmp_path / "stripped.msgpack"
    jobs.export_proof(proof, [9], db=db)
    SCRIPT["strip"].callback(proof, stripped)
    assert jobs.verify(stripped).claims == jobs.verify(proof).claims
    assert b"hints" in proof.read_bytes() and b"hints" not in stripped.read_bytes()


def test_the_outcomes_agree_with_the_published_ones():
    published = {(play, row["n"]): row[play] for row in rows("starts.tsv") for play in ("normal", "misere")}
    pairs = [(start["outcome"], published.get((start["play"], start["n"]))) for start in STARTS]
    agreed = [ours == theirs for ours, theirs in pairs if {ours, theirs} <= {"win", "loss"}]
    assert len(agreed) >= 60 and all(agreed)


def row_of(path):
    (row,) = [proof for proof in LISTED if proof["file"] == path.name]
    return row


@needs_proofs
def test_the_kept_proofs_are_those_listed_and_small_enough_for_the_repository():
    assert {path.name for path in PROOFS} == CLAIMS.keys()
    assert all(hashlib.sha256(path.read_bytes()).hexdigest()[:16] == row_of(path)["sha256"] for path in PROOFS)
    assert sum(path.stat().st_size for path in PROOFS) <= 20_000_000


def by_size(path):
    marks = pytest.mark.exhaustive if int(row_of(path)["facts"]) > 300_000 else pytest.mark.slow
    return pytest.param(path, marks=marks, id=path.name)


@pytest.mark.parametrize("path", [by_size(path) for path in PROOFS])
def test_a_kept_proof_bears_out_its_row(path):
    assert SCRIPT["checked"](path, row_of(path)["play"], {}) == (CLAIMS[path.name], row_of(path))
