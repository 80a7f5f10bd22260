"""Proves every region rewrite that the core uses, with the reference's prover."""

import re
from pathlib import Path

import pytest

import reference
from core_support import Engine, core, table

SOURCE = (Path(__file__).parents[1] / "solver_core" / "src" / "rewrite_rules.hpp").read_text(encoding="utf-8")
TREE_RULES, NIMBER_RULES = (
    re.findall(r'\{"([^"]+)", "([^"]+)", (\d)\}', part) for part in SOURCE.split("kTreeRules")[1].split("kNimberRules")
)


def test_no_rule_is_overlooked():
    assert len(TREE_RULES) + len(NIMBER_RULES) == SOURCE.count('"') / 4 > 0


@pytest.mark.parametrize(("left", "right", "offset"), TREE_RULES)
def test_tree_rules_keep_the_tree(left, right, offset):
    assert offset == "0"
    assert reference.same_tree(left, right)


@pytest.mark.parametrize(("left", "right", "offset"), NIMBER_RULES)
def test_nimber_rules_keep_the_nimber(left, right, offset):
    assert reference.same_nimber(left, right, int(offset))


@pytest.mark.parametrize("without", list(core.Without), ids=lambda without: without.name)
def test_no_technique_changes_a_value(without):
    engine = Engine(without=without)
    for row in table("plane_positions.tsv")[::20]:
        if engine.game.read(row["position"]).lives <= 18:
            assert engine.value(row["position"]) == int(row["nimber"]), row
    assert engine.outcome("0*7") == "loss"
