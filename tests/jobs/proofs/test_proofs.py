"""`export --proof-of` and `verify`, as users meet them."""

import gzip
import json

import pytest

from sprouts import jobs
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.proofs.prove import check_values
from sprouts.solver_core._checker import Statement
from sprouts.solver_core.spelling import in_glop_2
from support import ROOT, rows, start_outcomes

NORMAL = jobs.Rules()
ONE_THREAD = jobs.Resources(threads=1, memory=512 << 20)


@pytest.fixture
def prove(tmp_path, db):
    def prove(name, targets, rules=NORMAL, **options):
        written = jobs.export_proof(tmp_path / name, targets, rules, ONE_THREAD, db=db, **options)
        checked = jobs.verify(tmp_path / name, jobs.Resources(threads=2))
        assert checked.positions == written.positions
        return checked

    return prove


def test_a_solved_result_exports_and_verifies(sprouts, db):
    sprouts.run("solve", 9)
    before = (db / "data.mdb").read_bytes()
    (written,) = sprouts.json("export", "proof.jsonl", "--proof-of", 9)
    assert (db / "data.mdb").read_bytes() == before
    (claim,) = written["claims"]
    move = claim.pop("winning_move")
    assert claim == {"position": "0*9", "outcome": "win", "nimber": None}
    assert jobs.Position(move).canonical in [child.canonical for child in jobs.Position("0*9").children()]
    assert jobs.solve([move], db=db).results[0].outcome == "loss"
    claim["winning_move"] = move
    assert sprouts.json("verify", "proof.jsonl", "--db", "absent") == [written]
    assert f"0*9: win\n    winning move: to {move}" in sprouts.run("verify", "proof.jsonl")[0]
    assert "--force" in sprouts.refusal("export", "proof.jsonl", "--proof-of", 3)


@pytest.mark.parametrize(("last", "play"), [(11, "normal"), (8, "misere")])
def test_proofs_of_starts_have_the_published_outcomes(prove, last, play):
    proved = prove("proof.msgpack.gz", [f"1-{last}"], jobs.Rules(misere=play == "misere"))
    assert [claim.outcome for claim in proved.claims] == start_outcomes(last, play)


def test_a_full_store_does_not_swell_a_proof(prove, db):
    alone = prove("alone.msgpack", [11]).positions
    jobs.solve(["1-14"], NORMAL, ONE_THREAD, db=db)
    assert prove("after.msgpack", [11]).positions == alone


@pytest.mark.parametrize("surface", [1, 2, -1, -2, -3])
def test_proofs_on_surfaces_have_glops_values(prove, surface):
    known = [
        row
        for row in rows("surfaces.tsv")
        if int(row["surface"]) == surface and int(row["n"]) <= (4 if abs(surface) == 1 else 3)
    ]
    starts = [int(row["n"]) for row in known]
    normal = prove("normal.jsonl", starts, jobs.Rules(surface=surface), nimber=True)
    misere = prove("misere.jsonl", starts, jobs.Rules(surface=surface, misere=True))
    assert [claim.nimber for claim in normal.claims] == [int(row["nimber"]) for row in known]
    assert [claim.outcome for claim in misere.claims] == [row["misere"] for row in known]


def test_proofs_of_variants_have_the_known_values(prove):
    for row in rows("variants.tsv"):
        if row["game"] != "choice":
            start, crossbars = [int(row["n"])], int(row["crossbars"]) if row["crossbars"] else None
            normal, misere = (jobs.Rules(row["game"], play, int(row["surface"]), crossbars) for play in (False, True))
            assert prove("p.jsonl", start, normal, nimber=True, overwrite=True).claims[0].nimber == int(row["nimber"])
            assert prove("p.jsonl", start, misere, overwrite=True).claims[0].outcome == row["misere"]


@pytest.mark.parametrize(
    ("table", "column"), [("plane_positions.tsv", "nimber"), ("misere_positions.tsv", "misere_nimber")]
)
def test_proofs_of_positions_and_sums_have_the_peers_values(prove, table, column):
    known = [row for row in rows(table) if row[column]][::40]
    targets, rules = [row["position"] + "!" for row in known], jobs.Rules(misere=column != "nimber")
    values = [int(row[column]) for row in known]
    assert [claim.nimber for claim in prove("values.jsonl", targets, rules, nimber=True).claims] == values
    assert [claim.outcome == "win" for claim in prove("p.jsonl", targets, rules).claims] == list(map(bool, values))


