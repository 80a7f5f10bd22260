"""Proofs out of what runs have kept, and exports that are stopped, killed or shared out."""

import re
import tarfile
import time
from graphlib import TopologicalSorter
from random import Random

import pytest

from sprouts import jobs
from sprouts.cluster.common.protocol import decode, encode
from sprouts.cluster.coordinator.events import Joined, Lost, Reported
from sprouts.cluster.store import FactTable, Feed, Store, throttle
from sprouts.cluster.workers.worker import Worker
from sprouts.jobs.common import watch
from sprouts.jobs.proofs import building, journal, prove, shared_check
from sprouts.solver_core import sort_out
from support import ROOT, start_outcomes

ONE_THREAD = jobs.Resources(threads=1, memory=256 << 20)


@pytest.fixture
def export(tmp_path, db, monkeypatch):
    """Gives what the export returns, and the expansions that it made."""
    made, run = [], building.Building.run
    monkeypatch.setattr(building.Building, "run", lambda self, *given: (made.append(self), run(self, *given)))
    monkeypatch.setattr(building, "FRESH_BUDGET", 0)

    def export(targets, rules=jobs.Rules(), name="proof.msgpack", resources=ONE_THREAD, **options):  # noqa: B008
        proved = jobs.export_proof(tmp_path / name, targets, rules, resources, db=db, overwrite=True, **options)
        if proved:
            assert jobs.verify(tmp_path / name, ONE_THREAD) == proved
        return proved, made[-1].expansions

    return export


@pytest.mark.parametrize(("spots", "misere"), [(14, False), (11, True)])
def test_a_run_keeps_its_proof_even_if_it_stores_few_facts(export, db, tmp_path, monkeypatch, spots, misere):
    monkeypatch.setattr(throttle.Throttle, "select", lambda *_: [])
    rules = jobs.Rules(misere=misere)
    (solved,) = jobs.solve([spots], rules, ONE_THREAD, db=tmp_path / "first").results
    jobs.backup(db, db=tmp_path / "first")
    proved, expansions = export([spots], rules)
    assert proved.claims[0].outcome == solved.outcome
    # In misère play, each solver must grow its own trees.
    assert expansions < solved.expansions / (1.5 if misere else 4)


def test_kept_proofs_come_once_with_an_imported_store_and_go_with_it(export, db, tmp_path):
    def batches():
        with Store(db) as store:
            table = FactTable(store, "sprouts", False)
            feed = Feed(table, 1 << 30, skip_new=False)
            feed.aim(100)
            assert not sort_out(feed.next_batch())[0], "a search must not get them"
            return [batch.facts for batch in table.given]

    (solved,) = jobs.solve([14], resources=ONE_THREAD, db=tmp_path / "first").results
    jobs.import_facts([tmp_path / "first"], db=db)
    first = batches()
    assert export([14])[1] < solved.expansions / 4
    jobs.import_facts([tmp_path / "first"], db=db)
    assert batches() == first != []
    jobs.remove_source(1, db=db)
    assert batches() == []


@pytest.mark.parametrize("budget", [0, 30])
@pytest.mark.parametrize(
    ("last", "play", "name"), [(9, "normal", "p.spr"), (11, "normal", "p.jsonl"), (8, "misere", "p.jsonl")]
)
def test_indexed_facts_answer_what_the_search_gives_up(export, db, monkeypatch, budget, last, play, name):
    rules = jobs.Rules(misere=play == "misere")
    jobs.solve([f"1-{last}"], rules, ONE_THREAD, db=db)
    with Store(db, write=True) as store:
        FactTable(store, "sprouts", rules.misere).proofs.remove_since(0)
    monkeypatch.setattr(building, "UNAIDED_BUDGET", budget)
    fed, next_batch = [], building.Feed.next_batch
    monkeypatch.setattr(building.Feed, "next_batch", lambda feed: (fed.append(next_batch(feed)), fed[-1])[1])
    proved = jobs.export_proof(db.parent / name, [last], rules, ONE_THREAD, db=db)
    assert proved.claims[0].outcome == start_outcomes(last, play)[-1]
    assert any(fed)


