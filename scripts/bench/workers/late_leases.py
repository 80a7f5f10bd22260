"""Fills a worker's table with made-up facts, and measures how late its leases are while it compacts.

.venv/bin/python scripts/bench/workers/late_leases.py --memory 16384
"""

import argparse
import time

import numpy as np

from sprouts.cluster.common.protocol import MOST_COUNT, CoupleId, Lease, Setup
from sprouts.cluster.coordinator.policy import Policy
from sprouts.cluster.workers.worker import Worker
from sprouts.solver_core import Game

# An item of news with a key of 40 bytes: see solver_core/base/facts.hpp.
ITEM = np.dtype([("size", "u4"), ("tail", "u2"), ("kind", "u2"), ("wins", "u4"), ("work", "f4"), ("key", "u8", 5)])
# A table is this share of the memory, and an entry with its slot takes this many bytes of it.
TABLE_SHARE, ENTRY_BYTES = 0.55, 82


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--memory", type=int, default=16384, help="MiB")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--fillings", type=float, default=1.3, help="how many tables' worth of facts it hears")
    given = parser.parse_args()
    game, policy, worker, rng = Game("sprouts", False), Policy(), Worker(), np.random.default_rng(0)
    worker.set_up(Setup("sprouts", False, 0, given.threads, given.memory << 20))
    (node,), heap = game.sum_of(game.start(45))
    # Each lease brings as much news as any may.
    items = np.zeros(policy.most_shared_budget * policy.network_bytes // ITEM.itemsize, ITEM)
    items["wins"], items["size"], items["kind"] = 1, 40, 1
    lengths = []
    for number in range(int(given.fillings * TABLE_SHARE * (given.memory << 20) / ENTRY_BYTES / len(items))):
        items["key"][:, 0], items["work"] = rng.integers(2**63, size=len(items)), 1 / (1 - rng.random(len(items)))
        lease = Lease(number, [CoupleId(node, heap)], MOST_COUNT if number % 50 == 0 else 100, policy.shared_seconds)
        news, began = items.tobytes(), time.monotonic()
        report = worker.work(lease, [news])
        lengths.append(time.monotonic() - began)
    print(f"{len(lengths)} leases of {policy.shared_seconds} s at most, and {report.memory / 2**30:.1f} GiB in use")
    print(f"the latest was {max(lengths) - policy.shared_seconds:.2f} s late")


if __name__ == "__main__":
    main()
