"""Exports of families, csv files that join, and the runs of a merged store."""

import csv

import pytest

from sprouts import jobs
from sprouts.jobs.common.input_file import InputFile
from sprouts.jobs.formats.registry import FORMATS
from sprouts.jobs.reporting.survey import survey
from support import ROOT

SMALL = jobs.Resources(threads=1, memory="128M")


def read(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("misere", [False, True])
def test_a_csv_joins_with_query(db, tmp_path, misere):
    rules = jobs.Rules(misere=misere)
    jobs.solve("1-9", rules, SMALL, db=db)
    jobs.import_facts(ROOT / "tests/data/released/misere.jsonl.gz", db=db)  # It has rows with groups.
    jobs.export(tmp_path / "a.csv", rules, db=db)
    table = read(tmp_path / "a.csv")
    (tmp_path / "positions").write_text("\n".join(row["position"] for row in table))
    for row, result in zip(table, jobs.query(tmp_path / "positions", rules, db=db), strict=True):
        assert (row["position"], int(row["lives"])) == (result.position, jobs.Position(result.position).lives)
        assert row["outcome"] == result.outcome or (not row["outcome"] and not row["value"])
        assert row["value"] in ("", str(result.nimber))
    assert any(row["groups"] for row in table) == misere
    assert jobs.import_facts(tmp_path / "a.csv", db=db)[0].new == 0


def test_a_row_that_contradicts_itself_is_refused(tmp_path, forked):
    (tmp_path / "a.csv").write_text("position,value,outcome,game,play,version\n0*2,0,win,sprouts,normal,1\n")
    assert "does not follow" in forked.refusal("import", "a.csv")


def test_a_family_is_exported_as_it_was_asked(tmp_path, forked):
    family = [f"0*{n}.AB|0*2.AB+0*3" for n in range(4)]
    (tmp_path / "family").write_text("\n".join([*family, family[0], "0*40"]))
    results = jobs.solve(family, resources=SMALL, nimber=True, db=tmp_path / "sprouts.db").results
    assert "left out 1 of" in forked.run("export", "a.csv", "--positions", "family")[1]
    assert [(row["position"], int(row["value"])) for row in read(tmp_path / "a.csv")] == [
        (r.position, r.nimber) for r in results
    ]
    assert forked.json("export", "b.spr", "--positions", "family", "--max-lives", 20)[0]["positions"] == 2
    assert "--proof-of" in forked.refusal("export", "c.jsonl", "--positions", "family", "--proof-of", 3)
    assert "--max-lives" in forked.refusal("export", "c.jsonl", "--max-lives", -1)
    assert "absent" in forked.refusal("export", "c.jsonl", "--positions", "absent")


def test_an_export_keeps_to_a_surface_and_to_few_lives(tmp_path, forked):
    forked.run("solve", 5, "--surface", "-1..1", "--threads", 1)
    assert "SPOTS" in forked.run("export", "all.spr")[1]
    assert "SPOTS" not in forked.run("export", "plane.spr", "--surface", "plane")[1]
    every = (tmp_path / "all.spr").read_text().splitlines()
    assert (tmp_path / "plane.spr").read_text().splitlines() == [line for line in every if "@" not in line] != every
    forked.run("export", "all.csv")
    forked.run("export", "some.csv", "--surface", "torus", "--max-lives", 12)
    fitting = [row for row in read(tmp_path / "all.csv") if "@1" in row["position"] and int(row["lives"]) <= 12]
    assert read(tmp_path / "some.csv") == fitting != []


def test_a_merge_keeps_each_run_once_with_its_costs(db, tmp_path):
    copy, other, stop = tmp_path / "copy", tmp_path / "other", jobs.Flag()
    stop.set()
    jobs.solve("1-8", resources=SMALL, db=db, stop=stop)
    jobs.backup(copy, db=db)
    results = jobs.resume(resources=SMALL, db=copy).results + jobs.solve(11, resources=SMALL, db=other).results
    jobs.solve(99, db=other, stop=stop)
    for _ in range(2):
        jobs.import_facts([copy, other], db=db)
        runs = [(run.run, run.state, run.imported_from) for run in jobs.status(db)]
        assert runs == [(1, "finished", None), (2, "finished", str(other)), (3, "stopped", str(other))]
        assert survey(db).costs[jobs.Rules()] == {int(r.target): r.expansions for r in results if r.expansions}
    assert jobs.resume(db=db).run == 1
    assert not jobs.resume(3, db=db, stop=stop).finished


def rows_in(path):
    """Each position as it is written, with its value."""
    format = path.suffix[1:]
    return [
        (fact.position, fact.value) for fact in FORMATS[format].read(InputFile(path, format)) if hasattr(fact, "value")
    ]


@pytest.mark.parametrize("misere", [False, True])
def test_every_solved_target_has_one_row(db, tmp_path, misere):
    rules = jobs.Rules(misere=misere)
    targets = ["0.AB|0*4.AB", "0*3+0*4", "0*2+0*5+0.2", "1-7", "21!", "0.2", "0*2.A|0.A1a1a@-1", "!"]
    results = jobs.solve(targets, rules, SMALL, nimber=True, db=db).results
    jobs.solve([9], jobs.Rules(misere=not misere), SMALL, db=db)
    for name in ("a.csv", "a.jsonl", "a.msgpack", *["a.spr"] * (not misere)):
        jobs.export(tmp_path / name, rules, db=db)
        is_csv = name == "a.csv"
        rows = (
            [(row["position"], row["value"]) for row in read(tmp_path / name)] if is_csv else rows_in(tmp_path / name)
        )
        for result in results:
            assert [int(value) for position, value in rows if position == result.position] == [result.nimber], result
        assert "0*9" not in dict(rows)
        assert jobs.import_facts(tmp_path / name, db=db)[0].new == 0


def test_a_target_that_only_the_searchs_own_facts_answer_has_a_row(db, tmp_path):
    jobs.solve("1-9", resources=SMALL, db=db)
    children = [child for start in range(3, 9) for child in jobs.Position(start).children()]
    results = [each for each in jobs.query(map(str, children), db=db) if each.outcome == "loss"]
    jobs.solve([each.position for each in results], resources=SMALL, db=db)
    jobs.export(tmp_path / "a.csv", db=db)
    assert {(each.position, "0") for each in results} <= {
        (row["position"], row["value"]) for row in read(tmp_path / "a.csv")
    }


def test_a_record_with_an_at_sign_is_on_the_plane(tmp_path, forked):
    record = "3+ 1(4)1[2] 1(5@2)4"
    (result,) = forked.json("solve", record, "--nimber", "--threads", 1)
    (tmp_path / "records").write_text(f"{record}\n")
    forked.run("export", "a.csv", "--positions", "records", "--surface", "plane")
    assert [(row["position"], int(row["value"])) for row in read(tmp_path / "a.csv")] == [
        (result["position"], result["nimber"])
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.msgpack", "a.spr"])
@pytest.mark.parametrize("misere", [False, True])
def test_every_exported_position_reads_back_as_itself(db, tmp_path, name, misere):
    rules, file = jobs.Rules(misere=misere), tmp_path / name
    jobs.solve(["1-6", "21!", "1!", "1+21!"], rules, SMALL, nimber=True, db=db)
    jobs.export(file, rules, db=db)
    texts = [row["position"] for row in read(file)] if name == "a.csv" else [text for text, _ in rows_in(file)]
    (tmp_path / "positions").write_text("\n".join(texts))
    wanted = [str(jobs.Position(text)) for text in texts]
    assert any(text.removesuffix("!").isdigit() for text in texts)
    for targets in (texts, tmp_path / "positions"):
        assert [str(jobs.Position(result.position)) for result in jobs.query(targets, rules, db=db)] == wanted
