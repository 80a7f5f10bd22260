"""Which network a run starts from, and how those that it trains are kept, copied and exported."""

import gc
import shutil
import struct
import threading
from functools import partial

import psutil
import pytest

from sprouts import jobs
from sprouts.cluster import driver
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.store import FactTable, Store
from sprouts.cluster.store.files import networks as stored
from sprouts.cluster.workers import trainer, worker
from sprouts.jobs.solving import run
from sprouts.solver_core import networks
from sprouts.solver_core.networks import Network, Training
from support import ENDLESS, PATIENCE, wait_for

ONE = jobs.Resources(threads=1, memory="1G")
WEIGHTS = networks.installed(False)
SHIPPED = networks.training_of(networks.path_for(False))


class QuickLearner:
    """Is always due, and counts each expansion as an example. Its network is always the shipped one."""

    is_due, held_back_loss = True, 0.5

    def __init__(self, game, memory, seed, network):
        self.examples = 0

    def add(self, examples, expansions):
        self.examples += expansions

    def train(self, stop):
        return True

    def weights(self):
        return WEIGHTS


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(trainer, "Learner", QuickLearner)
    monkeypatch.setattr(worker, "BATCH_EXPANSIONS", 100)
    monkeypatch.setattr(run, "PROGRESS_SECONDS", 0)


@pytest.fixture
def starts(monkeypatch):
    """The weights that each new worker has started with."""
    given, set_up = [], worker.Worker.set_up
    monkeypatch.setattr(worker.Worker, "set_up", lambda *each: (given.append(each[2]), set_up(*each))[1])
    return given


def plant(db, examples, game="sprouts", weights=WEIGHTS):
    with Store(db, write=True):
        stored.save(stored.path_of(db, game, False), Network(Training(game, False, 7, examples, 0.25), weights))
    return stored.path_of(db, game, False)


def solve_until(db, is_enough, target=ENDLESS, resources=ONE, **options):
    stop = jobs.Flag()
    options |= {"db": db, "stop": stop, "on_progress": lambda now: is_enough(now) and stop.set()}
    solution = jobs.solve(target, resources=resources, **options) if target else jobs.resume(None, resources, **options)
    assert not solution.finished


def has_learned(progress):
    return progress.sittings[-1].generations > 0


def test_a_short_run_makes_no_learner_and_writes_no_network(db, monkeypatch, forked, starts):
    monkeypatch.setattr(worker, "Trainer", None)
    assert jobs.solve("1-8", resources=ONE, db=db).finished
    assert starts == [None]
    assert not (db / "networks").exists()
    assert forked.json("network") == []
    assert "no run has been long enough" in forked.refusal("network", "export", "own.weights")


def test_the_next_run_starts_from_what_the_last_has_learned(db, quick, starts, forked, tmp_path):
    jobs.solve(14, resources=ONE, db=db)
    (first,) = jobs.networks(db)
    assert first.generation == SHIPPED.generation + jobs.status(db)[0].sittings[0].generations > SHIPPED.generation
    assert (first.started_from, first.targets[-1], first.held_back_loss) == ("shipped", "0*14", 0.5)
    solve_until(db, has_learned, 40, rules=jobs.Rules(surface="torus"))
    (second,) = forked.json("network")
    assert starts == [None, WEIGHTS]
    assert second["generation"] > first.generation and second["examples"] > first.examples
    assert second["targets"][-2:] == ["0*14", "0*40@1"]
    assert f"generation {second['generation']}" in forked.run("network")[0]
    assert f"normal network: the store's, generation {first.generation}" in forked.run("status")[0]

    assert forked.json("network", "export", "own.weights") == [{"file": "own.weights", **second}]
    assert "--force" in forked.refusal("network", "export", "own.weights")
    assert "misère" in forked.refusal("network", "export", "other.weights", "--misere")
    assert "inside the store" in forked.refusal("network", "export", db / "networks/new.weights")
    jobs.solve(14, resources=ONE, db=tmp_path / "other", network=tmp_path / "own.weights")
    (third,) = jobs.networks(tmp_path / "other")
    assert third.started_from.startswith("own.weights") and third.generation > second["generation"]


def test_a_variant_starts_from_no_network_and_learns_its_own(db, quick, starts):
    solve_until(db, has_learned, 30, rules=jobs.Rules("arrows"))
    assert starts == [b""]
    assert [(each.game, each.started_from) for each in jobs.networks(db)] == [("arrows", "none")]


