"""Stopping, killing and resuming runs, and watching them with `status`."""

import os
import signal
from functools import partial

import pytest

from sprouts import jobs
from sprouts.cluster.coordinator.policy import Policy
from sprouts.jobs.cli.progress import ProgressDisplay
from support import ENDLESS, json_lines, start_outcomes, wait_for


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_saves_and_exits_75(sprouts, db, number):
    process = sprouts.start("solve", 9, ENDLESS, 3, "--json", "--threads", 1)
    assert json_lines(process.stdout.readline())[0]["outcome"] == "win"
    process.send_signal(number)
    assert [result["outcome"] for result in json_lines(process.stdout.read())] == ["unknown", "unknown"]
    assert "resume 1" in sprouts.finish(process, 75)[1]
    assert [run.state for run in jobs.status(db)] == ["stopped"]
    assert jobs.query([9], db=db)[0].winning_move


def test_the_largest_start_stops_at_its_time_limit(forked):
    (result,) = forked.json("solve", 250, "--time-limit", 0.5, "--threads", 1, status=75)
    assert result["outcome"] == "unknown"


def test_status_shows_a_live_run_and_then_that_it_was_killed(sprouts, forked, db):
    process = sprouts.start("solve", "1-8", ENDLESS, "--threads", 1)
    (live,) = wait_for(lambda: [run for run in jobs.status(db) if run.targets_done == 8 and run.moves])
    assert (live.state, live.target, len(live.workers)) == ("running", str(ENDLESS), 1)
    assert min(live.facts_stored, live.expansions_per_second, live.workers[0].memory) > 0
    text = forked.run("status")[0]
    assert all(words in text for words in ("running", "/s)", "root moves settled  ", "last save", "worker on"))
    assert live.workers[0].evictions == 0 and "full table" not in text
    process.kill()
    process.wait()
    assert [run["state"] for run in forked.json("status")] == ["interrupted"]
    assert [result.outcome for result in jobs.query(["1-8"], db=db)] == start_outcomes(8)


def test_status_says_when_a_table_has_been_full(sprouts, forked, db):
    sprouts.start("solve", 1, ENDLESS, "--threads", 1, "--memory", "8M")
    wait_for(lambda: db.exists() and any(worker.evictions for run in jobs.status(db) for worker in run.workers))
    assert "evictions from a full table" in forked.run("status")[0]


@pytest.mark.parametrize(
    ("spots", "play", "number", "status", "again"),
    [
        *((12, "normal", signal.SIGTERM, 75, again) for again in ("resume", "solve")),
        *((12, "normal", signal.SIGKILL, -signal.SIGKILL, again) for again in ("resume", "solve")),
        (10, "misere", signal.SIGKILL, -signal.SIGKILL, "resume"),
    ],
)
def test_a_search_ended_midway_goes_on_from_its_saves(monkeypatch, forked, db, spots, play, number, status, again):
    """The run signals itself between two short leases, so the signal cannot come after the finish."""

    def end_once_saved(_, progress):
        if progress.facts_stored >= 3:
            os.kill(os.getpid(), number)

    job = ["solve", spots, *(["--misere"] if play == "misere" else [])]
    with monkeypatch.context() as patch:
        patch.setattr("sprouts.jobs.solving.run.SAVE_SECONDS", 0)
        patch.setattr("sprouts.jobs.solving.run.PROGRESS_SECONDS", 0)
        patch.setattr("sprouts.cluster.driver.Policy", partial(Policy, first_budget=5, most_budget_by_lives=0))
        patch.setattr(ProgressDisplay, "show_run", end_once_saved)
        forked.run(*job, "--threads", 1, status=status)
    assert forked.json("query", *job[1:])[0]["outcome"] == "unknown"
    assert jobs.check_store(db) >= 3
    command = job if again == "solve" else ["resume"]
    (result,) = forked.json(*command)
    assert (result["outcome"], result["misere"]) == (start_outcomes(spots, play)[-1], play == "misere")
    assert [(run.run, run.state) for run in jobs.status(db)] == [(1, "finished")]
    assert forked.json(*command)[0]["expansions"] == 0


def test_resume_takes_the_latest_unfinished_run_with_its_rules(forked, db):
    stop = jobs.Flag()
    stop.set()
    jobs.solve([7], db=db, stop=stop)
    jobs.solve([3], jobs.Rules(surface=1), nimber=True, db=db, stop=stop)
    jobs.solve([4], db=db)
    (result,) = forked.json("resume")
    assert (result["target"], result["surface"], result["nimber"]) == ("3", 1, 1)
    assert [run.state for run in jobs.status(db)] == ["stopped", "finished", "finished"]
    assert forked.json("resume", 1)[0]["outcome"] == "loss"
    assert "no run 9" in forked.refusal("resume", 9)
