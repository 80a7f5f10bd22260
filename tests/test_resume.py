"""Stopping, killing and resuming runs, and watching them with `status`."""

import signal

import pytest

from sprouts import jobs
from support import json_lines, start_outcomes, wait_for

# A start that no test will finish.
ENDLESS = 99


def saved_work(db, facts=100):
    """The status of a live run, once it has saved something."""
    return wait_for(lambda: [run for run in jobs.status(db) if run.facts_stored >= facts])[0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_saves_and_exits_75(sprouts, db, number):
    process = sprouts.start("solve", 9, ENDLESS, 3, "--json", "--threads", 1)
    assert json_lines(process.stdout.readline())[0]["outcome"] == "win"
    process.send_signal(number)
    assert [result["outcome"] for result in json_lines(process.stdout.read())] == ["unknown", "unknown"]
    assert "resume 1" in sprouts.finish(process, 75)[1]
    assert [run.state for run in jobs.status(db)] == ["stopped"]
    assert jobs.query([9], db=db)[0].winning_move


def test_the_largest_start_stops_at_its_time_limit(sprouts):
    (result,) = sprouts.json("solve", 250, "--time-limit", 1, status=75)
    assert result["outcome"] == "unknown"
    assert result["expansions"] > 0


def test_a_killed_run_keeps_its_saves(sprouts, db):
    process = sprouts.start("solve", "1-12", ENDLESS, "--threads", 1)
    live = saved_work(db)
    assert (live.state, len(live.workers)) == ("running", 1)
    assert "running" in sprouts.run("status")[0]
    wait_for(lambda: jobs.status(db)[0].targets_done == 12)
    process.kill()
    process.wait()
    assert [run["state"] for run in sprouts.json("status")] == ["interrupted"]
    for command in (["resume"], ["solve", "1-12", ENDLESS]):
        *done, last = sprouts.json(*command, "--time-limit", 1, status=75)
        assert [(result["outcome"], result["expansions"]) for result in done] == [(o, 0) for o in start_outcomes(12)]
        assert last["expansions"] > 0
    assert [(run.run, run.state) for run in jobs.status(db)] == [(1, "stopped")]


@pytest.mark.parametrize(("spots", "play"), [(15, "normal"), (10, "misere")])
def test_a_search_stopped_midway_resumes(monkeypatch, db, spots, play):
    monkeypatch.setattr("sprouts.jobs.run.SAVE_SECONDS", 0)
    monkeypatch.setattr("sprouts.jobs.run.PROGRESS_SECONDS", 0)
    stop = jobs.Flag()

    def stop_once_saved(progress):
        if progress.facts_stored:
            stop.set()

    job = ([spots], jobs.Rules(misere=play == "misere"), jobs.Resources(threads=1))
    stopped = jobs.solve(*job, db=db, stop=stop, on_progress=stop_once_saved)
    assert (stopped.finished, stopped.results[0].outcome) == (False, "unknown")
    resumed = jobs.resume(db=db)
    assert (resumed.run, resumed.finished) == (stopped.run, True)
    assert resumed.results[0].outcome == start_outcomes(spots, play)[-1]


def test_resume_takes_the_latest_unfinished_run_with_its_rules(sprouts, db):
    stop = jobs.Flag()
    stop.set()
    jobs.solve([7], db=db, stop=stop)
    jobs.solve([3], jobs.Rules(surface=1), nimber=True, db=db, stop=stop)
    jobs.solve([4], db=db)
    (result,) = sprouts.json("resume")
    assert (result["target"], result["surface"], result["nimber"]) == ("3", 1, 1)
    assert [run.state for run in jobs.status(db)] == ["stopped", "finished", "finished"]
    assert sprouts.json("resume", 1)[0]["outcome"] == "loss"
    assert "no run 9" in sprouts.refusal("resume", 9)
