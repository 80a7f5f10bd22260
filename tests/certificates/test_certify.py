"""`certify`, with the small checker to judge what it writes."""

import gzip
import signal
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

import reference
from sprouts import jobs
from sprouts.jobs.common.input_file import InputFile
from sprouts.jobs.common.library_index import listed_proofs
from sprouts.jobs.formats import pack
from sprouts.jobs.formats.proof_file import Claim, Grounds, Proof, Setting, write_proof
from sprouts.jobs.formats.schema import ProofClaim
from sprouts.solver_core import Game
from sprouts.solver_core._checker import Rewrite, Statement
from support import PATIENCE, ROOT, rows, start_outcomes

RELEASED = ROOT / "tests/data/released"
SMALL = ROOT / "tests/data/certificates/normal.jsonl"
ONE_THREAD = jobs.Resources(threads=1, memory=256 << 20)
NOTHING = Claim("!", "loss")


@pytest.fixture
def certified(tmp_path, check):
    """The claims that the small checker accepts from a proof's certificate."""

    def run(proof):
        written = jobs.certify(proof, tmp_path / "certificate", overwrite=True)
        data = (tmp_path / "certificate").read_bytes()
        assert written.bytes == len(data)
        verdict = check(data)
        assert not verdict.fault, verdict
        return verdict.claims

    return run


def made_up(folder, setting, claims, rewrites=(), facts=()):
    with (folder / "made_up.jsonl").open("wb") as file:
        write_proof(Proof(setting, claims, Grounds([Rewrite(*rule) for rule in rewrites], facts)), "jsonl", file)
    return folder / "made_up.jsonl"


def test_proofs_of_the_first_release(certified):
    outcomes = [claim.partition(": ")[2] for claim in certified(RELEASED / "proof-normal.jsonl.gz")]
    assert outcomes == start_outcomes(14)
    assert "0*4: win, nimber 1" in certified(RELEASED / "proof-plain.spr.gz")
    assert certified(RELEASED / "proof-misere.msgpack.gz") == ["0*12: win"]
    assert certified(RELEASED / "proof-klein.jsonl.gz") == ["0*4@-2: win, nimber 1"]


def test_only_a_proof_with_surfaces_needs_version_2(forked):
    assert forked.run("certify", SMALL, "-")[0].startswith("sprouts-certificate 1 ")
    assert forked.run("certify", RELEASED / "proof-klein.jsonl.gz", "-")[0].startswith("sprouts-certificate 2 ")


