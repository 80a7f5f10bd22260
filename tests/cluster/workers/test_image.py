"""The Dockerfile, built by buildah on a Debian base that debootstrap makes, since no registry of images is needed."""

import json
import os
import shutil
import ssl
import subprocess
from contextlib import suppress

import psutil
import pytest

from hosts import ADDRESS, HEAD_IP
from support import PATIENCE, ROOT, json_lines, start_outcomes

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        os.geteuid() != 0 or not shutil.which("buildah") or not shutil.which("debootstrap"),
        reason="needs root, buildah and debootstrap",
    ),
]


@pytest.fixture
def buildah(tmp_path):
    """The command, with the image `sprouts` in a storage of its own."""

    def run(*arguments):
        return subprocess.check_output(["unshare", "--mount", *command, *arguments], text=True).strip()

    storage, base = tmp_path / "storage", tmp_path / "storage/base"
    command = ["buildah", "--root", storage / "images", "--runroot", storage / "run", "--storage-driver", "overlay"]
    storage.mkdir()
    try:
        bootstrap = ["unshare", "--mount", "debootstrap", "--variant=minbase", "bookworm", base]
        if (made := subprocess.run(bootstrap, capture_output=True, text=True)).returncode:
            pytest.skip(f"cannot make a base: {made.stdout.splitlines()[-1:]}")
        # So that pip trusts what this machine trusts.
        shutil.copy(ssl.get_default_verify_paths().cafile, base / "etc/trusted.pem")
        container = run("from", "scratch")
        run("add", container, base, "/")
        # Whether the image works shows just as well without the optimiser, in half the time.
        run("config", "--env", "PIP_CERT=/etc/trusted.pem", "--env", "SKBUILD_CMAKE_BUILD_TYPE=None", container)
        run("commit", "--rm", container, "base")
        run("build", "--isolation", "chroot", "--pull-never", "--build-arg", "BASE=base", "--tag", "sprouts", ROOT)
        for name in ("head", "node"):
            run("from", "--pull-never", "--name", name, "sprouts")
        yield command, json.loads(run("inspect", "--type", "image", "sprouts"))["OCIv1"]["config"]["Entrypoint"]
    finally:
        shutil.rmtree(storage)


def test_a_head_and_a_node_from_the_image_solve_as_a_plain_user(network, buildah):
    def start(host, container, *arguments):
        enter = ["nsenter", f"--target={host.holder.pid}", "--net", "--mount"]
        options = ["--isolation=chroot", f"--env=RAY_AUTH_TOKEN={network.env['RAY_AUTH_TOKEN']}"]
        words = [*enter, *command, "run", *options, "--env=PYTHONUNBUFFERED=1", container, *arguments]
        started.append(psutil.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True))
        return started[-1]

    def output(*arguments):
        process = start(network.head, "head", *arguments)
        text, _ = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0
        return text

    (command, sprouts), started = buildah, []
    try:
        for host, container, *options in [
            (network.head, "head", "--head", "--node-ip-address", HEAD_IP, "--num-cpus=0"),
            (other := network.add_host(), "node", "--address", ADDRESS, "--num-cpus=1"),
        ]:
            assert any("--block" in line for line in start(host, container, *sprouts, "node", *options).stdout)
        results = json_lines(output(*sprouts, "solve", "1-9", "--address", ADDRESS, "--json"))
        assert [result["outcome"] for result in results] == start_outcomes(9)
        assert other.listening() - {"127.0.0.1"} == {other.ip}
        assert output("sh", "-c", "id -u; ls -d /data/*; ! command -v c++").split() == ["1000", "/data/sprouts.db"]
    finally:
        for process in filter(psutil.Process.is_running, started):
            for member in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()
