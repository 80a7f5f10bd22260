"""`library` and `library load`, on a small library that is made as the real one is."""

import bz2
import hashlib
import runpy
import shutil
from pathlib import Path

import click
import pytest

from sprouts import jobs
from sprouts.jobs.common import library_index
from sprouts.jobs.proofs.building import Building
from support import ROOT, contents, start_outcomes

ONE = jobs.Resources(threads=1, memory="256M")
MISERE = jobs.Rules(misere=True)


def adder(patch, folder):
    """The script's `add`, for a library and a page in this folder."""
    add = runpy.run_path(str(ROOT / "scripts/bench/results.py"))["add"].callback
    patch.setattr(library_index, "FOLDER", folder)
    patch.setitem(add.__globals__, "PAGE", folder / "results.md")
    return add


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, work = tmp_path_factory.mktemp("library"), tmp_path_factory.mktemp("work")
    header = (library_index.FOLDER / library_index.INDEX).read_text().splitlines(keepends=True)[0]
    (folder / library_index.INDEX).write_text(header)
    shutil.copy(ROOT / "docs/results.md", folder)
    with pytest.MonkeyPatch.context() as patch:
        for name, targets, rules in [("normal-1-17", ["1-15", 17], jobs.Rules()), ("misere-1-3", ["1-3"], MISERE)]:
            jobs.export_proof(work / f"{name}.jsonl", targets, rules, ONE, db=work / "none")
            adder(patch, folder)(work / f"{name}.jsonl", name)
    return folder


@pytest.fixture(autouse=True)
def folder(made, tmp_path_factory, monkeypatch):
    copy = shutil.copytree(made, tmp_path_factory.mktemp("copy") / "library")
    monkeypatch.setattr(library_index, "FOLDER", copy)
    return copy


def rewrite(folder, change, *, with_index):
    path, index = folder / "normal-1-17.pack", folder / library_index.INDEX
    old = path.read_bytes()
    path.write_bytes(new := bz2.compress(change(bz2.decompress(old).decode()).encode()))
    assert new != old
    if with_index:
        index.write_text(index.read_text().replace(hashlib.sha256(old).hexdigest(), hashlib.sha256(new).hexdigest()))


def test_listing_changes_nothing(forked, tmp_path):
    assert "normal-1-17: normal starts 1-15 17; " in forked.run("library")[0]
    listed = [(each["name"], each["misere"], each["starts"][-1], each["loaded"]) for each in forked.json("library")]
    assert listed == [("normal-1-17", False, 17, False), ("misere-1-3", True, 3, False)]
    assert not contents(tmp_path)


def test_after_a_load_the_starts_take_no_search(forked):
    assert [each["loaded"] for each in forked.json("library", "load", "--threads", 2)] == [True, True]
    assert forked.run("library")[0].count("checked and loaded") == 2
    for play, last, options in [("normal", 15, []), ("misere", 3, ["--misere"])]:
        results = forked.json("solve", f"1-{last}", *options)
        assert [result["outcome"] for result in results] == start_outcomes(last, play)
        assert all(bool(result["winning_move"]) == (result["outcome"] == "win") for result in results)
        assert not any(result["expansions"] or result["unchecked_sources"] for result in results)
    assert forked.run("db", "check")


def test_only_what_is_named_is_loaded_and_only_once(db):
    assert [proof.name for proof in jobs.load_library("misere", ONE, db=db)] == ["misere-1-3"]
    assert [proof.loaded for proof in jobs.library(db)] == [False, True]
    before = contents(db)
    assert jobs.load_library(["misere-1-3"], ONE, db=db)[0].loaded
    assert contents(db) == before
    jobs.remove_source(1, db=db)
    assert not any(proof.loaded for proof in jobs.library(db))


def test_an_import_that_was_not_checked_is_not_a_load(folder, db):
    jobs.import_facts([folder / "misere-1-3.pack"], db=db)
    assert not any(proof.loaded for proof in jobs.library(db))


def test_bad_usage_is_refused(forked):
    assert "choose from misere, misere-1-3, normal, normal-1-17" in forked.refusal("library", "load", "normal", "45")
    assert "after `load`" in forked.refusal("library", "--db", "other.db", "load")


def test_a_changed_file_loads_nothing(forked, folder, tmp_path):
    rewrite(folder, lambda text: text + "\n", with_index=False)
    assert "normal-1-17.pack has been changed" in forked.run("library", "load", status=1)[1]
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    "forge",
    [
        lambda text: text.replace('"0*14","outcome":"loss"', '"0*14","outcome":"win"'),
        lambda text: text.replace('{"claim"', '{"claim":"0*16","outcome":"loss"}\n{"claim"', 1),
        lambda text: text.replace('{"claim"', '{"claim":"0*5","outcome":"win","winning_move":"0*60"}\n{"claim"', 1),
        lambda text: text + "\n".join(text.split("\n")[:2]) + "\n0 0*60.1 3\n",
        lambda text: "".join(text.splitlines(keepends=True)[:-40]),
    ],
)
def test_a_forged_file_and_index_load_nothing(folder, db, forge):
    rewrite(folder, forge, with_index=True)
    with pytest.raises((jobs.ProofError, jobs.ConflictError)):
        jobs.load_library("normal", ONE, db=db)
    assert not db.exists()


