"""Which source gave which part of a fact."""

from random import Random

import pytest

from sprouts.cluster.store import FactTable, Store, records
from sprouts.solver_core import Fact, masks
from sprouts.solver_core._core import Suspicion, without

KEY = b"\0\5a"


def add(db, wins, source, work=1):
    """In an epoch of its own. Gives the record."""
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        table.add([Fact(KEY, b"witness", wins, work)], source)
        table.commit()
        (record,) = table
        assert store.count("costs/sprouts/normal") == 1
        return record


@pytest.mark.parametrize("seed", range(5))
def test_a_removal_leaves_just_what_cannot_rest_on_the_source(db, seed):
    random, given = Random(seed), []
    for epoch in range(1, 8):
        wins = masks.mask_of(9, won=False) if random.random() < 0.15 else random.randrange(1, 512)
        given.append((wins, random.choice([0, epoch]), epoch))
        record = add(db, *given[-1][:2], work=1 << random.randrange(9))
    for _, number, _ in filter(lambda each: each[1], given):
        wanted = 0
        for wins, source, epoch in given:
            wanted |= wins if source != number and (source or epoch < number) else 0
        left = without(record, Suspicion(number, number, 0, 0, []))
        assert (left.wins if left else 0) == wanted


def test_repeats_do_not_swell_a_fact(db):
    sizes = [len(add(db, 1, source).credits) for source in range(1, 13)]
    assert 0 == sizes[0] < sizes[7] == sizes[-1]
    assert without(add(db, 3, 13), Suspicion(1, 1, 0, 0, [])).wins == 3


def test_credits_that_do_not_add_up_are_damage(db):
    add(db, 1, 1)
    record = add(db, 2, 2)
    with pytest.raises(records.DamagedRecord, match="do not add up"):
        records.decode_fact(KEY, records.encode_fact(KEY, record._replace(wins=7)))


def test_long_keys_that_start_alike_are_all_appended(db):
    facts = [Fact(KEY + b"-" * 600 + b"%d" % number, b"", 1, 1) for number in range(200)]
    with Store(db, write=True) as store:
        table = FactTable(store, "sprouts", False)
        for half in (facts[:100], facts[100:]):
            table.add(half)
            table.commit()
        assert sorted(record.fact for record in table) == sorted(facts)
