"""`db compact`: what goes from the kept proofs, what stays, and what an end at any moment leaves."""

from itertools import count

import pytest

from sprouts import jobs
from sprouts.cluster.store import FactTable, Store, batches
from sprouts.jobs.exchange import compacting
from sprouts.solver_core import Flag, Solver, pack_facts, unpack_facts

ONE = jobs.Resources(threads=1, memory="64M")


def kept(db, misere=False, name="proofs"):
    with Store(db) as store:
        return [
            fact for batch in getattr(FactTable(store, "sprouts", misere), name) for fact in unpack_facts(batch.facts)
        ]


def untidy(db, spots=14, misere=False):
    """A run's kept proofs twice over, and those of a position that is no target. Gives the run's own."""
    jobs.solve([spots], jobs.Rules(misere=misere), ONE, db=db)
    own = kept(db, misere)
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", misere)
        solver, ((node,), heap) = Solver(table.game, 64 << 20, 1, 0), table.game.sum_of(table.game.start(spots + 1))
        solver.search(node, heap, 10**6, 1e9, 1, Flag())
        solver.keep_proof(node, Flag())
        table.proofs.add(pack_facts(own) + solver.drain_proof())
        table.commit()
    return own


def keys_in_proof(db, spots, misere):
    """Those of the values that the proof of a start uses, given the kept ones."""
    with Store(db) as store:
        game = FactTable(store, "sprouts", misere).game
    solver, ((node,), heap) = Solver(game, 64 << 20, 1, 0), game.sum_of(game.start(spots))
    values = kept(db, misere)
    solver.learn(pack_facts(values))
    solver.search(node, heap, 10**6, 1e9, 1, Flag())
    solver.keep_proof(node, Flag())
    return {fact.key for fact in unpack_facts(solver.drain_proof())}


@pytest.mark.parametrize(("spots", "misere"), [(14, False), (10, True)])
def test_repeats_and_unused_values_go_and_the_proof_stays(db, tmp_path, spots, misere):
    own = untidy(db, spots, misere)
    before, proof, facts = kept(db, misere), keys_in_proof(db, spots, misere), jobs.check_store(db)
    done, after = jobs.compact(ONE, db=db), kept(db, misere)
    keys = {fact.key for fact in after}
    assert done.repeats >= len(own) / 2 and done.unused > 0
    assert len(before) - done.repeats - done.unused == done.kept == len(after) == len(keys)
    assert keys >= proof | {fact.key for fact in before if fact.work >= compacting.COSTLY_WORK}
    assert len(proof) > len(own) / 2 and jobs.check_store(db) == facts
    assert jobs.export_proof(tmp_path / "proof.jsonl", [spots], jobs.Rules(misere=misere), ONE, db=db)


def test_an_end_at_any_commit_leaves_a_whole_proof(db, monkeypatch):
    untidy(db)
    write = Store.write
    monkeypatch.setattr(batches, "BATCHES_PER_COPY", 1)

    def one_commit(store, action):
        write(store, action)
        raise KeyboardInterrupt

    monkeypatch.setattr(Store, "write", one_commit)
    for ends in count():  # noqa: B007
        try:
            jobs.compact(ONE, db=db)
            break
        except KeyboardInterrupt:
            assert jobs.check_store(db) and keys_in_proof(db, 14, False) <= {fact.key for fact in kept(db)}
    assert ends > 2 and len(kept(db)) == len({fact.key for fact in kept(db)})


def test_an_unfinished_run_keeps_what_no_proof_uses_yet(db, caplog):
    untidy(db)
    stop = Flag()
    stop.set()
    assert not jobs.solve([40], resources=ONE, db=db, stop=stop).finished
    done = jobs.compact(ONE, db=db)
    assert done.repeats and not done.unused and "run 2 is unfinished" in caplog.text


def test_a_compacted_store_still_replaces_its_snapshot_and_is_imported_with_its_proofs(db, tmp_path):
    untidy(db)
    jobs.solve([1], resources=ONE, db=db, snapshot=tmp_path / "snapshot")
    jobs.compact(ONE, db=db)
    jobs.solve([2], resources=ONE, db=db, snapshot=tmp_path / "snapshot")
    jobs.import_facts([tmp_path / "snapshot"], db=tmp_path / "other")
    assert sorted(kept(tmp_path / "other", name="given")) == sorted(kept(db))


def test_the_command(forked, db):
    assert "there is no store" in forked.refusal("db", "compact")
    untidy(db)
    assert forked.json("db", "compact")[0]["kept"] == len(kept(db))
    stop = Flag()
    stop.set()
    with pytest.raises(jobs.StoppedError):
        jobs.compact(db=db, stop=stop)
