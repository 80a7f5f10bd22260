"""What can go wrong with a store, and `db check`, `db backup` and snapshots."""

import os
import shutil
import subprocess
from random import Random

import pytest

from sprouts import jobs
from sprouts.cluster.coordinator.outline import Branch, Name
from sprouts.cluster.store import RunTable, Store, environment, records
from sprouts.cluster.store.outlines import SavedOutline
from support import ENDLESS, json_lines, start_outcomes
from test_store import fact, fill, stored

PAGE = os.sysconf("SC_PAGE_SIZE")


def test_a_second_writer_is_refused_by_name(db, sprouts):
    with Store(db, write=True):
        assert f"process {os.getpid()} on {os.uname().nodename}" in sprouts.run("solve", 3, status=1)[1]
        assert sprouts.json("query", 9)[0]["outcome"] == "unknown"


def test_an_altered_value_is_noticed(db, forked):
    fill(db, [(b"\0\5a", b"a witness", 1, 1)])
    assert forked.json("db", "check")[0]["facts"] == 1
    data = db / "data.mdb"
    data.write_bytes(data.read_bytes().replace(b"a witness", b"a witless"))
    with pytest.raises(jobs.StoreError, match="checksum"):
        stored(db)
    assert "checksum" in forked.run("db", "check", status=1)[1]


def test_a_check_notices_a_missing_record(db):
    fill(db, map(fact, range(10)))
    with Store(db, write=True) as store:
        facts = store.database("facts/sprouts/normal")
        store.write(lambda transaction: transaction.delete(fact(3).key, db=facts))
    with pytest.raises(jobs.StoreError, match="disagree"):
        jobs.check_store(db)


@pytest.mark.parametrize(("size", "message"), [(0, "empty"), (100, "damaged"), (1 << 15, "truncated")])
def test_a_cut_store_gives_a_message(db, forked, size, message):
    fill(db, map(fact, range(2000)))
    os.truncate(db / "data.mdb", size)
    for command in (["solve", 5], ["query", 5], ["db", "check"]):
        assert message in forked.run(*command, status=1)[1]


def test_a_store_cut_under_a_live_run_gives_a_message(db, sprouts):
    process = sprouts.start("solve", 6, ENDLESS, "--threads", 1)
    process.stdout.readline()
    os.truncate(db / "data.mdb", 0)
    assert "damaged" in sprouts.finish(process, 1)[1]


