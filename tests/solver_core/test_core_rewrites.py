"""Proves every rewrite that the core uses, with the checker and the reference, and checks how it applies them."""

import hashlib
import random
import re
import shutil
import subprocess
import sys
from functools import reduce
from operator import xor

import pytest

import reference
from core_support import ROOT, Engine, core
from sprouts.solver_core import Fact

DATA = ROOT / "solver_core" / "data"


def rules(name, folder=DATA):
    text = (folder / f"{name}.rules").read_text(encoding="utf-8")
    assert re.fullmatch(r"(([012A-Za-z.|]+ ){2}[0-7]\n)+", text)
    return [(left, right, int(heap)) for left, right, heap in map(str.split, text.splitlines())]


def ports(fragment):
    return "".join(sorted(symbol for symbol in fragment if symbol.isupper() and fragment.count(symbol) == 1))


def lives(fragment):
    return sum(3 - int(symbol) for symbol in fragment if symbol.isdigit()) + len(set(filter(str.isalpha, fragment)))


def script(name, *arguments):
    command = [sys.executable, ROOT / "scripts" / "train" / name, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.mark.heavy
def test_the_checker_proves_every_shipped_rule(tmp_path):
    for path in DATA.glob("*.rules"):
        shutil.copy(path, tmp_path)
    assert script("prove_rules.py", tmp_path).returncode == 0
    assert (tmp_path / "proved.sha256").read_bytes() == (DATA / "proved.sha256").read_bytes()


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("line", "cause"), [("A1 A2 0", "in normal play"), ("0.0.B|BA1 A2 0", "in misère play"), ("A1 A2", "expected two")]
)
def test_a_file_with_a_wrong_rule_gets_no_digest(tmp_path, line, cause):
    (tmp_path / "either_play.rules").write_text(f"A1 A2 1\n{line}\n")
    done = script("prove_rules.py", tmp_path)
    assert done.returncode == 1
    assert f"either_play.rules:2: {cause}" in done.stderr
    assert not (tmp_path / "proved.sha256").exists()


@pytest.mark.slow
@pytest.mark.heavy
def test_the_miner_adds_rules_that_hold(tmp_path):
    done = script("mine_rules.py", "15-22", "--seed", "9", "--uses", "1", "--lives", "10,8,7", "--into", tmp_path)
    assert done.returncode == 0, done.stderr
    shipped, mined = rules("normal_search"), rules("normal_search", tmp_path)
    assert mined[: len(shipped)] == shipped
    assert len(mined) > len(shipped)
    assert all(reference.same_nimber(*rule) for rule in mined[len(shipped) :])


def small(some_rules):
    """The reference is too slow for the larger ones."""
    return [rule for rule in some_rules if lives(rule[0]) <= 7]


def test_rules_for_misere_play_hold_in_any_sum():
    proved = rules("either_play") + small(rules("misere_search"))
    assert [rule for rule in proved if not reference.same_in_misere(*rule)] == []


def test_rules_for_normal_play_keep_the_nimber():
    proved = rules("normal_play") + small(rules("normal_search"))
    assert [rule for rule in proved if not reference.same_nimber(*rule)] == []


def test_rules_name_their_ports_as_the_core_reads_them():
    for left, right, _ in [rule for path in DATA.glob("*.rules") for rule in rules(path.stem)]:
        assert ports(left) == ports(right) == "ABCDEF"[: len(ports(left))] != ""
        for side in (left, right):
            assert all(side.count(symbol) <= 2 for symbol in side if symbol.isalpha())


def lands_with(some_rules, outsides=("2{}", "12{}", "1.2.{}", "{}", "0.1{}")):
    """Each port leads somewhere else, so that a mix-up of ports changes the land."""
    rng = random.Random(1)
    for left, _, _ in some_rules:
        chosen = rng.sample(outsides[: len(ports(left)) + 1], len(ports(left)))
        yield "|".join([left, *map(str.format, chosen, ports(left))])


def test_the_core_keeps_the_nimber_of_a_land_with_each_rule():
    rewriting, plain = Engine(), Engine(rewrites=0)
    for land in lands_with(rules("either_play") + rules("normal_play") + rules("normal_search")):
        assert rewriting.value(land) == plain.value(land), land


@pytest.mark.parametrize("misere", [False, True])
def test_the_search_applies_every_rule(misere):
    """Then what it learns about a land with the left side, it knows about the same land with the right."""
    engine = Engine("sprouts", misere)
    game, solver, unmatched = engine.game, engine.solver, []
    for number, (left, right, heap) in enumerate(game.rewrites()):
        # Each rule gets surroundings of its own, since the facts are made up.
        outsides = [f"0*{6 + index}.{port}" for index, port in enumerate(ports(left))]
        outsides[0] = f"0*{20 + number % 100}.A.{'2' * (3 + number // 100)}"
        before, after = (game.sum_of(game.read("|".join([side, *outsides]))) for side in (left, right))
        if len(before.parts) != 1 or len(after.parts) != 1:
            continue
        solver.learn(core.pack_facts([Fact(*before.parts[0], core.mask_of(before.offset, False), 1)]))
        if core.value_of(solver.state(after.parts[0], 0)[0]) != after.offset ^ heap:
            unmatched.append(left)
    assert unmatched == []


@pytest.mark.parametrize(("misere", "digest"), [(False, "eda73452133c7847"), (True, "725f8cbd5e04fd67")])
def test_the_keys_are_those_of_version_1(misere, digest):
    """Stores depend on this. The digests come from the first release with these keys."""
    game = core.Game("sprouts", misere)
    lands = lands_with(rules("either_play") + rules("normal_play"), [f"0*{zeros}.{{}}" for zeros in range(6, 11)])
    sums = [game.sum_of(game.read(land)) for land in lands]
    keys = repr([([node[0] for node in parts], offset) for parts, offset in sums])
    assert hashlib.sha256(keys.encode()).hexdigest()[:16] == digest


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize("land", ["0.0.0.B|BA2|1.A", "AB2|0.a1a1.B|12A", "A2C|1B.C|0.1A|0.2B", "0.0.0.0.2A|A1.2"])
def test_a_node_that_the_search_rewrites_keeps_its_name_outside(misere, land):
    engine = Engine("sprouts", misere)
    (node,), offset = engine.game.sum_of(engine.game.read(land))
    value = engine.value(land) ^ offset
    facts = core.unpack_facts(engine.solver.drain())
    assert any(fact.key == node.key and core.value_of(fact.wins) == value for fact in facts)

    def mex(values):
        return min(set(range(len(values) + 1)) - set(values))

    def value_of(total):
        return reduce(xor, (engine.value(engine.game.spell(part)) for part in total.parts), total.offset)

    assert value == mex([value_of(child) for child in engine.solver.children(node)])
    moves = engine.game.moves(engine.game.read(land))
    assert value ^ offset == mex([engine.value(move.text) for move in moves])


def test_what_the_search_proves_is_fully_rewritten():
    """So an exported fact comes back under the key that it had."""
    engine = Engine()
    (start,), heap = engine.game.sum_of(engine.game.start(14))
    engine.wins(start, heap, min_work=0)
    facts = core.unpack_facts(engine.solver.drain())
    assert len(facts) > 500
    for key, witness, _, _ in facts:
        (node,), _ = engine.game.sum_of(engine.game.read(engine.game.spell((key, witness))))
        assert node[0] == key
