"""Proofs as packs."""

import bz2

import pytest

from sprouts import jobs
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.formats.proof_file import write_proof
from sprouts.jobs.proofs.verify import read_proof
from support import ROOT

ONE = jobs.Resources(threads=1, memory="256M")
HEAD = """sprouts-pack 1
{"format":"sprouts-proof","version":2,"game":"sprouts","misere":false,"tree_size":0,"sum_depth":0}
"""
CLAIM = '{"claim":"0","outcome":"loss"}\n'
# Version 1, by hand. Every later program must read it.
ONE_SPOT = HEAD + CLAIM + "0 0 0\n3 AB|AB 1\n1 1\n"


def packed(folder, text):
    (folder / "p.pack").write_bytes(bz2.compress(text.encode()))
    return folder / "p.pack"


def contents(path):
    setting, claims, (rewrites, facts) = read_proof(path, None, Watch(ONE)).proof()
    rules = [(rewrite.left, rewrite.right, rewrite.heap) for rewrite in rewrites]
    return setting, claims, rules, sorted((fact.position.strip("!"), fact.trees, fact.value) for fact in facts)


def test_version_1_is_read(tmp_path):
    assert contents(packed(tmp_path, ONE_SPOT))[3] == [("0", [], 0), ("AB|AB", [], 1), ("AB|AB", [], 1)]
    assert jobs.verify(tmp_path / "p.pack", ONE).claims == [jobs.Claim("0", "loss")]


def test_line_ends_and_spaces_before_them_mean_nothing(tmp_path):
    assert contents(packed(tmp_path, ONE_SPOT.replace("\n", " \r\n"))) == contents(packed(tmp_path, ONE_SPOT))


def test_the_pages_example(tmp_path):
    example = (ROOT / "docs/proofs.md").read_text("utf-8").split("```text\n")[1].partition("```")[0]
    assert contents(packed(tmp_path, example))[3] == [("0", [], 0), ("0*2", [], 0), ("ABCD|CBAD", [], 0)]
    assert jobs.verify(tmp_path / "p.pack", ONE).positions == 3


@pytest.mark.parametrize("name", ["proof-normal.jsonl.gz", "proof-misere.msgpack.gz", "proof-klein.jsonl.gz"])
def test_a_released_proof_packs_to_the_same_proof_in_fewer_bytes(tmp_path, name):
    proof, pack = ROOT / "tests/data/released" / name, tmp_path / "p.pack"
    with pack.open("wb") as output:
        write_proof(read_proof(proof, None, Watch(ONE)).proof(), "pack", output)
    assert contents(pack) == contents(proof)
    assert jobs.verify(pack, ONE).claims == contents(proof)[1]
    assert pack.stat().st_size < proof.stat().st_size * 0.7


def test_the_commands_write_and_read_packs(forked, tmp_path):
    for spots in (4, 5):
        forked.run("export", f"{spots}.pack", "--proof-of", spots, "--threads", 1)
    (tmp_path / "both").write_bytes((tmp_path / "4.pack").read_bytes() + (tmp_path / "5.pack").read_bytes())
    (proved,) = forked.json("verify", "both", "--format", "pack", "--expect", "4-5=win")
    assert [claim["position"] for claim in proved["claims"]] == ["0*4", "0*5"]
    assert forked.run("certify", "5.pack", "-")[0].endswith("end 1\n")
    assert "only `export --proof-of`" in forked.refusal("export", "facts.pack")
    assert "all verified" in forked.run("import", "5.pack", "--verify")[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        (CLAIM, "line 1: this is not a pack"),
        ("sprouts-pack 2\n", "version '2', and this program reads up to version 1"),
        ("sprouts-pack 1\n", "expected the header of a proof"),
        (HEAD.replace("sprouts-proof", "sprouts-facts"), "expected the header of a proof"),
        (HEAD + "0 AB|AB 1\n", "has no claims"),
        (ONE_SPOT + "8 1\n", "line 7: expected how many characters"),
        (ONE_SPOT + "AB|AB 1\n", "line 7: expected how many characters"),
        (ONE_SPOT + "7 \n", "line 7: a fact must be"),
        (ONE_SPOT + "1 31\n", "a value from 0 to 30"),
        (ONE_SPOT + "3 C 1\n", "line 7: column"),
        (ONE_SPOT + '{"claim":"0","outcome":"loss","misere":true}\n', "line 7: .*unknown field"),
    ],
)
def test_a_malformed_pack_is_refused(tmp_path, text, cause):
    with pytest.raises(jobs.InputError, match=cause):
        jobs.verify(packed(tmp_path, text), ONE)


def test_a_false_cut_or_damaged_pack_fails(tmp_path):
    with pytest.raises(jobs.ProofError, match="line 4: not proved"):
        jobs.verify(packed(tmp_path, HEAD + CLAIM + "0 0 1\n"), ONE)
    path = packed(tmp_path, ONE_SPOT)
    whole = path.read_bytes()
    for size in range(1, len(whole), 7):
        path.write_bytes(whole[:size])
        with pytest.raises(jobs.ProofError, match="cut off"):
            jobs.verify(path, ONE)
    path.write_bytes(whole[:12] + bytes([whole[12] ^ 1]) + whole[13:])
    with pytest.raises(jobs.InputError, match="is damaged"):
        jobs.verify(path, ONE)
