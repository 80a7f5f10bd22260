"""Shares the workers out among the targets. It moves few, since a worker's table is full of its target's nodes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence


def reseat(
    teams: Mapping[int, Sequence[int]], wanted: Mapping[int, int], workers: Collection[int]
) -> dict[int, list[int]]:
    """The workers for each target, in seat order: at least one, and at most as many as the target wants.

    A worker has several targets only if there are more targets than workers.
    """
    if not workers:
        return {}
    seats = _even_shares(wanted, max(len(workers), len(wanted)))
    most_each, load = max(1, len(wanted) // len(workers)), Counter[int]()
    seated: dict[int, list[int]] = {}
    for target in wanted:
        staying = [worker for worker in teams.get(target, ()) if worker in workers and load[worker] < most_each]
        seated[target] = staying[: seats[target]]
        load.update(seated[target])
    for target, team in seated.items():
        before = set(teams.get(target, ()))
        freest = sorted(workers, key=lambda worker: (load[worker], worker not in before))
        newcomers = freest[: seats[target] - len(team)]
        team += newcomers
        load.update(newcomers)
    return seated


def _even_shares(wanted: Mapping[int, int], total: int) -> dict[int, int]:
    """Share workers equally. A target's unwanted share goes to the others, and the remainder to the oldest target."""
    shares: dict[int, int] = {}
    for target in sorted(wanted, key=lambda target: (wanted[target], -target)):
        shares[target] = min(wanted[target], total // (len(wanted) - len(shares)))
        total -= shares[target]
    return shares
