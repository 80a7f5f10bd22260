"""`network` and `network export`, and the networks that come with an imported store."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import msgspec

from sprouts.cluster.common.errors import InputError, StoreError
from sprouts.cluster.store import Store
from sprouts.cluster.store.files import networks as stored
from sprouts.jobs.common.output_file import binary_output, require_outside
from sprouts.jobs.common.settings import GAMES, Rules, StorePath, store_path
from sprouts.solver_core import networks as files


@dataclass(frozen=True)
class Network:
    """A store's network. Its counts and its `targets`, the latest 500, include those of the one that it started from.

    `generation` counts the trainings that gave a better network. `started_from` is none, shipped, or a file's name.
    """

    game: str
    misere: bool
    generation: int
    examples: int
    held_back_loss: float | None
    targets: list[str]
    started_from: str


def networks(db: StorePath = None) -> list[Network]:
    """Those that runs have trained, one for each game and play at most. Works while a run writes."""
    path = store_path(db)
    return [_described(network.training) for network in _networks_in(path)] if Store.exists(path) else []


def export_network(
    file: str | os.PathLike[str], rules: Rules = Rules(), *, db: StorePath = None, overwrite: bool = False
) -> Network:
    """Write the store's network for a game and play, as `solve` takes it in `network`. It covers every surface."""
    path, source = Path(file), store_path(db)
    own = stored.path_of(source, rules.game, rules.misere)
    if not Store.exists(source):
        raise InputError(f"there is no store at {source}")
    for folder in (source, own.parent):
        require_outside(path, folder)
    try:
        network = stored.checked(own)
    except FileNotFoundError as error:
        wanted = Rules(rules.game, rules.misere)
        raise InputError(f"{source} has no network for ({wanted}): no run has been long enough to train one") from error
    except files.NetworkError as error:
        raise StoreError(str(error)) from error
    with binary_output(path, overwrite) as output:
        network.write(output)
    return _described(network.training)


def merge_networks(store: Store, source: Path, only: Rules | None) -> None:
    """Of two networks for the same rules, the store keeps the one that is trained on more examples."""
    for network in _networks_in(source):
        if only in (None, Rules(network.training.game, network.training.misere)):
            stored.offer(store.path, network)


def _networks_in(store: Path) -> Iterator[files.Network]:
    return filter(None, (stored.usable(stored.path_of(store, *rules)) for rules in product(GAMES, (False, True))))


def _described(training: files.Training) -> Network:
    return msgspec.convert(training, Network, from_attributes=True)
