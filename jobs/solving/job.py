"""What a run is asked, and the form in which the store keeps that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from sprouts.cluster.common.errors import InputError
from sprouts.cluster.store import RunTable
from sprouts.jobs.common.run_network import Asked
from sprouts.jobs.common.settings import Resources, Rules, whole_number
from sprouts.jobs.common.units import shorten
from sprouts.jobs.solving.targets import Target

MAX_SEED = 2**63 - 1


class Job(NamedTuple):
    """What a run is asked. It is saved for `resume`. A target comes once for each surface and play."""

    targets: list[Target]
    rules: Rules
    nimber: bool
    seed: int
    command: str = "solve"
    surfaces: Sequence[int] = ()
    target_limit: float | None = None
    learn: bool = True
    network: Asked | None = None

    @property
    def title(self) -> str:
        if self.command == "session":
            return self.command
        if self.command != "solve":
            return f"{self.command} {shorten(self.targets[0].text)}"
        plays = plays_of(self.targets)
        given = self.targets[:: plays * (len(self.surfaces) or 1)]
        first, last = given[0], given[-1]
        if first.family and first.family == last.family and first.variables and last.variables:
            ranges = (f"{name}={low}..{last.variables[name]}" for name, low in first.variables.items())
            text = f"{shorten(first.family)} for {shorten(', '.join(ranges), 80)}"
        else:
            texts = [target.text for target in given] if len(given) <= 3 else [first.text, "...", last.text]
            text = " ".join(map(shorten, texts))
        surfaces = f" on {len(self.surfaces)} surfaces" if self.surfaces else ""
        return text + surfaces + (" in both plays" if plays > 1 else "")

    @property
    def saved(self) -> dict[str, Any]:
        return {
            "targets": [target.saved for target in self.targets],
            "rules": asdict(self.rules),
            "nimber": bool(self.nimber),
            "seed": int(self.seed),
            **({} if self.learn else {"learn": False}),
            **({"network": self.network.name} if self.network else {}),
        }

    def check(self, resources: Resources) -> None:
        """Refuses options that do not go together. Call it before the store is opened."""
        whole_number("--seed", self.seed, 0, MAX_SEED)
        if self.nimber:
            require_nimbers(self.rules)
        if self.rules.game == "choice" and resources.uses_ray:
            raise InputError("--workers and --address do not fit --game choice, which is solved in one process")

    def number_in(self, runs: RunTable) -> int:
        """The unfinished run of this very job, or else a new one."""
        saved = self.saved
        for number, progress in runs.unfinished().items():
            if not progress.get("imported_from") and progress["title"] == self.title and runs.job(number) == saved:
                return number
        number = runs.next_number()
        runs.save_job(number, saved)
        return number


def require_nimbers(rules: Rules, option: str = "--nimber") -> None:
    if rules.game == "choice":
        raise InputError(f"{option} does not fit --game choice: its play can be endless, so it has no nimbers")


def in_plays(targets: Iterable[Target], rules: Rules, both_plays: bool) -> Iterator[Target]:
    """With `both_plays`, each target in normal play and then in misère play."""
    if not both_plays:
        return iter(targets)
    require_nimbers(rules, "--both-plays")
    if rules.misere:
        raise InputError("--both-plays gives misère play too: leave --misere out")
    return (target._replace(is_misere=is_misere) for target in targets for is_misere in (False, True))


def plays_of(targets: Sequence[Target]) -> int:
    """How many of the targets make one result."""
    return 1 if targets[0].is_misere is None else 2