def test_damaged_pages_give_a_message_or_the_right_values(db, forked, tmp_path):
    jobs.solve(["1-8"], resources=jobs.Resources(threads=1), db=tmp_path / "first")
    jobs.backup(tmp_path / "sound", db=tmp_path / "first")
    sound, rng, noticed = (tmp_path / "sound" / "data.mdb").read_bytes(), Random(0), 0
    for trial in range(24):
        start = rng.randrange(len(sound) // PAGE) * PAGE
        # A zeroed page, a garbled page header, or a few garbled bytes.
        place, junk = [(0, bytes(PAGE)), (8, rng.randbytes(24)), (rng.randrange(PAGE - 8), rng.randbytes(8))][trial % 3]
        shutil.rmtree(db, ignore_errors=True)
        db.mkdir()
        (db / "data.mdb").write_bytes(sound[: start + place] + junk + sound[start + place + len(junk) :])
        sound_by_check = bool(forked.run("db", "check", status=(0, 1))[0])
        out, err = forked.run("solve", "1-9", "--json", "--threads", 1, status=(0, 1))
        outcomes = [result["outcome"] for result in json_lines(out)]
        assert outcomes == start_outcomes(len(outcomes))
        assert "finished" in err or "store" in err.splitlines()[-1]
        noticed += not sound_by_check
    assert noticed >= 6  # Many of so small a store's pages are free, or nearly empty.


@pytest.mark.parametrize("version", ["FORMAT_VERSION", "KEY_VERSION"])
def test_another_version_is_refused(db, monkeypatch, version):
    fill(db, [])
    monkeypatch.setattr(environment, version, 999)
    with pytest.raises(jobs.StoreError, match="999"):
        jobs.solve([3], db=db)


def test_a_full_disk_ends_the_run_with_the_store_intact(sprouts, tmp_path):
    private = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    (tmp_path / "small").mkdir()
    mount = "mount -t tmpfs -o size=600k none small"
    if not shutil.which("unshare") or subprocess.run([*private, mount], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("cannot mount a small disk")
    sprouts.prefix = [*private, f'{mount} && "$@"; status=$?; cp -r small/db saved; exit $status', "sh"]
    assert "is full" in sprouts.run("solve", "1-6", "33", ENDLESS, "--db", "small/db", "--threads", 1, status=1)[1]
    jobs.check_store(tmp_path / "saved")
    results = jobs.solve(["1-8"], db=tmp_path / "saved").results
    assert [result.outcome for result in results] == start_outcomes(8)


@pytest.mark.parametrize("wins", [1 << 31, (1 << 31) | 1, (1 << 32) - 1])
def test_an_impossible_mask_is_neither_stored_nor_read(db, wins):
    with pytest.raises(jobs.StoreError, match="impossible"):
        fill(db, [fact(0)._replace(wins=wins)])
    with Store(db, write=True) as store:
        slot, facts = fact(0).key, store.database("facts/sprouts/normal")
        value = records.encode_fact(slot, records.Record(slot, b"", wins, 1, 0, 1))
        store.write(lambda transaction: transaction.put(slot, value, db=facts))
    with pytest.raises(jobs.StoreError, match=f"{db} is damaged.*impossible"):
        stored(db)


@pytest.mark.parametrize("change", [{"name": Name(b"\0\5a", 31)}, {"work": -1}, {"workers": [-1]}])
def test_an_outline_with_a_number_out_of_range_is_refused(db, change):
    with Store(db, write=True) as store:
        SavedOutline(store, "rules", "0*9", Branch).save([Branch(Name(b"\0\5a", 0))._replace(**change)])
        with pytest.raises(jobs.StoreError, match="damaged"):
            SavedOutline(store, "rules", "0*9", Branch)


@pytest.mark.parametrize("change", [{"expansions": -1}, {"last_save": float("nan")}, {"rules": {"surface": 1000}}])
def test_a_runs_record_with_a_number_out_of_range_is_refused(db, change):
    jobs.solve([2], db=db)
    with Store(db, write=True) as store:
        runs = RunTable(store)
        runs.save_progress(1, runs.progress()[1] | change)
    with pytest.raises(jobs.StoreError, match=f"{db} is damaged"):
        jobs.status(db)


def test_a_failed_write_names_the_store(sprouts, db, tmp_path):
    jobs.solve([9], db=db)
    sprouts.prefix = ["sh", "-c", 'ulimit -f 16 && exec "$@"', "sh"]
    assert "new.db" in sprouts.run("solve", 3, "--db", "new.db", status=1)[1]
    assert "copy/data.mdb" in sprouts.run("db", "backup", "copy", status=1)[1]
    assert not Store.exists(tmp_path / "copy")


@pytest.mark.parametrize("has_lock_files", [True, False])
def test_a_read_only_store_can_be_read_and_is_named_if_written(sprouts, db, tmp_path, has_lock_files):
    if os.geteuid() == 0:
        # In a namespace of its own, root has no more rights than any other owner.
        sprouts.prefix = ["unshare", "--user"]
        if not shutil.which("unshare") or subprocess.run([*sprouts.prefix, "true"]).returncode:
            pytest.skip("cannot give up the right to write")
    jobs.solve([9], db=db)
    for path in [*db.iterdir(), db]:
        if "lock" in path.name and not has_lock_files:
            path.unlink()
        else:
            path.chmod(0o555)
    assert f"{db.name}: Permission denied" in sprouts.run("solve", 3, status=1)[1]
    assert sprouts.json("query", 9)[0]["outcome"] == "win"
    assert sprouts.json("status")[0]["state"] == "finished"
    sprouts.run("export", "facts.csv")
    sprouts.run("import", db, "--db", "other")
    assert stored(tmp_path / "other")


@pytest.mark.parametrize("step", [-1, 1])
@pytest.mark.parametrize("prefix", [b"", b"\1"], ids=["facts", "index"])
def test_a_check_notices_a_branch_page_that_misleads_one_look_up(db, tmp_path, prefix, step):
    fill(tmp_path / "first", [(b"\0\5" + number.to_bytes(2, "big"), b"", 1, 1) for number in range(1_000)])
    jobs.backup(db, db=tmp_path / "first")
    data = bytearray((db / "data.mdb").read_bytes())
    branches = (start for start in range(0, len(data), PAGE) if data[start + 10] == 1)
    # A key follows its length.
    key = bytes([len(prefix) + 4, 0]) + prefix + b"\0\5"
    place = next(found for start in branches if (found := data.find(key, start, start + PAGE)) > 0) + len(key)
    data[place : place + 2] = (int.from_bytes(data[place : place + 2], "big") + step).to_bytes(2, "big")
    (db / "data.mdb").write_bytes(data)
    with pytest.raises(jobs.StoreError, match=r"disagree|cannot be looked up"):
        jobs.check_store(db)
