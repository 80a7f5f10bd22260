"""A store's folder: its files, the kind of disk under it, and the writer's lock."""

import errno
import fcntl
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from sprouts.cluster.common.errors import InputError, StoreError

DATA, READERS, WRITER_LOCK, WRITER_LEASE = "data.mdb", "lock.mdb", "writer.lock", "writer.lease"
# The folder of what is new in a snapshot since its data file was written.
RECENT = "recent"
FIRST_MAP_BYTES = 1 << 20
MOST_DATABASES = 64
# Data files that are still being written.
NEW_DATA = "new*.mdb"
# The folder in which a stopped `import --verify` keeps its work, even before there is a store.
VERIFYING = "verifying"
# A reader holds the lock for an instant, to see whether a run is live.
LOCK_WAIT_SECONDS = 0.5
# The writer's process and host, in its lock's file.
HOLDER_BYTES = 128
# What `flock` says on a filesystem that lacks it, as Lustre does by default.
NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
# On such a filesystem the writer keeps touching a file instead. A writer that has not done so for this long is taken
# for dead.
LEASE_SECONDS = 6.0
# On these, hosts do not see each other's mapped pages, which LMDB relies on.
NETWORK_FILESYSTEMS = frozenset(
    {"afs", "beegfs", "ceph", "ceph-fuse", "cifs", "dvs", "gcsfuse", "glusterfs", "gpfs", "juicefs", "lustre"}
    | {"nfs", "nfs4", "panfs", "pvfs2", "rclone", "s3fs", "smb3", "smbfs", "sshfs", "wekafs"}
)


def holds_store(path: Path) -> bool:
    """Whether there is a store here. Refuses a path where there could not be one."""
    if os.access(f"{path}/{DATA}", os.F_OK):
        return True
    for folder in (path, *path.parents):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{path} cannot be a store: {folder} is not a folder")
    entries = list(path.iterdir()) if path.exists() else []
    if path / DATA in entries:
        return True
    if not all(entry.match(NEW_DATA) or entry.match("writer.l*") or entry.name == VERIFYING for entry in entries):
        raise InputError(f"{path} is not a store: it holds other files, and no {DATA}")
    return False


def network_filesystem(path: Path) -> str | None:
    """The type of the filesystem under this path, if it is a network one."""
    try:
        return _network_filesystem(path, path.stat().st_dev)
    except FileNotFoundError:
        return _network_filesystem.__wrapped__(path, 0)


@lru_cache
def _network_filesystem(path: Path, _device: int) -> str | None:
    """Reading the table of mounts takes longer than a query, so the answer is kept while the path is on that device."""
    import psutil  # Slow to load.

    real = path.resolve()
    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    kind = next((mounts[folder] for folder in (real, *real.parents) if folder in mounts), "")
    return kind if kind.removeprefix("fuse.") in NETWORK_FILESYSTEMS else None


@contextmanager
def writer_lock(path: Path) -> Iterator[None]:
    """Makes the folder if need be. However its holder ends, the next writer can take the lock."""
    with ExitStack() as held:
        try:
            path.mkdir(parents=True, exist_ok=True)
            file = os.open(path / WRITER_LOCK, os.O_RDWR | os.O_CREAT, 0o666)
            held.callback(os.close, file)
            if not _take_lock(file, path, held):
                holder = os.fsdecode(os.pread(file, HOLDER_BYTES, 0)).strip()
                raise StoreError(f"the store {path} is being written by {holder or 'another process'}")
            # Padded, since a file that is emptied and written again is flushed to the disk when it is closed.
            os.pwrite(file, os.fsencode(f"process {os.getpid()} on {os.uname().nodename}").ljust(HOLDER_BYTES), 0)
        except OSError as error:
            raise StoreError(f"cannot write the store {path}: {error.strerror}") from error
        yield


def _take_lock(file: int, path: Path, held: ExitStack) -> bool:
    """Returns False if another process has the lock. Closing `held` releases the lock."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(LOCK_WAIT_SECONDS / 20)
        except OSError as error:
            if error.errno not in NO_FLOCK:
                raise
            return _take_lease(path, held)
        else:
            held.callback(_unlock, file, os.getpid())
            return True
    return False


def _unlock(file: int, holder: int) -> None:
    """Only the holder unlocks. A fork shares the lock, so merely closing the file would not release it."""
    if os.getpid() == holder:
        fcntl.flock(file, fcntl.LOCK_UN)


def _take_lease(path: Path, held: ExitStack) -> bool:
    import filelock  # Slow to load.

    with suppress(filelock.Timeout):
        lease = filelock.SoftFileLease(path / WRITER_LEASE, lease_duration=LEASE_SECONDS)
        held.enter_context(lease.acquire(timeout=1.5 * LEASE_SECONDS))
        return True
    return False


def has_writer(path: Path) -> bool:
    """Whether a writer holds the store. Asking needs no permission to write."""
    with suppress(FileNotFoundError):
        if time.time() - (path / WRITER_LEASE).stat().st_mtime < LEASE_SECONDS:
            return True
    try:
        with (path / WRITER_LOCK).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def replacing_data(path: Path) -> Iterator[Path]:
    with replacing(path / DATA, stale=path / READERS) as new:
        yield new


@contextmanager
def replacing(file: Path, stale: Path | None = None) -> Iterator[Path]:
    """Gives a file to write, which then becomes this one, whole. The writer's lock must be held."""
    path = file.parent
    remove_unfinished(path)
    # With a name of its own, a writer that has lost its lease cannot put another's half-written file in place.
    new = path / NEW_DATA.replace("*", secrets.token_hex(4))
    try:
        yield new
        _sync(new)
        new.replace(file)
    finally:
        new.unlink(missing_ok=True)
    if stale:
        stale.unlink(missing_ok=True)
    # A power cut could otherwise undo the rename, or the making of the folder. Not every filesystem can sync a folder.
    for folder in (path, path.resolve().parent):
        with suppress(OSError):
            _sync(folder)


def remove_unfinished(path: Path) -> None:
    """Remove what a writer that was killed has left. The writer's lock must be held."""
    for unfinished in path.glob(NEW_DATA):
        unfinished.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