@pytest.mark.parametrize(("misere", "start"), [(False, 7), (True, 4)])
def test_a_spr_proof_needs_no_hints(prove, misere, start):
    assert jobs.Claim(f"0*{start}", "loss", 0) in prove("proof.spr", [start], jobs.Rules(misere=misere)).claims


def test_glop_1s_notation_is_read_wherever_a_proof_is_checked(tmp_path, db):
    file = tmp_path / "old.spr"
    file.write_text("[Positions+Nimber]\nAB.}AB.}]! 1\n0.}]! 0\n")
    assert jobs.verify(file, expect={"0.}]1.}]!": "win"}).claims == [jobs.Claim("0+1", "win")]
    assert jobs.import_facts([file], verify=True, db=db)[0].verified
    assert in_glop_2("0.}]0.0.{-1}]0.AB.}1AB.}]!") == "0+0.0@-1+0.AB|1AB!"


@pytest.mark.parametrize("name", ["proof.spr", "proof.jsonl"])
def test_a_file_reads_the_same_however_it_is_saved(prove, tmp_path, name):
    clean, path = prove(name, [6]), tmp_path / name
    text = path.read_text()
    spaced = text.replace(" ", "\t").replace(",", ", ")
    for variant in ("\ufeff" + text.replace("\n", "\r\n"), spaced.replace("\n", " \n\n").rstrip()):
        path.write_bytes(variant.encode())
        assert jobs.verify(path) == clean
    path.write_bytes(f"\ufeff{text}\ufeff{text}".encode())
    assert jobs.verify(path).claims == 2 * clean.claims


@pytest.mark.parametrize("name", ["proof.jsonl", "proof.msgpack", "proof.jsonl.gz"])
def test_a_file_that_is_cut_off_fails(prove, tmp_path, name):
    prove(name, [6])
    path = tmp_path / name
    whole = path.read_bytes()
    for size in (*range(len(whole) // 2, len(whole) - 1, 37), 99 if ".gz" in name else whole.rindex(b"end") - 2):
        path.write_bytes(whole[:size])
        with pytest.raises(jobs.ProofError, match="cut off"):
            jobs.verify(path)


@pytest.mark.parametrize("misere", [False, True])
def test_proofs_with_different_rewrites_concatenate(prove, tmp_path, misere):
    rules = jobs.Rules(misere=misere)
    claims = [claim for start in (8, 6, 7) for claim in prove(f"{start}.jsonl", [start], rules).claims]
    texts = [(tmp_path / f"{start}.jsonl").read_text() for start in (8, 6, 7)]
    assert len({text.count('"rewrite"') for text in texts}) > 1
    (tmp_path / "all.jsonl").write_text("".join(texts))
    assert jobs.verify(tmp_path / "all.jsonl").claims == claims


def test_the_manuals_proof_verifies(tmp_path):
    manual = (ROOT / "docs/proofs.md").read_text("utf-8")
    (tmp_path / "proof.jsonl").write_text(manual.partition("```json")[2].partition("```")[0])
    assert jobs.verify(tmp_path / "proof.jsonl").claims == [jobs.Claim("0*3", "win")]


def test_a_false_fact_is_named_and_an_idle_change_is_noticed(sprouts, prove, tmp_path):
    prove("proof.jsonl", [6])
    path = tmp_path / "proof.jsonl"
    lines = path.read_text().splitlines()
    at = next(at for at, line in enumerate(lines) if '"position"' in line)
    before, first, rest = lines[:at], json.loads(lines[at]), lines[at + 1 :]
    path.write_text("\n".join([*before, json.dumps(first | {"value": first["value"] + 1}), *rest]))
    out, err = sprouts.run("verify", path.name, status=1)
    assert not out
    assert f"proof.jsonl, line {at + 1}: not proved that {first['position']} has the value" in err
    path.write_text("\n".join([*before, json.dumps(first | {"hints": [7]}), *rest]))
    with pytest.raises(jobs.ProofError, match="checksum"):
        jobs.verify(path)


HEADER = '{"format":"sprouts-proof","version":1,"game":"sprouts","misere":false,"tree_size":0,"sum_depth":0}\n'
CLAIM_AND_END = '{"claim": "!", "outcome": "loss"}\n{"end": 3}'


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("p.spr", "", "is empty"),
        ("p.jsonl", "", "is empty"),
        ("p.spr", "0 0\n", "line 1: expected the header"),
        ("p.spr", "[Positions+Nimber]\n0 0\n0*2\n", "line 3: expected a position, a space and its nimber"),
        ("p.spr", "[Positions+Nimber]\n\n0*2.A 1\n", "line 3: column 6 of the position: a letter shows once"),
        ("p.spr", "[Positions+Nimber]\n0 5000\n", "line 2: .* 5000"),
        ("p.spr", "[Positions+Nimber]\n0 0\n[WinLoss_Misere:Losing_Position]\n1\n", "line 3: .* other rules"),
        ("p.spr", "[Misere_Complex:Losing_Position+Rcts]\n", "line 1: .* GLOP's files of game trees"),
        ("p.jsonl", '{"position": "0"}\n', "line 1: .* this is not the header of a proof"),
        ("p.jsonl", HEADER.replace(":1,", ":3,"), "line 1: the proof has version 3"),
        ("p.jsonl", HEADER + "0 0\n", "line 2: not JSON"),
        ("p.jsonl", HEADER + '{"position": 0, "value": 0}\n', "line 2: the position must be text"),
        ("p.jsonl", HEADER + '{"claim": "0", "outcome": "draw"}\n', "line 2: .* win or loss"),
        ("p.jsonl", HEADER + '{"rewrite": "1A", "heap": 1}\n', "line 2: .* missing required field `to`"),
        ("p.jsonl", HEADER + '{"rewrite": "1A", "to": "2B", "heap": 1}\n' + CLAIM_AND_END, "line 2: .* shows once"),
        ("p.jsonl", HEADER + '{"end": 1}', "has no claims"),
        ("p.spr", "[Positions+Nimber]\n", "proves nothing"),
        ("p.jsonl", HEADER.replace("{", '{"surface":1,'), "line 1: .* unknown field `surface`"),
        ("p.jsonl", HEADER + '{"claim":"0","outcome":"loss","surface":1}', "line 2: .* unknown field `surface`"),
        ("p.jsonl", HEADER + '{"position":"0","value":0,"surface":1}', "line 2: .* unknown field `surface`"),
        ("p.jsonl", HEADER + '{"position":"0","value":0,"hints":[-1]}', "line 2: the hints .* out of range"),
        ("p.jsonl", HEADER.replace('"sum_depth":0', '"sum_depth":33'), "line 1: the sum_depth 33 is out of range"),
        ("p.msgpack", HEADER, "record 1: this is not a record"),
        ("p.jsonl.gz", HEADER, "not gzip"),
        ("p.csv", "", ".jsonl, .msgpack, .pack or .spr"),
    ],
)
def test_malformed_files_get_a_place_and_a_cause(tmp_path, name, content, reason):
    (tmp_path / name).write_text(content)
    with pytest.raises(jobs.InputError, match=reason):
        jobs.verify(tmp_path / name)


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("p.spr --proof-of 2 --game arrows", ".jsonl, .msgpack or .pack"),
        ("p.jsonl --proof-of 1 --game choice", "no proofs for choice"),
    ],
)
def test_refused_proofs(sprouts, args, reason):
    assert reason in sprouts.refusal("export", *args.split())


