"""LMDB's table of readers, made safe for containers, for full disks and for readers that are killed.

A reader has a slot in the table, with its process id, while its transaction lasts. To show that it is alive, it locks
the byte of the table's file at that id. LMDB would keep that lock until the store is closed, which shuts out a process
with the same id in another container. Here it is held only during a transaction, so such processes take turns.
"""

import fcntl
import os
import struct
from contextlib import suppress

SLOTS = 126
# A slot fills a cache line: a transaction's number, and then the process id.
_SLOT = struct.Struct("=8xi52x")
_PROCESS_OFFSET = 8
# The slots come after a header of two cache lines, or on some processors three.
LEAST_BYTES = (2 + SLOTS) * _SLOT.size


class ReaderTable:
    """Open it before LMDB does and close it after, since closing a file drops all of a process's locks on it."""

    def __init__(self, file: str) -> None:
        """Raises OSError if the table cannot be written, as even a reader must."""
        self._process = os.getpid()
        self._file = os.open(file, os.O_RDWR | os.O_CREAT, 0o644)
        try:
            # LMDB leaves the file sparse, and on a full disk a write to a mapped hole is a bus error.
            if os.fstat(self._file).st_blocks * 512 < LEAST_BYTES:
                os.posix_fallocate(self._file, 0, LEAST_BYTES)
        except OSError:
            self.close()
            raise

    def close(self) -> None:
        os.close(self._file)

    def take_turn(self) -> None:
        fcntl.lockf(self._file, fcntl.LOCK_EX, 1, self._process)

    def end_turn(self) -> None:
        fcntl.lockf(self._file, fcntl.LOCK_UN, 1, self._process)

    def rejoin(self) -> None:
        """A fork inherits no lock.

        A lock on the first byte tells LMDB that the table is in use, and must not be reset.
        """
        fcntl.lockf(self._file, fcntl.LOCK_SH, 1, 0)

    def clear_dead(self) -> None:
        """Free the slots of killed readers. This process must have no transaction open.

        LMDB's own `reader_check` passes over a slot with the caller's id, and cannot be called if the table is so full
        that the store does not open.
        """
        for process in set(self._processes().values()):
            with suppress(BlockingIOError):
                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, process)
                try:
                    for place in [place for place, owner in self._processes().items() if owner == process]:
                        os.pwrite(self._file, bytes(4), place + _PROCESS_OFFSET)
                finally:
                    fcntl.lockf(self._file, fcntl.LOCK_UN, 1, process)

    def _processes(self) -> dict[int, int]:
        """The process id in each slot that is taken, by the slot's place in the file."""
        size = SLOTS * _SLOT.size
        first = os.fstat(self._file).st_size - size
        slots = _SLOT.iter_unpack(os.pread(self._file, size, first))
        return {first + number * _SLOT.size: process for number, (process,) in enumerate(slots) if process > 0}