def test_a_released_store_exports_and_then_takes_kept_proofs(export, db, tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/data/released/store.tar.gz") as archive:
        db.mkdir()
        member = next(member for member in archive if member.name.endswith("data.mdb"))
        (db / "data.mdb").write_bytes(before := archive.extractfile(member).read())
    monkeypatch.setattr(building, "UNAIDED_BUDGET", 30)
    assert export([9])[0].claims[0].outcome == "win"
    assert (db / "data.mdb").read_bytes() == before
    assert jobs.solve(["0*9.1.12"], resources=ONE_THREAD, db=db).results[0].expansions
    with Store(db) as store:
        assert FactTable(store, "sprouts", False).proofs
    jobs.check_store(db=db)
    assert export(["0*9.1.12"])[0].claims[0].outcome == jobs.query(["0*9.1.12"], db=db)[0].outcome


@pytest.mark.parametrize("misere", [False, True])
def test_an_export_that_is_stopped_and_torn_again_and_again_ends_valid(export, tmp_path, monkeypatch, misere):
    monkeypatch.setattr(watch, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(building, "ENTRIES_PER_THREAD", 2)
    monkeypatch.setattr(prove, "TREE_SIZE", 7)
    rng, rules, work = Random(0), jobs.Rules(misere=misere), tmp_path / "proof.msgpack.unfinished"
    starts = []
    for _ in range(10):
        stop, steps = jobs.Flag(), []

        def stop_soon(now, stop=stop, steps=steps):
            steps += [now.done] if now.state == "building" else []
            if steps and steps[-1] >= steps[0] + 4:
                stop.set()

        assert export([9 if misere else 12], rules, stop=stop, on_progress=stop_soon)[0] is None
        starts.append(steps[0])
        work.write_bytes(work.read_bytes()[: -rng.randrange(1, 20)] + rng.choice([b"", bytes(50), rng.randbytes(50)]))
    assert starts == sorted(set(starts))
    assert export([9 if misere else 12], rules)[0].claims[0].outcome == "loss"
    assert not work.exists()


def test_a_stopped_export_exits_75_and_keeps_its_searches(sprouts, tmp_path):
    arguments = ("export", "p.jsonl", "--proof-of", 45, "--threads", 1, "--time-limit", 1)
    assert "the same command again" in sprouts.run(*arguments, status=75)[1]
    first = (tmp_path / "p.jsonl.unfinished").read_bytes()
    sprouts.run(*arguments, status=75)
    assert (tmp_path / "p.jsonl.unfinished").read_bytes().startswith(first)
    # Another job's journal is of no use.
    assert sprouts.json("export", "p.jsonl", "--proof-of", 4)[0]["claims"][0]["position"] == "0*4"
    assert [path.name for path in tmp_path.glob("p.*")] == ["p.jsonl"]


def test_a_journal_takes_the_place_of_no_other_file(export, tmp_path):
    work = tmp_path / "proof.msgpack.unfinished"
    work.write_text("notes")
    with pytest.raises(jobs.InputError, match="in the way"):
        export([3])
    assert work.read_text() == "notes"
    work.unlink()
    with journal.open_journal(work, b"", ()), pytest.raises(jobs.InputError, match="another process"):
        export([3])


class UnreliablePool:
    """Real workers, which answer in any order. Some die, and some are given up for late and then answer after all."""

    def __init__(self, setup, rng):
        self.setup, self.rng, self.workers, self.replies = setup, rng, [], []
        self.events = [self.join(Worker()) for _ in range(3)]

    def join(self, worker):
        self.workers.append(worker)
        return Joined(len(self.workers) - 1, getattr(worker, "_hello", None) or worker.set_up(self.setup))

    def send(self, number, lease):
        self.replies.append((number, decode(self.workers[number].serve(encode(lease)).reply)))

    def poll(self, _):
        if self.events:
            return [self.events.pop()]
        number, report = self.replies.pop(self.rng.randrange(len(self.replies)))
        if (luck := self.rng.random()) > 0.1:
            return [Reported(number, report)]
        if luck > 0.03:
            joined = self.join(self.workers[number])
            self.events += [Reported(joined.worker, report), joined]
            return [Lost(number)]
        return [Lost(number), self.join(Worker())]

    def close(self):
        pass


@pytest.mark.parametrize("seed", range(3))
def test_workers_that_die_or_come_late_still_build_a_valid_proof(export, monkeypatch, seed):
    monkeypatch.setattr(building, "open_pool", lambda setup, *_: UnreliablePool(setup, Random(seed)))
    monkeypatch.setattr(building, "ENTRIES_PER_THREAD", 2)
    proved, _ = export(["1-11"], resources=jobs.Resources(threads=2, memory=64 << 20))
    assert [claim.outcome for claim in proved.claims] == start_outcomes(11)


@pytest.mark.parametrize(("seed", "misere"), [(0, False), (1, False), (2, True)])
def test_such_workers_check_a_proof_as_one_process_does(db, tmp_path, monkeypatch, seed, misere):
    file = tmp_path / ("proof.jsonl" if misere else "proof.spr")
    jobs.export_proof(file, [6], jobs.Rules(misere=misere), ONE_THREAD, db=db)
    monkeypatch.setattr(building, "open_pool", lambda setup, *_: UnreliablePool(setup, Random(seed)))
    monkeypatch.setattr(shared_check, "STATEMENTS_PER_LEASE", 7)
    workers = jobs.Resources(threads=1, workers=3, memory=64 << 20)
    assert jobs.verify(file, workers) == jobs.verify(file)
    assert jobs.verify_part(file, 2, 3, workers) == jobs.verify_part(file, 2, 3)
    assert jobs.import_facts([file], resources=workers, db=db, verify=True)[0].verified
    lines = [] if misere else file.read_text().splitlines()
    for place in range(1, len(lines), 9):
        position, value = lines[place].split()
        file.write_text("\n".join([*lines[:place], f"{position} {int(value) ^ 1}", *lines[place + 1 :], ""]))
        with pytest.raises(jobs.ProofError) as here:
            jobs.verify(file, ONE_THREAD)
        with pytest.raises(jobs.ProofError, match=re.escape(str(here.value))):
            jobs.verify(file, workers)


def test_a_plain_import_takes_no_workers(forked, tmp_path):
    forked.run("export", "proof.jsonl", "--proof-of", 3)
    assert "--verify" in forked.refusal("import", "proof.jsonl", "--workers", 2)


@pytest.mark.parametrize(
    ("name", "spots", "rules"),
    [
        ("p.spr", 6, jobs.Rules()),
        ("p.jsonl", 7, jobs.Rules(misere=True)),
        ("p.jsonl", 4, jobs.Rules(surface=-2)),
        ("p.jsonl", 5, jobs.Rules("arrows")),
    ],
)
def test_minimising_gives_a_smaller_proof_of_the_same_claim(tmp_path, db, monkeypatch, name, spots, rules):
    monkeypatch.setattr(prove, "TREE_SIZE", 5)
    plain, small = (
        jobs.export_proof(tmp_path / name, [spots], rules, ONE_THREAD, db=db, overwrite=True, minimise=minimise)
        for minimise in (False, True)
    )
    assert small.claims == plain.claims
    assert jobs.verify(tmp_path / name).positions == small.positions < plain.positions


def test_a_stop_while_minimising_keeps_the_best_proof(export, monkeypatch):
    monkeypatch.setattr(watch, "PROGRESS_SECONDS", 0)
    stop, sizes = jobs.Flag(), []

    def stop_at_a_gain(now):
        if now.state == "minimising" and now.done < now.facts:
            sizes.append(now.done)
            stop.set()

    assert export([12], minimise=True, stop=stop, on_progress=stop_at_a_gain)[0] is None
    assert export([12])[0].positions <= sizes[0]


def test_minimising_leaves_time_to_write_the_proof(export, monkeypatch):
    deadlines = []
    monkeypatch.setattr(prove, "shrink", lambda *given: deadlines.append(given[-1] - time.monotonic()))
    assert export([7], resources=jobs.Resources(threads=1, time_limit=600), minimise=True)[0]
    assert 300 < deadlines[0] < 600 - prove.SPARE_SECONDS


@pytest.mark.parametrize("misere", [False, True])
def test_a_graph_leads_from_the_claims_to_every_fact(sprouts, tmp_path, misere):
    (written,) = sprouts.json("export", "p.dot", "--proof-of", "8-10", *["--misere"] * misere)
    text = (tmp_path / "p.dot").read_text("utf-8")
    nodes = dict(re.findall(r'^  (\w+) \[label="(.*?)"', text, re.MULTILINE))
    arrows = re.findall(r"(\w+) -> (\w+);", text)
    assert len(nodes) == written["positions"] + 3
    assert nodes["claim2"] == f"0*10\\nwin\\nwinning move: to {written['claims'][2]['winning_move']}"
    order = list(TopologicalSorter({node: [a for a, b in arrows if b == node] for node in nodes}).static_order())
    assert {end for _, end in arrows} == set(order) - {"claim0", "claim1", "claim2"}
    assert "is .jsonl" in sprouts.refusal("verify", "p.dot")
