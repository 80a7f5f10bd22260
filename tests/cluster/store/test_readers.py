"""Readers in containers, in forks and on full disks, and readers that are killed."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import lmdb
import pytest

from sprouts import jobs
from support import ENDLESS, json_lines, start_outcomes

ONE = jobs.Resources(threads=1)
# Whatever runs in one has process id 1.
CONTAINER = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]
# Takes every slot in the table of readers, and dies.
DYING_READER = """
import contextlib, lmdb, os, sys
env, transactions = lmdb.open(sys.argv[1], readonly=True, lib_version=0), []
with contextlib.suppress(lmdb.ReadersFullError):
    while True:
        transactions.append(env.begin())
os._exit(0)
"""


def needs(*command):
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("cannot make namespaces")


@pytest.fixture
def solved(db):
    jobs.solve("1-6", resources=ONE, db=db)
    return db


def test_containers_with_one_process_id_read_while_one_of_them_writes(sprouts):
    needs(*CONTAINER, "true")
    sprouts.prefix = CONTAINER
    run = sprouts.start("solve", 5, ENDLESS, "--threads", 1)
    assert run.stdout.readline()
    assert [each["state"] for each in sprouts.json("status")] in (["starting"], ["running"])
    assert "sound" in sprouts.run("db", "check")[0]


def test_containers_with_one_process_id_write_while_one_of_them_reads(sprouts, solved):
    def ask(spots):
        print(f"0*{spots}", file=reader.stdin, flush=True)
        return json_lines(reader.stdout.readline())[0]["outcome"]

    needs(*CONTAINER, "true")
    sprouts.prefix = CONTAINER
    reader = sprouts.start("query", "--positions", "-", "--json")
    assert ask(9) == "unknown"
    assert sprouts.json("solve", 9, "--threads", 1)[0]["outcome"] == ask(9) == "win"


@pytest.mark.parametrize("command", ["query", "solve"])
@pytest.mark.parametrize("prefix", [[], CONTAINER], ids=["other ids", "one id"])
def test_the_slots_of_dead_readers_are_freed(sprouts, solved, command, prefix):
    needs(*prefix, "true")
    sprouts.prefix = prefix
    # LMDB starts the table afresh only when nobody has the store open.
    with lmdb.open(str(solved), readonly=True, lib_version=0) as idle:
        subprocess.run([*prefix, sys.executable, "-c", DYING_READER, solved], check=True)
        assert len(idle.readers().splitlines()) > 100
        assert sprouts.json(command, 5)[0]["outcome"] == "win"
        assert "no active readers" in idle.readers()


def test_a_run_frees_a_dead_readers_slot_and_leaves_a_live_ones(sprouts, solved):
    with lmdb.open(str(solved), readonly=True, lib_version=0) as env, env.begin():
        reader = DYING_READER.replace("while True", "if True")
        subprocess.run([sys.executable, "-c", reader, solved], check=True)
        sprouts.run("solve", 5)
        assert [int(line.split()[0]) for line in env.readers().splitlines()[1:]] == [os.getpid()]


def outcome(call, db, spots):
    answer = call([spots], db=db)
    return getattr(answer, "results", answer)[0].outcome


def in_a_fork(function):
    """What the function returns there, or its error."""
    ours, theirs = multiprocessing.Pipe()
    if not (child := os.fork()):
        try:
            theirs.send(function())
        except Exception as error:
            theirs.send(f"{type(error).__name__}: {error}")
        os.kill(os.getpid(), signal.SIGKILL)
    theirs.close()
    answer = ours.recv()
    os.waitpid(child, 0)
    return answer


def test_a_fork_inside_query_each_can_query_solve_and_go_on(solved):
    results = jobs.query_each("1-6", db=solved)
    assert next(results).outcome == "loss"
    assert in_a_fork(partial(outcome, jobs.query, solved, 5)) == "win"
    assert in_a_fork(partial(outcome, partial(jobs.solve, resources=ONE), solved, 9)) == "win"
    assert in_a_fork(lambda: [result.outcome for result in results]) == start_outcomes(6)[1:]
    assert [result.outcome for result in results] == start_outcomes(6)[1:]


def test_a_fork_does_not_keep_a_finished_runs_lock(db):
    children, context = [], multiprocessing.get_context("fork")

    def fork(_):
        children.append(context.Process(target=signal.pause))
        children[-1].start()

    try:
        jobs.solve([3], resources=ONE, db=db, on_result=fork)
        assert jobs.solve([4], resources=ONE, db=db).finished
    finally:
        children[0].kill()


@pytest.mark.parametrize("table", ["rm small/db/lock.mdb", "rm small/db/lock.mdb; truncate -s 8K small/db/lock.mdb"])
def test_a_store_on_a_full_disk_can_be_read_and_is_not_called_damaged(sprouts, solved, tmp_path, table):
    private = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    needs(*private, "mount -t tmpfs none /mnt")
    (tmp_path / "small").mkdir()
    fill = f"mount -t tmpfs -o size=8m none small; cp -r {solved} small/db; {table}; cat /dev/zero >small/rest 2>&-"
    sprouts.prefix = [*private, f'{fill}; exec "$@"', "sh"]
    assert sprouts.json("query", 5, "--db", "small/db")[0]["outcome"] == "win"
    sprouts.run("db", "backup", "copy", "--db", "small/db")
    assert jobs.check_store(tmp_path / "copy") == jobs.check_store(solved)
    assert "is full; the store is intact" in sprouts.run("solve", 9, "--db", "small/db", status=1)[1]


def test_a_copy_that_is_replaced_while_it_is_opened_is_not_called_damaged(solved, tmp_path, monkeypatch):
    def open_late(*arguments, **options):
        with suppress(FileNotFoundError):
            (solved / "data.mdb").replace(tmp_path / "copy" / "data.mdb")
        return real(*arguments, **options)

    jobs.backup(tmp_path / "copy", db=solved)
    jobs.solve([11], resources=ONE, db=solved)
    real = lmdb.open
    monkeypatch.setattr(lmdb, "open", open_late)
    assert outcome(jobs.query, tmp_path / "copy", 11) == "win"
