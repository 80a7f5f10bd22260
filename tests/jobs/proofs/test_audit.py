"""The sample of a run's values that the independent checker proves afresh."""

import pytest

from sprouts import jobs
from sprouts.cluster.workers import worker
from sprouts.jobs.common import audit
from sprouts.solver_core import ConflictError, Fact, Flag, Game, Solver, masks, pack_facts
from support import ENDLESS, PATIENCE


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    monkeypatch.setattr(audit, "FIRST_SECONDS", 0)
    monkeypatch.setattr(audit, "CHECK_SECONDS", PATIENCE)


@pytest.mark.parametrize("misere", [False, True])
def test_the_values_of_a_sound_search_pass(misere):
    game, check = Game("sprouts", misere), audit.Audit()
    solver, ((node,), heap) = Solver(game, 64 << 20, 1, 0), game.sum_of(game.start(7))
    solver.search(node, heap, 10**9, 10**9, 1, Flag())
    solver.keep_proof(node, Flag())
    kept = solver.drain_proof()
    assert kept
    check.begin(jobs.Rules(misere=misere), kept, "here")
    assert check._process.wait() == 0
    assert check.is_due()


def test_a_false_value_from_a_worker_ends_the_run(db, monkeypatch):
    game, marked = Game("sprouts", False), worker.marked
    (node,), offset = game.sum_of(game.read("0*4.AB|0*2.AB@1"))
    false = pack_facts([Fact(*node, masks.mask_of(7 ^ offset, won=False), 1)])
    monkeypatch.setattr(worker, "marked", lambda _, *options: marked(false, *options))
    with pytest.raises(ConflictError, match=r"the worker on .* refutes: it is false that .* has the value"):
        jobs.solve(ENDLESS, resources=jobs.Resources(threads=1, memory="64M", time_limit=PATIENCE), db=db)
    assert jobs.status(db)[0].state == "failed"
