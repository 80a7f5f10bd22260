"""A run's checkpoint: when it is written, who goes on from it, and when it must not be used."""

import shutil
from functools import partial

import pytest

from sprouts import jobs
from sprouts.cluster import driver
from sprouts.cluster.common.protocol import SLICES
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.store.files import checkpoint
from sprouts.cluster.workers import checkpointing, scheduler
from sprouts.cluster.workers.worker import Worker
from sprouts.jobs.solving import run
from sprouts.solver_core import sort_out
from support import ENDLESS

ONE = jobs.Resources(threads=1, memory="64M")


@pytest.fixture
def restored(monkeypatch):
    """For each lease with some of a checkpoint, its bytes."""
    sizes, learn = [], Worker._learn

    def note(worker, lease, news):
        sizes.extend(filter(None, [len(sort_out(lease.batch)[2])]))
        learn(worker, lease, news)

    monkeypatch.setattr(Worker, "_learn", note)
    return sizes


@pytest.fixture(autouse=True)
def short_leases(monkeypatch):
    monkeypatch.setattr(run, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(scheduler, "GRACE_SECONDS", 60)
    monkeypatch.setattr(driver, "Policy", partial(Policy, most_budget_by_lives=0))


def stop_after(expansions, db, target=ENDLESS, resources=ONE, **options):
    stop = jobs.Flag()
    options |= {"stop": stop, "on_progress": lambda now: now.sitting_expansions >= expansions and stop.set()}
    return jobs.solve(target, resources=resources, db=db, **options)


def slices_in(db):
    return sorted(db.glob("checkpoints/*"))


@pytest.mark.parametrize("resources", [ONE, jobs.Resources(threads=2, memory="8M")])
def test_a_stop_saves_every_slice_and_the_end_removes_them(db, restored, resources):
    assert not stop_after(1_000, db, 20).finished
    assert len(slices_in(db)) == SLICES and not restored
    assert jobs.resume(resources=resources, db=db).results[0].outcome == "loss"
    assert sum(restored) > 10_000 and not slices_in(db)


def test_a_run_renews_its_slices_as_it_goes(db, monkeypatch):
    monkeypatch.setattr(checkpointing, "FIRST_SECONDS", 0)
    monkeypatch.setattr(checkpointing, "PAUSE_SECONDS", -1)
    stop = jobs.Flag()
    jobs.solve(40, resources=ONE, db=db, stop=stop, on_progress=lambda _: len(slices_in(db)) == SLICES and stop.set())
    assert stop.is_set()


def test_stops_do_not_wear_a_checkpoint_down(db, restored):
    for expansions in (10_000, 1, 1):
        stop_after(expansions, db, 40)
    assert restored[1] >= restored[0]


def test_another_run_takes_it_only_for_the_same_target_and_few_are_kept(db, restored):
    stop_after(500, db, 40)
    stop_after(500, db, 41)
    assert not restored
    for seed in range(1, 6):
        stop_after(500, db, 41, seed=seed)
    assert len(restored) == 5 and len(slices_in(db)) == checkpoint.MOST_CHECKPOINTS * SLICES


def test_a_checkpoint_that_cannot_be_written_loses_nothing_else(db, caplog):
    jobs.solve(1, resources=ONE, db=db)
    (db / "checkpoints").touch()
    assert not stop_after(1_000, db, 20).finished
    assert caplog.text.count("cannot write the checkpoint") == 1
    assert jobs.status(db)[-1].state == "stopped"


def test_it_goes_with_a_snapshot(db, tmp_path, restored):
    stop_after(1_000, db, 20, snapshot=tmp_path / "snapshot")
    assert jobs.resume(resources=ONE, db=tmp_path / "next", snapshot=tmp_path / "snapshot").finished
    assert restored and not slices_in(tmp_path / "snapshot")


@pytest.mark.parametrize("fault", ["damage", "another build", "another store", "a removed source"])
def test_a_slice_that_may_be_false_is_passed_over(db, tmp_path, restored, monkeypatch, fault):
    jobs.solve(5, resources=ONE, db=tmp_path / "source")
    jobs.import_facts([tmp_path / "source"], db=db)
    stop_after(1_000, db, 20)
    stop_after(1_000, tmp_path / "other", 20)
    if fault == "damage":
        for path in slices_in(db):
            path.write_bytes(path.read_bytes()[:-1])
    elif fault == "another build":
        monkeypatch.setattr(checkpoint, "build_id", lambda: "another")
    elif fault == "another store":
        shutil.rmtree(db / "checkpoints")
        shutil.copytree(tmp_path / "other/checkpoints", db / "checkpoints")
    else:
        shutil.move(db / "checkpoints", tmp_path / "aside")
        jobs.remove_source(1, db=db)
        shutil.move(tmp_path / "aside", db / "checkpoints")
    assert jobs.resume(resources=ONE, db=db).results[0].outcome == "loss"
    assert not restored
