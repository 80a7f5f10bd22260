"""The templates, and the SLURM script's decisions, for which it needs no SLURM. test_slurm.py has the real one."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest

from sprouts import jobs
from support import PATIENCE, ROOT, wait_for

JOB = 1265
# It shows the job only once a run that is starting has set its signal handler, which is before it writes `arguments`.
SCONTROL = f"""#!/bin/sh
case "$1 $2" in
    "show node") echo "NodeName=$3 CPUTot=8 ThreadsPerCore=1" ;;
    "show config") echo " KillWait   = 6 sec" ;;
    "show job") while [ -d sprouts-{JOB}-???? ] && [ ! -s arguments ]; do sleep 1; done; cat job ;;
    *) echo "$*" sprouts-*-???? >>requests; sed -i "s/Restarts=[0-9]*/Restarts=99/" job ;;
esac
"""
# A snapshot has $SAVED expansions, and a live store $LIVE.
# A node only listens. A run ends with $STATUS after $DELAY, or at a signal unless it is $SLOW.
SPROUTS = f"""#!{sys.executable} -S
import os, signal, socket, sys, time
if sys.argv[1] == "status":
    sys.exit(print('{{"expansions": %s}}' % os.environ["LIVE" if sys.argv[3].endswith("/db") else "SAVED"]))
if sys.argv[1] == "node":
    server = socket.create_server(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])))
    signal.pause()
signal.signal(signal.SIGTERM, signal.SIG_IGN if "SLOW" in os.environ else lambda *_: sys.exit(75))
os.mkdir(sys.argv[sys.argv.index("--db") + 1])
print(*sys.argv, file=open("arguments", "w"), flush=True)
time.sleep(float(os.environ.get("DELAY", 0)) if "STATUS" in os.environ else 300)
sys.exit(int(os.environ["STATUS"]))
"""


class Script:
    """Runs sittings of a one-node job in a folder."""

    def __init__(self, folder, prefix):
        self.folder, self.prefix, self.process, self.sittings = folder, prefix, None, 0
        (folder / "bin").mkdir()
        # Its waits are cut short.
        programs = {"scontrol": SCONTROL, "sprouts": SPROUTS, "srun": "", "sleep": "#!/bin/sh\nexec /bin/sleep 0.02"}
        for name, text in programs.items():
            (folder / "bin" / name).write_text(text)
            (folder / "bin" / name).chmod(0o755)
        self.env = {"PATH": f"{folder}/bin:{os.environ['PATH']}", "SPROUTS_SCRATCH": folder, "SAVED": "0"}
        self.env["LIVE"] = "7"
        self.env |= {"SLURM_JOB_ID": str(JOB), "SLURM_SUBMIT_DIR": folder, "SLURMD_NODENAME": "first"}
        self.env |= {"SLURM_JOB_NUM_NODES": "1", "SLURM_CPUS_ON_NODE": "1", "SLURM_CPUS_PER_TASK": "1"}

    def set_job(self, used=0, limit=3600, **fields):
        start = int(time.time()) - used
        usual = {"JobState": "RUNNING", "Reason": "None", "Requeue": 1, "Restarts": self.sittings - 1}
        usual |= {"StartTime": start, "EndTime": start + limit, "PreemptTime": "None"}
        (self.folder / "next").write_text("".join(f" {name}={value}" for name, value in (usual | fields).items()))
        (self.folder / "next").replace(self.folder / "job")

    def start(self, *arguments, job=None, **env):
        env = self.env | env | {"SLURM_RESTART_COUNT": str(self.sittings)}
        self.sittings += 1
        self.set_job(**job or {})
        for name in ("requests", "arguments"):
            (self.folder / name).write_text("")
        command = [*self.prefix, "env", "-C", self.folder, ROOT / "scripts/slurm.sbatch", "53", *arguments]
        self.process = subprocess.Popen(command, env=env, start_new_session=True)
        return self

    def arguments(self):
        return wait_for(lambda: (self.folder / "arguments").read_text().split())

    def finish(self):
        """The script's status, and whether it has requeued the job."""
        return self.process.wait(PATIENCE), bool(self.requests())

    def requests(self):
        """Each is followed by the live stores that there were at the time."""
        return (self.folder / "requests").read_text().replace(" sprouts-*-????", "").splitlines()

    def has_live_store(self):
        return bool(list(self.folder.glob(f"sprouts-{JOB}-*")))


@pytest.fixture
def script(tmp_path, network):
    """On a host of its own, since the script looks for a free port."""
    script = Script(tmp_path, network.head.prefix)
    yield script
    if script.process.poll() is None:
        os.killpg(script.process.pid, signal.SIGKILL)
        script.process.wait()


@pytest.mark.parametrize(("name", "file"), [("slurm", "slurm.sbatch"), ("kuberay", "kuberay.yaml")])
def test_the_command_prints_the_file_in_scripts(forked, name, file):
    assert forked.run("template", name)[0] == jobs.template(name) == (ROOT / "scripts" / file).read_text()
    assert forked.json("template", name) == [{"template": name, "text": jobs.template(name)}]


def test_the_script_has_no_substitution_that_a_signal_can_break():
    """Bash 5.2 exits with a syntax error if a trap falls due while it parses one of these. Arithmetic is safe."""
    assert not re.findall(r".*[$<>]\((?!\().*", jobs.template("slurm"))


