"""`import`: re-keying, counts, conflicts, sources and `--verify`."""

import resource
from pathlib import Path

import pytest

from sprouts import jobs
from sprouts.cluster.store import Store
from sprouts.jobs.exchange import incoming_facts
from support import json_lines, rows

SMALL = jobs.Resources(threads=1, memory=256 << 20)
NORMAL, MISERE = jobs.Rules(), jobs.Rules(misere=True)
NIMBERS, LOSSES = "[Positions+Nimber]", "[WinLoss_Misere:Losing_Position]"


def nimbers_in(db, *positions, rules=NORMAL):
    return [result.nimber for result in jobs.query([f"{text}!" for text in positions], rules, db=db)]


def test_outside_nimbers_are_found_under_their_own_spelling(write, db):
    table = rows("plane_positions.tsv")[::4] + rows("surface_positions.tsv")[::4]
    nimbers = {row["position"]: int(row["nimber"]) for row in table if row["nimber"]}
    (counts,) = jobs.import_facts([write("a.spr", NIMBERS, *(f"{p} {n}" for p, n in nimbers.items()))], db=db)
    assert (counts.new + counts.known, counts.unused) == (len(nimbers), 0)
    assert nimbers_in(db, *nimbers) == list(nimbers.values())


def test_misere_losses_stay_out_of_normal_play(write, db):
    losses = [row["position"] for row in rows("misere_positions.tsv") if row["misere"] == "loss"][:30]
    file = write("a.spr", LOSSES, *losses)
    with pytest.raises(jobs.InputError, match="misère"):
        jobs.import_facts([file], jobs.Rules(), db=db)
    jobs.import_facts([file], db=db)
    assert nimbers_in(db, *losses, rules=MISERE) == [0] * len(losses)
    assert jobs.export(file, db=db, overwrite=True) == 0


def test_a_sum_gives_the_nimber_of_its_last_unknown_land(write, db):
    """0*3 is found by search, the rest in the file, and equal lands cancel."""
    lines = ["0*40+0*41 6", "0*41 2", "0*3+0*42 3", "0*50+0*43+0*50 5"]
    jobs.import_facts([write("a.spr", NIMBERS, *lines)], db=db)
    assert nimbers_in(db, "0*40", "0*3", "0*42", "0*43") == [4, 1, 2, 5]


def test_a_sum_of_large_unknown_lands_is_reported(write, db, caplog, monkeypatch):
    monkeypatch.setattr(incoming_facts, "PART_EXPANSIONS", 10)
    (counts,) = jobs.import_facts([write("a.spr", NIMBERS, "0*20+0*21 1")], db=db)
    assert (counts.new, counts.unused) == (0, 1)
    assert "a.spr, line 2" in caplog.text


def test_counts_and_sources(sprouts, write, tmp_path, db):
    jobs.solve([2], resources=SMALL, db=db)
    write("a.spr", NIMBERS, "0*2 0", "0*9 1", "0.0.0.0.0.0.0.0.0 1")
    write("b.spr", NIMBERS, "0*9 1", "0*10 1")
    counts = sprouts.json("import", "a.spr", "b.spr")
    assert [(each["source"], each["new"], each["known"]) for each in counts] == [(1, 1, 2), (2, 1, 1)]
    assert "0 new, 2 known, 0 conflicting" in sprouts.run("import", "b.spr")[0]
    listed = [(Path(each["name"]).name, each["facts"], each["verified"]) for each in sprouts.json("sources")]
    assert listed == [("a.spr", 1, False), ("b.spr", 1, False)]
    sprouts.run("export", "c.spr", "--source", 2)
    assert (tmp_path / "c.spr").read_text().split("\n")[1:] == ["0*10 1", ""]


def test_a_conflict_with_the_store_names_both_sides_and_changes_no_byte(sprouts, write, db):
    jobs.import_facts([write("first.spr", NIMBERS, "0*3 1")], db=db)
    before = (db / "data.mdb").read_bytes()
    write("second.spr", NIMBERS, "0*4 1", "0*3 2")
    out, err = sprouts.run("import", "second.spr", "--json", status=1)
    assert "second.spr, line 3 says that 0*3 has nimber 2, but the store" in err
    assert "first.spr) says that 0*3 has nimber 1" in err
    assert [(each["new"], each["conflicting"], each["source"]) for each in json_lines(out)] == [(1, 1, None)]
    assert (db / "data.mdb").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("b.spr", [NIMBERS, "0.0.0 0"], r"b.spr, line 2 says that 0.0.0 has nimber 0.*a.spr, line 2"),
        ("b.spr", [NIMBERS, "0*3+0*4 3"], r"b.spr, line 2 says that 0\*3\+0\*4 has nimber 3.*a.spr, line 3"),
        ("b.spr", [NIMBERS, "0*9+0*9 1"], r"by the rules its value is 0"),
        ("b.csv", ["position,outcome,game,play,version", "0*2,win,sprouts,normal,1"], r"not have nimber 0.*line 4"),
    ],
)
def test_conflicts_within_the_files(write, db, name, lines, message):
    files = [write("a.spr", NIMBERS, "0*3 1", "0*4 1", "0*2 0"), write(name, *lines)]
    with pytest.raises(jobs.ConflictError, match=message):
        jobs.import_facts(files, db=db)
    assert not db.exists()


