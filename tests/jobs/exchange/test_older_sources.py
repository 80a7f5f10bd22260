"""Imports that earlier versions made. tests/data/README.md says how each store came about."""

import tarfile

import pytest

from sprouts import jobs
from support import ROOT

SMALL = jobs.Resources(threads=1, memory="64M")
NIMBERS = "[Positions+Nimber]"


@pytest.fixture
def older(db):
    def unpack(name):
        db.mkdir()
        with tarfile.open(ROOT / "tests/data/released/imports.tar.gz") as archive:
            (db / "data.mdb").write_bytes(archive.extractfile(f"{name}/data.mdb").read())

    return unpack


def solved(db, *targets, **rules):
    results = jobs.solve(targets, jobs.Rules(**rules), SMALL, db=db).results
    return [(result.outcome, result.unchecked_sources) for result in results]


@pytest.mark.parametrize("name", ["first", "migrated"])
def test_a_verified_sum_of_version_0_1_goes_with_the_false_value_that_it_used(older, db, name):
    older(name)
    assert [source.verified for source in jobs.sources(db)] == [False, False]
    assert solved(db, 3) == [("loss", [1, 2])]
    jobs.remove_source(1, db=db)
    assert [outcome for outcome, _ in solved(db, 3, 4)] == ["win", "win"]


def test_it_is_marked_where_version_0_2_has_removed_that_value(older, db, write):
    older("removed")
    assert solved(db, 3) == [("loss", [2])]
    with pytest.raises(jobs.ConflictError):
        jobs.import_facts(write("sum.spr", NIMBERS, "0*3+0*4 0"), None, SMALL, db=db, verify=True)
    assert solved(db, 3) == [("loss", [2])]


def test_verifying_a_file_again_clears_its_mark_in_every_rule_set(older, db, write):
    older("true")
    assert solved(db, 6) + solved(db, 6, misere=True) == [("loss", [1]), ("win", [1])]
    jobs.import_facts(write("true.spr", NIMBERS, "0*6 0"), None, SMALL, db=db, verify=True)
    assert solved(db, 6) + solved(db, 6, misere=True) == [("loss", []), ("win", [])]
    assert [source.verified for source in jobs.sources(db)] == [True]


def test_of_version_0_2s_wins_only_those_that_it_may_have_mixed_are_removed(older, db):
    """For 10 spots, it filed a false exclusion and a verified one together, under the verified source."""
    older("mixed")
    assert [(each.ruled_out, each.unchecked_sources) for each in jobs.query([10, 11], db=db)] == [
        ([0, 1], [1]),
        ([0], []),
    ]
    jobs.remove_source(1, db=db)
    assert [each.ruled_out for each in jobs.query([10, 11], db=db)] == [[], [0]]
    assert [source.facts for source in jobs.sources(db)] == [1]
