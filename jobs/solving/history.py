"""What runs have cost, over all their sittings: through time, for each start, and for each result."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sprouts.cluster.common.protocol import Amount, Count
from sprouts.cluster.store import FactTable, RunTable
from sprouts.cluster.store.records import checked
from sprouts.jobs.formats.schema import MAX_COUNT
from sprouts.jobs.solving.results import Progress
from sprouts.solver_core import Position, masks

VERSION = 2
# Past this many, every other sample is dropped, so that a run of weeks keeps a small record.
MOST_SAMPLES = 200
# Ends the name of a cost in misère play. A game record can bring that play into a run of normal play.
_MISERE = "-"
# The history under this number, which no run has, keeps what pruned runs spent on starts.
_PRUNED = 0
_ISOLATED_SPOTS = re.compile(r"0(?:\*([0-9]+))?")


class Sample(NamedTuple):
    """Totals since the run began. Time between sittings does not count."""

    seconds: Amount = 0.0
    expansions: Count = 0
    facts_stored: Count = 0


class RunHistory:
    """`costs` has the expansions spent on each start of the plane. `earlier` has the totals before this sitting."""

    def __init__(self, runs: RunTable, run: int) -> None:
        self._runs, self._run = runs, run
        saved = runs.history(run) or {"samples": [], "costs": {}, "identity": os.urandom(8).hex()}
        self.samples = checked(saved["samples"], list[Sample])
        self.costs = checked(saved["costs"], dict[str, Count])
        # Tells copies of this run from other runs, when stores are merged. Version 0.1 saved none.
        self.identity = checked(saved.get("identity", ""), str) or _identity_of(runs.job(run), run, self.samples)
        self.earlier = self.samples[-1] if self.samples else Sample()

    def charge(self, position: Position, misere: bool, expansions: int) -> None:
        if expansions and isolated_spots(position.text):
            name = position.text + _MISERE * misere
            self.costs[name] = self.costs.get(name, 0) + expansions

    def save(self, progress: Progress) -> None:
        self._add(Sample(progress.seconds, progress.expansions, progress.facts_stored))
        self._runs.save_history(self._run, self.record)

    @property
    def record(self) -> dict[str, Any]:
        return {"version": VERSION, "identity": self.identity, "samples": self.samples, "costs": self.costs}

    def _add(self, sample: Sample) -> None:
        """Keeps the samples evenly spaced: a last one that is too close to the one before it is replaced."""
        samples = self.samples
        if samples[-1:] == [sample]:  # A commit may be tried again.
            return
        if len(samples) > 1 and samples[-1].seconds - samples[-2].seconds < sample.seconds / MOST_SAMPLES:
            samples.pop()
        if len(samples) >= MOST_SAMPLES:
            del samples[1::2]
        samples.append(sample)


class Costs:
    """The expansions that went into the results of one rule set.

    Runs record that for their targets. Any other position was proved on the way to something else or imported, and
    costs the work that its lands' facts state.
    """

    def __init__(self, table: FactTable) -> None:
        self._table, self._runs = table, RunTable(table.store)

    def of(self, positions: Sequence[Position]) -> list[int | None]:
        """None where facts state no work, as those from GLOP do."""
        costs = [self._runs.spent(self._table.rules, position.text) for position in positions]
        sums = {at: self._table.game.sum_of(positions[at]) for at, cost in enumerate(costs) if cost is None}
        stored = self._table.about(part for parts, _ in sums.values() for part in parts) if sums else {}
        for at, (parts, _) in sums.items():
            facts = [stored[key] for key in {part.key for part in parts} if key in stored]
            work = sum(fact.work * masks.expansions_per_work(fact.wins) for fact in facts)
            costs[at] = None if not work and any(fact.source for fact in facts) else work
        return costs

    def record(self, position: Position, cost: int) -> None:
        self._runs.save_spent(self._table.rules, position.text, min(cost, MAX_COUNT))


def isolated_spots(text: str) -> int | None:
    """How many spots the position has, if it is a start in the plane."""
    start = _ISOLATED_SPOTS.fullmatch(text)
    return int(start[1] or 1) if start else None


def start_costs(runs: RunTable) -> dict[bool, Counter[int]]:
    """The expansions of all runs together on each start of plane Sprouts: by whether play is misère, then by spots."""
    costs = {False: Counter[int](), True: Counter[int]()}
    for name, expansions in _costs_by_name(runs, map(Progress.from_saved, runs.progress().values())).items():
        if spots := isolated_spots(name.removesuffix(_MISERE)):
            costs[name.endswith(_MISERE)][spots] += expansions
    return costs


def forget_runs(runs: RunTable, pruned: Sequence[Progress]) -> None:
    """Removes all but what they spent on starts, which the report and the estimates of the work left still need."""
    kept = {"version": VERSION, "identity": "pruned", "samples": [], "costs": _costs_by_name(runs, pruned)}
    runs.remove([run.run for run in pruned], then=lambda: runs.save_history(_PRUNED, kept))


def _costs_by_name(runs: RunTable, chosen: Iterable[Progress]) -> Counter[str]:
    """Of these runs and the pruned ones, with every cost in misère play named as such."""
    costs = Counter(RunHistory(runs, _PRUNED).costs)
    for run in chosen:
        for name, expansions in RunHistory(runs, run.run).costs.items() if run.rules.game == "sprouts" else ():
            costs[name.removesuffix(_MISERE) + _MISERE if run.rules.misere else name] += expansions
    return costs


def _identity_of(job: object, run: int, samples: list[Sample]) -> str:
    return hashlib.sha256(repr((job, run, samples[:1])).encode()).hexdigest()[:16]
