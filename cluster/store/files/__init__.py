"""What a store keeps in plain files: networks and checkpoints.

Each is megabytes that change as a whole, and that no stored fact needs. In LMDB they would swell the data file, and
every increment of a snapshot. Each file starts with a checksum of the rest.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from sprouts.cluster.common.errors import StoreError
from sprouts.cluster.store import folder
from sprouts.solver_core.networks import HEADER_BYTES, NetworkError, OtherFormat, read

NETWORKS, CHECKPOINTS = "networks", "checkpoints"
# The start of the name of a network that an unfinished run keeps for itself.
OF_A_RUN = "run-"


def copy(source: Path, target: Path, exact: bool = False) -> None:
    """Gives a copy of a store the same files, by writing those that differ. The target's lock must be held.

    Unless `exact`, the copy keeps a network that the store lacks, as after a kill while the store was made from it.
    """
    for name in (NETWORKS, CHECKPOINTS):
        wanted, old = ({path.name: path for path in store.glob(f"{name}/*-*")} for store in (source, target))
        try:
            for stale in old.keys() - wanted.keys():
                if exact or name == CHECKPOINTS or stale.startswith(OF_A_RUN):
                    old[stale].unlink()
            for path in wanted.values():
                # The writer may remove it meanwhile, and a damaged network must not replace its copy.
                with suppress(FileNotFoundError, NetworkError):
                    if path.name not in old or _header(path) != _header(old[path.name]):
                        _copy_one(path, target / name / path.name)
        except OSError as error:
            raise StoreError(f"cannot write {target / name}: {error.strerror}") from error


def _copy_one(path: Path, target: Path) -> None:
    if path.parent.name == NETWORKS:
        with suppress(OtherFormat):
            read(path)
    target.parent.mkdir(exist_ok=True)
    with folder.replacing(target) as new:
        shutil.copyfile(path, new)


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEADER_BYTES)