@pytest.mark.parametrize("misere", [False, True])
def test_positions_on_surfaces_have_the_references_values(certified, tmp_path, db, misere):
    rng, value = Random(misere), reference.misere_nimber if misere else reference.nimber
    positions = [reference.random_position(rng, 3, rng.randrange(3, 5), surface=g) for g in range(-4, 3)]
    # These have boundaries that may turn.
    texts = [*(reference.respell(each, rng) for each in positions), "1.A2B@-1|AB", "22.A2B@-2|A2|B2", "0.A@1|A2"]
    texts += [] if misere else ["0*2.A@1|A2"]  # This looks like the checker's label for a port.
    proof, rules = tmp_path / "proof.jsonl", jobs.Rules(misere=misere)
    proved = jobs.export_proof(proof, [f"{text.rstrip('!')}!" for text in texts], rules, ONE_THREAD, nimber=True, db=db)
    for claim, stated in zip(certified(proof), proved.claims, strict=True):
        text, _, outcome = claim.partition(": ")
        assert reference.tree(reference.parse(text)) == reference.tree(reference.parse(stated.position))
        true = value(reference.parse(text))
        assert outcome == (f"win, nimber {true}" if true else "loss")


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize("share", [25, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_positions_on_surfaces_have_glops_values(certified, tmp_path, db, misere, share):
    known = [row for row in rows("surface_positions.tsv") if "@" in row["position"]][::share]
    starts = [row for row in rows("surfaces.tsv") if int(row["n"]) <= (3 if share > 1 else 5)]
    known += [row | {"position": f"0*{row['n']}@{row['surface']}"} for row in starts]
    known = [row for row in known if row["misere" if misere else "nimber"]]
    proof, rules = tmp_path / "proof.pack", jobs.Rules(misere=misere)
    jobs.export_proof(proof, [row["position"] for row in known], rules, ONE_THREAD, nimber=not misere, db=db)
    wanted = [row["misere"] if misere else f"win, nimber {row['nimber']}" for row in known]
    outcomes = [
        claim.partition(": ")[2].replace("loss", "loss" if misere else "win, nimber 0") for claim in certified(proof)
    ]
    assert outcomes == wanted and len(wanted) > 15


def test_one_proof_and_one_certificate_cover_several_surfaces(forked, certified, tmp_path):
    forked.run("export", "p.pack", "--proof-of", "2-3", "--surface", "plane,torus,klein", "--threads", 1)
    claims = ["0*2: loss", "0*2@1: loss", "0*2@-2: win", "0*3: win", "0*3@1: win", "0*3@-2: win"]
    assert certified(tmp_path / "p.pack") == claims
    forked.run("verify", "p.pack", "--expect", "3=win", "--surface", "plane,torus,klein")
    assert "0*2@-2" in forked.run("verify", "p.pack", "--expect", "2=loss", "--surface", "torus,klein", status=1)[1]
    assert "several surfaces are for --proof-of" in forked.refusal("export", "all.csv", "--surface", "torus,klein")


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize("nimber", [False, True])
def test_exported_claims_about_any_position(certified, tmp_path, db, misere, nimber):
    rng, value = Random(2 * misere + nimber), reference.misere_nimber if misere else reference.nimber
    positions = [reference.random_position(rng, 4, rng.randrange(4, 10)) for _ in range(12)]
    texts = [*(reference.respell(position, rng) for position in positions), "0+0*2+1A|A2", "1.abab", "0.zy.zy", "!"]
    targets = [jobs.Position(text, jobs.Rules(misere=misere)) for text in texts]
    proof = tmp_path / "proof.jsonl"
    proved = jobs.export_proof(proof, map(str, targets), jobs.Rules(misere=misere), ONE_THREAD, nimber=nimber, db=db)
    claims = certified(proof)
    assert len(claims) == len(proved.claims) > 10
    for claim, stated in zip(claims, proved.claims, strict=True):
        text, _, outcome = claim.partition(": ")
        assert reference.tree(reference.parse(text)) == reference.tree(reference.parse(stated.position))
        true = value(reference.parse(text))
        assert outcome == ("loss" if true == 0 else f"win, nimber {true}" if nimber else "win")


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize("share", [150, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_the_searchs_rules(certified, tmp_path, misere, share):
    claim = Claim("!", "win" if misere else "loss")
    rules = Game("sprouts", misere).rewrites()[::share]
    assert certified(made_up(tmp_path, Setting("sprouts", misere), [claim], rules)) == [f"!: {claim.outcome}"]


@pytest.mark.parametrize("misere", [False, True])
def test_it_certifies_just_the_made_up_rules_that_verify(certified, tmp_path, misere):
    def ports(fragment):
        return {symbol for symbol in fragment if symbol.isupper() and fragment.count(symbol) == 1}

    rng, passed = Random(misere), []
    sides = sorted({side for rule in Game("sprouts", False).rewrites() for side in rule[:2] if len(side) <= 6})
    while sum(passed) < 25:
        rule = (rng.choice(sides), rng.choice(sides), rng.randrange(3))
        if ports(rule[0]) != ports(rule[1]):
            continue
        proof = made_up(tmp_path, Setting("sprouts", misere), [Claim("!", "win" if misere else "loss")], [rule])
        try:
            jobs.verify(proof, ONE_THREAD)
        except (jobs.ProofError, jobs.InputError) as fault:
            with pytest.raises(type(fault), match="line 3"):
                certified(proof)
            passed.append(False)
        else:
            passed.append(bool(certified(proof)))
    assert not all(passed)


def test_rules_that_split_off_a_land(certified, tmp_path):
    rules = [("0.A2", "22|A2", 0), ("1A", "2A", 1), ("AC2|CB2", "B2|A2", 1)]
    claim = Claim("0*4", start_outcomes(4, "misere")[-1])
    assert certified(made_up(tmp_path, Setting("sprouts", True, 12, 12), [claim], rules)) == [f"0*4: {claim.outcome}"]


def test_the_command_writes_files_and_pipes(forked, tmp_path, check):
    text, _ = forked.run("certify", SMALL, "-", "--json")
    assert check(text).claims
    (record,) = forked.json("certify", SMALL, "certificate.txt.gz")
    assert (record["bytes"], record["misere"]) == (len(text), False)
    assert gzip.decompress((tmp_path / "certificate.txt.gz").read_bytes()).decode() == text
    assert "--force" in forked.refusal("certify", SMALL, "certificate.txt.gz")
    assert "a certificate of" in forked.run("certify", SMALL, "certificate.txt.gz", "--force")[0]


def test_refusals(forked, tmp_path):
    proof = made_up(tmp_path, Setting("arrows", False), [NOTHING])
    assert "a proof for arrows" in forked.refusal("certify", proof, "-")
    assert "the proof itself" in forked.refusal("certify", proof, proof, "--force")
    assert "not the header of a proof" in forked.refusal("certify", RELEASED / "normal.jsonl.gz", "out")
    (tmp_path / "lands.spr").write_text("[Positions+Nimber]\nAB|AB 1\n")
    assert "no claim to certify" in forked.refusal("certify", "lands.spr", "out")


@pytest.mark.parametrize(
    ("claim", "facts"),
    [
        (Claim("!", "win"), []),
        (Claim("0", "loss"), []),
        (Claim("0", "win"), []),
        (NOTHING, [("1", 0)]),
        (NOTHING, [("1", 2)]),
        (NOTHING, [("0*2", 0)]),
        (NOTHING, [("1", 1), ("22", 0)]),
        (NOTHING, [("1", 1), ("1+1", 1)]),
    ],
)
def test_a_false_proof_fails_as_in_verify_and_leaves_no_file(forked, tmp_path, claim, facts):
    proof = made_up(tmp_path, Setting("sprouts", False), [claim], (), [Statement(text, value=k) for text, k in facts])
    fault = forked.run("certify", proof, "out", status=1)[1].splitlines()[-1]
    assert fault == forked.run("verify", proof, status=1)[1].splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_an_altered_proof_is_not_certified(tmp_path):
    (tmp_path / "altered.jsonl").write_text(SMALL.read_text().replace('"sha256":"', '"sha256":"0'))
    with pytest.raises(jobs.ProofError):
        jobs.certify(tmp_path / "altered.jsonl", tmp_path / "out")


def test_limits(forked, tmp_path):
    endless = made_up(tmp_path, Setting("sprouts", True, 30, 30), [Claim("0*10", "win")])
    assert "stopped before" in forked.run("certify", endless, "out", "--time-limit", 0.3, status=75)[1]
    assert "higher --memory" in forked.run("certify", endless, "out", "--memory", "8M", status=1)[1]
    assert not (tmp_path / "out").exists()


def test_it_streams_and_stops_while_the_pipe_is_full(sprouts):
    process = sprouts.start("certify", RELEASED / "proof-misere.msgpack.gz", "-")
    assert process.stdout.readline() == "sprouts-certificate 1 misere\n"
    process.send_signal(signal.SIGTERM)
    assert process.wait(PATIENCE) == 75
    assert "\nend " not in process.stdout.read()


def test_it_loads_neither_the_solver_nor_ray(tmp_path):
    script = "import sys; from sprouts import jobs; jobs.certify(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, SMALL, tmp_path / "out"], text=True).split()
    assert "sprouts.solver_core._certifier" in loaded
    assert not {"sprouts.solver_core._core", "sprouts.solver_core._prover", "lmdb", "ray"} & set(loaded)


@pytest.mark.exhaustive
@pytest.mark.parametrize("proof", listed_proofs(), ids=lambda proof: proof.name)
def test_the_small_checker_accepts_the_library(sprouts, small_checker, proof):
    process = sprouts.start("certify", proof.file, "-", stderr=subprocess.DEVNULL)
    printed = subprocess.check_output([small_checker], stdin=process.stdout, text=True)
    claims = [each for each in pack.read(InputFile(Path(proof.file), "pack")) if isinstance(each, ProofClaim)]
    play = "misere" if proof.misere else "normal"
    wanted = [f"proved: {play} play, position {each.claim.removesuffix('!')}: {each.outcome}" for each in claims]
    assert printed.splitlines() == wanted and len(wanted) == len(proof.starts)
    assert process.wait() == 0
