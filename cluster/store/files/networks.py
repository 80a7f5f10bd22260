"""A store's networks."""

import logging
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sprouts.cluster.common.errors import StoreError
from sprouts.cluster.store import folder
from sprouts.cluster.store.files import NETWORKS, OF_A_RUN
from sprouts.solver_core import check_network, networks
from sprouts.solver_core.networks import Network, NetworkError, OtherFormat

log = logging.getLogger(__name__)


def path_of(store: Path, game: str, misere: bool, run: int = 0) -> Path:
    """The store's network for these rules, or the one that an unfinished run keeps for itself."""
    name = f"{game}-{'misere' if misere else 'normal'}.weights"
    return store.joinpath(NETWORKS, f"{OF_A_RUN}{run}-{name}" if run else name)


def checked(path: Path) -> Network:
    """Raises NetworkError unless this build can search with it."""
    file = path.stat()
    return _checked(path, file.st_ino, file.st_size, file.st_ctime_ns)


@lru_cache(1)
def _checked(path: Path, *_version: int) -> Network:
    """Cached, since reading a network takes longer than a small run."""
    network = networks.read(path)
    try:
        check_network(network.weights, network.training.misere)
    except ValueError as error:
        raise OtherFormat(f"{path} does not fit this build: {error}") from error
    return network


def usable(path: Path, consequence: str = "it is left out") -> Network | None:
    """None if it is not there. A network that cannot be used only gives a warning, since no result needs it."""
    try:
        return checked(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        log.warning("%s; %s", error, consequence)
        return None


def save(path: Path, network: Network) -> None:
    """The writer's lock must be held."""
    try:
        path.parent.mkdir(exist_ok=True)
        with folder.replacing(path) as new, new.open("wb") as file:
            network.write(file)
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror}") from error


def offer(store: Path, network: Network) -> bool:
    """Makes it the store's network for its rules, unless the store has one that is trained on as many examples."""
    path = path_of(store, network.training.game, network.training.misere)
    with suppress(OSError):
        if networks.training_of(path).examples >= network.training.examples and checked(path):
            return False
    save(path, network)
    return True


def damage(store: Path) -> str | None:
    for path in store.glob(f"{NETWORKS}/*.weights"):
        try:
            with suppress(OtherFormat, FileNotFoundError):
                networks.read(path)
        except NetworkError as error:
            return f"{error}. It holds no result, so it can be deleted"
    return None
