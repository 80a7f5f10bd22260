"""The proofs that are kept in docs/results/ still verify, and are the ones that docs/results.md describes."""

import hashlib
from pathlib import Path

import pytest

from sprouts import jobs

DOCS = Path(__file__).parents[1] / "docs"
PROOFS = sorted((DOCS / "results").glob("*.msgpack.gz"))


def test_the_kept_proofs_are_small_enough_for_the_repository():
    assert 0 < sum(path.stat().st_size for path in PROOFS) <= 20_000_000


@pytest.mark.heavy
@pytest.mark.parametrize("path", PROOFS, ids=lambda path: path.name)
def test_a_kept_proof_bears_out_its_row(path):
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    (row,) = [line for line in (DOCS / "results.md").read_text("utf-8").splitlines() if checksum in line]
    spots, outcome, _, _, _, facts, *_ = row.strip("| ").split(" | ")
    proved = jobs.verify(path)
    assert [(claim.position, claim.outcome) for claim in proved.claims] == [(f"0*{spots}", outcome)]
    assert (proved.game, proved.misere, f"{proved.positions:,}") == ("sprouts", "--misere" in row, facts)
