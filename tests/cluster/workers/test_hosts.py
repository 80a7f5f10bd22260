"""A cluster of several hosts, and what can go wrong with them."""

import re
import signal
import sys
import time

import psutil
import pytest

from hosts import ADDRESS
from sprouts import jobs
from support import ENDLESS, PATIENCE, ROOT, json_lines, start_outcomes, wait_for

OTHER_BUILD = "import sprouts.cluster.common.protocol as p; p.PROTOCOL_VERSION = 999\n"


def line_with(process, *words):
    return next(line for line in process.stderr if all(word in line for word in words))


@pytest.mark.slow
@pytest.mark.parametrize("spots", [15, pytest.param(33, marks=pytest.mark.exhaustive)])
def test_the_answer_is_right_while_nodes_freeze_are_cut_off_die_and_join(sprouts, network, spots):
    def wait_for_workers(count):
        """Until a save shows this many workers, each of which has reported."""
        since = [run.last_save for run in jobs.status(db)]

        def are_working():
            assert process.poll() is None, process.stderr.read()
            runs = [run for run in jobs.status(db) if run.last_save not in since]
            return [[worker.expansions > 0 for worker in run.workers] for run in runs] == [[True] * count]

        wait_for(are_working)

    db, slow = network.folder / "db", network.folder / "slow"
    slow.touch()
    sprouts.env["SLOW"] = str(slow)
    sprouts.command = [sys.executable, ROOT / "tests/slowed.py"]
    network.start_head()
    first, second = network.add_node(), network.add_node()
    process = sprouts.start("solve", spots, "--address", ADDRESS, "--memory", "256M", "--json")
    wait_for_workers(2)
    first.shell(f"test ! -e {db}")

    first.signal_node(signal.SIGSTOP)
    line_with(process, first.ip, "handed on")
    first.signal_node(signal.SIGCONT)
    wait_for_workers(2)

    network.plug(second, False)
    line_with(process, second.ip, "handed on")
    network.plug(second, True)
    wait_for_workers(2)

    first.signal_node(signal.SIGKILL)
    line_with(process, first.ip, "handed on")
    network.add_node()
    wait_for_workers(2)

    slow.unlink()
    (result,) = json_lines(sprouts.finish(process)[0])
    assert result["outcome"] == start_outcomes(spots)[-1]
    assert jobs.check_store(db) > 0
    (reply,) = jobs.solve([result["winning_move"]], db=db).results
    assert reply.outcome == "loss"


@pytest.mark.exhaustive
def test_a_run_waits_over_a_minute_for_its_first_node(sprouts, network):
    network.start_head()
    process = sprouts.start("solve", 9, "--address", ADDRESS, "--json")
    line_with(process, "waiting for a worker")
    time.sleep(60)
    network.add_node()
    assert json_lines(sprouts.finish(process)[0])[0]["outcome"] == "win"


@pytest.mark.slow
def test_only_a_foreign_ray_kills_a_worker_for_its_hosts_memory_and_the_run_says_so(sprouts, network, tmp_path):
    """Ray is told that a host is short of memory once a thousandth of it is in use."""
    network.env["RAY_memory_usage_threshold"] = "0.001"
    network.start_head()
    ours = network.add_node()
    (tmp_path / "sitecustomize.py").write_text("import os; os.environ['RAY_memory_monitor_refresh_ms'] = '100'\n")
    foreign = network.add_node(PYTHONPATH=str(tmp_path))
    process = sprouts.start("solve", ENDLESS, "--address", ADDRESS)
    assert "short of memory" in line_with(process, foreign.ip, "died")
    wait_for(lambda: any(run.expansions for run in jobs.status(network.folder / "db")))
    process.terminate()
    assert ours.ip not in sprouts.finish(process, 75)[1]


@pytest.mark.slow
def test_a_node_of_another_build_is_named(sprouts, network, tmp_path):
    network.start_head()
    (tmp_path / "sitecustomize.py").write_text(OTHER_BUILD)
    stranger = network.add_node(PYTHONPATH=str(tmp_path))
    refusal = sprouts.run("solve", 9, "--address", ADDRESS, status=1)[1].splitlines()[-1]
    assert stranger.ip in refusal
    assert "protocol 999" in refusal


@pytest.mark.slow
def test_nodes_are_private_and_end_with_their_raylets_and_a_lost_head_stops_the_run(sprouts, network):
    network.start_head()
    head, other = network.head, network.add_node()
    snapshot = network.folder / "snapshot"
    process = sprouts.start("solve", 9, ENDLESS, "--address", ADDRESS, "--snapshot", snapshot, "--json")
    assert json_lines(process.stdout.readline())[0]["outcome"] == "win"
    for host in (head, other):
        assert host.listening() - {"127.0.0.1"} == {host.ip}
        soft, hard = host.process("raylet").rlimit(psutil.RLIMIT_NOFILE)
        assert soft >= min(hard, 65_536)
        host.shell(
            f"cd {network.folder}; test ! -e ray; test $(stat -c %a sprouts-node-*) = 700;"
            "test -S sprouts-node-*/ray/session_latest/sockets/raylet"
        )

    other.process("raylet").terminate()
    assert other.node.wait(PATIENCE) == 1
    other.shell(f'test -z "$(ls {network.folder})"')
    assert not other.listening()

    head.node.terminate()
    assert head.node.wait(PATIENCE) == 0
    assert "lost Ray" in sprouts.finish(process, 75)[1]
    assert [(run.state, run.targets_done) for run in jobs.status(snapshot)] == [("stopped", 1)]
    assert sorted(path.name for path in network.folder.iterdir()) == ["db", "snapshot"]


def test_a_node_on_loopback_stays_there_and_leaves_nothing_when_killed(network):
    """Its host has another address, and a route that Ray would prefer, though it leads nowhere."""
    head = network.head
    head.shell("ip route add default dev hub")
    head.start_node(network.env, "--head", "--num-cpus=0", "--node-ip-address=127.0.0.1")
    assert head.listening() == {"127.0.0.1"}
    head.node.kill()
    wait_for(lambda: not head.listening() and not list(network.folder.iterdir()))


def test_a_node_refuses_another_hosts_address(sprouts, network):
    assert "not an address of this host" in sprouts.refusal("node", "--head", "--node-ip-address", "10.77.0.9")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--head"], "needs --node-ip-address.*10.77.0.1"),
        (["--head", "--node-ip-address", "0.0.0.0"], "every interface.*10.77.0.1"),
        (["--head", "--node-ip-address", "::"], "every interface"),
        (["--address", "auto"], "HOST:PORT"),
    ],
)
def test_no_node_listens_on_every_interface(sprouts, network, options, message):
    node = sprouts.start("node", *options)
    wait_for(lambda: node.poll() is not None or network.head.listening())
    assert not network.head.listening()
    assert re.search(message, sprouts.finish(node, 2)[1])


def test_a_head_refuses_a_name_that_only_its_own_host_can_reach(sprouts, network, tmp_path):
    (tmp_path / "hosts").write_text("127.0.1.1 first\n")
    network.head.shell(f"mount --bind {tmp_path}/hosts /etc/hosts")
    assert re.search("127.0.1.1.*10.77.0.1", sprouts.refusal("node", "--head", "--node-ip-address", "first"))


def test_a_node_needs_the_token(forked, tmp_path):
    forked.env = {"HOME": str(tmp_path)}
    assert "RAY_AUTH_TOKEN" in forked.refusal("node", "--head", "--node-ip-address", "127.0.0.1")
