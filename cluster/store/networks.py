"""A store's networks, which are files in a folder of their own.

A network is megabytes that change as a whole. In LMDB it would swell the file, and every increment of a snapshot.
"""

import logging
from contextlib import suppress
from pathlib import Path

from sprouts.cluster.common.errors import StoreError
from sprouts.cluster.store import folder
from sprouts.solver_core import check_network, networks
from sprouts.solver_core.networks import Network, NetworkError, OtherFormat

_RUN, _SUFFIX = "run-", ".weights"

log = logging.getLogger(__name__)


def path_of(store: Path, game: str, misere: bool, run: int = 0) -> Path:
    """The store's network for these rules, or the one that an unfinished run keeps for itself."""
    name = f"{game}-{'misere' if misere else 'normal'}{_SUFFIX}"
    return store.joinpath(folder.NETWORKS, f"{_RUN}{run}-{name}" if run else name)


def checked(path: Path) -> Network:
    """Raises NetworkError unless this build can search with it."""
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
        if checked(path).training.examples >= network.training.examples:
            return False
    save(path, network)
    return True


def copy(source: Path, target: Path, only: bool = False) -> None:
    """A damaged network does not replace its copy. With `only`, the target loses those that the source lacks."""
    wanted, old = _files(source), _files(target)
    for name, path in wanted.items():
        # A writer may remove it meanwhile.
        with suppress(NetworkError, FileNotFoundError):
            if name not in old or _header(path) != _header(old[name]):
                save(target / folder.NETWORKS / name, networks.read(path))
    for name in old.keys() - wanted.keys():
        if only or name.startswith(_RUN):
            old[name].unlink()


def damage(store: Path) -> str | None:
    for path in _files(store).values():
        try:
            with suppress(OtherFormat, FileNotFoundError):
                networks.read(path)
        except NetworkError as error:
            return f"{error}. It holds no result, so it can be deleted"
    return None


def _files(store: Path) -> dict[str, Path]:
    return {path.name: path for path in (store / folder.NETWORKS).glob(f"*{_SUFFIX}")}


def _header(path: Path) -> bytes:
    """It has the checksum of the whole file."""
    with path.open("rb") as file:
        return file.read(networks.HEADER_BYTES)