def test_resume_keeps_no_learn_and_can_be_given_it(db, quick, tmp_path):
    def has_searched(now):
        return now.sitting_expansions > 1_000

    solve_until(db, has_searched, learn=False)
    solve_until(db, has_searched, target=None)
    assert jobs.networks(db) == []
    assert [sitting.learn for sitting in jobs.status(db)[0].sittings] == [False, False]
    solve_until(tmp_path / "other", has_learned)
    before = jobs.networks(tmp_path / "other")
    solve_until(tmp_path / "other", has_searched, target=None, learn=False)
    assert jobs.networks(tmp_path / "other") == before != []


def test_a_run_from_no_network_resumes_with_its_own_and_spares_a_better_one(db, quick, starts, caplog):
    plant(db, examples=10**9)
    solve_until(db, has_learned, target=23, network="none")
    assert jobs.resume(resources=ONE, db=db).finished
    assert starts == [b"", WEIGHTS]
    assert jobs.status(db)[0].sittings[1].networks["normal"].startswith("the run's own")
    assert [each.examples for each in jobs.networks(db)] == [10**9]
    assert "the store keeps its network" in caplog.text
    assert len(list((db / "networks").iterdir())) == 1


def test_a_run_resumes_with_its_file_when_that_is_gone(db, tmp_path, starts, caplog):
    plant(tmp_path / "other", examples=1, weights=(weights := WEIGHTS[:-1] + bytes([WEIGHTS[-1] ^ 1])))
    jobs.export_network(tmp_path / "own.weights", db=tmp_path / "other")
    solve_until(db, lambda _: True, target=9, network=tmp_path / "own.weights", learn=False)
    (tmp_path / "own.weights").unlink()
    assert jobs.resume(resources=ONE, db=db).finished
    assert starts[-1] == weights
    assert jobs.resume(resources=ONE, db=db).finished and not caplog.text


def test_the_shipped_network_can_be_asked_for(db, starts):
    plant(db, examples=1)
    jobs.solve(6, resources=ONE, db=db, network="shipped")
    assert starts == [None]


def test_a_long_run_saves_its_network_as_it_goes(db, quick, monkeypatch):
    monkeypatch.setattr(run, "NETWORK_SAVE_SECONDS", 0)
    solve_until(db, lambda _: jobs.networks(db))
    assert jobs.check_store(db) > 0


def test_a_stop_ends_a_training_and_several_threads_search_meanwhile(db, quick, monkeypatch):
    training, stopped = threading.Event(), []

    def train_for_ever(_, stop):
        training.set()
        stopped.append(wait_for(stop.is_set))
        return False

    monkeypatch.setattr(QuickLearner, "train", train_for_ever)
    solve_until(db, lambda _: training.is_set())
    beside = jobs.Resources(threads=2, memory="1G", time_limit=PATIENCE)
    solve_until(db, lambda now: now.sitting_expansions > 5_000, resources=beside)
    assert stopped == [True, True]


def test_snapshots_and_backups_have_the_network(db, quick, tmp_path):
    jobs.solve(14, resources=ONE, db=db, snapshot=tmp_path / "snapshot")
    plant(tmp_path / "backup", examples=5, game="arrows")
    jobs.backup(tmp_path / "backup", db=db, overwrite=True)
    jobs.solve(1, resources=ONE, db=tmp_path / "next", snapshot=tmp_path / "snapshot")
    assert len(jobs.networks(db)) == 1
    assert all(jobs.networks(tmp_path / name) == jobs.networks(db) for name in ("snapshot", "backup", "next"))
    shutil.rmtree(tmp_path / "next/networks")
    jobs.solve(2, resources=ONE, db=tmp_path / "next", snapshot=tmp_path / "snapshot")
    assert jobs.networks(tmp_path / "snapshot") == jobs.networks(db)


@pytest.mark.parametrize(("ours", "theirs"), [(None, 5), (4, 5), (6, 5)])
def test_an_import_leaves_the_network_that_is_trained_on_more(db, tmp_path, ours, theirs):
    plant(tmp_path / "theirs", theirs)
    if ours:
        plant(db, ours)
    jobs.import_facts([tmp_path / "theirs"], db=db)
    assert [each.examples for each in jobs.networks(db)] == [max(ours or 0, theirs)]