def test_an_unknown_template_is_refused():
    with pytest.raises(jobs.InputError, match="slurm, kuberay"):
        jobs.template("pbs")


def test_each_kuberay_container_raises_its_limit_of_open_files():
    assert jobs.template("kuberay").count("ulimit -n 65536") == jobs.template("kuberay").count("sprouts node") == 2


@pytest.mark.parametrize(
    ("options", "status", "requeued"),
    [([], 0, False), ([], 1, False), ([], 75, True), ([], 137, True), (["--time-limit", "1h"], 75, False)],
)
def test_a_run_that_ends_by_itself_is_requeued_if_it_lost_its_head_or_was_killed(script, options, status, requeued):
    assert script.start(*options, STATUS=str(status)).finish() == (status, requeued)
    assert script.has_live_store() == (status == 1)


def test_a_reader_cannot_keep_a_spent_store_from_being_removed(script):
    """This `rm` fails as the real one does if a reader makes a lock file, which it can while the store has its name."""
    (script.folder / "bin/rm").write_text('#!/bin/sh\n[ ! -d "$2/db" ] && exec /bin/rm "$@"')
    (script.folder / "bin/rm").chmod(0o755)
    assert script.start(STATUS="0").finish() == (0, False)
    assert not script.has_live_store()


def test_a_run_that_fails_before_any_work_is_tried_three_times(script):
    assert [script.start(STATUS="1", LIVE="0").finish() for _ in range(4)] == [(1, True)] * 3 + [(1, False)]
    assert not script.has_live_store()


@pytest.mark.parametrize("given", [[], ["--snapshot", "my copy"], ["--snapshot=my copy"]], ids=str)
def test_the_script_gives_no_option_that_clashes_with_the_users(script, given):
    words = " ".join(script.start("--memory", "1G", *given, SLURM_MEM_PER_NODE="4096").arguments())
    assert words.count("--memory") == 1
    assert f"--snapshot {'my copy' if given else f'{script.folder}/sprouts-{JOB}.db'} 53" in words


@pytest.mark.parametrize("option", ["--db=mine", "--address"])
def test_an_option_that_cannot_hold_is_refused_at_once(script, option):
    assert script.start(option).finish() == (2, False)


@pytest.mark.parametrize(
    ("job", "stops"),
    [
        ({"limit": 240, "used": 100}, False),
        ({"limit": 240, "used": 181}, True),
        ({"limit": 86_400, "used": 86_000}, False),
        ({"limit": 86_400, "used": 86_101}, True),
        ({"EndTime": "Unknown"}, False),
        ({"EndTime": "Unknown", "PreemptTime": 1}, True),
    ],
    ids=str,
)
def test_the_run_stops_only_near_the_limit_and_is_cleared_away_before_the_requeue(script, job, stops):
    assert script.start(job=job, STATUS="0", DELAY="300" if stops else "0.3").finish()[1] == stops
    assert script.requests() == [f"requeue {JOB}"] * stops


@pytest.mark.parametrize(
    ("job", "requeued", "goes_on"),
    [
        ({"Reason": "TimeLimit"}, True, True),
        ({"PreemptTime": 1}, True, True),
        ({"Restarts": 1}, False, True),
        ({}, False, False),
    ],
    ids=["the limit", "a pre-emption that cancels", "one that requeues", "scancel"],
)
def test_a_last_snapshot_that_outlasts_the_job_is_cut_short(script, job, requeued, goes_on):
    script.start(SLOW="1").arguments()
    script.set_job(JobState="COMPLETING", **job)
    script.process.terminate()
    assert script.finish() == (137, requeued)
    assert len(script.requests()) == requeued
    assert script.has_live_store() != goes_on


def test_a_live_store_that_was_kept_outlasts_a_requeue_by_hand_and_a_dead_nodes_does_not(script):
    (script.folder / "bin/srun").write_text('#!/bin/sh\nshift 2\nexec "$@"')
    script.start(STATUS="1").finish()
    (kept,) = script.folder.glob(f"sprouts-{JOB}-*")
    (script.folder / f"sprouts-{JOB}-dead").mkdir()
    assert script.start(STATUS="0").finish() == (0, False)
    assert list(script.folder.glob(f"sprouts-{JOB}-*")) == [kept]


def test_the_job_is_given_up_after_three_sittings_that_save_nothing_and_were_not_preempted(script):
    (script.folder / f"sprouts-{JOB}.db").mkdir()
    for saved, job in [("0", {}), ("0", {}), ("7", {}), ("7", {"PreemptTime": 1}), ("7", {}), ("7", {})]:
        assert script.start(job=job, SAVED=saved, STATUS="75").finish() == (75, True)
    assert script.start(SAVED="7", STATUS="75").finish() == (1, False)


def test_a_job_that_asked_for_no_cpus_asks_once_for_whole_nodes(script):
    del script.env["SLURM_CPUS_PER_TASK"]
    script.start(STATUS="0").finish()
    assert script.requests() == [f"requeue {JOB}", f"update job {JOB} MinCPUsNode=8"]
    assert script.start(STATUS="0").finish() == (0, False)
