"""No helper process runs a Python file that happens to lie in the user's folder."""

import sys
from pathlib import Path

import pytest

from hosts import ADDRESS, HEAD_IP
from sprouts import jobs

LIBRARIES = {"sprouts", "ray", "lmdb", "loky", "msgspec", "numpy", "psutil", "filelock"}


@pytest.fixture
def traps(sprouts, tmp_path):
    """Gives the names of those that were run."""
    for name in sys.stdlib_module_names | LIBRARIES:
        (tmp_path / f"{name}.py").write_text(f"open({str(tmp_path / name)!r} + '.ran', 'w')\n")
    # `python -m` would itself look in the folder.
    sprouts.command = [Path(sys.executable).with_name("sprouts")]
    return lambda: sorted(file.stem for file in tmp_path.glob("*.ran"))


def test_the_copier_of_snapshots(sprouts, traps, tmp_path):
    sprouts.start("solve", 9, "--snapshot", "copy").communicate()
    assert traps() == []
    assert jobs.query([9], db=tmp_path / "copy")[0].outcome == "win"


@pytest.mark.slow
def test_a_private_ray_and_its_workers(sprouts, network, traps, tmp_path):
    sprouts.prefix = [*network.head.prefix, f"--wd={tmp_path}"]
    process = sprouts.start("solve", 9, "--workers", 1)
    process.wait()
    assert traps() == []
    assert "win" in sprouts.finish(process)[0]


@pytest.mark.slow
def test_a_node_and_a_run_that_joins_it(sprouts, network, traps, tmp_path):
    sprouts.prefix = [*network.head.prefix, f"--wd={tmp_path}"]
    sprouts.env["PYTHONUNBUFFERED"] = "1"
    node = sprouts.start("node", "--head", "--num-cpus=1", f"--node-ip-address={HEAD_IP}")
    has_started = any("--block" in line for line in node.stdout)
    assert traps() == []
    assert has_started
    assert "win" in sprouts.run("solve", 9, "--address", ADDRESS)[0]
    assert traps() == []
    node.terminate()
    sprouts.finish(node)
