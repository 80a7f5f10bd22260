"""Building and checking a proof keep to `--memory`, and more threads need no more of it."""

import json
import subprocess
import sys

import pytest

from sprouts import jobs
from support import COMMAND, ROOT

# A child's peak starts at that of its parent, so a small process of our own starts the command.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
"""


def mebibytes(*arguments):
    return int(subprocess.check_output([sys.executable, "-c", PEAK, *COMMAND, *map(str, arguments)]))


def test_a_fact_takes_under_400_bytes(tmp_path):
    def peaks(facts):
        command = [sys.executable, ROOT / "scripts/bench/proofs.py", "--load", str(facts), "--memory", "16M"]
        table = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()[2:]
        return [int(row.split("|")[-2]) << 20 for row in table]

    facts = 40_000
    assert [many - few < 400 * facts for few, many in zip(peaks(1), peaks(facts), strict=True)] == [True, True]


@pytest.mark.parametrize("target", [["17"], ["10", "--misere"]], ids=["normal", "misere"])
def test_many_threads_export_and_verify_in_a_small_memory(tmp_path, db, target):
    path, limits = tmp_path / "proof.msgpack", ["--memory", "16M", "--threads", 32]
    assert mebibytes("export", path, "--proof-of", *target, "--db", db, *limits) <= 16 + 128
    assert mebibytes("verify", path, *limits) <= 16 + 128


def test_threads_that_outgrow_their_shares_leave_the_check_to_fewer(tmp_path):
    """The proof names no tree, and the moves of its claim lead to over 8 MiB of them."""
    path = tmp_path / "proof.jsonl"
    header = {"format": "sprouts-proof", "version": 2, "game": "sprouts", "misere": True}
    lines = [header | {"tree_size": 15, "sum_depth": 15}, {"claim": "0*5.2", "outcome": "win"}, {"end": 2}]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    # It has passed the checker if it gets as far as the checksum.
    with pytest.raises(jobs.ProofError, match="checksum"):
        jobs.verify(path, jobs.Resources(threads=64, memory="32M"))
