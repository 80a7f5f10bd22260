"""A stop takes a bounded amount of work, however large the job, and loses nothing that the store knows."""

import os
import signal
import time
from itertools import repeat
from unittest import mock

import pytest

from sprouts import jobs
from sprouts.cluster.store import RunTable
from sprouts.jobs.solving.move_words import Narrator
from support import ENDLESS, contents, plant_nimber

SMALL = jobs.Resources(threads=1, memory=64 << 20)
GRACE = "sprouts.jobs.common.stopping.PREPARATION_GRACE_SECONDS"
# Its few moves take minutes to list, since each is met once for every subset of the boundaries.
SLOW_TO_LIST = ".".join(["1a1a"] * 30)


@pytest.fixture
def stopped():
    stop = jobs.Flag()
    stop.set()
    return stop


def test_reading_an_endless_list_of_targets_stops(db):
    assert jobs.solve(repeat("0*3"), resources=jobs.Resources(time_limit=0.01), db=db) == jobs.Solution(0, False, [])
    assert not db.exists()


def test_blank_lines_and_a_resumed_list_can_be_stopped(db, tmp_path, monkeypatch):
    (tmp_path / "list").write_text("\n" * 1000 + "a mistake that is never reached")
    stop = mock.Mock(**{"is_set.return_value": True})
    jobs.solve("1-9", db=db, stop=stop)
    monkeypatch.setattr(GRACE, 0)
    assert jobs.resume(db=db, stop=stop) == jobs.Solution(1, False, [])
    stop.is_set.side_effect = [False] * 10 + [True]
    assert not jobs.solve(tmp_path / "list", db=db, stop=stop).finished


def test_a_stop_does_little_for_each_target_left(db):
    """In CPU time, and against the cost of reading them, so that it holds on any machine."""
    stop, times = jobs.Flag(), [time.process_time()]

    def stop_now(_):
        if not stop.is_set():
            times.append(time.process_time())
            stop.set()

    solution = jobs.solve(repeat("0*40.12", 30_000), resources=SMALL, db=db, stop=stop, on_progress=stop_now)
    began, stopped_at = times
    assert time.process_time() - stopped_at < (stopped_at - began) / 3
    assert [result.outcome for result in solution.results] == ["unknown"] * 30_000


def test_a_stopped_command_lists_only_so_many_open_targets(forked, monkeypatch):
    monkeypatch.setattr("sprouts.jobs.cli.solving_commands.MOST_OPEN_LISTED", 3)
    out, err = forked.run("solve", ENDLESS, "1-9", "--time-limit", 0.3, "--threads", 1, "--json", status=75)
    assert [line.partition(", ")[0] for line in out.splitlines()] == [f'{{"target": "{n}"' for n in (ENDLESS, 1, 2)]
    assert "7 more targets were not reached" in err


def test_listing_a_great_many_moves_stops(db, stopped, monkeypatch):
    monkeypatch.setattr(GRACE, 0)
    with mock.patch.object(Narrator, "describe") as describe:
        analysis = jobs.moves("0*250@-99", resources=SMALL, db=db, stop=stopped)
    assert (analysis.finished, analysis.moves, describe.call_count) == (False, [], 0)


def test_the_time_limit_ends_a_slow_listing_of_moves(db):
    brief, began = jobs.Resources(threads=1, time_limit=0.2), time.process_time()
    assert not jobs.moves(SLOW_TO_LIST, resources=brief, db=db).finished
    assert jobs.census(SLOW_TO_LIST, resources=brief) is None
    assert time.process_time() - began < 5


def test_a_stop_while_a_winning_move_is_sought_keeps_the_outcome(db):
    for last_land in ("1", f"0*{ENDLESS}"):  # On an empty store, and on one that knows the outcome.
        target, began = f"{SLOW_TO_LIST}+{SLOW_TO_LIST}+{last_land}", time.process_time()
        solution = jobs.solve(target, resources=jobs.Resources(threads=1, time_limit=1), db=db)
        assert (solution.finished, solution.results[0].outcome) == (False, "win")
        assert time.process_time() - began < 5
        plant_nimber(db, f"0*{ENDLESS}", 1)


def test_a_stopped_moves_shows_all_that_the_store_knows(db, stopped):
    jobs.solve(12, resources=SMALL, db=db)
    analysis = jobs.moves(12, resources=SMALL, db=db, stop=stopped)
    stored = [result.outcome for result in jobs.query([move.position for move in analysis.moves], db=db)]
    assert [move.outcome for move in analysis.moves] == stored
    assert "win" in stored
    assert analysis.result.outcome == "loss"


def test_a_bare_resume_passes_over_moves(db, stopped):
    jobs.moves(6, db=db, stop=stopped)
    with pytest.raises(jobs.InputError, match="same command again"):
        jobs.resume(db=db)
    jobs.solve(4, db=db, stop=stopped)
    jobs.moves(5, db=db, stop=stopped)
    assert [result.target for result in jobs.resume(resources=SMALL, db=db).results] == ["4"]
    assert [(run.command, run.state) for run in jobs.status(db)] == [
        ("moves", "stopped"),
        ("solve", "finished"),
        ("moves", "stopped"),
    ]


def test_a_resumed_run_starts_with_its_settled_moves(db, monkeypatch):
    monkeypatch.setattr("sprouts.jobs.solving.run.PROGRESS_SECONDS", 0)
    stop, again = jobs.Flag(), jobs.Flag()
    jobs.solve(18, resources=SMALL, db=db, stop=stop, on_progress=lambda run: run.moves_settled and stop.set())
    (first,) = jobs.status(db)
    jobs.resume(resources=SMALL, db=db, stop=again, on_progress=lambda run: run.target and again.set())
    (second,) = jobs.status(db)
    assert (first.state, second.sitting_expansions) == ("stopped", 0)
    assert (second.moves_settled, second.moves) == (first.moves_settled, first.moves) > (0, 0)


def test_a_run_is_starting_until_it_has_a_worker(db, monkeypatch):
    saved, save = [], RunTable.save_progress

    def record(runs, number, progress):
        saved.append((progress["state"], len(progress["workers"])))
        save(runs, number, progress)

    monkeypatch.setattr(RunTable, "save_progress", record)
    jobs.solve(9, resources=SMALL, db=db, on_progress=lambda _: None)
    assert list(dict.fromkeys(saved)) == [("starting", 0), ("running", 1), ("finished", 1)]


@pytest.mark.parametrize("command", ["census 12", "report page.html"])
def test_a_signal_stops_a_command_that_saves_nothing(forked, db, tmp_path, monkeypatch, command):
    def signalled(*_):
        os.kill(os.getpid(), signal.SIGTERM)

    jobs.solve(3, resources=SMALL, db=db)
    before = contents(tmp_path)
    monkeypatch.setattr("sprouts.jobs.reporting.survey.status", signalled)
    monkeypatch.setattr("sprouts.jobs.solving.census.default_memory", lambda: signalled() or 1 << 30)
    assert forked.run(*command.split(), status=75)[0] == ""
    assert contents(tmp_path) == before
