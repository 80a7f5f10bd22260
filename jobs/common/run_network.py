"""Which network a run searches with, and keeping those that it trains."""

import logging
import os
import zlib
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sprouts.cluster.common.errors import InputError
from sprouts.cluster.store.files import networks as stored
from sprouts.cluster.workers.trainer import Trained
from sprouts.jobs.common.settings import Rules
from sprouts.jobs.common.units import shorten
from sprouts.solver_core import networks
from sprouts.solver_core.networks import NONE, SHIPPED, Network, NetworkError, Training

# A network names only this many of the latest targets that it was trained on.
MOST_TARGETS, TARGET_LETTERS = 500, 200

log = logging.getLogger(__name__)


class Asked(NamedTuple):
    """What `--network` asks for. `name` is "none", "shipped", or a file's name and checksum."""

    name: str
    network: Network | None = None


def asked_network(given: str | os.PathLike[str] | None, rules: Rules) -> Asked | None:
    """Raises InputError for a file that is no network for these rules."""
    if given is None:
        return None
    if isinstance(given, str) and given in (NONE, SHIPPED):
        return Asked(given)
    path = Path(given)
    try:
        network = stored.checked(path)
    except NetworkError as error:
        raise InputError(f"--network: {error}") from error
    except OSError as error:
        raise InputError(f"--network: cannot read {path}: {error.strerror}") from error
    training, wanted = network.training, Rules(rules.game, rules.misere)
    if (training.game, training.misere) != (rules.game, rules.misere):
        play = "misère" if training.misere else "normal"
        raise InputError(f"--network: {path} is for ({shorten(training.game)}, {play}), and the run is for ({wanted})")
    name = f"{os.fsencode(path.name).decode(errors='backslashreplace')} ({zlib.crc32(network.weights):08x})"
    return Asked(name, Network(replace(training, started_from=name), network.weights))


class RunNetwork:
    """A sitting's network for one rule set. `origin` says which it has started with.

    A run that was asked for a network has a file of its own until it is finished. So it can be resumed from what it has
    learned, even if the store keeps another network, which is trained on more.
    """

    def __init__(self, store: Path, rules: Rules, run: int, asked: Asked | None) -> None:
        self._store, self._rules = store, rules
        self._own = stored.path_of(store, rules.game, rules.misere, run) if asked else None
        self._start, self.origin = self._choose(asked)
        self._latest = self._start
        self._targets: dict[str, None] = {}
        self._saved: Trained | None = None
        self._is_the_stores = True

    def begin(self) -> bytes | None:
        """The weights for new workers, or None for the shipped ones. What these train builds on all that is saved."""
        self._start, self._saved = self._latest, None
        return self._start.weights if self._start else None

    def note_target(self, position: str) -> None:
        """One that is being searched."""
        self._targets[shorten(position, TARGET_LETTERS)] = None
        if len(self._targets) > MOST_TARGETS:
            del self._targets[next(iter(self._targets))]

    def save(self, trained: Trained | None) -> None:
        if trained is None or trained is self._saved:
            return
        start = self._start.training if self._start else replace(self._shipped(), started_from=SHIPPED)
        training = replace(
            start,
            generation=start.generation + trained.generations,
            examples=start.examples + trained.examples,
            held_back_loss=trained.held_back_loss,
            targets=tuple(dict.fromkeys([*start.targets, *self._targets]))[-MOST_TARGETS:],
        )
        self._latest = Network(training, trained.weights)
        if self._own:
            stored.save(self._own, self._latest)
        self._is_the_stores, self._saved = stored.offer(self._store, self._latest), trained

    def finish(self) -> None:
        if not self._is_the_stores:
            log.warning("the store keeps its network, which is trained on more examples than this run's")
        if self._own:
            self._own.unlink(missing_ok=True)

    def _choose(self, asked: Asked | None) -> tuple[Network | None, str]:
        game, misere = self._rules.game, self._rules.misere
        if self._own and (own := stored.usable(self._own)):
            return own, f"the run's own, generation {own.training.generation}"
        if self._own and asked and asked.network and asked.network.training.misere == misere:
            stored.save(self._own, asked.network)
            return asked.network, asked.name
        name = asked.name if asked else None
        if asked and not asked.network and name not in (NONE, SHIPPED):
            log.warning("the store lacks this run's network, %s, so the run goes on with the default one", name)
        path, instead = stored.path_of(self._store, game, misere), "the shipped network" if game == "sprouts" else NONE
        if name not in (NONE, SHIPPED) and (kept := stored.usable(path, f"the search starts from {instead}")):
            if game == "sprouts" and kept.training.started_from == NONE:
                self._compare_with_shipped(kept.training)
            return kept, f"the store's, generation {kept.training.generation}"
        if name == NONE or game != "sprouts":
            return Network(Training(game, misere), b""), NONE
        return None, SHIPPED

    def _compare_with_shipped(self, kept: Training) -> None:
        if kept.examples < self._shipped().examples:
            log.warning("the store's network is trained on fewer examples than the one of `--network shipped`")

    def _shipped(self) -> Training:
        return networks.training_of(networks.path_for(self._rules.misere))