def test_a_fact_written_by_another_after_the_comparison_still_conflicts(write, db, monkeypatch):
    jobs.import_facts([write("a.spr", NIMBERS, "0*2 0")], db=db)

    def meanwhile(*_, **__):
        jobs.import_facts([write("b.spr", NIMBERS, "0*40 2")], db=db)

    monkeypatch.setattr("sprouts.jobs.exchange.verifying.Verifier.check_list", meanwhile)
    with pytest.raises(jobs.ConflictError, match=r"b\.spr"):
        jobs.import_facts([write("c.spr", NIMBERS, "0*3 1", "0*40 1")], db=db, verify=True)
    assert nimbers_in(db, "0*3") == [None]


def test_a_stopped_import_is_finished_by_running_it_again(write, db, monkeypatch):
    file, stop, write_facts = write("a.spr", NIMBERS, "0*3 1"), jobs.Flag(), incoming_facts.IncomingFacts.write
    with monkeypatch.context() as patch:
        patch.setattr(incoming_facts.IncomingFacts, "write", lambda *args: (stop.set(), write_facts(*args)))
        assert jobs.import_facts([file], db=db, stop=stop) is None
    assert [source.complete for source in jobs.sources(db)] == [False]
    jobs.import_facts([file], db=db)
    assert [(source.complete, source.facts) for source in jobs.sources(db)] == [(True, 1)]
    assert nimbers_in(db, "0*3") == [1]


def test_a_store_is_refused_as_its_own_source_and_while_it_is_written(sprouts, write, db):
    write("a.spr", NIMBERS, "0*3 1")
    with Store(db, write=True):
        assert "being written" in sprouts.run("import", "a.spr", status=1)[1]
    assert "another --db" in sprouts.refusal("import", "sprouts.db")


@pytest.mark.parametrize("rules", [jobs.Rules(), MISERE])
def test_verify_proves_a_whole_export_and_a_store(tmp_path, db, rules):
    jobs.solve([7], rules, SMALL, db=tmp_path / "sent")
    jobs.export(tmp_path / "a.csv", rules, db=tmp_path / "sent")
    file, store = jobs.import_facts([tmp_path / "a.csv", tmp_path / "sent"], None, SMALL, db=db, verify=True)
    assert file.new == store.known > 3
    assert [source.verified for source in jobs.sources(db)] == [True, True]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.spr", [NIMBERS, "0*2 0", "0*4 0"]),
        ("a.spr", [LOSSES, "0*3", "0*5"]),
        ("a.csv", ["position,ruled_out,game,play,version", "0*3,[0],sprouts,normal,1", "0*4,[0 1],sprouts,normal,1"]),
    ],
)
def test_verify_names_a_false_fact_and_imports_nothing(write, db, name, lines):
    with pytest.raises(jobs.ProofError, match=f"{name}, line 3: it is false"):
        jobs.import_facts([write(name, *lines)], None, SMALL, db=db, verify=True)
    assert not db.exists()


@pytest.mark.parametrize(("name", "rules"), [("p.jsonl", jobs.Rules()), ("p.msgpack", MISERE), ("p.spr", jobs.Rules())])
def test_a_proof_imports_with_its_claim(tmp_path, db, name, rules):
    jobs.export_proof(tmp_path / name, [7], rules, SMALL, db=tmp_path / "none")
    jobs.import_facts([tmp_path / name], None, SMALL, db=db, verify=True)
    assert jobs.query([7], rules, db=db)[0].outcome == "loss"


def test_a_disk_that_cannot_take_the_sort_is_named(write, db):
    file, limits = write("a.spr", NIMBERS, *["0*3 1"] * 1_000), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(jobs.StoreError, match=f"on the disk of {db}: File too large"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, limits[1]))
            jobs.import_facts(file, db=db)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not db.exists()
