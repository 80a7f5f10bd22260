"""The SLURM script under Debian's SLURM, with real nodes. Each worker is held to a few expansions until the end."""

import re
import runpy
import shlex
import sys
import time
from contextlib import closing, suppress

import pytest

from sprouts import jobs
from support import ROOT, start_outcomes

pytestmark = pytest.mark.slow
SITE = runpy.run_path(str(ROOT / "scripts/bench/soak/slurm_site.py"))
SPOTS = 15


@pytest.fixture
def site(tmp_path):
    try:
        SITE["unpack_slurm"]()
    except SITE["Unavailable"] as reason:
        pytest.skip(str(reason))
    with closing(SITE["Site"](tmp_path, nodes=3, cpus=2)) as site:
        yield site


class Job:
    def __init__(self, site, options, *arguments, first=""):
        """`first` is a line of shell to run before each `sprouts`."""
        self.site, self._slow, command = site, site.shared / "slow", site.shared / "sprouts"
        self._slow.touch()
        slowed = shlex.join([sys.executable, str(ROOT / "tests/slowed.py")])
        command.write_text(f'#!/bin/sh\n{first}\nexec {slowed} "$@"\n')
        command.chmod(0o755)
        env = {"SPROUTS": str(command), "SLOW": str(self._slow)}
        self.number = site.submit(*options.split(), ROOT / "scripts/slurm.sbatch", SPOTS, *arguments, env=env)
        self.snapshot = site.shared / f"sprouts-{self.number}.db"

    def __getitem__(self, field):
        return self.site.job(self.number)[field]

    @property
    def output(self):
        return self.site.output(self.number)

    def wait(self, condition):
        try:
            return SITE["wait_until"](condition, "the job")
        finally:
            print(self.output)

    def live_stores(self):
        return [db for node in self.site.addresses for db in self.site.disk(node).glob("sprouts-*/db")]

    def working(self, sitting, count):
        """Waits until this many workers of this sitting have reported, and gives them."""

        def workers():
            assert self["JobState"] in ("PENDING", "RUNNING", "COMPLETING")
            with suppress(OSError, jobs.InputError):
                runs = [run for db in self.live_stores() for run in jobs.status(db)]
                # A new live store begins with the last sitting's workers.
                found = [
                    each for run in runs if run.state == "running" and run.last_save > began for each in run.workers
                ]
                return [worker.expansions > 0 for worker in found] == [True] * count and found

        self.wait(lambda: f"sitting {sitting} begins" in self.output)
        began = time.time()
        return self.wait(workers)

    def saved(self):
        return sum(run.expansions for run in jobs.status(self.snapshot))

    def end(self):
        self.wait(lambda: self["JobState"] not in ("PENDING", "RUNNING", "COMPLETING"))
        return self["JobState"], int(self["Restarts"])

    def finish(self):
        """Lets it solve its start, and gives the number of times that it was requeued."""
        self._slow.unlink()
        state, restarts = self.end()
        assert state == "COMPLETED"
        assert jobs.query([SPOTS], db=self.snapshot)[0].outcome == start_outcomes(SPOTS)[-1]
        assert not self.live_stores()
        assert sorted(self.site.shared.glob(f"sprouts-{self.number}.*")) == [self.snapshot]
        return restarts


def test_a_job_of_one_minute_that_names_no_cpus_works_on_whole_nodes_and_requeues_itself(site):
    job = Job(site, "--nodes=2 --time=1 --mem=4096M")
    workers = job.working(sitting=2, count=2)
    assert sorted((worker.host, worker.threads) for worker in workers) == [("node1", 2), ("node2", 2)]
    raylet = next(process for process in site.processes("node2") if process.name() == "raylet")
    assert int(raylet.environ()["SPROUTS_NODE_MEMORY"]) == 2 << 30
    job.wait(lambda: job["Restarts"] == "2")
    assert "its time is nearly over" in job.output
    assert [run.state for run in jobs.status(job.snapshot)] == ["stopped"]
    assert job.saved() > 0
    assert not [path for node in site.addresses for path in site.disk(node).iterdir()]
    assert job.finish() == 2


@pytest.mark.parametrize("partition", ["main", "graced"], ids=["requeued by SLURM", "cancelled after a grace"])
def test_a_preempted_job_saves_and_comes_back_but_a_cancelled_one_does_not(site, partition):
    job = Job(site, f"--nodes=2 --cpus-per-task=1 --mem=1G --partition={partition}", "--memory", "64M")
    job.working(sitting=1, count=2)
    site.submit("--partition=urgent", "--nodes=3", "--cpus-per-task=2", "--wrap=true")
    job.working(sitting=2, count=2)
    assert "sitting 2 begins with 0 " not in job.output
    # SLURM's signal, which goes to every process, left the workers to the run.
    assert not re.search("worker on|lost Ray", job.output)
    before = job.saved()
    site.run("scancel", job.number)
    assert job.end() == ("CANCELLED", 1)
    assert job.saved() > before
    assert not [path for node in site.addresses for path in site.disk(node).iterdir()]
    assert f"SPROUTS_SNAPSHOT='{job.snapshot}'" in job.output


def test_a_job_outlives_a_workers_node_and_is_requeued_when_its_first_node_dies(site):
    job = Job(site, "--nodes=3 --cpus-per-task=1 --mem=1G")
    job.working(sitting=1, count=3)
    site.power_off("node3")
    job.wait(lambda: job["NodeList"] == "node[1-2]")
    job.working(sitting=1, count=2)
    job.wait(job.saved)
    site.power_off("node1")
    job.wait(lambda: job["Restarts"] == "1")
    assert "node1, has failed" in job.output
    assert job.live_stores()
    for node in ("node1", "node3"):
        site.power_on(node)
    assert job.finish() == 1
    assert "sitting 2 begins with 0 " not in job.output


def test_a_job_whose_script_is_killed_is_requeued(site):
    job = Job(site, "--nodes=3 --cpus-per-task=1 --mem=1G")
    job.working(sitting=1, count=3)
    site.run("scancel", "--batch", "--signal=KILL", job.number)
    job.wait(lambda: job["Restarts"] == "1" or job["JobState"] == "FAILED")
    assert job.finish() == 1
    assert "its script was killed" in job.output


def test_a_job_whose_run_is_still_saving_at_the_time_limit_is_requeued(site):
    job = Job(site, "--nodes=1 --cpus-per-task=1 --mem=1G")
    job.working(sitting=1, count=1)
    # SLURM wakes it at the limit.
    next(process for process in site.processes("node1") if "solve" in process.cmdline()).suspend()
    site.run("scontrol", "update", "job", job.number, "TimeLimit=1")
    job.wait(lambda: job["Restarts"] == "1")
    assert "DUE TO TIME LIMIT" in job.output
    assert job.finish() == 1


def test_a_job_that_never_gets_to_work_is_given_up(site):
    job = Job(site, "--nodes=1 --cpus-per-task=1", first='test "$1" != node || exit')
    assert job.end() == ("FAILED", 3)
    assert "3 sittings in a row saved no work" in job.output
