"""The paired test's statistics, on made-up ratios, and one real run."""

import math
import runpy
import subprocess
import sys
from collections import Counter
from random import Random

import pytest

from support import ROOT

FOLDER = ROOT / "scripts/bench/paired"
verdict = runpy.run_path(str(FOLDER / "sequential.py"))["verdict"]


def verdicts(true_ratio, trials=100):
    rng, found = Random(1), Counter()
    for _ in range(trials):
        log_ratios = []
        while not (said := verdict(log_ratios, 1.15)):
            log_ratios += [rng.gauss(math.log(true_ratio), 0.4) for _ in range(5)]
        found[said] += 1
    return found


def test_looking_after_every_few_pairs_seldom_finds_a_difference_where_there_is_none():
    assert verdicts(1)["no difference"] >= 93


@pytest.mark.parametrize(("true_ratio", "expected"), [(1.3, "worse"), (1 / 1.3, "better")])
def test_it_finds_a_planted_difference(true_ratio, expected):
    assert verdicts(true_ratio)[expected] >= 98


@pytest.mark.slow
def test_a_real_run_counts_the_expansions_of_both_sides():
    options = ["--b-option", "rewrites=0", "--seconds", "60", "--most", "4"]
    output = subprocess.check_output([sys.executable, FOLDER, *options], text=True)
    assert output.startswith("undecided, after 4 pairs")
    assert float(output.partition("both finished: ")[2].split()[0]) > 1
