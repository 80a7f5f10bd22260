"""The templates, and the SLURM script against stand-ins for SLURM's commands."""

import os
import shlex
import signal
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from hosts import HEAD_IP
from sprouts import jobs
from support import COMMAND, ENDLESS, PATIENCE, ROOT, wait_for

JOB = 1265
SCONTROL = """#!/bin/sh
case "$1 $2" in
    "show node") echo "NodeName=$3 NodeAddr=$HEAD_IP NodeHostName=$3" ;;
    "show job") cat job ;;
    *) echo "$*" >>requests ;;
esac
"""
# A node only listens. A run ends with the status in the file `status`, or at a signal unless `slow` exists.
SPROUTS = f"""#!{sys.executable}
import pathlib, signal, socket, sys, time
if sys.argv[1] == "node":
    server = socket.create_server(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])))
    signal.pause()
signal.signal(signal.SIGTERM, lambda *_: pathlib.Path("slow").exists() or sys.exit(75))
pathlib.Path("arguments").write_text(" ".join(sys.argv))
while not (pathlib.Path("status").exists() and pathlib.Path("status").read_text()):
    time.sleep(0.05)
sys.exit(int(pathlib.Path("status").read_text()))
"""


class Slurm:
    """Runs the script in a folder, through whose files the stand-ins are told what to do."""

    def __init__(self, folder):
        self.folder, self.process = folder, None
        (folder / "bin").mkdir()
        self.install("scontrol", SCONTROL)
        self.install("sprouts", SPROUTS)
        self.set_job("RUNNING")
        self.env = {"PATH": f"{folder}/bin:{os.environ['PATH']}", "HEAD_IP": "127.0.0.1", "SPROUTS_SCRATCH": folder}
        self.env |= {"SLURM_JOB_ID": str(JOB), "SLURM_SUBMIT_DIR": folder, "SLURMD_NODENAME": "first"}
        self.env |= {"SLURM_JOB_NUM_NODES": "1", "SLURM_CPUS_ON_NODE": "1", "SLURM_MEM_PER_NODE": "1024"}

    def install(self, name, text):
        (self.folder / "bin" / name).write_text(text)
        (self.folder / "bin" / name).chmod(0o755)

    def set_job(self, state, seconds_left=300, reason="None", preempted="None"):
        end = (datetime.now() + timedelta(seconds=seconds_left)).isoformat(timespec="seconds")
        fields = f"JobState={state} Reason={reason}\n EndTime={end}\n PreemptEligibleTime={end} PreemptTime={preempted}"
        (self.folder / "job").write_text(f"JobId={JOB}\n {fields}\n")

    def start(self, *arguments, prefix=()):
        command = [*prefix, "env", "-C", self.folder, ROOT / "scripts/slurm.sbatch", *map(str, arguments)]
        self.process = subprocess.Popen(command, env=self.env, start_new_session=True)

    def read(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def finish(self):
        """The script's status, and how often it has requeued the job."""
        return self.process.wait(PATIENCE), self.read("requests").count(f"requeue {JOB}\n")


@pytest.fixture
def slurm(tmp_path):
    slurm = Slurm(tmp_path)
    yield slurm
    if slurm.process.poll() is None:
        os.killpg(slurm.process.pid, signal.SIGKILL)
        slurm.process.wait()


@pytest.fixture
def running(slurm):
    slurm.start(53)
    wait_for(lambda: slurm.read("arguments"))
    return slurm


@pytest.mark.parametrize(("name", "file"), [("slurm", "slurm.sbatch"), ("kuberay", "kuberay.yaml")])
def test_the_command_prints_the_file_in_scripts(forked, name, file):
    assert forked.run("template", name)[0] == jobs.template(name) == (ROOT / "scripts" / file).read_text()
    assert forked.json("template", name) == [{"template": name, "text": jobs.template(name)}]


def test_an_unknown_template_is_refused():
    with pytest.raises(jobs.InputError, match="slurm, kuberay"):
        jobs.template("pbs")


def test_each_kuberay_container_raises_its_limit_of_open_files():
    assert jobs.template("kuberay").count("ulimit -n 65536") == jobs.template("kuberay").count("sprouts node") == 2


@pytest.mark.parametrize(
    ("options", "status", "requeues"), [([], 0, 0), ([], 1, 0), ([], 75, 1), (["--time-limit", "1h"], 75, 0)]
)
def test_a_run_that_ends_by_itself_is_requeued_only_if_it_lost_its_head(slurm, options, status, requeues):
    (slurm.folder / "status").write_text(str(status))
    slurm.start(53, *options)
    assert slurm.finish() == (status, requeues)
    assert bool(list(slurm.folder.glob(f"sprouts-{JOB}-*"))) == (status == 1)


def test_a_job_has_its_own_snapshot_and_a_port_that_ray_does_not_reserve(running):
    words = running.read("arguments").split()
    assert words[words.index("--snapshot") + 1] == f"{running.folder}/sprouts-{JOB}.db"
    assert 20_000 <= int(words[words.index("--address") + 1].partition(":")[2]) < 32_768


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "job"),
    [
        (signal.SIGUSR1, {"state": "RUNNING", "seconds_left": 31}),
        (signal.SIGTERM, {"state": "COMPLETING", "reason": "TimeLimit"}),
        (signal.SIGTERM, {"state": "RUNNING", "preempted": "2030-01-01T00:00:00"}),
        (signal.SIGTERM, {"state": "COMPLETING", "preempted": "2030-01-01T00:00:00"}),
    ],
    ids=["near the limit", "at the limit", "pre-empted with grace", "pre-empted"],
)
def test_the_job_is_requeued_while_a_slow_last_snapshot_goes_on(running, number, job):
    (running.folder / "slow").touch()
    running.set_job(**job)
    running.process.send_signal(number)
    wait_for(lambda: running.read("requests"))
    assert running.process.poll() is None
    (running.folder / "status").write_text("75")
    assert running.finish() == (75, 1)


@pytest.mark.parametrize("state", ["CANCELLED", "COMPLETING"])
def test_a_cancelled_job_is_not_requeued(running, state):
    running.set_job(state)
    running.process.terminate()
    assert running.finish() == (75, 0)


@pytest.mark.slow
def test_a_job_on_two_hosts_saves_at_the_warning_and_is_requeued(slurm, network):
    other, snapshot = network.add_host(), slurm.folder / f"sprouts-{JOB}.db"
    slurm.install("sprouts", f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    enter = f"nsenter --target={other.holder.pid} --net --mount"
    slurm.install("srun", f'#!/bin/bash\nwhile [[ $1 == --* ]]; do shift; done\nexec {enter} "$@"\n')
    slurm.env = network.env | slurm.env | {"HEAD_IP": HEAD_IP, "SLURM_JOB_NUM_NODES": "2"}
    slurm.start(9, ENDLESS, prefix=network.head.prefix)

    def has_two_workers():
        assert slurm.process.poll() is None
        stores = slurm.folder.glob(f"sprouts-{JOB}-*/db")
        return any(len(run.workers) == 2 and run.targets_done for db in stores for run in jobs.status(db))

    wait_for(has_two_workers)
    slurm.process.send_signal(signal.SIGUSR1)
    assert slurm.finish() == (75, 1)
    assert [(run.state, run.targets_done) for run in jobs.status(snapshot)] == [("stopped", 1)]
    wait_for(lambda: not other.listening() and not list(network.folder.iterdir()))
    other.shell(f'test -z "$(ls {network.folder})"')
