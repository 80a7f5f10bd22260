"""A run's checkpoint: the costliest entries of its workers' tables, from which new workers go on.

The first slice has a worker's caches, and the others share the entries by their hashes. Any worker can give any slice,
and each is a file that is replaced by itself. So a run renews them in turn, and a stop renews as many as it can.

Only the build that wrote a slice can read it. It is a cache, so one that is damaged or out of date is passed over.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sprouts.cluster.common.protocol import SLICES, Word, build_id
from sprouts.cluster.store.facts import FactTable
from sprouts.cluster.store.files import CHECKPOINTS
from sprouts.cluster.store.records import DamagedRecord, decode_object, encode_object, mark_slot
from sprouts.cluster.store.sources import SourceTable

# Of the unfinished runs of one rule set, only this many of the latest to have written keep their checkpoints.
MOST_CHECKPOINTS = 4
_SEAL = b"checkpoint"

log = logging.getLogger(__name__)


class Checkpoint:
    def __init__(self, table: FactTable, run: int) -> None:
        self._table, self._store, self._folder = table, table.store, table.store.path / CHECKPOINTS
        self._rules, self._run = table.rules.replace("/", "-"), run

    @property
    def exists(self) -> bool:
        return self._run in self._runs()

    def slices(self) -> Iterator[bytes]:
        """This run's own, or else those of the run that wrote last, which may have been on the same target."""
        for run in [self._run] if self.exists else self._runs()[:1]:
            for number in range(SLICES):
                with suppress(OSError, DamagedRecord):
                    content = self._path(run, number).read_bytes()
                    epoch, stamp, batch = decode_object(_SEAL, content, tuple[Word, bytes, bytes])
                    if stamp == self._stamp(epoch):
                        yield batch

    def save(self, number: int, batch: bytes) -> bool:
        """False if it cannot be written. No fact is lost by that, so the run can go on."""
        # A slice marks the entries that are in the kept proofs, so those proofs must be stored first.
        self._table.commit()
        path, epoch, part = self._path(self._run, number), self._store.epoch, self._folder / "part"
        try:
            self._folder.mkdir(exist_ok=True)
            part.write_bytes(encode_object(_SEAL, (epoch, self._stamp(epoch), batch)))
            part.replace(path)
        except OSError as error:
            log.warning("cannot write the checkpoint in %s: %s", self._folder, error.strerror)
            with suppress(OSError):
                part.unlink()
            return False
        for run in self._runs()[MOST_CHECKPOINTS:]:
            self.remove(run)
        return True

    def remove(self, run: int | None = None) -> None:
        """Removes one run's checkpoint, or with None all the checkpoints of the rule set."""
        for path in self._folder.glob(f"{self._rules}-{run or '*'}-*"):
            path.unlink()

    def _path(self, run: int, number: int) -> Path:
        return self._folder / f"{self._rules}-{run}-{number}"

    def _runs(self) -> list[int]:
        """The runs that have a checkpoint, the most recently written first."""
        paths = sorted(self._folder.glob(f"{self._rules}-[0-9]*-*"), key=lambda path: -path.stat().st_mtime_ns)
        return list(dict.fromkeys(int(run) for path in paths if (run := path.name.split("-")[2]).isdecimal()))

    def _stamp(self, epoch: int) -> bytes:
        """A slice may rest on the imports that its store had, so it is good only in that store and while they stay."""
        sources = [(each.number, each.complete) for each in SourceTable(self._store).all() if each.epoch <= epoch]
        return repr((build_id(), self._store.get("meta", mark_slot(epoch)), sources)).encode()