DAMAGE = {
    "checksum": lambda content: content[:999] + bytes([content[999] ^ 1]) + content[1000:],
    "is damaged": lambda content: content[:-1],
    "format version 99": lambda content: content[:16] + struct.pack("<I", 99) + content[20:],
    "not a network": lambda content: content[44:],
    "is not a network": lambda content: b"",
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_an_unusable_network_is_bad_input_as_a_file_and_a_warning_in_the_store(db, forked, tmp_path, cause):
    path = plant(db, examples=1)
    path.write_bytes(DAMAGE[cause](path.read_bytes()))
    shutil.copy(path, tmp_path / "own.weights")
    assert cause in forked.refusal("solve", 6, "--network", "own.weights", "--db", "new")
    out, err = forked.run("solve", 6, "--threads", 1)
    assert "6: loss" in out and cause in err and "starts from the shipped network" in err
    assert cause in forked.run("network", "export", "new.weights", status=1)[1]
    forked.run("db", "check", status=0 if "version" in cause else 1)


def test_a_file_for_other_rules_or_of_another_layout_is_refused(db, forked, tmp_path):
    file = plant(db, examples=1)
    assert "for (sprouts, normal)" in forked.refusal("solve", 4, "--misere", "--network", file)
    assert "for (sprouts, normal)" in forked.refusal("solve", 4, "--game", "arrows", "--network", file)
    assert "cannot read" in forked.refusal("solve", 4, "--network", "missing.weights")
    assert "cannot read" in forked.refusal("solve", 4, "--network", tmp_path)
    plant(db, examples=1, weights=WEIGHTS[:-2])
    assert "does not fit this build" in forked.refusal("solve", 4, "--network", file)


def test_a_proof_is_searched_for_with_the_stores_network(db, tmp_path, starts):
    plant(db, examples=1)
    assert jobs.export_proof(tmp_path / "proof.jsonl", [5], resources=ONE, db=db)
    assert starts == [WEIGHTS]


def test_each_sitting_records_how_it_was_made(db, forked, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "PROGRESS_SECONDS", 0)
    solve_until(db, lambda now: now.sitting_expansions, target=20, seed=5, learn=False)
    jobs.resume(resources=jobs.Resources(threads=2, memory="64M"), db=db)
    (saved,) = forked.json("status")
    first, second = saved["sittings"]
    assert (first["seed"], first["threads"], first["memory"], first["workers"]) == (5, 1, 1 << 30, 1)
    assert (second["seed"], second["threads"], second["memory"]) == (5, 2, 64 << 20)
    assert first["networks"] == {"normal": "shipped"} and first["began"] < second["began"]
    assert first["expansions"] + second["expansions"] == saved["expansions"] and second["cpu_seconds"] > 0
    jobs.report(tmp_path / "report.html", db=db)
    for text in (forked.run("status")[0], (tmp_path / "report.html").read_text("utf-8")):
        assert text.count(f"version {first['version']}; build {first['build']}; seed 5; threads") == 2


@pytest.mark.slow
def test_one_thread_and_one_seed_learn_and_search_alike_whatever_the_clock_does(tmp_path, monkeypatch):
    def outcome(db):
        solve = partial(jobs.solve, resources=ONE, db=db, seed=3)
        results = [solve("1-15", network="none"), solve("16-20")]
        with Store(db) as store:
            facts = list(FactTable(store, "sprouts", False))
        weights = networks.read(stored.path_of(db, "sprouts", False))
        return [each.expansions for solution in results for each in solution.results], facts, weights

    calm = outcome(tmp_path / "calm")
    for module, name in ((run, "SAVE"), (run, "FIRST_SAVE"), (run, "PROGRESS"), (driver, "OUTLINE")):
        monkeypatch.setattr(module, f"{name}_SECONDS", 0)
    monkeypatch.setattr(driver, "Policy", partial(Policy, lone_seconds=0.001))
    assert outcome(tmp_path / "hurried") == calm
    assert calm[2].training.generation > 0


def test_a_call_ends_its_threads_without_the_garbage_collector(db, tmp_path):
    """A solver that outlives its call keeps its whole table, and hangs a forked child that collects it."""
    resources = jobs.Resources(threads=2, memory="512M")
    gc.collect()
    gc.disable()
    try:
        before = psutil.Process().num_threads()
        jobs.solve([15], resources=resources, db=db, network="none")
        jobs.export_proof(tmp_path / "proof.jsonl", [8], resources=resources, db=db)
        # A thread that has been joined is listed for a moment longer.
        wait_for(lambda: psutil.Process().num_threads() <= before)
    finally:
        gc.enable()
