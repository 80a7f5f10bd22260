"""Runs a command, with `--address` added, against a Ray cluster of two nodes on loopback."""

import subprocess
import sys
import tempfile
from pathlib import Path

from sprouts.cluster import ray_settings

with tempfile.TemporaryDirectory() as home, ray_settings.applied(ray_settings.for_private_head(Path(home))):
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        node = {"num_cpus": 1, "object_store_memory": 100 << 20}
        cluster.add_node(**node, include_dashboard=False)
        cluster.add_node(**node)
        status = subprocess.call([*sys.argv[1:], "--address", cluster.address])
    finally:
        cluster.shutdown()
sys.exit(status)