def test_a_long_check_reports_progress_and_stops(tmp_path):
    # A claim that takes growing the tree of a large land, which never ends in practice.
    header = HEADER.replace("false", "true").replace(":0", ":32")
    path, stop = tmp_path / "long.jsonl.gz", jobs.Flag()
    path.write_bytes(gzip.compress(f'{header}{{"claim":"0*10","outcome":"win"}}\n{{"end":2}}'.encode()))
    with pytest.raises(jobs.StoppedError):
        jobs.verify(path, stop=stop, on_progress=lambda now: now.state == "checking" and stop.set())
    with pytest.raises(jobs.LimitError, match="--memory"):
        jobs.verify(path, jobs.Resources(memory=8 << 20))


def test_reading_stops_at_the_memory_bound(tmp_path):
    path = tmp_path / "long.spr"
    path.write_text("[Positions+Nimber]\n" + "0 0\n" * 30_000 + "never reached\n")
    with pytest.raises(jobs.LimitError, match="--memory"):
        jobs.verify(path, jobs.Resources(memory=8 << 20))


def test_a_list_of_values_is_checked_even_if_it_is_no_proof():
    values = [Statement(row["position"], value=int(row["nimber"])) for row in rows("plane_positions.tsv")[::60]]
    rules, watch = jobs.Rules(), Watch(ONE_THREAD)
    assert check_values([Statement("0*5", value=0, denied=True), *values], rules, watch) is None
    assert check_values([*values, Statement("0*5", value=1, denied=True)], rules, watch).place == len(values)
    assert check_values([*values[:3], Statement("0*6", value=2), *values[3:]], rules, watch).place == 3
    assert check_values([Statement("0", value=1, denied=True), Statement("1a")], rules, watch).place == 1
