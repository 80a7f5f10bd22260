"""The manifest's commands beside Ray's own autoscaler for KubeRay, on loopback, with a stand-in for Kubernetes."""

import json
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import yaml

from sprouts import jobs
from sprouts.cluster.workers import ray_settings
from support import ROOT, wait_for

CERTIFY = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=api -addext"


@pytest.fixture
def start(network, tmp_path):
    """Starts a command on the head's host."""

    def start(*command, **env):
        started.append(psutil.Popen([*network.head.prefix, "env", "-C", tmp_path, *command], env=network.env | env))

    started = []
    yield start
    for process in started:
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_autoscaler_gives_a_run_its_first_node_and_then_more(network, start, tmp_path):
    def start_pod(name, kind, group):
        (script,) = group["template"]["spec"]["containers"][0]["args"]
        script = script.replace("/data/", "").replace("/snapshot/db", "snapshot").replace("48G", "64M")
        start(
            "bash",
            "-c",
            script,
            RAY_CLOUD_INSTANCE_ID=name,
            RAY_NODE_TYPE_NAME=kind,
            RAY_USAGE_STATS_KUBERAY_IN_USE="1",
        )

    def replicas():
        return json.loads((tmp_path / "cluster.json").read_text())["spec"]["workerGroupSpecs"][0]["replicas"]

    _, cluster = yaml.safe_load_all(jobs.template("kuberay"))
    spec, (workers,) = cluster["spec"], cluster["spec"]["workerGroupSpecs"]
    assert spec["enableInTreeAutoscaling"]
    assert [each["name"] for each in spec["autoscalerOptions"]["env"]] == ["RAY_AUTH_MODE", "RAY_AUTH_TOKEN"]
    cluster["metadata"]["namespace"], workers["replicas"] = "default", 0
    (tmp_path / "cluster.json").write_text(json.dumps(cluster))
    subprocess.run([*CERTIFY.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)
    start(sys.executable, Path(__file__).with_name("kubernetes_api.py"))

    (tmp_path / "sprouts").write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, f"{ROOT}/tests/slowed.py"])} "$@"')
    (tmp_path / "sprouts").chmod(0o755)
    network.env |= {"PATH": f"{tmp_path}:{Path(sys.executable).parent}:{network.env['PATH']}", "SLOW": str(tmp_path)}
    network.env |= {"POD_IP": "127.0.0.1", "RAY_ADDRESS": "127.0.0.1:6379", "RAY_AUTH_MODE": "token"}
    start_pod("head", "headgroup", spec["headGroupSpec"])

    settings = ray_settings.for_run("127.0.0.1:6379", tmp_path) | {"KUBERNETES_SERVICE_HOST": "127.0.0.1"}
    settings |= {"KUBERNETES_SERVICE_PORT_HTTPS": "443", "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
    settings |= {f"RAY_KUBERAY_{name}_PATH": "certificate.pem" for name in ("CA_CERT", "CLIENT_CERT")}
    names = ["--cluster-name", cluster["metadata"]["name"], "--cluster-namespace", "default"]
    start("ray", "kuberay-autoscaler", *names, **settings, RAY_KUBERAY_CLIENT_KEY_PATH="key.pem")

    assert wait_for(replicas) == 1
    start_pod("worker0", workers["groupName"], workers)
    wait_for(lambda: any(run.expansions for run in jobs.status(tmp_path / "db")) and replicas() > 1)
    assert replicas() == 2