def test_the_index_gives_no_result(folder, db):
    index = folder / library_index.INDEX
    index.write_text(index.read_text().replace("\t1 2 3\t", "\t1 2 3 30\t"))
    jobs.load_library("misere", ONE, db=db)
    assert jobs.query([30], MISERE, db=db)[0].outcome == "unknown"


def test_a_stopped_load_goes_on(forked, db):
    assert "give the same command again" in forked.run("library", "load", "--time-limit", 0.001, status=75)[1]
    stop = jobs.Flag()
    with pytest.raises(jobs.StoppedError):
        jobs.load_library((), ONE, db=db, stop=stop, on_loaded=lambda _: stop.set())
    assert [proof.loaded for proof in jobs.library(db)] == [True, False]
    forked.run("library", "load")
    assert [(source.verified, source.complete) for source in jobs.sources(db)] == [(True, True)] * 2


def test_a_start_that_the_store_lacks_is_mentioned_in_one_line(forked):
    def notes(*arguments):
        return [line for line in forked.run(*arguments)[1].splitlines() if "library" in line]

    note = "sprouts: the library has a proof of {}: `sprouts library load {}` stores it"
    assert notes("query", "14-18", "0*3") == [note.format("3 14-15 17", "normal-1-17")]
    assert notes("solve", "1-4", "--misere") == [note.format("1-3", "misere-1-3")]
    assert notes("solve", 5) == [note.format(5, "normal-1-17")]
    for others in [[5], [16], [6, "--surface", "torus"], [6, "--game", "arrows"], ["0*6.1"]]:
        assert not notes("query", *others)


def test_a_proof_on_a_surface_is_mentioned_and_loaded_apart_from_the_plane(folder, forked, tmp_path, db, monkeypatch):
    klein = jobs.Rules(surface="klein")
    jobs.export_proof(tmp_path / "klein.pack", ["1-6"], klein, ONE, db=db)
    adder(monkeypatch, folder)(tmp_path / "klein.pack", "normal-klein-1-6")
    assert "normal starts 1-6 on surface -2; " in forked.run("library")[0]
    assert [proof.name for proof in jobs.load_library("normal", ONE, db=db)] == ["normal-1-17"]
    assert "library load normal-klein-1-6`" in forked.run("query", 6, "--surface", "klein")[1]
    assert [proof.surface for proof in jobs.load_library("surfaces", ONE, db=db)] == [-2]
    assert [result.outcome[0] for result in jobs.query("1-6", klein, db=db)] == list("lwwwll")


def test_a_larger_proof_leans_on_the_library(db, tmp_path, monkeypatch):
    spent, run = [], Building.run

    def counting(self, *arguments):
        run(self, *arguments)
        spent.append(self.expansions)

    monkeypatch.setattr(Building, "run", counting)
    monkeypatch.setattr("sprouts.jobs.proofs.building.FRESH_BUDGET", 1)
    jobs.export_proof(tmp_path / "alone.pack", [15, 16], resources=ONE, db=db)
    jobs.load_library("normal", ONE, db=db)
    proved = jobs.export_proof(tmp_path / "leaning.pack", [15, 16], resources=ONE, db=db)
    assert [claim.outcome for claim in proved.claims] == start_outcomes(16)[14:]
    assert spent[1] < spent[0] / 3


def test_only_a_true_proof_of_starts_is_added_and_only_under_a_new_name(folder, tmp_path, db, monkeypatch):
    add, before = adder(monkeypatch, folder), contents(folder)
    assert "| [misere-1-3](" in (folder / "results.md").read_text("utf-8")
    jobs.export_proof(tmp_path / "mixed.pack", ["0*2@1", 2], resources=ONE, db=db)
    jobs.export_proof(tmp_path / "middle.pack", ["0.1a1a"], resources=ONE, db=db)
    true = Path(jobs.library()[1].file)
    for proof, name, cause in [
        (true, "misere-1-3", "a new name"),
        (true, "../misere-3", "a new name"),
        (true, "normal-3", "not for normal play"),
        (tmp_path / "mixed.pack", "normal-2", "several surfaces"),
        (tmp_path / "middle.pack", "normal-2", "for the starts of Sprouts"),
    ]:
        with pytest.raises(click.ClickException, match=cause):
            add(proof, name)
    (tmp_path / "false.pack").write_bytes(bz2.compress(bz2.decompress(true.read_bytes()).replace(b"loss", b"win")))
    with pytest.raises(jobs.ProofError):
        add(tmp_path / "false.pack", "misere-3")
    assert contents(folder) == before
