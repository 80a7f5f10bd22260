"""How large leases are, how much news they make, and how many workers and targets are taken on at once."""

from dataclasses import dataclass

# A start uses many facts of the start with six spots fewer, so that one should be finished first.
MOST_TARGETS = 6


@dataclass(frozen=True)
class Policy:
    """Budgets are in expansions for each thread."""

    first_budget: int = 500

    # A lone worker's budget doubles with the work already spent on the couple. An expansion's cost grows with the
    # lives, so the budget is at most most_budget_by_lives / lives, which takes one to five seconds.
    most_budget_by_lives: int = 3_000_000
    # Another cap, since a worker takes up a new network only between leases.
    most_lone_budget: int = 50_000
    # Time limits on a lease, so that the run can save. A single thread in the run's own process ignores them.
    lone_seconds: float = 10.0
    shared_seconds: float = 2.0

    # Workers exchange news only between leases. So with several, a lease is only this share of the work so far.
    budget_by_work: float = 1 / 100
    most_shared_budget: int = 4_000
    # But the coordinator must keep up. A lease costs it the time of lease_cost + relay_cost * workers expansions. Both
    # figures are twice the real cost, since workers would queue at a coordinator that is always busy.
    lease_cost: float = 120.0
    relay_cost: float = 2.5

    # In the time of one expansion, a worker can take in this many bytes of news from the network, and each of its
    # threads can merge this many.
    network_bytes: int = 8_000
    merged_bytes: int = 1_400
    # The news of one lease of every worker must fit in Ray's object store several times over.
    most_round_bytes: int = 64 << 20

    # A target's workers double each time that the target has had this much work for each of their threads.
    recruiting_work: int = 250
    # One worker takes a further target for this many threads.
    threads_per_target: int = 8

    # Watching moves for the progress display must stay cheap beside the lease.
    most_watched: int = 2_000
    # A walk for the outline may generate this many moves for each expansion of one thread, which keeps it near 1% of
    # the time. Short leases save their allowance until it reaches `least_shared_walk`.
    walk_moves_by_expansions: float = 0.25
    least_shared_walk: int = 2_000

    def targets_at_once(self, workers: int, threads: int) -> int:
        return min(MOST_TARGETS, max(1, workers, threads // self.threads_per_target))

    def workers_wanted(self, work: int, threads_each: int) -> int:
        """How many workers a target should have.

        It doubles rather than growing by one, since each change moves seats.
        """
        return 1 << (work // (threads_each * self.recruiting_work)).bit_length()

    def lone_budget(self, work: int, threads: int, lives: int) -> int:
        return max(
            self.first_budget, min(work // threads, self.most_budget_by_lives // max(1, lives), self.most_lone_budget)
        )

    def shared_budget(self, work: int, threads: int, workers: int) -> int:
        """`threads` are all those on the couple, and `workers` all those that search."""
        affordable = workers * (self.lease_cost + self.relay_cost * workers)
        by_work = min(work / threads * self.budget_by_work, self.most_shared_budget)
        return int(max(self.first_budget, affordable, by_work))

    def news_bytes(self, budget: int, threads: int, workers: int) -> int:
        """The most bytes of news that one worker may send after a lease."""
        heard = budget * min(self.network_bytes, self.merged_bytes * threads)
        return min(heard, self.most_round_bytes) // workers
